import type { ReadBytes, Recording } from "./recording.js";

const LONGEST_FORMAT_CHUNK = 1024;
const MOST_CHUNKS = 1000;

function chunkHeader(id: string, size: number): Buffer {
  const header = Buffer.alloc(8, id, "latin1");
  header.writeUInt32LE(size, 4);
  return header;
}

function recordingOf(read: ReadBytes, format: Buffer, dataStart: number, dataSize: number): Recording | undefined {
  const [bytesPerSecond, blockSize] = [format.readUInt32LE(8), format.readUInt16LE(12)];
  if (!bytesPerSecond || !blockSize) return undefined;
  const offsetAt = (seconds: number): number =>
    Math.min(dataSize, Math.round((seconds * bytesPerSecond) / blockSize) * blockSize);
  return {
    seconds: dataSize / bytesPerSecond,
    async slice(startSeconds, endSeconds) {
      const data = await read(dataStart + offsetAt(startSeconds), offsetAt(endSeconds) - offsetAt(startSeconds));
      const head = Buffer.concat([
        Buffer.from("WAVE"),
        chunkHeader("fmt ", format.length),
        format,
        chunkHeader("data", data.length),
      ]);
      return Buffer.concat([chunkHeader("RIFF", head.length + data.length), head, data]);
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
      return format && recordingOf(read, format, start, size === 0 || size >= 0x7fff0000 ? rest : Math.min(size, rest));
    }
    position = start + padded;
  }
  return undefined;
}
