// How small a loss a run could have seen, found by spoiling its own trials and judging them again.

import { type Estimate, estimateUnder, type ScoreTable } from "../stats/estimate.js";
import { pairedDifference } from "../stats/intervals.js";
import { ALPHA } from "../stats/student.js";
import { subtract } from "./grid.js";

/**
 * The loss at which a set becomes `worse` as it gets more and more groups wrong, down to the `least` score, those that score most first.
 * Nothing if it never does. The other sets of its `family` are taken to be harmless, which is Holm's hardest case.
 */
export function smallestLoss(
  before: ScoreTable,
  after: ScoreTable,
  family: number,
  { orderFixed, least }: { orderFixed?: boolean; least: number },
): number | undefined {
  const groupAt = (cell: number): number => after.groupOf[Math.floor(cell / after.orders)] as number;
  const totals = new Float64Array(after.groupOf.length);
  for (const [cell, value] of after.values.entries())
    (totals[groupAt(cell)] as number) += Math.max(0, value - least) || 0;
  const heaviest = [...totals.keys()].sort((a, b) => (totals[b] as number) - (totals[a] as number));
  const turnOf = new Int32Array(totals.length);
  for (const [turn, group] of heaviest.entries()) turnOf[group] = turn;

  const seenWith = (spoilt: number): number | undefined => {
    // The lesser of a hole and anything is a hole.
    const values = after.values.map((value, cell) =>
      (turnOf[groupAt(cell)] as number) < spoilt ? Math.min(value, least) : value,
    );
    const { delta, p } = pairedDifference(
      estimateUnder(subtract({ ...after, values }, before), orderFixed) as Estimate,
    );
    return delta < 0 && p * family < ALPHA ? -delta : undefined;
  };
  let [tooFew, enough] = [-1, totals.filter(Boolean).length];
  let loss = seenWith(enough);
  while (loss !== undefined && enough - tooFew > 1) {
    const spoilt = (tooFew + enough) >> 1;
    const seen = seenWith(spoilt);
    if (seen === undefined) tooFew = spoilt;
    else [enough, loss] = [spoilt, seen];
  }
  return loss;
}
