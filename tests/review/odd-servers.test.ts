import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { smokeTest } from "../../src/mcp/client/smoke.js";
import { lintSurface } from "../../src/review/lint/surface.js";
import { NEW, pinnedHost } from "../support/eras.js";
import { folder } from "../support/folder.js";
import { connectHost, program } from "../support/host.js";
import { inProcess } from "../support/in-process.js";
import { REPO, tooltrial } from "../support/program.js";

const object = (properties = {}) => ({ type: "object", properties });
const tool = (name, more = {}) => ({ name, description: `About ${name}.`, inputSchema: object(), ...more });
const withOdd = (fields) => ({ tools: [tool("cats"), tool("dogs", fields)] });

function canned(answers) {
  const file = join(folder({ "answers.json": JSON.stringify(answers) }), "answers.json");
  return [process.execPath, join(REPO, "tests/mcp/fixtures/canned-server.mjs"), file];
}

async function smoke([command, ...args], options = {}) {
  const checks = await smokeTest({ command, args, env: process.env, cwd: REPO }, options);
  return checks.filter(({ status }) => status !== "ok");
}

describe("a list that the official client refuses", () => {
  test.each([
    ["a boolean for a parameter", withOdd({ inputSchema: object({ any: true }) }), "dogs", "properties.any"],
    ["a boolean for a field", withOdd({ outputSchema: object({ out: false }) }), "dogs", "properties.out"],
    ["a list as output", withOdd({ outputSchema: { type: "array" } }), "dogs", "outputSchema.type"],
    ["a lost definition", withOdd({ outputSchema: object({ a: { $ref: "#/$defs/A" } }) }), "dogs", "#/$defs/A"],
    ["Python's pattern", withOdd({ outputSchema: object({ a: { pattern: "(?P<n>a)" } }) }), "dogs", "(?P<n>a)"],
    ["null for a field", withOdd({ description: null, icons: null }), "dogs", "icons"],
    ["a hint as text", withOdd({ annotations: { readOnlyHint: "yes" } }), "dogs", "readOnlyHint"],
    ["required as a flag", withOdd({ inputSchema: { type: "object", required: true } }), "dogs", "required"],
    ["no schema", withOdd({ inputSchema: undefined }), "dogs", "input"],
    ["a null schema", withOdd({ inputSchema: null }), "dogs", "input"],
    ["a null cursor", { ...withOdd(), nextCursor: null }, undefined, "nextCursor"],
    ["a tool with no name", withOdd({ name: undefined }), undefined, '"name"'],
  ])("for %s fails smoke and lint", async (_name, list, culprit, detail) => {
    const server = canned({ list });
    await expect((await connectHost(server)).client.listTools()).rejects.toThrow();

    const failures = await smoke(server);
    expect(failures).toMatchObject([{ check: "tools", status: "failed", detail: expect.stringContaining(detail) }]);
    if (culprit) expect(failures[0].detail).toContain(`"${culprit}"`);
    const errors = (await lintSurface({ server })).findings.filter(({ severity }) => severity === "error");
    expect(errors.map(({ place, message }) => [place.tool, message])).toEqual([
      [culprit, expect.stringContaining(detail)],
    ]);
  });
});

const snapshotOf = async (list) => (await tooltrial(["--print-surface", "--", ...canned({ list })])).stdout;
const sound = await snapshotOf(withOdd());

test.each([
  ["a null cursor", { ...withOdd(), nextCursor: null }, ['"nextCursor" is not a string'], true],
  ["a number for a cursor", { ...withOdd(), nextCursor: 0 }, ['"nextCursor" is not a string'], true],
  ["null for _meta", { ...withOdd(), _meta: null }, ['"_meta" is not an object'], true],
  ["a tool with no name", { tools: [...withOdd().tools, tool(undefined)] }, ['a tool has no "name"'], true],
  ["a name listed twice", { tools: [...withOdd().tools, tool("dogs")] }, ['"dogs" is listed twice'], false],
  ["input_schema", withOdd({ inputSchema: undefined, input_schema: object() }), undefined, true],
])("the snapshot of a list with %s fails diff's gate", async (_name, list, listFaults, isRefusedByClient) => {
  // The client drops a response that is no JSON-RPC to it, and so times out.
  const listing = (await connectHost(canned({ list }))).client.listTools(undefined, { timeout: 3000 });
  expect(await listing.then(Boolean, () => false)).toBe(!isRefusedByClient);

  const odd = await snapshotOf(list);
  expect([sound, odd].map((text) => JSON.parse(text).listFaults)).toEqual([undefined, listFaults]);
  const cwd = folder({ sound, odd });
  const gate = async (before) => (await inProcess(["diff", before, "odd", "--fail-on", "breaking"], { cwd })).code;
  expect([await gate("sound"), await gate("odd")]).toEqual([1, 0]);
});

