// A failed write is never exit 0. These need bash's limits, and Linux's /dev/full and user namespaces.

import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { calling, standInEndpoint } from "../support/endpoint.js";
import { contents, folder } from "../support/folder.js";
import { followThrough } from "../support/improving.js";
import { BIN, tooltrial } from "../support/program.js";
import { SHOP } from "../support/shop.js";

const inShell = (script, cwd) =>
  spawnSync("bash", ["-c", script, "-", process.execPath, BIN], { cwd, encoding: "utf8" });

describe("a run's folder", () => {
  it("keeps the earlier run when a later one's write fails", async () => {
    const cwd = folder(SHOP);
    await tooltrial(["bench", "--out", "out"], { cwd });
    const before = contents(join(cwd, "out"));
    // Large enough for trials.csv, and too small for report.html.
    const { status, stderr } = inShell('ulimit -f 12; "$@" bench --sets greedy --out out', cwd);
    expect([status, stderr]).toEqual([2, expect.stringContaining("The results cannot be written to out")]);
    expect(contents(join(cwd, "out"))).toEqual(before);
  });

  it.each([
    ["cannot hold a file", 'ulimit -f 0; "$@" bench --out new/deep'],
    ["has a folder in a file's place", 'mkdir -p out/report.md; "$@" bench --out out'],
    ["lies below a file", '"$@" explain --out tools.json/out'],
  ])("that %s is found before any request", async (_name, script) => {
    const endpoint = await standInEndpoint(() => calling("track"));
    const cwd = folder(SHOP);
    const { status, stderr } = inShell(
      `${script} --model openai:m --base-url ${endpoint.baseUrl} --request-timeout 1`,
      cwd,
    );
    expect([status, stderr]).toEqual([2, expect.stringContaining("Give --out another folder")]);
    expect([endpoint.requests, existsSync(join(cwd, "new"))]).toEqual([[], false]);
  });
});

it("a cache that cannot be written does not cost the verdict", async () => {
  const endpoint = await standInEndpoint(() => calling("track"));
  const args = ["bench", "--model", "openai:m", "--base-url", endpoint.baseUrl, "--orders", "1"];
  expect(await tooltrial(args, { cwd: folder(SHOP), env: { TOOLTRIAL_CACHE: "tools.json/cache" } })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("recall@1"),
    stderr: expect.stringContaining("Answers are not being cached"),
  });
});

describe("a full disk", () => {
  const files = {
    ...SHOP,
    "cases-answer.csv": "group,prompt,expected\ng,Has the courier left yet?,track\n",
  };
  beforeAll(async () => {
    const cwd = folder(SHOP);
    const rewrite = { track: "Finds a parcel. Gives the day of delivery." };
    for (const command of ["tune", "trim"]) await followThrough([command, "--sets", "greedy"], { cwd }, { rewrite });
    Object.assign(
      files,
      Object.fromEntries(Object.entries(contents(cwd)).filter(([name]) => /(-answer|compare-\w+)\.json$/.test(name))),
    );
  }, 60_000);
  /** Runs in a copy of the files on a real disk with no room left, which also holds the cache. */
  const onFullDisk = (command, before = "true") => {
    const script = `mkdir ../$$ && mount -t tmpfs -o size=1m tmpfs ../$$ && cp -r . ../$$ && cd ../$$ && ${before} > /dev/null
      cat /dev/zero > filler 2> /dev/null; TOOLTRIAL_CACHE=cache "$@" ${command} 2>&1; echo "exit $?"; find . -name '.?*'`;
    const cwd = join(folder(Object.fromEntries(Object.entries(files).map(([name, text]) => [`a/${name}`, text]))), "a");
    return spawnSync("unshare", ["-rm", "bash", "-c", script, "-", process.execPath, BIN], { cwd, encoding: "utf8" })
      .stdout;
  };

  it.each([
    ["bench --out out", /recall@1.*out\/trials\.csv: no space left.*exit 2\n$/s],
    ["bench --sets original,greedy --max-loss 0", /recall@1.*trials\.csv: no space left.*the gate failed.*exit 1\n$/s],
    ["explain --tool track --out out", /tokens.*out\/explain\.json: no space left.*exit 2\n$/s],
    [
      "trim --sets greedy --out out",
      /recall@1.*trimmed\/_set\.md: no space left.*out\/trials\.csv: no space left.*exit 2\n$/s,
    ],
    ["tune --sets greedy", /On the test split.*tuned\/_set\.md: no space left.*trials\.csv: no space left.*exit 2\n$/s],
    ["cases", /Drafted 1 case.*courier left.*cases\.csv: this could not be written \(no space left.*exit 2\n$/s],
    ["init --surface tools.json --out new", /files are missing.*surface\.json: this could not be written.*exit 2\n$/s],
  ])("%s prints its result, and then names the file", (command, printed) => {
    expect(onFullDisk(command)).toMatch(printed);
  });

  it("report does too, and the stored run stays whole", () => {
    const printed = onFullDisk('report out --out out 2>&1; "$@" report out', '"$@" bench --out out');
    expect(printed).toMatch(/recall@1.*out\/summary\.json: no space left.*recall@1.*exit 0\n$/s);
  });
});

describe("standard output", () => {
  const cwd = folder(SHOP);
  const commands = [
    "--print-surface",
    "bench --json",
    "lint --surface tools.json",
    "diff tools.json tools.json",
    "--help",
  ];

  it.each(commands)("that is full fails %s", (command) => {
    const { status, stderr } = inShell(`"$@" ${command} > /dev/full`, cwd);
    expect([status, stderr]).toEqual([2, expect.stringContaining("standard output could not be written")]);
  });

  it("that fills midway fails, and one whose reader leaves does not", () => {
    expect(inShell('ulimit -f 1; "$@" --print-surface > cut.json', cwd).status).toBe(2);
    expect(inShell('"$@" --print-surface > whole.json', cwd).status).toBe(0);
    expect(JSON.parse(readFileSync(join(cwd, "whole.json"), "utf8")).tools).toHaveLength(5);
    expect(inShell('set -o pipefail; "$@" --print-surface | true', cwd).status).toBe(0);
  });
});
