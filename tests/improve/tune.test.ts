import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { simulateTuning } from "../../benchmarks/simulation/tuning.js";
import { openCatalog } from "../../src/catalog/catalog.js";
import { defineProvider, defineTool } from "../../src/catalog/define.js";
import { INSTRUCTIONS } from "../../src/improve/edits.js";
import { setInMemory, writeSet } from "../../src/improve/new-set.js";
import { loadSet } from "../../src/surface/load-set.js";
import { createSurface } from "../../src/surface/surface.js";
import { visibleText } from "../../src/text/escape.js";
import { calling, message, saying, standInEndpoint } from "../support/endpoint.js";
import { folder } from "../support/folder.js";
import { blockIn, compared, guarding, improving } from "../support/improving.js";
import { inProcess } from "../support/in-process.js";
import { BIN, tooltrial } from "../support/program.js";
import { CASES, DEPRECATED, project, toolsWith } from "../support/sheets.js";

const tool = (name, description) => ({
  name,
  description,
  inputSchema: { type: "object", properties: { order_id: { type: "string" } } },
});
const TOOLS = [
  tool("do_refund", "Reverses a transaction. It cannot be undone."),
  tool("do_track", "Finds a parcel, for an order."),
  tool("do_invoice", "Writes a receipt."),
];
const ASKS = {
  do_refund: "my money back for order",
  do_track: "the parcel of order",
  do_invoice: "a receipt numbered",
};
/** Test requests alone say "held". As worded, `bm25` gets every refund wrong. */
const ROWS = Object.entries(ASKS).flatMap(([name, ask], at) =>
  Array.from({ length: 16 }, (_, task) =>
    task % 2 ? `Kindly get ${ask} held${at}x${task},${name},test\n` : `Get me ${ask} seen${at}x${task},${name},train\n`,
  ),
);
const FILES = {
  "tools.json": JSON.stringify(TOOLS),
  "cases.csv": `prompt,expected,split\n${ROWS.join("")}`,
  "suite.yaml": "surface: tools.json\nmodels: [bm25]\ncases: cases.csv\n",
};
const GOOD = "Pays money back to a customer. It cannot be undone.";

const WARNING = "It cannot be undone.";

const tuning = (files) => improving(files, inProcess);
const shop = (files = {}) => tuning({ ...FILES, ...files });
const tuned = (rewrite, agent = {}) => shop().follow("tune", { rewrite, ...agent });
const promptIn = (body) => JSON.stringify(body.messages);
const writerAt = ({ baseUrl }, kind = "openai") => ["--writer", `${kind}:m`, "--base-url", baseUrl];

const isComparison = (body) => body.messages.at(-1).content.startsWith("# Compare");
/** Stands for a hosted writer, which is then the second reader too. */
const writing = (rewrite) => (body) => (isComparison(body) ? compared(body.messages.at(-1).content) : rewrite(body));

