import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../../base/errors.js";
import { pace } from "../../base/pace.js";
import { sha256 } from "../../files/json.js";
import { cacheFolder } from "../../files/locations.js";
import { scratchPath, unlessRefused } from "../../files/scratch.js";
import { dot } from "../../retrieval/vectors.js";
import { endpointModel } from "../store/reference.js";
import { DEFAULT_EMBEDDING_MODEL, type Embedder, type EmbedderOptions, type VectorSource } from "./embedder.js";
import { evenWindows } from "./windows.js";

export interface VectorCache {
  get(text: string): Float32Array | undefined;
  set(text: string, vector: Float32Array): void;
}

/**
 * One file for each vector, named by its model and its text. So processes need no lock, and no text is stored. The files
 * are so small that asynchronous calls would take several times as long.
 */
export function vectorCache(fingerprint: string): VectorCache {
  const folder = join(cacheFolder(), "vectors", "v1", sha256(fingerprint).slice(0, 32));
  const fileOf = (text: string): string => join(folder, sha256(text).replace(/^../, "$&/"));
  return {
    get(text) {
      const bytes = unlessRefused(() => readFileSync(fileOf(text)));
      if (!bytes || bytes.length % Float32Array.BYTES_PER_ELEMENT !== 0) return undefined;
      const vector = new Float32Array(new Uint8Array(bytes).buffer);
      // Every stored vector has length 1, so any other length means a damaged file.
      return Math.abs(dot(vector, vector) - 1) < 1e-5 ? vector : undefined;
    },
    // It does not wait for the disk as `writeAtomic` does, since `get` finds what a crash has damaged.
    set(text, vector) {
      const file = fileOf(text);
      const temporary = scratchPath(folder);
      try {
        mkdirSync(dirname(file), { recursive: true });
        writeFileSync(temporary, vector);
        renameSync(temporary, file);
      } catch {
        // A cache that cannot be written only costs time at the next start.
        unlessRefused(() => rmSync(temporary));
      }
    },
  };
}

const NO_VECTOR = new Float32Array(0);

async function openSource(reference: string, options: EmbedderOptions): Promise<VectorSource> {
  const { api, model } = endpointModel(reference) ?? {};
  if (api === "anthropic") {
    throw new UserError(
      `${reference} gives no embeddings, since the Messages API has none. Name a local embedding model or openai:<model>.`,
    );
  }
  if (model) return (await import("../endpoint/embeddings.js")).endpointVectors(model, options);
  const file = await (await import("../store/resolve.js")).resolveModel(reference, options);
  return (await import("./local.js")).localVectors(file, options);
}

/** Fetches the model if need be. Its weights are loaded only when a vector is not in the cache. */
export async function openEmbedder(
  reference: string = DEFAULT_EMBEDDING_MODEL,
  options: EmbedderOptions = {},
): Promise<Embedder> {
  const source = await openSource(reference, options);
  const cache = options.cache === false ? undefined : vectorCache(source.fingerprint);
  return {
    name: reference,
    batchSize: source.batchSize,
    async embed(texts, { signal, onProgress } = {}) {
      const distinct = [...new Set(texts)].filter((text) => text.trim() !== "");
      const vectors = new Map<string, Float32Array>();
      const breathe = pace(signal);
      for (const text of distinct) {
        await breathe();
        const vector = cache?.get(text);
        if (vector) vectors.set(text, vector);
      }
      onProgress?.(vectors.size, distinct.length);

      const missing = distinct.filter((text) => !vectors.has(text));
      const batches = evenWindows(missing, source.batchSize);
      async function work(): Promise<void> {
        for (let batch = batches.shift(); batch; batch = batches.shift()) {
          for (const [at, vector] of (await source.vectorsOf(batch, signal)).entries()) {
            vectors.set(batch[at] as string, vector);
            cache?.set(batch[at] as string, vector);
          }
          onProgress?.(vectors.size, distinct.length);
        }
      }
      // After one failure, the other workers find nothing left to take.
      await Promise.all(Array.from({ length: source.concurrency }, work)).finally(() => batches.splice(0));
      return texts.map((text) => vectors.get(text) ?? NO_VECTOR);
    },
    knows: async (text) => cache?.get(text) !== undefined,
    embedQuery: async (text, { signal } = {}) =>
      text.trim() === "" ? NO_VECTOR : ((await source.vectorsOf([text], signal))[0] ?? NO_VECTOR),
    countTokens: source.countTokens,
    usage: source.usage,
    close: source.close,
  };
}
