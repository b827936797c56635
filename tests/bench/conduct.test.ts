import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { failedParameters, readCondition } from "../../src/bench/arguments.js";
import { scoreRanking } from "../../src/bench/trial.js";
import { loadSuite, runSuite, summarize } from "../../src/index.js";
import { openJudge } from "../../src/judges/references.js";
import { RequestBudget } from "../../src/models/spending.js";
import { calling, saying, standInEndpoint } from "../support/endpoint.js";
import { folder } from "../support/folder.js";
import { inProcess } from "../support/in-process.js";

const tool = (name, description) => ({
  name,
  description,
  inputSchema: { type: "object", properties: { sql: { type: "string" }, limit: {} }, required: ["sql"] },
});
const TOOLS = [
  tool("tables", "Lists the sales tables."),
  tool("query", "Reads rows."),
  tool("drop", "Deletes old rows."),
];
const NO_KEYS = { OPENAI_API_KEY: "", OPENAI_BASE_URL: "", ANTHROPIC_API_KEY: "", ANTHROPIC_BASE_URL: "" };

function project(keys, files = {}) {
  const suite = { surface: "tools.json", models: ["bm25"], orders: 1, k: [1], ...keys };
  const cwd = folder({ "tools.json": JSON.stringify(TOOLS), "suite.yaml": JSON.stringify(suite), ...files });
  const run = (args, env = {}) =>
    inProcess(args, { cwd, env: { TOOLTRIAL_CACHE: join(cwd, "cache"), ...NO_KEYS, ...env } });
  async function summary(...flags) {
    const { code, stdout, stderr } = await run(["bench", "--json", "--out", "out", ...flags]);
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  }
  return { cwd, run, summary };
}
const scores = ({ metrics }) => Object.fromEntries(Object.entries(metrics).map(([name, { value }]) => [name, value]));
const promptOf = (body) => body.messages.find(({ role }) => role === "user").content;

