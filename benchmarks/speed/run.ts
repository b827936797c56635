// Times a local judge beside llama-server, case by case: one run, and the same model file, prompts and threads. Each
// has read the tool list already. The server is built from the llama.cpp source that node-llama-cpp ships, which needs
// git, cmake and a C++ compiler. It is thus compiled for the machine, whereas the judge runs a prebuilt binary.

import { cpus } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { acceptableIn, type Bench, type Job, listJobs, rankOptions } from "../../src/bench/job.js";
import { scoreRanking } from "../../src/bench/trial.js";
import { PACKAGE_ROOT } from "../../src/files/locations.js";
import type { RankOptions } from "../../src/judges/judge.js";
import { chooseForms } from "../../src/judges/local/forms.js";
import { openLocalJudge } from "../../src/judges/local/judge.js";
import { loadLlama } from "../../src/models/local/llama.js";
import { resolveModel } from "../../src/models/store/resolve.js";
import { mean } from "../../src/stats/sample.js";
import { loadSuite } from "../../src/suite/load.js";
import { withOpenSuite } from "../../src/suite/run-suite.js";
import { markdownTable } from "../../src/text/tables.js";
import { buildServer, startServer } from "./peer.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: "string", default: "small" },
    cases: { type: "string", default: "20" },
    peer: { type: "string" },
  },
});
const count = Number(values.cases);
if (!(count >= 3)) {
  console.error("Usage: npm run bench:speed -- [suite.yaml] [--model small] [--cases 20] [--peer <llama-server>]");
  process.exit(2);
}

/** What one case took. Only our own contenders give an `outcome`. */
interface Work {
  tokens: number;
  passes: number;
  outcome?: string;
}

interface Contender {
  label: string;
  run(job: Job): Promise<Work>;
}

const program = values.peer ?? buildServer();
const file = await resolveModel(values.model, {});
const { llama } = await loadLlama();
const threads = llama.maxThreads;
const judge = await openLocalJudge(values.model, file, { threads });
// npm runs a script in the package's folder.
const suite = resolve(process.env.INIT_CWD ?? ".", positionals[0] ?? join(PACKAGE_ROOT, "benchmarks/starter.yaml"));
const { blocks, settings } = await withOpenSuite(loadSuite(suite), {}, async ({ plan }) => plan);
const bench: Bench = { settings, judge, facts: await judge.facts(), view: "full" };
const all = listJobs(blocks.slice(0, 1), bench.view);
// Spread evenly over the cases. The first is not counted: it brings the tool list into each context.
const [opener, ...jobs] = all.filter((_, index) => (index * (count + 1)) % all.length <= count);
if (!opener || jobs.length < 3) throw new Error("The suite needs at least four cases that share their tools.");

async function rank(job: Job, options: RankOptions): Promise<Work> {
  const before = judge.work();
  const ranking = await judge.rank(job.question, options);
  const names = job.block.tools.map(({ originalName }) => originalName);
  const { rank: place, chosen, probability } = scoreRanking(names, ranking, acceptableIn(job), job.testCase);
  const outcome = JSON.stringify([place, chosen, probability]);
  const { tokens, passes } = judge.work();
  return { tokens: tokens - before.tokens, passes: passes - before.passes, outcome };
}

const { template, vocabulary } = await judge.language();
const form = chooseForms(template).full;
/** The same prompts for the server, with the reply begun up to the name. It is handed tokens, and we make our own. */
const prompts = new Map(
  [opener, ...jobs].map((job) => [
    job,
    vocabulary.encode(form.render(vocabulary.shieldAll(job.question), true) + form.beforeName),
  ]),
);
const contextTokens = Math.max(...[...prompts.values()].map(({ length }) => length)) + 512;
const contenders: Contender[] = [
  { label: "tooltrial: a trial", run: (job) => rank(job, rankOptions(bench, job)) },
  {
    label: "tooltrial: every tool's probability",
    run: (job) => rank(job, { ...rankOptions(bench, job), until: undefined }),
  },
];
for (const flashAttention of ["on", "off"] as const) {
  const complete = await startServer({ program, model: file.path, threads, flashAttention, contextTokens });
  contenders.push({
    label: `llama-server, flash attention ${flashAttention}: one name`,
    run: (job) => complete(prompts.get(job) ?? [], form.afterName.charAt(0)),
  });
}

async function timed({ run }: Contender, job: Job): Promise<Work & { ms: number }> {
  const start = performance.now();
  return { ...(await run(job)), ms: performance.now() - start };
}

// A shared machine's speed drifts, so the contenders take each case in turn.
const results = contenders.map((): (Work & { ms: number })[] => []);
for (const job of [opener, ...jobs]) {
  for (const [at, contender] of contenders.entries()) results[at]?.push(await timed(contender, job));
}

const [trials = [], wholes = []] = results;
const perCase = (some: typeof trials, key: "ms" | "tokens" | "passes"): number =>
  mean(some.slice(1).map((each) => each[key]));
const rows = contenders.map(({ label }, at) => {
  const own = results[at] ?? [];
  return [
    label,
    own === wholes ? "" : ((own[0]?.ms ?? 0) / 1000).toFixed(1),
    perCase(own, "tokens").toFixed(1),
    perCase(own, "passes").toFixed(1),
    perCase(own, "ms").toFixed(0),
    (perCase(trials, "ms") / perCase(own, "ms")).toFixed(2),
  ];
});
const same = trials.filter(({ outcome }, at) => outcome === wholes[at]?.outcome).length;
console.log(
  `${judge.name}, ${threads} threads, GPU ${llama.gpu || "none"}, ${cpus()[0]?.model}, Node ${process.version}`,
);
console.log(`${opener.block.tools.length} tools, ${prompts.get(opener)?.length} tokens, ${jobs.length} cases\n`);
console.log(markdownTable([["", "Tool list, s", "A case: tokens", "Passes", "ms", "A trial's time / this"], ...rows]));
console.log(`\n${same} of ${trials.length} trials have the very rank, choice and probability of a whole reading.`);
// The servers end with this process.
process.exit();
