import { compareText } from "../../base/values.js";
import { holm } from "../../stats/holm.js";
import { mean } from "../../stats/sample.js";
import { estimateDifference, varies } from "./intervals.js";
import { type Metric, RUN_METRICS, toolMetrics, valuesOf } from "./metrics.js";
import type { ServingRun } from "./runs.js";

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

export interface SetRuns {
  name: string;
  runs: readonly ServingRun[];
}

function metricsFor(runs: readonly ServingRun[]): { metric: Metric; tool: string | null }[] {
  const called = new Set<string>();
  for (const run of runs) for (const tool of run.toolCalls.keys()) called.add(tool);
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
      // A figure that is the same in every run cannot raise an alarm, so the others need not pay for it.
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
