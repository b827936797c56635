import { existsSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { UserError } from "../base/errors.js";
import { pace } from "../base/pace.js";
import { isInside } from "../files/confine.js";
import { findTrialFiles, readRun } from "../report/read-run.js";
import { RUN_FILES, writeReports, writeRun } from "../report/write-run.js";
import { summarize } from "../score/summarize.js";
import { type Command, parseFlags, textFlag } from "./command.js";
import { pointsFlag } from "./gates.js";
import { progressLine } from "./progress.js";
import { declareResultFlags, deliverResults } from "./results.js";

const USAGE = `$0 report <run folder or trials.csv>...

Score stored trials again without a model, merging shards.
Some shards can be merged now and the rest later.
If --out is the folder that was read, only its reports are renewed.
A CSV file with no run.json is scored alone, by default with k of 1, 3 and 5 and a margin of 2 points.`;

function parseDepths(text: string): number[] {
  if (/^[1-9]\d{0,5}(\s*,\s*[1-9]\d{0,5}){0,19}$/.test(text.trim())) return text.split(",").map(Number);
  throw new UserError(`--k takes up to 20 whole numbers from 1, such as 1,3,5, not "${text}".`);
}

/** Trials that were read are never written over. */
function chooseWriter(files: readonly string[], out: string | undefined): typeof writeRun {
  const target = out && join(out, RUN_FILES.trials);
  if (!target || !existsSync(target)) return writeRun;
  if (!files.some((file) => realpathSync(file) === realpathSync(target))) return writeRun;
  if (files.length === 1) return writeReports;
  throw new UserError(`--out would write over ${target}, which is being merged. Name another folder.`);
}

/** A search stops at the first `trials.csv`, so a merge written above its shards would hide their later runs. */
function refuseHiding(paths: readonly string[], files: readonly string[], out: string): void {
  const target = resolve(out);
  const isSearched = paths.some((path) => isInside(resolve(path), target));
  const isAbove = (file: string): boolean => dirname(file) !== target && isInside(target, file);
  if (isSearched && files.some((file) => isAbove(resolve(file)))) {
    throw new UserError(
      `--out ${out} holds the runs being read, and a result there would hide them. Name another folder.`,
    );
  }
}

export const run: Command = async (args, io) => {
  const flags = await parseFlags(args, io, USAGE, (parser) =>
    declareResultFlags(parser).options({
      baseline: textFlag("The set that the others are compared with (default: the first)"),
      k: textFlag("The depths of recall, as in 1,3,5"),
      metric: textFlag("The metric that decides gates"),
      margin: { ...textFlag('The points within which sets are the "same"'), coerce: pointsFlag("margin") },
    }),
  );
  const paths = [...flags.positionals, ...flags.afterDashes];
  if (paths.length === 0)
    throw new UserError("Name a run's folder or a trials.csv, as in: tooltrial report reports/starter");

  const k = flags.k === undefined ? undefined : parseDepths(flags.k);
  const files = findTrialFiles(paths);
  if (flags.out) refuseHiding(paths, files, flags.out);
  const progress = progressLine(io.stderr, "Reading");
  const stored = await readRun(files, { signal: io.signal, onProgress: progress.reading }).finally(progress.clear);
  const write = chooseWriter(files, flags.out);
  const summary = summarize(stored, {
    baseline: flags.baseline,
    k,
    metric: flags.metric,
    margin: flags.margin,
    split: flags.split,
  });
  // Scoring never waits, so a Ctrl-C during it is heard only now.
  await pace(io.signal)();
  return deliverResults(stored, summary, flags, io, write);
};
