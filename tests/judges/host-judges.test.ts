import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { HOST_SEARCHES, openSearch } from "../../src/judges/host-search/search.js";
import { folder } from "../support/folder.js";
import { inProcess } from "../support/in-process.js";
import { tooltrial } from "../support/program.js";
import { answer, benching, byWords, CASES, project, replyTo, toolsWith } from "../support/sheets.js";
import { sendJson, standIn } from "../support/stand-in.js";

const { bench, benchAnswered } = benching(inProcess);
const real = benching(tooltrial);

const HOSTS = ["--model", "host:claude-code,host:codex"];
const scores = ({ json }) =>
  json.arms.map(({ metrics }) => Object.entries(metrics).flatMap(([name, { value }]) => [name, value]));
const tool = (name, description, more = {}) => ({ name, description, inputSchema: { type: "object" }, ...more });
const suite = (tools, cases, keys = {}, files = {}) =>
  folder({
    "tools.json": JSON.stringify(tools),
    "suite.yaml": JSON.stringify({
      name: "zoo",
      surface: "tools.json",
      models: ["host:claude-code", "host:codex"],
      cases,
      ...keys,
    }),
    ...files,
  });
const searching = (query, expected, prompt = `Help with ${query}`) => ({ prompt, expected, "search-query": query });
/** On a sheet of queries it searches for the request's first word. */
const choose = (request, sheet) => (sheet.tools ? byWords(request, sheet) : { query: request.prompt.split(" ")[0] });
const VAGUE = { "descriptions/vague/refund.md": "Deals with cash." };

