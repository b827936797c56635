import { tally } from "../base/tally.js";
import { compareText } from "../base/values.js";
import { type WordOptions, words } from "./words.js";

/** A posting is one 32-bit number: 24 bits of passage and 8 of count. BM25 has long levelled off by 255. */
const MAX_PASSAGES = 2 ** 24;
const MAX_COUNT = 255;
const LARGEST_BLOCK = 256;

/** A block is these three numbers, then its postings. */
const [NEXT, CAPACITY, USED, HEADER] = [0, 1, 2, 3];

/**
 * Which passages hold each word, and how often. All lists are chains of blocks in one typed array: about a tenth of
 * the memory of arrays of objects, and nothing for the garbage collector to walk.
 */
class Postings {
  /** Each word's newest block. The blocks form a ring, so the newest leads to the oldest. */
  readonly #newest = new Map<string, number>();
  #cells = new Uint32Array(256);
  #end = 0;

  get wordCount(): number {
    return this.#newest.size;
  }

  words(): Iterable<string> {
    return this.#newest.keys();
  }

  add(word: string, passage: number, count: number): void {
    let block = this.#newest.get(word);
    if (block === undefined || this.#at(block + USED) === this.#at(block + CAPACITY)) {
      block = this.#addBlock(block);
      this.#newest.set(word, block);
    }
    const used = this.#at(block + USED);
    this.#cells[block + HEADER + used] = (passage << 8) | Math.min(count, MAX_COUNT);
    this.#cells[block + USED] = used + 1;
  }

  /** Visits a word's postings in the order in which they were added. */
  forEach(word: string, visit: (passage: number, count: number) => void): void {
    const newest = this.#newest.get(word);
    if (newest === undefined) return;
    let block = newest;
    do {
      block = this.#at(block + NEXT);
      const end = block + HEADER + this.#at(block + USED);
      for (let cell = block + HEADER; cell < end; cell++) visit(this.#at(cell) >>> 8, this.#at(cell) & MAX_COUNT);
    } while (block !== newest);
  }

  #at(cell: number): number {
    return this.#cells[cell] as number;
  }

