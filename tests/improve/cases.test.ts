import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { appendCases } from "../../src/suite/append-cases.js";
import { readCaseFile } from "../../src/suite/case-files.js";
import { toCases } from "../../src/suite/cases.js";
import { saying, standInEndpoint } from "../support/endpoint.js";
import { folder } from "../support/folder.js";
import { compared } from "../support/improving.js";
import { inProcess } from "../support/in-process.js";
import { BIN, REPO, tooltrial } from "../support/program.js";
import { PLANTED, SHOP } from "../support/shop.js";

function shop(files = {}) {
  const cwd = folder({ ...SHOP, "suite.yaml": `${SHOP["suite.yaml"]}sets: [original, greedy]\n`, ...files });
  const env = { TOOLTRIAL_CACHE: join(cwd, "cache"), OPENAI_API_KEY: "" };
  const run = (...args) => inProcess(["cases", ...args], { cwd, env });
  return { cwd, run, read: (file) => readFileSync(join(cwd, file), "utf8") };
}
const casesIn = (file) => toCases(readCaseFile(file, []));
const WORDING = new RegExp(`${PLANTED}|Finds a parcel|Returns money|The number that|Shows tax`);

describe("cases", () => {
  it("writes a brief without any wording, then adds what is fit of the answer, once", async () => {
    const { cwd, run, read } = shop();
    expect((await run()).stdout).toContain("Follow cases-brief.md");
    expect(read("cases-brief.md")).toContain("`refund(id?: string)`");
    expect(read("cases-brief.md")).not.toMatch(WORDING);

    const rows = [
      "group,prompt,expected",
      "a,Give me my cash,refund",
      "a,=Cash please,refund",
      "b,where is my  parcel?,track",
      "c,Call the `invoice` tool,invoice",
      "d,Cancel it all,cancel",
      "e,Tell me a joke,none",
    ];
    writeFileSync(join(cwd, "cases-answer.csv"), rows.join("\n"));
    const { added, dropped } = JSON.parse((await run("--json")).stdout);
    expect(dropped).toMatchObject([
      { reason: "repeat", place: "cases-answer.csv:4" },
      { reason: "quotes-name" },
      { reason: "unknown-tool" },
    ]);
    const stored = casesIn(join(cwd, "cases.csv")).slice(12);
    expect(stored.map(({ prompt }) => prompt)).toEqual(["Give me my cash", "=Cash please", "Tell me a joke"]);
    expect(stored.map(({ id }) => id)).toEqual(added.map(() => expect.stringMatching(/^model-labelled-/)));
    expect(stored.map(({ group }) => group === stored[0].group)).toEqual([true, true, false]);
    expect(read("cases.csv")).toContain(SHOP["cases.csv"].replace(/.*\n/, ""));

    const reviewed = read("cases.csv").replace("Tell me a joke", "Tell me jokes");
    writeFileSync(join(cwd, "cases.csv"), reviewed);
    expect((await run()).stdout).toContain("Follow cases-brief.md");
    expect((await run("--answer", "cases-answer-taken.csv")).stdout).toContain("Nothing was added");
    expect(read("cases.csv")).toBe(reviewed);
  });

  it("puts a paraphrase in the group of the case that it repeats, or drops it, and names columns that it leaves", async () => {
    const { run } = shop({
      "cases.csv": "prompt,expected,group\nWhere is it,track,mine\nPay me,refund,\n",
      "cases-answer.csv":
        "group,prompt,expected,split\na,Find it,track,test\na,Where is it,track\nb,Cash,refund\nb,Pay me,refund",
    });
    expect(JSON.parse((await run("--json")).stdout)).toMatchObject({
      added: [{ prompt: "Find it", group: "mine" }],
      warnings: [{ message: expect.stringMatching(/cases-answer.csv:2: .* not "split"/) }],
    });
  });

  it("reads a reply's list without its marks and its talk", async () => {
    const reply =
      "Sure! Here are some.\n10:30 came and went | 3.5 kg is lost\n**Request 2:** Cash please\n3. Say what the person wants done.\nAsk for more!";
    const server = await standInEndpoint(() => saying(reply));
    const { added } = JSON.parse(
      (await shop().run("--writer", "openai:m", "--base-url", server.baseUrl, "--json")).stdout,
    );
    expect(added.map(({ prompt }) => prompt)).toEqual(["10:30 came and went", "3.5 kg is lost", "Cash please"]);
  });

  it("asks a writer for each tool, for pairs and for no tool, and shows it no wording and no case", async () => {
    let count = 0;
    const server = await standInEndpoint(() => saying(`Sure:\n1. "Task ${++count}" | Job ${count}\n2. Same again`));
    const alike = { "tools.json": SHOP["tools.json"].replace("Shows tax.", "Shows tax. A parcel needs one.") };
    const { stdout } = await shop(alike).run("--writer", "openai:m", "--base-url", server.baseUrl, "--json");
    const { added, dropped } = JSON.parse(stdout);
    const sent = JSON.stringify(server.posts().map(({ body }) => body));
    for (const aim of ["one detail makes", "a job for the assistant's own shell", "settle an optional parameter"])
      expect(sent).toContain(aim);
    expect(sent).not.toMatch(WORDING);
    expect(sent).not.toContain("I want my money back");
    expect(new Set(added.flatMap(({ expected }) => expected))).toEqual(new Set(["refund", "track", "invoice", "none"]));
    const groupOf = (prompt) => added.find((each) => each.prompt === prompt).group;
    expect([groupOf("Job 1") === groupOf("Task 1"), groupOf("Job 1") === groupOf("Job 2")]).toEqual([true, false]);
    // The lists for the three tools' arguments have no paraphrases.
    expect([added.length, dropped.length]).toEqual([2 * count + 1 - 3, count - 1]);
  });

  it("takes the arguments that a request settles, from a writer or a brief, unless the tool lacks them", async () => {
    const server = await standInEndpoint((body) =>
      saying(
        /track.*settle an optional/s.test(body.messages[0].content)
          ? '1. Seven of them | `{"id": "7"}`\n2. Red ones | {"hue": 1}'
          : "1. Same",
      ),
    );
    const written = shop();
    const { dropped } = JSON.parse(
      (await written.run("--writer", "openai:m", "--base-url", server.baseUrl, "--json")).stdout,
    );
    const briefed = shop({ "cases-answer.csv": 'prompt,expected,arguments\nSeven of them,track,"{""id"":""7""}"\n' });
    await briefed.run();
    for (const { cwd } of [written, briefed]) {
      const withArguments = casesIn(join(cwd, "cases.csv")).filter((each) => each.arguments);
      expect(withArguments).toMatchObject([{ prompt: "Seven of them", expected: ["track"], arguments: { id: "7" } }]);
    }
    expect(dropped).toContainEqual({ prompt: "Red ones", reason: "unknown-parameter" });
  });

  it("refuses a suite with no file of cases", async () => {
    const inline = "surface: tools.json\nmodels: [bm25]\ncases:\n  - { prompt: Hello, expected: track }\n";
    const { code, stderr } = await shop({ "suite.yaml": inline }).run();
    expect([code, stderr]).toEqual([2, expect.stringContaining("there is no file to add cases to")]);
  });
});

