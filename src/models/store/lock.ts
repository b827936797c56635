import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "../../base/errors.js";
import type { TransferOptions } from "../options.js";

/** A holder touches its lock every few seconds. One left this long belongs to a process that was killed. */
const STALE_MS = 15_000;
const POLL_MS = 200;

/** Runs `work` while no other process works on `path`. `name` is what the user is told to be waiting for. */
export async function withLock<T>(
  path: string,
  name: string,
  options: TransferOptions,
  work: () => Promise<T>,
): Promise<T> {
  const { lock } = await import("proper-lockfile");
  await mkdir(dirname(path), { recursive: true });
  for (;;) {
    options.signal?.throwIfAborted();
    // A lock lost while the machine slept only wastes work: files are checked before they get their names.
    const settings = { realpath: false, stale: STALE_MS, update: 2000, onCompromised() {} };
    const release = await lock(path, settings).catch((error: unknown) => {
      if (codeOf(error) !== "ELOCKED") throw error;
    });
    if (release) return work().finally(() => release().catch(() => {}));
    options.onDownload?.({ label: `Waiting for another download of ${name}`, doneBytes: 0 });
    await sleep(POLL_MS);
  }
}
