import type { LlamaEmbeddingContext, LlamaModel, Token } from "node-llama-cpp";
import { UserError } from "../../base/errors.js";
import { createLimit } from "../../base/limit.js";
import { loadLlama, loadModel } from "../local/llama.js";
import type { ModelFile, ModelOptions } from "../options.js";
import { POOLINGS, type VectorSource } from "./embedder.js";
import { evenWindows, meanDirection } from "./windows.js";

/** Sentence embedders are trained on passages no longer than this, and a window's cost grows with its square. */
const CONTEXT_TOKENS = 512;
/** The opening and closing tokens, and one that node-llama-cpp keeps free. */
const RESERVED_TOKENS = 3;
/** Each running context takes one of Node's four worker threads. */
const MOST_CONTEXTS = 4;

interface Reader {
  model: LlamaModel;
  windowTokens: number;
  read(window: Token[], signal: AbortSignal | undefined): Promise<readonly number[]>;
  close(): Promise<void>;
}

/**
 * node-llama-cpp reads one text at a time in a context, and a short text keeps few threads busy. So on a CPU, several
 * contexts share the threads. A vector is the same whichever reads it.
 */
function readerOf(model: LlamaModel): Reader {
  const { maxThreads } = model.llama;
  const count = model.gpuLayers > 0 ? 1 : Math.min(MOST_CONTEXTS, maxThreads);
  const contextSize = Math.min(CONTEXT_TOKENS, model.trainContextSize);
  // An encoder must see a whole window in one batch.
  const settings = { contextSize, batchSize: contextSize, threads: Math.ceil(maxThreads / count) };
  const idle: LlamaEmbeddingContext[] = [];
  const inTurn = createLimit(count);
  async function read(window: Token[]): Promise<readonly number[]> {
    const context = idle.pop() ?? (await model.createEmbeddingContext(settings));
    (await loadLlama()).fitThreads();
    return (await context.getEmbeddingFor(window).finally(() => idle.push(context))).vector;
  }
  const reads = new Set<Promise<unknown>>();
  return {
    model,
    windowTokens: contextSize - RESERVED_TOKENS,
    read(window, signal) {
      const vector = inTurn(() => read(window), signal).finally(() => reads.delete(vector));
      reads.add(vector);
      return vector;
    },
    close: () => Promise.allSettled(reads).then(() => model.dispose()),
  };
}

async function openReader({ path }: ModelFile, threads: number | undefined): Promise<Reader> {
  const model = await loadModel(path, { threads });
  const { pooling_type: pooling = 0 } = model.fileInfo.architectureMetadata;
  if (Object.values(POOLINGS).includes(pooling)) return readerOf(model);
  await model.dispose();
  throw new UserError(
    "this is no embedding model, but a reranker or one that writes text: it names no pooling by mean, first or last token. Name a sentence embedder.",
    { place: { file: path } },
  );
}

/** Vectors from a GGUF model, which is loaded when the first one is needed. */
export function localVectors(file: ModelFile, { threads }: ModelOptions): VectorSource {
  let reader: Promise<Reader> | undefined;
  let closed = false;

  function load(): Promise<Reader> {
    if (closed) throw new Error("The embedding model has been closed.");
    reader ??= openReader(file, threads);
    return reader;
  }

  async function vectorOf(text: string, signal: AbortSignal | undefined): Promise<Float32Array> {
    const { model, windowTokens } = await load();
    const vectors: (readonly number[])[] = [];
    for (const window of evenWindows(model.tokenize(text), windowTokens)) {
      vectors.push(await (await load()).read(window, signal));
    }
    return meanDirection(vectors);
  }

  return {
    fingerprint: `local/1/${file.sha256}`,
    batchSize: 1,
    concurrency: MOST_CONTEXTS,
    vectorsOf: (texts, signal) => Promise.all(texts.map((text) => vectorOf(text, signal))),
    countTokens: async (text) => (await load()).model.tokenize(text).length,
    async close() {
      closed = true;
      await (await reader?.catch(() => undefined))?.close();
    },
  };
}
