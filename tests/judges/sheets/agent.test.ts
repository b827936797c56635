import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { git } from "../../support/action.js";
import { contents, folder } from "../../support/folder.js";
import { inProcess } from "../../support/in-process.js";
import { tooltrial } from "../../support/program.js";
import { answer, benching, byWords, CASES, DEPRECATED, project, replyTo, toolsWith } from "../../support/sheets.js";
import { sendJson, standIn } from "../../support/stand-in.js";

const { bench, benchAnswered } = benching(inProcess);
const real = benching(tooltrial);

const BOTH = "sets: [original, harmed]\n";
const recalls = ({ json }) => json.arms.map(({ metrics }) => metrics["recall@1"].value);
const codes = ({ json }) => json.warnings.map(({ code }) => code);
const stored = (cwd) => contents(join(cwd, "answers"));
const write = (cwd, name, text) => writeFileSync(join(cwd, name), text);

function commitAll(cwd) {
  if (!existsSync(join(cwd, ".git"))) git(cwd, "init", "-q", "-b", "main");
  git(cwd, "add", "-A");
  git(cwd, "commit", "-q", "-m", "change");
}

describe("sheets", () => {
  it("wait for an agent, hold no label or set, and are ignored by git", async () => {
    const cwd = folder(project(BOTH));
    commitAll(cwd);
    const { code, json, stdout, sheets } = await real.bench(cwd);
    expect(code).toBe(2);
    expect(json).toEqual({ schema: "tooltrial/waiting/v1", brief: expect.any(String), sheets: expect.any(Array) });
    expect(json.sheets[0]).toEqual({ kind: "choose", file: expect.any(String), answer: expect.any(String) });
    expect(stdout).not.toContain("number");
    expect(sheets).toHaveLength(16);
    const brief = readFileSync(join(cwd, json.brief), "utf8");
    for (const sheet of sheets) expect(brief).toContain(sheet.answer);
    expect(JSON.stringify(contents(join(cwd, "tooltrial-sheets")))).not.toMatch(/harmed|original|refund-\d|expected/);
    expect(git(cwd, "status", "--porcelain")).toBe("");

    const [harmed, plain] = [true, false].map((wanted) =>
      sheets
        .filter(({ text }) => text.includes(DEPRECATED) === wanted)
        .map(({ tools, requests }) =>
          JSON.stringify([tools.map(({ name }) => name), requests.map(({ prompt }) => prompt)]),
        )
        .sort(),
    );
    expect(harmed).toEqual(plain);
    expect(new Set(plain).size).toBe(8);
  });

  it("are forecast by a dry run, which writes nothing", async () => {
    const cwd = folder(project(BOTH));
    const before = contents(cwd);
    const { json } = await bench(cwd, "--dry-run");
    expect(json.models).toMatchObject([{ model: "agent", sheets: 16, requests: 0, trials: 384, paid: false }]);
    expect(contents(cwd)).toEqual(before);
  });

  it("are shared by sets that are worded alike", async () => {
    const cwd = folder(project("sets: [original, blank]\n", { "descriptions/blank/_set.md": "" }));
    expect((await bench(cwd)).sheets).toHaveLength(8);
  });

  it("carry rivals, none, forbidden, arguments, match and earlier messages", async () => {
    const cases = [
      { id: "rival", prompt: "shell it", expected: "Bash" },
      { id: "host", prompt: "shell again", expected: "none" },
      { id: "none", prompt: "hello there", expected: "none" },
      { id: "unsafe", prompt: "money now", expected: "track", forbidden: "refund" },
      { id: "right", prompt: "parcel 7", expected: "track", arguments: { id: 7 } },
      { id: "wrong", prompt: "parcel 8", expected: "track", match: { id: "absent" } },
      { id: "look", prompt: "receipt first", expected: "track", before: "invoice" },
      { id: "later", prompt: "parcel then", expected: "track", messages: [{ role: "user", content: "Before." }] },
    ];
    const suite = JSON.stringify({
      surface: "tools.json",
      models: ["agent"],
      rivals: [{ host: "claude-code" }],
      cases,
    });
    const cwd = folder(project("", { "suite.yaml": suite }));
    const choose = (request, sheet) => ({
      ...byWords(request, sheet),
      ...(request.arguments && { arguments: { id: 7 } }),
    });
    const { json, asked } = await benchAnswered(cwd, [], { choose });
    expect(asked).toHaveLength(8);
    expect(asked[0].requests.filter((each) => each.arguments)).toHaveLength(2);
    expect(asked[0].requests.find((each) => each.earlier).earlier).toEqual([{ role: "user", content: "Before." }]);
    const [{ metrics, errors }] = json.arms;
    expect(["recall@1", "safe", "arguments"].map((name) => metrics[name].value)).toEqual(
      [6 / 7, 0, 0.5].map((each) => expect.closeTo(each)),
    );
    expect(errors).toBe(8);
    expect(json.findings.map(({ kind, cases: ids }) => [kind, ...ids])).toEqual([
      ["forbidden-call", "unsafe"],
      ["wrong-argument", "wrong"],
    ]);
  });

  it("cannot decide a deeper recall, or explain sentences", async () => {
    const cwd = folder(project("metric: recall@3\n"));
    expect((await bench(cwd)).stderr).toContain("agent gives only its first choice");
    write(cwd, "suite.yaml", project()["suite.yaml"]);
    expect((await tooltrial(["explain"], { cwd })).stderr).toContain("Give --model search");
  });
});