test("a list that the client takes passes both, with no word of formats that it does not know", async () => {
  const list = withOdd({ outputSchema: object({ count: { type: "integer", format: "uint32" } }), "x-own": null });
  for (const command of ["smoke", "lint"]) {
    expect(await tooltrial([command, "--", ...canned({ list })])).toMatchObject({ code: 0, stderr: "" });
  }
});

describe("a server of 2026-07-28", () => {
  const SOUND = { resultType: "complete", ttlMs: 0, cacheScope: "private" };
  const marked = (parameter) =>
    withOdd({ inputSchema: object({ a: { type: "string", "x-mcp-header": "A", ...parameter } }) });
  const faultsOf = async (server) => [
    ...(await smoke(server)).filter(({ status }) => status === "failed").map(({ detail }) => detail),
    ...(await lintSurface({ server })).findings
      .filter(({ severity }) => severity === "error")
      .map(({ message }) => message),
  ];

  test("may have what only the older clients refuse", async () => {
    const list = { ...withOdd({ inputSchema: object({ any: true }), outputSchema: { type: "array" } }), ...SOUND };
    const server = canned({ list, isNew: true });
    expect(await (await pinnedHost(NEW, server)).names()).toEqual(["cats", "dogs"]);
    expect(await faultsOf(server)).toEqual([]);
    const { tools } = await (await connectHost(program("--", ...server))).client.listTools();
    expect(tools[1]).toMatchObject({
      inputSchema: object({ any: {} }),
      outputSchema: object({ result: { type: "array" } }),
    });
  });

  test.each([
    [{ resultType: undefined }, "resultType"],
    [{ ttlMs: -1 }, "ttlMs"],
    [withOdd({ outputSchema: { $ref: "#/$defs/A" } }), "#/$defs/A"],
    [marked({ "x-mcp-header": "No spaces" }), "no name that HTTP allows"],
    [marked({ type: "object" }), "needs the type"],
  ])("fails smoke and lint for %j", async (odd, detail) => {
    const server = canned({ list: { ...withOdd(), ...SOUND, ...odd }, isNew: true });
    expect(await faultsOf(server)).toEqual([expect.stringContaining(detail), expect.stringContaining(detail)]);
  });

  test.each(Object.keys(SOUND))("has it noted in its snapshot that %s is missing", async (key) => {
    const server = canned({ list: { ...withOdd(), ...SOUND, [key]: undefined }, isNew: true });
    await expect((await pinnedHost(NEW, server)).names()).rejects.toThrow();
    const { listFaults } = JSON.parse((await tooltrial(["--print-surface", "--", ...server])).stdout);
    expect(listFaults).toEqual([expect.stringContaining(key)]);
  });
});

test("lint finds a name that is listed twice", async () => {
  const { findings } = await lintSurface({ server: canned({ list: withOdd({ name: "cats" }) }) });
  expect(findings).toMatchObject([{ rule: "repeated-name", place: { tool: "cats" } }]);
});

describe("smoke", () => {
  const list = withOdd({ outputSchema: { ...object({ n: { type: "number" } }), required: ["n"] } });

  test.each([
    [{ greeting: { serverInfo: { name: "s", version: 2 } } }, "protocol", "serverInfo.version"],
    [{ greeting: { instructions: null } }, "protocol", "instructions"],
    [{ envelope: { took: 3 } }, "protocol", "took"],
    [{ result: { content: [{ type: "text", text: 1 }] } }, "call", "content.0.text"],
    [{ result: { content: [] } }, "call", "structuredContent: missing"],
    [{ result: { content: [], structuredContent: { n: "1" } } }, "call", "n must be number"],
  ])("fails %j, as the client does", async (answers, check, detail) => {
    const server = canned({ list, result: { content: [], structuredContent: { n: 1 } }, ...answers });
    expect(await smoke(server, { call: { name: "dogs", arguments: {} } })).toEqual([
      { check, status: "failed", detail: expect.stringContaining(detail) },
    ]);
  });

  test("warns of a schema that is not valid under 2020-12", async () => {
    const server = canned({ list: withOdd({ inputSchema: object({ n: { type: "int" } }) }) });
    expect(await smoke(server)).toMatchObject([
      { status: "warning", detail: expect.stringMatching(/"dogs".*n\.type/) },
    ]);
  });
});