describe("queries", () => {
  it("are asked once, on a sheet for each host that shows only what it shows, and serve every later wording", async () => {
    const tools = JSON.stringify({
      tools: JSON.parse(toolsWith()),
      instructions: `A shop. ${"x".repeat(300)}\nSecond line.`,
    });
    const cwd = folder(
      project("name: shop\n", { ...VAGUE, "tools.json": tools, "cases.csv": `${CASES}n,hello,none\n` }),
    );
    const first = await real.benchAnswered(cwd, HOSTS, { choose });
    const [claude, codex] = [true, false].map(
      (named) => first.asked.find(({ text }) => text.includes("mcp__shop__refund") === named).text,
    );
    expect([first.asked.length, first.asked[0].requests.length]).toEqual([2, 24]);
    expect(
      [claude, codex].map((text) => [
        text.includes("Deals with"),
        text.includes("Second line"),
        text.includes("A shop."),
      ]),
    ).toEqual([
      [false, true, true],
      [false, false, true],
    ]);
    expect(scores(first)).toEqual([
      ["recall@5", 1],
      ["recall@8", 1],
    ]);
    expect(readdirSync(join(cwd, "answers"))).toEqual([
      "queries-claude-code.reader-1.jsonl",
      "queries-codex.reader-1.jsonl",
    ]);

    const { code, json, stderr } = await real.bench(
      cwd,
      ...HOSTS,
      "--sets",
      "original,vague",
      "--fail-on",
      "worse,broken",
      "--out",
      "out",
    );
    expect([code, json.broken.length, json.warnings]).toEqual([1, 16, []]);
    expect(stderr).toContain('"vague" is 33.3 points worse than "original" on recall@8 with host:codex');
    const again = await tooltrial(["report", "out", "--json"], { cwd });
    expect(JSON.parse(again.stdout).findings).toEqual(json.findings);
    writeFileSync(join(cwd, "alone.csv"), readFileSync(join(cwd, "out/trials.csv")));
    expect((await inProcess(["report", "alone.csv", "--fail-on", "worse"], { cwd })).code).toBe(1);
  });

  it("are asked of several readers where the sets show the model different things, and only then", async () => {
    const cwd = folder(
      project("sets: [original, named]\n", { "descriptions/named/refund.md": "---\nname: give_back\n---\n" }),
    );
    const { asked, json } = await benchAnswered(cwd, HOSTS, { choose });
    expect(asked).toHaveLength(2 * 4 + 1);
    expect(json.models.map(({ readings }) => readings)).toEqual([4, undefined]);
  });

  it("that select a tool which is not there are asked again", async () => {
    const cwd = folder(project());
    const again = await benchAnswered(cwd, ["--model", "host:claude-code"], {
      choose: () => ({ query: "select:mcp__suite__nope" }),
    });
    expect([again.sheets.length, again.stderr]).toEqual([
      1,
      expect.stringContaining('no such tool as "mcp__suite__nope"'),
    ]);
  });

  it("are written by the run's writer, whose answers stand beside the hosts'", async () => {
    const server = await standIn(({ body }, response) => {
      if (!body) return sendJson(response, {}, 404);
      const message = { content: replyTo(body.messages.at(-1).content, { choose }) };
      return sendJson(response, { model: "big", choices: [{ message, finish_reason: "stop" }] });
    });
    const cwd = folder(project("sets: [original, vague]\n", VAGUE));
    const { stdout } = await inProcess(
      ["bench", "--model", "agent:openai:m,host:codex", "--base-url", `${server.url}/v1`],
      { cwd },
    );
    expect(server.requests.filter(({ body }) => body)).toHaveLength(17);
    expect(stdout).toMatch(
      /set +found: host:codex +chosen: agent:openai:m\noriginal +100.0% +100.0%\nvague +66.7% +66.7%/,
    );
  });

  it("come from a case with no sheet, each as a trial, and never from the request's own words", async () => {
    const cases =
      'prompt,expected,Search Query\nokapi,feed,tapir\nanything,feed,"okapi|select:mcp__other__feed,Monitor|tapir"\n';
    const cwd = suite(
      [tool("feed", "Gives an okapi hay."), tool("wash", "Cleans.")],
      "cases.csv",
      {},
      { "cases.csv": cases },
    );
    const { json, code } = await bench(cwd);
    expect([code, ...scores({ json })]).toEqual([0, ["recall@5", expect.closeTo(1 / 3)], ["recall@8", 1 / 4]]);
    expect(json.arms[0].searches).toEqual({ byName: 1 / 4, foundByName: 1, foundByWords: 1 / 3 });
    expect((await inProcess(["bench"], { cwd })).stdout).toContain(
      'no description matters. Under "original", 25% of the queries do, and the tool is found by 100% of those, and by 33% of the rest.',
    );
  });

  it("that ask by name are not put to Codex, whose model sees no name and gets a sheet instead", async () => {
    const cwd = suite(
      [tool("feed", "Gives an okapi hay.")],
      [searching("select:mcp__zoo__feed", "feed", "okapi time")],
    );
    const { sheets } = await bench(cwd);
    expect(sheets.map(({ text }) => text.includes("BM25"))).toEqual([true]);
    answer(sheets, { choose });
    expect(scores(await bench(cwd)).map(([, value]) => value)).toEqual([1, 1]);
  });

  it("that a case states count alike whether or not another case has several readers", async () => {
    const tools = [tool("feed", "Gives an okapi hay."), tool("wash", "Cleans."), tool("walk", "Strolls.")];
    const cases = [searching(["okapi", "hay", "zzz"], "feed"), { prompt: "cleans it", expected: "wash" }];
    const files = { "descriptions/renamed/walk.md": "---\nname: stroll\n---\n" };
    for (const sets of [["original"], ["original", "renamed"]]) {
      const cwd = suite(tools, cases, { sets, models: ["host:claude-code"] }, files);
      answer((await bench(cwd)).sheets, { choose });
      const result = await bench(cwd);
      expect(scores(result)[0]).toEqual(["recall@5", expect.closeTo(5 / 6)]);
      expect(result.json.findings[0]).toMatchObject({ kind: "not-found", tool: "feed" });
    }
  });

  it("that ask for a tool's old name give way to sheets, so that a rename breaks nothing", async () => {
    const cases = [searching("select:mcp__zoo__feed", "feed", "okapi time")];
    const files = { "descriptions/renamed/feed.md": "---\nname: give_hay\n---\n" };
    const keys = { sets: ["original", "renamed"], models: ["host:claude-code"] };
    const cwd = suite([tool("feed", "Gives an okapi hay.")], cases, keys, files);
    answer((await bench(cwd)).sheets, { choose });
    expect(scores(await bench(cwd)).map(([, value]) => value)).toEqual([1, 1]);
  });

  it("by name find a tool under any server's name, and are blamed where they name none", async () => {
    const cases = ["mcp__mine__feed", "select:mcp__mine__feed", "select:feed"].map((each) => searching(each, "feed"));
    const result = await bench(suite([tool("feed", "Gives hay.")], cases, { models: ["host:claude-code"] }));
    expect(scores(result)).toEqual([["recall@5", expect.closeTo(2 / 3)]]);
    expect(result.json.findings[0].fix).toContain("names no tool that is offered");
  });

  it("are offered no judge for a host whose rules are not known", async () => {
    expect((await bench(folder(project()), "--model", "host:cursor")).stderr).toContain(
      'The rules by which "cursor" searches are not known',
    );
  });
});

