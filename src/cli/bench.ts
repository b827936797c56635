import { mkdir, rmdir } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import type { Argv } from "yargs";
import { messageOf, UserError } from "../base/errors.js";
import type { Shard } from "../bench/results.js";
import { isInside } from "../files/confine.js";
import { VIEWS } from "../judges/judge.js";
import { openLog } from "../logs/log.js";
import { defaultRunFolder } from "../report/write-run.js";
import { chooseMetrics } from "../score/metrics.js";
import { summarize } from "../score/summarize.js";
import { loadSuite } from "../suite/load.js";
import { runSuite } from "../suite/run-suite.js";
import type { Suite } from "../suite/suite.js";
import { splitList } from "../surface/filter.js";
import { type Command, EXIT, parseFlags } from "./command.js";
import { parseTimeLimit } from "./duration.js";
import { progressLine } from "./progress.js";
import { declareResultFlags, deliverResults } from "./results.js";

const USAGE = `tooltrial bench <suite.yaml> [flags]

Compares description sets on a suite's cases. A bare name, such as "starter", is a shipped suite.`;

const text = (description: string) => ({ type: "string", requiresArg: true, description }) as const;

const FLAGS = {
  sets: { ...text("The sets to compare, the baseline first, as in a,b"), array: true },
  model: {
    ...text("blend, search, bm25, small, standard, a .gguf path, hf:owner/repo or openai:<model>; repeatable"),
    array: true,
  },
  view: { ...text("What the model is shown"), choices: VIEWS },
  orders: text("How many tool orders each case is tried under"),
  "check-judge": {
    type: "boolean",
    description:
      "Run the control, with descriptions swapped, as a whole arm; --no-check-judge leaves it out (default: a sample, where cheap)",
  },
  cache: { type: "boolean", default: true, description: "Reuse and keep answers; --no-cache does neither" },
  shard: text("Run part i of n, as in 2/4; merge the parts with tooltrial report"),
  threads: text("Threads for a local model (default: the cores)"),
  "base-url": text("The server of an openai: model"),
  concurrency: text("Requests at once to an openai: model (default 4)"),
  "request-timeout": text("Seconds allowed for each request to an openai: model (default 120)"),
} as const;

function parseCount(given: string | undefined, flag: string, most: number): number | undefined {
  if (given === undefined) return undefined;
  if (/^\d+$/.test(given) && Number(given) >= 1 && Number(given) <= most) return Number(given);
  throw new UserError(`${flag} takes a whole number from 1 to ${most}, not "${given}".`);
}

function parseShard(given: string | undefined): Shard | undefined {
  if (given === undefined) return undefined;
  const [index = 0, count = 0] = /^(\d+)\/(\d+)$/.exec(given)?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new UserError(`--shard takes i/n with i from 1 to n, as in 2/4, not "${given}".`);
}

/** What would otherwise fail only when the trials are done. */
async function checkDeliverable(suite: Suite, out: string): Promise<void> {
  try {
    chooseMetrics(suite.cases, suite.k, suite.metric);
  } catch (cause) {
    throw new UserError(messageOf(cause), { place: suite.placeOf("metric"), cause });
  }
  const made = await mkdir(out, { recursive: true }).catch((cause: unknown) => {
    throw new UserError(`The results cannot be written (${messageOf(cause)}). Give --out another folder.`, { cause });
  });
  if (!made) return;
  // A run that is refused leaves no empty folder. One that another run has begun to fill stays.
  for (let folder = resolve(out); isInside(resolve(made), folder); folder = dirname(folder)) {
    await rmdir(folder).catch(() => {});
  }
}

export const run: Command = async (args, io) => {
  const flags = await parseFlags(args, io, USAGE, (parser: Argv) => declareResultFlags(parser.options(FLAGS)));
  if (!flags) return EXIT.done;
  const [file, ...surplus] = flags.positionals;
  if (file === undefined || surplus.length) throw new UserError('Name one suite, as in "tooltrial bench starter".');
  const shard = parseShard(flags.shard);
  if (shard && shard.count > 1 && (flags["fail-on"] ?? flags["max-loss"]) !== undefined) {
    throw new UserError(
      'One shard cannot decide a gate. Give the gate to "tooltrial report", which merges the shards.',
    );
  }
  const suite = loadSuite(file, {
    sets: flags.sets && splitList(flags.sets),
    models: flags.model && splitList(flags.model),
    view: flags.view,
    orders: parseCount(flags.orders, "--orders", 100),
    baseUrl: flags["base-url"],
  });
  const out = flags.out ?? defaultRunFolder(suite.name, new Date().toISOString());
  await checkDeliverable(suite, out);

  const progress = progressLine(io.stderr);
  const finished = await runSuite(suite, {
    cache: flags.cache,
    checkJudge: flags["check-judge"],
    shard,
    spool: join(out, "spool"),
    threads: parseCount(flags.threads, "--threads", 1024),
    concurrency: parseCount(flags.concurrency, "--concurrency", 1024),
    requestTimeoutMs: parseTimeLimit(flags["request-timeout"], "--request-timeout"),
    signal: io.signal,
    log: openLog({ stream: io.stderr }),
    onDownload: progress.download,
    onProgress: progress.trials,
  }).finally(progress.clear);
  return deliverResults(finished, summarize(finished), { ...flags, out }, io);
};
