import { execSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { contents, folder } from "./support/folder.js";
import { followThrough } from "./support/improving.js";
import { inProcess } from "./support/in-process.js";
import { BIN, REPO } from "./support/program.js";

const SAMPLES = "benchmarks/samples/memory";
const ANSWERS = join(REPO, "benchmarks/answers");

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
 * Stands for an installed `tooltrial`, where `npx` has nothing to fetch. `bm25` takes the place of `small`, so
 * that no model is needed, `smoke` takes that of the host, and `READER` that of the user's agent.
 */
function machine(): { top: string; run(script: string, cwd: string): string } {
  const top = folder({ "package.json": "{}", "reader.cjs": READER });
  const bin = join(top, "node_modules/.bin");
  for (const path of [bin, join(top, "empty")]) mkdirSync(path, { recursive: true });
  symlinkSync(BIN, join(bin, "tooltrial"));
  for (const name of ["node_modules/@modelcontextprotocol", "node_modules/.bin/mcp-server-memory"]) {
    symlinkSync(join(REPO, name), join(top, name));
  }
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
  const [firstRun, tests, story, plugin, ...more] = commandsOf("README.md");
  const { version } = JSON.parse(read("package.json"));

  // The package check runs the install, and the same suite on a real model.
  it("begins with an install and a comparison", () => {
    const [install, bench] = firstRun.split("\n");
    expect(install).toBe(`npm pack && npm install -g ./tooltrial-${version}.tgz`);
    expect(machine().run(bench, "empty")).toMatch(
      /recall@1 +change.*\n.*\nbehavioural +48 .* (better|worse|same|unclear)/,
    );
  });

  it("gives a test command that CI runs", () => {
    for (const command of tests.split(" && ")) expect(read(".ci/run")).toContain(command);
  });

  it("quotes what its story prints, from the shipped answers alone", () => {
    const { top, run } = machine();
    const before = contents(ANSWERS);
    const output = run(`COLUMNS=110 ${story} || echo "exit $?"`, "empty");
    const quoted = /```text\n(.*?)```/s.exec(read("README.md"))[1].split("…\n");
    for (const part of [...quoted, "exit 1"]) expect(output).toContain(part);
    expect(read(`${SAMPLES}/frugal/read_graph.md`)).toContain(/^\+(.*)/m.exec(read("README.md"))[1]);
    expect(readdirSync(join(top, "empty"))).toEqual(["reports"]);
    expect(contents(ANSWERS)).toEqual(before);
  });

  // tests/plugin.programs.test.ts has the real Claude Code run these.
  it("installs the plugin of this version, as the manual does", () => {
    expect([plugin, more]).toEqual([commandsOf("docs/plugin.md")[0], []]);
    expect(JSON.parse(read("plugin/.claude-plugin/plugin.json")).version).toBe(version);
  });
});

it("a shipped suite asks only for what it lacks, and keeps clear of the package and of the user's answers", () => {
  const { top, run } = machine();
  const before = contents(ANSWERS);
  const bench = `tooltrial bench "${join(REPO, "benchmarks/memory.yaml")}" --sets original --orders 9`;
  const script = [
    "mkdir answers && echo mine > answers/mine.jsonl",
    `${bench} --json | tee waiting.json | node ../reader.cjs`,
    bench,
  ];
  expect(run(script.join("\n"), "empty")).toContain("9 tool orders");
  expect(JSON.parse(readFileSync(join(top, "empty/waiting.json"), "utf8")).sheets).toHaveLength(1);
  expect(readdirSync(join(top, "empty/shipped-memory-answers"))).toEqual(["original.claude.jsonl"]);
  expect([contents(join(top, "empty/answers")), contents(ANSWERS)]).toEqual([{ "mine.jsonl": "mine\n" }, before]);
});

it("the skill's steps go from a server to committed answers and a gate that passes", () => {
  const { top, run } = machine();
  const [init, cases, ask, gate, ...more] = commandsOf("plugin/skills/check-mcp-tools/SKILL.md");
  expect(more).toEqual([]);
  const script = [
    init.replace("<the server's command>", "npx -y @modelcontextprotocol/server-memory"),
    cases,
    `cp "${join(REPO, SAMPLES, "cases-answer.csv")}" .`,
    cases,
    // With the shipped suite's name, its answers fit these very sheets.
    "grep '^name: memory-server ' suite.yaml && sed -i.old 's/^name: memory-server/name: memory/' suite.yaml",
    `cp -r "${ANSWERS}" .`,
    ask,
    "git init -q .. && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm suite",
    `${gate} 2>&1`,
  ];
  expect(run(script.join("\n"), "empty")).toMatch(
    /Follow cases-brief\.md.*Added 88.*name: memory-server.*Nothing found.*the gate passed/s,
  );
  expect(existsSync(join(top, "empty/evals/suite.yaml"))).toBe(true);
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
    { cwd: join(top, "empty"), start: inProcess },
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
});
