import { readFileSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { createBridge } from "../../src/bridge/bridge.js";
import { createFormatter, openSpool, parseCorrelation } from "../../src/spool/spool.js";
import { formatSnapshot, takeSnapshot } from "../../src/surface/snapshot.js";
import { echoSurface } from "../support/echo-surface.js";
import { folder } from "../support/folder.js";
import { runFiles, spooledRecords } from "../support/spool.js";

const caller = { transport: "stdio", clientName: "host", clientVersion: "1.2" } as const;
const known = (value) => ({ captured: true, value, reason: "" });
const leaves = (value) => (typeof value === "object" ? Object.values(value).flatMap(leaves) : [value]);

async function recording(options = {}) {
  const root = folder();
  const surface = await echoSurface();
  const spool = openSpool(surface, { folder: root, ...options });
  const call = (name, args = {}, more = {}) => surface.call(name, args, { caller, ...more });
  return { root, surface, spool, call, records: () => spool.close().then(() => spooledRecords(root)) };
}

afterEach(() => vi.useRealTimers());

test("writes the format's 34 leaves", async () => {
  const { call, records } = await recording();
  const event = await call("echo", { text: "hi" });
  const [record] = await records();
  expect(leaves(record)).toHaveLength(34);
  expect(record).toEqual({
    schema: "telemetry/v0",
    at: new Date(event.at).toISOString(),
    emitter: { app: "tooltrial", pid: process.pid, machine: hostname() },
    caller: {
      clientName: known("host"),
      clientVersion: known("1.2"),
      model: { captured: false, value: "", reason: "MCP does not tell a server the model" },
      transport: "stdio",
    },
    correlation: {
      leg: { captured: false, value: "", reason: "the caller declared no leg" },
      phase: { captured: false, value: "", reason: "the caller declared no phase" },
    },
    tool: "echo",
    scope: "/somewhere",
    argumentsJson: '{"text":"hi"}',
    argumentsTruncatedBytes: 0,
    outcome: "answered",
    error: "",
    responseChars: 2,
    responseBody: "hi",
    responseTruncatedBytes: 0,
    tokens: { captured: false, value: 0, reason: expect.stringMatching(/\w/) },
    serverMs: expect.any(Number),
  });
});

test("leaves a line for every call but a cancelled one", async () => {
  const { call, records } = await recording();
  for (const name of ["refuse", "crash", "missing", "spend"]) await call(name);
  await expect(call("wait", {}, { signal: AbortSignal.timeout(5) })).rejects.toThrow();
  expect(await records()).toMatchObject([
    { tool: "refuse", outcome: "refused", error: "no" },
    { tool: "crash", outcome: "error", error: "it broke" },
    { tool: "missing", outcome: "error", scope: "" },
    { tool: "spend", outcome: "answered", tokens: known(7) },
  ]);
});

test("cuts bodies at a character boundary and counts the bytes cut", async () => {
  const surface = await echoSurface();
  const ending = fc.string({ unit: fc.constantFrom("a", "é", "€", "😀"), maxLength: 12 });
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 4070, max: 4100 }), ending, async (length, tail) => {
      const text = "x".repeat(length) + tail;
      const record = JSON.parse(createFormatter()(await surface.call("echo", { text }, { caller })));
      const kept = Buffer.byteLength(record.responseBody);
      const next = [...text.slice(record.responseBody.length)][0];
      expect(text.startsWith(record.responseBody) && record.responseBody.isWellFormed()).toBe(true);
      expect(kept).toBeLessThanOrEqual(4096);
      if (next) expect(kept + Buffer.byteLength(next)).toBeGreaterThan(4096);
      expect(kept + record.responseTruncatedBytes).toBe(Buffer.byteLength(text));
      expect(record.responseChars).toBe(text.length);
      expect(Buffer.byteLength(record.argumentsJson) + record.argumentsTruncatedBytes).toBe(
        Buffer.byteLength(JSON.stringify({ text })),
      );
    }),
  );
});

