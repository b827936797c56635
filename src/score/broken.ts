// The cases that the baseline always wins, and a set always loses.

import { groupBy, tally } from "../base/tally.js";
import { type Asking, confirmationsFor, samples } from "../bench/confirm.js";
import { CONTROL_SET, missingShards, type Run, type RunModel, type Trial, WITHHELD } from "../bench/results.js";
import { estimateUnder } from "../stats/estimate.js";
import type { Scoring } from "./arms.js";
import { choiceIn, scoredTrials } from "./choices.js";
import { caseMeans, isScored, layOut, subtract } from "./grid.js";
import { chooseMetrics, decidingFor, winOf } from "./metrics.js";
import type { BrokenCase, Summary } from "./summary.js";

type Grounds = Pick<Scoring, "run" | "grid" | "deciding" | "baseline" | "withheld">;

export const askingKey = (each: Asking): string => JSON.stringify([each.model, each.set, each.case]);

function suspects({ grid, deciding: usualMetric, baseline }: Grounds, model: RunModel, set: string): BrokenCase[] {
  const deciding = decidingFor(model, usualMetric);
  const before = grid.scores(grid.cells(model.name, baseline), winOf(deciding));
  const after = grid.scores(grid.cells(model.name, set), winOf(deciding));
  if (estimateUnder(subtract(after, before), model.orderFixed)?.oneOrder) return [];
  const [was, now] = [caseMeans(before), caseMeans(after)];
  const usual = (arm: string, row: number): string =>
    tally(scoredTrials(grid, model.name, arm, row).map(choiceIn)).ranked()[0]?.[0] ?? "";
  return grid.cases.flatMap(({ id, expected }, row) =>
    was[row] === 1 && now[row] === 0
      ? {
          model: model.name,
          set,
          case: id,
          was: model.search ? (expected?.[0] ?? "") : usual(baseline, row),
          now: usual(set, row),
        }
      : [],
  );
}

/** A part of a run lacks orders, so it shows no case to be always lost. */
export function findBroken(grounds: Grounds): Pick<Summary, "broken" | "unconfirmed"> {
  const { run, baseline, withheld } = grounds;
  const { models, sets, confirmations = [], temperature } = run.record;
  const fresh = groupBy(confirmations.filter(isScored), askingKey);

  const found: ReturnType<typeof findBroken> = { broken: [], unconfirmed: [] };
  for (const model of missingShards(run.record).length ? [] : models) {
    const { score } = winOf(decidingFor(model, grounds.deciding));
    const scoresOf = (asking: Asking): number[] =>
      (fresh.get(askingKey(asking)) ?? []).flatMap((each: Trial) => score(each) ?? []);
    const tried = sets.filter(({ name }) => name !== baseline && name !== CONTROL_SET);
    for (const each of tried.flatMap(({ name }) => suspects(grounds, model, name))) {
      const [before, after] = [scoresOf({ ...each, set: baseline }), scoresOf(each)];
      if (before.includes(0) || after.includes(1)) continue;
      const isSure =
        !samples(model, temperature) || Math.min(before.length, after.length) >= confirmationsFor(model, run.record);
      const shown = withheld.has(each.case) ? { ...each, case: WITHHELD, was: WITHHELD, now: WITHHELD } : each;
      found[isSure ? "broken" : "unconfirmed"].push(shown);
    }
  }
  return found;
}

/** What a run must ask afresh before the gate `broken` can be decided. */
export function askingsDue(run: Run): Asking[] {
  const { cases, k, metric, sets } = run.record;
  const [baseline, { deciding }] = [sets[0]?.name ?? "", chooseMetrics(cases, k, metric)];
  const { unconfirmed } = findBroken({ run, grid: layOut(run), deciding, baseline, withheld: new Set() });
  return unconfirmed.flatMap((each) => [each, { ...each, set: baseline }]);
}
