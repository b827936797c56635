import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, it } from "vitest";
import { openCatalog } from "../../src/catalog/catalog.js";
import { defineProvider, defineTool } from "../../src/catalog/define.js";
import { resultText } from "../../src/catalog/results.js";
import { withSet } from "../../src/mcp/with-set.js";
import { loadSet } from "../../src/surface/load-set.js";
import { rewordParameters } from "../../src/surface/parameters.js";
import { createSurface, formatProblem } from "../../src/surface/surface.js";
import { folder } from "../support/folder.js";
import { tooltrial } from "../support/program.js";

const schemaOf = (required) => ({
  type: "object",
  properties: {
    tenant: { type: "string", description: "Long." },
    retry: { $ref: "#/$defs/Retry" },
    filter: { type: "object", properties: { field: { type: "string" }, debug: { type: "boolean" } } },
  },
  required,
  $defs: { Retry: { type: "integer" } },
});

async function surfaceOf(files) {
  const tool = (name, required) =>
    defineTool({ name, description: "Own.", inputSchema: schemaOf(required) }, (args) => JSON.stringify(args));
  const provider = defineProvider({ name: "p", tools: [tool("free", []), tool("strict", ["tenant"])] });
  const matter = Object.entries(files).map(([file, keys]) => [`${file}.md`, `---\n${keys}\n---\n`]);
  const set = loadSet({ descriptions: folder(Object.fromEntries(matter)), descriptionSet: "a" });
  const surface = createSurface(await openCatalog([provider]), { set });
  const [free, strict] = surface.definitions().map(({ inputSchema }) => inputSchema);
  return { surface, free, strict, problems: surface.problems().map(formatProblem) };
}

it("hides a parameter with the definitions that only it used, and still applies its default", async () => {
  const keys = "parameters: { retry: { hidden: true, default: 3 }, filter.debug: { hidden: true } }";
  const { surface, free, strict, problems } = await surfaceOf({ "a/free": keys });
  expect([Object.keys(free.properties), free.$defs, problems]).toEqual([["tenant", "filter"], {}, []]);
  expect(Object.keys(free.properties.filter.properties)).toEqual(["field"]);
  expect(strict).toEqual(schemaOf(["tenant"]));
  const sent = async (args) =>
    resultText((await surface.call("free", args, { caller: { transport: "bridge" } })).result);
  expect([await sent({}), await sent({ retry: 5 })]).toEqual(['{"retry":3}', '{"retry":5}']);
});

it("words a shared parameter once, under each tool's own file", async () => {
  const { free, strict } = await surfaceOf({
    "a/_set": "parameters: { tenant: { description: Short. } }",
    "a/strict": "parameters: { tenant: { omit-description: true } }",
  });
  expect([free, strict].map(({ properties }) => properties.tenant)).toEqual([
    { type: "string", description: "Short." },
    { type: "string" },
  ]);
});

it("hides a shared parameter only where it is optional, and a child set can show it again", async () => {
  const hiding = "parameters: { tenant: { hidden: true } }";
  const { free, strict, problems } = await surfaceOf({ "a/_set": hiding });
  expect(["tenant" in free.properties, "tenant" in strict.properties, problems]).toEqual([false, true, []]);
  const child = await surfaceOf({
    "b/_set": hiding,
    "a/_set": "extends: b\nparameters: { tenant: { hidden: false } }",
  });
  expect(child.free).toEqual(schemaOf([]));
});

it.each(["a/strict", "a/_set"])("hides a required parameter that %s gives a default, and sends that", async (file) => {
  const { surface, strict, problems } = await surfaceOf({
    [file]: "parameters: { tenant: { hidden: true, default: acme } }",
  });
  expect([Object.keys(strict.properties), strict.required, problems]).toEqual([["retry", "filter"], [], []]);
  expect(resultText((await surface.call("strict", {}, { caller: { transport: "bridge" } })).result)).toBe(
    '{"tenant":"acme"}',
  );
});

it("does not hide a required parameter whose default cannot be sent", async () => {
  const { strict, problems } = await surfaceOf({ "a/strict": "parameters: { tenant: { hidden: true, default: 3 } }" });
  expect([strict.required, problems]).toEqual([
    ["tenant"],
    [expect.stringContaining("is required"), expect.stringContaining("not applied")],
  ]);
});

