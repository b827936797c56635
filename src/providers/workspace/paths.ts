import type { Stats } from "node:fs";
import { stat } from "node:fs/promises";
import { isAbsolute, resolve } from "node:path";
import { codeOf } from "../../base/errors.js";
import { confine, holdsCredentials, relativePosix } from "../../files/confine.js";
import { Refusal } from "../../provider.js";

/** Git's own folder holds no source, and its settings may hold a token. */
export function isInGitFolder(path: string): boolean {
  return /(^|\/)\.git(\/|$)/i.test(path);
}

/**
 * The regular file or folder that a caller named, once it is known to lie inside the root.
 * `path` is from the root, with forward slashes, and is empty for the root itself.
 */
export async function locate(root: string, given: string): Promise<{ real: string; path: string; stats: Stats }> {
  const real = await confine(root, given);
  const path = relativePosix(root, real);
  if (isInGitFolder(path)) throw new Refusal(`"${given}" is git's own data, which is not served.`);
  const stats = await stat(real).catch((cause: unknown) => {
    const reason = codeOf(cause) === "EACCES" ? "Permission is denied for" : "There is no file or folder";
    throw new Error(`${reason} "${given}". Paths start at the workspace root.`, { cause });
  });
  if (!stats.isFile() && !stats.isDirectory()) {
    throw new Refusal(`"${given}" is a pipe, socket or device. Only regular files and folders are read.`);
  }
  if (stats.isFile() && [real, resolve(root, given)].some(holdsCredentials)) {
    throw new Refusal(`"${given}" is a kind of file that holds credentials, so it is not served.`);
  }
  return { real, path, stats };
}

/** A caller's glob as ripgrep takes it, where a leading slash means the root. */
export function globFromRoot(root: string, glob: string): string {
  const given = glob.trim();
  const fromRoot = isAbsolute(given) ? `/${relativePosix(root, given)}` : given.replace(/^(\.\/)+/, "/");
  if (fromRoot.split("/").includes("..") || fromRoot.includes("\0")) {
    throw new Refusal(`"${glob}" does not lead to a place inside the root. Give a glob such as "src/**/*.ts".`);
  }
  // As in .gitignore, a line that begins with "#" would be a comment, and would then match everything.
  return fromRoot.replace(/^#/, "[#]").replace(/\/$/, "/**");
}
