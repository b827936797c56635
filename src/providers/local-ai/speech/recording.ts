// Opens WAV and MP3 files, and cuts stretches out of them.

import { stat } from "node:fs/promises";
import { confine } from "../../../files/confine.js";
import { readAt } from "../../../files/text.js";
import { Refusal } from "../../../provider.js";

/** An audio file that can be cut without being decoded, so that its length does not matter. */
export interface Recording {
  seconds: number;
  /** A file of the same format that holds just this stretch. */
  slice(startSeconds: number, endSeconds: number): Promise<Buffer>;
}

/** Gives fewer bytes than were asked for at the end of the file. */
type ReadBytes = (position: number, length: number) => Promise<Buffer>;

const LONGEST_FORMAT_CHUNK = 1024;
const MOST_CHUNKS = 1000;

/** A WAV file is made of chunks: four letters, the length of the content, and the content. */
function chunk(id: string, content: Buffer): Buffer {
  const header = Buffer.alloc(8, id, "latin1");
  header.writeUInt32LE(content.length, 4);
  return Buffer.concat([header, content]);
}

function wavRecording(read: ReadBytes, format: Buffer, dataStart: number, dataSize: number): Recording | undefined {
  const [bytesPerSecond, blockSize] = [format.readUInt32LE(8), format.readUInt16LE(12)];
  if (!bytesPerSecond || !blockSize) return undefined;
  const offsetAt = (seconds: number): number =>
    Math.min(dataSize, Math.round((seconds * bytesPerSecond) / blockSize) * blockSize);
  return {
    seconds: dataSize / bytesPerSecond,
    async slice(startSeconds, endSeconds) {
      const data = await read(dataStart + offsetAt(startSeconds), offsetAt(endSeconds) - offsetAt(startSeconds));
      const body = Buffer.concat([Buffer.from("WAVE"), chunk("fmt ", format), chunk("data", data)]);
      return chunk("RIFF", body);
    },
  };
}

/** Nothing if the file is not a WAV with a format and data. */
export async function openWav(read: ReadBytes, fileSize: number): Promise<Recording | undefined> {
  if (!/^(RIFF|RF64)....WAVE/s.test((await read(0, 12)).toString("latin1"))) return undefined;
  let format: Buffer | undefined;
  for (let position = 12, chunks = 0; position + 8 <= fileSize && chunks < MOST_CHUNKS; chunks++) {
    const header = await read(position, 8);
    const [id, size, start] = [header.toString("latin1", 0, 4), header.readUInt32LE(4), position + 8];
    const padded = size + (size % 2);
    if (id === "fmt " && size >= 16 && size <= LONGEST_FORMAT_CHUNK) format = await read(start, padded);
    if (id === "data") {
      // A recorder that wrote to a pipe, or was cut off, left nought or a huge number for the size.
      const rest = fileSize - start;
      return (
        format && wavRecording(read, format, start, size === 0 || size >= 0x7fff0000 ? rest : Math.min(size, rest))
      );
    }
    position = start + padded;
  }
  return undefined;
}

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
  if ((bytes[at + 3] ?? 0xff) > 4 || size.some((byte) => byte > 0x7f)) return 0;
  return 10 + size.reduce((sum, byte) => sum * 128 + byte, 0);
}

/** The first frame may hold the file's length in place of audio. It is left out, or a decoder would expect that of a slice. */
function isSummary(frame: Buffer): boolean {
  return /Xing|Info|VBRI/.test(frame.toString("latin1", 4, 44));
}

/** Nothing if the file is not an MP3. Frames vary in size, so all their headers are read to find where each time is. */
export async function openMp3(read: ReadBytes, fileSize: number): Promise<Recording | undefined> {
  // Where in the file each tenth of a second begins.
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

export const CONVERT_ADVICE = "Convert it to WAV or MP3 first, as with: ffmpeg -i <file> -ar 16000 -ac 1 <name>.wav";

/** A recording under `root`. Its content tells its format, whatever its name says. */
export async function openRecording(root: string, path: string): Promise<Recording> {
  const file = await confine(root, path);
  const stats = await stat(file).catch(() => undefined);
  if (!stats) throw new Error(`There is no file "${path}". Give the path of a WAV or MP3 file, from the root.`);
  if (!stats.isFile()) throw new Refusal(`"${path}" is not a file. Give the path of a WAV or MP3 file.`);
  const read: ReadBytes = (position, length) => readAt(file, position, length);
  const recording = (await openWav(read, stats.size)) ?? (await openMp3(read, stats.size));
  if (!recording) throw new Error(`"${path}" is not a WAV or MP3 recording, or is damaged. ${CONVERT_ADVICE}`);
  return recording;
}
