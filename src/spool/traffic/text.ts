import { formatPlace } from "../../base/errors.js";
import { oneLine, shorten } from "../../text/escape.js";
import { counted, listed } from "../../text/format.js";
import { folded, terminalTable } from "../../text/tables.js";
import { type Estimate, type Metric, RUN_METRICS, type TrafficComparison, type Unit } from "./compare.js";
import type { SetSummary, TrafficSummary } from "./summary.js";

const NAME_CHARS = 48;
const SKIPPED_SHOWN = 20;
const UNUSED_SHOWN = 3;
const SWITCHES_SHOWN = 5;
const FAILURES_SHOWN = 5;
const METHOD =
  "Each figure is a mean over runs, with a 95% interval. Verdicts allow for how many figures are compared, " +
  "so an interval that leaves out 0 may still be unclear.";

interface TrafficTextOptions {
  /** Also lists the tools that were never called, and every switch. */
  verbose?: boolean;
  width?: number;
}

function number(value: number | null | undefined): string {
  if (value === null || value === undefined) return "-";
  const digits = Math.abs(value) >= 100 ? 0 : Math.abs(value) >= 10 ? 1 : 2;
  return (Number(value.toFixed(digits)) || 0).toLocaleString("en-US");
}

function figure(value: number | null | undefined, unit: Unit): string {
  return unit === "share" && typeof value === "number" ? `${number(Math.round(value * 1000) / 10)}%` : number(value);
}

function signed(value: number | null, unit: Unit): string {
  const text = figure(value, unit).replace("%", "");
  return /^(-|0$)/.test(text) ? text : `+${text}`;
}

function setTable(sets: readonly SetSummary[], width?: number): string {
  const header = ["set", "runs", "with no call", "calls", "chars p50", "p95", "ms p50", "p95"];
  const rows = sets.map(({ set, runs, runsWithNoCall, calls, percentiles }) => {
    const { responseChars: size, serverMs: time } = percentiles;
    return [set, ...[runs, runsWithNoCall, calls, size.p50, size.p95, time.p50, time.p95].map(number)];
  });
  return terminalTable([header, ...rows], {}, width);
}

function toolTable(sets: readonly SetSummary[], { verbose, width }: TrafficTextOptions): string {
  const header = ["set", "tool", "runs that call", "calls", "refused", "errors", "retries", "mean chars", "mean ms"];
  const rows = sets.flatMap(({ set, tools }) =>
    tools
      .filter(({ calls }) => verbose || calls > 0)
      .map((each) => [
        set,
        shorten(each.tool, NAME_CHARS),
        figure(each.metrics.used?.value, "share"),
        ...[each.calls, each.refused, each.errors, each.retries, each.meanResponseChars, each.meanServerMs].map(number),
      ]),
  );
  const unused = sets.map(({ set, tools }) => {
    const names = verbose ? [] : tools.flatMap(({ tool, calls }) => (calls ? [] : shorten(tool, NAME_CHARS)));
    const rest = names.length > UNUSED_SHOWN ? " --verbose lists them." : "";
    const line = `Never called in "${set}": ${counted(names.length, "tool")} (${listed(names, UNUSED_SHOWN)}).${rest}`;
    return names.length ? folded(line, width) : "";
  });
  return (rows.length > 0 ? terminalTable([header, ...rows], { left: 2 }, width) : "") + unused.join("");
}

function switchTable(sets: readonly SetSummary[], { verbose, width }: TrafficTextOptions): string {
  const rows = sets.flatMap(({ set, tools, switches }) =>
    switches.slice(0, verbose ? undefined : SWITCHES_SHOWN).map(({ from, to, calls }) => {
      const { refused = 0, errors = 0 } = tools.find(({ tool }) => tool === from) ?? {};
      const share = `${number(calls)} of ${number(refused + errors)}`;
      return [set, shorten(from, NAME_CHARS), shorten(to, NAME_CHARS), share];
    }),
  );
  if (rows.length === 0) return "";
  const hidden = sets.flatMap(({ switches }) => switches).length - rows.length;
  const lead = "A failed call that is followed by a call to another tool may have been the wrong choice.";
  return (
    folded(lead + (hidden ? ` --verbose lists ${counted(hidden, "more pair")}.` : ""), width) +
    terminalTable([["set", "failed", "called next", "failures"], ...rows], { left: 3 }, width)
  );
}

