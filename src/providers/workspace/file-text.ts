import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { open } from "node:fs/promises";
import { LenientDecoder, showText } from "../../files/text.js";

/** Should a file become a pipe or a link after it was checked, opening it neither hangs nor leaves the root. */
const OPEN_FLAGS = constants.O_RDONLY | (constants.O_NONBLOCK ?? 0) | (constants.O_NOFOLLOW ?? 0);

/** How much of a file is held in memory at once, and how much of it is indexed. */
export const HEAD_BYTES = 2 * 1024 * 1024;
/** A NUL within this many bytes makes a file binary. */
const OPENING_BYTES = 8192;

function readHead(file: string, size: number = HEAD_BYTES): { bytes: Buffer; whole: boolean } {
  const descriptor = openSync(file, OPEN_FLAGS);
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) throw new Error("This is no longer a regular file.");
    const bytes = Buffer.allocUnsafe(Math.min(stats.size, size));
    return { bytes: bytes.subarray(0, readSync(descriptor, bytes)), whole: stats.size <= size };
  } finally {
    closeSync(descriptor);
  }
}

/** `wide` has NULs only between letters, like UTF-16 with no mark. It is not read, but a search names it as unreadable. */
type Kind = "text" | "binary" | "wide";

function kindOf(bytes: Buffer): Kind {
  const { text } = showText(bytes.subarray(0, OPENING_BYTES), true);
  if (!text.includes("\0")) return "text";
  return /\0[^\0]\0[^\0]\0/.test(text) && !text.includes("\0\0") ? "wide" : "binary";
}

export function fileKind(file: string): Kind {
  return kindOf(readHead(file, OPENING_BYTES).bytes);
}

/** The text of a file's first `HEAD_BYTES`; none for a binary file. */
export function headText(file: string): { text?: string; lossy: boolean } {
  const { bytes, whole } = readHead(file);
  const kind = kindOf(bytes);
  return kind === "text" ? showText(bytes, !whole) : { lossy: kind === "wide" };
}

async function* streamText(file: string, decoder: LenientDecoder): AsyncGenerator<string> {
  let carried = "";
  for await (const bytes of (await open(file, OPEN_FLAGS)).createReadStream({ highWaterMark: 1024 * 1024 })) {
    const text = carried + decoder.decode(bytes, true);
    // A chunk may end between the two characters of a Windows line end.
    carried = text.endsWith("\r") ? "\r" : "";
    yield text.slice(0, text.length - carried.length).replace(/\r\n?/g, "\n");
  }
  yield (carried && "\n") + decoder.decode(new Uint8Array(), false);
}

export interface TextPieces {
  pieces: Iterable<string> | AsyncIterable<string>;
  /** Known once the pieces have been read. */
  isLossy(): boolean;
}

/** A file of any size as pieces of text with `\n` line ends; nothing for a binary file. */
export function textPieces(file: string): TextPieces | undefined {
  const { bytes, whole } = readHead(file);
  if (kindOf(bytes) !== "text") return undefined;
  if (whole) {
    const { text, lossy } = showText(bytes);
    return { pieces: [text], isLossy: () => lossy };
  }
  const decoder = new LenientDecoder(bytes);
  return { pieces: streamText(file, decoder), isLossy: () => decoder.lossy };
}
