import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { messageOf, UserError } from "../base/errors.js";
import { isInside, relativePosix } from "./confine.js";
import { decodeText, MAX_INPUT_BYTES, readText } from "./text.js";

function runGit(cwd: string, args: string[], env?: NodeJS.ProcessEnv): Buffer {
  return execFileSync("git", args, { cwd, env, stdio: "pipe", maxBuffer: MAX_INPUT_BYTES });
}

function whyGitFailed(error: unknown): string {
  return String((error as { stderr?: Buffer }).stderr ?? messageOf(error)).trim();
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
      return runGit(cwd, ["cat-file", "blob", `${revision}:./${path}`]);
    } catch {
      return runGit(cwd, ["cat-file", "blob", location]);
    }
  } catch (cause) {
    const reason = whyGitFailed(cause);
    const remedy = `Check that "${revision}" is fetched and that the file is committed there.`;
    throw new UserError(`git cannot read this (${reason}). ${remedy}`, { place: { file: location }, cause });
  }
}

function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPathOf(dirname(path)), basename(path));
}

/**
 * Writes these files and folders as they were at `revision` into the empty folder `into`, and leaves the repository
 * alone. Gives each one's place there, where it is absent if the commit lacks it.
 */
export function exportPaths(revision: string, cwd: string, paths: string[], into: string): string[] {
  const env = { ...process.env, GIT_INDEX_FILE: join(into, ".index"), GIT_LITERAL_PATHSPECS: "1" };
  const git = (folder: string, ...args: string[]): string => runGit(folder, args, env).toString().replace(/\n$/, "");
  try {
    const top = realpathSync(git(cwd, "rev-parse", "--show-toplevel"));
    const commit = git(top, "rev-parse", "--verify", "--end-of-options", `${revision}^{commit}`);
    const real = paths.map(realPathOf);
    const names = real.map((path) => (isInside(top, path) ? relativePosix(top, path) || "." : ".outside"));
    const present = names.filter((name) => git(top, "ls-tree", commit, "--", name));
    const quietly = ["-c", `core.hooksPath=${join(into, ".no-hooks")}`, "-c", "core.sparseCheckout=false"];
    if (present.length) git(top, ...quietly, `--work-tree=${into}`, "checkout", commit, "--", ...present);
    return names.map((name) => join(into, name));
  } catch (cause) {
    const reason = whyGitFailed(cause);
    throw new UserError(`git cannot read "${revision}" (${reason}). Name a branch or commit that is fetched.`, {
      cause,
    });
  }
}

/** How many commits `revision` has made since the last that changed this file. It is 0 where git cannot tell. */
export function commitsSince(revision: string, cwd: string, file: string): number {
  const git = (...args: string[]): string => spawnSync("git", args, { cwd, encoding: "utf8" }).stdout?.trim() ?? "";
  const last = git("rev-list", "-1", "--end-of-options", revision, "--", resolve(file));
  return last ? Number(git("rev-list", "--count", "--end-of-options", `${last}..${revision}`)) : 0;
}
