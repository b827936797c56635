import { readdirSync, truncateSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from "vitest";
import type { Embedder } from "../../src/models/embeddings/embedder.js";
import { DEFAULT_EMBEDDING_MODEL } from "../../src/models/embeddings/embedder.js";
import { openEmbedder } from "../../src/models/embeddings/open.js";
import { evenWindows } from "../../src/models/embeddings/windows.js";
import { resolveModel } from "../../src/models/store/resolve.js";
import { dot, dots, nearest } from "../../src/retrieval/vectors.js";
import { standInEndpoint } from "../support/endpoint.js";
import { folder } from "../support/folder.js";

afterEach(() => vi.unstubAllEnvs());

describe("all-MiniLM-L6-v2", () => {
  let embedder: Embedder;
  beforeAll(async () => {
    const { path } = await resolveModel(DEFAULT_EMBEDDING_MODEL);
    vi.stubEnv("TOOLTRIAL_CACHE", folder());
    embedder = await openEmbedder(path, { threads: 1 });
  });
  afterAll(() => embedder.close());

  it("gives the cosines that Sentence Transformers documents for it", async () => {
    const vectors = await embedder.embed(["He drove to the stadium.", " ", "It's so sunny outside!"]);
    expect(nearest(await embedder.embedQuery("The weather is lovely today."), vectors)).toEqual([
      { index: 2, score: expect.closeTo(0.666, 2) },
      { index: 0, score: expect.closeTo(0.1046, 2) },
    ]);
  });

  it("reads a long text to its end, and answers a query meanwhile", async () => {
    const opening = "The committee met and approved the budget for the coming year. ".repeat(42);
    const order = [];
    const [[long, short], query] = await Promise.all([
      embedder
        .embed([opening + "Volcanoes erupt with lava and ash. ".repeat(30), opening])
        .finally(() => order.push("texts")),
      embedder.embedQuery("volcanic eruption").finally(() => order.push("query")),
    ]);
    expect(dot(query, long)).toBeGreaterThan(dot(query, short) + 0.1);
    expect(order).toEqual(["query", "texts"]);
  });
});

describe("the vector cache", () => {
  async function open() {
    const cache = folder();
    vi.stubEnv("TOOLTRIAL_CACHE", cache);
    const server = await standInEndpoint(({ input }) => ({
      data: input.map((text, index) => ({ index, embedding: [text.length, 4] })).reverse(),
    }));
    const embed = async (texts, options = {}) =>
      (await openEmbedder("openai:m", { baseUrl: server.baseUrl, ...options })).embed(texts);
    return { cache, server, embed, sent: () => server.posts().map(({ body }) => body.input) };
  }

  it("asks only for texts that it has not seen from this model", async () => {
    const { embed, sent } = await open();
    const vectors = await embed(["abc", "a", "abc"]);
    expect([...vectors[0]]).toEqual([expect.closeTo(0.6), expect.closeTo(0.8)]);
    expect((await embed(["new", "a"]))[1]).toEqual(vectors[1]);
    await embed(["a"], { dimensions: 2 });
    expect(sent()).toEqual([["abc", "a"], ["new"], ["a"]]);
  });

  it("makes a damaged vector again", async () => {
    const { cache, embed, sent } = await open();
    const first = await embed(["abc"]);
    const file = readdirSync(cache, { recursive: true, withFileTypes: true }).find((entry) => entry.isFile());
    truncateSync(join(file.parentPath, file.name), 4);
    expect(await embed(["abc"])).toEqual(first);
    expect(sent()).toHaveLength(2);
  });

  it("keeps what was made before a failure", async () => {
    const { server, embed, sent } = await open();
    const texts = Array.from({ length: 40 }, (_, at) => `text ${at}`);
    const answer = (count) => (response) =>
      response.end(JSON.stringify({ data: Array(count).fill({ embedding: [1, 0] }) }));
    server.faults.push(answer(20), answer(3));
    await expect(embed(texts, { concurrency: 1 })).rejects.toThrow(/did not send one vector for each text/);
    await embed(texts);
    expect(sent().at(-1)).toEqual(texts.slice(20));
  });
});

it("cuts windows that fit, and lose nothing", () => {
  fc.assert(
    fc.property(fc.array(fc.nat(), { maxLength: 200 }), fc.integer({ min: 1, max: 20 }), (items, most) => {
      const windows = evenWindows(items, most);
      expect(windows.flat()).toEqual(items);
      expect(windows.every(({ length }) => length > 0 && length <= most)).toBe(true);
    }),
  );
});

it("gives many dot products exactly as it gives each", () => {
  const vector = fc.float32Array({ minLength: 7, maxLength: 7, min: -1, max: 1, noNaN: true });
  fc.assert(
    fc.property(vector, fc.array(fc.oneof(vector, fc.constant(new Float32Array(0)))), (query, vectors) => {
      expect(dots(query, vectors)).toEqual(vectors.map((each) => dot(each, query)));
    }),
  );
});

it("filters neighbours before the limit, and refuses vectors of another model", () => {
  const [east, north] = [Float32Array.of(1, 0), Float32Array.of(0, 1)];
  expect(nearest(east, [east, undefined, north], { limit: 1, filter: (index) => index > 0 })).toEqual([
    { index: 2, score: 0 },
  ]);
  expect(() => nearest(east, [Float32Array.of(1)])).toThrow(/different models/);
});
