// Where a command's files go. Its result is printed before a failure to write them is.

import { dirname } from "node:path";
import { isUserError } from "../base/errors.js";
import { checkWritable, sweepFoldersIn } from "../files/folder.js";
import { defaultRunFolder } from "../report/write-run.js";
import { oneLine } from "../text/escape.js";
import type { Io } from "./command.js";

/** `--out`, or a new folder in `reports/`, once it is known that `names` may be written there. */
export async function chooseOutput(
  flags: { out?: string; "dry-run"?: boolean },
  suite: string,
  names: readonly string[],
  io: Io,
): Promise<string> {
  const out = flags.out ?? defaultRunFolder(suite, new Date().toISOString());
  if (flags["dry-run"] || names.length === 0) return out;
  // No run comes back to the folder of one that was killed.
  if (flags.out === undefined) sweepFoldersIn(dirname(out));
  if (!(await checkWritable(out, names))) {
    io.stderr.write(`${oneLine(`Warning: the disk of ${out} is full. Make room, or the result is only printed.`)}\n`);
  }
  return out;
}

/** Says what could not be written, without ending the command. */
export function sayUnwritten(error: unknown, io: Io): void {
  if (!isUserError(error)) throw error;
  io.stderr.write(`tooltrial: ${oneLine(error.message)}\n`);
}
