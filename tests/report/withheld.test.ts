// Nothing shows a test case, unless --split asks for it.

import { join } from "node:path";
import { expect, it } from "vitest";
import { summarize } from "../../src/index.js";
import { renderHtml } from "../../src/report/html/render.js";
import { contents, folder } from "../support/folder.js";
import { followThrough } from "../support/improving.js";
import { madeUpCall, madeUpRun } from "../support/made-up-run.js";
import { tooltrial } from "../support/program.js";
import { topicSuite } from "../support/topics.js";

const TEST_CASE = /testword|test-\d-\d/;
const FILES = {
  ...topicSuite({ sets: ["original", "tuned"] }),
  "descriptions/tuned/_set.md": "---\nsplit-seed: 0\ntools: [t0, t1, t2, t3, t4, t5, t6]\n---\n",
  "descriptions/tuned/t0.md": "About pears. Also boat, boat and boat.",
};

/** All that a command prints, and every file of it that is meant for reading. */
async function shown(line, files = FILES, cwd = folder(files)) {
  const { stdout, stderr } = await tooltrial([...line.split(" "), "--out", "out", "--verbose"], { cwd });
  const written = Object.entries(contents(join(cwd, "out"))).filter(([name]) => !/^(run.json|trials.csv)$/.test(name));
  expect(written.length).toBeGreaterThan(1);
  return [stdout, stderr, ...written.map(([, text]) => text)].join("\n");
}

it.each(["bench --fail-on broken", "bench --split all", "explain --sets tuned --tool t0"])(
  "%s shows only training cases",
  async (line) => {
    const text = await shown(line);
    expect(text).toContain("trainword");
    expect(text).not.toMatch(TEST_CASE);
  },
);

it.each(["bench", "explain --tool t0"])("%s shows test cases when asked", async (line) => {
  expect(await shown(`${line} --split test`)).toMatch(TEST_CASE);
});

it("a snapshot that was printed with a tuned set is tuned too, as in the Action", async () => {
  const tools = JSON.parse(FILES["tools.json"]).map((tool, at) =>
    at ? tool : { ...tool, description: "About pears." },
  );
  const suite = topicSuite({ sets: ["original", { name: "head", surface: "head.json" }] });
  const text = await shown("bench", {
    ...FILES,
    ...suite,
    "head.json": JSON.stringify({ descriptionSet: "tuned", tools }),
  });
  expect(text).toContain("trainword");
  expect(text).not.toMatch(TEST_CASE);
});

it("tune's own report shows none", async () => {
  const cwd = folder({ ...FILES, "tools.json": FILES["tools.json"].replace("About apple.", "About fruit.") });
  const { pages } = await followThrough(["tune", "--into", "first"], { cwd }, { rewrite: { t0: "About apple." } });
  const text = JSON.stringify(pages) + (await shown("tune --into fitted --answer first-answer.json", {}, cwd));
  expect(text).toContain("Test cases are withheld");
  expect(text).not.toMatch(TEST_CASE);
});

it("nor do transcripts, or the values that a model typed", () => {
  const run = madeUpRun({ a: () => ({}), b: () => ({}) }, { caseOf: () => ({ split: "test" }) });
  run.record.sets[1].tuned = true;
  run.episodes = run.trials.map((trial) => ({
    ...trial,
    tokens: 1,
    calls: [madeUpCall("alpha", { query: "testword" })],
  }));
  const all = (summary) => JSON.stringify(summary) + renderHtml(run, summary);
  expect(all(summarize(run))).not.toMatch(TEST_CASE);
  expect(all(summarize(run, { split: "test" }))).toMatch(TEST_CASE);
});

it("a case that states its split as test is withheld before any set is tuned", () => {
  // A finding quotes its shortest prompts, so the test cases' would be the first to show.
  const caseOf = (index) =>
    index < 20 ? { split: "test", prompt: `testword ${index}` } : { prompt: `a training prompt ${index}` };
  const run = madeUpRun({ a: () => ({}), b: () => ({ rank: 2, chosen: "beta" }) }, { caseOf });
  const everything = (summary) => JSON.stringify(summary) + renderHtml(run, summary);
  expect(everything(summarize(run))).toContain("prompt 25");
  expect(everything(summarize(run))).not.toContain("testword");
  expect(everything(summarize(run, { split: "test" }))).toContain("testword");
  expect(JSON.stringify(summarize(run, { split: "all" }).findings)).toContain("testword");
});
