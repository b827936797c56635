import { describe, expect, test } from "vitest";
import {
  createSurface,
  diffSurfaces,
  formatSnapshot,
  openCatalog,
  savedSurfaceProvider,
  takeSnapshot,
} from "../../src/index.js";
import { gateDiff } from "../../src/review/diff/gate.js";
import { formatDiffMarkdown } from "../../src/review/diff/markdown.js";
import { parseSavedSurface } from "../../src/surface/saved.js";

const saved = (list) => parseSavedSurface(typeof list === "string" ? list : JSON.stringify(list), "list.json");
const diff = (before, after) => diffSurfaces(saved(before), saved(after));
const FIND = { name: "find", description: "Finds.", inputSchema: { type: "object" } };

describe("a list that clients refuse", () => {
  test.each([
    ["a null field", [{ ...FIND, annotations: null }]],
    ["a hint of the wrong type", [FIND, { ...FIND, name: "new", annotations: { readOnlyHint: "yes" } }]],
    ["no schema", [{ name: "find", description: "Finds." }]],
    ["a null schema", [{ ...FIND, inputSchema: null }]],
    ["a new tool with no schema", [FIND, { name: "new" }]],
    ["a root with no type", [{ ...FIND, inputSchema: {} }]],
    ["an added output schema that is no object", [{ ...FIND, outputSchema: { type: "array" } }]],
    ["a name that MCP forbids", [FIND, { ...FIND, name: "a b" }]],
  ])("is breaking for %s, when that is new", async (_what, tools) => {
    expect((await diff({ tools: [FIND] }, { tools })).changes[0]).toMatchObject({ kind: "refused", class: "breaking" });
    const reworded = tools.map((tool) => ({ ...tool, description: "Other." }));
    expect((await diff({ tools }, { tools: reworded })).counts.breaking).toBe(0);
  });

  const { inputSchema, ...named } = FIND;
  const MISKEYED = { ...named, input_schema: inputSchema };
  const OTHER = { ...FIND, name: "other" };

  test.each([
    ["a null cursor", { tools: [FIND], nextCursor: null }],
    ["a number for a cursor", { tools: [FIND], nextCursor: 0 }],
    ["a null cursor in a response", { jsonrpc: "2.0", id: 1, result: { tools: [FIND], nextCursor: null } }],
    ["input_schema in a snapshot", { schema: "tooltrial/surface/v1", tools: [MISKEYED] }],
    ["input_schema in a response", { jsonrpc: "2.0", id: 1, result: { tools: [MISKEYED] } }],
    ["input_schema beside inputSchema", { tools: [MISKEYED, OTHER] }],
    ["parameters beside inputSchema", [{ ...named, parameters: inputSchema }, OTHER]],
  ])("is breaking for %s, and only once", async (_what, list) => {
    expect((await diff([FIND], list)).changes[0]).toMatchObject({ kind: "refused", class: "breaking" });
    expect((await diff(list, list)).changes).toEqual([]);
  });

  test("leaves a benchmark's gate undecided, whatever the wording scores", async () => {
    const changes = await diff([FIND], [{ ...FIND, title: null }]);
    expect([gateDiff(changes, ["worse"], true).status, gateDiff(changes, []).status]).toEqual(["undecided", "passed"]);
  });

  test("is not a file wholly in Anthropic's form", async () => {
    for (const list of [[MISKEYED], { tools: [MISKEYED] }]) expect((await diff([FIND], list)).changes).toEqual([]);
  });

  test("is not an API's function that takes no parameters", async () => {
    const { inputSchema: _schema, ...bare } = FIND;
    expect((await diff([FIND], { tools: [{ type: "function", function: bare }] })).changes).toEqual([]);
  });
});