describe("adding cases", () => {
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
  const FILES = [
    ["a.csv", "id,prompt,expected,group\n1,Old one,track,g"],
    ["a.csv", "\ufeffMy cases\r\n\r\nPrompt;Expected;Group\r\nOld one;track;g\r\n"],
    ["a.tsv", utf16("prompt\texpected\tgroup\r\nOld one\ttrack\tg\r\n")],
    ["a.csv", 'prompt,expected,notes\r\nOld one,track,"two\nlines"\r\n'],
    ["a.yaml", "cases:\n  -\n    prompt: Old one\n    expected: track\n"],
    ["a.jsonl", '{"prompt":"Old one","expected":"track"}'],
    ["a.yaml", "# Mine\n- prompt: Old one\n  expected: track\n"],
  ];

  it.each(FILES)("keeps every byte of %s, and reads back any request", async (name, content) => {
    const prompt = fc.string({ unit: fc.constantFrom(..."aé=,;\t\"'\n#:|漢 ") }).map((text) => `=${text}x`);
    await fc.assert(
      fc.asyncProperty(prompt, async (text) => {
        const file = join(folder({ [name]: content }), name);
        await appendCases(file, [{ id: "n", group: "new", prompt: text, expected: ["a", "b"], notes: "" }]);
        expect(casesIn(file)).toMatchObject([{ prompt: "Old one" }, { prompt: text, expected: ["a", "b"] }]);
        const [was, now] = [Buffer.from(content), readFileSync(file)];
        const lastRow = was.subarray(was.indexOf("O"));
        expect(now.includes(lastRow)).toBe(true);
        expect(now.subarray(0, 8)).toEqual(was.subarray(0, 8));
      }),
      { numRuns: 25 },
    );
  });

  const added = (prompt) => [{ id: "n", group: "new", prompt, expected: ["a"], notes: "" }];
  const OLD = '{"prompt":"Old one","expected":"track"}';

  it.each([`[\n  ${OLD}\n]\n`, OLD, `{"name":"x","cases":[${OLD}]}`])("keeps the JSON %j valid", async (content) => {
    const file = join(folder({ "a.json": content }), "a.json");
    await appendCases(file, added("New one"));
    expect(JSON.stringify(JSON.parse(readFileSync(file, "utf8")))).toContain(`[${OLD},{`);
    expect(casesIn(file).map(({ prompt }) => prompt)).toEqual(["Old one", "New one"]);
  });

  it.each(["[]\n", "cases: []"])("fills the empty YAML %j", async (content) => {
    const file = join(folder({ "a.yaml": content }), "a.yaml");
    await appendCases(file, added("New one"));
    expect(casesIn(file)).toMatchObject([{ prompt: "New one" }]);
  });

  it.each([
    ["a.yaml", Buffer.from(`[${OLD}]`), "without changing it"],
    ["a.csv", Buffer.from("prompt,expected\nLe café est prêt,track\n", "latin1"), "a.csv:2: this is not valid UTF-8"],
  ])("leaves %s alone when it cannot add to it", async (name, content, error) => {
    const file = join(folder({ [name]: content }), name);
    await expect(appendCases(file, added("To Łódź"))).rejects.toThrow(error);
    expect(readFileSync(file)).toEqual(content);
  });
});

