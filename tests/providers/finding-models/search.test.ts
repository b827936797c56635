import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { libraryOf, modelFile, SAMPLES, standIn } from "../../support/finding-models.js";
import { folder } from "../../support/folder.js";

/** 120 cysts, of which only the last, and worst match, has the tag. */
function cysts() {
  const files = Array.from({ length: 119 }, (_, n) => [`${n}.fm.json`, modelFile(n, `cyst number ${n}`)]);
  const tagged = modelFile(999, "a long name with cyst in it somewhere", { tags: ["US", "liver"] });
  return folder({ ...Object.fromEntries(files), "z.fm.json": tagged });
}

describe("by full text", () => {
  test("an exact match comes alone, unless the tags rule it out", async () => {
    const { search, names } = await libraryOf({ "finding-models": SAMPLES });
    expect(await search("Collapsed Lung", { tags: [] })).toEqual({
      query: "Collapsed Lung",
      limit: 10,
      tags: null,
      mode: "exact",
      result_count: 1,
      results: [expect.objectContaining({ name: "pneumothorax" })],
    });
    expect(await names("collapsed lung", { tags: ["US"] })).toEqual(["pleural effusion"]);
    expect(await names("fractured ribs", { tags: null })).toEqual(["rib fracture"]);
    await expect(search(" \n")).rejects.toThrow("The query must");
  });

  test("clamps the limit, breaks ties by id, and filters before it cuts", async () => {
    const { search, names } = await libraryOf({ "finding-models": cysts() });
    expect(await search("cyst", { limit: 500 })).toMatchObject({ limit: 100, result_count: 100 });
    expect(await search("cyst", { limit: -1 })).toMatchObject({ limit: 1, results: [{ name: "cyst number 0" }] });
    expect(await names("cyst", { limit: 1, tags: ["liver", "US"] })).toEqual([expect.stringContaining("long name")]);
    expect(await names("cyst", { tags: ["liver", "us"] })).toEqual([]);
  });
});

test("the default model finds by meaning what shares no word with the query", async () => {
  const byWords = await libraryOf({ "finding-models": SAMPLES });
  expect(await byWords.names("enlarged cardiac silhouette")).toEqual([]);
  const { search, names, untilBuilt } = await libraryOf({ "finding-models": SAMPLES, "search-mode": undefined });
  await untilBuilt();
  const { mode, results } = await search("enlarged cardiac silhouette");
  expect([mode, results[0].name]).toEqual(["hybrid", "cardiomegaly"]);
  expect(await names("enlarged cardiac silhouette", { tags: ["abdomen"] })).toEqual(["renal calculus"]);
});

describe("with an endpoint", () => {
  beforeEach(() => void vi.stubEnv("TOOLTRIAL_CACHE", folder()).stubEnv("OPENAI_API_KEY", ""));
  afterEach(() => {
    vi.unstubAllEnvs();
    vi.useRealTimers();
  });

  async function endpoint(source) {
    const state = { embedded: [], gate: undefined, status: undefined };
    const { url, requests } = await standIn(async (path, body) => {
      if (!path.endsWith("/embeddings")) return { data: [{ id: "test" }] };
      await state.gate;
      state.embedded.push(...body.input);
      const vectorOf = (text) => (/long name|lengthy/.test(text) ? [1, 0] : [0, 1]);
      return state.status ?? { data: body.input.map((text, index) => ({ index, embedding: vectorOf(text) })) };
    });
    const options = { "finding-models": source, "embedding-model": "openai:test", "base-url": `${url}/v1` };
    return { state, requests, open: (mode = "hybrid") => libraryOf({ ...options, "search-mode": mode }) };
  }

  test("answers from full text, and says so, until the vectors are built; then they are cached", async () => {
    const { state, requests, open } = await endpoint(cysts());
    let release = () => {};
    state.gate = new Promise((resolve) => {
      release = resolve;
    });
    const first = await open();
    await first.count();
    expect(requests).toEqual([]);
    const note = expect.stringContaining("still being built (0 of 120)");
    expect(await first.search("cyst")).toMatchObject({ mode: "full-text", note, result_count: 10 });
    release();
    await first.untilBuilt();
    expect((await first.names("lengthy"))[0]).toContain("long name");

    state.embedded.length = 0;
    const second = await open("embeddings");
    await second.untilBuilt();
    expect((await second.search("lengthy")).mode).toBe("embeddings");
    expect(new Set(state.embedded)).toEqual(new Set(["anything", "lengthy"]));
  });

  test("falls back on full text when embedding fails, and tries again later", async () => {
    const { state, open } = await endpoint(SAMPLES);
    state.status = 401;
    const { search, health, untilBuilt } = await open();
    await vi.waitFor(async () => expect((await search("ribs")).note).toContain("unavailable"), { timeout: 60_000 });
    expect(await search("ribs")).toMatchObject({ mode: "full-text", result_count: 1 });
    expect(health().status).toBe("degraded");

    state.status = undefined;
    vi.setSystemTime(Date.now() + 61_000);
    await untilBuilt();
    expect(health().status).toBe("ok");
    state.status = 401;
    expect(await search("ribs")).toMatchObject({ mode: "full-text", note: expect.stringContaining("the query") });
  });
});
