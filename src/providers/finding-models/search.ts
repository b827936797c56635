import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../base/errors.js";
import { underCeiling } from "../../catalog/ceiling.js";
import type { Embedder } from "../../models/embeddings/embedder.js";
import { openEmbedder } from "../../models/embeddings/open.js";
import type { Logger } from "../../provider.js";
import { Bm25Index } from "../../retrieval/bm25-index.js";
import { fuseRankings } from "../../retrieval/fusion.js";
import { nearest } from "../../retrieval/vectors.js";
import { FirstUse } from "../common/first-use.js";
import type { Corpus, FindingModel } from "./corpus.js";

/** How long a search waits for vectors: enough to read cached ones, so that a restart does not change the first answer. */
const SHORT_WAIT_MS = 5000;
/** More missing vectors than this are not made within the short wait. */
const FEW_TEXTS = 100;
const RETRY_AFTER_MS = 60_000;
const QUERY_LIMIT_MS = 20_000;

/** The embedding of one list of texts. */
interface Build {
  texts: readonly string[];
  abort: AbortController;
  /** Resolves when the build ends, or turns out to be a long one. */
  shortWait: Promise<unknown>;
  endWait(): void;
  done: number;
  vectors?: Float32Array[];
  failure?: { reason: string; at: number };
}

/** The places of the nearest texts, or else why they cannot be had now. */
type Nearest = { indexes: number[] } | { unavailable: string };

/** Vector search that builds in the background, from its first use. */
export class VectorSearch {
  readonly #log: Logger;
  readonly #embedder: FirstUse<Embedder>;
  #build?: Build;

  constructor({ model, log, ...options }: { model?: string; log: Logger; baseUrl?: string; dimensions?: number }) {
    this.#log = log;
    // A search does not wait for a download.
    const onDownload = (): void => this.#build?.endWait();
    this.#embedder = new FirstUse(({ signal }) => openEmbedder(model, { ...options, signal, onDownload }));
  }

  get failure(): string | undefined {
    return this.#build?.failure?.reason;
  }

  /** Starts on these texts, unless it has. A build that failed is tried again after a while. */
  prepare(texts: readonly string[]): Build {
    const failedAt = this.#build?.failure?.at ?? Number.POSITIVE_INFINITY;
    if (this.#build?.texts !== texts || Date.now() - failedAt > RETRY_AFTER_MS) {
      this.#build?.abort.abort();
      const waiting = new AbortController();
      const shortWait = sleep(SHORT_WAIT_MS, undefined, { ref: false, signal: waiting.signal }).catch(() => {});
      this.#build = { texts, abort: new AbortController(), shortWait, endWait: () => waiting.abort(), done: 0 };
      void this.#embed(this.#build);
    }
    return this.#build;
  }