it("tells a filter that it was given a set's name for a tool", async () => {
  await expect(surfaceOf({ "a/free": "name: loose", "a/_set": "tools: [loo*]" })).rejects.toThrow(
    '"loose" is the name that the set "a" gives to "free"',
  );
});

it.each([
  ["a/strict", "tenant: { hidden: true }", /strict\.md:2: "tenant" is required/],
  ["a/_set", "tenent: { description: Short. }", /_set\.md:2: no tool has a parameter "tenent".*"tenant"/],
])("reports %s with %s", async (file, entry, problem) => {
  expect((await surfaceOf({ [file]: `parameters: { ${entry} }` })).problems).toEqual([expect.stringMatching(problem)]);
});

it("refuses a parameter that is both worded and left without text", async () => {
  const both = "parameters: { tenant: { description: Short., omit-description: true } }";
  await expect(surfaceOf({ "a/free": both })).rejects.toThrow("Keep one");
});

const reworded = (schema, wording) =>
  rewordParameters(schema, new Map([["a", { ...wording, place: { file: "t.md" } }]]));
const holder = { properties: { a: { type: "string" } } };

it.each([
  { required: ["a"], allOf: [holder] },
  { ...holder, dependentRequired: { b: ["a"] } },
  { anyOf: [holder, { ...holder, required: ["a"] }] },
])("does not hide what %j demands", (schema) => {
  expect(reworded(schema, { hidden: true })).toMatchObject({
    inputSchema: schema,
    problems: [{ rule: "required-parameter" }],
  });
});

it("hides a parameter in every alternative, and leaves no reference to it dangling", () => {
  expect(JSON.stringify(reworded({ anyOf: [holder, holder] }, { hidden: true }).inputSchema)).not.toContain('"a"');
  const a = { type: "object", properties: { next: { $ref: "#/properties/a" } } };
  const $ref = "#/$defs/shared1";
  expect(reworded({ properties: { a, b: { $ref: "#/properties/a" } } }, { hidden: true }).inputSchema).toEqual({
    properties: { b: { $ref } },
    $defs: { shared1: { type: "object", properties: { next: { $ref } } } },
  });
});

it("omits text that stands in a definition", () => {
  const schema = { properties: { a: { $ref: "#/$defs/A" } }, $defs: { A: { type: "string", description: "Long." } } };
  expect(reworded(schema, { omitDescription: true }).inputSchema).toEqual({ ...holder, $defs: {} });
});

it("applies a shared default inside a server of one's own, and takes a page for no more than a page", async () => {
  const files = { "a/_set.md": "---\nparameters: { tenant: { hidden: true, default: acme } }\n---\n" };
  const pages = [
    { tools: [{ name: "free", inputSchema: schemaOf([]) }], nextCursor: "1" },
    { tools: [{ name: "bare", inputSchema: { type: "object" } }] },
  ];
  const server = new Server({ name: "s", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => pages[Number(params?.cursor ?? 0)]);
  server.setRequestHandler(CallToolRequestSchema, ({ params }) => ({
    content: [],
    structuredContent: params.arguments,
  }));
  const [near, far] = InMemoryTransport.createLinkedPair();
  const warnings = [];
  const set = loadSet({ descriptions: folder(files), descriptionSet: "a" });
  await server.connect(withSet(far, set, { log: { warn: (message) => warnings.push(message) } }));
  const client = new Client({ name: "c", version: "1" });
  await client.connect(near);
  await client.listTools({ cursor: (await client.listTools()).nextCursor });
  const sent = async (name) => (await client.callTool({ name, arguments: {} })).structuredContent;
  expect([await sent("free"), await sent("bare"), warnings]).toEqual([{ tenant: "acme" }, {}, []]);
});

it("has lint point out a description that names a hidden parameter", async () => {
  const cwd = folder({
    "tools.json": JSON.stringify([
      { name: "free", description: "Pass `tenant` to choose.", inputSchema: schemaOf([]) },
    ]),
    "descriptions/a/free.md": "---\nparameters: { tenant: { hidden: true } }\n---\n",
  });
  const { stdout } = await tooltrial(["lint", "--surface", "tools.json", "--description-set", "a"], { cwd });
  expect(stdout).toContain("[hidden-parameter]");
});
