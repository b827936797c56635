import type { Stats } from "node:fs";

/** Some file systems keep times only to 2 s. */
const CLOCK_TICK_MS = 2000;

/** A text that changes when the file does, so that an unchanged file need not be read again. */
export function stampOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}

/** No stamp for a file that has only just changed, since a second edit in the same tick could leave its times as they are. */
export function settledStamp(stats: Stats): string | undefined {
  return Math.abs(Date.now() - stats.ctimeMs) < CLOCK_TICK_MS ? undefined : stampOf(stats);
}
