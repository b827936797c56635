// Made-up readers of sheets. A fifth of the cases are coin flips, and the rest are always won. A reader settles on a
// policy, so the flips on one sheet are correlated, and no two sheets share a reader.

import { caseMeans, subtract } from "../../src/score/grid.js";
import { type Estimate, estimateUnder, type ScoreTable } from "../../src/stats/estimate.js";
import { createRandom, type Random } from "../../src/stats/random.js";
import { judgeFamily, sheetsToConfirm } from "../../src/stats/verdict.js";

export interface SheetWorld {
  cases: number;
  orders: number;
  /** How many sheets the cases of one order are dealt onto. */
  sheetsPerOrder: number;
  /** The share of cases that are coin flips, and the correlation of two of them on one sheet. */
  flips: number;
  correlation: number;
  /** The share of recall that the set truly loses. */
  loss: number;
  /** The share of readers that the set misleads. One that is misled loses every case at stake on its sheet. */
  misled: number;
}

export const DEFAULT_SHEETS: SheetWorld = {
  cases: 150,
  orders: 8,
  sheetsPerOrder: 1,
  flips: 1 / 5,
  correlation: 0.25,
  loss: 0,
  misled: 1,
};

/** One set's answers. The first cases are the flips, and the last `atStake` are those that a misled reader loses. */
export function readSheets(world: SheetWorld, orders: number, atStake: number, random: Random): ScoreTable {
  const { cases, sheetsPerOrder, flips, correlation, misled } = world;
  const values = new Float64Array(cases * orders);
  for (let order = 0; order < orders; order++) {
    const readers = Array.from({ length: sheetsPerOrder }, () => ({
      flip: random.int(2),
      obeys: random.next() < misled,
    }));
    for (let row = 0; row < cases; row++) {
      const { flip, obeys } = readers[random.int(sheetsPerOrder)] as (typeof readers)[number];
      const tossed = (): number => (random.next() < Math.sqrt(correlation) ? flip : random.int(2));
      values[row * orders + order] = row < cases * flips ? tossed() : Number(!obeys || row < cases - atStake);
    }
  }
  return { values, orders, groupOf: Array.from({ length: cases }, (_, row) => row) };
}

/** Shares of runs. */
export interface SheetRates {
  /** The set was called better or worse. */
  called: number;
  worse: number;
  /** Some case was called broken, and some case would have been with no confirmation. */
  broken: number;
  unconfirmed: number;
  /** `--fail-on worse,broken` failed. */
  either: number;
}

export function simulateSheets(world: SheetWorld, runs: number, seed: string): SheetRates {
  const random = createRandom(seed);
  const rates: SheetRates = { called: 0, worse: 0, broken: 0, unconfirmed: 0, either: 0 };
  const more = Math.max(0, sheetsToConfirm(world.cases, 1) - world.orders);
  for (let run = 0; run < runs; run++) {
    const atStake = Math.floor((world.cases * world.loss) / world.misled + random.next());
    const differences = (orders: number): ScoreTable =>
      subtract(readSheets(world, orders, atStake, random), readSheets(world, orders, 0, random));
    const table = differences(world.orders);
    const { verdict } = judgeFamily([estimateUnder(table) as Estimate], 0.02)[0] ?? {};
    const [first, again] = [caseMeans(table), more ? caseMeans(differences(more)) : undefined];
    const broken = first.some((change, row) => change === -1 && (again?.[row] ?? -1) === -1);
    const worse = verdict === "worse";
    const outcome = {
      called: worse || verdict === "better",
      worse,
      broken,
      unconfirmed: first.includes(-1),
      either: worse || broken,
    };
    for (const key of Object.keys(rates) as (keyof SheetRates)[]) rates[key] += Number(outcome[key]) / runs;
  }
  return rates;
}
