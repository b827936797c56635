import { groupBy } from "../base/tally.js";
import { CONTROL_SET, isBare, missingShards, type RunCase, type RunModel, type RunSet } from "../bench/results.js";
import { type Estimate, estimateUnder, type ScoreTable } from "../stats/estimate.js";
import { type Interval, pairedDifference, shareInterval } from "../stats/intervals.js";
import { whatWouldSettle } from "../stats/settle.js";
import { type JudgedDifference, judgeFamily, verdictOf } from "../stats/verdict.js";
import type { Scoring } from "./arms.js";
import { caseMeans, isScored, subtract } from "./grid.js";
import { leastScore, type Metric, winOf } from "./metrics.js";
import { smallestLoss } from "./sensitivity.js";
import type { Comparison, WordingChange } from "./summary.js";
import { compareWording } from "./wording.js";

/** Below this, two means differ only by rounding. */
export const NO_CHANGE = 1e-9;

export function differences(
  { grid }: Pick<Scoring, "grid">,
  model: string,
  baseline: string,
  set: string,
  metric: Metric,
): ScoreTable {
  return subtract(grid.scores(grid.cells(model, set), metric), grid.scores(grid.cells(model, baseline), metric));
}

/**
 * Whether a cell should hold a trial in both arms: one of them has it, or neither has any trial of a case that the run
 * promised. A case whose tool only the set lacks is due, since it is lost. One that the baseline cannot run is not.
 */
export function dueIn(
  { run: { record }, grid, baseline }: Scoring,
  model: string,
  set: string,
): (cell: number) => boolean {
  const leftOut = new Set(record.sets.find(({ name }) => name === baseline)?.leftOut);
  const [before, after] = [grid.cells(model, baseline), grid.cells(model, set)];
  const hasTrial = (cell: number): boolean => Boolean(before[cell] || after[cell]);
  const begun = new Set<RunCase>();
  for (const cell of before.keys()) if (hasTrial(cell)) begun.add(grid.caseAt(cell));
  const promised = !isBare(record) && missingShards(record).length === 0;
  return (cell) =>
    !leftOut.has(grid.caseAt(cell).id) && (hasTrial(cell) || (promised && !begun.has(grid.caseAt(cell))));
}

function onlyRunBy({ run: { record } }: Scoring, runner: string, other: string): string[] {
  const leftOutOf = (wanted: string): string[] => record.sets.find(({ name }) => name === wanted)?.leftOut ?? [];
  const excused = new Set(leftOutOf(runner));
  return leftOutOf(other).filter((id) => !excused.has(id));
}

/** The cases that the baseline can run, and whose tools the set lacks. */
export function droppedCases(scoring: Scoring, set: string): string[] {
  return onlyRunBy(scoring, scoring.baseline, set);
}

/** The cases that only the set can run, when it also lacks a tool of the baseline's, which may have served them. */
export function relabelledCases(scoring: Scoring, set: string): string[] {
  const toolsOf = (wanted: string): object => scoring.run.record.sets.find(({ name }) => name === wanted)?.tools ?? {};
  const offered = toolsOf(set);
  const lacksOne = Object.keys(toolsOf(scoring.baseline)).some((name) => !Object.hasOwn(offered, name));
  return lacksOne ? onlyRunBy(scoring, set, scoring.baseline) : [];
}

/** Gives the baseline full marks wherever it has no score and should have, and the set none. */
function worstCase(scoring: Scoring, { name: model, orderFixed }: RunModel, set: string): Comparison["worstCase"] {
  const { grid, deciding, baseline, margin } = scoring;
  const [isDue, relabelled] = [dueIn(scoring, model, set), new Set(relabelledCases(scoring, set))];
  const [baseCells, cells] = [grid.cells(model, baseline), grid.cells(model, set)];
  const baseScores = grid.scores(baseCells, deciding).values;
  const table = grid.scores(cells, deciding);
  let [due, unscored, unknown, missing] = [0, 0, 0, 0];
  const values = table.values.map((score, cell) => {
    const isRelabelled = cells[cell] !== undefined && relabelled.has(grid.caseAt(cell).id);
    if (!(isDue(cell) || isRelabelled) || !deciding.covers(grid.caseAt(cell))) return Number.NaN;
    const baseScore = baseScores[cell] as number;
    // Nothing is missing where the judge was offered no forbidden tool.
    const isMoot = [baseCells[cell], cells[cell]].every((trial) => isScored(trial) && trial.safe === undefined);
    if (deciding.name === "safe" && isMoot) return Number.NaN;
    due++;
    if (!isRelabelled && !(cells[cell] && baseCells[cell])) missing++;
    if (Number.isNaN(score - baseScore)) unscored++;
    // The set's score on a relabelled case is known, so however many there are, the worst case decides them.
    if (Number.isNaN(isRelabelled ? score : score - baseScore)) unknown++;
    return (Number.isNaN(score) ? 0 : score) - (Number.isNaN(baseScore) ? 1 : baseScore);
  });
  if (unscored === 0) return undefined;
  const difference = pairedDifference(estimateUnder({ ...table, values }, orderFixed) as Estimate);
  const verdict = verdictOf(difference, margin);
  return { unscored, missing, share: unknown / due, maxLoss: Math.max(0, -difference.low), verdict };
}

