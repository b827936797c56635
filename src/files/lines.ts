import { LenientDecoder } from "./text.js";

export interface LineBatch {
  /** One that is longer than the limit is cut somewhere past it. */
  lines: string[];
  /** Whether anything so far could not be decoded. */
  lossy: boolean;
  /** True for the file's end: its one line is what follows the last line break. */
  isLast: boolean;
}

/** A file's lines, a batch at a time, in memory that does not grow with the file. */
export async function* linesIn(chunks: AsyncIterable<Uint8Array>, maxChars: number): AsyncGenerator<LineBatch> {
  let unfinished = "";
  let decoder: LenientDecoder | undefined;
  for await (const bytes of chunks) {
    decoder ??= new LenientDecoder(bytes);
    const lines = decoder.decode(bytes, true).split("\n");
    lines[0] = unfinished.length > maxChars ? unfinished : unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    yield { lines, lossy: decoder.lossy, isLast: false };
  }
  yield { lines: [unfinished], lossy: decoder?.lossy ?? false, isLast: true };
}
