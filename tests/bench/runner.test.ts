import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { loadSuite } from "../../src/suite/load.js";
import { runSuite } from "../../src/suite/run-suite.js";
import { folder } from "../support/folder.js";
import { movesOf, scriptedJudge } from "../support/scripted-judge.js";

const tool = (name, description) => ({
  name,
  description,
  inputSchema: { type: "object", properties: { n: { type: "integer" } } },
});
const TOOLS = [tool("t_a", "apples"), tool("t_b", "pears"), tool("t_c", "plums"), tool("t_d", "figs")];
const CASES = [
  { id: "apple", prompt: "apples", expected: "t_a" },
  { id: "berry", prompt: "berries", expected: "t_b" },
];

let cache: string;
beforeEach(() => {
  cache = folder();
  vi.stubEnv("TOOLTRIAL_CACHE", cache);
});
afterEach(() => vi.unstubAllEnvs());

async function bench(keys = {}, { files = {}, script = {}, ...options } = {}) {
  const suite = { surface: "tools.json", sets: ["original", "new"], orders: 2, cases: CASES, ...keys };
  const root = folder({
    "tools.json": JSON.stringify({ tools: TOOLS }),
    "descriptions/new/t_b.md": "pears and berries",
    "s.yaml": JSON.stringify(suite, null, 1),
    ...files,
  });
  const { asked, openJudge } = scriptedJudge(script);
  return { asked, ...(await runSuite(loadSuite(join(root, "s.yaml")), { openJudge, ...options })) };
}

const shown = (question) => question.offer.tools.map(({ name }) => name);
const ranks = (trials) =>
  trials.filter(({ order }) => order === 0).map((each) => `${each.set}/${each.case}=${each.rank}`);
const codes = ({ record }) => record.warnings.map(({ code }) => code);

describe("a run", () => {
  it("scores each case in each set under the same orders, and shows the model no answer", async () => {
    const { trials, asked } = await bench();
    expect(trials).toHaveLength(8);
    expect(ranks(trials)).toEqual(["original/apple=1", "original/berry=4", "new/apple=1", "new/berry=1"]);
    const [first] = asked.map(shown);
    expect(asked.map(shown)).toEqual([...Array(4).fill(first), ...Array(4).fill(first.toReversed())]);
    expect(asked[0]).toEqual({ offer: expect.anything(), messages: [{ role: "user", content: "apples" }] });
  });

  it("shows a renamed tool in the original's place, and scores it under the original name", async () => {
    const { trials, asked } = await bench({}, { files: { "descriptions/new/t_a.md": "---\nname: zz\n---\n" } });
    expect(shown(asked[2])).toEqual(shown(asked[0]).map((name) => (name === "t_a" ? "zz" : name)));
    expect(trials[2]).toMatchObject({ set: "new", chosen: "t_a", rank: 1 });
  });

  it("offers none to every case once any case expects it", async () => {
    const { asked } = await bench({ cases: [...CASES, { prompt: "hello", expected: "none" }] });
    expect(new Set(asked.map((question) => shown(question).at(-1)))).toEqual(new Set(["none"]));
  });

  it("replaces the surface with a case's own tools, which a set may reword", async () => {
    const cases = [{ id: "own", prompt: "kiwis", expected: "k", tools: [tool("k", "?"), tool("l", "limes")] }];
    const { trials, asked } = await bench({ cases, orders: 4 }, { files: { "descriptions/new/k.md": "kiwis" } });
    expect(shown(asked[0]).sort()).toEqual(["k", "l"]);
    expect(trials).toHaveLength(4);
    expect(ranks(trials)).toEqual(["original/own=2", "new/own=1"]);
  });

  it("leaves a case out of the set that lacks its tool", async () => {
    const files = { "head.json": JSON.stringify(TOOLS.slice(1)) };
    const { trials, record } = await bench({ sets: ["original", { name: "head", surface: "head.json" }] }, { files });
    expect(record.sets.map(({ leftOut }) => leftOut)).toEqual([[], ["apple"]]);
    expect(trials.filter((trial) => trial.set === "head" && trial.case === "apple")).toEqual([]);
  });

  it("lets rivals take cases", async () => {
    const { trials, record } = await bench({ rivals: [{ name: "Bash", description: "berries" }] });
    expect([record.rivals, trials[1].chosen]).toEqual([["Bash"], "Bash"]);
  });

  it("offers a case the same short list in every set", async () => {
    const { asked, record } = await bench({ shortlist: 2 }, { cache: false });
    const offered = asked.filter(({ messages }) => messages[0].content === "berries").map((each) => shown(each).sort());
    expect(offered).toEqual(Array(4).fill(record.shortlist.groups.find((group) => group.includes("t_b"))));
    expect(offered[0]).toHaveLength(2);
  });

  it("adds a control arm in which no tool keeps its description", async () => {
    const { record, trials } = await bench({}, { checkJudge: true });
    const swapped = Object.values(record.sets[2].tools).map(({ description }) => description);
    expect(swapped).toEqual(["pears", "plums", "figs", "apples"]);
    expect(ranks(trials)).toContain("(swapped)/apple=4");
  });

  it("compares a written call with a case's arguments, under the full view", async () => {
    const cases = [5, 6].map((n) => ({ prompt: `apples ${n}`, expected: "t_a", arguments: { n } }));
    const script = { move: movesOf(["t_a", { n: 5 }]) };
    const { trials, episodes, record } = await bench({ cases, sets: ["original"], orders: 1 }, { script });
    expect(trials.map(({ argumentsMatch }) => argumentsMatch)).toEqual([true, false]);
    expect(episodes[0].calls).toMatchObject([{ tool: "t_a", valid: true, outcome: "unrun" }]);
    expect(record.models[0].view).toBe("full");
  });

  it("is the sum of its shards", async () => {
    const whole = await bench();
    const shards = await Promise.all([1, 2, 3].map((index) => bench({}, { shard: { index, count: 3 } })));
    expect(shards.flatMap(({ trials }) => trials)).toEqual(whole.trials);
    expect(new Set([whole, ...shards].map(({ record }) => record.planHash)).size).toBe(1);
    expect((await bench({ seed: 1 })).record.planHash).not.toBe(whole.record.planHash);
  });
});

