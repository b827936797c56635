// The formats that 0.2.0 added or widened. stored.test.ts opens what every release has.

import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { afterEach, describe, expect, test, vi } from "vitest";
import { cachedJudge, loadSuite, readRun, summarize, writeRun } from "../../src/index.js";
import { vectorCache } from "../../src/models/embeddings/open.js";
import { resolveModel } from "../../src/models/store/resolve.js";
import { folder } from "../support/folder.js";
import { standInHub } from "../support/hub.js";
import { followThrough } from "../support/improving.js";
import { BIN, REPO, tooltrial } from "../support/program.js";
import { expectEveryField } from "./fields.js";

const SAMPLES = join(REPO, "tests", "promises", "fixtures", "0.2.0");
const read = (...path) => readFileSync(join(...path), "utf8");
const stored = (...path) => JSON.parse(read(SAMPLES, ...path));

afterEach(() => vi.unstubAllEnvs());

function copyOf(path) {
  const copy = folder();
  cpSync(join(SAMPLES, path), copy, { recursive: true });
  return copy;
}

async function printed(cwd, args) {
  const { code, stdout, stderr } = await tooltrial(args, { cwd });
  expect(code, stderr + stdout).toBe(0);
  return JSON.parse(stdout);
}

describe.each(["run", "agent/run", "evidence/run", "improve/tune", "improve/trim"])("the run in %s", (path) => {
  test("keeps every field and cell when it is read and written again", async () => {
    const [run, again] = [await readRun([join(SAMPLES, path)]), folder()];
    await writeRun(again, run, summarize(run));
    const rows = (root) => parse(read(root, "trials.csv"), { columns: true, bom: true });
    expect(run.record).toMatchObject(stored(path, "run.json"));
    expect(rows(again)).toMatchObject(rows(join(SAMPLES, path)));
  });

  test("gives every field of its summary, with the same scores", async () => {
    // Some of this run's findings are about cases that state a test split, which are shown only when asked for.
    const flags = path === "agent/run" ? ["--split", "all"] : [];
    const now = await printed(SAMPLES, ["report", path, "--json", "--out", folder(), ...flags]);
    const sample = stored(path, "summary.json");
    const scores = ({ arms }) =>
      arms.map(({ metrics }) => Object.fromEntries(Object.entries(metrics).map(([name, { value }]) => [name, value])));
    expectEveryField(now, sample);
    expect(scores(now)).toMatchObject(scores(sample));
  });
});

test.each(["agent/run", "evidence/run"])("the transcript in %s is read whole", async (path) => {
  expect((await readRun([join(SAMPLES, path)])).episodes).toMatchObject([stored(path, "episodes.jsonl")]);
});

test.each([
  [".", "surface.json", "short", "printed/short.surface.json"],
  ["improve", "tools.json", "tuned", "tuned.surface.json"],
  ["improve", "tools.json", "trimmed", "trimmed.surface.json"],
])("in %s, %s with the set %s gives the tools that it gave", async (path, surface, set, snapshot) => {
  const flags = ["--print-surface", "--surface", surface, "--description-set", set];
  const { code, stdout, stderr } = await tooltrial(flags, { cwd: join(SAMPLES, path) });
  const { toolsHash, descriptionsHash } = stored(path, snapshot);
  expect([code, stderr]).toEqual([0, ""]);
  expect(JSON.parse(stdout)).toMatchObject({ toolsHash, descriptionsHash });
});

test("the sets that tune and trim wrote are still judged on the test split", async () => {
  const flags = ["bench", "--sets", "original,tuned,trimmed", "--json", "--out", folder()];
  const { cases } = stored("improve/tune/summary.json");
  expect(await printed(join(SAMPLES, "improve"), flags)).toMatchObject({ cases, arms: Array(3).fill({ cases }) });
});

describe("a suite", () => {
  test("keeps an agent's settings, and what its cases allow and forbid", () => {
    expect(loadSuite(join(SAMPLES, "agent/suite.yaml"))).toMatchObject({
      warnings: [],
      toolChoice: "auto",
      models: [{ reference: "claude-code", name: "deferred", serverName: "shop" }],
      cases: stored("agent/run/run.json").cases.map(({ place: _asTheRunNamedIt, ...each }) => each),
    });
  });

  test("keeps a host's tools as rivals", async () => {
    const out = folder();
    await printed(join(SAMPLES, "agent"), ["bench", "--model", "bm25", "--json", "--out", out]);
    expect(JSON.parse(read(out, "run.json")).rivals).toEqual(expect.arrayContaining(["Bash", "Read"]));
  });

  test("keeps endpoints' settings, conditions on arguments, and a case's own tools", () => {
    expect(loadSuite(join(SAMPLES, "agent/endpoints.yaml"))).toMatchObject({
      warnings: [],
      models: [
        { reference: "anthropic:m", baseUrl: "http://localhost:8080", view: "full", toolChoice: "auto" },
        { reference: "openai:m", name: "warm", requestFields: { top_p: 0.9, name: "sample" } },
        { reference: "blend:tiny" },
        { reference: "search" },
      ],
      cases: [
        { match: { id: { pattern: "^A", contains: "1" } } },
        { tools: [{ name: "find", description: "Finds it." }] },
      ],
    });
  });

  test("keeps the cases that were drafted for it", () => {
    const { cases, warnings } = loadSuite(join(SAMPLES, "improve/suite.yaml"));
    const drafted = stored("improve/cases.json").added.map(({ notes: _forPeople, ...each }) => each);
    expect(warnings).toEqual([]);
    expect(cases.slice(-drafted.length)).toMatchObject(drafted);
  });
});

