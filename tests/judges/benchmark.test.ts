import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { correlation } from "../../benchmarks/judges/tables.js";
import { folder } from "../support/folder.js";
import { REPO } from "../support/program.js";
import { toolOf } from "../support/scripted-judge.js";

const jsonLines = (rows) => rows.map((row) => JSON.stringify(row)).join("\n");
const NAMES = ["sql_a", "sql_b"];
const surface = (...texts) => JSON.stringify({ tools: NAMES.map((name, at) => toolOf(name, texts[at])) });
const CASES = ["apples", "pears"].map((prompt, at) => ({ id: prompt, prompt, expected: NAMES[at] }));
const choices = (wording, ...chosen) =>
  CASES.map(({ id }, at) => ({ id, wording, model: "gemma2:9b", chosen: chosen[at] }));
const bfcl = { id: "m", question: [[{ role: "user", content: "apples" }]], function: [] };

/** The large model gains from "clear" and loses from "wordy". Words alone gain from both. */
const data = () =>
  folder({
    "judges/rewrites/fruit/cases.jsonl": jsonLines(CASES),
    "judges/rewrites/fruit/original.tools.json": surface("x", "y"),
    "judges/rewrites/fruit/clear.tools.json": surface("ripe apples", "ripe pears"),
    "judges/rewrites/fruit/wordy.tools.json": surface("apples", "y"),
    "judges/rewrites/fruit/choices.jsonl": jsonLines([
      ...choices("original", "sql_a", "sql_a"),
      ...choices("clear", "sql_a", "sql_b"),
      ...choices("wordy", "sql_b", "sql_a"),
    ]),
    "judges/servers/.keep": "",
    "azure-mcp/prompts.jsonl": jsonLines(CASES),
    "azure-mcp/before.tools.json": surface("apples", "y"),
    "azure-mcp/after.tools.json": surface("apples", "pears"),
    "azure-mcp/choices.jsonl": jsonLines(
      CASES.map(({ prompt }) => ({ prompt, wording: "before", view: "compact", tool: "none" })),
    ),
    "bfcl/BFCL_v4_multiple.json": jsonLines([bfcl]),
    "bfcl/possible_answer/BFCL_v4_multiple.json": "",
    "bfcl/BFCL_v4_irrelevance.json": "",
  });

const bench = (...args) =>
  spawnSync("npm", ["run", "-s", "bench:judges", "--", "--without", "search,small,blend", ...args], {
    cwd: REPO,
    encoding: "utf8",
  });

describe("npm run bench:judges", () => {
  it("prints each figure with its sample size, names the data's sources, and resumes", () => {
    const out = folder();
    const args = [data(), "--only", "fruit,azure", "--out", out];
    const { stdout, stderr, status } = bench(...args);
    expect(status).toBe(0);
    expect(stderr).toMatch(/microsoft\/mcp/);
    for (const row of [
      "| azure\\*: recall@1, 2 cases | 50.0%, 100.0% |",
      "| All rewrites: recall@1 over 3 wordings, 2 cases | 50.0% |",
      "| All rewrites: sees a gain of 10 points or more, of 1 | 1 |",
      "| All rewrites: sees a gain that was not there, of 1 | 1 |",
      "| All rewrites: correlation of 2 changes | 1.00 |",
      "| bm25 | 1 | 2 | 1 | 1 (100.0%) | 2 |",
      "| Points lost when descriptions are swapped, mean of 2 suites | 100.0 |",
    ]) {
      expect(stdout).toContain(row);
    }

    const kept = join(
      out,
      readdirSync(out).find((name) => name.startsWith("azure")),
    );
    writeFileSync(kept, readFileSync(kept, "utf8").replace('"before":0.5', '"before":0.25'));
    expect(bench(...args).stdout).toContain("| 25.0%, 100.0% |");
  });

  it("names what is missing", () => {
    expect(bench(folder())).toMatchObject({ status: 2, stderr: expect.stringMatching(/no judges\/rewrites here/) });
    expect(bench(data(), "--only", "fruti").stderr).toMatch(/--only takes some of fruit, .*not "fruti"/);
  });
});

it("correlation is Pearson's: within 1, unmoved by scale, and absent for a constant", () => {
  expect(correlation([1, 2, 3, 4], [2, 1, 4, 3])).toBeCloseTo(0.6);
  expect(correlation([1, 2, 3], [0.1, 0.1, 0.1])).toBeUndefined();
  const pairs = fc.array(fc.tuple(fc.integer({ min: -99, max: 99 }), fc.integer({ min: -99, max: 99 })), {
    minLength: 2,
  });
  fc.assert(
    fc.property(pairs, (points) => {
      const [xs, ys] = [points.map(([x]) => x), points.map(([, y]) => y)];
      const value = correlation(xs, ys);
      fc.pre(value !== undefined);
      expect(Math.abs(value)).toBeLessThan(1 + 1e-9);
      expect(
        correlation(
          xs.map((x) => 5 - 3 * x),
          ys,
        ),
      ).toBeCloseTo(-value);
    }),
  );
});
