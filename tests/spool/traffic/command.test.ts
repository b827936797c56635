import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, onTestFinished, test } from "vitest";
import { generateSpool } from "../../../benchmarks/spool/generate.js";
import { folder } from "../../support/folder.js";
import { eventually, httpClient } from "../../support/http.js";
import { BIN, tooltrial } from "../../support/program.js";
import { runFiles } from "../../support/spool.js";
import { spoolRun } from "../../support/spool-fixtures.js";

test("what the built program serves over HTTP comes back in its report", async () => {
  const cwd = folder({ "note.txt": "hello", "descriptions/terse/rt_glob.md": "Find files." });
  const flags = ["--http", "--port", "0", "--spool", "spool", "--log-dir", "logs", "--description-set", "terse"];
  const child = spawn(process.execPath, [BIN, ...flags], { cwd, env: { ...process.env, TOOLTRIAL_TOKEN: "sesame" } });
  onTestFinished(() => void child.kill());
  let said = "";
  child.stderr.on("data", (chunk) => {
    said += chunk;
  });
  await eventually(() => expect(said).toContain("/mcp"));
  const [url] = /http:\S+/.exec(said);
  const headers = { authorization: "Bearer sesame" };
  const client = await httpClient(url, { headers });
  for (const path of ["../outside", "note.txt"])
    await client.callTool({ name: "rt_read_local_file", arguments: { path } });
  const health = new URL("/api/mcp/health", url);
  expect((await fetch(health)).status).toBe(401);
  await eventually(async () =>
    expect(await (await fetch(health, { headers })).json()).toMatchObject({
      status: "ok",
      components: { spool: { detail: "2 written, 0 dropped" }, log: { status: "ok" } },
    }),
  );
  child.kill();
  await once(child, "close");

  expect(runFiles(join(cwd, "logs"), ".log")).not.toEqual([]);
  expect(JSON.parse((await tooltrial(["spool", "spool", "--json"], { cwd })).stdout)).toMatchObject({
    schema: "tooltrial/traffic/v1",
    sets: [{ set: "terse", runs: 1, calls: 2, refused: 1, retries: 0 }],
  });
});

const HOSTILE = "=cmd()\x1b[2J";
const small = () =>
  folder({
    ...spoolRun({ pid: 1, calls: [{ tool: HOSTILE, outcome: "error", error: 'a "b",\nc' }, { serverMs: -1 }] }),
    ...spoolRun({ pid: 2, set: "b" }),
  });

test("prints a report, names bad lines, and exports calls and runs", async () => {
  const cwd = small();
  const args = ["spool", ".", "--baseline", "b", "--csv", "out/calls.csv", "--runs-csv", "runs.csv"];
  const { code, stdout, stderr } = await tooltrial(args, { cwd });
  expect(code).toBe(0);
  expect(stderr).toMatch(/other-app-10-00-00-1\.jsonl:2: "serverMs".*skipped/);
  expect(stdout).toMatch(/^1 call in 2 runs/);
  expect(stdout).toMatch(/^runs that call +0% +100% +\+100 points +too few runs +unclear$/m);
  expect(stdout).not.toContain("\x1b");
  const rows = (name) => parse(readFileSync(join(cwd, name)), { columns: true });
  expect(rows("out/calls.csv")).toMatchObject([
    { set: "a", tool: "'=cmd()\\u001b[2J", error: 'a "b",\nc', serverMs: "2" },
  ]);
  expect(rows("runs.csv")).toMatchObject([
    { set: "a", calls: "1", errors: "1", "calls:read": "0" },
    { set: "b", calls: "0" },
  ]);
});

test("with no file, the CSV is all that goes to standard output", async () => {
  expect(parse((await tooltrial(["spool", small(), "--csv"])).stdout)).toHaveLength(2);
});

test.each([
  [["missing"], /missing: no such folder/],
  [[folder()], /no \.jsonl file.*--spool/],
  [[".", "--since", "01/02/2026"], /--since takes/],
  [[".", "--csv", "--json"], /Only one/],
  [[".", "--csv", "2026-03-01/other-app-10-00-00-1.jsonl"], /Name a \.csv file/],
])("refuses %j", async (args, message) => {
  expect(await tooltrial(["spool", ...args], { cwd: small() })).toEqual({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
});

test("reads a file larger than its heap", async () => {
  const root = folder();
  expect(generateSpool(root, 1, 60_000)).toBeGreaterThan(50e6);
  const { stdout } = await tooltrial(["spool", root, "--json"], { env: { NODE_OPTIONS: "--max-old-space-size=32" } });
  expect(JSON.parse(stdout).calls).toBe(60_000);
});
