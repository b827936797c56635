import type { LlamaEmbeddingContext, Token } from "node-llama-cpp";
import { createLimit } from "../../base/limit.js";
import { loadLlama, loadModel } from "../local/llama.js";
import type { ModelFile, ModelOptions } from "../options.js";
import type { VectorSource } from "./embedder.js";
import { evenWindows, meanDirection } from "./windows.js";

/** Sentence embedders are trained on passages no longer than this, and a window's cost grows with its square. */
const CONTEXT_TOKENS = 512;
/** The opening and closing tokens, and one that node-llama-cpp keeps free. */
const RESERVED_TOKENS = 3;

/** Vectors from a GGUF model, which is loaded when the first one is needed. */
export function localVectors(file: ModelFile, { threads }: ModelOptions): VectorSource {
  const inTurn = createLimit(1);
  let loaded: { context: LlamaEmbeddingContext; windowTokens: number } | undefined;
  let closed = false;

  async function load(): Promise<NonNullable<typeof loaded>> {
    if (closed) throw new Error("The embedding model has been closed.");
    if (loaded) return loaded;
    const model = await loadModel(file.path, { threads });
    const contextSize = Math.min(CONTEXT_TOKENS, model.trainContextSize);
    // An encoder must see a whole window in one batch.
    const settings = { contextSize, batchSize: contextSize, threads: model.llama.maxThreads };
    const context = await model.createEmbeddingContext(settings).catch(async (error: unknown) => {
      await model.dispose();
      throw error;
    });
    loaded = { context, windowTokens: contextSize - RESERVED_TOKENS };
    return loaded;
  }

  async function readWindow(tokens: Token[]): Promise<readonly number[]> {
    const { context } = await load();
    (await loadLlama()).fitThreads();
    return (await context.getEmbeddingFor(tokens)).vector;
  }

  async function vectorOf(text: string, signal: AbortSignal | undefined): Promise<Float32Array> {
    const windows = await inTurn(async () => {
      const { context, windowTokens } = await load();
      return evenWindows(context.model.tokenize(text), windowTokens);
    }, signal);
    const vectors: (readonly number[])[] = [];
    for (const window of windows) vectors.push(await inTurn(() => readWindow(window), signal));
    return meanDirection(vectors);
  }

  return {
    fingerprint: `local/1/${file.sha256}`,
    batchSize: 1,
    concurrency: 1,
    vectorsOf: (texts, signal) => Promise.all(texts.map((text) => vectorOf(text, signal))),
    countTokens: (text) => inTurn(async () => (await load()).context.model.tokenize(text).length),
    close() {
      closed = true;
      return inTurn(async () => {
        await loaded?.context.model.dispose();
        loaded = undefined;
      });
    },
  };
}