function sharedScores(before: ScoreTable, after: ScoreTable, { orderFixed }: RunModel): Comparison["shared"] {
  if (before.values.every((value, cell) => Number.isNaN(value) === Number.isNaN(after.values[cell]))) return undefined;
  const where = (table: ScoreTable, other: ScoreTable): Interval => {
    const values = table.values.map((value, cell) => (Number.isNaN(other.values[cell]) ? Number.NaN : value));
    return shareInterval(estimateUnder({ ...table, values }, orderFixed) as Estimate);
  };
  return { baseline: where(before, after), set: where(after, before) };
}

/** One tool's cases may be too few for the verdict `worse`, even when the set loses them all. */
function lostTools({ grid, deciding, baseline }: Scoring, model: string, set: string): string[] {
  const winsOf = (arm: string): Float64Array => caseMeans(grid.scores(grid.cells(model, arm), winOf(deciding)));
  const [before, after] = [winsOf(baseline), winsOf(set)];
  const stakes = grid.cases.flatMap(({ expected = [], group }, row) => expected.map((tool) => ({ tool, group, row })));
  return [...groupBy(stakes, ({ tool }) => tool)].flatMap(([tool, own]) => {
    const lost = own.filter(({ row }) => before[row] === 1 && after[row] === 0);
    const winsSome = own.some(({ row }) => (after[row] as number) > 0);
    return !winsSome && new Set(lost.map(({ group }) => group)).size > 1 ? tool : [];
  });
}

function growth(before: number | undefined, after: number | undefined): number | undefined {
  return before && after !== undefined ? after / before - 1 : undefined;
}

interface TriedSet {
  worded: RunSet;
  wording: WordingChange | undefined;
}

function compareOn(scoring: Scoring, model: RunModel, metric: Metric, tried: TriedSet[]): Comparison[] {
  const { grid, baseline, margin } = scoring;
  const { sets } = scoring.run.record;
  const before = grid.scores(grid.cells(model.name, baseline), metric);
  const least = leastScore(metric.name, model.chance);
  const family = tried.flatMap(({ worded, wording }) => {
    const set = worded.name;
    const after = grid.scores(grid.cells(model.name, set), metric);
    const table = subtract(after, before);
    const estimate = estimateUnder(table, model.orderFixed);
    return estimate ? [{ set, worded, wording, after, estimate, changes: caseMeans(table) }] : [];
  });
  const estimates = family.map(({ estimate }) => estimate);
  const judged = judgeFamily(estimates, margin);
  return family.map(({ set, worded, wording, after, estimate, changes }, index) => {
    const decides = metric === scoring.deciding;
    const difference = judged[index] as JudgedDifference;
    const worst = decides ? worstCase(scoring, model, set) : undefined;
    // Rows that are missing may be the very ones on which the sets differ.
    const isInDoubt =
      difference.verdict === "same" && worded.leftOut.length === 0 && worst?.missing && worst.verdict !== "same";
    // The interval allows for cases that were not tried, but the same words cannot lose any.
    const isUnchanged = wording?.identical && changes.every((change) => !(Math.abs(change) > NO_CHANGE));
    return {
      model: model.name,
      baseline,
      set,
      metric: metric.name,
      ...difference,
      verdict: isInDoubt ? "unclear" : difference.verdict,
      cases: estimate.cases,
      groups: estimate.groupMeans.length,
      orders: estimate.orders,
      gained: changes.filter((change) => change > NO_CHANGE).length,
      lost: changes.filter((change) => change < -NO_CHANGE).length,
      maxLoss: isUnchanged ? 0 : Math.max(0, -difference.low),
      smallestLoss: decides ? smallestLoss(before, after, family.length, { ...model, least }) : undefined,
      lostTools: decides ? lostTools(scoring, model.name, set) : undefined,
      oneOrder: estimate.oneOrder || undefined,
      surfaceTokenChange: growth(sets.find(({ name }) => name === baseline)?.surfaceTokens, worded.surfaceTokens),
      shared: sharedScores(before, after, model),
      wording: decides ? wording : undefined,
      // No number of cases tells apart two sets that the judge is shown alike.
      settle:
        difference.verdict === "unclear" && wording?.seen !== false
          ? whatWouldSettle(estimate, margin, family.length, model.pairsOrders ? 2 : 1)
          : undefined,
      worstCase: worst,
    };
  });
}

/** One model's sets against the baseline, metric by metric. A set that shares no scored trial with it has no comparison. */
export function compareSets(scoring: Scoring, model: RunModel, metrics: readonly Metric[]): Comparison[] {
  const tried = scoring.run.record.sets
    .filter(({ name }) => name !== scoring.baseline && name !== CONTROL_SET)
    .map((worded) => ({ worded, wording: compareWording(scoring, model, worded) }));
  return metrics.flatMap((metric) => compareOn(scoring, model, metric, tried));
}