// Only users' programs read these, so the command must still give every field.
test.each([
  ["improve", "cases.json", "cases --answer cases-answer.csv --json", "drafts.csv"],
  ["improve", "explain/explain.json", "explain --tool do_track --json", ""],
  ["improve", "forecast.json", "bench --dry-run --json", ""],
  [".", "printed/traffic.json", "spool spool traffic --json", ""],
  [".", "printed/lint.json", "lint suite.yaml --format json", ""],
  [
    ".",
    "printed/diff.json",
    "diff surface.json printed/short.surface.json --summary run/summary.json --format json",
    "",
  ],
  [".", "printed/smoke.json", "smoke --json -- node BIN --surface surface.json --description-set short", ""],
])("in %s, every field of %s is still given by %s", async (path, sample, command, itsOwnWork) => {
  const cwd = copyOf(path);
  if (itsOwnWork) rmSync(join(cwd, itsOwnWork), { recursive: true });
  const args = command.split(" ").map((word) => ({ node: process.execPath, BIN })[word] ?? word);
  expectEveryField(await printed(cwd, args), stored(path, sample));
});

test.each([
  ["tune", { do_refund: stored("improve/tuned-answer.json").do_refund[1] }],
  ["trim", { do_track: "Finds a parcel, for an order." }],
])("every field of what %s stored is still given", async (command, rewrite) => {
  const cwd = copyOf("improve");
  for (const own of ["descriptions", "tuned-answer.json"]) rmSync(join(cwd, own), { recursive: true });
  expectEveryField(await followThrough([command], { cwd }, { rewrite }), stored("improve", command, `${command}.json`));
});

test("an answer with several versions of a description is read, and the untried one is counted", async () => {
  const { attempts, warnings } = await followThrough(["tune", "--into", "anew", "--answer", "tuned-answer.json"], {
    cwd: copyOf("improve"),
  });
  expect([attempts, warnings]).toMatchObject([
    [{ text: stored("improve/tuned-answer.json").do_refund[0] }],
    [{ code: "untried" }],
  ]);
});

describe("the cache", () => {
  test("gives its answers without asking the judge", async () => {
    vi.stubEnv("TOOLTRIAL_CACHE", copyOf("cache"));
    const refuse = () => Promise.reject(new Error("The judge was asked."));
    const judge = cachedJudge({
      name: "sample",
      rank: refuse,
      traits: { fingerprint: "sample/1" },
      calls: { move: refuse },
      writing: { write: refuse },
    });
    const tools = ["a", "b"].map((name) => ({ name, inputSchema: { type: "object" } }));
    const question = { offer: { view: "full", tools }, messages: [{ role: "user", content: "Go" }], repeat: 1 };
    expect(await judge.rank(question, { depth: 1, before: ["b"], mayStop: true })).toEqual({
      scores: [1, 0],
      probabilities: [1, 0],
      conduct: { looks: ["b"], noCall: false },
      cached: true,
    });
    expect(await judge.calls.move(question, { mayStop: true })).toEqual({
      call: { name: "a", arguments: {}, argumentsText: "{}" },
      promptTokens: 5,
      replyTokens: 1,
      cached: true,
    });
    expect(await judge.writing.write("Write", { maxTokens: 9, seed: 0 })).toEqual({ text: "A draft.", cut: false });
  });

  test("gives its vector", async () => {
    vi.stubEnv("TOOLTRIAL_CACHE", copyOf("cache"));
    expect(vectorCache("sample/1").get("a parcel")).toEqual(Float32Array.of(0.6, 0.8));
  });

  test("gives its converted model without asking the hub", async () => {
    const hub = await standInHub({});
    cpSync(join(SAMPLES, "cache"), hub.cache, { recursive: true });
    const [{ sha256 }] = stored("cache/models/acme--random/default.gguf.json").files;
    expect(await resolveModel("hf:acme/random")).toMatchObject({ sha256 });
    expect(hub.requests).toEqual([]);
  });
});
