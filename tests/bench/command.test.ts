import { spawn } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { resolveModel } from "../../src/models/store/resolve.js";
import { folder } from "../support/folder.js";
import { BIN, tooltrial } from "../support/program.js";

const TOPICS = ["weather", "invoice", "calendar"];
const read = (...path) => readFileSync(join(...path), "utf8");

function project({ cases = 30, keys = "" } = {}) {
  const tools = TOPICS.map((topic, index) => ({
    name: `t${index}`,
    description: `Looks up the ${topic}.`,
    inputSchema: { type: "object", properties: { day: { type: "integer" } }, required: ["day"] },
  }));
  const rows = Array.from({ length: cases }, (_, index) => `${TOPICS[index % 3]} of day ${index},t${index % 3}`);
  return folder({
    "tools.json": JSON.stringify({ tools }),
    ...Object.fromEntries(tools.map(({ name }) => [`descriptions/vague/${name}.md`, "Looks things up."])),
    "cases.csv": ["prompt,expected", ...rows].join("\n"),
    "s.yaml": `name: demo\nsurface: tools.json\nsets: [original, vague]\nmodels: [bm25]\ncases: cases.csv\n${keys}`,
  });
}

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

describe("with a real model", () => {
  let model: string;
  beforeAll(async () => {
    model = (await resolveModel("tiny", {})).path;
  });
  const command = (out) => ["bench", "s.yaml", "--model", model, "--out", out, "--json"];
  const cachedFiles = (cache) =>
    readdirSync(cache, { recursive: true, encoding: "utf8" }).filter((file) => /^answers.*\.json$/.test(file));

  it("goes on after kill -9 to the trials of an unbroken run, and then needs no model", async () => {
    const cwd = project({ cases: 9, keys: "orders: 2" });
    const env = { TOOLTRIAL_CACHE: folder() };
    const child = spawn(process.execPath, [BIN, ...command("killed")], { cwd, env: { ...process.env, ...env } });
    // The control's answers come first, and are at most nine.
    await vi.waitUntil(() => cachedFiles(env.TOOLTRIAL_CACHE).length >= 17, { timeout: 100_000, interval: 10 });
    child.kill("SIGKILL");

    const resumed = JSON.parse((await tooltrial(command("resumed"), { cwd, env })).stdout);
    expect(resumed.cost.cachedTrials).toBeGreaterThan(0);
    expect(resumed.cost.cachedTrials).toBeLessThan(36);
    await tooltrial([...command("unbroken"), "--no-cache"], { cwd, env });
    expect(read(cwd, "resumed/trials.csv")).toBe(read(cwd, "unbroken/trials.csv"));

    const repeated = JSON.parse((await tooltrial(command("repeated"), { cwd, env })).stdout);
    expect(repeated.cost).toMatchObject({ cachedTrials: 36, tokensEvaluated: 0 });
  }, 400_000);

  it("refuses a surface longer than the context before any trial", async () => {
    const tools = [{ name: "t0", description: "word ".repeat(9000) }];
    const suite = "surface: tools.json\ncases: [{ prompt: p, expected: t0 }]";
    const cwd = folder({ "tools.json": JSON.stringify(tools), "s.yaml": suite });
    const { code, stderr } = await tooltrial(command("out"), { cwd, env: { TOOLTRIAL_CACHE: folder() } });
    expect(code).toBe(2);
    expect(stderr).toMatch(/needs 9\d{3} tokens.*holds 8191/);
  });

  it("plays an episode whose call is valid and reaches the spool", async () => {
    const cwd = folder({
      "code/retry.js": "export function retryWithBackoff() {}",
      "s.yaml": "root: code\ntools: [rt_search]\norders: 1\nsteps: 1\ncases: [{ prompt: retry, relevant: [retry.js] }]",
    });
    await tooltrial(command("out"), { cwd, env: { TOOLTRIAL_CACHE: folder() } });
    expect(JSON.parse(read(cwd, "out/episodes.jsonl")).calls).toMatchObject([{ tool: "rt_search", valid: true }]);
    expect(readdirSync(join(cwd, "out/spool"))).toHaveLength(1);
  });
});
