import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { contents, folder } from "../support/folder.js";
import { REPO, tooltrial } from "../support/program.js";

const FIXTURES = join(REPO, "tests", "promises", "fixtures");
const releases = readdirSync(FIXTURES).filter((name) => /^\d/.test(name));

describe.each(releases)("what %s stored", (release) => {
  const cwd = join(FIXTURES, release);
  const stored = (path) => JSON.parse(readFileSync(join(cwd, path), "utf8"));
  const run = async (...args) => {
    const { code, stdout, stderr } = await tooltrial(args, { cwd });
    expect(code, stderr + stdout).toBe(0);
    return JSON.parse(stdout);
  };
  const sizes = ({ arms }) => arms.map(({ model, set, cases, trials }) => ({ model, set, cases, trials }));

  test("a snapshot and a set give the tools that they gave", async () => {
    const snapshot = readdirSync(join(cwd, "spool"), { recursive: true }).find((file) =>
      file.endsWith(".surface.json"),
    );
    const { tools, instructions, toolsHash, descriptionsHash } = stored(join("spool", snapshot));
    const now = await run("--print-surface", "--surface", "surface.json", "--description-set", "short");
    expect(now).toMatchObject({ instructions, toolsHash, descriptionsHash });
    expect(now.tools).toMatchObject(tools.map(({ source: _wordedForPeople, ...tool }) => tool));
  });

  test("a suite runs the same trials", async () => {
    expect(sizes(await run("bench", "suite.yaml", "--json", "--out", folder()))).toEqual(
      sizes(stored("run/summary.json")),
    );
  });

  test("a run gives the same scores", async () => {
    const scores = ({ arms }) =>
      arms.map(({ metrics }) => Object.fromEntries(Object.entries(metrics).map(([name, { value }]) => [name, value])));
    expect(scores(await run("report", "run", "--json", "--out", folder()))).toMatchObject(
      scores(stored("run/summary.json")),
    );
  });

  test("a spool is read", async () => {
    expect(await run("spool", "spool", "--json")).toMatchObject({ runs: 1, calls: 1, sets: [{ set: "short" }] });
  });

  test("a summary is read, and no built-in tool has broken since", async () => {
    const current = join(REPO, "surface.json");
    const diff = await run("diff", "surface.json", current, "--format", "json", "--summary", "run/summary.json");
    expect(diff.changes.filter((change) => change.class === "breaking")).toEqual([]);
    expect(diff.effect.comparisons).toHaveLength(stored("run/summary.json").comparisons.length);
  });
});

test("every versioned format is in the manual's table, and has a frozen sample", () => {
  const files = readdirSync(join(REPO, "src"), { recursive: true }).filter((file) => file.endsWith(".ts"));
  const source = files.map((file) => readFileSync(join(REPO, "src", file), "utf8")).join();
  const formats = source.match(/(?<=")(tooltrial\/[\w-]+|telemetry)\/v\d+(?=")/g);
  const manual = readFileSync(join(REPO, "docs", "versioning.md"), "utf8");
  expect(releases).toContain("0.1.0");
  expect(formats).toContain("tooltrial/surface/v1");
  expect(formats.filter((format) => !manual.includes(`\`${format}\``))).toEqual([]);
  const samples = Object.values(contents(FIXTURES)).join();
  expect(formats.filter((format) => !samples.includes(`"${format}"`))).toEqual([]);
});
