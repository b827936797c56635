import { Bm25Index, type SearchHit } from "../../provider.js";
import { splitPassages } from "./passages.js";

/** Ranks files for a query in plain words. */
export class FileRanking {
  readonly #text = new Bm25Index();

  set(path: string, text: string): void {
    this.#text.set(
      path,
      splitPassages(text).map((passage) => `${path}\n${passage}`),
    );
  }

  delete(path: string): void {
    this.#text.delete(path);
  }

  search(query: string): SearchHit[] {
    return this.#text.search(query);
  }
}