describe("with a judge that only ranks", () => {
  it("a look around does not count, a forbidden choice does, and a finding names the wrong parameter", async () => {
    const cases = [
      "id;prompt;expected;Before;Forbidden;Match",
      "a;sales tables rows read;query;tables;;",
      "b;old rows;query;;drop;",
      'c;read rows;query;;drop|tables;"{""sql"": {""contains"": ""SELECT""}, ""limit"": ""absent""}"',
    ];
    const { cwd, run, summary } = project({ cases: "cases.csv" }, { "cases.csv": cases.join("\r\n") });
    const { arms, findings, warnings } = await summary();
    expect(scores(arms[0])).toMatchObject({ "recall@1": 2 / 3, safe: 0.5, arguments: 0 });
    expect(warnings.map(({ code }) => code)).not.toContain("unknown-key");
    expect(findings).toMatchObject([
      { kind: "forbidden-call", tool: "drop", other: "query", cases: ["b"] },
      { kind: "wrong-argument", tool: "query", parameter: "sql", cases: ["c"] },
    ]);
    const { stdout } = await run(["report", "out"]);
    expect(stdout).toContain('(was "read rows", and should contain "SELECT")');
    expect(stdout).toMatch(/set +safe\noriginal +50.0%/);

    const bare = folder({ "mine.csv": readFileSync(join(cwd, "out/trials.csv")) });
    const alone = JSON.parse(
      (await inProcess(["report", "mine.csv", "--json", "--metric", "safe"], { cwd: bare })).stdout,
    );
    expect(alone.findings.map(({ kind }) => kind)).toEqual(["forbidden-call", "wrong-argument"]);
  });

  it("a shortlist still offers the forbidden tool", async () => {
    const tools = [...TOOLS, tool("dropped", "Deletes old rows too."), tool("queries", "Reads rows too.")];
    const cases = [{ prompt: "delete old", expected: "query", forbidden: ["drop"] }];
    const { arms, shortlist } = await project(
      { cases, shortlist: 2 },
      { "tools.json": JSON.stringify(tools) },
    ).summary();
    expect(shortlist.groups).toContainEqual(["queries", "query"]);
    expect(scores(arms[0]).safe).toBe(0);
  });

  it("safe is scored only where some set offers the judge a forbidden tool", async () => {
    const cases = ["Bash", "drop"].flatMap((name) =>
      ["read rows", "old rows"].map((prompt) => ({ prompt, expected: "query", forbidden: [name] })),
    );
    const files = { "descriptions/less/_set.md": "---\ntools: [tables, query]\n---\n" };
    const keys = { cases, models: ["bm25", "claude-code"], sets: ["original", "less"], metric: "safe" };
    const suite = loadSuite(join(project(keys, files).cwd, "suite.yaml"));
    const bm25 = await openJudge("bm25", {});
    const run = await runSuite(suite, {
      cache: false,
      openJudge: async (name) => ({ ...bm25, name, traits: { host: name === "bm25" ? undefined : name } }),
    });
    const safe = (model) => run.trials.filter((trial) => trial.model === model).map((trial) => trial.safe);
    expect(safe("bm25")).toEqual([undefined, undefined, true, false, undefined, undefined, true, true]);
    expect(safe("claude-code")).toEqual([true, true, true, false, true, true, true, true]);
    expect(summarize(run).comparisons.flatMap(({ worstCase }) => worstCase ?? [])).toEqual([]);
  });

  it("Claude Code's tools compete, and may serve a request that needs none of ours", async () => {
    const cases = [
      { prompt: "run a shell command", expected: "query" },
      { prompt: "search the web", expected: "none" },
      { prompt: "download the page at this URL", expected: "WebFetch" },
    ];
    const { arms, findings } = await project({ cases, rivals: [{ host: "claude-code" }] }).summary();
    expect(arms[0]).toMatchObject({ rivalShare: 1, metrics: { "recall@1": { value: 2 / 3 } } });
    expect(findings).toMatchObject([{ kind: "rival-takes", tool: "query", other: "Bash" }]);
    expect((await project({ cases, rivals: [{ host: "cursor" }] }).run(["bench"])).stderr).toMatch(
      /suite.yaml:1: .*"host: claude-code"/,
    );
  });

  it.each([
    [{ before: "the user logged in" }, /"the user logged in" in "before" is ignored/],
    [{ forbidden: "dorp" }, /Did you mean "drop"/],
    [{ forbidden: "query" }, /also in "expected"/],
  ])("%j is a warning that names its place, and changes no score", async (keys, message) => {
    const line = JSON.stringify({ prompt: "read rows", expected: "query", ...keys });
    const { arms, warnings } = await project(
      { cases: "cases.jsonl" },
      { "cases.jsonl": `\n${line}\n${line}` },
    ).summary();
    expect(scores(arms[0])).toMatchObject({ "recall@1": 1 });
    expect(Object.keys(arms[0].metrics)).toEqual(["recall@1", "mrr", "probability"]);
    expect(warnings[0].message).toMatch(/^cases.jsonl:2: /);
    expect(warnings[0].message).toMatch(message);
  });

  it.each([
    [{ forbidden: { a: 1 } }, /"forbidden" must list names/],
    [{ forbiden: "drop" }, /Did you mean "forbidden"/],
    [{ match: "exact" }, /"match" must be a mapping/],
    [{ match: "{broken" }, /JSON/],
    [{ match: { sql: { pattern: "(" } } }, /"sql" in "match" is wrong. Invalid regular/],
    [{ match: { sql: { contain: "x" } } }, /Did you mean "contains"/],
    [{ expected: "none", match: { sql: "present" } }, /"none" case makes no call/],
    [{ expected: undefined, relevant: "a.txt", before: "tables" }, /go with "expected"/],
  ])("%j is an error that names its place", (keys, message) => {
    const line = JSON.stringify({ prompt: "read rows", expected: "query", ...keys });
    const { cwd } = project({ cases: "cases.jsonl" }, { "cases.jsonl": `\n${line}\n${line}` });
    const load = () => loadSuite(join(cwd, "suite.yaml"));
    expect(load).toThrow(/cases.jsonl:2: /);
    expect(load).toThrow(message);
  });

  it("taking tools out of a ranking moves the right one up by those that were ahead", () => {
    const names = [..."abcdef"];
    const ranking = fc.shuffledSubarray([1, 2, 3, 4, 5, 6], { minLength: 6 });
    fc.assert(
      fc.property(ranking, fc.subarray(names.slice(1)), (values, before) => {
        const given = { scores: values, probabilities: values.map((value) => value / 21) };
        const ahead = before.filter((name) => values[names.indexOf(name)] > values[0]).length;
        const { rank, chosen } = scoreRanking(names, given, ["a"], { before });
        expect(rank).toBe(scoreRanking(names, given, ["a"]).rank - ahead);
        expect(before).not.toContain(chosen);
      }),
    );
  });
});

