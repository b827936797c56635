import { open } from "node:fs/promises";
import { codeOf, messageOf, type Place } from "../base/errors.js";
import { ENCODING_REMEDY, LenientDecoder } from "../files/text.js";
import { NOT_JSON, parseRecord } from "./parse.js";
import type { SpoolRecord } from "./record.js";

const CHUNK_BYTES = 256 * 1024;
export const MAX_LINE_CHARS = 4 * 1024 * 1024;

/** A line, or a whole file, that could not be read. */
export interface SpoolFault extends Place {
  reason: string;
}

async function* decodedChunks(file: string): AsyncGenerator<[text: string, lossy: boolean]> {
  const handle = await open(file);
  try {
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    let decoder: LenientDecoder | undefined;
    for (;;) {
      const bytes = buffer.subarray(0, (await handle.read(buffer, 0, CHUNK_BYTES)).bytesRead);
      if (bytes.length === 0) return;
      decoder ??= new LenientDecoder(bytes);
      yield [decoder.decode(bytes, true), decoder.lossy];
    }
  } finally {
    await handle.close();
  }
}

/** One file's records, a batch at a time, in memory that does not grow with the file. Faults cost their line only. */
export async function* readRecords(file: string, onFault: (fault: SpoolFault) => void): AsyncGenerator<SpoolRecord[]> {
  let line = 0;
  let unfinished = "";
  let isLossy = false;

  function parse(lines: string[], isLast = false): SpoolRecord[] {
    const records: SpoolRecord[] = [];
    for (const text of lines) {
      line++;
      // Also drops the byte order mark that a file joined from others has on later lines.
      const trimmed = text.trim();
      const damage = isLossy && /[\0\ufffd]/.test(text) && `not valid UTF-8. ${ENCODING_REMEDY}`;
      const read =
        text.length > MAX_LINE_CHARS ? "longer than any record" : damage || (trimmed && parseRecord(trimmed));
      if (typeof read !== "string") records.push(read);
      else if (read) onFault({ file, line, reason: isLast && read === NOT_JSON ? "a half-written last line" : read });
    }
    return records;
  }

  try {
    for await (const [chunk, lossy] of decodedChunks(file)) {
      isLossy = lossy;
      const lines = chunk.split("\n");
      lines[0] = unfinished.length > MAX_LINE_CHARS ? unfinished : unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      yield parse(lines);
    }
    yield parse([unfinished], true);
  } catch (error) {
    if (!codeOf(error)) throw error;
    onFault({ file, reason: `cannot be read (${messageOf(error)})` });
  }
}
