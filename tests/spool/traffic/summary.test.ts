import { join } from "node:path";
import { expect, test } from "vitest";
import { summarizeSpool } from "../../../src/spool/traffic/summary.js";
import { formatTraffic } from "../../../src/spool/traffic/text.js";
import { folder } from "../../support/folder.js";
import { foreignRecord, jsonLines, spoolRun } from "../../support/spool-fixtures.js";

const spoolOf = (runs) => folder(Object.assign({}, ...runs.map(spoolRun)));
const summaryOf = (runs, options = {}) => summarizeSpool([spoolOf(runs)], options);
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const REFUSED = { outcome: "refused" };

test("each run weighs the same, and one with no call counts towards use", async () => {
  const { sets } = await summaryOf([
    { pid: 1, calls: times(9, () => ({ responseChars: 10, serverMs: 1 })) },
    { pid: 2, calls: [{ tool: "read", outcome: "error", responseChars: 30, serverMs: 5 }] },
    { pid: 3 },
    { pid: 4 },
  ]);
  const values = ({ metrics }) => Object.fromEntries(Object.entries(metrics).map(([name, { value }]) => [name, value]));
  expect(sets).toMatchObject([{ set: "a", runs: 4, runsWithNoCall: 2, calls: 10, errors: 1 }]);
  expect(values(sets[0])).toEqual({
    used: 0.5,
    calls: 2.5,
    refused: 0,
    errors: 0.5,
    retries: 0,
    responseChars: 20,
    serverMs: 3,
  });
  expect(sets[0].tools.map((each) => [each.tool, values(each)])).toEqual([
    ["read", { used: 0.25, calls: 0.25 }],
    ["search", { used: 0.25, calls: 2.25 }],
  ]);
  expect(sets[0].percentiles.serverMs).toEqual({ p50: 1, p95: expect.closeTo(5, 1) });
});

test("finds a difference that many runs share, and no other", async () => {
  const run = (pid) => ({
    pid,
    set: pid % 2 ? "a" : "b",
    calls: [{ tool: pid % 2 || pid % 10 === 0 ? "read" : "search" }],
  });
  const { comparisons } = await summaryOf(times(40, run));
  const clear = comparisons.filter(({ verdict }) => verdict !== "unclear");
  expect(clear.map(({ tool, metric, verdict }) => `${tool} ${metric} ${verdict}`)).toEqual([
    "read used lower",
    "read calls lower",
    "search used higher",
    "search calls higher",
  ]);
  expect(clear[2]).toMatchObject({ baseline: "a", set: "b", delta: 0.8 });
});

test("thousands of calls in one run are still one run", async () => {
  const { comparisons, warnings } = await summaryOf([
    ...times(6, (pid) => ({ pid, set: pid % 2 ? "a" : "b", calls: [{}, {}] })),
    { pid: 9, set: "b", calls: times(3000, () => REFUSED) },
  ]);
  expect(new Set(comparisons.map(({ verdict }) => verdict))).toEqual(new Set(["unclear"]));
  expect(warnings.join()).toContain('"a" has too few runs (3)');
});

test.each([
  ["after a failure", [REFUSED, {}], 1],
  ["with another tool between", [REFUSED, { tool: "read" }, REFUSED, {}, {}], 2],
  ["after an answer", [{}, {}], 0],
  ["by another client", [REFUSED, { client: "second" }], 0],
  ["sent before the failure came", [{ ...REFUSED, serverMs: 5000 }, {}], 0],
  ["minutes later", [REFUSED, { at: "2026-03-01T12:05:00+02:00" }], 0],
])("retries: the same tool %s", async (_name, calls, retries) => {
  expect((await summaryOf([{ calls }])).sets[0].retries).toBe(retries);
});

const READ = { tool: "read" };
test.each([
  ["right after a failure", [REFUSED, READ, READ], 1],
  ["after a retry that failed too", [REFUSED, REFUSED, READ], 1],
  ["after a retry that worked", [REFUSED, {}, READ], 0],
  ["by another caller", [REFUSED, { ...READ, client: "other" }], 0],
  ["sent before the failure came", [{ ...REFUSED, serverMs: 5000 }, READ], 0],
  ["minutes later", [REFUSED, { ...READ, at: "2026-03-01T12:05:00+02:00" }], 0],
])("switches: another tool %s", async (_name, calls, count) => {
  const { switches } = (await summaryOf([{ calls }])).sets[0];
  expect(switches).toEqual(count ? [{ from: "search", to: "read", calls: count }] : []);
});

