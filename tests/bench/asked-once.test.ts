// What the runner does not ask: the same thing under each order, or for one text at a time.

import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { UserError } from "../../src/base/errors.js";
import { searchJudge } from "../../src/judges/search.js";
import { loadSuite } from "../../src/suite/load.js";
import { forecastSuite, runSuite } from "../../src/suite/run-suite.js";
import { standInEndpoint } from "../support/endpoint.js";
import { folder } from "../support/folder.js";
import { movesOf, scriptedEmbedder, scriptedJudge, toolOf } from "../support/scripted-judge.js";

const TOOLS = [toolOf("t_a", "apples"), toolOf("t_b", "pears"), toolOf("t_c", "plums"), toolOf("t_d", "figs")];
const CASES = [
  { prompt: "apples", expected: "t_a" },
  { prompt: "berries", expected: "t_b" },
  { prompt: "figs", expected: "t_d" },
];

function suiteOf(keys = {}) {
  const sets = ["old", "new"].map((name) => ({ name, surface: `${name}.json` }));
  const cwd = folder({
    "old.json": JSON.stringify(TOOLS),
    "new.json": JSON.stringify(TOOLS.with(1, toolOf("t_b", "pears and berries"))),
    "suite.yaml": JSON.stringify({ sets, cases: CASES, models: ["search"], orders: 4, ...keys }),
  });
  return loadSuite(join(cwd, "suite.yaml"));
}

describe("a judge that ignores order", () => {
  async function run(ignoresOrder, keys = {}, options = {}) {
    const { asked, openJudge } = scriptedJudge({
      facts: async () => ({ defaultView: "compact", ignoresOrder }),
      freeWork: async () => 0,
      move: movesOf(["t_a", { kind: "red" }]),
    });
    return { asked, ...(await runSuite(suiteOf(keys), { openJudge, cache: false, checkJudge: false, ...options })) };
  }
  const writing = { cases: [{ ...CASES[0], arguments: { kind: "red" } }] };

  it("is asked once for each case and set, and gets the trials that every order would give", async () => {
    const [once, always] = [await run(true), await run(false)];
    expect([once.asked.length, always.asked.length]).toEqual([6, 24]);
    expect(once.trials).toEqual(always.trials);
  });

  it("is asked once for each case of the control", async () => {
    const [once, always] = [
      await run(true, {}, { checkJudge: undefined }),
      await run(false, {}, { checkJudge: undefined }),
    ];
    expect([once.asked.length, always.asked.length]).toEqual([6 + 3, 24 + 6]);
    expect(once.record.controlTrials).toEqual(always.record.controlTrials);
  });

  it("is asked in each shard what the whole run would ask", async () => {
    const whole = await run(true);
    const shards = [];
    for (const index of [1, 2, 3]) shards.push(await run(true, {}, { shard: { index, count: 3 } }));
    expect(shards.flatMap(({ trials }) => trials)).toEqual(whole.trials);
    for (const { asked } of shards) {
      expect(asked).toHaveLength(6);
      expect(asked).toEqual(expect.arrayContaining(whole.asked));
    }
  });

  it("writes a call once, unless it samples", async () => {
    const once = await run(true, writing);
    expect(once.asked).toHaveLength(4);
    expect(once.episodes).toEqual((await run(false, writing)).episodes);
    expect((await run(true, { ...writing, temperature: 1 })).asked).toHaveLength(16);
  });
});

describe("search", () => {
  function open() {
    const { embedder } = scriptedEmbedder();
    const embed = vi.spyOn(embedder, "embed");
    const run = (options = {}) =>
      runSuite(suiteOf(), { openJudge: async (name) => searchJudge(name, embedder), ...options });
    return { embed, run };
  }

  it("embeds all of a run's texts together, those of the control too", async () => {
    const { embed, run } = open();
    await run();
    // Five wordings, four of them swapped, and three prompts.
    expect(embed.mock.calls.map(([texts]) => texts.length)).toEqual([5 + 4 + 3]);
  });

  it("tries each trial's own texts when they fail together, unless the fault is the user's", async () => {
    const [flaky, refused] = [open(), open()];
    flaky.embed.mockRejectedValueOnce(new Error("The server fell over."));
    expect((await flaky.run()).trials).toEqual((await open().run()).trials);
    refused.embed.mockRejectedValueOnce(new UserError("The key is wrong."));
    await expect(refused.run()).rejects.toThrow("The key is wrong.");
  });

  async function endpointSuite() {
    const server = await standInEndpoint(({ input }) => ({ data: input.map(() => ({ embedding: [1, 0] })) }));
    const cases = Array.from({ length: 70 }, (_, at) => ({ prompt: `apples ${at}`, expected: "t_a" }));
    return { server, suite: suiteOf({ cases, models: ["search:openai:m"], "base-url": server.url }) };
  }

  it("sends an endpoint as many batches as it forecast, and counts their texts", async () => {
    const { server, suite } = await endpointSuite();
    const onProgress = vi.fn();
    const [{ requests }] = await forecastSuite(suite, { cache: false });
    await runSuite(suite, { cache: false, onProgress });
    expect([requests, server.posts().length]).toEqual([3, 3]);
    const texts = onProgress.mock.calls.flatMap(([{ unit, done, total }]) =>
      unit === "texts" ? `${done}/${total}` : [],
    );
    expect(texts).toEqual(["0/75", "25/75", "50/75", "75/75"]);
  });

  it("stops between batches when it is interrupted", async () => {
    const { server, suite } = await endpointSuite();
    const stop = new AbortController();
    const onProgress = ({ done }) => done && stop.abort(new Error("Interrupted"));
    await expect(runSuite(suite, { cache: false, concurrency: 1, signal: stop.signal, onProgress })).rejects.toThrow(
      "Interrupted",
    );
    expect(server.posts()).toHaveLength(1);
  });
});
