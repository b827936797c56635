import { messageOf } from "../../../base/errors.js";
import { settlesWithin } from "../../../catalog/ceiling.js";
import type { Embedder } from "../../../models/embeddings/embedder.js";
import type { CallContext, ComponentHealth } from "../../../provider.js";
import type { FirstUse } from "../../common/first-use.js";
import { unreadableNotes } from "../../common/tools.js";
import { Library, type RankedPassage } from "./library.js";

/** How long a call waits for vectors. Hosts commonly give a call a minute, and the answer must be written in it too. */
const PATIENCE_MS = 20_000;

type Context = Pick<CallContext, "signal" | "spendTokens">;

/** Searches a folder, and embeds its new passages in the background. */
export class Retriever {
  readonly #library: Library;
  readonly #closing = new AbortController();
  #embedding: Promise<void> | undefined;
  #progress: string | undefined;
  #failure: string | undefined;

  constructor(
    folder: string,
    private readonly embedder: FirstUse<Embedder> | undefined,
    private readonly patienceMs: number = PATIENCE_MS,
  ) {
    this.#library = new Library(folder);
  }

  get status(): string {
    return this.embedder?.status ?? this.#progress ?? "Reading the folder";
  }

  health(): ComponentHealth {
    return this.#failure ? { status: "degraded", detail: `No embeddings: ${this.#failure}` } : { status: "ok" };
  }

  async retrieve(question: string, context: Context): Promise<{ sources: RankedPassage[]; notices: string[] }> {
    const library = this.#library;
    await library.refresh(context.signal);
    const { skipped } = library;
    const more = skipped.length > 5 ? `, and ${skipped.length - 5} more` : "";
    const notices = skipped.length ? [`[Not searched: ${skipped.slice(0, 5).join(", ")}${more}.]`] : [];
    notices.push(...unreadableNotes(library.unreadable));
    if (library.passages.length === 0) {
      const remedy = "Put .txt or .md files there and call again, or answer without this tool.";
      throw new Error([`The folder ${library.folder} has no text to search. ${remedy}`, ...notices].join("\n"));
    }
    const vector = this.embedder && (await this.#questionVector(this.embedder, question, context));
    if (this.embedder && !vector) {
      const reason = this.#failure
        ? `embeddings failed: ${this.#failure}`
        : `the index is still being built (${this.status}).`;
      notices.push(`[Searched by words only, because ${reason}]`);
    }
    return { sources: library.search({ text: question, vector }), notices };
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await (await this.embedder?.stop())?.close();
  }

  /** Nothing until every passage has its vector, since a search would otherwise favour those that have one. */
  async #questionVector(
    embedder: FirstUse<Embedder>,
    question: string,
    context: Context,
  ): Promise<Float32Array | undefined> {
    this.#embedding ??= this.#embedMissing(embedder).finally(() => {
      this.#embedding = this.#progress = undefined;
    });
    await settlesWithin(this.patienceMs, this.#embedding);
    context.signal.throwIfAborted();
    if (this.#failure || this.#library.passages.some((passage) => !passage.vector)) return undefined;
    const model = await embedder.get();
    context.spendTokens(await model.countTokens(question));
    return model.embedQuery(question, { signal: context.signal });
  }

  async #embedMissing(embedder: FirstUse<Embedder>): Promise<void> {
    const onProgress = (done: number, total: number): void => {
      this.#progress = `Embedding passages: ${done} of ${total}`;
    };
    this.#failure = undefined;
    try {
      // Files may be edited while this runs, so it ends only when no passage is left without a vector.
      for (;;) {
        const missing = this.#library.passages.filter((passage) => !passage.vector);
        if (missing.length === 0) return;
        const texts = missing.map(({ text }) => text);
        const vectors = await (await embedder.get()).embed(texts, { signal: this.#closing.signal, onProgress });
        for (const [at, passage] of missing.entries()) passage.vector = vectors[at];
      }
    } catch (error) {
      this.#failure = messageOf(error);
    }
  }
}
