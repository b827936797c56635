import { codeOf, messageOf } from "../../../base/errors.js";
import { createLimit } from "../../../base/limit.js";
import { Bm25Index } from "../../../retrieval/bm25-index.js";
import { fuseRankings } from "../../../retrieval/fusion.js";
import { nearest } from "../../../retrieval/vectors.js";
import { listDocuments, readDocument } from "./documents.js";
import { type Passage, splitPassages } from "./passages.js";

/** How far down each ranking goes before they are fused. */
const CANDIDATES = 100;
const FUSION_K = 60;

export interface IndexedPassage extends Passage {
  vector?: Float32Array;
}

export interface RankedPassage extends Passage {
  /** 1 for a passage that every ranking puts first. */
  score: number;
}

/** A folder's passages, searched by their words and by their vectors. */
export class Library {
  /** What the last refresh left out, each with its reason. */
  skipped: string[] = [];
  readonly #files = new Map<string, { stamp: string; lossy: boolean; passages: IndexedPassage[] }>();
  readonly #fullText = new Bm25Index();
  readonly #inTurn = createLimit(1);

  constructor(readonly folder: string) {}

  get passages(): IndexedPassage[] {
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
        const read = await readDocument(file).catch((error: unknown) => {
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
      const found = nearest(
        vector,
        passages.map((passage) => passage.vector),
        { limit: CANDIDATES },
      );
      rankings.push(found.map(({ index }) => (passages[index] as Passage).id));
    }
    const byId = new Map(passages.map((passage) => [passage.id, passage]));
    return fuseRankings(rankings, { k: FUSION_K }).map(({ id, score }) => ({
      ...(byId.get(id) as Passage),
      score: score * (FUSION_K + 1),
    }));
  }
}