describe("tune, through briefs", () => {
  it("shows training cases alone, has a second reader compare, and writes a set that bench tests", async () => {
    const { cwd, run, json, read, follow } = improving(FILES, tooltrial);
    expect(await run("tune")).toMatchObject({ code: 0, stdout: expect.stringContaining("Follow tuned-brief.md") });
    const { pages } = await follow("tune --into other", {
      rewrite: { do_refund: { description: GOOD, why: "No money." } },
    });
    expect(pages.map(({ kind, code }) => [kind, code])).toEqual([
      ["rewrite", 0],
      ["compare", 2],
    ]);
    for (const { text } of pages) expect([/seen0x0/.test(text), /held\d/.test(text)]).toEqual([true, false]);
    expect(read("descriptions/other/do_refund.md")).toMatch(/notes:\n +- No money\.\n.*\n---\nPays money/);

    // The same change has been read already.
    writeFileSync(join(cwd, "tuned-answer.json"), JSON.stringify({ do_refund: GOOD }));
    const { stdout } = await run("tune");
    expect(stdout).toMatch(/^On the test split, with bm25, "tuned" is better than "original": recall@1 \+33\.3/);
    expect(stdout).toContain(`do_refund, description\n  - ${TOOLS[0].description}\n  + ${GOOD}\n`);
    expect(readdirSync(join(cwd, "descriptions/tuned")).sort()).toEqual(["_set.md", "do_refund.md"]);

    const later = await json("bench", "--sets", "original,tuned");
    expect(later.split).toMatchObject({ name: "test", tuned: ["tuned"], otherCases: 24 });
    expect(later.comparisons[0]).toMatchObject({ cases: 24, verdict: "better" });
    expect(JSON.stringify(later.findings)).toContain("seen0x0");
    expect(JSON.stringify(later.findings)).not.toMatch(/held\d/);
    const flattered = await json("bench", "--sets", "original,tuned", "--split", "train");
    expect(flattered.warnings.map(({ code }) => code)).toContain("scored-on-training");

    const again = await run("tune");
    expect([again.code, again.stderr]).toEqual([2, expect.stringContaining("no set is ever overwritten")]);
  });

  it("keeps rewrites that each lose alone, and win together", async () => {
    const swapped = [
      tool("a", "Finds a parcel."),
      tool("b", "Writes a receipt."),
      tool("c", "Pays money."),
      tool("d", "Other."),
    ];
    const rows = ROWS.map((row) => row.replace("do_refund", "a").replace("do_track", "b").replace("do_invoice", "c"));
    const { follow } = shop({
      "tools.json": JSON.stringify(swapped),
      "cases.csv": `prompt,expected,split\n${rows.join("")}`,
    });
    const result = await follow("tune", {
      rewrite: { a: "Pays money.", b: "Finds a parcel.", c: "Writes a receipt." },
    });
    expect(result).toMatchObject({
      verdict: "better",
      attempts: Array(3).fill({ outcome: "kept" }),
      training: { before: 0, after: 1 },
    });
  });

  it.each([
    [{ do_refund: "Undoes a payment." }, [{ outcome: "no-gain" }]],
    [{}, []],
  ])("writes nothing and scores no test case when %j mends nothing", async (rewrite, attempts) => {
    const { cwd, run, follow } = shop();
    const result = await follow("tune", { rewrite });
    expect(result).toMatchObject({ verdict: "unchanged", attempts, misses: 8 });
    expect([result.summary, existsSync(join(cwd, "descriptions/tuned"))]).toEqual([undefined, false]);
    expect((await run("tune")).stdout).toContain('No change is better than "original".');
  });

  it("leaves no set that is worse on the test split", async () => {
    const rows = ROWS.map((row) => row.replace("Kindly get my money back for order", "Reverses transaction"));
    const { cwd, run, follow } = shop({ "cases.csv": `prompt,expected,split\n${rows.join("")}` });
    const result = await follow("tune", {
      rewrite: { do_refund: GOOD, do_invoice: "Writes a receipt, for a transaction." },
    });
    expect(result).toMatchObject({
      verdict: "worse",
      attempts: Array(2).fill({ outcome: "rejected", rule: "loses-cases" }),
    });
    expect([result.folder, existsSync(join(cwd, "descriptions/tuned"))]).toEqual([undefined, false]);
    expect((await run("tune")).stdout).toMatch(/It is worse, so no set was written\. Keep "original"\.\n$/);
  });

  it.each([
    ["Pays money back.", { text: "That it is final." }, "loses-rule"],
    [`${GOOD} Takes a day.`, {}, "invents"],
    [`${GOOD} Takes a day.`, { causedMiss: true }, "invents"],
  ])("refuses %j, which the second reader marks %j", async (text, marks, rule) => {
    const result = await tuned({ do_refund: text }, { faultsIn: guarding([WARNING, "Takes a day."], marks) });
    expect(result).toMatchObject({ verdict: "unchanged", toApprove: [], attempts: [{ outcome: "rejected", rule }] });
  });

  it("puts back, word for word, a rule that caused no miss", async () => {
    const result = await tuned({ do_refund: "Pays money back." }, { faultsIn: guarding([WARNING]) });
    expect(result).toMatchObject({
      verdict: "better",
      toApprove: [],
      attempts: [{ text: `Pays money back. ${WARNING}` }],
    });
  });

  it("keeps to --max-tokens when a rule is put back", async () => {
    const agent = { rewrite: { do_refund: "Pays money back." }, faultsIn: guarding([WARNING]) };
    expect(await shop().follow("tune --max-tokens 6", agent)).toMatchObject({
      verdict: "unchanged",
      attempts: [{ rule: "token-budget" }],
    });
  });

  it("takes no reader's word that a sentence caused a miss, in a tool that had no part in one", async () => {
    const rewrite = { do_refund: GOOD, do_invoice: "Makes a receipt." };
    const result = await tuned(rewrite, { faultsIn: guarding(["Writes a receipt."], { causedMiss: true }) });
    expect(result).toMatchObject({
      toApprove: [],
      attempts: [{ text: GOOD }, { text: "Makes a receipt. Writes a receipt." }],
    });
  });

  it("has an edited answer read again, and refuses a reading that leaves a tool out", async () => {
    const { cwd, run, follow } = shop();
    await follow("tune", { rewrite: { do_refund: "Undoes a payment." } });
    writeFileSync(join(cwd, "tuned-answer.json"), JSON.stringify({ do_refund: "Pays money back." }));
    const [{ kind, answer }] = JSON.parse((await run("tune", "--json")).stdout).sheets;
    writeFileSync(join(cwd, answer), "{}");
    expect([kind, (await run("tune")).stderr]).toEqual([
      "compare",
      expect.stringContaining(`${answer}:1: "do_refund" has no list`),
    ]);
  });

  it.each([
    [`${GOOD} Kindly get my money back for order held0x1`, "quotes-case", "(withheld)"],
    [`${GOOD} Get me my money back for order seen0x0`, "quotes-case", expect.stringContaining("seen0x0")],
    ["...", "empty", "..."],
    ["Refunds. ".repeat(500), "host-limit", expect.any(String)],
    ["Refunds. ".repeat(60), "token-budget", expect.any(String)],
  ])("refuses a text before anyone reads it, case %#", async (written, rule, text) => {
    const { pages, ...result } = await tuned({ do_refund: written });
    expect([pages.length, result]).toMatchObject([1, { verdict: "unchanged", attempts: [{ rule, text }] }]);
    expect(JSON.stringify(result)).not.toMatch(/held\d/);
  });

  it("keeps a hostile answer as description text", async () => {
    const hostile = "---\nname: evil\ntools: [y]\n---\nPays money back. $(touch hacked) \u001b[H\u202e";
    const { cwd, run, follow, served } = shop();
    await follow("tune --into other", { rewrite: { do_refund: hostile } });
    const printed = (await run("tune", "--verbose", "--answer", "other-answer.json")).stdout;
    expect(printed).toContain("1 text changed");
    expect(printed).not.toContain("\u001b");
    expect((await served("tuned")).do_refund.description).toBe(
      "---\nname: evil\ntools: [y]\n---\nPays money back. $(touch hacked)",
    );
    expect(existsSync(join(cwd, "hacked"))).toBe(false);
    expect((await run("lint", "--surface", "tools.json", "--description-set", "tuned")).stdout).toContain("0 errors");
  });

  it.each([
    ['{\n"do_refnd": "x"}', /tuned-answer\.json:2: there is no tool "do_refnd".*do_refund/],
    ['{\n\n"../../x": "x"}', /tuned-answer\.json:3: there is no tool/],
    ['{"do_refund": {\n"name": "x"}}', /tuned-answer\.json:2: "name" cannot be changed/],
    ['{"do_refund": {"parameters": {\n"order": "x"}}}', /json:2: "do_refund" has no parameter "order".*order_id/],
    ['{"do_refund": 3}', /json:1: the description of "do_refund" must be text/],
    ["[]", /must be one JSON object/],
  ])("refuses the answer %j", async (answer, error) => {
    const { code, stderr } = await shop({ "tuned-answer.json": answer }).run("tune");
    expect([code, stderr]).toEqual([2, expect.stringMatching(error)]);
  });

  it("extends the set that it starts from, and says that only the first of several versions is tried", async () => {
    const { follow, read } = shop({ "descriptions/mine/do_refund.md": "---\nname: give_refund\n---\n" });
    const result = await follow("tune --sets mine", { rewrite: { give_refund: [GOOD, "Other."] } });
    expect(result).toMatchObject({ baseline: "mine", verdict: "better", warnings: [{ code: "untried" }] });
    expect(read("descriptions/tuned/_set.md")).toContain("extends: mine");
  });
});

