import { spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { resolveModel } from "../../src/models/store/resolve.js";
import { folder } from "../support/folder.js";
import { BIN, tooltrial } from "../support/program.js";
import { project, read } from "./demo-project.js";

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