  async nearest(
    texts: readonly string[],
    query: string,
    { signal, ...options }: { limit: number; filter(index: number): boolean; signal: AbortSignal },
  ): Promise<Nearest> {
    const build = this.prepare(texts);
    await build.shortWait;
    if (build.failure) return { unavailable: `embeddings are unavailable: ${build.failure.reason}` };
    if (!build.vectors) return { unavailable: `vectors are still being built (${build.done} of ${texts.length}).` };
    try {
      const vector = await underCeiling(QUERY_LIMIT_MS, signal, async (inTime) =>
        (await this.#embedder.get()).embedQuery(query, { signal: inTime.signal }),
      );
      return { indexes: nearest(vector, build.vectors, options).map(({ index }) => index) };
    } catch (error) {
      signal.throwIfAborted();
      return { unavailable: `the query could not be embedded: ${messageOf(error)}` };
    }
  }

  async close(): Promise<void> {
    this.#build?.abort.abort();
    await (await this.#embedder.stop())?.close();
  }

  async #embed(build: Build): Promise<void> {
    const { signal } = build.abort;
    let long = false;
    const onProgress = (done: number, total: number): void => {
      build.done = done;
      if (long || total - done <= FEW_TEXTS) return;
      long = true;
      this.#log.info(`Embedding ${total - done} finding models. Until that ends, search uses full text alone.`);
      build.endWait();
    };
    try {
      build.vectors = await (await this.#embedder.get()).embed(build.texts, { signal, onProgress });
      if (long) this.#log.info("The finding models' vectors are ready.");
    } catch (error) {
      if (signal.aborted) return;
      build.failure = { reason: messageOf(error), at: Date.now() };
      this.#log.warn(`Finding models are searched by full text alone: ${messageOf(error)}`);
    } finally {
      build.endWait();
    }
  }
}

export const SEARCH_MODES = ["hybrid", "full-text", "embeddings"] as const;
export type SearchMode = (typeof SEARCH_MODES)[number];

/** How far down each ranking fusion looks. It is fixed, so that a longer answer begins with the shorter one. */
const DEPTH = 100;
/** The weights are for words and for meaning. With equal weights and the usual k of 60, fusion finds less than meaning alone. */
const FUSION = { k: 10, weights: [1, 2] };

export type ModelSearch = (request: {
  query: string;
  limit: number;
  tags: string[];
  signal: AbortSignal;
}) => Promise<SearchAnswer>;

interface SearchAnswer {
  models: FindingModel[];
  /** What gave this answer. */
  mode: SearchMode | "exact";
  /** Says why `mode` is not the one that the user chose, or that several models match exactly. */
  note?: string;
}

/** Search over one reading of the source. */
export function createSearch(corpus: Corpus, vectors: VectorSearch, mode: SearchMode): ModelSearch {
  const models = [...corpus.byId.values()];
  const texts = models.map(embeddedText);
  let fullText: Bm25Index | undefined;

  return async ({ query, limit, tags, signal }) => {
    if (mode !== "full-text") vectors.prepare(texts);
    const hasTags = (model: FindingModel | undefined): boolean => tags.every((tag) => model?.tags.includes(tag));
    const exact = corpus.named(query).filter(hasTags);
    if (exact.length > 1) {
      return { models: exact.slice(0, limit), mode: "exact", note: `${exact.length} models share this synonym.` };
    }
    if (exact.length) return { models: exact, mode: "exact" };

    const best = (ids: string[]): FindingModel[] => ids.slice(0, limit).flatMap((id) => corpus.byId.get(id) ?? []);
    const byWords = (): string[] => {
      fullText ??= indexWords(models);
      return fullText.search(query, { limit: DEPTH, filter: (id) => hasTags(corpus.byId.get(id)) }).map(({ id }) => id);
    };
    if (mode === "full-text") return { models: best(byWords()), mode };

    const filter = (index: number): boolean => hasTags(models[index]);
    const near = await vectors.nearest(texts, query.trim(), { limit: DEPTH, filter, signal });
    if ("unavailable" in near) {
      return { models: best(byWords()), mode: "full-text", note: `Full text only, because ${near.unavailable}` };
    }
    const byMeaning = near.indexes.flatMap((index) => models[index]?.oifm_id ?? []);
    if (mode === "embeddings") return { models: best(byMeaning), mode };
    return { models: best(fuseRankings([byWords(), byMeaning], FUSION).map(({ id }) => id)), mode };
  };
}

function indexWords(models: FindingModel[]): Bm25Index {
  const index = new Bm25Index();
  for (const { oifm_id, name, description, synonyms, tags, attributes } of models) {
    // The name stands twice, to count for more than a mention elsewhere.
    const texts = [name, name, description, ...synonyms, ...tags, ...attributes.map((attribute) => attribute.name)];
    index.set(oifm_id, texts.join("\n"));
  }
  return index;
}

function embeddedText({ name, description, synonyms }: FindingModel): string {
  return [name, description, ...(synonyms.length > 0 ? [`Synonyms: ${synonyms.join(", ")}`] : [])].join("\n");
}
