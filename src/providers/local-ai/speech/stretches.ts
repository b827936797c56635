import type { Heard } from "./worker.js";

/** Decoded audio takes about 13 MB a minute, so a long recording is heard a stretch at a time. */
const STRETCH_SECONDS = 300;
/** Whisper hears nothing in less. */
const SHORTEST_SECONDS = 0.1;

/**
 * The text of a whole recording. A stretch may end in the middle of a word, so its last segment is dropped and the
 * next stretch begins where that segment did.
 */
export async function hearInStretches(
  seconds: number,
  hear: (start: number, end: number) => Promise<Heard>,
  stretchSeconds: number = STRETCH_SECONDS,
): Promise<string> {
  const texts: string[] = [];
  for (let start = 0; start < seconds - SHORTEST_SECONDS; ) {
    const end = Math.min(seconds, start + stretchSeconds);
    const { segments } = await hear(start, end);
    const lastStart = start + (segments.at(-1)?.t0 ?? 0) / 1000;
    const again = end < seconds && lastStart > (start + end) / 2 && lastStart < end;
    texts.push(...(again ? segments.slice(0, -1) : segments).map(({ text }) => text));
    start = again ? lastStart : end;
  }
  return texts.join("").replaceAll("[BLANK_AUDIO]", "").replace(/\s+/g, " ").trim();
}
