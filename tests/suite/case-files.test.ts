import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { evaluate, loadSuite, openJudge } from "../../src/index.js";
import { folder } from "../support/folder.js";
import { tooltrial } from "../support/program.js";

const suiteOf = (file, content) => loadSuite(join(folder({ "s.yaml": `cases: ${file}`, [file]: content }), "s.yaml"));
const pairs = ({ cases }) => cases.map(({ prompt, expected }) => [prompt, ...expected]);
const said = ({ warnings }) => warnings.map(({ message }) => message.replace(/^.*[\\/](?=\w+\.\w+:)/, ""));

describe("cases from other projects", () => {
  it("read alike under any of their names, in any format", () => {
    const formats = {
      "c.csv": (rows) => stringify(rows, { header: true }),
      "list.json": (rows) => JSON.stringify(rows, null, 2),
      "wrapped.json": (rows) => JSON.stringify({ examples: rows }),
      "lines.json": (rows) => rows.map((row) => JSON.stringify(row)).join("\n"),
      "wrapped.jsonl": (rows) => JSON.stringify({ cases: rows }, null, 2),
      "c.yaml": (rows) => `tests:\n${rows.map((row) => `- ${JSON.stringify(row)}`).join("\n")}`,
    };
    fc.assert(
      fc.property(
        fc.constantFrom("prompt", "Question", "user_query", "input", "Test Prompt"),
        fc.constantFrom("expected", "expectedTools", "Expected Tool", "tool_name", "label"),
        fc.constantFrom(...Object.entries(formats)),
        fc.array(fc.stringMatching(/^[A-Z][a-z ,"]{0,20}\?$/), { minLength: 1, maxLength: 4 }),
        (promptKey, answerKey, [file, write], prompts) => {
          const suite = suiteOf(file, write(prompts.map((prompt) => ({ [answerKey]: "t", [promptKey]: prompt }))));
          expect([pairs(suite), suite.warnings]).toEqual([prompts.map((prompt) => [prompt, "t"]), []]);
        },
      ),
    );
  });

  it.each([
    ["c.csv", "query,prompt,tool,expected\nq,p,u,t\n", ['"query" is ignored', '"tool" is ignored']],
    ["c.csv", "Question,Answer\nprompt,expected\np,t\n", []],
    ["c.csv", "task,query,expected_tool,answer\nx,p,t,Sunny\n", ['"task" is ignored', '"answer" is ignored']],
    ["c.csv", ",prompt,expected,notes,x-by,unused\n0,p,t,n,me,\n", ['c.csv:2: the key "column 1" is ignored']],
    ["c.csv", "prompt,expected,prompt_id,batch\np,t,1,2\n", ['"prompt_id" is ignored', '"batch" is ignored']],
    [
      "c.yaml",
      "- { prompt: p, expected: t, args: { a: 1 } }",
      ['c.yaml:1: the key "args" is ignored. Did you mean "arguments"?'],
    ],
    ["c.json", '{"rev":2,"items":[{"query":"p","tool":"t"}]}', ['under "items" are read, and not "rev"']],
    ["c.json", '[{"input":"p","expectedToolCalls":[{"name":"t","score":1}]}]', ['"score" in "expected" is ignored']],
  ])("prefer our names, and say what is ignored in %s (%#)", (file, content, warnings) => {
    const suite = suiteOf(file, content);
    expect([pairs(suite), said(suite)]).toEqual([[["p", "t"]], warnings.map((each) => expect.stringContaining(each))]);
  });

  it.each([
    ["c.csv", "query,question,tool\na,b,t\n", /c\.csv:1: any of "query", "question" could be "prompt", among .*"tool"/],
    ["c.csv", "Frage;Werkzeug\na;t\n", /c\.csv:1: .*This row has "Frage", "Werkzeug"/],
    ["c.json", '[\n{"q":"a","fn":"t"}]', /c\.json:2: this case has no "prompt"\. It fills in "q", "fn"/],
    ["c.json", '{"train":[{"query":"a"}],"test":[{"query":"b"}]}', /each of "train", "test" holds cases/],
    ["c.csv", "prompt,expected,Gruop\np,t,g\n", /c\.csv:2: a case has no key "Gruop"\. Did you mean "group"\?/],
    ["c.csv", "prompt,expected,split\np,t,dev\n", /c\.csv:2: "split" must be train or test.*"x-split"/],
    ["c.json", '{"meta":1,"rows":2}', /Its keys are "meta", "rows"/],
    ["c.yaml", "tests:\n- { vars: { city: Oslo } }", /this is a promptfoo config/],
  ])("are refused with what was found in %s (%#)", (file, content, message) => {
    expect(() => suiteOf(file, content)).toThrow(message);
  });
});

it("warns of an unknown key once a file, and of no more than 20", () => {
  const lines = (keyOf) => Array.from({ length: 50 }, (_, at) => `{"prompt":"p","expected":"t","${keyOf(at)}":1}`);
  expect(said(suiteOf("c.jsonl", lines(() => "why").join("\n")))).toEqual(['c.jsonl:1: the key "why" is ignored.']);
  const many = said(suiteOf("c.jsonl", lines((at) => `key${at}`).join("\n")));
  expect(many.slice(20)).toEqual([expect.stringContaining("c.jsonl:21: more is ignored")]);
});

it("refuses a misspelt key in cases that are given in memory", async () => {
  const surfaces = [{ name: "a", tools: [{ name: "t", inputSchema: { type: "object" } }] }];
  const cases = [{ prompt: "p", expected: "t", grop: "g", place: { file: "mine" } }];
  await expect(evaluate({ surfaces, cases, judge: await openJudge("bm25") })).rejects.toThrow(
    'mine: a case has no key "grop". Did you mean "group"?',
  );
});

it.each([
  ['prompt,expected\nfine,a\n"Cut a plank,saw\nIs it 6",measure\n', ["c.csv:3"]],
  ['expected;prompt\nsaw;"Cut a plank\nmeasure;Is it 6"\n', ["c.csv:2"]],
  ['id,prompt,expected\n1,"Cut it, please,saw\n2,Is it 6",measure\n', ["c.csv:2"]],
  ['prompt,expected\n"Dear Ann,\nplease cut it, and soon.\nThanks, Bo",saw\n', []],
  ['prompt,expected\nCut it,"saw\naxe"\n', []],
])("tells a quote that swallows rows from a cell of several lines (%#)", (csv, places) => {
  expect(said(suiteOf("c.csv", csv))).toEqual(places.map((place) => expect.stringContaining(`${place}: a quote`)));
});

it.each([
  ["p.yaml", "prompts: [a.txt]\nproviders: [echo]", /a promptfoo config, and no suite.*"cases: \[\{ prompt/],
  ["c.yaml", "- { prompt: p, expected: t }", /a file of cases, and no suite.*"cases: c\.yaml"/],
  ["c.csv", "prompt,expected\np,t", /a file of cases, and no suite/],
  ["s.yaml", "tests: [{ prompt: p, expected: t }]", /Rename "tests"/],
  ["t.json", '{"tools":[{"name":"t"}]}', /a list of tools, and no suite.*"surface: t\.json"/],
  ["h.json", '{"mcpServers":{}}', /a host's config, and no suite/],
])("says what %s is when it is given as a suite (%#)", (file, content, message) => {
  expect(() => loadSuite(join(folder({ [file]: content }), file))).toThrow(message);
});

it("runs a suite whose files hold things that have no effect, and prints each", async () => {
  const cwd = folder({
    "t.json": JSON.stringify([{ name: "saw", description: "Cuts wood.", inputSchema: { properties: { size: {} } } }]),
    "r.json": JSON.stringify([{ name: "axe", description: "Splits logs." }]),
    "descriptions/new/saw.md": '---\nparameters: { size: { description: "" } }\n---\nCuts planks.',
    "c.csv": "Tool,Question,Owner\nsaw,Cut a plank,g\n",
    "empty.csv": "prompt,expected\n",
    "s.yaml": `surface: t.json
sets: [original, new]
model: search
models: bm25
rivals: [{ surface: r.json, comment: mine }]
cases: [c.csv, empty.csv]`,
  });
  const { code, stdout, stderr } = await tooltrial(["bench", "s.yaml", "--model", "bm25"], { cwd });
  const printed = (stdout + stderr).replace(/\s+/g, " ");
  expect(code).toBe(0);
  expect(printed).toContain('saw.md:2: "parameters.size.description" is blank, and a blank keeps the server\'s text');
  expect(printed).toContain('c.csv:2: the key "Owner" is ignored.');
  expect(printed).toContain('s.yaml:3: the key "model" is ignored');
  expect(printed).toContain('s.yaml:5: the key "comment" is ignored. Choose from');
  expect(printed).toContain("s.yaml:6: there are no cases in empty.csv");
});

it("takes the name of an expected call and not its id, and says that a list is no sequence", () => {
  const calls = [
    { id: "call_1", name: "a" },
    { id: "call_2", function: { name: "b" } },
  ];
  const suite = suiteOf("c.json", JSON.stringify([{ query: "p", expectedToolCalls: calls }]));
  expect(pairs(suite)).toEqual([["p", "a", "b"]]);
  expect(suite.warnings.map(({ code }) => code)).toContain("any-of-several");
});

it("finds an open quote above a row with several answers", () => {
  const suite = suiteOf("c.csv", 'id,prompt,expected\n1,"Will it rain,天気; mail\n2,Is it 27",book\n');
  expect(said(suite)).toEqual([expect.stringContaining("c.csv:2: a quote here")]);
});

it("refuses a case's tool that holds itself", () => {
  const circle = "- { prompt: a, expected: a, tools: [{ name: a, inputSchema: &s { properties: { a: *s } } }] }";
  expect(() => suiteOf("c.yaml", circle)).toThrow("nested more than 200 levels");
});