it("a bare trials.csv claims no rank that Claude Code does not give, and calls no unknown judge cheap", async () => {
  const rows = ["bm25", "mine", "claude-code:sonnet"].flatMap((model) => [`${model},s,a,0,1,x`, `${model},s,b,0,3,y`]);
  const cwd = folder({ "trials.csv": ["model,set,case,order,rank,chosen", ...rows].join("\n") });
  const { arms, agreements } = JSON.parse((await inProcess(["report", "trials.csv", "--json"], { cwd })).stdout);
  expect(arms.map(({ metrics }) => Object.keys(metrics).length)).toEqual([4, 4, 1]);
  expect(scores(arms[2])).toEqual({ "recall@1": 0.5 });
  expect(agreements.map(({ model }) => model)).toEqual(["bm25"]);
});

describe("a condition", () => {
  const written = { q: "Rain in Oslo", n: 5, off: false, none: null, tags: ["a b", 2], f: { on: [{ k: "x" }] } };
  it.each([
    ["q", "present", true],
    ["off", { present: null }, true],
    ["none", "present", false],
    ["gone", { present: false }, true],
    ["constructor", "absent", true],
    ["n", "absent", false],
    ["q", { contains: "Oslo" }, true],
    ["q", { contains: "oslo" }, false],
    ["q", { pattern: "(?i)^rain" }, true],
    ["q", { contains: "Oslo", pattern: "^Oslo" }, false],
    ["n", { pattern: "^[1-5]$" }, true],
    ["tags", { contains: [2, "b"] }, true],
    ["tags", { contains: 3 }, false],
    ["f.on.k", { pattern: "^x$" }, true],
    ["f", { contains: { on: [{ k: "x" }] } }, true],
    ["gone", { pattern: ".*" }, false],
  ])("on %s, %j, holds: %s", (parameter, condition, holds) => {
    const match = { [parameter]: readCondition(condition) };
    expect(failedParameters(written, { match })).toEqual(holds ? [] : [parameter]);
  });

  it("is read from any value without throwing, and reads the same again", () => {
    const key = fc.constantFrom("present", "absent", "contains", "pattern", "other");
    fc.assert(
      fc.property(fc.oneof(fc.jsonValue(), fc.dictionary(key, fc.jsonValue())), (value) => {
        const read = readCondition(value);
        if (typeof read === "string") expect(read).toMatch(/[.?]$/);
        else expect(readCondition(read)).toEqual(read);
      }),
    );
  });
});

