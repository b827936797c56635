import { UserError } from "../../base/errors.js";
import { suggestName } from "../../base/suggest.js";
import { compareText } from "../../base/values.js";
import { sum } from "../../stats/sample.js";
import { toolFileStem } from "../../surface/file-names.js";
import { FIRST_SET, ORIGINAL } from "../../surface/set.js";
import type { SpoolFault } from "../read.js";
import {
  compareSets,
  type Estimate,
  estimateMean,
  extremes,
  type Metric,
  RUN_METRICS,
  type TrafficComparison,
  toolMetrics,
  valuesOf,
} from "./compare.js";
import type { Failure } from "./failures.js";
import { type CallTotals, type ServingRun, UNKNOWN_SET } from "./runs.js";
import { OTHER_TOOLS, type SetTraffic, Traffic, type TrafficOptions } from "./traffic.js";

const TRAFFIC_SCHEMA = "tooltrial/traffic/v1";

interface Counts extends Pick<CallTotals, "calls" | "refused" | "errors" | "retries"> {
  /**
   * Means over runs. `used` is the share of runs that call, and `calls` the calls in a run. A set also has the shares
   * of calls `refused`, `errors` and `retries`, and the means `responseChars` and `serverMs`. Shares are from 0 to 1.
   */
  metrics: Record<string, Estimate>;
}

interface ToolSummary extends Counts {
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
  switches: { from: string; to: string; calls: number }[];
  /** Why calls failed, the commonest first. `file` is where, in the folder of sets, a listed tool can be reworded. */
  failures: (Failure & { file?: string })[];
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

function summarizeSet({
  name,
  runs,
  tools,
  switches,
  failures,
  served,
  responseChars,
  serverMs,
}: SetTraffic): SetSummary {
  const fileOf = (tool: string): string | undefined =>
    served.has(tool)
      ? (served.get(tool)?.file ?? `${name === ORIGINAL ? FIRST_SET : name}/${toolFileStem(tool)}.md`)
      : undefined;
  return {
    set: name,
    runs: runs.length,
    runsWithNoCall: runs.filter((run) => run.calls === 0).length,
    from: new Date(extremes(runs.map((run) => run.start))[0]).toISOString(),
    to: new Date(extremes(runs.map((run) => run.end))[1]).toISOString(),
    ...countsOf(runs, RUN_METRICS, runs),
    percentiles: {
      responseChars: { p50: responseChars.at(0.5), p95: responseChars.at(0.95) },
      serverMs: { p50: serverMs.at(0.5), p95: serverMs.at(0.95) },
    },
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
    failures: failures.ranked().map((each) => ({ ...each, file: fileOf(each.tool) })),
  };
}

/** Summarises traffic that has been read. The baseline is by default `original`, or else the first set by name. */
export function summarizeTraffic(traffic: Traffic, { baseline }: { baseline?: string } = {}): TrafficSummary {
  const known = [...traffic.sets.keys()].filter((name) => name !== UNKNOWN_SET);
  if (baseline !== undefined && !known.includes(baseline)) {
    throw new UserError(`No run served the set "${baseline}". ${suggestName(baseline, known)}`);
  }
  // The baseline comes first, and the runs of no known set last.
  const place = ({ name }: SetTraffic): number => (name === (baseline ?? ORIGINAL) ? -1 : Number(name === UNKNOWN_SET));
  const ordered = [...traffic.sets.values()].sort((a, b) => place(a) - place(b) || compareText(a.name, b.name));
  const [first, ...others] = ordered.filter(({ name }) => name !== UNKNOWN_SET);
  const sets = ordered.map(summarizeSet);
  return {
    schema: TRAFFIC_SCHEMA,
    runs: sum(sets.map((set) => set.runs)),
    calls: sum(sets.map((set) => set.calls)),
    sets,
    comparisons: first ? compareSets(first, others) : [],
    warnings: [
      ...ordered.flatMap((set) => [...aboutOneSet(set, others.length > 0)]),
      ...others.flatMap((other) => (first ? [...aboutPair(first, other)] : [])),
    ],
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

const FEW_RUNS = 10;

function* aboutOneSet({ name, runs, wordings, tools }: SetTraffic, isCompared: boolean): Generator<string> {
  if (name === UNKNOWN_SET) {
    yield `Runs with no readable .surface.json (${runs.length}) are listed as ${UNKNOWN_SET} and compared with nothing.`;
  } else if (isCompared && runs.length < FEW_RUNS) {
    yield `"${name}" has too few runs (${runs.length}) for any but a very large difference to show.`;
  }
  if (wordings.size > 1) {
    const latest = new Date(extremes([...wordings.values()])[1]).toISOString();
    yield `"${name}" was served in ${wordings.size} versions, counted here as one. For the latest, add --since ${latest}`;
  }
  if (runs.some((run) => run.isShared))
    yield `"${name}" has calls over HTTP, whose hosts cannot be told apart. They count as no retry and no switch.`;
  if (tools.has(OTHER_TOOLS))
    yield `"${name}" has calls to very many unlisted names. The later ones are ${OTHER_TOOLS}.`;
}

function* aboutPair(base: SetTraffic, other: SetTraffic): Generator<string> {
  const both = `"${base.name}" and "${other.name}"`;
  if ([...other.wordings.keys()].some((wording) => base.wordings.has(wording))) {
    yield `${both} showed the same text and schemas, so wording cannot explain a difference.`;
  }
  const [baseFirst, baseLast] = extremes(base.runs.map((run) => run.start));
  const [otherFirst, otherLast] = extremes(other.runs.map((run) => run.start));
  if (Math.min(base.runs.length, other.runs.length) > 1 && (baseLast < otherFirst || otherLast < baseFirst)) {
    yield `${both} ran at different times, so a difference may come from the work and not the wording. ` +
      `Serve with --description-set ${base.name},${other.name} to draw between them.`;
  }
}
