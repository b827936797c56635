// Scratch files and folders carry their owner in their names, so that a later run can remove what a killed one left.

import { createHash, randomBytes } from "node:crypto";
import { lstatSync, readdirSync, readlinkSync, rmSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { codeOf } from "../base/errors.js";

const SCRATCH = /^(?:\.|\..+\.)?tooltrial-([\da-f]{8})-(\d+)-[\da-f]{12}(?:\.tmp)?$/s;
/** We cannot ask whether another machine's process lives, but no run takes this long. */
const ABANDONED_MS = 7 * 24 * 3_600_000;

/** Identifies where our process ids are valid. It includes the PID namespace, since containers may share a host name. */
const MACHINE = createHash("sha256")
  .update(hostname() + (unlessRefused(() => readlinkSync("/proc/self/ns/pid")) ?? ""))
  .digest("hex")
  .slice(0, 8);

function isAbandoned(folder: string, name: string): boolean {
  const [found, machine, pid] = SCRATCH.exec(name) ?? [];
  if (!found) return false;
  if (machine !== MACHINE) return Date.now() - lstatSync(join(folder, name)).mtimeMs > ABANDONED_MS;
  try {
    return !process.kill(Number(pid), 0);
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}

/** Removes what dead processes left in `folder`, and says whether there was any. Tidying never fails a run. */
export function sweepScratch(folder: string): boolean {
  let found = false;
  for (const name of unlessRefused(() => readdirSync(folder)) ?? []) {
    if (!unlessRefused(() => isAbandoned(folder, name))) continue;
    unlessRefused(() => rmSync(join(folder, name), { recursive: true, force: true }));
    found = true;
  }
  return found;
}

/** The result of `work`, or `undefined` if it throws, as for a file that is missing or may not be read. */
export function unlessRefused<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

const swept = new Set<string>();

/** A name that no other process uses. The first call for a folder also sweeps it. */
function ownName(folder: string): string {
  if (!swept.has(folder)) sweepScratch(folder);
  swept.add(folder);
  return `tooltrial-${MACHINE}-${process.pid}-${randomBytes(6).toString("hex")}`;
}

/** A hidden path in `folder`. `file` is the name that it will get. */
export function scratchPath(folder: string, file?: string): string {
  const own = ownName(folder);
  return join(folder, file === undefined ? `.${own}` : `.${file.slice(0, 40)}.${own}.tmp`);
}

/** A new folder in the system's temporary one, which only this user can enter. */
export async function makeTemporaryFolder(): Promise<string> {
  const path = join(tmpdir(), ownName(tmpdir()));
  await mkdir(path, { mode: 0o700 });
  return path;
}