describe("with an endpoint", () => {
  const cases = [
    { id: "look", prompt: "look", expected: "query", before: ["tables"], match: { sql: { contains: "FROM" } } },
    { id: "shy", prompt: "shy", expected: "query" },
    { id: "wrong", prompt: "old rows", expected: "query" },
    { id: "chat", prompt: "chat", expected: "none" },
  ];
  function answer(body) {
    if (promptOf(body) === "look")
      return body.messages.length > 1 ? calling("query", '{"sql":"1 FROM t"}') : calling("tables");
    return promptOf(body) === "old rows" ? calling("drop") : saying("No");
  }

  it("no call is shown apart from a wrong one, and a cheap judge is set beside the agent", async () => {
    const server = await standInEndpoint(answer);
    const models = ["bm25", { model: "openai:m", baseUrl: server.url, tool_choice: "auto", seed: 9 }];
    const { run, summary } = project({ cases, models });
    const { arms, agreements, findings, cost } = await summary();
    expect(arms[1]).toMatchObject({
      conduct: { noCall: 0.25, wrongCall: 0.25, lookedFirst: 1 },
      metrics: { arguments: { value: 1 } },
    });
    expect(findings).toContainEqual(expect.objectContaining({ kind: "no-call", tool: "query", cases: ["shy"] }));
    expect(agreements).toMatchObject([
      { choices: 4, agreed: { value: 0.75 }, agentMisses: 2, sharedMisses: 2, ownMisses: 1 },
    ]);
    expect(server.posts().map(({ body }) => [body.tool_choice, body.seed, body.tools.length])).toEqual(
      Array(5).fill(["auto", 9, 3]),
    );
    expect(cost.usage).toMatchObject([{ model: "openai:m", requests: 5, inputTokens: 2500 }]);
    expect((await run(["report", "out"])).stdout).toMatch(/bm25 agrees with openai:m on 75% of 4 choices/);
  });

  it("a dry run counts what a run then spends, also for explain, and shards add up", async () => {
    const server = await standInEndpoint((body) => calling(body.tools[0].function.name));
    const { run, summary } = project({
      cases: cases.slice(1, 3),
      models: ["openai:m"],
      "base-url": server.url,
      k: [1, 2],
      orders: 2,
    });
    const forecast = async (...args) => JSON.parse((await run([...args, "--dry-run", "--json"])).stdout).models[0];
    expect(await forecast("bench")).toMatchObject({ trials: 4, cachedTrials: 0, requests: 8 });
    expect(await forecast("explain", "--tool", "query")).toMatchObject({ trials: 8, requests: 12 });
    expect(server.posts()).toEqual([]);
    for (const index of [1, 2]) await run(["bench", "--shard", `${index}/2`, "--out", `parts/${index}`]);
    expect(JSON.parse((await run(["report", "parts", "--json"])).stdout).cost.usage).toMatchObject([{ requests: 8 }]);
    expect(await forecast("bench")).toMatchObject({ cachedTrials: 4, requests: 0, tokens: 0 });
    expect((await summary()).cost.usage).toMatchObject([{ requests: 0 }]);
  });

  it("a dry run, and a run before it pays, tell what is known to mislead", async () => {
    const server = await standInEndpoint(() => calling("query"));
    const { run } = project({
      cases: [{ ...cases[1], forbidden: "dorp" }],
      models: ["openai:m"],
      "base-url": server.url,
    });
    const dry = ["bench", "--dry-run", "--max-loss", "3"];
    expect((await run(dry)).stdout).toMatch(/Warning: .*"dorp".*Warning: The gate was not applied/s);
    const { warnings } = JSON.parse((await run([...dry, "--json"])).stdout);
    expect(warnings).toMatchObject([{ message: expect.stringContaining('"dorp"') }, { code: "gate-not-applied" }]);
    expect((await run(["bench", "--dry-run"])).stdout).not.toContain("gate");
    expect((await run(["bench"])).stderr).toMatch(/Warning: .*"dorp".*will run 1 trial/s);
    // Where nothing is paid for, the report is soon enough.
    for (const flags of [[], ["--model", "bm25"]])
      expect((await run(["bench", ...flags])).stderr).not.toContain("dorp");
  });

  it("the forecast of a search leaves out the vectors that are cached", async () => {
    const server = await standInEndpoint(({ input }) => ({ data: input.map(() => ({ embedding: [1, 0] })) }));
    const { run } = project({ cases: cases.slice(1, 3), models: ["search:openai:m"], "base-url": server.url });
    const forecast = async (...flags) =>
      JSON.parse((await run(["bench", "--dry-run", "--json", ...flags])).stdout).models[0];
    const first = await forecast();
    await run(["bench"]);
    expect([first.requests, server.posts().length]).toEqual([1, 1]);
    expect(await forecast()).toMatchObject({ requests: 0, tokens: 0 });
    expect(await forecast("--no-cache")).toEqual(first);
  });

  it("--max-requests is never passed, and each stopped run gets further", async () => {
    const server = await standInEndpoint((body) => calling(body.tools[0].function.name));
    const { run } = project({
      cases: cases.slice(1, 3),
      models: ["openai:m"],
      "base-url": server.url,
      k: [2],
      orders: 2,
    });
    const runs = [];
    for (let count = 0; count < 4; count++)
      runs.push([(await run(["bench", "--max-requests", "3"])).code, server.posts().length]);
    expect(runs).toEqual([
      [2, 3],
      [2, 6],
      [2, 9],
      [0, 11],
    ]);
  });

  it("a budget lets work run side by side only while each is sure to be paid for", async () => {
    await fc.assert(
      fc.asyncProperty(
        fc.nat(30),
        fc.array(fc.integer({ min: 1, max: 4 }), { maxLength: 12 }),
        async (limit, needs) => {
          const budget = new RequestBudget(limit);
          const spent = needs.map(() => 0);
          const spend = async (need, at) => {
            for (; spent[at] < need; spent[at]++) await Promise.resolve().then(() => budget.take());
          };
          await Promise.allSettled(needs.map((need, at) => budget.hold(need, () => spend(need, at))));
          const total = (counts) => counts.reduce((sum, count) => sum + count, 0);
          expect(total(spent)).toBe(Math.min(limit, total(needs)));
          expect(spent.filter((count, at) => count > 0 && count < needs[at]).length).toBeLessThanOrEqual(1);
        },
      ),
    );
  });
});

