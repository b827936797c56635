import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadSuite } from "../../../src/index.js";
import { openSets } from "../../../src/suite/open-sets.js";
import { folder } from "../../support/folder.js";
import { tooltrial } from "../../support/program.js";

test.each(["starter", "workspace", "everything"])(
  "%s has sound sets, and cases for each tool and for none",
  async (name) => {
    const suite = loadSuite(name);
    const open = await openSets(suite);
    await open.close();
    expect(open.problems).toEqual([]);
    expect(new Set(suite.cases.flatMap((each) => each.expected))).toEqual(new Set([...open.knownTools, "none"]));
    for (const { surface } of open.sets.filter((arm) => arm.name !== "original")) {
      expect(surface.tools().filter((tool) => tool.source.kind !== "file")).toEqual([]);
    }
  },
);

test("query-wording offers each set's tools, and every answer is a file of the installed code base", async () => {
  const suite = loadSuite("query-wording");
  const open = await openSets(suite);
  await open.close();
  expect(open.sets.map(({ surface }) => surface.definitions().map((tool) => tool.name))).toEqual([
    ["rt_search"],
    ["rt_search"],
    ["rt_grep"],
    ["rt_grep", "rt_search"],
  ]);
  const answers = suite.cases.flatMap((each) => each.relevant);
  expect(answers.filter((path) => !existsSync(join(suite.source.root, path)))).toEqual([]);
});

test("result-limit reveals a loss that the first ranks hide", async () => {
  const { stdout } = await tooltrial(["bench", "result-limit", "--model", "bm25", "--json", "--out", folder()]);
  const byMetric = Object.fromEntries(JSON.parse(stdout).comparisons.map((each) => [each.metric, each]));
  expect([byMetric["recall@1"].delta, byMetric["recall@3"].delta]).toEqual([0, 0]);
  expect(byMetric["recall@20"].verdict).toBe("worse");
});
