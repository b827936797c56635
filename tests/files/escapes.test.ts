import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { formatTrials, readTrials } from "../../src/report/trials-csv.js";
import { appendCases } from "../../src/suite/append-cases.js";
import { readCaseFile } from "../../src/suite/case-files.js";
import { toCases } from "../../src/suite/cases.js";
import { toJson } from "../../src/text/escape.js";
import { contents, folder } from "../support/folder.js";
import { tooltrial } from "../support/program.js";

const RAW = /[^\P{Cc}\n\t]|[\u2028-\u202e\u2066-\u2069]/u;
const PIECES = [..."\x1b\x9b\x7f\0\r\n\t\u202e\u2066\u2028\\u\"', =é😀", "\ud800", "\\u001b", "u001b", "\\u005c"];
const text = fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 8 }).map((pieces) => pieces.join(""));

it("JSON holds no raw control, and reads back the same", () => {
  fc.assert(
    fc.property(fc.dictionary(text, fc.array(text, { maxLength: 2 }), { maxKeys: 3 }), (value) => {
      expect(toJson(value, 2)).not.toMatch(RAW);
      expect(JSON.parse(toJson(value, 2))).toEqual(value);
    }),
  );
});

it("trials.csv holds no raw control, and reads back the same", async () => {
  const file = join(folder(), "trials.csv");
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(text, text), { minLength: 1, maxLength: 3 }), async (pairs) => {
      const cases = pairs.map(([id, prompt], at) => ({ id: id + at, prompt }));
      const trials = cases.map(({ id, prompt }) => ({
        model: "m",
        set: "s",
        case: id,
        group: id,
        order: 0,
        rank: 1,
        chosen: prompt,
      }));
      writeFileSync(file, formatTrials(trials, cases as never));
      expect(readFileSync(file, "utf8")).not.toMatch(RAW);
      const read = await readTrials(file);
      expect([read.trials, [...read.prompts.values()]]).toEqual([trials, cases.map(({ prompt }) => prompt)]);
    }),
  );
});

it("reads trials as earlier releases wrote them: with raw controls, and with escapes that are only text", async () => {
  const file = join(folder({ "t.csv": "model,set,case,order,rank,prompt\nm,s,C:\\u001b,0,1,a\0\x1b[0m\n" }), "t.csv");
  expect([...(await readTrials(file)).prompts]).toEqual([["C:\\u001b", "a\0\x1b[0m"]]);
});

it.each(["c.csv", "c.jsonl", "c.yaml"])("adds cases to %s with no raw control", async (name) => {
  const file = join(folder(), name);
  const groups = ["\\u001b", "a\x9b\\u001b", "b\u202e"];
  for (const [at, group] of groups.entries()) {
    await appendCases(file, [{ id: `c${at}`, group, prompt: `Ask ${at}`, expected: ["t"], notes: "" }]);
  }
  expect(readFileSync(file, "utf8")).not.toMatch(RAW);
  const warnings = [];
  expect(toCases(readCaseFile(file, warnings), warnings).map(({ namedGroup }) => namedGroup)).toEqual(groups);
  expect(warnings).toEqual([]);
});

it("no command prints or stores a raw control, and report gives bench's text", async () => {
  const odd = "\x1b[2J\x9b31m\x7f\u202e";
  const tools = (more) => [
    { name: `send${odd}`, description: `Sends mail. ${more}` },
    { name: "read", description: `Reads ${odd}` },
  ];
  const cases = ["read", `send${odd}`].map((expected, at) => ({
    id: `c${at}${odd}`,
    prompt: `Send mail ${at} ${odd}`,
    expected,
  }));
  const cwd = folder({
    "a.json": JSON.stringify(tools("")),
    "b.json": JSON.stringify(tools(odd)),
    "cases.json": JSON.stringify(cases),
    "suite.yaml": "surface: a.json\ncases: cases.json\nmodels: [bm25]\n",
  });
  const run = async (command) => {
    const { stdout, stderr } = await tooltrial(command.split(" "), { cwd });
    expect(stdout + stderr).not.toMatch(RAW);
    return stdout;
  };
  const bench = await run("bench --json --out out");
  const others = [
    "--print-surface --surface b.json",
    "diff a.json b.json --format json",
    "lint suite.yaml --format json",
    "explain --tool * --json --out out",
  ];
  for (const command of others) expect(await run(command)).toContain("\\u009b");
  expect(Object.values(contents(join(cwd, "out"))).join()).not.toMatch(RAW);
  expect(await run("report out --json")).toBe(bench);
  expect([...(await readTrials(join(cwd, "out/trials.csv"))).prompts]).toEqual(
    cases.map(({ id, prompt }) => [id, prompt]),
  );
});