function failureList(sets: readonly SetSummary[], { verbose, width }: TrafficTextOptions): string {
  const all = sets
    .flatMap(({ set, failures }) => failures.map((each) => ({ ...each, set })))
    .sort((a, b) => b.calls - a.calls);
  const shown = all.slice(0, verbose ? undefined : FAILURES_SHOWN);
  const items = shown.map(({ set, tool, calls, parameter, message, example, file }) => {
    const where = `${shorten(tool, NAME_CHARS)}${sets.length > 1 ? ` in "${set}"` : ""}${parameter ? `, on "${parameter}"` : ""}`;
    const edit = file && `Edit ${parameter ? "that parameter in " : ""}${file}, in your folder of sets.`;
    const details = [example.arguments && `For example: ${shorten(example.arguments, 160)}`, edit];
    return (
      folded(`${counted(calls, "call")} of ${where}: ${message}`, width, "- ") +
      details.map((each) => (each ? folded(each, width, "  ") : "")).join("")
    );
  });
  const more = all.length > shown.length ? ` --verbose lists ${counted(all.length - shown.length, "more kind")}.` : "";
  return all.length ? folded(`Why calls failed.${more}`, width) + items.join("") : "";
}

/** A set that is compared with nothing shows its own intervals. */
function loneTable({ set, metrics }: SetSummary): string {
  const rows = RUN_METRICS.map(({ name, label, unit }) => {
    const { value, low, high } = metrics[name] as Estimate;
    const interval = low === null ? "too few runs" : `${figure(low, unit)} to ${figure(high, unit)}`;
    return [label, figure(value, unit), interval];
  });
  return terminalTable([["mean over runs", set, "95% interval"], ...rows]);
}

function comparisonTable(
  baseline: SetSummary,
  other: SetSummary,
  comparisons: readonly TrafficComparison[],
  width?: number,
): string {
  const rows = comparisons.map(({ metric, tool, delta, low, high, verdict }) => {
    const { label, unit } = RUN_METRICS.find(({ name }) => name === metric) as Metric;
    const valueIn = (set: SetSummary): string => {
      const counts = tool === null ? set : set.tools.find((each) => each.tool === tool);
      return figure(counts ? counts.metrics[metric]?.value : 0, unit);
    };
    return [
      tool === null ? label : `${shorten(tool, NAME_CHARS)}: ${label}`,
      valueIn(baseline),
      valueIn(other),
      signed(delta, unit) + (unit === "share" && delta !== null ? " points" : ""),
      low === null ? "too few runs" : `${signed(low, unit)} to ${signed(high, unit)}`,
      verdict,
    ];
  });
  const header = ["", baseline.set, other.set, "change", "95% interval", "verdict"];
  return terminalTable([header, ...rows], { left: [0, 5] }, width);
}

export function formatTraffic(summary: TrafficSummary, options: TrafficTextOptions = {}): string {
  const { runs, calls, sets, comparisons, warnings } = summary;
  const { width } = options;
  const [baseline] = sets;
  if (!baseline) return "No runs.\n";
  const times = sets.flatMap(({ from, to }) => [from, to]).sort();
  const period = [times[0], times.at(-1)].map((time) => time?.slice(0, 16).replace("T", " ")).join(" to ");
  const figures = sets.map((set) => {
    const own = comparisons.filter((comparison) => comparison.set === set.set);
    if (own.length > 0) return comparisonTable(baseline, set, own, width);
    return set === baseline && comparisons.length > 0 ? "" : loneTable(set);
  });
  return [
    `${counted(calls, "call")} in ${counted(runs, "run")}, ${period} UTC\n`,
    setTable(sets, width),
    toolTable(sets, options),
    failureList(sets, options),
    switchTable(sets, options),
    ...figures,
    comparisons.length > 0 ? folded(METHOD, width) : "",
    warnings.map((warning) => folded(`Warning: ${warning}`, width)).join(""),
  ]
    .filter(Boolean)
    .join("\n");
}

export function formatSkipped({ skipped, skippedCount }: TrafficSummary): string {
  const lines = skipped.slice(0, SKIPPED_SHOWN).map((fault) => `${formatPlace(fault)}: ${fault.reason}; skipped.`);
  const more = skippedCount - lines.length;
  if (more > 0) lines.push(`${number(more)} more skipped; --json lists the first ${number(skipped.length)}.`);
  return lines.map((line) => `${oneLine(line)}\n`).join("");
}
