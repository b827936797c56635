import type { Estimate } from "./estimate.js";
import { combineVariances, median, type Sample, type VariancePart } from "./sample.js";
import { ALPHA, criticalT, degreesReaching, twoSidedP } from "./student.js";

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

export interface Interval {
  value: number;
  low: number;
  high: number;
}

/** For a score from 0 to 1: Wilson's interval, at the sample size that the variance is worth (Korn and Graubard). */
export function shareInterval(estimate: Estimate): Interval {
  const value = Math.min(1, Math.max(0, estimate.mean));
  if (estimate.groupMeans.length < 2) return { value, low: 0, high: 1 };
  const { variance, degrees } = totalVariance(estimate);
  const size = variance > 0 ? Math.min(estimate.scores, (value * (1 - value)) / variance) : estimate.effectiveGroups;
  const pull = criticalT(degrees) ** 2 / size;
  const centre = (value + pull / 2) / (1 + pull);
  const reach = Math.sqrt(pull * (value * (1 - value) + pull / 4)) / (1 + pull);
  const [low, high] = [Math.max(0, centre - reach), Math.min(1, centre + reach)];
  return { value, low: Math.min(low, value), high: Math.max(high, value) };
}

/** The share of groups whose difference is within a point of the median. */
export function agreement({ groupMeans }: Estimate): number {
  const middle = median(groupMeans);
  return groupMeans.filter((each) => Math.abs(each - middle) <= 0.01).length / groupMeans.length;
}

/**
 * The least that an interval reaches to each side. Groups that all agree show no variance, yet a sample of that size can
 * miss a share of groups that go wholly the other way (Clopper and Pearson's bound). It fades as groups stop agreeing.
 */
export function leastReach(groups: number, agreeing: number, delta: number): number {
  return agreeing * (1 - (ALPHA / 2) ** (1 / groups)) * (1 + Math.abs(delta));
}

/** The smallest p that an exact test of signs can give when this many groups differ at all. */
export function leastP(differingGroups: number): number {
  return Math.min(1, 2 ** (1 - differingGroups));
}

export function countDiffering({ groupMeans }: Estimate): number {
  return groupMeans.filter((each) => Math.abs(each) > 1e-12).length;
}

/** For a table of paired differences, each from -1 to 1. The interval leaves out 0 exactly when p is under 0.05. */
export function pairedDifference(estimate: Estimate): Difference {
  const delta = estimate.mean;
  if (estimate.groupMeans.length < 2 || estimate.oneOrder) return { delta, low: -1, high: 1, p: 1 };
  const { variance, degrees } = totalVariance(estimate);
  const t = criticalT(degrees);
  const reach = Math.max(t * Math.sqrt(variance), leastReach(estimate.effectiveGroups, agreement(estimate), delta));
  const p = Math.max(twoSidedP((delta * t) / reach, degrees), leastP(countDiffering(estimate)));
  const [low, high] = [Math.max(-1, delta - reach), Math.min(1, delta + reach)];
  return p < ALPHA ? { delta, low, high, p } : { delta, low: Math.min(low, 0), high: Math.max(high, 0), p };
}

/** A difference with its 95% interval and two-sided p. */
export interface Difference {
  delta: number;
  low: number;
  high: number;
  p: number;
}

/**
 * Welch's interval for the mean of `other` less that of `baseline`, from independent samples. It gives nothing when a
 * side has under two values or neither varies, since the data then say nothing of their own spread.
 */
export function welch(baseline: Sample, other: Sample): Difference | undefined {
  if (baseline.count < 2 || other.count < 2 || baseline.variance + other.variance <= 0) return undefined;
  const { variance, degrees } = combineVariances(
    [baseline, other].map((side) => ({ variance: side.variance / side.count, degrees: side.count - 1 })),
  );
  const [delta, error] = [other.mean - baseline.mean, Math.sqrt(variance)];
  const reach = criticalT(degrees) * error;
  return { delta, low: delta - reach, high: delta + reach, p: twoSidedP(delta / error, degrees) };
}
