import type { Estimate } from "./estimate.js";
import { ALPHA, criticalT, twoSidedP } from "./student.js";
import { totalVariance } from "./variance.js";
import type { Difference } from "./welch.js";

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
  const median = Float64Array.from(groupMeans).sort()[groupMeans.length >> 1] as number;
  return groupMeans.filter((each) => Math.abs(each - median) <= 0.01).length / groupMeans.length;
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
