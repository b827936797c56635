import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { folder } from "../support/folder.js";
import { inProcess } from "../support/in-process.js";
import { tooltrial } from "../support/program.js";
import { topicSuite } from "../support/topics.js";

const cwd = folder({
  ...topicSuite(),
  "descriptions/new/t0.md": "All about apple.",
  "descriptions/one/t0.md": "About pears.",
  "descriptions/idle/wipe.md": "Harmless.",
  "page.json": JSON.stringify({ tools: [], nextCursor: "2" }),
});
const run = (line) => tooltrial(line.split(" "), { cwd });

it.each([
  ["bench --fail-on worse,broken --max-loss 20 --min 90", 0, /(tooltrial: the gate passed: .*could have seen.*\n){5}/],
  ["bench --sets original,idle --fail-on worse", 2, /no verdict: "idle" changes wipe/],
  ["bench --sets one --min 90", 1, /"one" has recall@1 of 87.5% with bm25, and the least allowed is 90.0%/],
  ["bench --dry-run --min 90", 2, /dry run scores nothing/],
  ["bench --fail-on worse,brokn", 2, /Did you mean "broken"/],
  ["diff page.json page.json --fail-on breaking", 2, /no verdict.*page.json:1: this is one page/],
])("%s exits with %i", async (line, code, message) => {
  expect(await run(line)).toMatchObject({ code, stderr: expect.stringMatching(message) });
});

it("bench and report fail on broken cases that are too few to be worse", async () => {
  const failure = { code: 1, stderr: expect.stringContaining('"one" breaks 4 cases') };
  expect(await run("bench --sets original,one --fail-on broken --fail-on worse --out out")).toMatchObject(failure);
  expect(await run("report out --fail-on broken")).toMatchObject(failure);
  const { broken, comparisons } = JSON.parse(readFileSync(join(cwd, "out/summary.json"), "utf8"));
  expect([broken[0], comparisons[0].verdict]).toEqual([
    { model: "bm25", set: "one", case: "train-0-0", was: "t0", now: "" },
    "unclear",
  ]);
});

it.each([
  ["a null title", (list) => Object.assign(list.tools[0], { title: null }), "the title of t0 is not valid"],
  ["no schema", (list) => delete list.tools[0].inputSchema, "t0 has no schema"],
  ["a null cursor", (list) => Object.assign(list, { nextCursor: null }), '"nextCursor" is not a string'],
])("a set with %s passes no gate, unless the baseline has it too", async (_what, spoil, told) => {
  const sound = readFileSync(join(cwd, "tools.json"), "utf8");
  const spoilt = { tools: [JSON.parse(sound)].flatMap((list) => list.tools ?? list) };
  spoil(spoilt);
  const gate = (base) => {
    const suite = `cases: ${join(cwd, "cases.csv")}\nmodels: [bm25]\nsets: [{ name: a, surface: a.json }, { name: b, surface: b.json }]`;
    const files = { "suite.yaml": suite, "a.json": base, "b.json": JSON.stringify(spoilt) };
    return inProcess(["bench", "--fail-on", "worse"], { cwd: folder(files) });
  };
  expect(await gate(sound)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(`no verdict: Clients may refuse.*${told}`),
  });
  expect(await gate(JSON.stringify(spoilt))).toMatchObject({ code: 0 });
});
