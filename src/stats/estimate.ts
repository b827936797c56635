import { sum } from "./sample.js";

/** A score for each case under each tool order. */
export interface ScoreTable {
  /** Row by row: `values[case * orders + order]`. NaN is a hole, where there is no score. */
  values: Float64Array;
  orders: number;
  /** Each case's group, numbered from 0. */
  groupOf: ArrayLike<number>;
}

/** The mean over cases, and where its variance comes from. */
export interface Estimate {
  mean: number;
  /** These count only what has a score. */
  cases: number;
  orders: number;
  scores: number;
  groupMeans: number[];
  /** The number of groups, if they are all one size, and fewer if not (Kish). */
  effectiveGroups: number;
  /** MS_groups / (groups × orders) in a full table with groups of one size. */
  groupVariance: number;
  /** MS_orders / (groups × orders), likewise. */
  orderVariance: number;
  /** The residual mean square / (groups × orders). Each of the two above holds it once. */
  residualVariance: number;
  /** True when order may move the scores and most cases ran under only one, so that a lucky order could pass for an effect. */
  oneOrder?: boolean;
}

/** Sums by group, in flat arrays because there may be as many groups as cases. */
interface Sums {
  sizes: Float64Array;
  totals: Float64Array;
  /** At `group * orders + order`: how far the scores lie from their own cases' means. */
  shifts: Float64Array;
  scoresByOrder: Float64Array;
}

function gather({ values, orders, groupOf }: ScoreTable): Sums {
  let groups = 0;
  for (let row = 0; row < groupOf.length; row++) groups = Math.max(groups, (groupOf[row] as number) + 1);
  const [sizes, totals] = [new Float64Array(groups), new Float64Array(groups)];
  const [shifts, scoresByOrder] = [new Float64Array(groups * orders), new Float64Array(orders)];
  for (let row = 0; row < groupOf.length; row++) {
    let total = 0;
    let count = 0;
    for (let cell = row * orders; cell < (row + 1) * orders; cell++) {
      if (Number.isNaN(values[cell])) continue;
      total += values[cell] as number;
      count++;
    }
    if (count === 0) continue;
    const group = groupOf[row] as number;
    (sizes[group] as number)++;
    (totals[group] as number) += total / count;
    for (let order = 0; order < orders; order++) {
      const value = values[row * orders + order] as number;
      if (Number.isNaN(value)) continue;
      (shifts[group * orders + order] as number) += (value - total / count) / count;
      (scoresByOrder[order] as number)++;
    }
  }
  return { sizes, totals, shifts, scoresByOrder };
}

/**
 * Treats both groups and orders as samples. Every case counts once, however many of its orders have a score and however
 * large its group. The variances are sums of each group's and each order's pull on the mean, so holes need no filling.
 */
export function estimateMean(table: ScoreTable): Estimate | undefined {
  const { sizes, totals, shifts, scoresByOrder } = gather(table);
  const cases = sum(sizes);
  if (cases === 0) return undefined;
  const mean = sum(totals) / cases;
  const orders = scoresByOrder.filter(Boolean).length;
  const concentration = sum(sizes.map((size) => (size / cases) ** 2));
  const orderPulls = new Float64Array(table.orders);
  for (let cell = 0; cell < shifts.length; cell++)
    (orderPulls[cell % table.orders] as number) += (shifts[cell] as number) / cases;

  const groupMeans: number[] = [];
  let [groupVariance, residualSquares] = [0, 0];
  for (let group = 0; group < sizes.length; group++) {
    const size = sizes[group] as number;
    if (size === 0) continue;
    const groupMean = (totals[group] as number) / size;
    const weight = size / cases;
    groupMeans.push(groupMean);
    // A heavy group draws the mean to itself and so looks closer than it is. The divisor undoes that.
    if (size < cases) groupVariance += (weight * (groupMean - mean)) ** 2 / (1 - 2 * weight + concentration);
    for (let order = 0; order < table.orders; order++) {
      const shift = shifts[group * table.orders + order] as number;
      residualSquares += (shift / cases - weight * (orderPulls[order] as number)) ** 2;
    }
  }
  const unbias = (count: number): number => (count > 1 ? count / (count - 1) : 0);
  return {
    mean,
    cases,
    orders,
    scores: sum(scoresByOrder),
    groupMeans,
    effectiveGroups: 1 / concentration,
    groupVariance,
    orderVariance: sum(orderPulls.map((pull) => pull ** 2)) * unbias(orders),
    residualVariance: residualSquares * unbias(orders) * unbias(groupMeans.length),
  };
}

/** `estimateMean` that knows whether an order that was not tried could give another result. */
export function estimateUnder(table: ScoreTable, orderFixed = false): Estimate | undefined {
  const estimate = estimateMean(table);
  if (!estimate) return undefined;
  return orderFixed
    ? { ...estimate, orderVariance: 0 }
    : { ...estimate, oneOrder: estimate.scores < 1.5 * estimate.cases };
}
