import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import { fixture } from "../support/eras.js";
import { folder } from "../support/folder.js";
import { callMessage, INITIALIZE } from "../support/http.js";
import { BIN, tooltrial } from "../support/program.js";
import { runFiles, spooledRecords } from "../support/spool.js";
import { jsonLines } from "../support/spool-fixtures.js";

const OWN = ["--provider", "./benchmarks/serve/echo-provider.mjs"];
const WRAPPED = ["--", ...fixture("careless-server.mjs")];
const echoes = (count) => Array.from({ length: count }, (_, id) => callMessage(id + 1, "echo", { text: `${id + 1}` }));

async function recorded(calls, env = {}) {
  const root = join(folder(), "records");
  const args = ["--stdio", "--spool", join(root, "spool"), "--log-dir", join(root, "logs"), ...WRAPPED];
  const { stdout, stderr } = await tooltrial(args, { input: jsonLines([INITIALIZE, ...calls]), env });
  const log = readFileSync(join(root, runFiles(root, ".log")[0]), "utf8");
  return { root, stdout, stderr, log, records: spooledRecords(root) };
}

test("thousands of calls piped in at once are all answered and recorded", async () => {
  const [spool, calls] = [folder(), echoes(8192)];
  const { stdout } = await tooltrial(["--stdio", "--spool", spool, ...OWN], {
    input: jsonLines([INITIALIZE, ...calls]),
  });
  expect(stdout.trim().split("\n")).toHaveLength(calls.length + 1);
  expect(new Set(spooledRecords(spool).map((record) => record.responseBody)).size).toBe(calls.length);
});

test.each([
  ["our own tools", OWN],
  ["a wrapped server", WRAPPED],
])("every answered call to %s is on record after kill -9", async (_name, source) => {
  const spool = folder();
  const child = spawn(process.execPath, [BIN, "--stdio", "--spool", spool, ...source]);
  const ended = once(child, "close");
  child.stdin.on("error", () => {}).write(jsonLines([INITIALIZE, ...echoes(5000)]));
  const answered = [];
  for await (const line of createInterface({ input: child.stdout })) {
    const text = /"text":"(\d+)"/.exec(line)?.[1];
    if (text && answered.push(text) === 300) child.kill("SIGKILL");
  }
  expect(await ended).toEqual([null, "SIGKILL"]);
  const kept = new Set(spooledRecords(spool).map((record) => record.responseBody));
  expect(answered.filter((text) => !kept.has(text))).toEqual([]);
});

test("only the owner can read the spool and the log, and secrets in them are masked", async () => {
  const args = { user: "ada", password: "made-up one", word: "made-up-two", options: { apiKey: 987654321 } };
  const { root, stdout, stderr, log, records } = await recorded([callMessage(1, "login", args)], {
    SHOP_API_KEY: "made-up-three",
  });
  for (const path of readdirSync(root, { recursive: true }))
    expect([path, statSync(join(root, path)).mode & 0o077]).toEqual([path, 0]);
  expect(records).toMatchObject([
    {
      argumentsJson: '{"user":"ada","password":"[masked]","word":"[masked]","options":{"apiKey":"[masked]"}}',
      error: "ada cannot use [masked], [masked] or [masked] at postgres://[masked]@db/shop",
    },
  ]);
  expect(log).toContain("[upstream] ada cannot use [masked]");
  expect(JSON.stringify(records) + log + stderr).not.toContain("made-up");
  expect(stdout).toContain("made-up one, made-up-two or made-up-three at postgres://shop:made-up-four@db");
});

test.each([10, 70_000])("a result with %i characters beside a long number keeps its digits", async (size) => {
  const { records } = await recorded([
    callMessage(1, "count", { size }),
    callMessage(2, "count", { size, isError: true }),
  ]);
  for (const text of [records[0].responseBody, records[1].error])
    expect(text).toMatch(/^\{"id":12345678901234567891,"share":1\.0,/);
});
