import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isInGitFolder } from "./paths.js";
import { ripgrep } from "./ripgrep.js";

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
  for await (const batch of ripgrep(args, { cwd: root, separator: "\0", signal })) {
    // A name with a line break in it could pass for a result of its own.
    for (const path of batch) if (!/\p{Cc}/u.test(path) && !isInGitFolder(path)) paths.push(path);
    if (paths.length > MAX_FILES) {
      throw new Error(`The root holds over ${MAX_FILES} files. Serve a smaller folder, or add a .gitignore.`);
    }
  }
  return paths;
}

async function walk(root: string, flags: string[], signal: AbortSignal): Promise<string[]> {
  const inherited = isInRepository(root) ? await list(root, flags, signal) : [];
  // If the repository ignores the whole root, the user still chose it, so use only the root's own rules.
  return inherited.length ? inherited : list(root, [...OWN_RULES_ONLY, ...flags], signal);
}

/** The regular files under `root` that no `.gitignore` excludes, in no fixed order. Links are not followed. */
export function visibleFiles(root: string, signal: AbortSignal): Promise<string[]> {
  return walk(root, [], signal);
}

/** The visible files that match `glob`, sorted. */
export async function matchingFiles(root: string, glob: string | undefined, signal: AbortSignal): Promise<string[]> {
  if (glob === undefined) return (await visibleFiles(root, signal)).sort();
  // In ripgrep a glob overrules .gitignore, so its matches are checked against a walk without it.
  const [visible, matches] = await Promise.all([visibleFiles(root, signal), walk(root, [`--glob=${glob}`], signal)]);
  const matched = new Set(matches);
  return visible.filter((path) => matched.has(path)).sort();
}
