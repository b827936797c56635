import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { cachedJudge, evaluate, openJudge } from "../../src/index.js";
import { calling, onlyVariables, standInEndpoint } from "../support/endpoint.js";
import { folder } from "../support/folder.js";

beforeEach(() => onlyVariables({ TOOLTRIAL_CACHE: folder() }));
afterEach(() => vi.unstubAllEnvs());

const surface = (name) => ({
  name,
  tools: ["a", "b"].map((tool) => ({ name: tool, description: `${name} ${tool}`, inputSchema: { type: "object" } })),
});

async function choices({ baseUrl }, ...sets) {
  const judge = cachedJudge(await openJudge("openai:m", { baseUrl, concurrency: 1 }));
  const cases = [{ prompt: "Go", expected: "a" }];
  const { trials } = await evaluate({ surfaces: sets.map(surface), cases, judge, settings: { k: [1], orders: 1 } });
  return trials.map(({ ranked }) => ranked[0]);
}

it("compares no cached answer with one from the model that an alias has come to stand for", async () => {
  let [model, tool] = ["m-june", "a"];
  const server = await standInEndpoint(() => ({ ...calling(tool), model }));
  expect(await choices(server, "old")).toEqual(["a"]);
  [model, tool] = ["m-july", "b"];
  await expect(choices(server, "old", "new")).rejects.toThrow(/now answered by m-july.*answers of m-june/);
  expect(await choices(server, "old", "new")).toEqual(["b", "b"]);
  const paid = server.posts().length;
  expect([await choices(server, "old", "new"), server.posts().length]).toEqual([["b", "b"], paid]);
});

it("asks again after Ollama has pulled another model under the same name", async () => {
  let tool = "a";
  const server = await standInEndpoint(() => calling(tool));
  server.models.splice(0, 1, { id: "m:latest", owned_by: "library", created: 1 }, { id: "other" });
  await choices(server, "old");
  tool = "b";
  expect(await choices(server, "old")).toEqual(["a"]);
  server.models[0].created = 2;
  expect(await choices(server, "old")).toEqual(["b"]);
});