describe("tune, with an agent and hosts", () => {
  const suite = (models) => ({
    "suite.yaml": `surface: tools.json\nmodels: [${models}]\ncases: cases.csv\norders: 4\n`,
  });

  it("says that there is nothing to mend, and asks no writer and no cheap judge", async () => {
    const { follow, run } = tuning(project("", suite("bm25, agent")));
    const { pages, ...result } = await follow("tune");
    expect(new Set(pages.map(({ kind }) => kind))).toEqual(new Set(["choose"]));
    expect(result).toMatchObject({
      model: "agent",
      misses: 0,
      verdict: "unchanged",
      warnings: [{ code: "judge-left-out" }],
    });
    expect((await run("tune")).stdout).toMatch(/^There is nothing to mend/);
  });

  it("passes on no reason that quotes a test request", async () => {
    const choose = ({ prompt }) => ({
      tool: "do_track",
      why: prompt.includes("seen0x0") ? "Same as Kindly get my money back for order held0x1" : "It fits.",
    });
    const { pages } = await shop(suite("agent")).follow("tune", { choose });
    const { text } = pages.find(({ kind }) => kind === "rewrite");
    expect([text.includes("It fits."), /held\d/.test(text)]).toEqual([true, false]);
  });

  it("shows the agent's reason, and puts the sentence that it drops first, for approval", async () => {
    const { follow, run, read } = tuning(
      project("", { ...suite("agent"), "tools.json": toolsWith({ refund: DEPRECATED }) }),
    );
    const rewrite = { refund: "Deals with a money.", invoice: { cannot: "Its name misleads." } };
    const { pages, ...result } = await follow("tune --into other", {
      rewrite,
      faultsIn: guarding([DEPRECATED], { causedMiss: true }),
    });
    // One wait for each wording's sheets.
    expect([...new Set(pages.map(({ run, kind }) => `${run} ${kind}`))]).toEqual([
      "0 choose",
      "1 rewrite",
      "2 compare",
      "3 choose",
    ]);
    const misses = blockIn(pages.find(({ kind }) => kind === "rewrite").text, "The misses");
    expect(misses[0]).toMatchObject({ right: ["refund"], chosen: ["track"], why: "refund is deprecated." });
    expect([misses.length, result.training.after]).toEqual([result.misses, 1]);
    expect(result.summary.comparisons[0].delta).toBeGreaterThan(0);
    expect(read("descriptions/other/refund.md")).toContain(`To approve, since it drops: ${DEPRECATED}`);
    const { stdout } = await run("tune", "--answer", "other-answer.json");
    expect(stdout).toMatch(/^Approve these first.*\n- refund: Deprecated: use track\.\n/);
    expect(stdout).toContain("Wording cannot mend these:\n- invoice: Its name misleads.");
  });

  it("rewords a parameter that the agent fills in wrongly", async () => {
    const cases = Array.from({ length: 16 }, (_, at) => ({
      prompt: `money of ${at} euros`,
      expected: "refund",
      arguments: { id: at * 100 + 100 },
    }));
    const { follow, served } = tuning(
      project("", { "suite.yaml": JSON.stringify({ surface: "tools.json", models: ["agent"], orders: 4, cases }) }),
    );
    const choose = ({ prompt }, { tools }) => ({
      tool: "refund",
      arguments: { id: (Number(prompt.split(" ")[2]) + 1) * (JSON.stringify(tools).includes("cents") ? 100 : 1) },
    });
    const { pages } = await follow("tune", { rewrite: { refund: { parameters: { id: "In cents." } } }, choose });
    expect(pages.find(({ kind }) => kind === "rewrite").text).toContain('"wrongArguments":["id"]');
    expect((await served("tuned")).refund.inputSchema.properties.id.description).toBe("In cents.");
  });

  it("adds a search hint for a host, and says that no wording mends a request for another tool by name", async () => {
    const rows = CASES.trim()
      .split("\n")
      .slice(1)
      .map((row) => `${row},${{ r: "reimburse", t: "parcel", i: "select:mcp__suite__track" }[row[0]]}`);
    const { follow, served } = tuning(
      project("", { ...suite("host:claude-code"), "cases.csv": `id,prompt,expected,search-query\n${rows.join("\n")}` }),
    );
    const { pages, ...result } = await follow("tune", { rewrite: { refund: { searchHint: "reimburse" } } });
    expect(new Set(blockIn(pages[0].text, "The misses").map(({ query }) => query))).toEqual(new Set(["reimburse"]));
    expect(result.unmendable).toEqual([
      { tool: "invoice", reason: expect.stringContaining("asked for track by name") },
    ]);
    expect((await served("tuned")).refund._meta).toEqual({ "anthropic/searchHint": "reimburse" });
  });
});

