import { combineVariances, type Sample } from "./sample.js";
import { criticalT, twoSidedP } from "./student.js";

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
