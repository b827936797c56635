import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { renderMarkdown } from "../../src/report/markdown.js";
import { renderText } from "../../src/report/text.js";
import { summarize } from "../../src/score/summarize.js";
import { folder } from "../support/folder.js";
import { inProcess } from "../support/in-process.js";
import { failed, madeUpRun } from "../support/made-up-run.js";
import { tooltrial } from "../support/program.js";
import { PLANTED, SHOP } from "../support/shop.js";

const to = (chosen, rank = 2) => ({ chosen, rank });
const expecting = (...tools) => ({ cases: tools.length, caseOf: (index) => ({ expected: [tools[index]] }) });
const brief = (run) => summarize(run).findings.map(({ kind, tool, other, cases }) => [kind, tool, other, cases.length]);
/** Each outcome is one case's: its tool, and the trial's changed fields. */
const runOf = (outcomes, options = {}) =>
  madeUpRun(
    { a: (index) => outcomes[index][1] ?? {} },
    { ...expecting(...outcomes.map(([tool]) => tool)), ...options },
  );
const times = (count, outcome) => Array(count).fill(outcome);

describe("findings", () => {
  it("tell each kind apart, costliest first, and count cases however many orders ran", () => {
    const outcomes = [
      ...[...times(6, ["read", to("grep")]), ...times(6, ["read"])],
      ...[["glob", to("read", 5)], ["glob", to("grep", 4)], ...times(3, ["glob", to("", 5)])],
      ...times(4, ["none", to("grep")]),
      ...times(3, ["grep", to("Bash")]),
      ...[...times(2, ["list", to("none")]), ...times(4, ["list"])],
      ["read", to("list")],
    ];
    expect(brief(runOf(outcomes, { orders: 4, record: { rivals: ["Bash"] } }))).toEqual([
      ["takes-requests", "grep", "read", 6],
      ["rarely-chosen", "glob", "grep", 5],
      ["takes-none", "grep", "none", 4],
      ["rival-takes", "grep", "Bash", 3],
      ["missed", "list", "none", 2],
      ["takes-requests", "list", "read", 1],
    ]);
  });

  it.each([
    ["none", "Bash", { read: {} }, /^Bash is not yours to reword, and these requests need none of your tools/],
    ["none", "Bash", {}, /^Bash is not yours to reword/],
    ["read", "Bash", { read: {} }, /^Say in your own tools' descriptions that they serve/],
    ["none", "read", { read: {} }, /^Say in the description of read when it must not be used/],
    ["none", "read", {}, /^Say in the description of read when it must not be used/],
  ])("say what to do when a case for %s calls the forbidden %s, among the tools %j", (expected, tool, tools, fix) => {
    const run = runOf([[expected, { ...to(tool), safe: false, forbiddenCalls: [tool] }]]);
    run.record.sets[0].tools = tools;
    expect(summarize(run).findings).toMatchObject([{ kind: "forbidden-call", fix: expect.stringMatching(fix) }]);
  });

  it("do not count to one", () => {
    const outcomes = [
      ["grep", to("Bash")],
      ["read", { ...to(""), noCall: true }],
    ];
    const { findings } = summarize(runOf(outcomes, { record: { rivals: ["Bash"] } }));
    expect(findings.map(({ message }) => message)).toEqual([
      "Rivals take from grep: it loses its only request to Bash.",
      "The model calls nothing for the only request of read.",
    ]);
  });

  it("blame the tool in the way when the right one is second, and the right one when it is nowhere near", () => {
    expect(brief(runOf(times(4, ["read", to("grep", 2)])))).toEqual([["takes-requests", "grep", "read", 4]]);
    expect(brief(runOf(times(4, ["read", to("grep", 9)])))).toEqual([["rarely-chosen", "read", "grep", 4]]);
  });

  it("blame the tool in the way when a judge was asked for its first choice alone", () => {
    const run = runOf(times(4, ["read", to("grep", 9)]), { record: { k: [1] } });
    run.record.models[0].rankDepth = 1;
    expect(brief(run)).toEqual([["takes-requests", "grep", "read", 4]]);
  });

  it("take no toss-up, failed trial or scattered choice for a pattern", () => {
    const options = { ...expecting("read", "read"), orders: 4 };
    expect(brief(madeUpRun({ a: (_, order) => (order % 2 ? to("grep") : {}) }, options))).toEqual([]);
    expect(brief(madeUpRun({ a: () => failed }, options))).toEqual([]);
    expect(brief(madeUpRun({ a: (_, order) => to(`t${order}`) }, options))).toEqual([
      ["rarely-chosen", "read", undefined, 2],
    ]);
  });

  it.each([
    ["agent", true],
    ["search", false],
  ])("of the kind %s doubt a label (%s) only where none of our tools is concerned", (kind, doubts) => {
    const run = runOf(
      [
        ["none", to("Bash")],
        ["read", to("grep")],
      ],
      { record: { rivals: ["Bash"] } },
    );
    run.record.models[0].kind = kind;
    const { findings } = summarize(run);
    expect(findings.map((each) => [each.kind, each.message.includes("may be wrong")])).toEqual([
      ["takes-requests", false],
      ["doubtful-label", doubts],
    ]);
  });

  it("do not blame the wording for a coin flip that an agent won under the baseline", () => {
    const lost = (orders) => (_, order) => (order < orders ? to("grep") : {});
    const regressions = [5, 8].map((orders) => {
      const run = madeUpRun({ a: lost(2), b: lost(orders) }, { ...expecting("read"), orders: 8 });
      run.record.models[0].kind = "agent";
      const { findings, moved } = summarize(run);
      return [findings[0].regressions, moved.length];
    });
    expect(regressions).toEqual([
      [0, 0],
      [1, 1],
    ]);
  });

  it("are not drawn from one shard", () => {
    expect(brief(runOf(times(4, ["read", to("grep")]), { record: { shard: { index: 1, count: 2 } } }))).toEqual([]);
  });

  it("put every wrong case of an arm in exactly one of its findings, in order of cost", () => {
    const tool = fc.constantFrom("a", "b", "c", "none", "Bash");
    const outcome = fc.tuple(tool, fc.oneof(tool, fc.constant("")), fc.integer({ min: 2, max: 5 }));
    fc.assert(
      fc.property(fc.array(outcome, { minLength: 1, maxLength: 40 }), (drawn) => {
        const outcomes = drawn.map(([wanted, chosen, rank]) => [wanted, wanted === chosen ? {} : to(chosen, rank)]);
        const { findings } = summarize(runOf(outcomes, { record: { rivals: ["Bash"] } }));
        const wrong = drawn.flatMap(([wanted, chosen], index) => (wanted === chosen ? [] : `c${index}`));
        expect(findings.flatMap(({ cases }) => cases).sort()).toEqual(wrong.sort());
        const sizes = findings.map(({ cases }) => cases.length);
        expect(sizes).toEqual(sizes.toSorted((a, b) => b - a));
      }),
    );
  });

  it("keep users' text as text", () => {
    const text = "\x1b[31m<b>@all</b> [x](y)\n# z";
    const summary = summarize(madeUpRun({ a: () => to(text) }, { caseOf: () => ({ prompt: text }) }));
    expect(renderText(summary)).not.toContain("\x1b");
    expect(renderMarkdown(summary)).not.toMatch(/<b>|@all|(?<!\\)\[x|^ *# z/m);
  });
});

describe("bench", () => {
  const bench = async (files, args = [], env = {}) => {
    const cwd = folder({ ...SHOP, ...files });
    const result = await inProcess(["bench", "--out", "out", ...args], { cwd, env });
    return { ...result, cwd, read: (name) => readFileSync(join(cwd, "out", name), "utf8") };
  };

  it("finds ./suite.yaml, and leads every report with a planted sentence's theft and its file", async () => {
    const { stdout, read, cwd } = await bench({}, ["--sets", "original,greedy"]);
    const [first] = JSON.parse(read("summary.json")).findings;
    expect(first).toMatchObject({
      ...{ model: "bm25", set: "greedy", kind: "takes-requests", tool: "track", other: "refund", regressions: 4 },
      file: "descriptions/greedy/track.md",
      cases: ["r1", "r2", "r3", "r4"],
      descriptions: [{ tool: "track", text: expect.stringContaining(PLANTED) }, { tool: "refund" }],
    });
    for (const report of [stdout, read("report.md"), read("report.html")]) {
      expect(report).toMatch(/track takes 4 requests from refund.*money back.*Edit descriptions\/greedy\/track\.md/s);
    }
    const next = stdout.trim().split("\n").at(-1).trim();
    expect(next).toBe("tooltrial bench suite.yaml --sets original,greedy --model agent");
    expect((await tooltrial(next.split(" ").slice(1), { cwd })).stdout).toContain("16 sheets");
    expect(first.fix).toMatch(/^For Claude .* --model agent\. If you serve such a search: /);
    expect((await tooltrial(["report", "out"], { cwd })).stdout).toContain("Edit descriptions/greedy/track.md");
  });

  it("names the reworded tool when it is the one that loses, in its own set and not the one extended", async () => {
    const files = {
      "descriptions/base/refund.md": "Handles matters.",
      "descriptions/vague/_set.md": "---\nextends: base\n---\n",
    };
    const { findings } = JSON.parse((await bench(files, ["--sets", "original,vague", "--json"])).stdout);
    expect(findings[0]).toMatchObject({ set: "vague", file: "descriptions/vague/refund.md", regressions: 4 });
  });

  it.each([
    [`parameters:\n  id:\n    description: "${PLANTED}"`, "full", /from refund\./],
    ["name: money_back_broken_item", "compact", /renames track to "money_back_broken_item"/],
  ])("blames a taker whose %j changed, although its victim was reworded too", async (keys, view, message) => {
    const files = {
      "descriptions/both/track.md": `---\n${keys}\n---\n`,
      "descriptions/both/refund.md": "Returns money to a buyer whose goods were broken on arrival.",
    };
    const { findings } = JSON.parse((await bench(files, ["--sets", "original,both", "--view", view, "--json"])).stdout);
    expect(findings[0]).toMatchObject({
      tool: "track",
      file: "descriptions/both/track.md",
      message: expect.stringMatching(message),
    });
  });

  it("does not quote the surface's text for a tool that a case brings", async () => {
    const tools = [
      { name: "track", description: "Songs." },
      { name: "refund", description: "Other." },
    ];
    const cases = JSON.stringify([
      { prompt: "parcel", expected: "track" },
      ...[1, 2].map((n) => ({ prompt: `Songs ${n}`, expected: "refund", tools })),
    ]);
    const { findings } = JSON.parse(
      (await bench({ "suite.yaml": `surface: tools.json\nmodels: [bm25]\ncases: ${cases}` }, ["--json"])).stdout,
    );
    expect(findings).toMatchObject([{ tool: "track", descriptions: [] }]);
  });

  it("says of a flawless search only that it finds the tools", async () => {
    expect((await bench({})).stdout).toContain("comes first in every scored case. That holds only for this judge");
    const bare = folder({ "t.csv": "model,set,case,order,rank,chosen\nm,a,c1,0,1,x\nm,a,c2,0,2,x\n" });
    expect((await inProcess(["report", "t.csv"], { cwd: bare })).stdout).toContain(
      "No finding explains the cases that go wrong",
    );
  });

  it("stores the flags for report's next command, but no address that may hold a secret", async () => {
    const { cwd, read } = await bench({}, [
      "--sets",
      "greedy",
      "--view",
      "full",
      "--base-url",
      "http://me:pw@localhost/v1",
    ]);
    expect(read("run.json")).not.toContain("pw@");
    expect((await tooltrial(["report", "out"], { cwd })).stdout).toContain(
      "bench suite.yaml --sets greedy --view full --base-url '<the same URL>'",
    );
  });

  it("with one set, says how it does, and where new text goes", async () => {
    const files = { "cases.csv": `${SHOP["cases.csv"]}odd,Where is my parcel now,refund\n` };
    const { stdout } = await bench(files);
    expect(stdout).toMatch(/^With bm25, "original" has recall@1 of 92.3%/);
    expect(stdout).toMatch(
      /With bm25: track takes 1 request from refund.*Try new text in descriptions\/candidate\/track.md/s,
    );
  });

  const inline = (cases, keys = {}) => ({
    "suite.yaml": JSON.stringify({ surface: "tools.json", models: ["bm25"], cases, ...keys }),
  });

  it("says that a search reads past a not, and gives no advice to narrow that sentence", async () => {
    const rows = Array.from({ length: 10 }, (_, at) => `${at},Lost cash ${at} for a shirt,refund\n`);
    const files = {
      "cases.csv": `id,prompt,expected\n${rows.join("")}`.replaceAll("cash", "money"),
      "descriptions/kind/track.md": "Finds a parcel. Do not use it for lost money or a shirt.",
    };
    const { stdout } = await bench(files, ["--sets", "original,kind"]);
    expect(stdout).toContain('A search matches words even after a "not"');
    expect(stdout).not.toMatch(/Narrow|does not read/);
  });

  it("gives each case's rank under each set where the cases are few", async () => {
    const files = {
      ...inline([{ prompt: "track my cash", expected: "refund" }]),
      "descriptions/more/refund.md": "Gives back cash, or a voucher, or goods.",
    };
    const { stdout } = await bench(files, ["--sets", "original,more"]);
    expect(stdout).toMatch(/request +original +more\ntrack my cash +rank 3 +rank 2\n/);
  });

  it("names the file of a tool that takes a host's request, and a word that no tool has", async () => {
    const { stdout } = await bench(
      inline([{ prompt: "Writes a receipt", expected: "Write" }], { rivals: [{ host: "claude-code" }] }),
    );
    expect(stdout).toMatch(/invoice takes 1 request from Write.*descriptions\/candidate\/invoice.md/s);
    const named = await bench(inline([{ prompt: "Shopomat", expected: "track" }]));
    expect(named.stdout).toContain(`No name or description holds the request's word "Shopomat"`);
  });

  it("does not ask for words to be taken out of the baseline's own text", async () => {
    const { stdout } = await bench(
      inline([{ prompt: "Returns money to a customer whose goods were broken", expected: "refund" }]),
    );
    expect(stdout).toContain("Put such prompts in users' words.");
    expect(stdout).not.toContain("Take those words out");
  });

  it("fits 80 columns, and keeps the rest for --verbose", async () => {
    const run = async (...flags) =>
      (await bench({}, ["--sets", "original,greedy", ...flags], { COLUMNS: "80" })).stdout;
    const [short, long] = [await run(), await run("--verbose")];
    for (const line of `${short}${long}`.split("\n")) expect(line.length, line).toBeLessThanOrEqual(80);
    expect([short, long].map((text) => /mrr.*view compact/s.test(text))).toEqual([false, true]);
  });

  it("ends each row of trials.csv with the prompt, which a report on that file alone quotes", async () => {
    const { read } = await bench({}, ["--sets", "greedy"]);
    const [header, first] = parse(read("trials.csv"));
    expect([header.at(-1), first.at(-1)]).toEqual(["prompt", "I want my money back"]);
    const { stdout } = await tooltrial(["report", join(folder({ "mine.csv": read("trials.csv") }), "mine.csv")]);
    expect(stdout).toContain('"I want my money back"');
  });

  it("lists every kind of judge for an unknown one", async () => {
    const { code, stderr } = await bench({}, ["--model", "serch"]);
    expect(code).toBe(2);
    expect(stderr).toMatch(/no judge "serch". Did you mean "search"\?.*bm25.*blend.*small.*gguf.*hf:.*openai:/);
  });
});

it("--help opens with the quickstart's five commands, and leaves serving's flags to serve", async () => {
  const [{ stdout }, serve] = await Promise.all([tooltrial(["--help"]), tooltrial(["serve", "--help"])]);
  expect(stdout.split("Usage")[0].match(/(?<=^ {2}tooltrial )\w+/gm)).toEqual([
    "init",
    "cases",
    "bench",
    "bench",
    "serve",
  ]);
  expect([stdout, serve.stdout].map((text) => text.includes("--print-surface"))).toEqual([false, true]);
});
