// The formats that 0.3.0 added or widened. stored.test.ts opens what every release has.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { readRun, summarize, writeRun } from "../../src/index.js";
import { contents, folder } from "../support/folder.js";
import { followThrough } from "../support/improving.js";
import { inProcess } from "../support/in-process.js";
import { REPO, tooltrial } from "../support/program.js";
import { expectEveryField } from "./fields.js";

const SAMPLES = join(REPO, "tests", "promises", "fixtures", "0.3.0");
const stored = (...path) => JSON.parse(readFileSync(join(SAMPLES, ...path), "utf8"));

test("stored answers are replayed, and a sheet that lacks some has the name that it had", async () => {
  const cwd = folder(contents(join(SAMPLES, "sheets")));
  const { arms, findings } = JSON.parse((await tooltrial(["bench", "--json"], { cwd })).stdout);
  expect(arms.map(({ metrics }) => metrics["recall@1"].value)).toEqual([1, 2 / 3].map((each) => expect.closeTo(each)));
  expect(findings[0].requests[0].why).toBe("refund is deprecated.");
  const { stdout } = await tooltrial(["bench", "--json", "--orders", "3"], { cwd });
  expect(JSON.parse(stdout)).toMatchObject(JSON.parse(readFileSync(join(cwd, "waiting.json"), "utf8")));
});

test("stored queries are replayed", async () => {
  const cwd = folder(contents(join(SAMPLES, "sheets")));
  const { stdout } = await tooltrial(["bench", "--json", "--model", "host:claude-code,host:codex"], { cwd });
  expect(JSON.parse(stdout).arms.map(({ metrics }) => Object.values(metrics)[0].value)).toEqual([1, 1, 1, 1]);
});

test("audit and apply print every field that they did", async () => {
  const server = { command: process.execPath, args: [join(REPO, "benchmarks/hosts/server.mjs"), "tools.json"] };
  const samples = contents(join(SAMPLES, "host"));
  const cwd = folder({ ...samples, ".mcp.json": JSON.stringify({ mcpServers: { a: server, b: server } }) });
  for (const args of [["audit"], ["apply", "plain", "--mcp-config", ".mcp.json", "--server", "a"]]) {
    const { stdout } = await tooltrial([...args, "--json"], { cwd });
    expect(JSON.parse(stdout)).toMatchObject(JSON.parse(samples[`${args[0]}.json`]));
  }
});

test("an agent's run keeps every field and cell, and gives the same requests as changed", async () => {
  const [run, again] = [await readRun([join(SAMPLES, "agent/run")]), folder()];
  await writeRun(again, run, summarize(run));
  const rows = (root) => parse(readFileSync(join(root, "trials.csv")), { columns: true, bom: true });
  expect(run.record).toMatchObject(stored("agent/run/run.json"));
  expect(rows(again)).toMatchObject(rows(join(SAMPLES, "agent/run")));
  const [now, sample] = [JSON.parse(contents(again)["summary.json"]), stored("agent/run/summary.json")];
  const { broken, moved, reworded } = sample;
  expectEveryField(now, sample);
  expect(now).toMatchObject({ broken, moved, reworded });
});

test("answers to an earlier wording serve again when it comes back", async () => {
  const cwd = folder(contents(join(SAMPLES, "agent")));
  rmSync(join(cwd, "descriptions/harmed/invoice.md"));
  writeFileSync(join(cwd, "descriptions/harmed/refund.md"), "Deals with a money. An older wording.");
  const { code, stderr } = await inProcess(["bench"], { cwd });
  expect(code, stderr).toBe(0);
});

test.each([
  ["tune", "tuned", []],
  ["trim", "trimmed", ["--sets", "original"]],
])("%s reads its stored answer, and gives every field that it did", async (command, set, flags) => {
  const cwd = folder(contents(join(SAMPLES, "agent")));
  rmSync(join(cwd, "descriptions", set), { recursive: true });
  const result = await followThrough([command, ...flags], { cwd, start: inProcess });
  expect(result.pages.filter(({ kind }) => kind !== "compare")).toEqual([]);
  expectEveryField(result, stored("agent", command, `${command}.json`));
});