test("with no bodies keeps sizes, and no text even in a reason", async () => {
  const { call, records } = await recording({ bodies: "none" });
  await call("echo", { text: "secret€" });
  await call("refuse", { text: "secret" });
  const lines = await records();
  expect(JSON.stringify(lines)).not.toContain("secret");
  expect(lines[0]).toMatchObject({ argumentsTruncatedBytes: 20, responseChars: 7, responseTruncatedBytes: 9 });
  expect(lines[1].error).not.toBe("");
});

test("stamps the process's correlation unless the call declares its own", async () => {
  const { surface, call, records } = await recording({ correlation: parseCorrelation("nightly/warm/up") });
  await call("echo");
  await createBridge(surface, { model: "tiny" }).call("echo", {}, { correlation: { leg: "case-1" } });
  expect(await records()).toMatchObject([
    { correlation: { leg: known("nightly"), phase: known("warm/up") } },
    { correlation: { leg: known("case-1"), phase: { captured: false } }, caller: { model: known("tiny") } },
  ]);
  expect(() => parseCorrelation("/phase")).toThrow(/leg\/phase/);
});

test("runs with no call leave their files, also when opened in the same second", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.parse("2026-03-01T23:59:59Z") });
  const root = folder();
  const surfaces = await Promise.all(["a", "b", "c"].map((setName) => echoSurface({ setName })));
  await Promise.all(surfaces.map((surface) => openSpool(surface, { folder: root }).close()));
  const stems = ["57", "58", "59"].map((second) => `2026-03-01/tooltrial-23-59-${second}-${process.pid}`);
  expect(runFiles(root)).toEqual(stems.map((stem) => `${stem}.jsonl`));
  expect(stems.map((stem) => readFileSync(join(root, `${stem}.surface.json`), "utf8")).sort()).toEqual(
    surfaces.map((surface) => formatSnapshot(takeSnapshot(surface))).sort(),
  );
});

test("goes on in the next day's folder, by when each call began", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.parse("2026-03-01T23:59:58Z") });
  const { root, call, records } = await recording();
  const slow = call("wait", { ms: 60 });
  vi.setSystemTime(Date.parse("2026-03-02T07:00:00Z"));
  await call("echo");
  await slow;
  expect((await records()).map((record) => record.tool)).toEqual(["wait", "echo"]);
  const stems = [`2026-03-01/tooltrial-23-59-58-${process.pid}`, `2026-03-02/tooltrial-00-00-00-${process.pid}`];
  expect(runFiles(root)).toEqual(stems.map((stem) => `${stem}.jsonl`));
  expect(runFiles(root, ".surface.json")).toEqual(stems.map((stem) => `${stem}.surface.json`));
});

test("has a call on record by the time that it is answered", async () => {
  const { root, call } = await recording();
  await call("echo");
  expect(spooledRecords(root)).toHaveLength(1);
});

test("records a call whose arguments are nested too deeply to write", async () => {
  const { surface } = await recording();
  const event = await surface.call("echo", {}, { caller });
  const deep = JSON.parse(`${"[".repeat(100_000)}${"]".repeat(100_000)}`);
  expect(JSON.parse(createFormatter()({ ...event, arguments: { deep } }))).toMatchObject({
    tool: "echo",
    argumentsJson: "[could not be recorded]",
  });
});

test("a folder that cannot be written is logged once, shows in health, fails no call, and is tried again", async () => {
  const error = vi.fn();
  const log = { info() {}, warn() {}, error };
  const taken = join(folder({ taken: "" }), "taken");
  const { spool, call } = await recording({ folder: taken, log });
  for (let index = 0; index < 3; index++) expect((await call("echo")).outcome).toBe("answered");
  expect(error).toHaveBeenCalledOnce();
  expect(spool.health()).toEqual({ status: "degraded", detail: expect.stringMatching(/taken.*0 written, 3 dropped/) });
  rmSync(taken);
  await call("echo");
  expect([spooledRecords(taken).length, spool.counts()]).toEqual([1, { written: 1, dropped: 3 }]);
});

test("begins its files again when someone clears the folder", async () => {
  const { root, call, records } = await recording();
  rmSync(root, { recursive: true });
  await call("echo");
  expect(await records()).toHaveLength(1);
  expect(runFiles(root, ".surface.json")).toHaveLength(1);
});
