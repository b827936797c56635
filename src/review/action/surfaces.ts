import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { UserError } from "../../base/errors.js";
import { relativePosix } from "../../files/confine.js";
import { readFileOrRevision } from "../../files/git.js";
import { PACKAGE_ROOT } from "../../files/locations.js";
import { shellWord } from "../../files/terminal.js";
import { decodeText, MAX_INPUT_BYTES, readText } from "../../files/text.js";
import { parseSavedSurface, type SavedSurface } from "../../surface/saved.js";
import { tryGit } from "./base.js";

export interface SurfacePair {
  /** Absent when the pull request adds the server. */
  base?: SavedSurface;
  head: SavedSurface;
}

export interface SurfaceCommand {
  command: string;
  setup?: string;
}

export function committedSurfaces(file: string, base: string): SurfacePair {
  const head = parseSavedSurface(readText(file), file);
  const location = `${base}:./${relativePosix(".", file)}`;
  if (tryGit("cat-file", "-e", location) === undefined) return { head };
  return { head, base: parseSavedSurface(readFileOrRevision(location, "."), `${file} in the base`) };
}

/** A folder whose `tooltrial` starts this copy. */
function writeLauncher(scratch: string): string {
  const folder = join(scratch, "bin");
  const start = [process.execPath, join(PACKAGE_ROOT, "dist", "cli", "bin.js")].map((word) => shellWord(word, "linux"));
  mkdirSync(folder);
  writeFileSync(join(folder, "tooltrial"), `#!/bin/sh\nexec ${start.join(" ")} "$@"\n`, { mode: 0o755 });
  return folder;
}

function printSurface({ command, setup }: SurfaceCommand, side: string, cwd: string, launcher: string): SavedSurface {
  const env = { ...process.env, PATH: `${launcher}${delimiter}${process.env.PATH}` };
  const run = (name: string, script: string, output: "pipe" | "inherit"): Buffer => {
    const { status, stdout, error } = spawnSync("bash", ["-eo", "pipefail", "-c", script], {
      ...{ cwd, env, maxBuffer: MAX_INPUT_BYTES },
      // Into the one stream, so that nothing is logged after the runner's commands are switched on again.
      stdio: ["ignore", output, process.stdout],
    });
    if (status === 0) return stdout;
    throw new UserError(`"${name}" failed in the ${side} (${error?.message ?? `exit code ${status}`}). See the log.`);
  };
  if (setup) run("setup", setup, "inherit");
  const printed = decodeText(run("command", command, "pipe"), `what "command" printed in the ${side}`);
  if (!/^\s*[[{]/.test(printed)) {
    throw new UserError(
      `"command" must print the surface alone, as JSON, and in the ${side} it printed ${
        printed.trim() ? JSON.stringify(printed.trim().slice(0, 60)) : "nothing"
      }. Move builds and installs to "setup".`,
    );
  }
  return parseSavedSurface(printed, `what "command" printed in the ${side}`);
}

/** Runs the command here, and at the same place in a second work tree of the base. */
export function printedSurfaces(command: SurfaceCommand, base: string, temporary: string): SurfacePair {
  const scratch = mkdtempSync(join(temporary, "tooltrial-base-"));
  const launcher = writeLauncher(scratch);
  const head = printSurface(command, "head", ".", launcher);
  const tree = join(scratch, "tree");
  if (tryGit("worktree", "add", "--detach", tree, base) === undefined) {
    throw new UserError(`git cannot check out the base, ${base}. Give actions/checkout "fetch-depth: 0".`);
  }
  try {
    const cwd = join(tree, tryGit("rev-parse", "--show-prefix") ?? "");
    return existsSync(cwd) ? { head, base: printSurface(command, "base", cwd, launcher) } : { head };
  } finally {
    tryGit("worktree", "remove", "--force", tree);
  }
}
