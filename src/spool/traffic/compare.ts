// The figures of a run, their intervals, and the comparison of sets by them.

import { compareText } from "../../base/values.js";
import { type Difference, welch } from "../../stats/intervals.js";
import { describeSample, mean, type Sample } from "../../stats/sample.js";
import { criticalT } from "../../stats/student.js";
import { holm } from "../../stats/verdict.js";
import type { CallTotals, ServingRun } from "./runs.js";

export type Unit = "share" | "calls" | "chars" | "ms";

/** One number for each run. A set's figure is the mean of its runs', so a busy run weighs no more than a quiet one. */
export interface Metric {
  name: string;
  label: string;
  unit: Unit;
  /** Nothing if the figure does not apply to this run, as a share of calls does not to a run with no call. */
  of(run: ServingRun): number | undefined;
}

function perCall(total: keyof CallTotals): Metric["of"] {
  return (run) => (run.calls > 0 ? run[total] / run.calls : undefined);
}

/** Whether a run made any of the calls that `callsIn` counts, and how many. */
function useMetrics(callsIn: (run: ServingRun) => number): Metric[] {
  return [
    { name: "used", label: "runs that call", unit: "share", of: (run) => Math.min(1, callsIn(run)) },
    { name: "calls", label: "calls a run", unit: "calls", of: callsIn },
  ];
}

const retryShare: Metric["of"] = (run) => (run.isShared ? undefined : perCall("retries")(run));

export const RUN_METRICS: readonly Metric[] = [
  ...useMetrics((run) => run.calls),
  { name: "refused", label: "refused", unit: "share", of: perCall("refused") },
  { name: "errors", label: "errors", unit: "share", of: perCall("errors") },
  { name: "retries", label: "retries", unit: "share", of: retryShare },
  { name: "responseChars", label: "response chars", unit: "chars", of: perCall("responseChars") },
  { name: "serverMs", label: "latency ms", unit: "ms", of: perCall("serverMs") },
];

/** They share their names with the first two of `RUN_METRICS`. */
export function toolMetrics(tool: string): Metric[] {
  return useMetrics((run) => run.toolCalls.get(tool) ?? 0);
}

export function valuesOf(metric: Metric, runs: readonly ServingRun[]): number[] {
  return runs.map(metric.of).filter((value) => value !== undefined);
}

/** A mean with its 95% interval. What the runs cannot show is null. */
export interface Estimate {
  value: number | null;
  low: number | null;
  high: number | null;
}

export function extremes(values: readonly number[]): [least: number, greatest: number] {
  return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}

/** Whether the values differ by more than rounding errors. */
function varies(values: readonly number[]): boolean {
  if (values.length === 0) return false;
  const [least, greatest] = extremes(values);
  return greatest - least > greatest * 1e-9;
}

/** The least and the greatest value. If all are equal, the next run may still differ, so a wide range is assumed. */
function plausibleRange(values: readonly number[], unit: Unit): [number, number] {
  const [least, greatest] = extremes(values);
  if (varies(values)) return [least, greatest];
  return unit === "share" ? [0, 1] : [0, Math.max(1, 2 * greatest)];
}

/**
 * Counts, rates and latencies of runs are skewed, and often all alike in a small sample, so a plain t interval is too
 * narrow just when it matters. Each sample's variance is therefore taken as if it also held the least and the greatest
 * value seen on either side. For yes-or-no values that is Agresti and Caffo's one added success and one added failure.
 */
function cautiousSample(values: readonly number[], range: [number, number]): Sample {
  return { count: values.length, mean: mean(values), variance: describeSample(values.concat(range)).variance };
}

export function estimateMean(values: readonly number[], unit: Unit): Estimate {
  if (values.length < 2) return { value: values[0] ?? null, low: null, high: null };
  const { count, mean: value, variance } = cautiousSample(values, plausibleRange(values, unit));
  const reach = criticalT(count - 1) * Math.sqrt(variance / count);
  const high = unit === "share" ? Math.min(1, value + reach) : value + reach;
  return { value, low: Math.max(0, value - reach), high };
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

const LEVEL = 0.05;

export interface TrafficComparison {
  baseline: string;
  set: string;
  metric: string;
  /** Null for a figure over all tools. */
  tool: string | null;
  delta: number | null;
  /** The 95% interval of this difference by itself. */
  low: number | null;
  high: number | null;
  p: number | null;
  /** After Holm's correction over the whole report. It decides the verdict. */
  adjustedP: number | null;
  /** A direction and no judgement, since more calls are not always better. */
  verdict: "higher" | "lower" | "unclear";
}

interface SetRuns {
  name: string;
  runs: readonly ServingRun[];
}

function metricsFor(runs: readonly ServingRun[]): { metric: Metric; tool: string | null }[] {
  const called = new Set(runs.flatMap((run) => [...run.toolCalls.keys()]));
  return [
    ...RUN_METRICS.map((metric) => ({ metric, tool: null })),
    ...[...called].sort(compareText).flatMap((tool) => toolMetrics(tool).map((metric) => ({ metric, tool }))),
  ];
}

/** Compares each set with the baseline. If none differs, the chance that any verdict says otherwise is held to 5%. */
export function compareSets(baseline: SetRuns, others: readonly SetRuns[]): TrafficComparison[] {
  const family: TrafficComparison[] = [];
  const comparisons = others.flatMap((other) =>
    metricsFor(baseline.runs.concat(other.runs)).map(({ metric, tool }) => {
      const [before, after] = [valuesOf(metric, baseline.runs), valuesOf(metric, other.runs)];
      const difference = estimateDifference(before, after, metric.unit);
      const comparison: TrafficComparison = {
        baseline: baseline.name,
        set: other.name,
        metric: metric.name,
        tool,
        delta: before.length > 0 && after.length > 0 ? mean(after) - mean(before) : null,
        low: difference?.low ?? null,
        high: difference?.high ?? null,
        p: difference?.p ?? null,
        adjustedP: difference ? 1 : null,
        verdict: "unclear",
      };
      // A figure that is the same in every run cannot raise an alarm, so Holm's correction does not count it.
      if (difference && varies(before.concat(after))) family.push(comparison);
      return comparison;
    }),
  );
  const adjusted = holm(family.map(({ p }) => p ?? 1));
  for (const [index, comparison] of family.entries()) {
    comparison.adjustedP = adjusted[index] ?? 1;
    if (comparison.adjustedP < LEVEL) comparison.verdict = Number(comparison.delta) > 0 ? "higher" : "lower";
  }
  return comparisons;
}
