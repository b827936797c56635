import { isObject } from "../../base/values.js";
import type { EmbedderOptions, VectorSource } from "../embeddings/embedder.js";
import { evenWindows, meanDirection } from "../embeddings/windows.js";
import { noUsage } from "../spending.js";
import { countTokens } from "../tokens.js";
import { openClient } from "./client.js";
import { RejectedRequest } from "./faults.js";
import { explainRejection, identifyModel } from "./served-model.js";
import { openAiServer } from "./server.js";

const BATCH_SIZE = 32;
/** A server that calls a text this short too long has some other fault. */
const SHORTEST_HALVED = 200;
const TOO_LONG = /too (large|long|many)|exceed|maximum|(larger|longer) than|context (size|length)/i;

function isVector(value: unknown): value is number[] {
  return Array.isArray(value) && value.length > 0 && value.every(Number.isFinite);
}

/** Vectors from an OpenAI-compatible server. Servers do not state their limits, so what is too long is halved. */
export async function endpointVectors(model: string, options: EmbedderOptions): Promise<VectorSource> {
  const client = openClient(openAiServer(options), options);
  const { dimensions } = options;
  let inputTokens = 0;

  async function request(input: string[], signal: AbortSignal | undefined): Promise<Float32Array[]> {
    const { data, usage } = await client.request(
      "/embeddings",
      { model, input, encoding_format: "float", dimensions },
      signal,
    );
    inputTokens += (isObject(usage) && Number(usage.prompt_tokens)) || 0;
    const entries = (Array.isArray(data) ? data : []).filter(isObject);
    const vectors = entries.sort((a, b) => Number(a.index ?? 0) - Number(b.index ?? 0)).map((each) => each.embedding);
    if (vectors.length !== input.length || !vectors.every(isVector)) {
      throw new Error(
        `${client.address} did not send one vector for each text. Check that ${model} is an embedding model.`,
      );
    }
    return vectors.map((vector) => meanDirection([vector]));
  }

  async function vectorsOf(texts: string[], signal?: AbortSignal): Promise<Float32Array[]> {
    try {
      return await request(texts, signal);
    } catch (error) {
      if (!(error instanceof RejectedRequest && (error.status === 413 || TOO_LONG.test(error.reason)))) {
        explainRejection(error);
      }
      const halves = <Item>(items: Item[]): Item[][] => evenWindows(items, Math.ceil(items.length / 2));
      if (texts.length > 1) return (await Promise.all(halves(texts).map((half) => vectorsOf(half, signal)))).flat();
      const characters = [...texts.join("")];
      if (characters.length < SHORTEST_HALVED) throw error;
      const parts = halves(characters).map((half) => half.join(""));
      return [meanDirection(await vectorsOf(parts, signal))];
    }
  }

  return {
    fingerprint: `openai/1/${await identifyModel(client, model, options)}/${dimensions ?? ""}`,
    batchSize: BATCH_SIZE,
    // One request slot stays free, so that a query need not wait for the batches.
    concurrency: Math.max(1, client.concurrency - 1),
    vectorsOf,
    countTokens,
    usage: () => ({ ...noUsage(), requests: client.posts(), inputTokens }),
    close: async () => {},
  };
}
