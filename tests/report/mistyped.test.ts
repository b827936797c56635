import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { applyGates, readRun, summarize, writeRun } from "../../src/index.js";
import { folder } from "../support/folder.js";
import { madeUpRun } from "../support/made-up-run.js";

const COLUMNS = ["model", "set", "case", "order", "rank", "group"];
const rowsOf = ({ model = "gpt", orders = 2, lost = 0 } = {}) =>
  ["old", "new"].flatMap((set) =>
    Array.from({ length: 400 * orders }, (_, cell) => {
      const [id, order] = [Math.floor(cell / orders), cell % orders];
      return { model, set, case: `q${id}`, order, rank: set === "new" && id < lost ? 2 : 1, group: `task ${id >> 1}` };
    }),
  );
const read = (rows) => {
  const text = [COLUMNS, ...rows.map((row) => COLUMNS.map((column) => row[column]))].join("\n");
  return readRun([join(folder({ "t.csv": text }), "t.csv")]);
};
const status = async (rows) => applyGates(summarize(await read(rows)), { failOnWorse: true }).status;

describe("a foreign file of trials", () => {
  it.each([
    ["model", "GPT"],
    ["model", "another"],
    ["set", "nwe"],
    ["set", "something"],
    ["case", "q5x"],
    ["order", 11],
    ["group", "task 22"],
  ])("is refused at the line of a %s mistyped as %s, under either set", async (column, value) => {
    for (const at of [11, 811]) {
      const rows = rowsOf();
      rows[at][column] = value;
      await expect(read(rows)).rejects.toThrow(new RegExp(`^\\S*t.csv:${at + 2}: `));
    }
  });

  it.each([
    ["model", "gtp"],
    ["group", "Task 2"],
  ])("is refused when every row of a case has its %s mistyped", async (column, value) => {
    const rows = rowsOf().map((row) => (row.case === "q5" ? { ...row, [column]: value } : row));
    await expect(read(rows)).rejects.toThrow(/t.csv:1[02]: .*looks like a mistake/);
  });

  it("is not called the same when rows are missing, and names a line", async () => {
    const rows = rowsOf({ lost: 10 }).filter(({ rank }) => rank === 1);
    const { comparisons, warnings } = summarize(await read(rows));
    expect([comparisons[0].verdict, warnings[0].message]).toEqual([
      "unclear",
      expect.stringMatching(/t.csv:2: "new" has no row/),
    ]);
    expect(await status(rows)).toBe("undecided");
  });

  it("is gated by what its judge's name tells", async () => {
    expect(await status(rowsOf())).toBe("passed");
    expect(await status(rowsOf({ model: "bm25" }))).toBe("undecided");
    const once = (model) => status(rowsOf({ model, orders: 1, lost: 40 }));
    expect(await Promise.all(["gpt", "blend", "search", "claude-code"].map(once))).toEqual([
      "undecided",
      "undecided",
      "failed",
      "failed",
    ]);
  });

  it("gives no verdict when only a few cases have a second order", async () => {
    expect(await status(rowsOf({ lost: 40 }).filter((row) => row.order === 0 || row.case === "q99"))).toBe("undecided");
  });
});

it.each([
  ["order", "m,b,c3,c3,7,"],
  ["group", "m,b,c3,c4,0,"],
])("a run's own file is refused at the line of a mistyped %s", async (column, row) => {
  const [run, out] = [madeUpRun({ a: () => ({}), b: () => ({}) }), folder()];
  await writeRun(out, run, summarize(run));
  const file = join(out, "trials.csv");
  writeFileSync(file, readFileSync(file, "utf8").replace("m,b,c3,c3,0,", row));
  await expect(readRun([out])).rejects.toThrow(`trials.csv:45: the ${column}`);
});

it("takes two models with like names and as many rows for two, though they ran other cases", async () => {
  const rows = rowsOf().map((row) => ({ ...row, model: Number(row.case.slice(1)) < 200 ? "gpt-4" : "gpt-5" }));
  expect((await read(rows)).record.models.map(({ name }) => name)).toEqual(["gpt-4", "gpt-5"]);
});
