import type { ModelOptions } from "../options.js";
import type { Usage } from "../spending.js";

export const DEFAULT_EMBEDDING_MODEL = "hf:sentence-transformers/all-MiniLM-L6-v2";

/** llama.cpp's numbers for the ways to make one vector of a text's tokens. With any other, the vector means nothing. */
export const POOLINGS = { mean: 1, first: 2, last: 3 };

export interface EmbedderOptions extends ModelOptions {
  /** The length of vector to ask an `openai:` model for. By default the model's own. */
  dimensions?: number;
  /** False neither reads nor writes vectors on disk. */
  cache?: boolean;
}

export interface EmbedOptions {
  signal?: AbortSignal;
  onProgress?(done: number, total: number): void;
}

/** Turns texts of any length into vectors of length 1. Blank text gives an empty vector, which is near nothing. */
export interface Embedder {
  /** The reference as the user wrote it. */
  readonly name: string;
  /** The most texts that go to the model together: for an endpoint, in one request. */
  readonly batchSize: number;
  /** One vector for each text. Each is kept on disk as soon as it is made, and never made again. */
  embed(texts: readonly string[], options?: EmbedOptions): Promise<Float32Array[]>;
  /** Whether this text's vector is on disk. */
  knows(text: string): Promise<boolean>;
  /** A vector that is not kept. It does not wait for a long `embed` to end. */
  embedQuery(text: string, options?: { signal?: AbortSignal }): Promise<Float32Array>;
  /** The tokens that the model reads for a text; an estimate for an endpoint. */
  countTokens(text: string): Promise<number>;
  /** For an endpoint: what it has used so far. */
  usage?(): Usage;
  close(): Promise<void>;
}

/** What a local model and an endpoint each supply. */
export interface VectorSource {
  /** Changes whenever a vector could. */
  fingerprint: string;
  /** How many texts to hand over together, and how many such batches at once. */
  batchSize: number;
  concurrency: number;
  vectorsOf(texts: string[], signal?: AbortSignal): Promise<Float32Array[]>;
  countTokens(text: string): Promise<number>;
  usage?(): Usage;
  close(): Promise<void>;
}
