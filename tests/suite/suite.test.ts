import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { loadSuite } from "../../src/suite/load.js";
import { folder } from "../support/folder.js";

const load = (files, overrides = {}) => loadSuite(join(folder(files), "s.yaml"), overrides);
const casesOf = (file, content) =>
  load({ "s.yaml": `cases: ${file}`, [file]: content }).cases.map(({ place: _place, ...rest }) => rest);
const ONE_CASE = "cases: [{ prompt: p, expected: t }]\n";

describe("cases", () => {
  const clean = [
    { id: "a", group: "g", namedGroup: "g", prompt: "Where is café, exactly?", messages: [], expected: ["x", "y"] },
    { id: "b", group: "b", prompt: "Hello", messages: [], expected: ["none"] },
  ];
  const csv = 'id,group,prompt,expected,why\na,g,"Where is café, exactly?",x|y,ignored\nb,,Hello,none,\n';
  const records = [
    { id: "a", group: "g", prompt: "Where is café, exactly?", expected: ["x", "y"], why: 1 },
    { id: "b", prompt: "Hello", expected: "none" },
  ];

  it.each([
    ["c.csv", csv],
    ["c.csv", Buffer.from(`\ufeff${csv.replaceAll("\n", "\r\n")}`, "utf16le")],
    ["c.csv", "My cases;;;\n\nID;Group; Prompt ;EXPECTED\na;g;Where is café, exactly?;x, y\n;;;\nb;;Hello;None\n"],
    ["c.tsv", 'id\tgroup\tprompt\texpected\na\tg\tWhere is café, exactly?\t"[""x"",""y""]"\nb\t\tHello\tnone\n'],
    ["c.jsonl", `\ufeff${records.map((record) => JSON.stringify(record)).join("\r\n\r\n")}`],
    ["c.jsonl", `\`\`\`json\n${JSON.stringify(records, null, 2)}\n\`\`\`\n`],
    ["c.json", JSON.stringify({ cases: records }, null, 2)],
    ["c.yaml", records.map((record) => `- ${JSON.stringify(record)}\n`).join("")],
  ])("read the same from %s (%#)", (file, content) => expect(casesOf(file, content)).toEqual(clean));

  it("keep any prompt through CSV and JSON Lines", () => {
    const prompt = fc
      .array(fc.oneof(fc.string(), fc.constantFrom('"', ",", ";", "\n")))
      .map((parts) => `a${parts.join("")}z`);
    fc.assert(
      fc.property(fc.array(prompt, { minLength: 1 }), fc.constantFrom(",", ";", "\t"), (prompts, delimiter) => {
        const rows = prompts.map((each) => ({ prompt: each, expected: "t" }));
        const fromCsv = casesOf("c.csv", stringify(rows, { header: true, delimiter }));
        expect(fromCsv.map((each) => each.prompt)).toEqual(prompts);
        expect(casesOf("c.jsonl", rows.map((row) => JSON.stringify(row)).join("\n"))).toEqual(fromCsv);
      }),
      { numRuns: 30 },
    );
  });

  it("share a group when they ask the same question", () => {
    const groups = casesOf("c.csv", "prompt,expected\nsame,t\nother,t\nsame,t\n").map(({ group }) => group);
    expect(groups).toEqual(["case-1", "case-2", "case-1"]);
  });

  it.each([
    ["c.csv", 'prompt,expected\n"two\nlines",t\np,\n', /c\.csv:4: this case has no answer/],
    ["c.csv", "prompt,winner\np,t\n", /c\.csv:1: there is no column "expected".*has "prompt", "winner"/],
    ["c.csv", "id,prompt,expected\na,p,t\na,q,t\n", /c\.csv:3: the id "a" is also used at .*c\.csv:2/],
    ["c.csv", "prompt,expected\n", /s\.yaml:1: there are no cases/],
    ["c.jsonl", '{"prompt":"p","expected":"t"}\n\n{"prompt":', /c\.jsonl:3: not valid JSON/],
    ["c.json", '[\n{"prompt":"p","expected":"t"},\n{"prompt":"q"}\n]', /c\.json:3: this case has no answer/],
    ["c.yaml", "- { prompt: p, expected: t }\n- { expected: t }", /c\.yaml:2: this case has no "prompt"/],
    ["c.yaml", "- { prompt: p, expected: t, relevant: [f] }", /not both/],
    ["c.yaml", "- { prompt: p, expected: t, messages: [hi] }", /"messages" must list/],
    ["c.xlsx", "PK", /Save it as \.csv/],
  ])("in %s are refused with the line (%#)", (file, content, message) => {
    expect(() => casesOf(file, content)).toThrow(message);
  });
});

describe("a suite", () => {
  it("has the documented defaults", () => {
    expect(load({ "s.yaml": ONE_CASE })).toMatchObject({
      name: "s",
      sets: [{ name: "original" }],
      models: [{ reference: "small" }],
      k: [1, 3, 5],
      orders: 4,
      metric: "recall@1",
      margin: 0.02,
    });
  });

  it("lets --sets choose among its entries and add others", () => {
    const files = { "s.yaml": `${ONE_CASE}sets: [a, { name: base, surface: old.json }]` };
    expect(load(files, { sets: ["base", "b"] }).sets).toMatchObject([
      { name: "base", surface: "old.json" },
      { name: "b" },
    ]);
  });

  it("finds a root inside an installed package", () => {
    const root = folder({ "node_modules/pkg/lib/a.js": "", "bench/s.yaml": `${ONE_CASE}root: npm:pkg/lib` });
    expect(loadSuite(join(root, "bench/s.yaml")).source.root).toBe(join(root, "node_modules/pkg/lib"));
  });

  it.each([
    ["order: 8", /s\.yaml:2: a suite has no key "order"\. Did you mean "orders"/],
    ["orders: 0", /s\.yaml:2: "orders" must be >= 1\. .*1 to 100/],
    ["view: wide", /s\.yaml:2: "view" .*full, compact or names/],
    ["k:\n  - 1\n  - two", /s\.yaml:4: "k" has a value of the wrong kind/],
    ["sets: [a, a]", /s\.yaml:2: the set "a" is named twice/],
    ["server: node server.js", /s\.yaml:2: .*\[node, server\.js\]/],
    ["items: { search: { pattern: '(' } }", /s\.yaml:2: Invalid regular expression/],
    ["root: nowhere", /s\.yaml:2: the root "nowhere" does not exist/],
  ])("with %j is refused with the line and the remedy", (line, message) => {
    expect(() => load({ "s.yaml": ONE_CASE + line })).toThrow(message);
  });

  it("warns of a key that it ignores", () => {
    expect(load({ "s.yaml": `${ONE_CASE}maintainer: us` }).warnings).toMatchObject([{ code: "unknown-key" }]);
  });
});

it("has a valid schema, which no run checks", () => {
  const schema = JSON.parse(readFileSync(new URL("../../schemas/suite.schema.json", import.meta.url), "utf8"));
  expect(new Ajv({ strict: false }).validateSchema(schema)).toBe(true);
});
