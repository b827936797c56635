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
}

interface Group {
  cases: number;
  total: number;
  /** By order: how far this group's scores lie from their own cases' means. */
  shifts: number[];
}

function gather({ values, orders, groupOf }: ScoreTable): { groups: Group[]; scoresByOrder: number[] } {
  const groups = new Map<number, Group>();
  const scoresByOrder = new Array<number>(orders).fill(0);
  for (let row = 0; row < groupOf.length; row++) {
    let [total, count] = [0, 0];
    for (let order = 0; order < orders; order++) {
      const value = values[row * orders + order] as number;
      if (!Number.isNaN(value)) [total, count] = [total + value, count + 1];
    }
    if (count === 0) continue;
    const id = groupOf[row] as number;
    const group = groups.get(id) ?? { cases: 0, total: 0, shifts: new Array<number>(orders).fill(0) };
    groups.set(id, group);
    group.cases++;
    group.total += total / count;
    for (let order = 0; order < orders; order++) {
      const value = values[row * orders + order] as number;
      if (Number.isNaN(value)) continue;
      (group.shifts[order] as number) += (value - total / count) / count;
      (scoresByOrder[order] as number)++;
    }
  }
  return { groups: [...groups.values()], scoresByOrder };
}

/**
 * Treats both groups and orders as samples. Every case counts once, however many of its orders have a score and however
 * large its group. The variances are sums of each group's and each order's pull on the mean, so holes need no filling.
 */
export function estimateMean(table: ScoreTable): Estimate | undefined {
  const { groups, scoresByOrder } = gather(table);
  if (groups.length === 0) return undefined;
  const cases = sum(groups.map((group) => group.cases));
  const mean = sum(groups.map((group) => group.total)) / cases;
  const orders = scoresByOrder.filter(Boolean).length;
  const concentration = sum(groups.map((group) => (group.cases / cases) ** 2));
  const orderPulls = scoresByOrder.map((_, order) => sum(groups.map((each) => each.shifts[order] as number)) / cases);

  let [groupVariance, residualSquares] = [0, 0];
  for (const group of groups.length > 1 ? groups : []) {
    const weight = group.cases / cases;
    // A heavy group draws the mean to itself and so looks closer than it is. The divisor undoes that.
    groupVariance += (weight * (group.total / group.cases - mean)) ** 2 / (1 - 2 * weight + concentration);
    for (let order = 0; order < table.orders; order++) {
      residualSquares += ((group.shifts[order] as number) / cases - weight * (orderPulls[order] as number)) ** 2;
    }
  }
  const unbias = (count: number): number => (count > 1 ? count / (count - 1) : 0);
  return {
    mean,
    cases,
    orders,
    scores: sum(scoresByOrder),
    groupMeans: groups.map((group) => group.total / group.cases),
    effectiveGroups: 1 / concentration,
    groupVariance,
    orderVariance: sum(orderPulls.map((pull) => pull ** 2)) * unbias(orders),
    residualVariance: residualSquares * unbias(orders) * unbias(groups.length),
  };
}