function trialOf(server) {
  const cases = [
    { prompt: "cats", expected: "cats" },
    { prompt: "dogs", expected: "dogs", arguments: {} },
  ];
  return folder({
    "suite.yaml": JSON.stringify({ server, models: ["bm25"], sets: ["original", "new"], cases }),
    "descriptions/new/dogs.md": "All about dogs.",
  });
}

test.each([
  [{ inputSchema: undefined }],
  [{ inputSchema: null, description: null, annotations: null }],
  [{ inputSchema: "none", description: { en: "Dogs" } }],
  [{ inputSchema: { type: "object", properties: null, required: true } }],
  [{ inputSchema: { type: "object", properties: { a: null, b: 1 }, required: ["a", null] } }],
])("a tool with %j gets a report and a snapshot, and is served as it came", async (fields) => {
  const list = withOdd(fields);
  const server = canned({ list });
  const cwd = trialOf(server);
  expect(await inProcess(["bench", "suite.yaml", "--out", "run"], { cwd })).toMatchObject({ code: 0 });
  expect(readFileSync(join(cwd, "run/report.html"), "utf8")).toContain("dogs");
  expect(await inProcess(["report", "run"], { cwd })).toMatchObject({ code: 0 });
  expect(await inProcess(["lint", "suite.yaml"], { cwd })).toMatchObject({ code: 1, stderr: "" });
  expect(await inProcess(["init", "--out", "trial", "--", ...server], { cwd })).toMatchObject({ code: 0 });
  expect(await (await connectHost(program("--", ...server))).tools()).toEqual(JSON.parse(JSON.stringify(list.tools)));
});

describe("a schema thousands of levels deep", () => {
  const server = canned({ list: withOdd({ inputSchema: "DEEP" }) });
  const REFUSAL = 'The tool "dogs" is nested more than 200 levels deep';

  test.each([
    [["--print-surface", "--", ...server], 2],
    [["--print-surface", "--descriptions", "inner", "--", ...server], 2],
    [["init", "--out", "trial", "--", ...server], 2],
    [["lint", "--", ...server], 2],
    [["lint", "suite.yaml"], 2],
    [["bench", "suite.yaml"], 2],
    [["smoke", "--", ...server], 1],
  ])("is refused by name: %#", async (args, code) => {
    const inner = folder({ "dogs.md": "---\nparameters:\n  a: { description: x }\n---\n" });
    const given = args.map((word) => (word === "inner" ? inner : word));
    const result = await tooltrial(given, { cwd: trialOf(server) });
    expect([result.code, result.stdout + result.stderr]).toEqual([code, expect.stringContaining(REFUSAL)]);
  });

  test("is refused by name when a host connects, while one that JSON can hold is served", async () => {
    await expect(connectHost(program("--", ...server)).then((host) => host.tools())).rejects.toThrow(REFUSAL);
    const inputSchema = Array.from({ length: 150 }).reduce((inner) => object({ inner }), {});
    const list = withOdd({ inputSchema });
    expect(await (await connectHost(program("--", ...canned({ list })))).tools()).toEqual(list.tools);
  });
});

test.each([undefined, null])(
  "a snapshot of a server whose schema is %j fails lint as the server does",
  async (inputSchema) => {
    const { stdout } = await tooltrial(["--print-surface", "--", ...canned({ list: withOdd({ inputSchema }) })]);
    const linted = await inProcess(["lint", "--surface", "s.json"], { cwd: folder({ "s.json": stdout }) });
    expect(linted).toMatchObject({ code: 1, stdout: expect.stringMatching(/"dogs".*schema-root-type/) });
  },
);