describe("a $ref that leads nowhere", () => {
  const schemaOf = (properties, $defs = {}) => ({ type: "object", properties, $defs });
  const [ROW, CELL] = [{ $ref: "#/$defs/Row" }, { $ref: "#/$defs/Cell" }];
  const taking = (...parts) => [{ ...FIND, inputSchema: schemaOf(...parts) }];

  test.each([
    ["an optional parameter", [FIND], taking({ row: ROW })],
    ["a new tool", [], taking({ rows: { type: "array", items: ROW } })],
    ["a new alternative", taking({ a: { type: "null" } }), taking({ a: { anyOf: [{ type: "null" }, ROW] } })],
    ["a schema that had another", taking({ cell: CELL }), taking({ cell: CELL, row: ROW })],
    ["a schema that loses the definition", taking({ row: ROW }, { Row: {} }), taking({ row: ROW })],
    ["a new output schema", [FIND], [{ ...FIND, outputSchema: schemaOf({ row: ROW }) }]],
  ])("is breaking in %s", async (_what, before, after) => {
    const [first] = (await diff(before, after)).changes;
    expect(first).toMatchObject({ kind: "refused", class: "breaking", message: expect.stringContaining(ROW.$ref) });
  });

  test("is not breaking if it was there before, nor is one that leads somewhere", async () => {
    const after = taking({ row: ROW, cell: CELL }, { Cell: { type: "string" } });
    expect((await diff(taking({ row: ROW }), after)).counts).toMatchObject({ breaking: 0, compatible: 1 });
  });
});

describe("a long number", () => {
  const listOf = (keywords) => `[{"name":"t","inputSchema":{"type":"object","properties":{"id":{${keywords}}}}}]`;
  const snapshotOf = async (list) =>
    takeSnapshot(createSurface(await openCatalog([savedSurfaceProvider(saved(list))])));

  test.each([
    ['"enum":[#]', "9007199254740993", "9007199254740992"],
    ['"const":#', "-12345678901234567891", "-12345678901234567892"],
    ['"anyOf":[{"const":{"a":#}},{"type":"null"}]', "12345678901234567891", "12345678901234567892"],
    ['"default":#', "0.10000000000000000001", "0.1"],
    ['"type":"integer","maximum":#', "9223372036854775807", "9223372036854775806"],
    ['"type":"integer","exclusiveMinimum":#', "1234567890123456788", "1234567890123456789"],
    ['"type":"number","minimum":#', "0.10000000000000000001", "0.10000000000000000002"],
    ['"type":"integer","multipleOf":#', "12345678901234567891", "12345678901234567892"],
  ])("is compared, printed and hashed by every digit in %s", async (keywords, was, now) => {
    const [before, after] = [was, now].map((digits) => listOf(keywords.replace("#", digits)));
    const [old, fresh] = [await snapshotOf(before), await snapshotOf(after)];
    expect(fresh.toolsHash).not.toBe(old.toolsHash);
    const { changes } = await diff(formatSnapshot(old), formatSnapshot(fresh));
    expect(changes[0]).toMatchObject({ class: "breaking", message: expect.stringContaining(was) });
    expect((await diff(before, formatSnapshot(old))).changes).toEqual([]);
  });

  test("is the same however it is spelt, and a wider bound breaks nothing", async () => {
    const [plain, spelt] = [listOf('"enum":[1,12345678901234567891]'), listOf('"enum":[1.0,1.2345678901234567891e19]')];
    expect((await diff(plain, spelt)).changes).toEqual([]);
    expect((await snapshotOf(spelt)).toolsHash).toBe((await snapshotOf(plain)).toolsHash);
    const upTo = (most) => listOf(`"type":"integer","maximum":${most}`);
    expect((await diff(upTo("1234567890123456788"), upTo("1234567890123456789"))).counts).toMatchObject({
      breaking: 0,
      compatible: 1,
    });
    expect((await diff(listOf('"type":"integer"'), upTo("1234567890123456789"))).counts.breaking).toBe(1);
  });
});

test.each([
  ["a further page", { tools: [FIND], nextCursor: "2" }],
  ["a tool that is left out", [FIND, { type: "web_search" }]],
  ["a schema that is not read", [FIND, { name: "other", args_schema: {} }]],
])("a list with %s passes no gate, and can still fail one", async (_what, list) => {
  expect(gateDiff(await diff(list, list), ["any"]).status).toBe("undecided");
  expect(gateDiff(await diff(list, list), []).status).toBe("passed");
  expect(gateDiff(await diff(list, []), ["breaking"]).status).toBe("failed");
});

test("removed sentences lead the Markdown, deletions before rewordings", async () => {
  const worded = (a, b) => [a, b].map((description, at) => ({ ...FIND, name: `t${at}`, description }));
  const text = formatDiffMarkdown(
    await diff(worded("Finds a note.", "Posts. Ask <b>first</b>."), worded("Finds any note.", "Posts.")),
  );
  expect(text).toMatch(/^## Tool surface\n\n### Removed sentences\n\n- `t1`: Ask [^<]*first.*\n- `t0`: Finds a note/);
});