describe("the cache", () => {
  it("answers a repeated run and a corrected label without touching the model", async () => {
    const first = await bench();
    const untouched = () => Promise.reject(new Error("the model was loaded"));
    const script = { facts: untouched, countTokens: untouched, promptTokens: untouched, rank: untouched };
    const again = await bench({}, { script });
    expect([again.trials, again.record.cost.cachedTrials]).toEqual([first.trials, 8]);
    const relabelled = await bench({ cases: [{ ...CASES[0], expected: "t_c" }] }, { script });
    expect(ranks(relabelled.trials)).toEqual(["original/apple=4", "new/apple=4"]);
  });

  it("charges a new case or set only for itself", async () => {
    await bench();
    expect((await bench({ cases: [{ prompt: "figs", expected: "t_d" }, ...CASES] })).asked).toHaveLength(4);
    const files = { "descriptions/third/t_c.md": "damsons" };
    expect((await bench({ sets: ["original", "third", "new"] }, { files })).asked).toHaveLength(4);
  });

  it("asks again for another model, a damaged entry, or when it is switched off", async () => {
    const { trials } = await bench();
    expect((await bench({}, { script: { fingerprint: "other" } })).asked).toHaveLength(8);
    expect((await bench({}, { cache: false })).asked).toHaveLength(8);
    for (const file of readdirSync(cache, { recursive: true, encoding: "utf8" })) {
      if (file.endsWith(".json")) writeFileSync(join(cache, file), '{"answer": {"scores": [0, 0]}}');
    }
    const again = await bench();
    expect([again.asked.length, again.trials]).toEqual([8, trials]);
  });

  it("keeps no failure: a failed trial is counted, not scored, and tried again", async () => {
    const rank = async ({ messages }) => {
      if (messages[0].content === "berries") throw new Error("overloaded");
      return { scores: [1, 2, 3, 4], probabilities: [0.1, 0.2, 0.3, 0.4] };
    };
    const { trials } = await bench({}, { script: { rank } });
    expect(trials.filter(({ error }) => error === "overloaded").map((trial) => trial.rank)).toEqual(
      Array(4).fill(undefined),
    );
    expect((await bench()).asked).toHaveLength(4);
  });
});

describe("before any trial", () => {
  it("a surface that the context cannot hold is refused with both counts", async () => {
    const script = { facts: async () => ({ defaultView: "full", contextTokens: 300 }), promptTokens: async () => 301 };
    await expect(bench({}, { script })).rejects.toThrow(/needs 301 tokens.*holds 300.*shortlist.*view: compact/);
  });

  it.each([
    [{ cases: [{ prompt: "p", expected: "t_aa" }] }, {}, /s\.yaml:\d+: this case expects "t_aa".*Did you mean "t_a"/],
    [{}, { "descriptions/new/t_x.md": "stray" }, /t_x\.md:1: no tool is named "t_x"/],
    [{ sets: ["original", "neu"] }, {}, /s\.yaml:\d+: There is no set "neu".*Did you mean "new"/],
    [{ tools: ["x*"] }, {}, /"x\*" matches no tool.*t_a, t_b/],
    [{ rivals: ["tools.json"] }, {}, /the rival "t_a" has the name of another tool.*prefix/],
    [{ cases: [{ prompt: "p", relevant: ["f"] }] }, {}, /a saved surface cannot be called/],
  ])("%j is refused", async (keys, files, message) => {
    await expect(bench(keys, { files })).rejects.toThrow(message);
  });

  it("misleading set-ups are warned of", async () => {
    const withFile = (content, keys = {}) => bench(keys, { files: { "descriptions/new/t_b.md": content } });
    const parameterOnly = "---\nparameters: { n: { description: How many. } }\n---\n";
    expect(codes(await bench())).toEqual([]);
    expect(codes(await withFile("pears"))).toEqual(["identical-surfaces"]);
    expect((await withFile(parameterOnly)).record.warnings[0].message).toContain('Use "view: full"');
    expect(codes(await withFile(parameterOnly, { view: "full" }))).toEqual([]);
    expect((await bench({ view: "names" })).record.warnings[0].message).toContain('Use "view: compact"');
    expect(codes(await bench({ cases: [{ prompt: "run t_a now", expected: "t_a" }] }))).toEqual(["prompt-quotes-name"]);
    expect(codes(await bench({ tools: ["t_b", "t_c"] }))).toEqual(["cases-filtered"]);
  });
});
