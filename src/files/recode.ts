// Rewrites a file from an encoding that the user names as UTF-8.

import { realpathSync, statSync } from "node:fs";
// Importing it also gives `decodeStrictly` the multi-byte encodings.
import { getBOMEncoding, normalizeEncoding } from "@exodus/bytes/encoding.js";
import { UserError } from "../base/errors.js";
import { writeAtomic } from "./atomic.js";
import { decodeStrictly, readBytes, showText } from "./text.js";

/** Names that people type and the Encoding Standard lacks, without punctuation, and without "cp" before a number. */
const OTHER_NAMES: Record<string, string> = {
  874: "windows-874",
  932: "shift_jis",
  936: "gbk",
  949: "euc-kr",
  950: "big5",
  uhc: "euc-kr",
  shiftjis: "shift_jis",
  macroman: "macintosh",
  ucs2le: "utf-16le",
  ucs2be: "utf-16be",
};

export const ENCODING_EXAMPLES =
  "windows-1252 (Western Europe), windows-1250 (Central Europe), windows-1251 (Cyrillic), shift_jis, euc-jp, gbk, big5, euc-kr, utf-16le or utf-16be";

/** The standard's name for an encoding. */
export function encodingNamed(given: string): string {
  const key = given.toLowerCase().replace(/[^a-z\d]|^(cp|ms|win(dows)?)(?=[\W_]*\d)/g, "");
  const labels = [OTHER_NAMES[key], given, key, `cp${key}`, key.replace(/^(euc|utf|koi8)/, "$1-")];
  const name = labels.map((label) => normalizeEncoding(String(label))).find(Boolean);
  if (name && !["replacement", "x-user-defined"].includes(name)) return name;
  throw new UserError(`--from knows no encoding "${given}". Name one such as ${ENCODING_EXAMPLES}.`);
}

const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;
/** Characters beyond ASCII, less those that a code page gives by chance, as with É» and ß“. */
const UTF8_CHARACTER = /[^\p{ASCII}\u0250-\u02ff\u0700-\u07ff\ufffd]/gu;

/** Whether a file that is not valid UTF-8 is still partly UTF-8. Converting it would garble that part. */
function isPartlyUtf8(bytes: Buffer, encoding: string): boolean {
  const { text } = showText(bytes);
  const isSingleByte = !/^(gb|big5|euc|shift|utf)/.test(encoding);
  // One in eight double-byte characters is valid UTF-8 by chance. So for those encodings, drop any next to an invalid byte.
  const clear = isSingleByte ? text : text.replace(/\P{ASCII}?\ufffd+(?:[^\p{ASCII}\ufffd](?!\ufffd))?/gu, "");
  if (count(clear, UTF8_CHARACTER) >= count(text, /\ufffd/g)) return true;
  // Whole lines may be UTF-8, as when another program has appended rows.
  return text
    .split("\n")
    .filter((line) => !line.includes("\ufffd"))
    .some((line) => count(line, UTF8_CHARACTER) >= 6 || (isSingleByte && /[\u00c0-\u00ff\u2010-\u2026]/.test(line)));
}

export interface Recoded {
  /** What it was read as: a byte order mark outranks the name that was given. `utf-8` if it was left alone. */
  encoding: string;
  text: string;
}

function convert(bytes: Buffer, named: string, file: string, force: boolean): Recoded {
  const refuse = (message: string, { line }: { line: number }): UserError =>
    new UserError(`${message} The file was not changed.`, { place: { file, line } });
  const mark = getBOMEncoding(bytes);
  const encoding = mark ?? named;
  if (!force || encoding === "utf-8") {
    const asUtf8 = decodeStrictly(bytes, "utf-8");
    // ISO-2022-JP is all ASCII, with escapes.
    const isShifted = named === "iso-2022-jp" && bytes.includes("\x1b$");
    if (typeof asUtf8 === "string" && !isShifted) return { encoding: "utf-8", text: asUtf8 };
    if (typeof asUtf8 !== "string" && !bytes.includes(0) && (mark ? mark === "utf-8" : isPartlyUtf8(bytes, named))) {
      const fault = "this line is not UTF-8, but other text here is, and would be garbled.";
      const wayRound = encoding === "utf-8" ? "" : ` If the whole file is ${named}, add --force.`;
      throw refuse(`${fault} Mend the line in an editor, and save it as UTF-8.${wayRound}`, asUtf8);
    }
  }
  // A code page's unused bytes are decoded as C1 controls, and a line break in the wrong byte order as U+0A00.
  const text = decodeStrictly(bytes, encoding, encoding.startsWith("utf-16") ? /[\0\u0a00]/ : /[\0\x80-\x9f]/);
  if (typeof text === "string") return { encoding, text: text.replace(/^\ufeff/, "") };
  throw refuse(
    `this is not valid ${encoding}. Give --from the file's encoding, or save it as UTF-8 in an editor.`,
    text,
  );
}

/**
 * Line ends, the mode and a link to the file stay as they are. A file that reads as UTF-8, wholly or partly, is converted
 * only with `force`: short text in a double-byte encoding can do so by chance.
 */
export async function recodeFile(
  file: string,
  encoding: string,
  { dryRun = false, force = false } = {},
): Promise<Recoded> {
  if (statSync(file, { throwIfNoEntry: false })?.isFile() === false) {
    throw new UserError("this is a folder or a device. Name files, as in descriptions/terse/*.md.", {
      place: { file },
    });
  }
  const recoded = convert(readBytes(file), encoding, file, force);
  if (recoded.encoding !== "utf-8" && !dryRun) await writeAtomic(realpathSync(file), recoded.text);
  return recoded;
}
