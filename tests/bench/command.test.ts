import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { tooltrial } from "../support/program.js";
import { project, read } from "./demo-project.js";

describe("tooltrial bench", () => {
  it("prints a verdict, and writes the run where the report can score it again", async () => {
    const cwd = project();
    const { code, stdout } = await tooltrial(["bench", "s.yaml"], { cwd });
    expect(code).toBe(0);
    expect(stdout).toMatch(/"vague" is worse than "original"/);
    const run = join(cwd, "reports/demo", readdirSync(join(cwd, "reports/demo"))[0]);
    expect(readdirSync(run).sort()).toEqual(["report.html", "report.md", "run.json", "summary.json", "trials.csv"]);
    expect(read(run, "trials.csv")).toMatch(/^model,set,case,group,order,rank,probability,chosen/);
    expect((await tooltrial(["report", run, "--json"])).stdout).toBe(read(run, "summary.json"));
  });

  it.each([
    [["--fail-on", "worse"], 1],
    [["--max-loss", "5"], 1],
    [["--sets", "vague,original", "--fail-on", "worse"], 0],
  ])("with %j exits with %i", async (flags, code) => {
    expect((await tooltrial(["bench", "s.yaml", ...flags], { cwd: project() })).code).toBe(code);
  });

  it("merges shards into the summary of a single run", async () => {
    const cwd = project();
    const summaryOf = async (...args) => {
      const { arms, comparisons, warnings } = JSON.parse((await tooltrial([...args, "--json"], { cwd })).stdout);
      return { arms, comparisons, warnings };
    };
    for (const shard of "123") await tooltrial(["bench", "s.yaml", "--shard", `${shard}/3`, "--out", shard], { cwd });
    expect(await summaryOf("report", "3", "1", "2")).toEqual(await summaryOf("bench", "s.yaml"));
  });

  it.each([
    [[], "", /Name one suite/],
    [["stater"], "", /Did you mean "starter"/],
    [["s.yaml"], "metric: ndcg@10", /s\.yaml:6: .*no metric "ndcg@10"/],
    [["s.yaml", "--shard", "4/3"], "", /--shard takes i\/n/],
    [["s.yaml", "--shard", "1/3", "--fail-on", "worse"], "", /tooltrial report/],
    [["s.yaml", "--out", "cases.csv/x"], "", /Give --out another folder/],
    [["s.yaml", "--set", "a"], "", /Unknown argument: set/],
  ])("refuses %j %s with one message and no results", async (args, keys, message) => {
    const cwd = project({ keys });
    const { code, stdout, stderr } = await tooltrial(["bench", ...args], { cwd });
    expect([code, stdout, existsSync(join(cwd, "reports"))]).toEqual([2, "", false]);
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(/^\s+at /m);
  });
});
