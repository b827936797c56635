// Counts, rates and latencies of runs are skewed, and often all alike in a small sample, so a plain t interval is too
// narrow just when it matters. Each sample's variance is therefore taken as if it also held the least and the greatest
// value seen on either side. For yes-or-no values that is Agresti and Caffo's one added success and one added failure.
import { describeSample, mean, type Sample } from "../../stats/sample.js";
import { criticalT } from "../../stats/student.js";
import { type Difference, welch } from "../../stats/welch.js";
import type { Unit } from "./metrics.js";

/** A mean with its 95% interval. What the runs cannot show is null. */
export interface Estimate {
  value: number | null;
  low: number | null;
  high: number | null;
}

function extremes(values: readonly number[]): [number, number] {
  return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}

/** Sums of fractions differ in their last digits, which is no spread. */
export function varies(values: readonly number[]): boolean {
  if (values.length === 0) return false;
  const [least, greatest] = extremes(values);
  return greatest - least > greatest * 1e-9;
}

/** Runs that all agree do not show that the next one will. */
function plausibleRange(values: readonly number[], unit: Unit): [number, number] {
  const [least, greatest] = extremes(values);
  if (varies(values)) return [least, greatest];
  return unit === "share" ? [0, 1] : [0, Math.max(1, 2 * greatest)];
}

function cautiousSample(values: readonly number[], range: [number, number]): Sample {
  return { count: values.length, mean: mean(values), variance: describeSample(values.concat(range)).variance };
}

export function estimateMean(values: readonly number[], unit: Unit): Estimate {
  if (values.length < 2) return { value: values[0] ?? null, low: null, high: null };
  const { count, mean: value, variance } = cautiousSample(values, plausibleRange(values, unit));
  const reach = criticalT(count - 1) * Math.sqrt(variance / count);
  return {
    value,
    low: Math.max(0, value - reach),
    high: unit === "share" ? Math.min(1, value + reach) : value + reach,
  };
}

/** The mean of `other` less that of `baseline`. It needs two runs on each side. */
export function estimateDifference(
  baseline: readonly number[],
  other: readonly number[],
  unit: Unit,
): Difference | undefined {
  if (baseline.length < 2 || other.length < 2) return undefined;
  const range = plausibleRange(baseline.concat(other), unit);
  const difference = welch(cautiousSample(baseline, range), cautiousSample(other, range));
  if (!difference || unit !== "share") return difference;
  return { ...difference, low: Math.max(-1, difference.low), high: Math.min(1, difference.high) };
}
