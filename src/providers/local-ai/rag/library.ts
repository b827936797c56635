import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { codeOf, isRefusal, messageOf } from "../../../base/errors.js";
import { createLimit } from "../../../base/limit.js";
import { compareText } from "../../../base/values.js";
import { confine } from "../../../files/confine.js";
import { stampOf } from "../../../files/stamp.js";
import { ENCODING_REMEDY, type ShownText, showText } from "../../../files/text.js";
import { Bm25Index } from "../../../retrieval/bm25-index.js";
import { fuseRankings } from "../../../retrieval/fusion.js";
import { nearest } from "../../../retrieval/vectors.js";
import { type Passage, splitPassages } from "./passages.js";

const DOCUMENT = /\.(txt|md|markdown)$/i;
const MOST_ENTRIES = 200_000;
const MOST_FILE_MIB = 16;
const MOST_TOTAL_MIB = 128;
const MIB = 2 ** 20;

interface Listing {
  /** `path` is from the folder, with forward slashes. `stamp` changes when the file does. */
  files: { path: string; realPath: string; stamp: string }[];
  /** What was left out, each with its reason. */
  skipped: string[];
}

/** The text and Markdown files under `folder`, apart from those in hidden folders and `node_modules`. */
async function listDocuments(folder: string, signal: AbortSignal): Promise<Listing> {
  const listing: Listing = { files: [], skipped: [] };
  const tooMuch = (what: string): Error => new Error(`The folder holds over ${what}. Give --rag-dir a smaller one.`);
  let [entriesSeen, totalBytes] = [0, 0];

  const skip = (path: string, error: unknown): void => {
    listing.skipped.push(`${path} (${isRefusal(error) ? "a link that leads out of the folder" : codeOf(error)})`);
  };

  async function add(path: string, isLink: boolean): Promise<void> {
    try {
      const realPath = isLink ? await confine(folder, path) : join(folder, path);
      const stats = await stat(realPath);
      if (!stats.isFile()) return;
      if (stats.size > MOST_FILE_MIB * MIB) return void listing.skipped.push(`${path} (over ${MOST_FILE_MIB} MiB)`);
      totalBytes += stats.size;
      listing.files.push({ path, realPath, stamp: stampOf(stats) });
    } catch (error) {
      skip(path, error);
    }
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
    const documents = entries.filter((entry) => !entry.isDirectory() && DOCUMENT.test(entry.name));
    await Promise.all(documents.map((entry) => add(prefix + entry.name, entry.isSymbolicLink())));
    if (totalBytes > MOST_TOTAL_MIB * MIB) throw tooMuch(`${MOST_TOTAL_MIB} MiB of text`);
    for (const entry of entries) if (entry.isDirectory()) await walk(`${prefix}${entry.name}/`);
  }

  await walk("");
  listing.files.sort((a, b) => compareText(a.path, b.path));
  return listing;
}

async function readDocument(realPath: string): Promise<ShownText> {
  const { text, lossy } = showText(await readFile(realPath));
  // Editors and DOS leave padding and an end-of-file mark behind.
  let end = text.length;
  while (end > 0 && "\0\x1a".includes(text.charAt(end - 1))) end--;
  const unpadded = text.slice(0, end);
  if (unpadded.includes("\0")) throw new Error(`not text, or not UTF-8. ${ENCODING_REMEDY}`);
  return { text: unpadded, lossy: lossy && unpadded.includes("\ufffd") };
}

/** How far down each ranking goes before they are fused. */
const CANDIDATES = 100;
const FUSION_K = 60;

export interface RankedPassage extends Passage {
  /** 1 for a passage that every ranking puts first. */
  score: number;
}

/** A folder's passages, searched by their words and by their vectors. */
export class Library {
  /** What the last refresh left out, each with its reason. */
  skipped: string[] = [];
  readonly #files = new Map<string, { stamp: string; lossy: boolean; passages: Passage[] }>();
  readonly #fullText = new Bm25Index();
  readonly #inTurn = createLimit(1);

  constructor(readonly folder: string) {}

  get passages(): Passage[] {
    return [...this.#files.keys()].sort().flatMap((path) => this.#files.get(path)?.passages ?? []);
  }

  /** The files that are not valid UTF-8, and are searched only as far as they could be read. */
  get unreadable(): string[] {
    return [...this.#files].flatMap(([path, { lossy }]) => (lossy ? path : []));
  }

  /** Reads what has been added or edited since the last time, and forgets what has gone. */
  refresh(signal: AbortSignal): Promise<void> {
    return this.#inTurn(async () => {
      const { files, skipped } = await listDocuments(this.folder, signal);
      const stamps = new Map(files.map(({ path, stamp }) => [path, stamp]));
      for (const [path, { stamp, passages }] of this.#files) {
        if (stamps.get(path) === stamp) continue;
        for (const { id } of passages) this.#fullText.delete(id);
        this.#files.delete(path);
      }
      for (const file of files.filter(({ path }) => !this.#files.has(path))) {
        signal.throwIfAborted();
        const read = await readDocument(file.realPath).catch((error: unknown) => {
          skipped.push(`${file.path} (${codeOf(error) ?? messageOf(error)})`);
        });
        if (!read) continue;
        const passages = splitPassages(file.path, read.text);
        const name = file.path.replace(/\.\w+$/, "");
        for (const passage of passages) this.#fullText.set(passage.id, `${name}\n${passage.text}`);
        this.#files.set(file.path, { stamp: file.stamp, lossy: read.lossy, passages });
      }
      this.skipped = skipped.sort();
    }, signal);
  }

  /** Best first, by the words of `text`, by nearness to `vector`, or by the fusion of both. */
  search({ text, vector }: { text?: string; vector?: Float32Array }): RankedPassage[] {
    const { passages } = this;
    const rankings: string[][] = [];
    if (text !== undefined) rankings.push(this.#fullText.search(text, { limit: CANDIDATES }).map(({ id }) => id));
    if (vector) {
      const vectors = passages.map((passage) => passage.vector);
      rankings.push(nearest(vector, vectors, { limit: CANDIDATES }).map(({ index }) => passages[index]?.id as string));
    }
    const byId = new Map(passages.map((passage) => [passage.id, passage]));
    return fuseRankings(rankings, { k: FUSION_K }).map(({ id, score }) => ({
      ...(byId.get(id) as Passage),
      score: score * (FUSION_K + 1),
    }));
  }
}
