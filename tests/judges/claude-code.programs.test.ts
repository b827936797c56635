import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { OWN_TOOLS } from "../../src/judges/claude-code/own-tools.js";
import { PLACEHOLDER } from "../../src/judges/judge.js";
import { call, claudeCode, ending, say } from "../support/claude-code.js";
import {
  CASES,
  codes,
  project,
  reader,
  recalls,
  summaryOf,
  TOOLS,
  TRACK,
  TWO_SETS,
} from "../support/claude-code-shop.js";
import { REPO } from "../support/program.js";

describe("the real Claude Code", () => {
  it("judges two sets with the tools deferred, in repeats, and says what it spent", async () => {
    const host = await claudeCode(
      project(CASES, { ...TWO_SETS, orders: 2, models: ["bm25", "claude-code:sonnet"] }),
      reader,
    );
    const summary = await summaryOf(host);
    const arms = summary.arms.slice(2);
    expect(arms.map(({ metrics }) => Object.keys(metrics))).toEqual(Array(2).fill(["recall@1", "probability"]));
    expect(recalls({ arms })).toEqual([0.5, 1]);
    expect(arms.map(({ conduct }) => conduct)).toEqual([
      { found: 0.5, chosenWhenFound: 1, wrongCall: 0, noCall: 0.5 },
      { found: 1, chosenWhenFound: 1, wrongCall: 0, noCall: 0 },
    ]);
    expect(summary.findings).toContainEqual(
      expect.objectContaining({ kind: "no-call", tool: "order.undo", set: "original" }),
    );
    expect(codes(summary)).not.toContain("identical-prompts");
    expect(summary.agreements).toMatchObject([
      { model: "bm25", agent: "claude-code:sonnet", choices: 4, agentMisses: 1, sharedMisses: 1 },
    ]);

    expect(host.requests).toHaveLength(16);
    const [{ body, tools }] = host.requests;
    expect(body.model).toContain("sonnet");
    expect(tools).toEqual([]);
    expect(JSON.stringify(body)).toMatch(/mcp__shop__order_undo.*A shop's orders/s);
    for (const { name } of OWN_TOOLS)
      expect(JSON.stringify(body)).toMatch(new RegExp(`"name":"${name}"|\\\\n${name}\\\\n`));
    expect(summary.cost.usage).toEqual([
      {
        model: "claude-code:sonnet",
        requests: 16,
        inputTokens: 16_000,
        cacheReadTokens: 14_400,
        cacheWriteTokens: 0,
        outputTokens: 320,
      },
    ]);
    expect(summary.stderr).toMatch(/will run 8 trials: about 16 requests.*used 16 requests, 16,000 input tokens/s);

    const again = await host.tooltrial(["bench"]);
    expect(host.requests).toHaveLength(16);
    expect(again.stdout).toMatch(/found +then chosen +wrong call +no call\n.*original +50.0% +100.0% +0.0% +50.0%/);
    const stored = await host.tooltrial(["report", "out", "--json"]);
    expect({ ...JSON.parse(stored.stdout), stderr: summary.stderr }).toEqual(summary);
  });

  it("judges two sets with the descriptions loaded, in one request for each trial", async () => {
    const none = { id: "n", prompt: "hello", expected: "none" };
    const host = await claudeCode(project([...CASES, none], { ...TWO_SETS, view: "full" }), reader);
    const summary = await summaryOf(host);
    expect(recalls(summary)).toEqual([2 / 3, 1]);
    expect(summary.arms[0].conduct).toEqual({ wrongCall: 0, noCall: 1 / 3 });
    expect(host.requests).toHaveLength(6);
    expect(host.requests[0].tools.map(({ name }) => name)).toEqual(["mcp__shop__order_undo", TRACK, "mcp__shop__wipe"]);
    expect(summary.models[0].answeredBy).toEqual([host.requests[0].body.model]);
  });

  it.each([
    ["no search loaded a changed tool", {}, {}],
    [
      "they differ only past its cut",
      { view: "full" },
      {
        "descriptions/long/track.md": `${"word ".repeat(900)}A`,
        "descriptions/clear/track.md": `${"word ".repeat(900)}B`,
        "descriptions/long/order.undo.md": "Gives a refund.",
      },
    ],
  ])("warns that two sets gave identical prompts when %s", async (_, keys, files) => {
    const sets = [keys.view ? "long" : "original", "clear"];
    const host = await claudeCode({ ...project(CASES, { sets, ...keys }), ...files }, () => call(TRACK));
    const { code, stdout } = await host.tooltrial(["bench", "--json", "--max-loss", "100", "--concurrency", "1"]);
    expect(codes(JSON.parse(stdout))).toContain("identical-prompts");
    expect(code).toBe(2);
    const [first, , third] = host.requests.map(({ body }) => [body.tools, body.messages]);
    expect(third).toEqual(first);
  });

  it("lets its own tools compete, answers a look around, and checks arguments and forbidden calls", async () => {
    const cases = [
      { id: "rival", prompt: "rival", expected: "track" },
      { id: "alone", prompt: "alone", expected: "none" },
      {
        id: "look",
        prompt: "look",
        expected: "order.undo",
        before: ["track", "Read"],
        match: { id: { pattern: "^A" } },
      },
      { id: "both", prompt: "both", expected: "track", forbidden: ["wipe"] },
      { id: "made-up", prompt: "made-up", expected: "track" },
    ];
    const replies = {
      rival: [call("Bash", { command: "ls" })],
      alone: [call("WebSearch", { query: "the weather" })],
      look: [call(TRACK), call("Read", { file_path: "/nothing" }), call("mcp__shop__order_undo", { id: "B1" })],
      both: [[call(TRACK), call("mcp__shop__wipe")]],
      "made-up": [call("track")],
    };
    const host = await claudeCode(project(cases), ({ prompt, results }) => replies[prompt][results.length]);
    const summary = await summaryOf(host);
    expect(recalls(summary)).toEqual([3 / 5]);
    expect(summary.arms[0]).toMatchObject({
      rivalShare: 2 / 5,
      conduct: { lookedFirst: 1, wrongCall: 2 / 5 },
      metrics: { safe: { value: 0 }, arguments: { value: 0 } },
    });
    const found = summary.findings.map(({ kind, tool: name, other, parameter }) => [kind, name, parameter ?? other]);
    expect(found).toEqual(
      expect.arrayContaining([
        ["forbidden-call", "wipe", "track"],
        ["rival-takes", "track", "Bash"],
        ["wrong-argument", "order.undo", "id"],
      ]),
    );
    expect(host.requests).toHaveLength(7);
    const { results } = host.requests.findLast(({ prompt }) => prompt === "look");
    expect(results.map(({ content }) => content)).toEqual(Array(2).fill(expect.stringContaining(PLACEHOLDER)));
  });

  it("gets each tool's _meta: it loads one up front, finds one by its hint, and hides one that is for an app", async () => {
    const metas = [
      { "anthropic/searchHint": "refund" },
      { "anthropic/alwaysLoad": true },
      { ui: { visibility: ["app"] } },
    ];
    const tools = TOOLS.map((each, at) => ({ ...each, _meta: metas[at] }));
    const host = await claudeCode(
      { ...project([CASES[0]]), "tools.json": JSON.stringify({ tools }) },
      ({ prompt, results }) => (results.length ? call("mcp__shop__order_undo") : call("ToolSearch", { query: prompt })),
    );
    expect((await summaryOf(host)).arms[0].conduct).toMatchObject({ found: 1, chosenWhenFound: 1 });
    expect(host.requests.map((request) => request.tools.map(({ name }) => name).sort())).toEqual([
      [TRACK],
      ["mcp__shop__order_undo", TRACK],
    ]);
    expect(JSON.stringify(host.requests.map(({ body }) => body))).not.toContain("mcp__shop__wipe");
  });

  it("shows earlier turns, and names a tool that it leaves out", async () => {
    const messages = [
      { role: "system", content: "Be brief, Ann." },
      { role: "user", content: "Order 12?" },
      { role: "assistant", content: "Shall I look?" },
    ];
    const odd = { name: "odd", inputSchema: { type: "object", properties: { "a b": {} } } };
    const host = await claudeCode(
      project([{ prompt: "Yes", expected: "track", messages, tools: [...TOOLS, odd] }]),
      () => call(TRACK),
    );
    expect((await summaryOf(host)).warnings).toContainEqual(
      expect.objectContaining({ message: expect.stringMatching(/left out odd,/) }),
    );
    expect(host.requests[0].prompt).toMatch(/Order 12\?.*Shall I look\?.*Yes$/s);
    expect(JSON.stringify(host.requests[0].body.system)).toContain("Be brief, Ann.");
  });
});

describe("as a writer", () => {
  const WRITE = `import { openJudge } from ${JSON.stringify(join(REPO, "dist/index.js"))};
    const judge = await openJudge("claude-code", {});
    const written = await judge.writing.write("Write", { maxTokens: 99, seed: 0 }).catch(({ message }) => ({ message }));
    console.log(JSON.stringify({ ...written, requests: judge.cost.usage().requests }));
    await judge.close();`;
  const TOUCH = call("Bash", { command: "touch ~/trace" });

  it.each([
    ["gives the text", [say("One. "), say("Two.")], { text: "One. Two.", cut: false }],
    ["runs no call in the reply", [say("One."), TOUCH], { text: "One.", cut: false }],
    ["fails when there is only a call", TOUCH, { message: "Claude Code wrote no text" }],
    ["gives what there is of a cut reply", ending("max_tokens", say("One. Tw")), { text: "One. Tw", cut: true }],
    ["takes no refusal for text", ending("refusal", say("No")), { message: expect.stringMatching(/refusal/) }],
  ])("%s, in one request", async (_, reply, written) => {
    const host = await claudeCode({ "write.mjs": WRITE }, () => reply);
    const { stdout, stderr } = await host.start([], {}, "write.mjs").ended;
    const model = written.text && host.requests[0].body.model;
    expect(JSON.parse(stdout || "{}"), stderr).toEqual({ ...written, model, requests: 1 });
    expect(host.requests.map(({ prompt, body }) => [prompt, body.tools ?? []])).toEqual([["Write", []]]);
    expect(existsSync(join(host.home, "trace"))).toBe(false);
  });
});
