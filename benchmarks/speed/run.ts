// Times the judges beside llama-server and llama-bench: one run, the same model file, prompts and threads.
// It builds the peers, which needs git, cmake and a C++ compiler. They are thus compiled for the machine, whereas the
// judge runs a prebuilt binary. The server's prompt cache is on.

import { statSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { PACKAGE_ROOT } from "../../src/files/locations.js";
import type { Question } from "../../src/judges/judge.js";
import { openLocalJudge } from "../../src/judges/local/judge.js";
import { loadLlama } from "../../src/models/local/llama.js";
import { resolveModel } from "../../src/models/store/resolve.js";
import { sum } from "../../src/stats/sample.js";
import { markdownTable } from "../../src/text/tables.js";
import { benchBatches, buildPeers, type Completion, describePeer, type PeerSettings, startServer } from "./peer.js";
import { timed, timeVerdicts } from "./verdict.js";
import { readWorkload, type Task } from "./workload.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: "string", default: "small" },
    cases: { type: "string", default: "10" },
    peer: { type: "string" },
  },
});
if (!(Number(values.cases) >= 3)) {
  console.error(
    "Usage: npm run bench:speed -- [suite.yaml] [--model small] [--cases 10] [--peer <llama.cpp bin folder>]",
  );
  process.exit(2);
}

const BENCH_ROUNDS = 3;

interface Contender {
  label: string;
  run(index: number): Promise<Completion>;
  results: (Completion & { ms: number })[];
}

function medianAndRange(shares: number[]): string {
  const sorted = shares.map((share) => Math.round(100 * share)).sort((a, b) => a - b);
  return `${sorted[sorted.length >> 1]}% (${sorted[0]} to ${sorted.at(-1)})`;
}

const bin = values.peer ?? buildPeers();
const file = await resolveModel(values.model, {});
const { llama } = await loadLlama();
const judge = await openLocalJudge(values.model, file, { threads: llama.maxThreads });
const suite = positionals[0] ?? join(PACKAGE_ROOT, "benchmarks/starter.yaml");
const workload = await readWorkload(suite, Number(values.cases) + 1, await judge.language());
// The first case is not counted: it brings the tool list into each contender's context.
const [opener, ...tasks] = workload.rounds[0]?.tasks ?? [];
if (!opener) throw new Error("The suite has no cases.");
const taskAt = (index: number): Task => tasks[index % tasks.length] ?? opener;

const peers = (["auto", "off"] as const).map(
  (flashAttention): PeerSettings => ({ bin, model: file.path, threads: llama.maxThreads, flashAttention }),
);

async function rank(question: Question): Promise<Completion> {
  const before = judge.cost.tokensEvaluated();
  await judge.rank(question, { depth: question.offer.tools.length });
  return { evaluated: judge.cost.tokensEvaluated() - before, sampled: 0 };
}

/** Two bare names come first: they load the weights, and put the tool list out of the context. */
async function readToolList({ question }: Task): Promise<Completion & { ms: number }> {
  await rank({ ...question, offer: { view: "names", tools: question.offer.tools.slice(0, 2) } });
  return timed(() => rank(question));
}

await readToolList(opener);
const ours: Contender = {
  label: "tooltrial: every tool's probability",
  run: (index) => rank(taskAt(index).question),
  results: [],
};
const contenders = [ours];
const servers = [];
for (const peer of peers) {
  const server = await startServer(peer, Math.max(...[opener, ...tasks].map(({ tokens }) => tokens.length)) + 512);
  await server.complete(opener.tokens, workload.nameEnd);
  servers.push(server);
  // The two take different cases in turn, or the second would find its whole prompt cached.
  const half = Math.floor(tasks.length / 2);
  const label = `llama-server, ${describePeer(peer)}`;
  contenders.push(
    {
      label: `${label}: one call`,
      run: (index) => server.complete(taskAt(index).tokens, workload.callEnd),
      results: [],
    },
    {
      label: `${label}: the name alone`,
      run: (index) => server.complete(taskAt(index + half).tokens, workload.nameEnd),
      results: [],
    },
  );
}
for (const index of tasks.keys()) {
  for (const contender of contenders) contender.results.push(await timed(() => contender.run(index)));
}
for (const server of servers) server.close();

const total = ({ results }: Contender, key: "ms" | keyof Completion): number =>
  sum(results.map((result) => result[key]));
const perCase = (amount: number, digits = 1): string => (amount / tasks.length).toFixed(digits);
const batches = tasks.flatMap((task) => task.batches);
console.log(
  `${judge.name}, ${llama.maxThreads} threads, GPU ${llama.gpu || "none"}, ${cpus()[0]?.model}, Node ${process.version}`,
);
console.log(`${opener.question.offer.tools.length} tools in ${opener.toolListTokens} tokens, ${tasks.length} cases`);
console.log(`A ranking needs ${perCase(sum(batches))} tokens in ${perCase(batches.length)} passes\n`);
const serverRows = contenders.map((each) => [
  each.label,
  perCase(total(each, "evaluated")),
  perCase(total(each, "sampled")),
  perCase(total(each, "ms"), 0),
  (total(ours, "ms") / total(each, "ms")).toFixed(2),
]);
console.log(markdownTable([["Per case", "Tokens read", "Tokens sampled", "ms", "Our time / theirs"], ...serverRows]));

// A shared machine's speed drifts, so each of llama-bench's rounds is set against one of ours just before it.
const benchRows = [["Our speed on the same batches: median (range)", "Tool list", "Cases"]];
for (const peer of peers) {
  const shares: [number[], number[]] = [[], []];
  for (let round = 0; round < BENCH_ROUNDS; round++) {
    const opening = await readToolList(opener);
    const start = performance.now();
    for (const { question } of tasks) await rank(question);
    const casesMs = performance.now() - start;
    shares[1].push((await benchBatches(peer, batches, opener.toolListTokens, 1)) / casesMs);
    shares[0].push((await benchBatches(peer, [opening.evaluated], 0, 1)) / opening.ms);
  }
  benchRows.push([`llama-bench, ${describePeer(peer)}`, ...shares.map(medianAndRange)]);
}
console.log(`\n${markdownTable(benchRows)}`);

const [peak = 0, weights = 0, context = 0] = [
  process.resourceUsage().maxRSS * 1024,
  statSync(file.path).size,
  judge.work().contextBytes,
].map((bytes) => Math.round(bytes / 2 ** 20));
console.log(`\nPeak memory ${peak} MiB: model ${weights}, context ${context}, all else ${peak - weights - context}`);
await judge.close();

console.log(`\n${await timeVerdicts(suite, values.model, peers, workload)}`);
