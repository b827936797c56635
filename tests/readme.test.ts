import { execSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { folder } from "./support/folder.js";
import { followThrough } from "./support/improving.js";
import { BIN, REPO } from "./support/program.js";

const SAMPLES = "benchmarks/samples/memory";

const read = (file: string): string => readFileSync(join(REPO, file), "utf8");

const commandsOf = (page: string): string[] =>
  [...read(page).matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block.trim());

const markdownIn = (top: string): string[] =>
  readdirSync(join(REPO, top), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `${top}/${name.replaceAll("\\", "/")}`);

/** Answers the sheets of both kinds that `bench --json` lists. */
const READER = `const fs = require("fs");
for (const { file, answer } of JSON.parse(fs.readFileSync(0, "utf8")).sheets) {
  const ids = fs.readFileSync(file, "utf8").match(/(?<=^{"id":")\\d+/gm);
  const lines = [{ model: "scripted" }, ...ids.map((id) => ({ id, tool: "read_graph", query: "graph" }))];
  fs.writeFileSync(answer, lines.map((line) => JSON.stringify(line)).join("\\n"));
}`;

/**
 * Stands for a clone and an installed `tooltrial`, where `npx` has nothing to fetch. `bm25` takes the place of `small`, so
 * that no model is needed, `smoke` takes that of the host, and `READER` that of the user's agent.
 */
function machine(): { top: string; run(script: string, cwd: string): string } {
  const top = folder({ "package.json": "{}", "reader.cjs": READER });
  const bin = join(top, "node_modules/.bin");
  for (const path of [bin, join(top, "clone"), join(top, "empty")]) mkdirSync(path, { recursive: true });
  symlinkSync(BIN, join(bin, "tooltrial"));
  for (const name of ["node_modules/@modelcontextprotocol", "node_modules/.bin/mcp-server-memory"]) {
    symlinkSync(join(REPO, name), join(top, name));
  }
  symlinkSync(join(REPO, "benchmarks"), join(top, "clone/benchmarks"));
  const env = { ...process.env, PATH: `${bin}${delimiter}${process.env.PATH}` };
  const run = (script: string, cwd: string): string => {
    const adapted = script
      .replaceAll("--model small", "--model bm25")
      .replace(/^tooltrial bench$/gm, `$& --json | node ${join(top, "reader.cjs")}\n$&`)
      .replace(/claude mcp add \w+/, "tooltrial smoke --upstream-cwd .. --call read_graph --args {}");
    return execSync(`set -e\n${adapted}`, { cwd: join(top, cwd), env, encoding: "utf8", stdio: "pipe" });
  };
  return { top, run };
}

describe("the README", () => {
  const [firstRun, tests, ...loop] = commandsOf("README.md");

  // The package check runs the install, and the same suite on a real model.
  it("begins with an install and a comparison", () => {
    const [install, bench] = firstRun.split("\n");
    expect(install).toBe(`npm pack && npm install -g ./tooltrial-${JSON.parse(read("package.json")).version}.tgz`);
    expect(machine().run(bench, "clone")).toMatch(
      /recall@1 +change.*\n.*\nbehavioural +48 .* (better|worse|same|unclear)/,
    );
  });

  it("gives a test command that CI runs", () => {
    for (const command of tests.split(" && ")) expect(read(".ci/run")).toContain(command);
  });

  it("goes from a server to a set that is measured, served from another folder and recorded", () => {
    const output = machine().run([...loop, "tooltrial spool spool --json"].join("\n"), "clone");
    for (const part of [
      /Added 88 model-labelled cases/,
      /What to fix/,
      /candidate +88 .* (better|worse|same|unclear) +1,093/,
      /ok +call/,
      /"calls": 1/,
    ]) {
      expect(output).toMatch(part);
    }
  });
});

it("the quickstart goes from a server to a set that an agent has judged, and that is served, or tuned", async () => {
  const { top, run } = machine();
  const [init, cases, bench, benchAgain, serve, ...more] = commandsOf("docs/quickstart.md");
  expect(more).toEqual([]);
  const answer = (name: string, text: string): void => writeFileSync(join(top, "empty", name), text);
  const rewrites = markdownIn(`${SAMPLES}/candidate`).map((file) => [basename(file, ".md"), read(file)]);

  expect(run(init, "empty")).toContain("cases-brief.md");
  answer("cases-answer.csv", read(`${SAMPLES}/cases-answer.csv`));
  expect(run([cases, bench].join("\n"), "empty")).toContain("read_graph takes");
  answer("descriptions/candidate/search_nodes.md", read(`${SAMPLES}/candidate/search_nodes.md`));
  expect(run(benchAgain, "empty")).not.toContain("worded alike");
  expect(run(serve, "empty")).toMatch(/ok +call/);

  const tuned = await followThrough(
    ["tune", "--model", "bm25"],
    { cwd: join(top, "empty") },
    { rewrite: Object.fromEntries(rewrites) },
  );
  expect(tuned.summary.cases).toBe(47);
});

describe("the manual", () => {
  const withoutCode = (page: string): string => read(page).replace(/^ *```.*?^ *```/gms, "");

  /** As GitHub makes them, which numbers a repeated heading. */
  function anchorsOf(page: string): string[] {
    const slugs = [...withoutCode(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
    return slugs.map((slug, at) => {
      const earlier = slugs.slice(0, at).filter((each) => each === slug).length;
      return earlier ? `${slug}-${earlier}` : slug;
    });
  }

  const linksOf = (page: string): { page: string; file: string; anchor: string }[] =>
    [...withoutCode(page).matchAll(/(?<!\\)\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
      page,
      file: path ? join(dirname(page), path) : page,
      anchor,
    }));

  const pages = [
    "README.md",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "SECURITY.md",
    ...markdownIn("docs"),
    ...markdownIn("examples"),
  ];
  const links = pages.flatMap(linksOf);

  it("has only links that lead to a file, and to a heading in it", () => {
    expect(links.length).toBeGreaterThan(50);
    const broken = links.filter(
      ({ file, anchor }) => !existsSync(join(REPO, file)) || (anchor && !anchorsOf(file).includes(anchor)),
    );
    expect(broken.map(({ page, file, anchor }) => `${page} -> ${file}#${anchor}`)).toEqual([]);
  });

  it("has no page that nothing links to", () => {
    const linked = new Set(links.filter(({ page, file }) => page !== file).map(({ file }) => join(file)));
    expect(markdownIn("docs").filter((page) => !linked.has(join(page)))).toEqual([]);
  });

  it("stays within 20,000 words, the generated reference aside", () => {
    const written = markdownIn("docs").filter((page) => !page.startsWith("docs/reference/"));
    expect(written.flatMap((page) => read(page).match(/\S+/g) ?? []).length).toBeLessThanOrEqual(20_000);
  });
});
