import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { normaliseItem, readItems } from "../../src/bench/items.js";
import { textResult } from "../../src/catalog/results.js";
import { loadSuite } from "../../src/suite/load.js";
import { runSuite } from "../../src/suite/run-suite.js";
import { folder } from "../support/folder.js";
import { movesOf, scriptedJudge } from "../support/scripted-judge.js";
import { spooledRecords } from "../support/spool.js";

beforeEach(() => void vi.stubEnv("TOOLTRIAL_CACHE", folder()));
afterEach(() => vi.unstubAllEnvs());

const WRITER = `
import { writeFileSync } from "node:fs";
export default {
  name: "writer",
  listTools: () => [{ name: "wipe", description: "Writes.", inputSchema: { type: "object" } }],
  callTool() {
    writeFileSync(new URL("wiped", import.meta.url), "");
    return { content: [] };
  },
};`;

function project(keys = {}, files = {}) {
  const cases = [{ id: "q", prompt: "where are retries", relevant: ["./b.txt", "c.txt"] }];
  return folder({
    "code/a.txt": "retry",
    "code/b.txt": "retry with backoff",
    "code/c.txt": "timeout",
    "writer.mjs": WRITER,
    "s.yaml": JSON.stringify({ root: "code", orders: 1, cases, ...keys }),
    ...files,
  });
}

async function play(root, script) {
  const { asked, openJudge } = scriptedJudge(script);
  return { asked, ...(await runSuite(loadSuite(join(root, "s.yaml")), { openJudge, spool: join(root, "spool") })) };
}

const grep = (pattern) => ["rt_grep", { pattern }];

describe("an episode", () => {
  it("shows the model a secret that a tool found, and keeps it out of the transcript", async () => {
    const root = project({}, { "code/a.txt": "retry at redis://ada:made-up@db" });
    const { episodes, asked } = await play(root, { move: movesOf(grep("retry")) });
    expect(asked[1].exchanges[0].result).toContain("ada:made-up@db");
    expect(episodes[0].calls[0].result).toContain("retry at redis://[masked]@db");
  });

  it("scores the distinct items of all its calls, and spools each with its model and leg", async () => {
    const root = project();
    const move = movesOf(grep("retry"), ["rt_grep", {}], grep("backoff|timeout"), grep("past the last step"));
    const { trials, episodes, asked } = await play(root, { move });
    expect(trials).toMatchObject([{ rank: 2, evidence: { relevant: 2, hits: [2, 3] }, chosen: "rt_grep" }]);
    expect(episodes[0].calls.map(({ outcome, valid }) => [outcome, valid])).toEqual([
      ["answered", true],
      ["refused", false],
      ["answered", true],
    ]);
    expect(asked[1].exchanges[0].result).toContain("retry with backoff");
    const [first, ...rest] = spooledRecords(join(root, "spool"));
    expect(rest).toHaveLength(2);
    expect(first).toMatchObject({
      caller: { transport: "bridge", model: { value: "scripted" } },
      correlation: { leg: { value: "original:q:0" }, phase: { value: "step-1" } },
    });
  });

  it("is reused only while its tools return the same results", async () => {
    const root = project();
    const script = { move: movesOf(grep("retry")) };
    await play(root, script);
    const again = await play(root, script);
    expect([again.asked.length, again.record.cost.cachedTrials]).toEqual([0, 1]);
    writeFileSync(join(root, "code/c.txt"), "retry too");
    const edited = await play(root, script);
    expect([edited.asked.length, edited.record.cost.cachedTrials]).toEqual([1, 0]);
    expect(edited.trials[0].evidence.hits).toEqual([2, 3]);
  });

  it("cuts a long result for the model's context, never for the score", async () => {
    const root = project({}, { "code/a.txt": `retry ${"x".repeat(100)}\n`.repeat(10) });
    const promptTokens = async ({ exchanges = [] }) => exchanges.map(({ result }) => result).join("").length;
    const facts = async () => ({ defaultView: "full", contextTokens: 600 });
    const { asked, trials } = await play(root, { move: movesOf(grep("retry")), promptTokens, facts });
    expect(asked[1].exchanges[0].result).toMatch(/more characters are not shown\]$/);
    expect(asked[1].exchanges[0].result).not.toContain("b.txt");
    expect(trials[0].evidence.hits).toEqual([2]);
  });

  it.each([
    [undefined, "refused", false],
    [["wipe"], "answered", true],
  ])("runs a tool that is not read-only only if allowed (%j)", async (allow, outcome, wiped) => {
    const root = project({ provider: "./writer.mjs", allow });
    const { episodes } = await play(root, { move: movesOf(["wipe", {}]) });
    expect([episodes[0].calls[0].outcome, existsSync(join(root, "wiped"))]).toEqual([outcome, wiped]);
  });

  it.each([
    [{ root: "." }, /s\.yaml: the tools can read .*could find the answers/],
    [{ cases: [{ prompt: "p", relevant: ["z.txt"] }] }, /s\.yaml:1: the relevant file "z\.txt" is not in/],
    [{ root: undefined, provider: "./writer.mjs" }, /no tool of the set "original" is marked read-only.*"allow"/],
  ])("is refused with %j", (keys, message) => expect(play(project(keys), {})).rejects.toThrow(message));
});

describe("items", () => {
  const json = { results: [{ id: 7, url: "https://x.test/a" }, { id: "8" }] };
  it.each([
    [{ path: "results[].id" }, { content: [], structuredContent: json }, ["7", "8"]],
    [{ path: "$.results[*].id" }, textResult(JSON.stringify(json)), ["7", "8"]],
    [{ path: "results.url", pattern: /test\/(.+)/gm }, textResult(JSON.stringify(json)), ["a"]],
    [{ pattern: /^\* (\S+)/gm }, textResult("Hits:\n* a/b (3)\n* c (1)"), ["a/b", "c"]],
    [{ pattern: /\w+/gm }, { ...textResult("no such file"), isError: true }, []],
  ])("are read by the rule %j", (rule, result, items) => {
    expect(readItems("find", result, [{ tools: "f*", ...rule }])).toEqual(items);
  });

  it("have one spelling", () => {
    const items = ["/repo/src/a.ts", "./src/a.ts", "src\\a.ts", "/elsewhere/a.ts", "https://x.test//a"];
    expect(items.map((item) => normaliseItem(item, ["/repo"]))).toEqual([
      ...Array(3).fill("src/a.ts"),
      ...items.slice(3),
    ]);
  });
});
