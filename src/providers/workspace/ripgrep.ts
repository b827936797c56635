import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Refusal } from "../../provider.js";
import { globFromRoot, isInGitFolder } from "./paths.js";

const ALWAYS = ["--no-config", "--no-messages", "--no-ignore-messages", "--color=never", "--path-separator=/"];
/** Windows allows a command line 32,767 characters. */
const BATCH_CHARS = 24_000;
const BAD_PATTERN = /\bregex\b|parsing glob/;

/**
 * Runs ripgrep and yields its output as batches of records, which `separator` ends. Leaving the loop ends the process.
 * A caller's text must go in as `--flag=text` or after `--`, where it cannot be taken for a flag.
 */
async function* ripgrep(cwd: string, args: string[], separator: string, signal: AbortSignal): AsyncGenerator<string[]> {
  const { rgPath } = await import("@vscode/ripgrep");
  const child = spawn(rgPath, [...ALWAYS, ...args], {
    cwd,
    signal,
    stdio: ["ignore", "pipe", "pipe"],
    windowsHide: true,
  });
  let complaint = "";
  child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
    complaint = (complaint + chunk).slice(0, 1000);
  });
  const ended = new Promise<Error | number | null>((resolve) => child.on("error", resolve).on("close", resolve));
  try {
    let rest = "";
    for await (const chunk of child.stdout.setEncoding("utf8")) {
      const records = `${rest}${chunk}`.split(separator);
      rest = records.pop() ?? "";
      yield records;
    }
    const ending = await ended;
    if (ending instanceof Error) throw ending;
    if (ending === null) throw new Error("ripgrep was stopped before it finished.");
    // Status 2 with no message means that some file could not be read. The other results still hold.
    const reason = complaint.replace(/^rg: /, "").replace(/\n\nConsider enabling.*/s, "");
    if (ending > 1 && reason && !reason.startsWith("No files were searched")) {
      throw BAD_PATTERN.test(reason) ? new Refusal(reason.trim()) : new Error(reason.trim());
    }
  } finally {
    child.kill();
  }
}

/** Runs ripgrep on `files`, in as many processes as the length of a command line calls for. Each path gains "./". */
export async function* searchFiles(
  root: string,
  flags: string[],
  files: string[],
  separator: string,
  signal: AbortSignal,
): AsyncGenerator<string[]> {
  let batch: string[] = [];
  let chars = 0;
  for (const [at, file] of files.entries()) {
    // Even after "--", a file named "-" would mean standard input.
    batch.push(`./${file}`);
    chars += file.length + 5;
    if (chars < BATCH_CHARS && at < files.length - 1) continue;
    yield* ripgrep(root, [...flags, "--", ...batch], separator, signal);
    [batch, chars] = [[], 0];
  }
}

const MAX_FILES = 1_000_000;

/** Only what git would ignore, and not this user's global rules: a result must be the same on every machine. */
const LIST = ["--files", "--null", "--hidden", "--no-ignore-dot", "--no-ignore-global"];
const OWN_RULES_ONLY = ["--no-require-git", "--no-ignore-parent"];

/** An installed package is no part of the repository around it. */
function isInRepository(folder: string): boolean {
  if (existsSync(join(folder, ".git"))) return true;
  return basename(folder) !== "node_modules" && dirname(folder) !== folder && isInRepository(dirname(folder));
}

async function list(root: string, flags: string[], signal: AbortSignal): Promise<string[]> {
  const paths: string[] = [];
  const args = [...LIST, ...flags, "--glob=!.git"];
  for await (const batch of ripgrep(root, args, "\0", signal)) {
    // A name with a line break in it could pass for a result of its own.
    for (const path of batch) if (!/\p{Cc}/u.test(path) && !isInGitFolder(path)) paths.push(path);
    if (paths.length > MAX_FILES) {
      throw new Error(`The root holds over ${MAX_FILES} files. Serve a smaller folder, or add a .gitignore.`);
    }
  }
  return paths;
}

/** The regular files under `root` that no `.gitignore` excludes, in no fixed order. Links are not followed. */
export async function visibleFiles(root: string, signal: AbortSignal, flags: string[] = []): Promise<string[]> {
  const inherited = isInRepository(root) ? await list(root, flags, signal) : [];
  // If the repository ignores the whole root, the user still chose it, so use only the root's own rules.
  return inherited.length ? inherited : list(root, [...OWN_RULES_ONLY, ...flags], signal);
}

/** The visible files that match a caller's glob, in no fixed order. */
export async function matchingFiles(root: string, glob: string, signal: AbortSignal): Promise<string[]> {
  const flags = [`--glob=${globFromRoot(root, glob)}`];
  // In ripgrep a glob overrules .gitignore, so its matches are checked against a walk without it.
  const [visible, matches] = await Promise.all([visibleFiles(root, signal), visibleFiles(root, signal, flags)]);
  const matched = new Set(matches);
  return visible.filter((path) => matched.has(path));
}
