// What lint and the readers of cases meet in other projects' files.

import { join } from "node:path";
import { expect, it } from "vitest";
import { lintSurface, loadSuite } from "../../src/index.js";
import { folder } from "../support/folder.js";

const tool = (name, description, properties = {}) => ({
  name,
  description,
  inputSchema: { type: "object", properties },
});
const lint = (...tools) => lintSurface({ surface: join(folder({ "t.json": JSON.stringify(tools) }), "t.json") });
const PAGE = { page: { type: "integer", description: "Which page." } };

it.each([
  ["To change one, use the ship_crate_* tools.", []],
  ["To change one, use the ship_<verb> tools.", []],
  ["For the sum, use `crate_total_weight`.", []],
  ["To change one, use ship_crate_move.", ["absent-tool"]],
  ["Pass the `after` parameter.", ["absent-parameter"]],
  ['Example: ship_find(page=1, sort="a=b")', ["absent-parameter"]],
  ['Example: ship_find(page=1), or other_find(sort="a").', []],
  ["Give an id as the `weight` parameter of ship_crate_add.", []],
])("finds in %j the rules %j", async (text, rules) => {
  const { findings } = await lint(
    tool("ship_find", `Finds crates. ${text}`, PAGE),
    tool("ship_crate_add", "Loads one, by weight.", { weight: { type: "number" } }),
  );
  expect(findings.map(({ rule }) => rule)).toEqual(rules);
});

it.each([
  [{ description: "Must be one of 5, 10 or 20." }, 1],
  [{ description: "Valid values: `sea`, `air`." }, 1],
  [{ description: "Valid values: sea, air.", enum: ["sea", "air"] }, 0],
  [{ description: "One of the crates or boxes that were listed." }, 0],
])("finds values in the prose of %j %i times", async (mode, times) => {
  const { findings } = await lint(tool("ship", "Ships.", { mode: { type: "string", ...mode } }));
  expect(findings.map(({ rule }) => rule)).toEqual(Array(times).fill("values-in-prose"));
});

it("refuses parameters that are a list, once", async () => {
  const listed = { name: "ship", arguments: [{ name: "crate", type: "string" }] };
  await expect(lint(listed, { ...listed, name: "sink" })).rejects.toThrow(
    'has its parameters as a list under "arguments"',
  );
});

const casesOf = (name, text) =>
  loadSuite(join(folder({ [name]: text, "suite.yaml": `surface: t.json\ncases: ${name}` }), "suite.yaml"));
const SHIPS = { prompt: "Send it", expected: ["ship"], arguments: { crate: 3 } };
const EARLIER = [
  { role: "user", content: "Hello" },
  { role: "assistant", content: "Hi" },
];

it.each([
  [
    {
      messages: [...EARLIER, { role: "user", type: "message", content: "Send it" }],
      expectedCall: [{ functionName: "ship", arguments: { crate: 3 } }],
    },
    { ...SHIPS, messages: EARLIER },
  ],
  [{ query: "Send it", expected_tool_use: [{ tool_name: "ship", tool_input: { crate: 3 } }] }, SHIPS],
  [{ query: "Send it", expected_tool_calls: [{ tool: "ship", params: { crate: 3 } }] }, SHIPS],
  [{ prompt: "Send it", expected: [{ function: { name: "ship", arguments: '{"crate":3}' } }] }, SHIPS],
  [
    { query: "Send it", expected_tool_calls: [{ name: "ship", args: {} }] },
    { expected: ["ship"], arguments: undefined },
  ],
  [{ query: "Hello", expected_tool_use: [] }, { expected: ["none"] }],
])("reads %j", (given, wanted) => {
  expect(casesOf("c.json", JSON.stringify({ evals: [given] }))).toMatchObject({ cases: [wanted], warnings: [] });
});

it("reads calls in a spreadsheet's cell too", () => {
  const { cases } = casesOf(
    "c.csv",
    'query,expected_tool_calls\nSend it,"[{""name"":""ship"",""args"":{""crate"":3}}]"\nHello,[]\n',
  );
  expect(cases).toMatchObject([SHIPS, { expected: ["none"] }]);
});
