import { mkdir, open, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { getSystemErrorMap } from "node:util";
import { codeOf, messageOf, UserError } from "../base/errors.js";
import { scratchPath } from "./scratch.js";

export function isDiskFull(error: unknown): boolean {
  return ["ENOSPC", "EDQUOT"].includes(codeOf(error) ?? "");
}

/** Why a write failed. The system's message is avoided, since it names our scratch file and not the user's. */
export function writeFault(error: unknown): string {
  const { errno = 0, code, cause } = error as NodeJS.ErrnoException;
  if (code === "EEXIST" || code === "ENOTDIR") return "its folder cannot be made, since a file is in the way";
  return cause ? writeFault(cause) : (getSystemErrorMap().get(errno)?.[1] ?? messageOf(error));
}

/** The error for a write that failed. It keeps the system's `code`, so that callers can still tell a full disk. */
export function notWritten(
  file: string,
  cause: unknown,
  otherwise = "Check that its folder can be written.",
): UserError {
  const remedy = isDiskFull(cause) ? "Make room on its disk." : otherwise;
  const error = new UserError(`this could not be written (${writeFault(cause)}). ${remedy}`, {
    place: { file },
    cause,
  });
  return Object.assign(error, { code: codeOf(cause) });
}

/** Writes a file so that a reader, or a crash, sees the old content or the new and never a part. Creates folders. */
export async function writeAtomic(file: string, content: string | Uint8Array): Promise<void> {
  const temporary = scratchPath(dirname(file), basename(file));
  const earlier = await stat(file).catch(() => undefined);
  try {
    await mkdir(dirname(file), { recursive: true });
    const handle = await open(temporary, "wx", earlier?.mode);
    try {
      // Keeps the owner when root writes. For any other user `chown` may fail, and the file is then theirs.
      if (earlier) await handle.chown(earlier.uid, earlier.gid).catch(() => {});
      if (earlier) await handle.chmod(earlier.mode);
      await handle.writeFile(content);
      await handle.datasync();
    } finally {
      await handle.close();
    }
    await rename(temporary, file);
  } catch (cause) {
    await rm(temporary, { force: true }).catch(() => {});
    throw notWritten(file, cause);
  }
}

/** Has git ignore all that the folder holds. */
export async function ignoreInGit(folder: string): Promise<void> {
  await writeAtomic(join(folder, ".gitignore"), "*\n");
}
