import { closeSync, constants, fstatSync, ftruncateSync, mkdirSync, openSync, writeFileSync, writeSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { codeOf, messageOf } from "../base/errors.js";
import type { ComponentHealth } from "../catalog/provider.js";
import { APP_NAME } from "../files/locations.js";

const DAY_MS = 86_400_000;
/** How long health stays degraded after a line was dropped. */
const DROP_SHOWN_MS = 60_000;
/** Records hold arguments and responses, so only their owner may read them. */
const [PRIVATE_FILE, PRIVATE_FOLDER] = [0o600, 0o700];

interface DailyFilesOptions {
  folder: string;
  /** With its dot. */
  extension: string;
  /** A file that is written beside each new one, under the same name with this suffix. */
  companion?: { suffix: string; content(): string };
  /** Called when writing begins to fail. Each later line is tried all the same. */
  onFailure(reason: string): void;
}

/** One run's lines, in `<folder>/<UTC day>/<app>-<HH-mm-ss>-<pid><extension>`. Nothing here throws. */
interface DailyFiles {
  /** `at` decides the day. The write is synchronous, so a killed process does not lose the line. */
  append(at: number, line: string): void;
  counts(): { written: number; dropped: number };
  health(): ComponentHealth;
  close(): void;
}

/** Makes an empty file, and gives its path without the extension. If the name is taken, the nearest free second is used. */
function createFile(folder: string, extension: string, time: number): string {
  const dayFolder = join(folder, new Date(time).toISOString().slice(0, 10));
  mkdirSync(dirname(folder), { recursive: true });
  mkdirSync(dayFolder, { recursive: true, mode: PRIVATE_FOLDER });
  // Late in the day it counts backwards, so that the name stays within the day.
  const step = time % DAY_MS > DAY_MS - 3_600_000 ? -1000 : 1000;
  for (let named = time; ; named += step) {
    const clock = new Date(named).toISOString().slice(11, 19).replaceAll(":", "-");
    const stem = join(dayFolder, `${APP_NAME}-${clock}-${process.pid}`);
    try {
      closeSync(openSync(stem + extension, "wx", PRIVATE_FILE));
      return stem;
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    }
  }
}

/** Appends all of `text` or none of it. */
function appendWhole(descriptor: number, text: string): void {
  const bytes = Buffer.from(text);
  let done = 0;
  try {
    while (done < bytes.length) done += writeSync(descriptor, bytes, done);
  } catch (error) {
    // A disk that fills takes part of a line, which would spoil the next one too.
    ftruncateSync(descriptor, fstatSync(descriptor).size - done);
    throw error;
  }
}

export function openDailyFiles({ folder: given, extension, companion, onFailure }: DailyFilesOptions): DailyFiles {
  const folder = resolve(given);
  const startedAt = Date.now();
  const firstDay = Math.floor(startedAt / DAY_MS);
  const files = new Map<number, { stem: string; hasCompanion: boolean }>();
  let [written, dropped, lastDropAt] = [0, 0, Number.NEGATIVE_INFINITY];
  let failure: string | undefined;
  let open: { path: string; descriptor: number } | undefined;

  function close(): void {
    if (open) closeSync(open.descriptor);
    open = undefined;
  }

  /** Throws if the file was deleted, since its descriptor would go on taking lines that nobody can read. */
  function descriptorOf(path: string): number {
    if (open?.path !== path || fstatSync(open.descriptor).nlink === 0) close();
    open ??= { path, descriptor: openSync(path, constants.O_WRONLY | constants.O_APPEND) };
    return open.descriptor;
  }

  function write(day: number, text: string): void {
    const file = files.get(day) ?? {
      stem: createFile(folder, extension, day === firstDay ? startedAt : day * DAY_MS),
      hasCompanion: false,
    };
    const isNew = !files.has(day);
    files.set(day, file);
    try {
      if (companion && !file.hasCompanion)
        writeFileSync(file.stem + companion.suffix, companion.content(), { mode: PRIVATE_FILE });
      file.hasCompanion = true;
      appendWhole(descriptorOf(file.stem + extension), text);
    } catch (error) {
      if (isNew || codeOf(error) !== "ENOENT") throw error;
      // Someone cleared the folder while we ran: begin the file again.
      files.delete(day);
      write(day, text);
    }
  }

  function tryToWrite(at: number, text: string): boolean {
    const wasFailing = failure !== undefined;
    try {
      write(Math.floor(at / DAY_MS), text);
      failure = undefined;
    } catch (error) {
      failure = `cannot write to ${folder} (${messageOf(error)})`;
      if (!wasFailing) onFailure(failure);
    }
    return failure === undefined;
  }

  tryToWrite(startedAt, "");
  return {
    append(at, line) {
      if (tryToWrite(at, `${line}\n`)) written++;
      else [dropped, lastDropAt] = [dropped + 1, performance.now()];
    },
    close,
    counts: () => ({ written, dropped }),
    health() {
      const tally = `${written} written, ${dropped} dropped`;
      if (failure) return { status: "degraded", detail: `${failure}; ${tally}` };
      return { status: performance.now() - lastDropAt < DROP_SHOWN_MS ? "degraded" : "ok", detail: tally };
    },
  };
}