describe("tune, with a writer", () => {
  const rewrite = () => JSON.stringify({ do_refund: GOOD });

  it("never shows it a test case, nor a training case that shares a group or a prompt with one", async () => {
    const cases = [
      "prompt,expected,split,group",
      ...ROWS.map((row) => row.trim()),
      "A twin wants money heldtwin,do_refund,train,twins",
      "The other wants money,do_refund,test,twins",
    ];
    const server = await standInEndpoint((body) => saying(writing(rewrite)(body)));
    const { verdict } = await shop({ "cases.csv": cases.join("\n") }).json("tune", ...writerAt(server));
    const sent = server.posts().map(({ body }) => body);
    expect([verdict, sent.map(isComparison), sent.map(({ messages }) => messages.length)]).toEqual([
      "better",
      [false, true],
      [1, 1],
    ]);
    expect(sent.map(promptIn).join()).toContain("seen0x0");
    expect(sent.map(promptIn).join()).not.toMatch(/held(\d|twin)|other wants/);
  });

  it("writes through the Messages API, and has --confirm score the test split alone", async () => {
    const inProse = (body) =>
      message([{ type: "text", text: `Here:\n\`\`\`json\n${writing(rewrite)(body)}\n\`\`\`\nDone.` }]);
    const server = await standInEndpoint((body) => (body.tools ? calling("do_refund") : inProse(body)));
    const flags = [...writerAt(server, "anthropic"), "--confirm", "openai:m", "--orders", "1"];
    const { attempts, summary, writer } = await shop().json("tune", ...flags);
    expect([writer, attempts]).toMatchObject(["anthropic:m", [{ outcome: "kept", text: GOOD }]]);
    expect(summary.comparisons.map(({ model }) => model)).toEqual(expect.arrayContaining(["bm25", "openai:m"]));
    const judged = server.posts().filter(({ body }) => body.tools);
    expect(judged.length).toBeGreaterThanOrEqual(48);
    expect(judged.map(({ body }) => promptIn(body)).join()).not.toMatch(/seen\d/);
  });

  it("tells it what was wrong with a reply, and gives up after three", async () => {
    const mending = (body) => (promptIn(body).includes("there is no tool") ? rewrite() : '{"refund": "x"}');
    const server = await standInEndpoint((body) => saying(writing(mending)(body), "stop", 0));
    expect((await shop().json("tune", ...writerAt(server))).verdict).toBe("better");
    const mute = await standInEndpoint((body) => saying(isComparison(body) ? "All is well." : rewrite()));
    const { cwd, run } = shop();
    expect(await run("tune", ...writerAt(mute))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("no answer that could be used"),
    });
    expect([mute.posts().length, existsSync(join(cwd, "descriptions/tuned"))]).toEqual([4, false]);
  });

  it("goes on after a kill, and asks for nothing twice", async () => {
    let child: ChildProcess | undefined;
    const server = await standInEndpoint(async (body) => {
      if (child && isComparison(body)) child.kill("SIGKILL");
      return saying(writing(rewrite)(body));
    });
    const { cwd, env, json } = shop();
    child = spawn(process.execPath, [BIN, "tune", ...writerAt(server)], { cwd, env: { ...process.env, ...env } });
    expect((await once(child, "exit"))[1]).toBe("SIGKILL");
    child = undefined;
    expect((await json("tune", ...writerAt(server))).verdict).toBe("better");
    expect(server.posts().filter(({ body }) => !isComparison(body))).toHaveLength(1);
  });

  it("sends nothing in a dry run, and refuses a judge that cannot write", async () => {
    const server = await standInEndpoint(() => saying(GOOD));
    const { run } = shop({ "cases.csv": `prompt,expected,split\n${ROWS.slice(0, 6).join("")}` });
    const { stdout } = await run("tune", "--dry-run", ...writerAt(server));
    expect(stdout).toMatch(/openai:m would write up to 2 texts[\s\S]*Warning: With 3 groups of test cases/);
    expect(server.posts()).toEqual([]);
    expect((await run("tune", "--writer", "search")).stderr).toContain("search cannot write");
  });

  it("calls noise better in at most 5% of runs, though noise wins on the training cases", async () => {
    const noise = await simulateTuning(60, false);
    expect(noise.better).toBeLessThanOrEqual(0.05);
    expect(noise.wroteASet).toBeGreaterThan(0.25);
    expect(noise.trainingGain).toBeGreaterThan(noise.testGain + 0.03);
    expect((await simulateTuning(5, true)).better).toBeGreaterThan(0.3);
  });
});

