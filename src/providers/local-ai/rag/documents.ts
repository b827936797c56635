import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { codeOf, isRefusal } from "../../../base/errors.js";
import { compareText } from "../../../base/values.js";
import { confine } from "../../../files/confine.js";
import { stampOf } from "../../../files/stamp.js";
import { ENCODING_REMEDY, type ShownText, showText } from "../../../files/text.js";

const DOCUMENT = /\.(txt|md|markdown)$/i;
const MOST_ENTRIES = 200_000;
const MOST_FILE_MIB = 16;
const MOST_TOTAL_MIB = 128;
const MIB = 2 ** 20;

export interface DocumentFile {
  /** From the folder, with forward slashes. */
  path: string;
  realPath: string;
  /** Changes when the file does. */
  stamp: string;
}

export interface Listing {
  files: DocumentFile[];
  /** What was left out, each with its reason. */
  skipped: string[];
}

/** The text and Markdown files under `folder`, apart from those in hidden folders and `node_modules`. */
export async function listDocuments(folder: string, signal: AbortSignal): Promise<Listing> {
  const listing: Listing = { files: [], skipped: [] };
  const tooMuch = (what: string): Error => new Error(`The folder holds over ${what}. Give --rag-dir a smaller one.`);
  let [entriesSeen, totalBytes] = [0, 0];

  const skip = (path: string, error: unknown): void => {
    listing.skipped.push(`${path} (${isRefusal(error) ? "a link that leads out of the folder" : codeOf(error)})`);
  };

  async function add(path: string, isLink: boolean): Promise<void> {
    const realPath = isLink ? await confine(folder, path) : join(folder, path);
    const stats = await stat(realPath);
    if (!stats.isFile()) return;
    if (stats.size > MOST_FILE_MIB * MIB) return void listing.skipped.push(`${path} (over ${MOST_FILE_MIB} MiB)`);
    totalBytes += stats.size;
    listing.files.push({ path, realPath, stamp: stampOf(stats) });
  }

  async function walk(prefix: string): Promise<void> {
    signal.throwIfAborted();
    const all = await readdir(join(folder, prefix), { withFileTypes: true }).catch((error) =>
      skip(prefix || ".", error),
    );
    // A name with a line break in it could pass for a source of its own.
    const entries = (all ?? []).filter(({ name }) => !/^\.|^node_modules$|\p{Cc}/u.test(name));
    entriesSeen += entries.length;
    if (entriesSeen > MOST_ENTRIES) throw tooMuch(`${MOST_ENTRIES} files`);
    await Promise.all(
      entries
        .filter((entry) => !entry.isDirectory() && DOCUMENT.test(entry.name))
        .map((entry) =>
          add(prefix + entry.name, entry.isSymbolicLink()).catch((error) => skip(prefix + entry.name, error)),
        ),
    );
    if (totalBytes > MOST_TOTAL_MIB * MIB) throw tooMuch(`${MOST_TOTAL_MIB} MiB of text`);
    for (const entry of entries) if (entry.isDirectory()) await walk(`${prefix}${entry.name}/`);
  }

  await walk("");
  listing.files.sort((a, b) => compareText(a.path, b.path));
  return listing;
}

export async function readDocument({ realPath }: DocumentFile): Promise<ShownText> {
  const { text, lossy } = showText(await readFile(realPath));
  // Editors and DOS leave padding and an end-of-file mark behind.
  let end = text.length;
  while (end > 0 && "\0\x1a".includes(text.charAt(end - 1))) end--;
  const unpadded = text.slice(0, end);
  if (unpadded.includes("\0")) throw new Error(`not text, or not UTF-8. ${ENCODING_REMEDY}`);
  return { text: unpadded, lossy: lossy && unpadded.includes("\ufffd") };
}
