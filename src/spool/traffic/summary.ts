import { UserError } from "../../base/errors.js";
import { suggestName } from "../../base/suggest.js";
import { compareText } from "../../base/values.js";
import { sum } from "../../stats/sample.js";
import { ORIGINAL } from "../../surface/set.js";
import type { SpoolFault } from "../read.js";
import { compareSets, type TrafficComparison } from "./compare.js";
import { type Estimate, estimateMean } from "./intervals.js";
import { type Metric, RUN_METRICS, toolMetrics, valuesOf } from "./metrics.js";
import { type ServingRun, UNKNOWN_SET } from "./runs.js";
import type { CallTotals, Percentiles } from "./totals.js";
import { type SetTraffic, Traffic, type TrafficOptions } from "./traffic.js";
import { findWarnings } from "./warnings.js";

export const TRAFFIC_SCHEMA = "tooltrial/traffic/v1";

interface Counts extends Pick<CallTotals, "calls" | "refused" | "errors" | "retries"> {
  /**
   * Means over runs. `used` is the share of runs that call, and `calls` the calls in a run. A set also has the shares
   * of calls `refused`, `errors` and `retries`, and the means `responseChars` and `serverMs`. Shares are from 0 to 1.
   */
  metrics: Record<string, Estimate>;
}

export interface ToolSummary extends Counts {
  tool: string;
  /** Over calls; null when there is none. */
  meanResponseChars: number | null;
  meanServerMs: number | null;
}

export interface SetSummary extends Counts {
  set: string;
  runs: number;
  runsWithNoCall: number;
  from: string;
  to: string;
  /** Over calls, to within 1%. */
  percentiles: Record<"responseChars" | "serverMs", { p50: number | null; p95: number | null }>;
  tools: ToolSummary[];
  /** How often a failed call to one tool was followed by a call to another, the commonest first. */
  switches?: { from: string; to: string; calls: number }[];
}

export interface TrafficSummary {
  schema: typeof TRAFFIC_SCHEMA;
  runs: number;
  calls: number;
  /** The baseline comes first. */
  sets: SetSummary[];
  comparisons: TrafficComparison[];
  warnings: string[];
  skippedCount: number;
  /** The first thousand lines and files that could not be read. */
  skipped: SpoolFault[];
}

function countsOf(tallies: readonly CallTotals[], metrics: readonly Metric[], runs: readonly ServingRun[]): Counts {
  const total = (key: keyof CallTotals): number => sum(tallies.map((totals) => totals[key]));
  return {
    calls: total("calls"),
    refused: total("refused"),
    errors: total("errors"),
    retries: total("retries"),
    metrics: Object.fromEntries(metrics.map((each) => [each.name, estimateMean(valuesOf(each, runs), each.unit)])),
  };
}

function summarizeSet(set: string, { runs, tools, switches, responseChars, serverMs }: SetTraffic): SetSummary {
  const spread = (values: Percentiles): { p50: number | null; p95: number | null } => ({
    p50: values.at(0.5),
    p95: values.at(0.95),
  });
  return {
    set,
    runs: runs.length,
    runsWithNoCall: runs.filter((run) => run.calls === 0).length,
    from: new Date(runs.map((run) => run.start).reduce((a, b) => Math.min(a, b))).toISOString(),
    to: new Date(runs.map((run) => run.end).reduce((a, b) => Math.max(a, b))).toISOString(),
    ...countsOf(runs, RUN_METRICS, runs),
    percentiles: { responseChars: spread(responseChars), serverMs: spread(serverMs) },
    tools: [...tools]
      .sort(([a], [b]) => compareText(a, b))
      .map(([tool, totals]) => ({
        tool,
        ...countsOf([totals], toolMetrics(tool), runs),
        meanResponseChars: totals.calls > 0 ? totals.responseChars / totals.calls : null,
        meanServerMs: totals.calls > 0 ? totals.serverMs / totals.calls : null,
      })),
    switches: [...switches]
      .flatMap(([from, next]) => [...next].map(([to, calls]) => ({ from, to, calls })))
      .sort((a, b) => b.calls - a.calls || compareText(a.from, b.from) || compareText(a.to, b.to)),
  };
}

/** Summarises traffic that has been read. The baseline is by default `original`, or else the first set by name. */
export function summarizeTraffic(traffic: Traffic, { baseline }: { baseline?: string } = {}): TrafficSummary {
  const known = [...traffic.sets.keys()].filter((name) => name !== UNKNOWN_SET);
  if (baseline !== undefined && !known.includes(baseline)) {
    throw new UserError(`No run served the set "${baseline}". ${suggestName(baseline, known)}`);
  }
  const place = (name: string): number => (name === (baseline ?? ORIGINAL) ? 0 : name === UNKNOWN_SET ? 2 : 1);
  const ordered = [...traffic.sets].sort(([a], [b]) => place(a) - place(b) || compareText(a, b));
  const compared = ordered.filter(([name]) => name !== UNKNOWN_SET);
  const [first, ...others] = compared.map(([name, { runs }]) => ({ name, runs }));
  const sets = ordered.map(([name, set]) => summarizeSet(name, set));
  return {
    schema: TRAFFIC_SCHEMA,
    runs: sum(sets.map((set) => set.runs)),
    calls: sum(sets.map((set) => set.calls)),
    sets,
    comparisons: first ? compareSets(first, others) : [],
    warnings: findWarnings(ordered, compared),
    skippedCount: traffic.faultCount,
    skipped: traffic.faults,
  };
}

/** What `tooltrial spool --json` prints for these folders or files. */
export async function summarizeSpool(
  paths: readonly string[],
  options: TrafficOptions & { baseline?: string } = {},
): Promise<TrafficSummary> {
  return summarizeTraffic(await new Traffic(paths, options).readAll(), options);
}
