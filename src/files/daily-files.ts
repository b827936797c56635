import { constants, type FileHandle, mkdir, open } from "node:fs/promises";
import { join, resolve } from "node:path";
import { codeOf, messageOf } from "../base/errors.js";
import type { ComponentHealth } from "../catalog/provider.js";
import { LineBatch } from "./line-batch.js";
import { APP_NAME } from "./locations.js";

export const QUEUE_LIMIT = 4096;
const DAY_MS = 86_400_000;
/** The pause after a write, so that a busy server makes a few large writes and not one for each line. */
const GATHER_MS = 20;
/** How long a busy file stays open before it is looked up again, in case it was moved or removed. */
const HOLD_MS = 1000;
const DROP_SHOWN_MS = 60_000;

export interface DailyFilesOptions {
  folder: string;
  /** With its dot. */
  extension: string;
  /** Runs for each new file before its first line. `stem` is its path without the extension. */
  onCreate?(stem: string): Promise<void>;
  /** Called once, when writing stops for good. */
  onFailure(reason: string): void;
}

export interface LineCounts {
  written: number;
  dropped: number;
}

/** One run's lines, in `<folder>/<UTC day>/<app>-<HH-mm-ss>-<pid><extension>`. Nothing here blocks or throws. */
export interface DailyFiles {
  /** `at` decides the day. A line that is not made, because the queue is full or `make` throws, counts as dropped. */
  append(at: number, make: () => string): void;
  counts(): LineCounts;
  health(): ComponentHealth;
  /** Resolves when every line so far is written or dropped. */
  flush(): Promise<void>;
}

/** Claims a name. One that is taken, as by another spool of this process, gives way to the nearest free second. */
async function createFile(folder: string, extension: string, time: number): Promise<string> {
  const dayFolder = join(folder, new Date(time).toISOString().slice(0, 10));
  await mkdir(dayFolder, { recursive: true });
  const step = time % DAY_MS > DAY_MS - 3_600_000 ? -1000 : 1000;
  for (let named = time; ; named += step) {
    const clock = new Date(named).toISOString().slice(11, 19).replaceAll(":", "-");
    const stem = join(dayFolder, `${APP_NAME}-${clock}-${process.pid}`);
    try {
      await (await open(stem + extension, "wx")).close();
      return stem;
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    }
  }
}

function attempt(make: () => string): string | undefined {
  try {
    return make();
  } catch {
    return undefined;
  }
}

export function openDailyFiles({ folder: given, extension, onCreate, onFailure }: DailyFilesOptions): DailyFiles {
  const folder = resolve(given);
  const startedAt = Date.now();
  const firstDay = Math.floor(startedAt / DAY_MS);
  const files = new Map<number, string>();
  let queue = new Map([[firstDay, new LineBatch()]]);
  let [accepted, written, dropped, lastDropAt] = [0, 0, 0, Number.NEGATIVE_INFINITY];
  let failure: string | undefined;
  let stopGathering: (() => void) | undefined;
  let flushing = 0;
  let held: { day: number; handle: FileHandle; until: number } | undefined;
  let draining: Promise<void> | undefined;

  async function openDay(day: number): Promise<FileHandle> {
    const known = files.get(day);
    try {
      if (known) return await open(known, constants.O_WRONLY | constants.O_APPEND);
    } catch (error) {
      // Someone cleared the folder while we ran: begin the file again.
      if (codeOf(error) !== "ENOENT") throw error;
    }
    const stem = await createFile(folder, extension, day === firstDay ? startedAt : day * DAY_MS);
    await onCreate?.(stem);
    files.set(day, stem + extension);
    return open(stem + extension, "a");
  }

  async function release(): Promise<void> {
    const handle = held?.handle;
    held = undefined;
    await handle?.close();
  }

  async function writeDay(day: number, lines: LineBatch): Promise<void> {
    if (held?.day !== day || performance.now() > held.until) {
      await release();
      held = { day, handle: await openDay(day), until: performance.now() + HOLD_MS };
    }
    const { handle } = held;
    const bytes = lines.bytes();
    let done = 0;
    try {
      while (done < bytes.length) done += (await handle.write(bytes, done)).bytesWritten;
    } finally {
      // A disk that fills takes part of a batch.
      written += lines.linesIn(done);
    }
  }

  function gather(): Promise<void> {
    return new Promise((done) => {
      const timer = setTimeout(done, GATHER_MS);
      stopGathering = () => {
        clearTimeout(timer);
        done();
      };
    });
  }

  async function drain(): Promise<void> {
    try {
      while (queue.size > 0) {
        const batch = queue;
        queue = new Map();
        for (const [day, lines] of batch) await writeDay(day, lines);
        if (!flushing && accepted - written < QUEUE_LIMIT / 8) await gather();
        if (queue.size === 0) await release();
      }
    } catch (error) {
      failure = `cannot write to ${folder} (${messageOf(error)})`;
      dropped += accepted - written;
      queue.clear();
      onFailure(failure);
      await release().catch(() => {});
    }
    draining = undefined;
  }

  draining = drain();
  return {
    append(at, make) {
      const line = failure || accepted - written >= QUEUE_LIMIT ? undefined : attempt(make);
      if (line === undefined) {
        dropped++;
        lastDropAt = performance.now();
        return;
      }
      const day = Math.floor(at / DAY_MS);
      if (!queue.has(day)) queue.set(day, new LineBatch());
      queue.get(day)?.add(line);
      if (++accepted - written === QUEUE_LIMIT / 8) stopGathering?.();
      draining ??= drain();
    },
    counts: () => ({ written, dropped }),
    health() {
      const tally = `${written} written, ${dropped} dropped`;
      if (failure) return { status: "degraded", detail: `stopped: ${failure}; ${tally}` };
      return { status: performance.now() - lastDropAt < DROP_SHOWN_MS ? "degraded" : "ok", detail: tally };
    },
    async flush() {
      flushing++;
      stopGathering?.();
      await draining;
      flushing--;
    },
  };
}
