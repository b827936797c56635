import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf, UserError } from "../base/errors.js";
import { decodeText, MAX_INPUT_BYTES, readText } from "./text.js";

function gitShow(object: string, cwd: string): Buffer {
  return execFileSync("git", ["cat-file", "blob", object], { cwd, stdio: "pipe", maxBuffer: MAX_INPUT_BYTES });
}

/** Reads a file, or `<git ref>:<path>`. That path starts at `cwd`, or else at the top of the repository. */
export function readFileOrRevision(location: string, cwd: string): string {
  const file = resolve(cwd, location);
  // A single letter before a colon and a slash is a Windows drive.
  const [, revision, path] = /^(?![A-Za-z]:[\\/])([^:-][^:]*):(.+)$/.exec(location) ?? [];
  if (!revision || !path || existsSync(file)) return readText(file);
  return decodeText(readRevision(revision, path, cwd), location);
}

function readRevision(revision: string, path: string, cwd: string): Buffer {
  const location = `${revision}:${path}`;
  try {
    try {
      return gitShow(`${revision}:./${path}`, cwd);
    } catch {
      return gitShow(location, cwd);
    }
  } catch (cause) {
    const reason = String((cause as { stderr?: Buffer }).stderr ?? messageOf(cause)).trim();
    const remedy = `Check that "${revision}" is fetched and that the file is committed there.`;
    throw new UserError(`git cannot read this (${reason}). ${remedy}`, { place: { file: location }, cause });
  }
}
