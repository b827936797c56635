// How often each host's search finds the right tool on public servers, and how long that takes beside bm25.
// Usage: npm run bench:found -- <data folder>
// The folder is that of bench:judges. Each server's queries.jsonl has a model-labelled `query` for each case, in order.

import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { ToolDefinition } from "../../src/catalog/tool.js";
import { PACKAGE_ROOT } from "../../src/files/locations.js";
import { SEARCH_JUDGES } from "../../src/judges/references.js";
import { summarize } from "../../src/score/summarize.js";
import { loadSuite } from "../../src/suite/load.js";
import { runSuite } from "../../src/suite/run-suite.js";
import { readSavedSurface } from "../../src/surface/saved.js";
import { percent } from "../../src/text/format.js";
import { markdownTable } from "../../src/text/tables.js";
import { readLines } from "../judges/bfcl.js";

const ROUNDS = 5;
const data = resolve(process.env.INIT_CWD ?? ".", process.argv[2] ?? ".");
const scratch = mkdtempSync(join(tmpdir(), "tooltrial-"));

interface Server {
  name: string;
  sets: [name: string, tools: ToolDefinition[]][];
  cases: { prompt: string; expected: string | string[]; "search-query": string }[];
}

function readServer(name: string, folder: string, casesFile: string): Server {
  const queries = readLines<{ query: string }>(join(folder, "queries.jsonl"));
  const cases = readLines<Server["cases"][number]>(join(folder, casesFile));
  const wordings = ["original", "before", "after", "short"].filter((each) =>
    readdirSync(folder).includes(`${each}.tools.json`),
  );
  return {
    name,
    sets: wordings.map((each) => [each, readSavedSurface(join(folder, `${each}.tools.json`)).tools]),
    cases: cases.map(({ prompt, expected }, at) => ({ prompt, expected, "search-query": queries[at]?.query ?? "" })),
  };
}

function writeSuite({ name, sets, cases }: Server): string {
  const folder = mkdtempSync(join(scratch, "suite-"));
  for (const [set, tools] of sets) writeFileSync(join(folder, `${set}.json`), JSON.stringify(tools));
  writeFileSync(join(folder, "cases.json"), JSON.stringify(cases));
  const suite = {
    name,
    sets: sets.map(([set]) => ({ name: set, surface: `${set}.json` })),
    models: SEARCH_JUDGES,
    cases: "cases.json",
  };
  writeFileSync(join(folder, "suite.yaml"), JSON.stringify(suite));
  return join(folder, "suite.yaml");
}

const parent = join(data, "judges/servers");
const azure = readServer("azure", join(data, "azure-mcp"), "prompts.jsonl");
const servers = [
  ...readdirSync(parent).map((name) => readServer(name.replace("arcade-", ""), join(parent, name), "cases.jsonl")),
  azure,
];
const rows: string[][] = [];
for (const server of servers) {
  const { arms } = summarize(await runSuite(loadSuite(writeSuite(server)), { replayOnly: true }));
  for (const [set] of server.sets) {
    const own = arms.filter((arm) => arm.set === set);
    rows.push([
      server.name,
      set,
      String(own[0]?.cases),
      ...own.map(({ metrics }) => percent(Object.values(metrics)[0]?.value)),
    ]);
  }
}
console.log(markdownTable([["Server", "Wording", "Cases", ...SEARCH_JUDGES], ...rows]));

function secondsOf(suite: string, models: string[]): number {
  const args = [
    join(PACKAGE_ROOT, "dist/cli/bin.js"),
    "bench",
    suite,
    "--model",
    models.join(),
    "--out",
    join(scratch, "out"),
  ];
  const started = performance.now();
  const { status, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
  if (status !== 0) throw new Error(stderr);
  return (performance.now() - started) / 1000;
}

function compare(label: string, own: () => number, peer: () => number): void {
  const ratios = Array.from({ length: ROUNDS }, () => own() / peer()).sort((a, b) => a - b);
  const [least, median, most] = [0, ROUNDS >> 1, ROUNDS - 1].map((at) => ratios[at]?.toFixed(2));
  console.log(`${label}: ${median} (${least} to ${most}, in ${ROUNDS} rounds)`);
}

const tenTimes = <Item>(items: Item[], copy: (item: Item, number: number) => Item): Item[] =>
  Array.from({ length: 10 }, (_, number) => items.map((item) => (number ? copy(item, number) : item))).flat();
const usual = writeSuite(azure);
const larger = {
  tools: writeSuite({
    ...azure,
    sets: azure.sets.map(([set, tools]) => [
      set,
      tenTimes(tools, (tool, number) => ({ ...tool, name: `${tool.name}_${number}` })),
    ]),
  }),
  cases: writeSuite({
    ...azure,
    cases: tenTimes(azure.cases, (each, number) => ({ ...each, prompt: `${each.prompt} (${number})` })),
  }),
};
const hosts = (suite: string) => (): number => secondsOf(suite, SEARCH_JUDGES);
compare("Both hosts on Azure, as a multiple of a bm25 run", hosts(usual), () => secondsOf(usual, ["bm25"]));
for (const [what, suite] of Object.entries(larger))
  compare(`Ten times the ${what}, as a multiple of that`, hosts(suite), hosts(usual));
rmSync(scratch, { recursive: true });
