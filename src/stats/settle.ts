import type { Estimate } from "./estimate.js";
import { agreement, countDiffering, leastP, leastReach, totalVariance } from "./intervals.js";
import { ALPHA, twoSidedP } from "./student.js";
import type { Verdict } from "./verdict.js";

/**
 * The smallest run that would give a verdict four times in five, if the difference seen is the true one, up to 100,000
 * cases and 64 orders. Read it as an order of magnitude.
 */
export interface Settlement {
  more: "cases" | "orders" | "both";
  /** Totals, not additions. */
  cases: number;
  orders: number;
  verdict: Exclude<Verdict, "unclear">;
}

/** Standard errors to spare, so that four such runs in five succeed. */
const POWER_ALLOWANCE = 0.8416;
const ORDER_COUNTS = [4, 6, 8, 12, 16, 24, 32, 48, 64];
const MAX_CASES = 100_000;

/** Round numbers above `cases`: 10, 12, 15, 20, 25 and so on. */
function caseCounts(cases: number): number[] {
  const steps = [10, 12, 15, 20, 25, 30, 40, 50, 60, 80];
  return [1, 10, 100, 1000, 10_000]
    .flatMap((scale) => steps.map((step) => step * scale))
    .filter((count) => count > cases && count <= MAX_CASES);
}

type Forecast = (cases: number, orders: number) => Settlement["verdict"] | undefined;

function forecaster(estimate: Estimate, margin: number, familySize: number): Forecast {
  const [gap, agreeing, differing] = [Math.abs(estimate.mean), agreement(estimate), countDiffering(estimate)];
  // The residual's part of each variance shrinks with both cases and orders, and the rest with only its own.
  const shrink = (variance: number, own: number, other: number): number => {
    const residual = Math.min(variance, estimate.residualVariance);
    return (variance - residual + residual / other) / own;
  };
  return (cases, orders) => {
    const [caseGrowth, orderGrowth] = [cases / estimate.cases, orders / estimate.orders];
    const effectiveGroups = estimate.effectiveGroups * caseGrowth;
    const { variance, degrees } = totalVariance({
      groupVariance: shrink(estimate.groupVariance, caseGrowth, orderGrowth),
      orderVariance: shrink(estimate.orderVariance, orderGrowth, caseGrowth),
      residualVariance: estimate.residualVariance / (caseGrowth * orderGrowth),
      effectiveGroups,
      orders,
    });
    const clears = (distance: number, alpha: number): boolean =>
      distance > leastReach(effectiveGroups, agreeing, gap) &&
      twoSidedP(Math.max(0, distance / Math.sqrt(variance) - POWER_ALLOWANCE), degrees) < alpha;
    const alpha = ALPHA / familySize;
    if (leastP(differing * caseGrowth) < alpha && clears(gap, alpha)) return estimate.mean > 0 ? "better" : "worse";
    return clears(margin - gap, ALPHA) ? "same" : undefined;
  };
}

/** The run with the fewest trials that would settle an unclear difference. Nothing, if none within reach would. */
export function whatWouldSettle(
  estimate: Estimate,
  margin: number,
  familySize = 1,
  ordersPerSample = 1,
): Settlement | undefined {
  if (estimate.groupMeans.length < 2 || estimate.oneOrder) return undefined;
  const forecast = forecaster(estimate, margin, familySize);
  let best: { settlement: Settlement; cost: number } | undefined;
  const moreOrders = ORDER_COUNTS.map((count) => count / ordersPerSample).filter((count) => count > estimate.orders);
  for (const orders of [estimate.orders, ...moreOrders]) {
    for (const cases of [estimate.cases, ...caseCounts(estimate.cases)]) {
      const verdict = forecast(cases, orders);
      if (!verdict || (cases === estimate.cases && orders === estimate.orders)) continue;
      const more = orders === estimate.orders ? "cases" : cases === estimate.cases ? "orders" : "both";
      // Changing one thing is simpler advice, so changing both must save half of the trials.
      const cost = cases * orders * (more === "both" ? 2 : 1);
      if (!best || cost < best.cost) best = { settlement: { more, cases, orders, verdict }, cost };
      break;
    }
  }
  return best?.settlement;
}
