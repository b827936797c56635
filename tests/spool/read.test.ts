import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { MAX_LINE_CHARS, parseRecord, readRecords } from "../../src/spool/read.js";
import { createFormatter } from "../../src/spool/spool.js";
import { toJson } from "../../src/text/escape.js";
import { echoSurface } from "../support/echo-surface.js";
import { folder } from "../support/folder.js";
import { foreignRecord, jsonLines } from "../support/spool-fixtures.js";

async function read(content) {
  const [records, faults] = [[], []];
  const file = join(folder({ "run.jsonl": content }), "run.jsonl");
  for await (const batch of readRecords(file, ({ line, reason }) => faults.push([line, reason])))
    records.push(...batch);
  return { records, faults };
}

const GOOD = JSON.stringify(foreignRecord());

test("reads back whatever is written", async () => {
  const surface = await echoSurface();
  const text = fc.string({ unit: "binary" });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom("echo", "refuse", "spend"), text, text, async (tool, words, clientName) => {
      const line = createFormatter()(
        await surface.call(tool, { text: words }, { caller: { transport: "http", clientName } }),
      );
      expect(parseRecord(line)).toEqual(JSON.parse(line));
      expect(line).toBe(toJson(parseRecord(line)));
    }),
  );
});

test("reads an older line as undeclared", () => {
  expect(parseRecord(GOOD)).toEqual({
    ...foreignRecord(),
    correlation: {
      leg: { captured: false, value: "", reason: "the caller declared no leg" },
      phase: { captured: false, value: "", reason: "the caller declared no phase" },
    },
  });
});

test("any value in any field gives a sound record or a reason", () => {
  fc.assert(
    fc.property(fc.constantFrom(...Object.keys(foreignRecord())), fc.jsonValue(), (key, value) => {
      const record = parseRecord(JSON.stringify({ ...foreignRecord(), [key]: value }));
      if (typeof record === "string") return record.includes(key);
      return record.serverMs >= 0 && typeof record.caller.clientName.value === "string" && Date.parse(record.at) > 0;
    }),
    { numRuns: 500 },
  );
});

// Long enough that characters and line ends fall across the reader's chunks.
const MANY = jsonLines(
  Array.from({ length: 400 }, (_, pid) => foreignRecord({ pid, responseBody: "😀€".repeat(200) })),
);

test.each([
  ["escaped quotes and CRLF", MANY.replaceAll('\\"', "\\u0022").replaceAll("\n", "\r\n")],
  ["byte order marks and blank lines", `\ufeff${MANY.replaceAll("\n", "\n \n\ufeff")}`],
  ["no last line end", MANY.trimEnd()],
  ["UTF-16", Buffer.from(`\ufeff${MANY}`, "utf16le")],
])("reads a file with %s like a clean one", async (_name, content) => {
  expect(await read(content)).toEqual({ records: MANY.trim().split("\n").map(parseRecord), faults: [] });
});

test("a damaged byte costs its line, and is not read as another tool's name", async () => {
  const damaged = Buffer.from(JSON.stringify(foreignRecord({ tool: "caf\xe9" })), "latin1");
  const { records, faults } = await read(
    Buffer.concat([Buffer.from(`${GOOD}\n`), damaged, Buffer.from(`\n${GOOD}\n`)]),
  );
  expect([records.length, faults]).toMatchObject([2, [[2, expect.stringContaining("not valid UTF-8")]]]);
});

test("a bad line costs that line only", async () => {
  const wrong = (fields) => JSON.stringify(foreignRecord(fields));
  const { records, faults } = await read(
    [
      GOOD,
      "oops",
      wrong({ schema: "telemetry/v1" }),
      wrong({ at: "2026-03-01T10:00:00" }),
      wrong({ serverMs: "2" }),
      "[]",
      "x".repeat(MAX_LINE_CHARS * 2),
      GOOD,
      GOOD.slice(0, 99),
    ].join("\n"),
  );
  expect(records).toHaveLength(2);
  expect(faults).toEqual([
    [2, "not valid JSON"],
    [3, expect.stringContaining('unknown schema "telemetry/v1"')],
    [4, expect.stringContaining("offset")],
    [5, expect.stringContaining("serverMs")],
    [6, "not a JSON object"],
    [7, "longer than any record"],
    [9, "a half-written last line"],
  ]);
});
