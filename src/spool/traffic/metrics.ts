import type { ServingRun } from "./runs.js";
import type { CallTotals } from "./totals.js";

export type Unit = "share" | "calls" | "chars" | "ms";

/** One number for each run. A set's figure is the mean of its runs', so a busy run weighs no more than a quiet one. */
export interface Metric {
  name: string;
  label: string;
  unit: Unit;
  /** Nothing for a run of which it says nothing. */
  of(run: ServingRun): number | undefined;
}

function perCall(total: keyof CallTotals): Metric["of"] {
  return (run) => (run.calls > 0 ? run[total] / run.calls : undefined);
}

function useMetrics(callsIn: (run: ServingRun) => number): { used: Metric; calls: Metric } {
  return {
    used: { name: "used", label: "runs that call", unit: "share", of: (run) => Math.min(1, callsIn(run)) },
    calls: { name: "calls", label: "calls a run", unit: "calls", of: callsIn },
  };
}

export const RUN_METRICS: readonly Metric[] = [
  ...Object.values(useMetrics((run) => run.calls)),
  { name: "refused", label: "refused", unit: "share", of: perCall("refused") },
  { name: "errors", label: "errors", unit: "share", of: perCall("errors") },
  {
    name: "retries",
    label: "retries",
    unit: "share",
    of: (run) => (run.isShared ? undefined : perCall("retries")(run)),
  },
  { name: "responseChars", label: "response chars", unit: "chars", of: perCall("responseChars") },
  { name: "serverMs", label: "latency ms", unit: "ms", of: perCall("serverMs") },
];

/** They share their names with the first two of `RUN_METRICS`. */
export function toolMetrics(tool: string): Metric[] {
  return Object.values(useMetrics((run) => run.toolCalls.get(tool) ?? 0));
}

export function valuesOf(metric: Metric, runs: readonly ServingRun[]): number[] {
  return runs.map(metric.of).filter((value) => value !== undefined);
}