describe("answers", () => {
  it("give a verdict and findings with a reason and the sentence, and are replayed from a bare copy", async () => {
    const cwd = folder(project(BOTH));
    const gate = ["--fail-on", "worse,broken", "--out", "out"];
    const first = await real.benchAnswered(cwd, gate);
    expect([first.code, recalls(first)]).toEqual([1, [1, expect.closeTo(2 / 3)]]);
    expect(first.json.models).toMatchObject([{ name: "agent", answeredBy: ["reader-1"] }]);
    expect(first.json.broken).toHaveLength(8);
    expect(first.json.moved).toHaveLength(8);
    expect(first.json.moved[0]).toMatchObject({
      was: "refund",
      now: "track",
      outcome: "broken",
      why: "refund is deprecated.",
    });
    expect(first.json.findings).toMatchObject([
      {
        tool: "refund",
        file: "descriptions/harmed/refund.md",
        changes: [{ tool: "refund", added: [DEPRECATED], removed: [] }],
      },
    ]);
    const { stdout } = await tooltrial(["report", "out"], { cwd });
    for (const part of [
      'Its reason: "refund is deprecated."',
      `added to refund: ${DEPRECATED}`,
      "cannot see a look around",
    ])
      expect(stdout).toContain(part);
    expect(Object.keys(stored(cwd)).sort()).toEqual(["harmed.reader-1.jsonl", "original.reader-1.jsonl"]);

    const files = Object.entries(stored(cwd)).map(([name, text]) => [
      `answers/${name}`,
      `\ufeff${text.replaceAll("\n", "\r\n")}`,
    ]);
    const copy = folder(project(BOTH, Object.fromEntries(files)));
    const before = stored(copy);
    expect((await real.bench(copy, ...gate)).json.comparisons).toEqual(first.json.comparisons);
    expect(stored(copy)).toEqual(before);
  });

  it("that are imperfect are named and kept, and only what is missing is asked again", async () => {
    const cwd = folder(project());
    const { sheets } = await bench(cwd);
    answer(sheets);
    const [model, gone, invented, ...rest] = replyTo(sheets[0].text).split("\n");
    const reply = [
      "Here you go:",
      "```json",
      model,
      invented.replace(/"tool":"\w+"/, '"tool":"nope"'),
      ...rest,
      "```",
    ].join("\n");
    writeFileSync(sheets[0].answer, reply);
    const again = await bench(cwd);
    expect(again.code).toBe(2);
    for (const part of [JSON.parse(gone).id, 'no such tool as "nope" (line 4)', "a fence"])
      expect(again.stderr).toContain(part);
    expect(Object.values(contents(join(cwd, "tooltrial-sheets")))).toContain(reply);
    const lacking = sheets[0].requests.slice(0, 2).map(({ prompt }) => prompt);
    expect(again.sheets.map(({ requests }) => requests.map(({ prompt }) => prompt))).toEqual([lacking]);
    answer(again.sheets);
    expect(recalls(await bench(cwd))).toEqual([1]);
  });

  it("with no model's name wait for one, which the suite may give", async () => {
    const cwd = folder(project());
    const unnamed = await benchAnswered(cwd, [], { model: "" });
    expect([unnamed.code, unnamed.stderr]).toEqual([2, expect.stringContaining("answer.jsonl:1: this names no model")]);
    appendFileSync(join(cwd, "suite.yaml"), "reader: Big One\n");
    expect((await bench(cwd)).json.models[0].answeredBy).toEqual(["big-one"]);
  });

  it("to an older wording are never used for a newer one, and serve again when it comes back", async () => {
    const cwd = folder(project());
    const old = await bench(cwd);
    answer(old.sheets);
    write(cwd, "tools.json", toolsWith({ refund: DEPRECATED }));
    const fresh = await bench(cwd);
    expect(fresh.sheets).toHaveLength(8);
    for (const [at, { answer: file }] of fresh.sheets.entries()) writeFileSync(file, replyTo(old.sheets[at].text));
    const misfiled = await bench(cwd);
    expect([misfiled.sheets.length, misfiled.stderr]).toEqual([
      8,
      expect.stringContaining("an id that is not on the sheet"),
    ]);
    write(cwd, "tools.json", toolsWith());
    expect(recalls(await bench(cwd))).toEqual([1]);
  });

  it("change only where a new wording moves them, and the old ones stay until --prune", async () => {
    const cwd = folder(project());
    await benchAnswered(cwd);
    const before = stored(cwd)["original.reader-1.jsonl"].split("\n");
    write(cwd, "tools.json", toolsWith({ refund: DEPRECATED }));
    await benchAnswered(cwd);
    const after = stored(cwd)["original.reader-1.jsonl"].split("\n");
    expect(after.filter((line) => !before.includes(line))).toHaveLength(1 + 8);
    expect(readdirSync(join(cwd, "answers/earlier"))).toHaveLength(1);

    write(cwd, "cases.csv", CASES.replace(/track-0.*\n/, ""));
    expect((await bench(cwd, "--prune", "--sets", "original")).stderr).toContain("--prune needs a whole run");
    expect((await bench(cwd, "--prune")).stderr).toContain(`Deleted ${(24 + 1) * 8} answers`);
    expect(Object.keys(stored(cwd))).toEqual(["original.reader-1.jsonl"]);
    expect(recalls(await bench(cwd))).toEqual([expect.closeTo(15 / 23)]);
  });

  it("are needed only for a new case, and not for a new label or id", async () => {
    const cwd = folder(project());
    await benchAnswered(cwd);
    write(
      cwd,
      "cases.csv",
      `${CASES.replace("track-0,parcel number 0,track", "t,parcel number 0,track|refund")}n,hello,none\n`,
    );
    const { asked, code } = await benchAnswered(cwd);
    expect([code, asked.map(({ requests }) => requests.map(({ prompt }) => prompt))]).toEqual([
      0,
      new Array(8).fill(["hello"]),
    ]);
  });

  it("of two models are never compared", async () => {
    const cwd = folder(project(BOTH));
    await benchAnswered(cwd, ["--sets", "original"]);
    const mixed = await benchAnswered(cwd, [], { model: "Reader 2" });
    expect([mixed.code, mixed.stderr]).toEqual([
      2,
      expect.stringContaining("those of reader-1 are not used beside those of reader-2"),
    ]);
    expect(mixed.sheets.map(({ text }) => text.includes(DEPRECATED))).toEqual(new Array(8).fill(false));
    answer(mixed.sheets, { model: "reader_2" });
    expect((await bench(cwd)).json.models[0].answeredBy).toEqual(["reader-2"]);
    expect(Object.keys(stored(cwd))).toContain("original.reader-1.jsonl");
  });

  it.each([
    [(text) => text.replace("\n", "\n<<<<<<< HEAD\n"), ":2: this is no line of stored answers"],
    [(text) => text.replace("answers/v1", "answers/v2"), "is newer than this program"],
    [(text) => text.replace('"tool":"invoice"', '"tool":"gone"'), ':2: its sheet had no tool "gone"'],
  ])("that are damaged are refused with their line (%#)", async (damage, message) => {
    const cwd = folder(project());
    await benchAnswered(cwd);
    write(cwd, "answers/original.reader-1.jsonl", damage(stored(cwd)["original.reader-1.jsonl"]));
    expect(await bench(cwd)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  });

  it("are completed when one reader spelt its name otherwise", async () => {
    const cwd = folder(project());
    const { sheets } = await bench(cwd);
    answer(sheets.slice(1));
    await benchAnswered(cwd, [], { model: "Reader 1 (latest)" });
    await benchAnswered(cwd);
    expect((await benchAnswered(cwd)).json.models[0].answeredBy).toEqual(["reader-1"]);
  });

  it("that three readers in turn spoil fail their trials, so that the rest is scored", async () => {
    const cwd = folder(project());
    const choose = (request, sheet) =>
      request.prompt === "money number 3" ? { tool: "refund_v2" } : byWords(request, sheet);
    for (const _ of [1, 2]) expect((await benchAnswered(cwd, [], { choose })).sheets).toHaveLength(8);
    const { code, json } = await benchAnswered(cwd, [], { choose });
    expect([code, recalls({ json }), json.arms[0].errors]).toEqual([0, [1], 8]);
    expect(json.warnings.find((each) => each.code === "failed-trials").message).toMatch(/refund-3.*refund_v2/);
  });

  it("that another suite uses outlive --prune, and a test case's line has no id", async () => {
    const other = "surface: tools.json\nmodels: [agent]\ncases: all.csv\n";
    const all = CASES.replace("expected", "expected,split").replace("number 0,refund", "number 0,refund,test");
    const cwd = folder(project("", { "other.yaml": other, "all.csv": all, "cases.csv": all }));
    await benchAnswered(cwd);
    expect(JSON.stringify(stored(cwd))).not.toContain("refund-0");
    expect((await bench(cwd, "other.yaml")).code).toBe(0);
    write(cwd, "cases.csv", all.replace(/track-0.*\n/, ""));
    expect((await bench(cwd, "--prune")).stderr).toContain("Deleted 8 answers");
    expect((await bench(cwd, "other.yaml")).code).toBe(0);
  });

  it("stay good when a rival's server changes", async () => {
    const rival = (text) => JSON.stringify([{ name: "other", description: text, inputSchema: { type: "object" } }]);
    const cwd = folder({
      ...project(`rivals: [{ server: ${SERVE("rival.json")} }]\n`),
      "server.mjs": SERVER,
      "rival.json": rival("First."),
    });
    expect((await benchAnswered(cwd)).asked[0].text).toContain("First.");
    write(cwd, "rival.json", rival("Second."));
    expect((await bench(cwd)).code).toBe(0);
    rmSync(
      join(
        cwd,
        "answers",
        Object.keys(stored(cwd)).find((name) => name.startsWith("rival-")),
      ),
    );
    expect((await bench(cwd)).sheets[0].text).toContain("Second.");
  });
});

const SERVE = (file) => JSON.stringify([process.execPath, "server.mjs", file]);
const SERVER = `import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
const results = {
  initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" }, instructions: "A shop." },
  "tools/list": { tools: JSON.parse(readFileSync(process.argv[2], "utf8")) },
};
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  const reply = results[method] ? { result: results[method] } : { error: { code: -32601, message: "no" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}`;

describe("findings", () => {
  it("are absent for a good server, which is told what was not tested", async () => {
    const cwd = folder(project("", { "cases.csv": CASES.replace(/invoice-.*\n/g, "") }));
    expect((await benchAnswered(cwd)).json.findings).toEqual([]);
    const { stdout } = await tooltrial(["bench", "--model", "agent,bm25"], { cwd });
    expect(stdout).toContain("Nothing found with agent: of 16 requests for 2 tools");
    expect(stdout).toContain("Not tested: 1 tool with no case (invoice); requests that need no tool; arguments;");
  });

  it("come from one miss, and from doubt alone, and go before a cheap judge's", async () => {
    const extra = "odd,receipt of money,refund\nb1,xx yy,track\nb2,yy xx,track\n";
    const cwd = folder(project("", { "cases.csv": CASES + extra }));
    const choose = (request, sheet) => {
      if (request.prompt === "parcel number 1") return { tool: "track", second: "refund", why: "Both fit." };
      return request.prompt.includes("xx") ? { tool: "track" } : byWords(request, sheet);
    };
    const { json } = await benchAnswered(cwd, ["--model", "bm25,agent"], { choose });
    expect(json.findings.slice(0, 3)).toMatchObject([
      {
        model: "agent",
        kind: "takes-requests",
        tool: "invoice",
        cases: ["odd"],
        fix: expect.stringContaining("cases.csv:26"),
      },
      { model: "agent", kind: "torn", tool: "refund", other: "track", requests: [{ why: "Both fit." }] },
      { model: "bm25", cases: ["b1", "b2"], fix: expect.stringMatching(/^If you serve such a search/) },
    ]);
  });
});

describe("the gate broken", () => {
  it("has too few orders confirmed on one more batch of sheets, which hold only the suspects", async () => {
    const cwd = folder(project(BOTH));
    const flags = ["--orders", "2", "--fail-on", "broken"];
    const { code, sheets } = await benchAnswered(cwd, flags);
    expect([code, sheets.map(({ requests }) => requests.length)]).toEqual([2, [8, 8, 8, 8]]);
    answer(sheets, {
      choose: (request, sheet) => (request.prompt.endsWith("0") ? byWords(request, sheet) : { tool: "refund" }),
    });
    const confirmed = await bench(cwd, ...flags);
    expect([confirmed.code, confirmed.json.broken.map((each) => each.case)]).toEqual([1, ["refund-0"]]);
    expect(codes(confirmed)).toContain("few-readings");
  });
});

describe("--base", () => {
  const harm = (cwd) => write(cwd, "tools.json", toolsWith({ refund: DEPRECATED }));
  it.each([
    ["a snapshot", project(), harm],
    [
      "a live server",
      {
        ...project(),
        "server.mjs": SERVER,
        "suite.yaml": `server: ${SERVE("tools.json")}\nmodels: [agent]\ncases: cases.csv`,
      },
      harm,
    ],
    [
      "a set",
      project("sets: [own]\n", { "descriptions/own/refund.md": "Gives money." }),
      (cwd) => write(cwd, "descriptions/own/refund.md", `Gives money. ${DEPRECATED}`),
    ],
  ])("takes the wording of %s, and its answers, from the commit", async (_source, files, change) => {
    const top = folder(Object.fromEntries(Object.entries(files).map(([name, text]) => [`evals/${name}`, text])));
    const cwd = join(top, "evals");
    await benchAnswered(cwd);
    commitAll(top);
    change(cwd);
    rmSync(join(cwd, "answers"), { recursive: true });
    const { code, json, asked } = await real.benchAnswered(cwd, ["--base", "main", "--fail-on", "worse"]);
    expect(asked.map(({ text }) => text.includes(DEPRECATED))).toEqual(new Array(8).fill(true));
    expect([code, json.baseline, recalls({ json })]).toEqual([1, "base", [1, expect.closeTo(2 / 3)]]);
    expect(git(top, "diff", "--cached", "--name-only")).toBe("");
  });

  it("does not let a change rewrite the baseline's answers, and says that it tried", async () => {
    const cwd = folder(project());
    await benchAnswered(cwd);
    commitAll(cwd);
    harm(cwd);
    expect(codes(await benchAnswered(cwd, ["--base", "HEAD"]))).not.toContain("baseline-answers-edited");
    const [name, text] = Object.entries(stored(cwd)).find(([each]) => each.startsWith("earlier"));
    write(cwd, join("answers", name), text.replaceAll('"tool":"refund"', '"tool":"track"'));
    const result = await bench(cwd, "--base", "HEAD", "--fail-on", "worse");
    expect([result.code, codes(result)]).toEqual([1, expect.arrayContaining(["baseline-answers-edited"])]);
  });

  it("keeps to the commit's model while that has answered all, and says when it has not", async () => {
    const cwd = folder(project());
    await benchAnswered(cwd);
    commitAll(cwd);
    harm(cwd);
    await benchAnswered(cwd, ["--base", "HEAD"]);
    const kind = {
      model: "Kind",
      choose: ({ prompt }) => ({ tool: { m: "refund", p: "track", r: "invoice" }[prompt[0]] }),
    };
    appendFileSync(join(cwd, "suite.yaml"), "reader: Kind\n");
    const anew = await benchAnswered(cwd, ["--base", "HEAD"], kind);
    expect(anew.json.warnings.map(({ message }) => message).join()).toContain("None of the base commit's was used");
    write(cwd, "suite.yaml", project()["suite.yaml"]);
    expect((await bench(cwd, "--base", "HEAD", "--fail-on", "worse")).code).toBe(1);
  });

  it("needs a new case's answers for the old wording, which a plain --prune keeps", async () => {
    const cwd = folder(project());
    await benchAnswered(cwd);
    commitAll(cwd);
    harm(cwd);
    appendFileSync(join(cwd, "cases.csv"), "new,parcel again,track\n");
    await benchAnswered(cwd, ["--base", "HEAD"]);
    await bench(cwd, "--prune");
    expect((await bench(cwd, "--base", "HEAD")).code).toBe(0);
  });

  it("takes a live server's newest snapshot, and says how old it is", async () => {
    const cwd = folder({
      ...project(),
      "server.mjs": SERVER,
      "suite.yaml": `server: ${SERVE("tools.json")}\nmodels: [agent]\ncases: cases.csv`,
    });
    await benchAnswered(cwd);
    commitAll(cwd);
    write(cwd, "surface.json", toolsWith({ refund: DEPRECATED }));
    commitAll(cwd);
    write(cwd, "notes.txt", "Later.");
    commitAll(cwd);
    const { json } = await bench(cwd, "--base", "HEAD", "--model", "bm25");
    expect(json.comparisons[0].wording.identical).toBe(false);
    expect(json.warnings[0].message).toContain('surface.json, which is 1 commit older than "HEAD"');
  });

  it("names a commit or a snapshot that is not there", async () => {
    const cwd = folder(project());
    commitAll(cwd);
    expect((await bench(cwd, "--base", "nope")).stderr).toContain('git cannot read "nope"');
    expect((await bench(cwd, "--base", "main:gone.json")).stderr).toContain('"main" has no gone.json');
  });
});

describe("agent:<writer>", () => {
  async function service(reply = (text) => replyTo(text, { model: "what it says" })) {
    const state = { model: "big-1" };
    const server = await standIn(({ body }, response) => {
      if (!body) return sendJson(response, {}, 404);
      const message = { role: "assistant", content: reply(body.messages.at(-1).content) };
      return sendJson(response, { model: state.model, choices: [{ message, finish_reason: "stop" }] });
    });
    const posts = () => server.requests.filter(({ body }) => body);
    return {
      state,
      posts,
      stop: server.stop,
      flags: ["--model", "agent:openai:big", "--base-url", `${server.url}/v1`],
    };
  }

  it("asks in one command, with no tools, within its limit, and then needs no service", async () => {
    const cwd = folder(project(BOTH));
    const { flags, posts, stop } = await service();
    expect((await bench(cwd, ...flags, "--dry-run")).json.models).toMatchObject([
      { sheets: 16, requests: 16, paid: true },
    ]);
    expect(posts()).toHaveLength(0);
    expect(await bench(cwd, ...flags, "--max-requests", "5")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--max-requests 5"),
    });
    expect(posts()).toHaveLength(5);
    const whole = await real.bench(cwd, ...flags, "--fail-on", "worse");
    expect([whole.code, posts().length, whole.json.models[0].answeredBy]).toEqual([1, 16, ["big-1"]]);
    expect(whole.json.cost.usage).toMatchObject([{ requests: 11 }]);
    expect(posts().some(({ body }) => body.tools?.length)).toBe(false);
    stop();
    for (const replay of [flags, []]) expect(recalls(await bench(cwd, ...replay))).toEqual(recalls(whole));
  });

  it("asks again for what a reply lacks, and gives up on a writer that does not answer", async () => {
    const cut = await service((text) => replyTo(text).split("\n").slice(0, 21).join("\n"));
    const result = await bench(folder(project()), ...cut.flags);
    expect([recalls(result), cut.posts().length, codes(result)]).toEqual([
      [1],
      16,
      expect.arrayContaining(["imperfect-answers"]),
    ]);
    const mute = await service(() => "I would rather not.");
    expect(await bench(folder(project()), ...mute.flags)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("left 8 sheets unanswered"),
    });
  });

  it("pays for one sheet to learn that its model has answered under another name", async () => {
    const cwd = folder(project());
    await benchAnswered(cwd, [], { model: "big-1" });
    const { flags, posts } = await service();
    for (const _ of [1, 2]) expect([(await bench(cwd, ...flags)).code, posts().length]).toEqual([0, 1]);
  });

  it("asks the baseline again when another model now answers", async () => {
    const cwd = folder(project(BOTH));
    const { flags, posts, state } = await service();
    await bench(cwd, ...flags, "--sets", "original");
    state.model = "big-2";
    expect((await bench(cwd, ...flags)).json.models[0].answeredBy).toEqual(["big-2"]);
    expect(posts()).toHaveLength(24);
  });

  it.each(["agent:bm25", "agent:agent", "agent:nobody"])("refuses %s", async (model) => {
    expect((await bench(folder(project()), "--model", model)).stderr).toContain("cannot answer sheets");
  });
});
