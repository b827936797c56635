import { join } from "node:path";
import { codeOf, messageOf } from "../../../base/errors.js";
import { createLimit } from "../../../base/limit.js";
import { writeAtomic } from "../../../files/atomic.js";
import { confine } from "../../../files/confine.js";
import type { Logger } from "../../../provider.js";
import { type Bundle, bundleLoader } from "./bundle.js";

const LOCK_FOLDER = ".okf-write.lock";
/** How long the lock of a process that was killed holds up the next writer. */
const STALE_LOCK_MS = 5000;

export interface BundleWriter {
  load(): Promise<Bundle>;
  /** The real path of `path`. Refuses one that leaves the bundle or passes through a link. */
  resolve(path: string): Promise<string>;
  write(path: string, text: string): Promise<void>;
}

export interface BundleStore {
  readonly root: string;
  /** The bundle as it is on disk, after every write that was asked for earlier. */
  read(): Promise<Bundle>;
  /** Runs a whole read-modify-write with no other writer at work, in this process or another. */
  change<Result>(signal: AbortSignal, work: (writer: BundleWriter) => Promise<Result>): Promise<Result>;
  settled(): Promise<void>;
}

async function lockBundle(root: string, log: Logger): Promise<() => Promise<void>> {
  const { lock } = await import("proper-lockfile");
  const lockfilePath = join(root, LOCK_FOLDER);
  const onCompromised = (error: Error): void => log.warn(`The lock ${lockfilePath} was lost: ${messageOf(error)}`);
  const take = (retries: number): Promise<() => Promise<void>> =>
    lock(root, { lockfilePath, stale: STALE_LOCK_MS, onCompromised, retries: { retries, factor: 1, minTimeout: 25 } });
  try {
    // Only a lock that is held is worth waiting for: a folder that cannot be written fails at once.
    return await take(0).catch((error) => (codeOf(error) === "ELOCKED" ? take(2400) : Promise.reject(error)));
  } catch (cause) {
    const held = codeOf(cause) === "ELOCKED";
    const reason = held ? "another process has been writing to it for a minute" : codeOf(cause);
    throw new Error(`The bundle cannot be written (${reason}). Nothing was changed.`, { cause });
  }
}

export function openStore(root: string, log: Logger): BundleStore {
  const load = bundleLoader(root);
  const resolve = (path: string): Promise<string> => confine(root, path, { followLinks: false });
  const write = async (path: string, text: string): Promise<void> => writeAtomic(await resolve(path), text);

  const inTurn = createLimit(1);

  return {
    root,
    read: () => inTurn(load),
    change: (signal, work) =>
      inTurn(async () => {
        const release = await lockBundle(root, log);
        try {
          // The call may have been cancelled while it waited for the lock.
          signal.throwIfAborted();
          return await work({ load, resolve, write });
        } finally {
          await release().catch((error) => log.warn(messageOf(error)));
        }
      }),
    settled: () => inTurn(async () => {}),
  };
}
