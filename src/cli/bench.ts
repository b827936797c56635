import type { Argv } from "yargs";
import { UserError } from "../base/errors.js";
import type { Shard, Warning } from "../bench/results.js";
import { scratchIn } from "../files/folder.js";
import { AGENT } from "../judges/references.js";
import { renderForecasts } from "../report/spending.js";
import { OWN_FILES, writeRun } from "../report/write-run.js";
import { hasGate } from "../score/gate-terms.js";
import { summarize } from "../score/summarize.js";
import { usesSheets } from "../suite/base.js";
import { forecastSuite, runSuite } from "../suite/run-suite.js";
import { counted } from "../text/format.js";
import { type Command, EXIT, parseFlags, say, switchFlag, textFlag, widthOf } from "./command.js";
import { deliverGate, gatesOf } from "./gates.js";
import { progressLine } from "./progress.js";
import { chooseOutput, declareResultFlags, deliverResults, deliverWaiting } from "./results.js";
import { readSuite, rerunOf, runOptions, SUITE_FLAGS } from "./suite-flags.js";

const USAGE = `tooltrial bench [suite.yaml] [flags]

Scores each description set on a suite's cases, compares the sets, and says what to fix. A bare name, such as "starter", is a shipped suite. With --model agent, it writes the sheets that lack answers and exits with 2, until your agent has answered them.`;

const FLAGS = {
  ...SUITE_FLAGS,
  model: { ...SUITE_FLAGS.model, description: `${SUITE_FLAGS.model.description}; repeatable` },
  "check-judge": switchFlag(
    "Run the control, with descriptions swapped, as a whole arm; --no-check-judge leaves it out (default: a sample, where cheap)",
  ),
  base: textFlag(
    "Compare with the first set as it was at this git ref, using that commit's answers; <ref>:<file> names its snapshot",
  ),
  prune: switchFlag("Delete the stored answers to wordings and cases that the suite no longer has"),
  shard: textFlag("Run part i of n, as in 2/4; merge the parts with tooltrial report"),
} as const;

const UNGATED: Warning = {
  code: "gate-not-applied",
  message: "The gate was not applied, since a dry run scores nothing.",
};

function parseShard(given: string | undefined): Shard | undefined {
  if (given === undefined) return undefined;
  const [index = 0, count = 0] = /^(\d+)\/(\d+)$/.exec(given)?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new UserError(`--shard takes i/n with i from 1 to n, as in 2/4, not "${given}".`);
}

export const run: Command = async (args, io) => {
  const flags = await parseFlags(args, io, USAGE, (parser: Argv) => declareResultFlags(parser.options(FLAGS)));
  const shard = parseShard(flags.shard);
  const gates = gatesOf(flags);
  const isGated = hasGate(gates);
  if (shard && shard.count > 1 && isGated) {
    throw new UserError(
      'One shard cannot decide a gate. Give the gate to "tooltrial report", which merges the shards.',
    );
  }
  const suite = { ...readSuite(flags, "bench"), split: flags.split === "all" ? undefined : flags.split };
  if (flags.prune && (flags.sets || flags.split || shard || flags["dry-run"] || !usesSheets(suite))) {
    throw new UserError(`--prune needs a whole run of ${AGENT}. Leave out --sets, --split, --shard and --dry-run.`);
  }
  const out = await chooseOutput(flags, suite.name, OWN_FILES, io);

  const progress = progressLine(io.stderr, "Preparing the trials");
  const options = {
    ...runOptions(flags, io, progress),
    checkJudge: flags["check-judge"],
    shard,
    gates,
    base: flags.base,
  };
  const onPrune = flags.prune
    ? (count: number): void => say(io, `Deleted ${counted(count, "answer")} from ${suite.answers}`)
    : undefined;
  if (flags["dry-run"]) {
    const warnings = isGated ? [UNGATED] : [];
    const onWarnings = (known: Warning[]): void => void warnings.unshift(...known);
    const forecasts = await forecastSuite(suite, { ...options, onWarnings }).finally(progress.clear);
    io.stdout.write(
      renderForecasts(forecasts, { json: flags.json, maxRequests: options.maxRequests, width: widthOf(io), warnings }),
    );
    return isGated ? deliverGate({ status: "undecided", reasons: [UNGATED.message] }, io) : EXIT.done;
  }
  // Calls are recorded aside, and join the folder only with the rest of their run.
  const spool = scratchIn(out);
  try {
    const finished = await runSuite(suite, { ...options, spool: spool.path, rerun: rerunOf(flags), onPrune }).finally(
      progress.clear,
    );
    const write: typeof writeRun = (folder, whole, summary) => writeRun(folder, whole, summary, spool.path);
    return await deliverResults(finished, summarize(finished, { split: flags.split }), { ...flags, out }, io, write);
  } catch (error) {
    return deliverWaiting(error, flags, io);
  } finally {
    await spool.remove();
  }
};
