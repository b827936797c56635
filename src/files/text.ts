import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import type * as Encoding from "@exodus/bytes/encoding-lite.js";
import { codeOf, messageOf, UserError } from "../base/errors.js";
import { lazyPackage } from "./lazy.js";

/** For JSON, YAML and TOML alike. Their parsers recurse, and so does much that reads their values. */
export const MAX_DEPTH = 500;

export const TOO_DEEP = `this is nested deeper than the limit of ${MAX_DEPTH} levels. Flatten it.`;

export const MAX_INPUT_BYTES = 256 * 1024 * 1024;

export const ENCODING_REMEDY = 'Save it as UTF-8, or run "tooltrial recode --from <encoding> <file>".';

const codec = lazyPackage<typeof Encoding>("@exodus/bytes/encoding-lite.js");

export type TextEncoding = "utf-8" | "utf-16le" | "utf-16be";

/** What the byte order mark says, or else UTF-8. Nothing is guessed, since short text fits many code pages. */
export function detectEncoding(bytes: Uint8Array): TextEncoding {
  return codec().getBOMEncoding(bytes) ?? "utf-8";
}

const tidy = (text: string): string => text.replace(/^\ufeff+/, "").replace(/\r\r?\n|\r/g, "\n");

/**
 * The text, with its mark and line ends; or the line of the first byte that is invalid, or that gives a `stray`
 * character. UTF-32, and UTF-16 with no mark, can be valid as bytes, but are then full of NULs.
 */
export function decodeStrictly(
  bytes: Uint8Array,
  encoding: string = detectEncoding(bytes),
  stray: RegExp = /\0/,
): string | { line: number } {
  const upTo = (end: number, stream: boolean): string | undefined => {
    try {
      const decoder = new (codec().TextDecoder)(encoding, { fatal: true, ignoreBOM: true });
      const text = decoder.decode(bytes.subarray(0, end), { stream });
      return stray.test(text) ? undefined : text;
    } catch {
      return undefined;
    }
  };
  const whole = upTo(bytes.length, false);
  if (whole !== undefined) return whole;
  // The decoder does not say where it failed.
  let [good, bad] = [0, bytes.length];
  while (bad - good > 1) {
    const middle = (good + bad) >>> 1;
    if (upTo(middle, true) === undefined) bad = middle;
    else good = middle;
  }
  return { line: tidy(upTo(good, true) ?? "").split("\n").length };
}

/** UTF-8, or UTF-16 by its mark, without the mark and with `\n` line ends. Anything else throws a `UserError`. */
export function decodeText(bytes: Uint8Array, file = "the text", stray?: RegExp): string {
  const text = decodeStrictly(bytes, undefined, stray);
  if (typeof text === "string") return tidy(text);
  // A file with a NUL is valid UTF-8 to an editor, so the message must say what is wrong with it.
  const cause = isUtf8(bytes) ? " This line holds a NUL character, which text does not." : "";
  throw new UserError(`this is not valid UTF-8, nor UTF-16 with a byte order mark. ${ENCODING_REMEDY}${cause}`, {
    place: { file, line: text.line },
  });
}

/** For a file that is only shown or searched, in pieces. What cannot be read becomes U+FFFD. */
export class LenientDecoder {
  /** Whether anything could not be read. Whoever shows the text must then say so. */
  lossy = false;
  readonly #strict: InstanceType<typeof Encoding.TextDecoder>;
  readonly #loose: InstanceType<typeof Encoding.TextDecoder>;

  constructor(start: Uint8Array) {
    const { TextDecoder } = codec();
    this.#strict = new TextDecoder(detectEncoding(start), { fatal: true });
    this.#loose = new TextDecoder(detectEncoding(start));
  }

  /** With `stream`, more is to come, so the bytes may end inside a character. */
  decode(bytes: Uint8Array, stream: boolean): string {
    try {
      this.lossy ||= this.#strict.decode(bytes, { stream }).includes("\0");
    } catch {
      this.lossy = true;
    }
    return this.#loose.decode(bytes, { stream });
  }
}

export interface ShownText {
  text: string;
  lossy: boolean;
}

/** `decodeText` by a `LenientDecoder`. */
export function showText(bytes: Uint8Array, isCut = false): ShownText {
  const decoder = new LenientDecoder(bytes);
  return { text: tidy(decoder.decode(bytes, isCut)), lossy: decoder.lossy };
}

/** `bytes` with `edit` made to their text, in the same encoding and with the same mark and line ends. */
export function editText(bytes: Buffer, edit: (text: string) => string): Buffer {
  const before = decodeText(bytes);
  const [encoding, raw, after] = [detectEncoding(bytes), decodeStrictly(bytes) as string, edit(before)];
  const ends = raw.match(/\r\n?|\n/g) ?? [];
  /** Each line keeps its own end, since a line break inside a cell may differ from those of the rows. */
  const withEnds = (text: string, line: number): string => text.replace(/\n/g, () => ends[line++] ?? ends[0] ?? "\n");
  const edited = after.startsWith(before)
    ? raw + withEnds(after.slice(before.length), ends.length)
    : (raw.startsWith("\ufeff") ? "\ufeff" : "") + withEnds(after, 0);
  const encoded = Buffer.from(edited, encoding === "utf-8" ? "utf8" : "utf16le");
  return encoding === "utf-16be" ? encoded.swap16() : encoded;
}

/** Data copied from a chat often arrives inside a Markdown fence. Its lines are blanked, so line numbers hold. */
export function withoutFence(text: string): string {
  return /^\s*```/.test(text) ? text.replace(/```.*/, "").replace(/```\s*$/, "") : text;
}

const REMEDIES: Record<string, string> = {
  ENOENT: "no such file. Check the path.",
  ENOTDIR: "no such file. Check the path.",
  EISDIR: "this is a folder. Name a file.",
  EACCES: "permission denied. Make the file readable.",
};

/** Reads a user's file, or throws a `UserError` that names it. */
export function readBytes(file: string, maxBytes: number = MAX_INPUT_BYTES): Buffer {
  let bytes: Buffer | undefined;
  try {
    if (statSync(file).size <= maxBytes) bytes = readFileSync(file);
  } catch (cause) {
    throw new UserError(REMEDIES[codeOf(cause) ?? ""] ?? messageOf(cause), { place: { file }, cause });
  }
  if (!bytes) {
    throw new UserError(`larger than the limit of ${maxBytes / 1024 / 1024} MiB. Split or shorten it.`, {
      place: { file },
    });
  }
  return bytes;
}

/** Reads a user's file as `decodeText` does, or throws a `UserError` that names it. */
export function readText(file: string, maxBytes: number = MAX_INPUT_BYTES): string {
  return decodeText(readBytes(file, maxBytes), file);
}

/** Up to `length` bytes from `position` on: fewer at the end of the file. They begin their own `ArrayBuffer`. */
export async function readAt(file: string, position: number, length: number): Promise<Buffer<ArrayBuffer>> {
  const [handle, bytes] = [await open(file), Buffer.alloc(length)];
  const { bytesRead } = await handle.read(bytes, 0, length, position).finally(() => handle.close());
  return bytes.subarray(0, bytesRead);
}