test("the report shows switches, and folds away tools that were never called", async () => {
  const summary = await summaryOf([{ calls: [REFUSED, { tool: "open" }] }]);
  expect(formatTraffic(summary)).toMatch(/Never called in "a": 1 tool \(read\).*\na +search +open +1 of 1\n/s);
  expect([{}, { verbose: true }].map((options) => /^a +read /m.test(formatTraffic(summary, options)))).toEqual([
    false,
    true,
  ]);
});

const MIDNIGHT = "2026-03-02T00:00:00";

test.each([
  ["goes on past midnight", [{ calls: [{}] }, { start: MIDNIGHT, calls: [{}] }], 1],
  ["first calls days later", [{}, { start: "2026-03-05T00:00:00", calls: [{}] }], 1],
  ["has its surface only on its first day", [{ calls: [{}] }, { start: MIDNIGHT, set: null, calls: [{}] }], 1],
  ["reuses a pid", [{ calls: [{}] }, { start: "2026-03-02T09:00:00", calls: [{}] }], 2],
  ["is on another machine", [{ calls: [{}] }, { start: MIDNIGHT, machine: "second", calls: [{}] }], 2],
  ["serves another set", [{ calls: [{}] }, { start: MIDNIGHT, set: "b", calls: [{}] }], 2],
])("counts a process that %s", async (_name, files, runs) => {
  expect((await summaryOf(files)).runs).toBe(runs);
});

test("reads a file once however it is named, and tells the processes of a joined file apart", async () => {
  const root = folder({
    ...spoolRun({ calls: [{}] }),
    "all.jsonl": jsonLines([1, 2, 1].map((pid) => foreignRecord({ pid }))),
  });
  const summary = await summarizeSpool([root, join(root, "2026-03-01"), join(root, "all.jsonl")]);
  expect(summary.sets).toMatchObject([
    { set: "a", runs: 1, calls: 1 },
    { set: "(unknown)", runs: 2, calls: 3 },
  ]);
  expect(summary.comparisons).toEqual([]);
});

test("a file that cannot be understood is not a run with no call", async () => {
  expect(await summaryOf([{ calls: [{ schema: "telemetry/v9" }] }])).toMatchObject({ runs: 0, skippedCount: 1 });
});

test("a run whose surface is damaged has no set", async () => {
  const root = folder({ ...spoolRun({ calls: [{}] }), "2026-03-01/other-app-10-00-00-7.surface.json": "{" });
  expect(await summarizeSpool([root])).toMatchObject({ sets: [{ set: "(unknown)", calls: 1 }], skippedCount: 1 });
});

test("keeps made-up tool names from growing without end", async () => {
  const [set] = (await summaryOf([{ calls: [...times(500, (index) => ({ tool: `t${index}` })), { tool: "read" }] }]))
    .sets;
  const callsTo = (name) => set.tools.find(({ tool }) => tool === name).calls;
  expect([callsTo("(other tools)"), callsTo("read"), set.calls]).toEqual([300, 1, 501]);
});

test("the baseline is original, or the one named", async () => {
  const runs = ["b", "original", "a"].map((set, pid) => ({ set, pid }));
  const order = async (options) => (await summaryOf(runs, options)).sets.map(({ set }) => set);
  expect(await order({})).toEqual(["original", "a", "b"]);
  expect(await order({ baseline: "b" })).toEqual(["b", "a", "original"]);
  await expect(order({ baseline: "orignal" })).rejects.toThrow('Did you mean "original"?');
});

test("warns of sets that were edited, are alike, or were not drawn at the same time", async () => {
  const runs = [
    { set: "a", start: "2026-03-01T10:00:00", wording: "first" },
    { set: "a", start: "2026-03-02T10:00:00", wording: "second" },
    { set: "b", start: "2026-03-03T10:00:00", wording: "first" },
    { set: "b", start: "2026-03-04T10:00:00", wording: "first" },
  ];
  const said = (await summaryOf(runs)).warnings.join("\n");
  for (const part of ["--since 2026-03-02T10:00:00.000Z", "same text", "different times"]) expect(said).toContain(part);
  const later = await summaryOf(runs, {
    since: Date.parse("2026-03-02T10:00Z"),
    until: Date.parse("2026-03-04T10:00Z"),
  });
  expect(later.runs).toBe(2);
  expect(later.warnings.join()).not.toMatch(/versions|same text/);
});

test("another host's call over HTTP is not taken for a retry or a switch", async () => {
  const caller = { ...foreignRecord().caller, transport: "http" };
  const calls = [REFUSED, { tool: "read" }, {}].map((call) => ({ ...call, caller }));
  const { sets, warnings } = await summaryOf([{ calls }]);
  expect(sets).toMatchObject([{ retries: 0, switches: [], metrics: { retries: { value: null } } }]);
  expect(warnings).toEqual([expect.stringContaining("over HTTP")]);
});
