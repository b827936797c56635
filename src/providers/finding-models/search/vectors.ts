import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../base/errors.js";
import type { Embedder, EmbedderOptions } from "../../../models/embeddings/embedder.js";
import { openEmbedder } from "../../../models/embeddings/open.js";
import type { Logger } from "../../../provider.js";
import { nearest } from "../../../retrieval/vectors.js";
import { FirstUse } from "../../common/first-use.js";

/** Enough to read cached vectors, so that a restart does not change the first answer. */
const SHORT_WAIT_MS = 5000;
/** More missing vectors than this are not made within the short wait. */
const FEW_TEXTS = 100;
const RETRY_AFTER_MS = 60_000;
const QUERY_LIMIT_MS = 20_000;

export interface VectorOptions extends Pick<EmbedderOptions, "baseUrl" | "dimensions"> {
  model?: string;
  log: Logger;
}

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
export type Nearest = { indexes: number[] } | { unavailable: string };

/** Vector search that builds in the background, from its first use. */
export class VectorSearch {
  readonly #log: Logger;
  readonly #embedder: FirstUse<Embedder>;
  #build?: Build;

  constructor({ model, log, ...options }: VectorOptions) {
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
      this.#build = this.#start(texts);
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
      const inTime = AbortSignal.any([signal, AbortSignal.timeout(QUERY_LIMIT_MS)]);
      const vector = await (await this.#embedder.get()).embedQuery(query, { signal: inTime });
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

  #start(texts: readonly string[]): Build {
    const log = this.#log;
    let endWait = (): void => {};
    const ended = new Promise<void>((resolve) => {
      endWait = resolve;
    });
    const shortWait = Promise.race([ended, sleep(SHORT_WAIT_MS, undefined, { ref: false })]);
    const build: Build = { texts, abort: new AbortController(), shortWait, endWait, done: 0 };
    const { signal } = build.abort;

    let long = false;
    const onProgress = (done: number, total: number): void => {
      build.done = done;
      if (long || total - done <= FEW_TEXTS) return;
      long = true;
      log.info(`Embedding ${total - done} finding models. Until that ends, search uses full text alone.`);
      endWait();
    };
    const run = async (): Promise<void> => {
      build.vectors = await (await this.#embedder.get()).embed(texts, { signal, onProgress });
      if (long) log.info("The finding models' vectors are ready.");
    };
    run()
      .catch((error: unknown) => {
        if (signal.aborted) return;
        build.failure = { reason: messageOf(error), at: Date.now() };
        log.warn(`Finding models are searched by full text alone: ${messageOf(error)}`);
      })
      .finally(endWait);
    return build;
  }
}
