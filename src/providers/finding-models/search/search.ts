import { Bm25Index } from "../../../retrieval/bm25-index.js";
import { fuseRankings } from "../../../retrieval/fusion.js";
import type { Corpus } from "../corpus.js";
import type { FindingModel } from "../model.js";
import type { VectorSearch } from "./vectors.js";

export const SEARCH_MODES = ["hybrid", "full-text", "embeddings"] as const;
export type SearchMode = (typeof SEARCH_MODES)[number];

/** How far down each ranking fusion looks. It is fixed, so that a longer answer begins with the shorter one. */
const DEPTH = 100;
/** Words, then meaning. With equal weights and the usual k of 60, fusion finds less than meaning alone. */
const FUSION = { k: 10, weights: [1, 2] };

export interface SearchRequest {
  query: string;
  limit: number;
  tags: string[];
  signal: AbortSignal;
}

export interface SearchAnswer {
  models: FindingModel[];
  /** What gave this answer. */
  mode: SearchMode | "exact";
  /** Why that is not the mode that was chosen, or that several models are exact. */
  note?: string;
}

/** Search over one reading of the source. */
export class ModelSearch {
  readonly #corpus: Corpus;
  readonly #models: FindingModel[];
  readonly #texts: string[];
  readonly #vectors: VectorSearch;
  readonly #mode: SearchMode;
  #fullText?: Bm25Index;

  constructor(corpus: Corpus, vectors: VectorSearch, mode: SearchMode) {
    this.#corpus = corpus;
    this.#models = [...corpus.byId.values()];
    this.#texts = this.#models.map(embeddedText);
    this.#vectors = vectors;
    this.#mode = mode;
  }

  async search({ query, limit, tags, signal }: SearchRequest): Promise<SearchAnswer> {
    if (this.#mode !== "full-text") this.#vectors.prepare(this.#texts);
    const hasTags = (model: FindingModel | undefined): boolean => tags.every((tag) => model?.tags.includes(tag));
    const exact = this.#corpus.named(query).filter(hasTags);
    if (exact.length > 1) {
      return { models: exact.slice(0, limit), mode: "exact", note: `${exact.length} models share this synonym.` };
    }
    if (exact.length) return { models: exact, mode: "exact" };

    const { byId } = this.#corpus;
    const best = (ids: string[]): FindingModel[] => ids.slice(0, limit).flatMap((id) => byId.get(id) ?? []);
    const byWords = (): string[] =>
      this.#index()
        .search(query, { limit: DEPTH, filter: (id) => hasTags(byId.get(id)) })
        .map(({ id }) => id);
    if (this.#mode === "full-text") return { models: best(byWords()), mode: "full-text" };

    const filter = (index: number): boolean => hasTags(this.#models[index]);
    const near = await this.#vectors.nearest(this.#texts, query.trim(), { limit: DEPTH, filter, signal });
    if ("unavailable" in near) {
      return { models: best(byWords()), mode: "full-text", note: `Full text only, because ${near.unavailable}` };
    }
    const byMeaning = near.indexes.flatMap((index) => this.#models[index]?.oifm_id ?? []);
    if (this.#mode === "embeddings") return { models: best(byMeaning), mode: "embeddings" };
    return { models: best(fuseRankings([byWords(), byMeaning], FUSION).map(({ id }) => id)), mode: "hybrid" };
  }

  #index(): Bm25Index {
    if (!this.#fullText) {
      this.#fullText = new Bm25Index();
      for (const model of this.#models) this.#fullText.set(model.oifm_id, searchText(model));
    }
    return this.#fullText;
  }
}

/** The name stands twice, to count for more than a mention elsewhere. */
export function searchText({ name, description, synonyms, tags, attributes }: FindingModel): string {
  return [name, name, description, ...synonyms, ...tags, ...attributes.map((attribute) => attribute.name)].join("\n");
}

export function embeddedText({ name, description, synonyms }: FindingModel): string {
  return [name, description, ...(synonyms.length > 0 ? [`Synonyms: ${synonyms.join(", ")}`] : [])].join("\n");
}
