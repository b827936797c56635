// The package as users get it: packed or fetched from a copy of the working tree, and installed outside the checkout.

import { exec } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { beforeAll, describe, expect, test } from "vitest";
import { git, pullRequest, runAction } from "../support/action.js";
import { folder } from "../support/folder.js";
import { REPO } from "../support/program.js";

Object.assign(process.env, { npm_config_prefer_offline: "true", npm_config_audit: "false", npm_config_fund: "false" });

async function sh(cwd, command, env = {}) {
  const options = { cwd, env: { ...process.env, ...env }, maxBuffer: 1e8 };
  return (await promisify(exec)(command, options)).stdout;
}

const project = (files = {}) => folder({ "package.json": '{ "type": "module" }', "notes.txt": "a needle\n", ...files });
const binIn = (home) => join(home, "node_modules", ".bin", "tooltrial");
const hasRuntime = (home) =>
  ["node-llama-cpp", "@node-llama-cpp"].some((name) => existsSync(join(home, "node_modules", name)));

/** `rt_grep`, because it needs ripgrep's binary, which is an optional dependency. */
async function expectToServe(bin, cwd) {
  const client = new Client({ name: "check", version: "1" });
  await client.connect(new StdioClientTransport({ command: bin, cwd, stderr: "ignore" }));
  try {
    const { content } = await client.callTool({
      name: "rt_grep",
      arguments: { pattern: "a needle", glob: "notes.txt" },
    });
    expect(content[0].text).toMatch(/notes\.txt.*a needle/s);
  } finally {
    await client.close();
  }
}

async function expectToBench(bin, cwd, flags, env = {}) {
  const summary = JSON.parse(await sh(cwd, `"${bin}" bench starter --json --no-cache ${flags}`, env));
  expect(summary.arms).toMatchObject([{ errors: 0 }, { errors: 0 }]);
  expect(summary.comparisons[0].verdict).toBeDefined();
  return summary;
}

/** Node 24 with npm 12, which `.ci/install-test-tools` installs. */
const NEWEST = { PATH: join(homedir(), ".cache/tooltrial-tests/node/bin") + delimiter + process.env.PATH };

const source = folder();
let tarball = "";
const fromGit = project();
let installingFromGit: Promise<unknown>;