  #addBlock(previous: number | undefined): number {
    const capacity = previous === undefined ? 1 : Math.min(this.#at(previous + CAPACITY) * 4, LARGEST_BLOCK);
    const block = this.#end;
    this.#end += HEADER + capacity;
    if (this.#end > this.#cells.length) {
      const larger = new Uint32Array(Math.ceil(this.#end * 1.5));
      larger.set(this.#cells);
      this.#cells = larger;
    }
    this.#cells[block + CAPACITY] = capacity;
    this.#cells[block + NEXT] = previous === undefined ? block : this.#at(previous + NEXT);
    if (previous !== undefined) this.#cells[previous + NEXT] = block;
    return block;
  }
}

const K1 = 1.2;
const B = 0.75;
/** Each different word lives on the heap, and logs full of ids would exhaust it and end the process. */
const MAX_WORDS = 5_000_000;

export interface SearchHit {
  id: string;
  /** Above zero. */
  score: number;
  /** Which of the document's passages matched best, from 0. */
  passage: number;
}

interface SearchOptions {
  limit?: number;
  /** Applied before the limit, so that it loses no match. */
  filter?(id: string): boolean;
  /** The share of a score, from 0 (the default) to 1, that comes from the whole document instead of its best passage. */
  wholeShare?: number;
}

interface Document {
  id: string;
  /** Its passages have the numbers from `first` on. */
  first: number;
  passages: number;
  /** In words. */
  length: number;
}

/** This form stays positive for a word that most documents hold, so it works for as few as two. */
function rarity(holders: number, total: number): number {
  return Math.log(1 + (total - holders + 0.5) / (holders + 0.5));
}

function saturation(count: number, relativeLength: number): number {
  return (count * (K1 + 1)) / (count + K1 * (1 - B + B * relativeLength));
}

/**
 * A BM25 index that keeps no text. Results depend only on what it holds now, never on the order of changes.
 *
 * ```ts
 * const index = new Bm25Index();
 * index.set("a.md", "How redirects are followed");
 * index.search("follow a redirect", { limit: 10 }); // [{ id: "a.md", score, passage: 0 }]
 * ```
 */
export class Bm25Index {
  readonly #documents = new Map<string, Document>();
  readonly #wordOptions: WordOptions;
  #postings = new Postings();
  /** By passage number. A removed passage has no owner, and its postings stay until the next compaction. */
  #owners: (Document | undefined)[] = [];
  #lengths: number[] = [];
  #livePassages = 0;
  #liveWords = 0;

  constructor(wordOptions: WordOptions = {}) {
    this.#wordOptions = wordOptions;
  }

  get size(): number {
    return this.#documents.size;
  }

  /** Adds or replaces a document. One given as several passages is ranked by its best passage. */
  set(id: string, text: string | readonly string[]): void {
    this.delete(id);
    const passages = typeof text === "string" ? [text] : text;
    if (this.#owners.length + passages.length > MAX_PASSAGES || this.#postings.wordCount > MAX_WORDS) {
      throw new Error(
        "The search index is full. Use a smaller folder, or leave out its logs and data, and start again.",
      );
    }
    const document: Document = { id, first: this.#owners.length, passages: passages.length, length: 0 };
    this.#documents.set(id, document);
    for (const passage of passages) {
      const found = words(passage, this.#wordOptions);
      for (const [word, count] of tally(found)) this.#postings.add(word, this.#owners.length, count);
      this.#owners.push(document);
      this.#lengths.push(found.length);
      document.length += found.length;
    }
    this.#liveWords += document.length;
    this.#livePassages += passages.length;
  }

  delete(id: string): void {
    const document = this.#documents.get(id);
    if (!document) return;
    this.#documents.delete(id);
    this.#owners.fill(undefined, document.first, document.first + document.passages);
    this.#liveWords -= document.length;
    this.#livePassages -= document.passages;
    if (this.#owners.length > 2 * this.#livePassages) this.#compact();
  }

  /** The documents that share a word with `query`, best first; equal scores are in order of id. */
  search(query: string, { limit, filter, wholeShare = 0 }: SearchOptions = {}): SearchHit[] {
    const wanted = new Set(words(query, this.#wordOptions));
    const scores = this.#scorePassages(wanted);
    const wholeScores = wholeShare ? this.#scoreDocuments(wanted) : undefined;
    const hits: SearchHit[] = [];
    for (const { id, first, passages } of this.#documents.values()) {
      let best = first;
      for (let passage = first + 1; passage < first + passages; passage++) {
        if ((scores[passage] as number) > (scores[best] as number)) best = passage;
      }
      if (!passages || !scores[best] || (filter && !filter(id))) continue;
      const score = (1 - wholeShare) * (scores[best] as number) + wholeShare * (wholeScores?.[first] ?? 0);
      hits.push({ id, score, passage: best - first });
    }
    return hits.sort((a, b) => b.score - a.score || compareText(a.id, b.id)).slice(0, limit);
  }

  /** What `search` would score each of these documents of one passage, or 0. Nothing is sorted. */
  scoresOf(query: string, ids: readonly string[]): number[] {
    const scores = this.#scorePassages(new Set(words(query, this.#wordOptions)));
    return ids.map((id) => {
      const document = this.#documents.get(id);
      return document ? (scores[document.first] as number) : 0;
    });
  }

  #scorePassages(query: Set<string>): Float64Array {
    const scores = new Float64Array(this.#owners.length);
    const meanLength = this.#liveWords / this.#livePassages;
    for (const word of query) {
      let holders = 0;
      this.#postings.forEach(word, (passage) => {
        if (this.#owners[passage]) holders++;
      });
      const weight = rarity(holders, this.#livePassages);
      this.#postings.forEach(word, (passage, count) => {
        const gain = weight * saturation(count, (this.#lengths[passage] as number) / meanLength);
        scores[passage] = (scores[passage] as number) + gain;
      });
    }
    return scores;
  }

  /** Each document's score stands at its first passage. */
  #scoreDocuments(query: Set<string>): Float64Array {
    const scores = new Float64Array(this.#owners.length);
    const counts = new Uint32Array(this.#owners.length);
    const meanLength = this.#liveWords / this.size;
    for (const word of query) {
      const holders: Document[] = [];
      this.#postings.forEach(word, (passage, count) => {
        const owner = this.#owners[passage];
        if (!owner) return;
        if (!counts[owner.first]) holders.push(owner);
        counts[owner.first] = (counts[owner.first] as number) + count;
      });
      const weight = rarity(holders.length, this.size);
      for (const { first, length } of holders) {
        scores[first] = (scores[first] as number) + weight * saturation(counts[first] as number, length / meanLength);
        counts[first] = 0;
      }
    }
    return scores;
  }

  #compact(): void {
    const renumbered = new Int32Array(this.#owners.length).fill(-1);
    let next = 0;
    for (const [passage, owner] of this.#owners.entries()) if (owner) renumbered[passage] = next++;
    const postings = new Postings();
    for (const word of this.#postings.words()) {
      this.#postings.forEach(word, (passage, count) => {
        if (this.#owners[passage]) postings.add(word, renumbered[passage] as number, count);
      });
    }
    for (const document of this.#documents.values()) document.first = renumbered[document.first] ?? -1;
    this.#postings = postings;
    this.#lengths = this.#lengths.filter((_length, passage) => this.#owners[passage]);
    this.#owners = this.#owners.filter(Boolean);
  }
}
