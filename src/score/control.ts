// Whether a judge's answers follow the descriptions, from the trials in which they were swapped.

import { FEWEST_GROUPS } from "../bench/control.js";
import { CONTROL_SET, missingShards, type RunModel } from "../bench/results.js";
import { estimateUnder, type ScoreTable } from "../stats/estimate.js";
import { pairedDifference } from "../stats/intervals.js";
import { verdictOf } from "../stats/verdict.js";
import type { Scoring } from "./arms.js";
import { differences } from "./comparisons.js";
import { subtract } from "./grid.js";
import { type Metric, toolRecall } from "./metrics.js";
import type { JudgeCheck } from "./summary.js";

/** A judge that gains by the swap reads descriptions too, and they mislead it. */
const READS = { worse: "yes", unclear: "unclear", same: "no", better: "yes" } as const;
/** A loss that is unclear but this large speaks of too few cases, and not against the judge. */
const TELLING_LOSS = 0.1;

interface Swap {
  set: string;
  metric: Metric;
  table: ScoreTable;
}

/** The control arm is the suite's first set with its descriptions swapped, whichever set is the baseline now. */
function wholeArm(scoring: Scoring, model: RunModel): Swap | undefined {
  const { sets } = scoring.run.record;
  if (!sets[0] || !sets.some(({ name }) => name === CONTROL_SET)) return undefined;
  const [set, metric] = [sets[0].name, scoring.deciding];
  return { set, metric, table: differences(scoring, model.name, set, CONTROL_SET, metric) };
}

function sample({ run: { record }, grid }: Scoring, { name, control }: RunModel): Swap | undefined {
  if (!control || !("set" in control) || missingShards(record).length > 0) return undefined;
  const own = record.controlTrials?.filter(({ model }) => model === name) ?? [];
  const swapped = new Map(own.map((trial) => [`${trial.order}/${trial.case}`, trial]));
  const before = grid.cells(name, control.set);
  const after = before.map((trial) => trial && swapped.get(`${trial.order}/${trial.case}`));
  const metric = toolRecall(1);
  return { set: control.set, metric, table: subtract(grid.scores(after, metric), grid.scores(before, metric)) };
}

/** A set that the judge finds worse than another may have had nothing left to lose. */
function isWorseSet(scoring: Scoring, model: RunModel, { set, metric }: Swap): boolean {
  return scoring.run.record.sets.some(({ name }) => {
    const estimate = estimateUnder(differences(scoring, model.name, name, set, metric), true);
    return name !== CONTROL_SET && estimate && verdictOf(pairedDifference(estimate), scoring.margin) === "worse";
  });
}

export function checkJudge(scoring: Scoring, model: RunModel): JudgeCheck | undefined {
  const swap = wholeArm(scoring, model) ?? sample(scoring, model);
  // The question is whether the judge reads at all, and any order can show that.
  const estimate = swap && estimateUnder(swap.table, true);
  if (!swap || !estimate) return undefined;
  const difference = pairedDifference(estimate);
  const readsDescriptions = READS[verdictOf(difference, scoring.margin)];
  const couldPass = estimate.groupMeans.length >= FEWEST_GROUPS && !isWorseSet(scoring, model, swap);
  return {
    model: model.name,
    metric: swap.metric.name,
    ...difference,
    readsDescriptions,
    set: swap.set,
    cases: estimate.cases,
    failed: readsDescriptions !== "yes" && difference.delta > -TELLING_LOSS && couldPass,
  };
}
