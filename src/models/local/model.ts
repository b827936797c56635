import type { LlamaModel } from "node-llama-cpp";
import type { ModelFile, ModelOptions } from "../options.js";
import { loadLlama, loadModel } from "./llama.js";
import { Session, type Work } from "./session.js";
import { ChatTemplate } from "./template.js";
import { Vocabulary } from "./vocabulary.js";

/** What a model file tells without its weights. */
export interface Language {
  vocabulary: Vocabulary;
  template: ChatTemplate;
  /** The most tokens that a prompt and its reply may hold. */
  contextTokens: number;
}

export function readLanguage(model: LlamaModel, jinja?: string): Language {
  const { tokenizer } = model.fileInfo.metadata;
  const templates = tokenizer as unknown as Record<string, string | undefined>;
  const template = new ChatTemplate({
    jinja: jinja ?? templates["chat_template.tool_use"] ?? tokenizer?.chat_template,
    bos: model.tokens.bosString ?? undefined,
    eos: model.tokens.eosString ?? undefined,
  });
  // node-llama-cpp keeps one place in the context free.
  return {
    vocabulary: new Vocabulary(model),
    template,
    contextTokens: (model.fileInsights.trainContextSize ?? 2048) - 1,
  };
}

/** A GGUF file, of which no more is loaded than has been needed. Jobs on its weights take turns. */
export class LocalModel {
  #language: Promise<Language> | undefined;
  #session: Session | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #closed = false;

  constructor(
    private readonly file: ModelFile,
    private readonly options: ModelOptions,
  ) {}

  get work(): Work {
    return this.#session?.work ?? { tokens: 0, passes: 0, contextBytes: 0 };
  }

  async language(): Promise<Language> {
    if (this.#closed) throw new Error("The model has been closed.");
    this.#language ??= loadModel(this.file.path, { threads: this.options.threads, vocabOnly: true }).then(readLanguage);
    return this.#language;
  }

  /** Runs a job with the weights, after the jobs before it. One that is aborted while it waits rejects at once. */
  use<Result>(job: (session: Session) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(signal?.reason);
      signal?.throwIfAborted();
      signal?.addEventListener("abort", giveUp, { once: true });
      this.#queue = this.#queue
        .then(async () => {
          signal?.throwIfAborted();
          return job(this.#session ?? (await this.#loadWeights()));
        })
        .then(resolve, reject)
        .finally(() => signal?.removeEventListener("abort", giveUp));
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#queue;
    const language = await this.#language?.catch(() => undefined);
    await language?.vocabulary.model.dispose();
  }

  async #loadWeights(): Promise<Session> {
    const { vocabulary } = await this.language();
    const model = await loadModel(this.file.path, { threads: this.options.threads });
    const bare = vocabulary.model;
    vocabulary.model = model;
    await bare.dispose();
    this.#session = new Session(model, await loadLlama());
    return this.#session;
  }
}
