// What a run costs around its judge, as ratios. Each is of two commands that are timed from start to exit, in turn,
// since a shared machine's speed drifts. The first ratio needs Azure's data, as `bench:judges` describes it, and a Python
// with sentence-transformers. That library cuts each text at 256 tokens, whereas `search` reads all of it.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { cacheFolder, PACKAGE_ROOT } from "../../src/files/locations.js";
import { searchJudge } from "../../src/judges/search.js";
import { DEFAULT_EMBEDDING_MODEL, type Embedder } from "../../src/models/embeddings/embedder.js";
import { median } from "../../src/stats/sample.js";
import { loadSuite } from "../../src/suite/load.js";
import { runSuite } from "../../src/suite/run-suite.js";
import { markdownTable } from "../../src/text/tables.js";
import { generateSuite } from "../generated-suite.js";
import { readLines } from "../judges/bfcl.js";

const USAGE = `Usage: npm run bench:runner -- [<azure-mcp folder>] [--python python3] [--threads <n>] [--rounds 5] [--tools 150]`;

/** Takes the model, the threads and a file of texts, and prints the seconds of `encode`. */
const PEER = `
import json, sys, time, torch
from sentence_transformers import SentenceTransformer
torch.set_num_threads(int(sys.argv[2]))
model = SentenceTransformer(sys.argv[1], device="cpu")
texts = json.load(open(sys.argv[3], encoding="utf-8"))
start = time.perf_counter()
model.encode(texts, normalize_embeddings=True)
print(time.perf_counter() - start)
`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    python: { type: "string", default: "python3" },
    threads: { type: "string", default: process.env.TOOLTRIAL_THREADS ?? String(availableParallelism()) },
    rounds: { type: "string", default: "5" },
    tools: { type: "string", default: "150" },
  },
});
const [threads, rounds, tools] = [Number(values.threads), Number(values.rounds), Number(values.tools)];
if (positionals.length > 1 || ![threads, rounds, tools].every((each) => Number.isInteger(each) && each > 0)) {
  console.error(USAGE);
  process.exit(2);
}

const scratch = mkdtempSync(join(tmpdir(), "tooltrial-"));

function time(program: string, args: string[], env: NodeJS.ProcessEnv = {}): { seconds: number; printed: string } {
  const start = performance.now();
  const printed = execFileSync(program, args, {
    env: { ...process.env, TOOLTRIAL_THREADS: `${threads}`, ...env },
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: Infinity,
  });
  return { seconds: (performance.now() - start) / 1000, printed };
}

const tooltrial = (args: string[], cache: string = cacheFolder()): number =>
  time(process.execPath, [join(PACKAGE_ROOT, "dist/cli/bin.js"), ...args], { TOOLTRIAL_CACHE: cache }).seconds;

const bench = (suite: string, model: string, flags: string[] = [], cache?: string): number =>
  tooltrial(["bench", suite, "--model", model, "--out", join(scratch, "out"), ...flags], cache);

/** A cache with the model in it, and no vector. */
function emptyCache(): string {
  const cache = mkdtempSync(join(scratch, "cache-"));
  for (const kept of ["models", "hashes"]) {
    mkdirSync(join(cacheFolder(), kept), { recursive: true });
    symlinkSync(join(cacheFolder(), kept), join(cache, kept), "junction");
  }
  return cache;
}

/** `round` gives our seconds, and then those that each of `labels` sets them against. An uncounted round warms up. */
function compare(labels: string[], round: () => number[]): string[][] {
  console.error(labels[0]);
  const [, ...counted] = Array.from({ length: rounds + 1 }, round);
  return labels.map((label, at) => {
    const pairs = counted.map(([ours = 0, ...others]) => [ours, others[at] ?? 0] as const);
    const ratios = pairs.map(([ours, other]) => ours / other);
    const [middle, least, most] = [median(ratios), Math.min(...ratios), Math.max(...ratios)].map((each) =>
      each.toFixed(2),
    );
    const seconds = ([0, 1] as const).map((side) => median(pairs.map((pair) => pair[side])).toFixed(2));
    return [label, seconds.join(" / "), `${middle} (${least} to ${most})`];
  });
}

/** What `search` embeds for a suite, learnt from a run with an embedder that only takes note. */
async function embeddedTexts(suite: string): Promise<string[]> {
  const texts: string[] = [];
  const embedder: Embedder = {
    name: "notes",
    batchSize: 1,
    embed: async (some) => some.map((text) => Float32Array.of(texts.push(text))),
    embedQuery: async () => new Float32Array(0),
    knows: async () => false,
    countTokens: async () => 0,
    close: async () => {},
  };
  await runSuite(loadSuite(suite), { checkJudge: false, openJudge: async (name) => searchJudge(name, embedder) });
  return texts;
}

async function besidePeer(data: string): Promise<string[][]> {
  const [suite, file] = [join(scratch, "azure.yaml"), join(scratch, "texts.json")];
  const sets = ["before", "after"].map((name) => ({ name, surface: join(data, `${name}.tools.json`) }));
  const lines = readLines<{ prompt: string; expected: string }>(join(data, "prompts.jsonl"));
  const cases = lines.map(({ prompt, expected }) => JSON.stringify({ prompt, expected }));
  writeFileSync(join(scratch, "azure.jsonl"), cases.join("\n"));
  writeFileSync(suite, JSON.stringify({ sets, cases: "azure.jsonl", models: ["search"] }));
  const texts = await embeddedTexts(suite);
  writeFileSync(file, JSON.stringify(texts));
  const args = ["-c", PEER, DEFAULT_EMBEDDING_MODEL.replace(/^hf:/, ""), `${threads}`, file];
  // Once the first round has fetched the model, the peer does not wait for the network.
  const env: NodeJS.ProcessEnv = {};
  const label = `Uncached search on Azure (${texts.length} texts) / sentence-transformers`;
  return compare([label, `${label}, its encode alone`], () => {
    const ours = bench(suite, "search", ["--no-check-judge"], emptyCache());
    const { seconds, printed } = time(values.python, args, env);
    env.HF_HUB_OFFLINE = "1";
    return [ours, seconds, Number(printed.trim().split("\n").at(-1))];
  });
}

function largeToSmall(model: string): string[][] {
  const [cache, sizes] = [emptyCache(), [10 * tools, tools]];
  const suites = sizes.map((size) => generateSuite(size, join(scratch, `${model}-${size}`)).suite);
  return compare([`Cached ${model}, ${sizes.join(" tools / ")} tools, with 10 cases to 3 tools`], () =>
    suites.map((suite) => bench(suite, model, [], cache)),
  );
}

try {
  const rows = [
    // npm runs a script in the package's folder.
    ...(positionals[0] ? await besidePeer(resolve(process.env.INIT_CWD ?? ".", positionals[0])) : []),
    ...["search", "bm25"].flatMap(largeToSmall),
    ...compare(["bench starter --model bm25 / --version"], () => [bench("starter", "bm25"), tooltrial(["--version"])]),
  ];
  console.log(`${threads} threads of ${cpus()[0]?.model}, Node ${process.version}, ${rounds} rounds\n`);
  console.log(markdownTable([["From start to exit", "Median seconds", "Ratio: median (range)"], ...rows]));
  if (!positionals[0]) console.log(`Azure was left out. ${USAGE}`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
