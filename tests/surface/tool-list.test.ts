import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { isUserError } from "../../src/base/errors.js";
import { loadSuite } from "../../src/index.js";
import { formatSavedWarnings, parseSavedSurface } from "../../src/surface/saved.js";
import { folder } from "../support/folder.js";
import { tooltrial } from "../support/program.js";

const SHAPES = {
  mcp: (tool) => tool,
  anthropic: ({ inputSchema, ...tool }) => ({ ...tool, input_schema: inputSchema, cache_control: { type: "x" } }),
  responses: ({ inputSchema, ...tool }) => ({ type: "function", ...tool, parameters: inputSchema, strict: true }),
  chat: ({ inputSchema, ...tool }) => ({ type: "function", function: { ...tool, parameters: inputSchema } }),
};
const HOLDERS = [
  (tools) => tools,
  (tools) => ({ model: "m", messages: [], tools }),
  (tools) => ({ model: "m", functions: tools }),
  (tools) => ({ jsonrpc: "2.0", id: 1, result: { tools } }),
  (tools) => ({ custom_id: "1", body: { tools } }),
];
const refund = {
  name: "refund",
  description: "Pays an order back.",
  inputSchema: { type: "object", properties: { order: { type: "string", description: "Its number." } } },
};
const parse = (value) => parseSavedSurface(JSON.stringify(value, null, 1), "t.json");

it("reads any tools alike in every shape and holder", () => {
  const properties = fc.dictionary(fc.stringMatching(/^[a-z]{1,9}$/), fc.constant({ type: "string" }));
  const inputSchema = fc.record({ type: fc.constant("object"), properties });
  const tool = fc.record({ name: fc.string({ minLength: 1 }), description: fc.string(), inputSchema });
  const lists = fc.uniqueArray(tool, { selector: ({ name }) => name });
  fc.assert(
    fc.property(lists, fc.constantFrom(...Object.values(SHAPES)), fc.constantFrom(...HOLDERS), (tools, shape, hold) => {
      const held = hold(tools.map(shape));
      // In a server's response, clients find a schema only under MCP's key.
      const isRefused = held.jsonrpc && shape !== SHAPES.mcp && tools.length > 0;
      expect(parse(held)).toEqual({ tools, ...(isRefused && { schemaless: tools.map(({ name }) => name) }) });
    }),
  );
});

it("reads or refuses any JSON, and never crashes", () => {
  const key = fc.constantFrom("name", "type", "function", "tools", "parameters", "inputSchema", "description");
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(fc.constantFrom(null, 0, "", "function"), fc.array(tie("value"), { maxLength: 2 }), tie("object")),
    object: fc.dictionary(key, tie("value"), { maxKeys: 3 }),
  }));
  fc.assert(
    fc.property(value, (entry) => {
      try {
        return parse([entry]).tools.every((tool) => tool.name && typeof tool.inputSchema === "object");
      } catch (error) {
        return isUserError(error);
      }
    }),
    { numRuns: 500 },
  );
});

it.each(Object.entries(SHAPES))("takes the %s shape as a rival and as a case's own tool", (_name, shape) => {
  const suite = { rivals: [shape(refund)], cases: [{ prompt: "p", expected: "refund", tools: [shape(refund)] }] };
  const { rivals, cases, warnings } = loadSuite(join(folder({ "s.yaml": JSON.stringify(suite) }), "s.yaml"));
  expect([rivals[0].tool, cases[0].tools, warnings]).toEqual([refund, [refund], []]);
});

it.each([
  [[{ type: "web_search" }], /^t\.json:2: tool 1 is the API's own "web_search", and is left out/],
  [[{ type: "bash_20250124", name: "bash" }], /only its name is read/],
  [[{ name: "a", args_schema: {} }], /no parameters, and without "args_schema"/],
  [[{ name: "a", parameters: { x: { type: "string" } } }], /no JSON Schema/],
  [[{ ...refund, input_schema: {} }], /both "inputSchema" and "input_schema"/],
  [[{ name: "a", inputSchema: {}, descripton: "x" }], /Did you mean "description"/],
  [{ tools: [refund], nextCursor: "2" }, /one page of a longer list/],
])("says what it leaves out of %j", (value, warning) => {
  expect(formatSavedWarnings(parse(value))).toEqual([expect.stringMatching(warning)]);
});

it.each([
  [[{ name: "Shop", tools: [refund] }], /t\.json:2: tool 1 \("Shop"\) is a server and not a tool/],
  [[{ name: "a", parameters: [{ name: "x" }] }], /has its parameters as a list under "parameters"/],
  [[{ name: "Shop", command: "node" }], /is a server and not a tool/],
  [{ mcpServers: { shop: { command: "node" } } }, /lists servers and not tools.*--mcp-config/],
  [{ jsonrpc: "2.0", error: { code: 1 } }, /this response is an error/],
  [{ tools: [{ functionDeclarations: [] }] }, /has no "name", only "functionDeclarations"/],
  [{ result: { prompts: [] } }, /no "tools" list here, only "prompts"/],
])("refuses %j", (value, message) => {
  expect(() => parse(value)).toThrow(message);
});

describe("the program", () => {
  const cwd = folder({
    "mcp.json": JSON.stringify([refund]),
    "request.json": `\`\`\`json\n${JSON.stringify({ tools: [SHAPES.chat(refund), { type: "file_search" }] })}\n\`\`\``,
    "s.yaml":
      "sets: [{ name: a, surface: request.json }]\nmodels: bm25\ncases: [{ prompt: Pay back, expected: refund }]",
  });

  it.each([
    [["diff", "mcp.json", "request.json"]],
    [["lint", "--surface", "request.json"]],
    [["lint", "s.yaml"]],
    [["bench", "s.yaml"]],
    [["--print-surface", "--surface", "request.json"]],
  ])("reads a request and says what it left out, in %j", async (args) => {
    const { code, stdout, stderr } = await tooltrial(args, { cwd, env: { TOOLTRIAL_CACHE: folder() } });
    expect([code, stdout + stderr]).toEqual([0, expect.stringMatching(/request\.json:2\b.*"file_search"/s)]);
  });

  it("writes a request's parameters into a new set", async () => {
    const { stderr } = await tooltrial(["init", "--surface", "request.json", "--out", "new"], { cwd });
    expect(stderr).toContain('"file_search"');
    expect(JSON.parse(readFileSync(join(cwd, "new/surface.json"), "utf8")).tools).toMatchObject([refund]);
  });
});