it("takes a reference server from init to a tuned set, served, in five commands", async () => {
  const cwd = folder();
  const memory = [process.execPath, join(REPO, "node_modules/@modelcontextprotocol/server-memory/dist/index.js")];
  const better = "Fetches what is remembered: the whole zebra.";
  let count = 0;
  const server = await standInEndpoint(({ messages }) => {
    const asked = messages.at(-1).content;
    if (asked.startsWith("# Reword")) return saying(JSON.stringify({ read_graph: better }), "stop", 0);
    if (asked.startsWith("# Compare")) return saying(compared(asked), "stop", 0);
    const word = /(should call|which only) `read_graph`/.test(asked) ? "zebra" : "thing";
    return saying(Array.from({ length: 7 }, () => `Get the ${word} numbered ${++count}`).join("\n"));
  });
  const writer = ["--writer", "openai:m", "--base-url", server.baseUrl];
  const env = { TOOLTRIAL_CACHE: join(cwd, "cache"), OPENAI_API_KEY: "" };
  const run = async (...args) => {
    const { code, stdout, stderr } = await tooltrial(args, { cwd, env });
    expect(code, stderr).toBe(0);
    return stdout;
  };
  await run("init", "--", ...memory);
  await run("cases");
  expect(readdirSync(cwd).filter((file) => file.includes("brief"))).toEqual(["cases-brief.md"]);
  await run("cases", ...writer);
  await run("bench", "--sets", "original", "--model", "bm25");
  expect(await run("tune", "--model", "bm25", ...writer)).toContain("--description-set tuned");

  const client = new Client({ name: "test", version: "1" });
  const args = [BIN, "--description-set", "tuned", "--", ...memory];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, stderr: "ignore" }));
  const { tools } = await client.listTools().finally(() => client.close());
  expect(tools.find(({ name }) => name === "read_graph").description).toBe(better);
});
