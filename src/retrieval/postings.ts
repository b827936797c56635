/** A posting is one 32-bit number: 24 bits of passage and 8 of count. BM25 has long levelled off by 255. */
export const MAX_PASSAGES = 2 ** 24;
const MAX_COUNT = 255;
const LARGEST_BLOCK = 256;

/** A block is these three numbers, then its postings. */
const [NEXT, CAPACITY, USED, HEADER] = [0, 1, 2, 3];

/**
 * Which passages hold each word, and how often. All lists are chains of blocks in one typed array: about a tenth of
 * the memory of arrays of objects, and nothing for the garbage collector to walk.
 */
export class Postings {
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
