import type { LlamaModel } from "node-llama-cpp";
import { createLimit } from "../../base/limit.js";
import type { ModelFile, ModelOptions } from "../options.js";
import { ModelContext, type Work } from "./context.js";
import { loadLlama, loadModel } from "./llama.js";
import { ChatTemplate } from "./template.js";
import { Vocabulary } from "./vocabulary.js";

/** How a model reads text. */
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

/**
 * A GGUF file, loaded on first use. Jobs on it take turns. Its vocabulary is not loaded apart for counting tokens: the
 * weights are only mapped, whereas reading a large vocabulary twice takes a second and over 100 MiB.
 */
export class LocalModel {
  readonly work: Work = { tokens: 0, passes: 0 };
  #loaded: Promise<{ language: Language; context: ModelContext }> | undefined;
  readonly #inTurn = createLimit(1);
  #closed = false;

  constructor(
    private readonly file: ModelFile,
    private readonly options: ModelOptions,
  ) {}

  async language(): Promise<Language> {
    return (await this.#load()).language;
  }

  /** Runs a job after the jobs before it. An abort rejects at once, though a running batch still ends first. */
  use<Result>(job: (context: ModelContext) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(signal?.reason);
      signal?.addEventListener("abort", giveUp, { once: true });
      this.#inTurn(async () => job((await this.#load()).context), signal)
        .then(resolve, reject)
        .finally(() => signal?.removeEventListener("abort", giveUp));
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#inTurn(async () => (await this.#loaded?.catch(() => undefined))?.context.model.dispose());
  }

  #load(): Promise<{ language: Language; context: ModelContext }> {
    if (this.#closed) throw new Error("The model has been closed.");
    this.#loaded ??= loadModel(this.file.path, { threads: this.options.threads }).then(async (model) => {
      try {
        const context = new ModelContext(model, await loadLlama(), this.work);
        return { language: readLanguage(model), context };
      } catch (error) {
        await model.dispose();
        throw error;
      }
    });
    return this.#loaded;
  }
}
