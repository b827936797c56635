// How the cost of `lint` and of a `shortlist` grows with the surface. Usage: npm run bench:scale [-- <small> <large>]
// It reports CPU time, the least of several runs, so other work on the machine hardly moves it. Start-up is left out.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { lookAlikeGroups } from "../src/retrieval/look-alikes.js";
import { lintSuite } from "../src/review/lint/suite.js";
import { loadSuite } from "../src/suite/load.js";
import { runSuite } from "../src/suite/run-suite.js";
import { terminalTable } from "../src/text/tables.js";
import { type GeneratedSuite, generateSuite } from "./generated-suite.js";

const [SMALL = 150, LARGE = 1500] = process.argv.slice(2).map(Number);
const [RUNS, SHORTLIST] = [5, 8];
const KEYS = { models: ["bm25"], orders: 2, shortlist: SHORTLIST };

async function cpuMs(work: () => unknown): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

const JOBS: Record<string, (generated: GeneratedSuite) => unknown> = {
  "the groups of a shortlist": ({ tools }) =>
    lookAlikeGroups(new Map(tools.map(({ name, description }) => [name, `${name}\n${description}`])), SHORTLIST),
  "bench with a shortlist and bm25": ({ suite }) => runSuite(loadSuite(suite), { cache: false }),
  "lint of that suite": ({ suite }) => lintSuite(suite),
};

const folder = mkdtempSync(join(tmpdir(), "tooltrial-"));
try {
  const [small, large] = [
    generateSuite(SMALL, join(folder, "small"), KEYS),
    generateSuite(LARGE, join(folder, "large"), KEYS),
  ];
  const rows = [["CPU ms", `${SMALL} tools`, `${LARGE} tools`, "ratio"]];
  for (const [label, job] of Object.entries(JOBS)) {
    let [ofSmall, ofLarge] = [Infinity, Infinity];
    for (let run = 0; run < RUNS; run++) {
      ofSmall = Math.min(ofSmall, await cpuMs(() => job(small)));
      ofLarge = Math.min(ofLarge, await cpuMs(() => job(large)));
    }
    rows.push([label, ofSmall.toFixed(0), ofLarge.toFixed(0), (ofLarge / ofSmall).toFixed(1)]);
  }
  console.log(terminalTable(rows));
} finally {
  rmSync(folder, { recursive: true, force: true });
}
