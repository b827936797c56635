// How well search finds a model from a synonym that it has never seen.
// Usage: npx tsx benchmarks/public/finding-models.ts <defs folder of openimagingdata/findingmodels> [--development]

import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { silentLogger } from "../../src/catalog/provider.js";
import { Corpus, readCorpus } from "../../src/providers/finding-models/corpus.js";
import {
  createSearch,
  SEARCH_MODES,
  type SearchMode,
  VectorSearch,
} from "../../src/providers/finding-models/search.js";
import { folderSource } from "../../src/providers/finding-models/sources.js";
import { describeSample, mean } from "../../src/stats/sample.js";
import { criticalT } from "../../src/stats/student.js";
import { terminalTable } from "../../src/text/tables.js";
import { splitSynonyms } from "./finding-synonyms.js";

const { values, positionals } = parseArgs({ allowPositionals: true, options: { development: { type: "boolean" } } });
const [folder] = positionals;
if (!folder) throw new Error("Name the folder of *.fm.json files.");

const models = [...(await readCorpus(await folderSource(folder).files())).corpus.byId.values()];
const splits = splitSynonyms(models);
const queries = values.development ? splits.development : splits.test;
const withoutSynonyms = new Corpus();
for (const model of models) withoutSynonyms.add({ ...model, synonyms: [] });
const vectors = new VectorSearch({ log: { ...silentLogger, info: console.error } });

/** The owner's rank for each query, from 1; infinite when it is not among the first ten. */
async function ranksIn(mode: SearchMode): Promise<number[]> {
  const search = createSearch(withoutSynonyms, vectors, mode);
  const ranks: number[] = [];
  for (const { query, owner } of queries) {
    const request = { query, limit: 10, tags: [], signal: new AbortController().signal };
    let answer = await search(request);
    while (answer.mode !== mode) {
      if (!answer.note?.includes("still being built")) throw new Error(answer.note ?? `"${query}" is an exact match.`);
      await sleep(500);
      answer = await search(request);
    }
    ranks.push(answer.models.findIndex(({ oifm_id }) => oifm_id === owner) + 1 || Number.POSITIVE_INFINITY);
  }
  return ranks;
}

const hitsAt = (k: number, ranks: number[]): number[] => ranks.map((rank) => Number(rank <= k));

/** A paired difference in points, with its 95% interval. */
function lead(ours: number[], theirs: number[]): string {
  const sample = describeSample(ours.map((hit, at) => 100 * (hit - (theirs[at] ?? 0))));
  const reach = criticalT(sample.count - 1, 0.05) * Math.sqrt(sample.variance / sample.count);
  return `${sample.mean.toFixed(1)} (${(sample.mean - reach).toFixed(1)} to ${(sample.mean + reach).toFixed(1)})`;
}

const rows = [["mode", "recall@1", "recall@5", "recall@10", "hybrid's lead at 10, in points"]];
const hybrid = await ranksIn("hybrid");
for (const mode of SEARCH_MODES) {
  const ranks = mode === "hybrid" ? hybrid : await ranksIn(mode);
  const recalls = [1, 5, 10].map((k) => mean(hitsAt(k, ranks)).toFixed(3));
  rows.push([mode, ...recalls, mode === "hybrid" ? "" : lead(hitsAt(10, hybrid), hitsAt(10, ranks))]);
}
await vectors.close();
console.log(
  `${models.length} models without synonyms; ${queries.length} of ${splits.candidates} synonyms as queries\n`,
);
console.log(terminalTable(rows));
