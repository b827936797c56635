import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { folder } from "../support/folder.js";
import { tooltrial } from "../support/program.js";

const rows = Array.from({ length: 30 }, (_, id) =>
  [0, 1].map(
    (order) => `m,old,c${id},,${order},1,0.9,a,mine\nm,new,c${id},,${order},${id < 12 ? "2,0.1,b" : "1,0.9,a"},\n`,
  ),
).flat();
const TRIALS = `model,set,case,group,order,rank,probability,chosen,remark\n${rows.join("")}`;

describe("tooltrial report", () => {
  const cwd = folder({ "trials.csv": TRIALS, "more/trials.csv": TRIALS, "empty/notes.txt": "" });

  it("merges the shards of a real benchmark into the summary of a single run", async () => {
    const out = folder();
    const bench = (name, ...flags) =>
      tooltrial(["bench", "benchmarks/starter.yaml", "--model", "bm25", "--json", "--out", join(out, name), ...flags]);
    const [single] = await Promise.all([
      bench("single"),
      bench("shards/b", "--shard", "1/2"),
      bench("shards/a", "--shard", "2/2"),
    ]);
    const merged = await tooltrial(["report", join(out, "shards"), "--json"]);
    expect({ ...JSON.parse(merged.stdout), cost: {} }).toEqual({ ...JSON.parse(single.stdout), cost: {} });
  });

  it("prints the verdict and fails the gate", async () => {
    const { code, stdout, stderr } = await tooltrial(["report", "trials.csv", "--fail-on", "worse"], { cwd });
    expect(stdout).toContain('With m, "new" is worse than "old": recall@1 -40.0 points');
    expect([code, stderr]).toEqual([1, expect.stringContaining('the gate failed: "new" is 40.0 points worse')]);
  });

  it("passes the gate from the other baseline, and writes reports beside the trials without touching them", async () => {
    const { code, stdout } = await tooltrial(
      ["report", ".", "--baseline", "new", "--max-loss", "0", "--json", "--out", "."],
      { cwd },
    );
    expect(code).toBe(0);
    expect(readFileSync(join(cwd, "summary.json"), "utf8")).toBe(stdout);
    expect(readFileSync(join(cwd, "trials.csv"), "utf8")).toBe(TRIALS);
  });

  it.each([
    [["empty"], "there is no trials.csv here"],
    [["trials.csv", "--max-loss", "-1"], "--max-loss takes points from 0 to 100"],
    [["trials.csv", "more", "--out", "more"], "--out would write over"],
  ])("refuses %j with one message", async (args, message) => {
    const { code, stdout, stderr } = await tooltrial(["report", ...args], { cwd });
    expect([code, stdout, stderr]).toEqual([2, "", expect.stringContaining(message)]);
    expect(stderr).not.toContain("    at ");
  });
});