describe("not-found", () => {
  const crowd = Array.from({ length: 9 }, (_, at) => tool(`keeper${at}`, "Minds a tapir."));

  it("says which words the tool lacks, what came back, and a change that finds it", async () => {
    const cwd = suite([...crowd, tool("zfeed", "Gives hay.")], [searching("tapir lunch", "zfeed")]);
    const { findings } = (await bench(cwd)).json;
    expect(findings).toMatchObject([
      { model: "host:claude-code", kind: "not-found", tool: "zfeed", file: "descriptions/candidate/zfeed.md" },
      {
        model: "host:codex",
        fix: expect.stringMatching(/^Put "lunch" into the description of zfeed, and that search would find it/),
      },
    ]);
    expect(findings[0].fix).toMatch(/^Put "lunch" into "anthropic\/searchHint" for zfeed/);
    expect(findings[0].requests[0].search).toEqual({
      query: "tapir lunch",
      lacks: ["tapir", "lunch"],
      outrankedBy: ["keeper0", "keeper1", "keeper2"],
    });
  });

  it("is mended by a set's hint or alwaysLoad, which only Claude Code reads", async () => {
    const files = {
      "descriptions/hint/zfeed.md": "---\nanthropic/searchHint: lunch\n---\n",
      "descriptions/loaded/zfeed.md": "---\nanthropic/alwaysLoad: true\n---\n",
    };
    const tools = [...crowd, tool("zfeed", "Gives hay.", { _meta: { mine: 1 } })];
    const cwd = suite(tools, [searching("tapir lunch", "zfeed")], { sets: ["original", "hint", "loaded"] }, files);
    const result = await bench(cwd);
    expect(scores(result).map(([, value]) => value)).toEqual([0, 1, 1, 0, 0, 0]);
    expect(result.json.warnings.map(({ code }) => code)).not.toContain("identical-surfaces");
    const printed = await tooltrial(["--print-surface", "--surface", "tools.json", "--description-set", "hint"], {
      cwd,
    });
    expect(JSON.parse(printed.stdout).tools.at(-1)._meta).toEqual({ mine: 1, "anthropic/searchHint": "lunch" });
    writeFileSync(join(cwd, "new.json"), printed.stdout);
    expect(
      JSON.parse((await inProcess(["diff", "tools.json", "new.json", "--format", "json"], { cwd })).stdout).counts,
    ).toMatchObject({ wording: 1 });
  });

  it.each([
    [{ type: "string" }, 'Give its schema the type "object"'],
    [{ properties: { "a b": {} } }, 'Rename its parameter "a b"'],
  ])("gives the cause where Claude Code leaves a tool out, which nothing then loads: %j", async (schema, remedy) => {
    const more = { inputSchema: { type: "object", ...schema }, _meta: { "anthropic/alwaysLoad": true } };
    const cases = [searching(["hay", "select:mcp__zoo__feed"], "feed"), { prompt: "cleans it", expected: "wash" }];
    const cwd = suite([tool("feed", "Gives hay.", more), tool("wash", "Cleans.")], cases, {
      models: ["host:claude-code"],
    });
    const { sheets } = await bench(cwd);
    expect(sheets[0].text).not.toContain("mcp__zoo__feed");
    answer(sheets, { choose });
    const result = await bench(cwd);
    expect(scores(result)).toEqual([["recall@5", 1 / 2]]);
    expect(result.json.findings[0].fix).toContain(`Claude Code leaves feed out, so no search can find it. ${remedy}`);
  });

  it("advises no name that a set would refuse, and shows no rank for a miss", async () => {
    const keys = { models: ["host:claude-code"], sets: ["original", "long"] };
    const cases = [searching("café", "drink"), searching(["pours", "zzz"], "drink")];
    const cwd = suite([tool("drink", "Pours.")], cases, keys, { "descriptions/long/drink.md": "Pours it." });
    const { stdout } = await inProcess(["bench"], { cwd });
    expect(stdout).not.toContain('"café" into the name');
    expect(stdout).toMatch(/not found +not found\n.*50% found +50% found/);
  });

  it("never promises a score that the changed tool would not get", () => {
    const text = fc
      .array(fc.constantFrom("okapi", "tapir", "hay", "feeds", "the", "get_hay"), { maxLength: 6 })
      .map((words) => words.join(" "));
    fc.assert(
      fc.property(
        fc.constantFrom(...HOST_SEARCHES.values()),
        fc.array(text, { minLength: 2, maxLength: 12 }),
        text,
        text,
        (host, texts, added, query) => {
          const tools = texts.map((each, at) => tool(`t${at}`, each));
          const changed = tool("t0", `${added} ${texts[0]}`);
          const promised = openSearch(host, { name: "zoo", tools }).index.scoreAs(query, 0, changed);
          const [real] = host.index({ name: "zoo", tools: [changed, ...tools.slice(1)] }).scores(query);
          expect(promised).toBeLessThanOrEqual(real + 1e-9);
          expect(promised).toBeGreaterThanOrEqual(real * 0.95);
        },
      ),
    );
  });

  it("leads explain to the sentence that a search needs", async () => {
    const cases = ["okapi", "okapi hay"].map((query) => searching(query, "feed"));
    const cwd = suite([tool("feed", "Is for an okapi. Works well."), tool("wash", "Cleans.")], cases, {
      models: ["agent", "host:codex"],
    });
    const { stdout } = await inProcess(["explain", "--tool", "feed", "--json"], { cwd });
    expect(JSON.parse(stdout)).toMatchObject({
      model: "host:codex",
      metric: "recall@8",
      sentences: [{ effect: 1 }, { effect: 0 }],
    });
  });
});

it("no judge is offered a tool that is only for an app", async () => {
  const tools = [
    ...JSON.parse(toolsWith()),
    tool("widget", "Deals with a money, a parcel and a receipt.", { _meta: { ui: { visibility: ["app"] } } }),
  ];
  const cwd = folder(project("", { "tools.json": JSON.stringify(tools) }));
  const flags = ["--model", "agent,host:claude-code,bm25", "--out", "out"];
  const { sheets } = await bench(cwd, ...flags);
  expect(sheets.filter(({ text }) => text.includes("widget"))).toEqual([]);
  answer(sheets, { choose });
  expect((await bench(cwd, ...flags)).code).toBe(0);
  expect(readFileSync(join(cwd, "out/trials.csv"), "utf8")).not.toContain("widget");
});
