import { readFileSync, statSync } from "node:fs";
import { codeOf, messageOf, UserError } from "../base/errors.js";

export const MAX_INPUT_BYTES = 256 * 1024 * 1024;

export type TextEncoding = "utf-8" | "utf-16le" | "utf-16be";

/** Tells UTF-16 by its byte order mark or, without one, by the zero bytes of mostly Latin text. */
export function detectEncoding(bytes: Uint8Array): TextEncoding {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";
  const pairs = Math.min(bytes.length >> 1, 256);
  let even = 0;
  let odd = 0;
  for (let pair = 0; pair < pairs; pair++) {
    if (bytes[pair * 2] === 0) even++;
    if (bytes[pair * 2 + 1] === 0) odd++;
  }
  if (odd > pairs / 2 && even === 0) return "utf-16le";
  if (even > pairs / 2 && odd === 0) return "utf-16be";
  return "utf-8";
}

// Node 20's decoder reads windows-1252 as Latin-1, which loses curly quotes, dashes and the euro sign.
const WINDOWS_1252_FROM_0X80 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

function decodeBytes(bytes: Uint8Array): string {
  const encoding = detectEncoding(bytes);
  try {
    return new TextDecoder(encoding, { fatal: encoding === "utf-8" }).decode(bytes);
  } catch {
    // Text that has whole UTF-8 characters is UTF-8 with some damage, not an older encoding.
    const lenient = new TextDecoder().decode(bytes);
    if (/[\u0080-\ufffc]/.test(lenient)) return lenient;
    return Buffer.from(bytes)
      .toString("latin1")
      .replace(/[\x80-\x9f]/g, (char) => WINDOWS_1252_FROM_0X80.charAt(char.charCodeAt(0) - 0x80));
  }
}

/** Text as editors and spreadsheets save it (UTF-8, UTF-16, Windows-1252), without a BOM and with `\n` line ends. */
export function decodeText(bytes: Uint8Array): string {
  return decodeBytes(bytes)
    .replace(/^\ufeff+/, "")
    .replace(/\r\r?\n|\r/g, "\n");
}

const REMEDIES: Record<string, string> = {
  ENOENT: "no such file. Check the path.",
  ENOTDIR: "no such file. Check the path.",
  EISDIR: "this is a folder. Name a file.",
  EACCES: "permission denied. Make the file readable.",
};

/** Reads a user's file, or throws a `UserError` that names it. */
export function readText(file: string, maxBytes: number = MAX_INPUT_BYTES): string {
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
  return decodeText(bytes);
}
