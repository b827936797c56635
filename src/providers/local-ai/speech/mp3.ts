import type { ReadBytes, Recording } from "./recording.js";

const MPEG1_KILOBITS = [0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320];
const MPEG2_KILOBITS = [0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160];
const MPEG1_RATES = [44_100, 48_000, 32_000];
/** By the header's version bits: MPEG 2.5, a reserved value, MPEG 2, MPEG 1. */
const RATE_DIVISORS = [4, 0, 2, 1];
const BLOCK_BYTES = 1 << 20;
/** Two of the longest frames. */
const LOOK_AHEAD = 3000;
/** With this much that is not audio before the first frame, it is some other kind of file. */
const MOST_LEADING_BYTES = 1 << 16;

/** The Layer III frame that begins at `at`, if one does. */
function frameAt(bytes: Buffer, at: number): { length: number; seconds: number } | undefined {
  const [second = 0, third = 0] = [bytes[at + 1], bytes[at + 2]];
  if (bytes[at] !== 0xff || (second & 0xe6) !== 0xe2) return undefined;
  const divisor = RATE_DIVISORS[(second >> 3) & 3];
  const kilobits = (divisor === 1 ? MPEG1_KILOBITS : MPEG2_KILOBITS)[third >> 4];
  const baseRate = MPEG1_RATES[(third >> 2) & 3];
  if (!divisor || !kilobits || !baseRate) return undefined;
  const [samples, rate] = [divisor === 1 ? 1152 : 576, baseRate / divisor];
  return { length: Math.floor((samples * kilobits * 125) / rate) + ((third >> 1) & 1), seconds: samples / rate };
}

/** An ID3 tag can hold a picture, in which some bytes would pass for frames. Its size has seven bits to a byte. */
function tagLength(bytes: Buffer, at: number): number {
  if (bytes[at] !== 0x49 || bytes.toString("latin1", at, at + 3) !== "ID3") return 0;
  const size = bytes.subarray(at + 6, at + 10);
  return (bytes[at + 3] ?? 0xff) > 4 || size.some((byte) => byte > 0x7f)
    ? 0
    : 10 + size.reduce((sum, byte) => sum * 128 + byte, 0);
}

/** The first frame may only state the whole file's length, which a decoder would then expect of a slice. */
function isSummary(frame: Buffer): boolean {
  return /Xing|Info|VBRI/.test(frame.toString("latin1", 4, 44));
}

/** Nothing if the file is not an MP3. Frames vary in size, so all their headers are read to find where each time is. */
export async function openMp3(read: ReadBytes, fileSize: number): Promise<Recording | undefined> {
  const tenthStarts: number[] = [];
  let [position, seconds, audioEnd, skipped, inStep] = [0, 0, 0, 0, false];
  while (position < fileSize) {
    const bytes = await read(position, BLOCK_BYTES + LOOK_AHEAD);
    if (bytes.length === 0) break;
    let at = 0;
    while (at < Math.min(BLOCK_BYTES, bytes.length)) {
      const frame = frameAt(bytes, at);
      // At the start and after junk, bytes can look like a header by chance, so two more frames must follow.
      const next = frame && !inStep ? frameAt(bytes, at + frame.length) : undefined;
      inStep = Boolean(frame && (inStep || (next && frameAt(bytes, at + frame.length + next.length))));
      if (!frame || !inStep) {
        at += tagLength(bytes, at) || 1;
        if (seconds === 0 && ++skipped > MOST_LEADING_BYTES) return undefined;
        continue;
      }
      if (seconds > 0 || !isSummary(bytes.subarray(at, at + frame.length))) {
        while (tenthStarts.length <= seconds * 10) tenthStarts.push(position + at);
        seconds += frame.seconds;
      }
      at += frame.length;
      audioEnd = position + at;
    }
    position += at;
  }
  if (seconds === 0) return undefined;
  const offsetAt = (time: number): number =>
    (time < seconds ? tenthStarts[Math.floor(time * 10)] : undefined) ?? audioEnd;
  return { seconds, slice: (start, end) => read(offsetAt(start), offsetAt(end) - offsetAt(start)) };
}
