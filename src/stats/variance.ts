import type { Estimate } from "./estimate.js";
import { combineVariances, type VariancePart } from "./sample.js";
import { criticalT, degreesReaching } from "./student.js";

export type Spread = Pick<
  Estimate,
  "groupVariance" | "orderVariance" | "residualVariance" | "effectiveGroups" | "orders"
>;

/** Below this a variance is rounding error. */
const NO_VARIANCE = 1e-24;

/** The variance of the mean, and its degrees of freedom. */
export function totalVariance(spread: Spread): VariancePart {
  const groups = { variance: spread.groupVariance, degrees: Math.max(1, spread.effectiveGroups - 1) };
  const orders = { variance: spread.orderVariance, degrees: spread.orders - 1 };
  if (groups.variance + orders.variance < NO_VARIANCE) return { ...groups, variance: 0 };
  const { variance, degrees } = combineVariances([groups, orders]);
  if (orders.variance < NO_VARIANCE) return { variance, degrees };

  // Where order matters much, Satterthwaite's degrees give 6% false alarms with four orders, and 12% with two. Giving each
  // part its own t (Banerjee) is safe but weak. First taking some of the residual from the orders holds 5% with more power.
  const noise = spread.residualVariance * (spread.orders > 2 ? 1 / 2 : 1 / 6);
  const beyondNoise = Math.max(0, orders.variance - noise);
  const reachSquared = criticalT(groups.degrees) ** 2 * groups.variance + criticalT(orders.degrees) ** 2 * beyondNoise;
  return { variance, degrees: degreesReaching(Math.sqrt(reachSquared / variance), degrees) };
}