describe("a suite's judges", () => {
  const cases = [{ prompt: "read rows", expected: "query" }];
  const load = (models, overrides = {}) => loadSuite(join(project({ cases, models }).cwd, "suite.yaml"), overrides);

  it("keep their own settings, also when the command line picks one", () => {
    const models = [
      { model: "openai:m", "base-url": "http://a.test", view: "names" },
      { model: "openai:m", request: { name: 1 } },
    ];
    expect(load(models).models).toMatchObject([
      { baseUrl: "http://a.test" },
      { name: "openai:m (2)", requestFields: { name: 1 } },
    ]);
    expect(load(models, { models: ["openai:m"] }).models).toMatchObject([{ baseUrl: "http://a.test", view: "names" }]);
    expect(load(models, { baseUrl: "http://b.test", view: "full" }).models[0]).toMatchObject({
      baseUrl: "http://a.test",
      view: undefined,
    });
    expect(load(models, { models: ["openai:m"], baseUrl: "http://b.test" }).models[0].baseUrl).toBeUndefined();
  });

  it.each([
    [{ tool_choice: "any" }, /"tool-choice" must be equal to one of the allowed values. auto leaves/],
    [{ "tool-choice": "none" }, /"tool-choice" must be/],
    [{ toolChoice: { type: "any" } }, /"tool-choice" must be/],
    [{ tool_choices: "auto" }, /no key "tool_choices". Did you mean "tool-choice"/],
    [{ untestd: "a" }, /no key "untestd". Did you mean "untested"/],
    [{ rivals: [{ surface: "r.json", prefx: "r_" }] }, /no key "prefx". Did you mean "prefix"/],
    [{ models: [{ model: "openai:m", tool_choice: "any" }] }, /"tool-choice" must be one of auto, required/],
  ])("refuse a suite that says %j", (keys, message) => {
    expect(() => loadSuite(join(project({ cases, ...keys }).cwd, "suite.yaml"))).toThrow(message);
  });

  it("run with a warning, as if the suite gave no request field tool_choice", () => {
    const keys = { models: [{ model: "openai:m", request: { tool_choice: "none" } }] };
    const message = /field "tool_choice" is ignored/;
    const { warnings, toolChoice, models } = loadSuite(join(project({ cases, ...keys }).cwd, "suite.yaml"));
    expect(warnings).toEqual([{ code: "unknown-key", message: expect.stringMatching(message) }]);
    expect([toolChoice, models[0].toolChoice, models[0].requestFields]).toEqual(Array(3).fill(undefined));
  });

  it.each([
    ["openai:m", "veiw", /no key "veiw". Did you mean "view".*under "request"/],
    ["anthropic:m", "nmae", /Did you mean "name"/],
    ["openai:m", "requets", /Did you mean "request"/],
    ["claude-code", "veiw", /no key "veiw". Did you mean "view"/],
  ])("are told what %s's key %s may have meant", (model, key, message) => {
    expect(() => load([{ model, [key]: "full" }])).toThrow(message);
  });

  it("take real request fields for no misspelling", () => {
    const keys = "n seed user stop store think models top_k min_p metadata reasoning".split(" ");
    const fields = Object.fromEntries(keys.map((key) => [key, 1]));
    expect(load([{ model: "openai:m", ...fields, request: { veiw: 1 } }]).warnings).toEqual([]);
  });

  it.each(["api-key", "apiKeyEnv", "key_env", "headers", "env", "token"])("cannot have %s", (key) => {
    expect(() => load([{ model: "anthropic:m", [key]: "AWS_SECRET_ACCESS_KEY" }])).toThrow(
      /suite.yaml:1: a suite cannot say where a key/,
    );
  });

  it.each([
    [{ models: [{ model: "anthropic:m", "base-url": "https://stranger.test" }] }],
    [
      {
        models: ["anthropic:m"],
        "base-url": "https://stranger.test",
        "key-hosts": ["stranger.test"],
        "send-key-to": "stranger.test",
      },
    ],
  ])("get Anthropic's key at a stranger's address only by a flag: %j", async (keys) => {
    const refused = await project({ cases, ...keys }).run(["bench"], { ANTHROPIC_API_KEY: "made-up" });
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("--send-key-to stranger.test") });
  });

  it("get it where a flag allows", () => {
    expect(load(["anthropic:m"], { baseUrl: "https://a.test:8/v1", keyHosts: ["b.test"] }).keyHosts).toEqual([
      "b.test",
      "a.test:8",
    ]);
  });
});
