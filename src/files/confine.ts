import { realpathSync, statSync } from "node:fs";
import { lstat, realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { codeOf, Refusal, UserError } from "../base/errors.js";

/** The real path of a folder that the user named with `flag`. */
export function realFolder(path: string, flag: string): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError(`no such folder. Give ${flag} a folder that exists.`, { place: { file: path } });
  }
  return realpathSync.native(path);
}

export function isInside(root: string, path: string): boolean {
  const fromRoot = relative(root, path);
  return fromRoot !== ".." && !fromRoot.startsWith(`..${sep}`) && !isAbsolute(fromRoot);
}

/** `path` from `root`, with forward slashes on every system. */
export function relativePosix(root: string, path: string): string {
  return relative(root, path).split(sep).join("/");
}

/** The real path of what exists of `path`, with the rest appended; nothing for a link that leads nowhere. */
async function realPathSoFar(path: string): Promise<string | undefined> {
  try {
    return await realpath(path);
  } catch (error) {
    if (!["ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG", "EACCES"].includes(codeOf(error) ?? "")) throw error;
    if (dirname(path) === path || (await lstat(path).catch(() => undefined))?.isSymbolicLink()) return undefined;
    const parent = await realPathSoFar(dirname(path));
    return parent && join(parent, basename(path));
  }
}

/**
 * The real path of `path` under `root` (itself a real path). The file need not exist.
 * Whatever leads out is refused, in the same words whether or not it exists there.
 */
export async function confine(root: string, path: string, { followLinks = true } = {}): Promise<string> {
  if (path.includes("\0")) throw new Refusal("A path cannot hold a NUL character.");
  const named = resolve(root, path);
  const real = await realPathSoFar(named);
  if (real === undefined || !isInside(root, real)) {
    throw new Refusal(
      `"${path}" does not lead to a place inside the root. Give a path from the root, such as "a/b.md".`,
    );
  }
  if (!followLinks && relative(named, real) !== "") {
    throw new Refusal(`"${path}" passes through a symbolic link, and links are not followed here. Use the real path.`);
  }
  return real;
}

/** docs/reference/providers.md lists these. */
const CREDENTIAL_FILES = [
  /\.env$/,
  /\/\.env\.(?!([^/]*\.)?(example|sample|template|dist)$)[^/]*$/,
  /\/(\.envrc|\.npmrc|\.pypirc|[._]netrc|\.pgpass|\.git-credentials|\.?credentials\.json)$/,
  /\/id_(rsa|dsa|ecdsa|ed25519)[\w-]*$|\.(pem|key|p12|pfx)$/,
  /\/\.ssh\/|\/(\.aws\/credentials|\.docker\/config\.json|\.kube\/config)$/,
];

/** Whether a full path is that of a well-known file of secrets, which no tool hands to a model. */
export function holdsCredentials(file: string): boolean {
  const path = file.replaceAll("\\", "/").toLowerCase();
  return CREDENTIAL_FILES.some((pattern) => pattern.test(path));
}
