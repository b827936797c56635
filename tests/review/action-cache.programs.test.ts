import { readFileSync } from "node:fs";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { DEFAULT_EMBEDDING_MODEL } from "../../src/models/embeddings/embedder.js";
import { resolveModel } from "../../src/models/store/resolve.js";
import { pullRequest, runAction } from "../support/action.js";
import { standInHub } from "../support/hub.js";
import { SHOP } from "../support/shop.js";
import { standIn } from "../support/stand-in.js";

const weights = readFileSync((await resolveModel(DEFAULT_EMBEDDING_MODEL)).path);
const REWORDED = { "tools.json": SHOP["tools.json"].replace("Finds a parcel.", "Finds a package.") };

let hub: Awaited<ReturnType<typeof standInHub>>;
let entries: object[];
beforeEach(async () => {
  hub = await standInHub({ "model.gguf": weights });
  entries = [];
  // Another file runs beside this one.
  vi.stubEnv("TOOLTRIAL_THREADS", "1");
});
afterEach(() => vi.unstubAllEnvs());

async function run(eventName, ref, { head = {}, model = "search", files = {} } = {}) {
  const { workspace, event, start } = pullRequest({ base: { ...SHOP, ...files }, head });
  const events = { pull_request: event, push: { before: start }, schedule: { schedule: "17 4 * * 1,4" } };
  const result = await runAction(
    { workspace, event: events[eventName] },
    { surface: "tools.json", suite: "suite.yaml", model },
    { eventName, cache: { entries, ref } },
  );
  expect(result.code, result.log).toBe(0);
  return result;
}

test.each(["push", "schedule"])(
  "a %s on main that changes no tool saves the model for pull requests",
  async (event) => {
    expect((await run(event, "main")).outputs).toMatchObject({ wording: "0", verdict: "" });
    expect(hub.downloads()).toHaveLength(1);
    hub.requests.length = 0;

    expect((await run("pull_request", "pull/1", { head: REWORDED })).outputs.verdict).not.toBe("");
    await run(event, "main");
    expect(hub.requests).toEqual([]);
    expect(entries).toMatchObject([{ ref: "main" }]);
  },
);

test("a pull request fetches a model only to measure, and then keeps it for its own later runs", async () => {
  await run("pull_request", "pull/1");
  expect([hub.requests, entries]).toEqual([[], []]);
  for (const _ of [1, 2]) await run("pull_request", "pull/1", { head: REWORDED });
  expect(hub.downloads()).toHaveLength(1);
  expect(entries).toMatchObject([{ ref: "pull/1" }]);
});

test("a model that cannot be fetched on main is a warning, and nothing is saved", async () => {
  vi.stubEnv("HF_ENDPOINT", (await standIn((_request, response) => response.writeHead(404).end())).url);
  expect((await run("push", "main")).log).toMatch(/::warning.*not cached.*404/);
  expect(entries).toEqual([]);
});

test("a suite of endpoints has nothing to save, and they are not asked", async () => {
  const endpoint = await standIn((_request, response) => response.writeHead(404).end());
  vi.stubEnv("OPENAI_BASE_URL", endpoint.url);
  const suite = SHOP["suite.yaml"].replace("[bm25]", '["openai:m", "search:openai:m"]');
  expect((await run("push", "main", { model: "", files: { "suite.yaml": suite } })).log).not.toContain("::warning");
  expect([endpoint.requests, entries]).toEqual([[], []]);
});

test.each([
  ["bm25", "small"],
  ["bm25, anthropic:m,claude-code", "small"],
  ["openai:m,search", "full"],
])("the judges %j get the %s install", async (model, size) => {
  expect((await run("pull_request", "pull/1", { model })).steps.install.outputs.main).toContain(`tooltrial-${size}`);
});