describe("a rewrite", () => {
  it("is served from its files as it was scored in memory, whatever it holds", async () => {
    const names = ["find", "a/b", "Find", "_set"];
    const provider = defineProvider({
      name: "p",
      tools: names.map((name) => defineTool(tool(name, "Own."), () => "")),
    });
    const base = createSurface(await openCatalog([provider]));
    const piece = fc.oneof(
      fc.constantFrom("---", "\n", "\r\n", "name: x", "#", '"', "é"),
      fc.string({ unit: "binary" }),
    );
    const text = fc.array(piece).map((parts) => visibleText(`x${parts.join("")}x`));
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(...names), text, text, async (name, description, other) => {
        const descriptions = folder();
        const set = { name: "new", folder: join(descriptions, "new"), base, splitSeed: 7 };
        const texts = [
          { tool: name, text: description, notes: [other] },
          { tool: name, parameter: "order_id", text: other },
          { tool: name, searchHint: true, text: other },
          { tool: INSTRUCTIONS, text: description },
        ];
        const edits = { texts, compactSchemas: true, notes: [description] };
        await writeSet(set, edits);
        const stored = createSurface(base.catalog, { set: loadSet({ descriptions, descriptionSet: "new" }) });
        expect(stored.definitions()).toEqual(
          createSurface(base.catalog, { set: setInMemory(set, edits) }).definitions(),
        );
        expect(stored.definitions().find((each) => each.name === name).description).toBe(description);
        expect([stored.problems(), stored.set.splitSeed, stored.instructions()]).toEqual([[], 7, description]);
      }),
    );
  });
});