beforeAll(async () => {
  for (const file of git(REPO, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")) {
    if (file && existsSync(join(REPO, file))) cpSync(join(REPO, file), join(source, file));
  }
  git(source, "init", "-q");
  git(source, "add", "-A");
  git(source, "commit", "-qm", "release");
  // The slowest install, so it runs beside the other checks. Its own check hears of a failure.
  installingFromGit = sh(fromGit, `npm install --allow-git=root "git+${pathToFileURL(source)}"`, NEWEST);
  installingFromGit.catch(() => {});
  mkdirSync(join(source, "dist"));
  writeFileSync(join(source, "dist", "stale.js"), "");
  await sh(source, "npm pack");
  tarball = join(
    source,
    readdirSync(source).find((file) => file.endsWith(".tgz")),
  );
});

test("a bare clone packs a fresh build with an executable, and no source or tests", async () => {
  const files = (await sh(source, `tar -tzf "${tarball}"`)).split("\n").map((line) => line.replace("package/", ""));
  expect(files).toEqual(expect.arrayContaining(["LICENSE", "dist/index.d.ts", "schemas/suite.schema.json"]));
  expect(files).toEqual(
    expect.arrayContaining([".claude-plugin/marketplace.json", "plugin/.claude-plugin/plugin.json"]),
  );
  expect(files.filter((file) => /^(src|tests)\/|stale\.js/.test(file))).toEqual([]);
  expect(statSync(join(source, "dist", "cli", "bin.js")).mode & 0o111).toBe(0o111);
});

describe("the tarball, without the model runtime", () => {
  const home = project({
    "use.ts": `
      import { diffSurfaces, openSurface, type SurfaceDiff, takeSnapshot } from "tooltrial";
      import { defineProvider, defineTool } from "tooltrial/provider";

      const definition = { name: "echo", description: "Echo.", inputSchema: { type: "object" } };
      defineProvider({ name: "mine", tools: [defineTool<{ text: string }>(definition, ({ text }) => text.trim())] });
      const surface = await openSurface({ tools: ["rt_glob"] });
      const diff: SurfaceDiff = await diffSurfaces(takeSnapshot(surface), { tools: [] });
      await surface.catalog.close();
      // @ts-expect-error: an unused expectation fails, so the types are not "any"
      diff.changes[0].class = "unheard of";
      console.log(diff.counts.breaking);`,
  });
  beforeAll(() => sh(home, `npm install --omit=peer "${tarball}"`));

  test("serves, lints and runs the starter benchmark on bm25", async () => {
    expect(hasRuntime(home)).toBe(false);
    await expectToServe(binIn(home), home);
    await expectToBench(binIn(home), home, "--model bm25");
    expect(await sh(home, `"${binIn(home)}" lint starter`)).toContain("0 errors");
  });

  test("points editors at the suite's schema, by a path that holds in every clone", async () => {
    await sh(home, `"${binIn(home)}" init --out evals --root .`);
    const [, path] = /^# yaml-language-server: \$schema=(.*)\n/.exec(
      readFileSync(join(home, "evals/suite.yaml"), "utf8"),
    );
    expect(path).toBe("../node_modules/tooltrial/schemas/suite.schema.json");
    expect(existsSync(join(home, "evals", path))).toBe(true);
  });

  test("has types that compile in a strict project", async () => {
    const flags = `--strict --module nodenext --target es2023 --types node --typeRoots "${join(REPO, "node_modules", "@types")}"`;
    await expect(
      sh(home, `"${join(REPO, "node_modules", ".bin", "tsc")}" ${flags} use.ts`).catch(({ stdout }) => stdout),
    ).resolves.toBe("");
    expect(await sh(home, "node use.js")).toBe("1\n");
  });

  test("names a command that adds the runtime, after which a real model loads", async () => {
    const refusal = await expectToBench(binIn(home), home, "--model tiny").catch((error) => error);
    expect(refusal.code).toBe(2);
    await sh(folder(), /Run: (npm install .*)/.exec(refusal.stderr)[1]);
    const oneCase = "sets: [original]\norders: 1\ntools: [rt_g*]\ncases: [{ prompt: Find TODO, expected: rt_grep }]";
    writeFileSync(join(home, "suite.yaml"), oneCase);
    const summary = JSON.parse(await sh(home, `"${binIn(home)}" bench suite.yaml --model tiny --json --no-cache`));
    expect(summary.cost.tokensEvaluated).toBeGreaterThan(0);
  });
});

test("the tarball installs globally without the model runtime, and replays the shipped answers", async () => {
  const prefix = folder();
  await sh(prefix, `npm install -g --prefix "${prefix}" --legacy-peer-deps "${tarball}"`);
  expect([join(prefix, "lib"), join(prefix, "lib", "node_modules", "tooltrial")].some(hasRuntime)).toBe(false);
  const bin = join(prefix, "bin", "tooltrial");
  await expectToServe(bin, project());
  expect(await sh(project(), `"${bin}" bench memory`)).toMatch(/^What changed: 4 requests broken/);
});

test("under npm 12, a git URL needs its flag, installs with the runtime, serves, and runs a real model", async () => {
  expect(await sh(fromGit, "npm --version", NEWEST), "Run .ci/install-test-tools").toMatch(/^12\./);
  await expect(sh(project(), `npm install "git+${pathToFileURL(source)}"`, NEWEST)).rejects.toThrow("EALLOWGIT");
  await installingFromGit;
  await expectToServe(binIn(fromGit), fromGit);
  const summary = await expectToBench(binIn(fromGit), fromGit, "", NEWEST);
  expect(summary.cost.tokensEvaluated).toBeGreaterThan(1000);
  // 4,000 for each of the three pairs of tool orders.
  expect(summary.cost.tokensEvaluated).toBeLessThanOrEqual(3 * 4000);
  expect(summary.cost.controlTokens).toBeLessThanOrEqual(summary.cost.tokensEvaluated / 4);
  expect(summary.warnings.map(({ code }) => code)).not.toContain("baseline-at-chance");
});

test("the Action installs itself from the lockfile, without the model runtime", async () => {
  const pull = pullRequest({ base: { "s.json": '[{ "name": "a" }]' }, head: { "s.json": '[{ "name": "b" }]' } });
  const result = await runAction(pull, { surface: "s.json" }, { actionPath: source });
  expect(result, result.log).toMatchObject({ code: 1, outputs: { breaking: "1", compatible: "1" } });
  expect(hasRuntime(join(result.temp, "tooltrial-small"))).toBe(false);
});
