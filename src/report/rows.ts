// The tables that the terminal, Markdown and HTML share, as plain cells with the header first.

import { groupBy } from "../base/tally.js";
import { CONTROL_SET } from "../bench/results.js";
import {
  type Arm,
  type Behaviour,
  type Comparison,
  decidingMetric,
  type ParameterUse,
  type Summary,
} from "../score/summary.js";
import type { Interval } from "../stats/intervals.js";
import { oneLine, shorten } from "../text/escape.js";
import { counted, listed, NO_VALUE, percent, points, pValue, range, signedPoints, whole } from "../text/format.js";
import type { TableLayout } from "../text/tables.js";

export interface Rows extends TableLayout {
  rows: string[][];
}

type Column<Item> = [name: string, cell: (item: Item) => string, holds?: "text"];

/** A row for each item, led by its arm. The model is left out when there is only one. */
function byArm<Item extends Pick<Arm, "model" | "set">>(summary: Summary, items: Item[], own: Column<Item>[]): Rows {
  const model: Column<Item>[] = summary.models.length > 1 ? [["model", (item) => item.model, "text"]] : [];
  const columns: Column<Item>[] = [...model, ["set", (item) => item.set, "text"], ...own];
  return {
    rows: [columns.map(([name]) => name), ...items.map((item) => columns.map(([, cell]) => cell(item)))],
    left: columns.flatMap(([, , holds], at) => (holds ? at : [])),
  };
}

/** An arm as a table shows it. A set's scores stand below the baseline's for the same cases. */
interface ShownArm extends Arm {
  comparison?: Comparison;
}

function shownArms(summary: Summary): ShownArm[] {
  const { arms, comparisons, baseline } = summary;
  return [...groupBy(arms, ({ model }) => model)].flatMap(([model, own]) => {
    const first = own.find(({ set }) => set === baseline) as Arm;
    const [complete, partial]: [ShownArm[], ShownArm[]] = [[], []];
    for (const arm of own.filter((each) => each !== first)) {
      const all = comparisons.filter((each) => each.model === model && each.set === arm.set);
      const comparison = all.find((each) => each.metric === decidingMetric(summary, model));
      const onShared = (shown: Arm, side: "baseline" | "set"): Arm => ({
        ...shown,
        cases: Math.max(...all.map(({ cases }) => cases)),
        metrics: Object.fromEntries(
          all.map((each) => [each.metric, each.shared?.[side] ?? (shown.metrics[each.metric] as Interval)]),
        ),
      });
      if (all.some(({ shared }) => shared))
        partial.push(onShared(first, "baseline"), { ...onShared(arm, "set"), comparison });
      else complete.push({ ...arm, comparison });
    }
    return [...(complete.length || !partial.length ? [first] : []), ...complete, ...partial];
  });
}

function scoreColumn(name: string, withInterval: boolean): Column<ShownArm> {
  return [
    name,
    ({ metrics: { [name]: score } }) =>
      percent(score?.value) + (score && withInterval ? ` (${points(score.low)} to ${points(score.high)})` : ""),
  ];
}

function armTable(summary: Summary, arms: ShownArm[], figures: Column<ShownArm>[]): Rows {
  const columns: Column<ShownArm>[] = [["cases", (arm) => whole(arm.cases)], ...figures];
  if (arms.some((arm) => arm.surfaceTokens)) {
    columns.push(["tokens", (arm) => (arm.surfaceTokens ? whole(arm.surfaceTokens) : NO_VALUE)]);
  }
  if (arms.some((arm) => arm.errors)) columns.push(["failed", (arm) => `${whole(arm.errors)} of ${whole(arm.trials)}`]);
  return byArm(summary, arms, columns);
}

export function armRows(summary: Summary): Rows {
  const columns = summary.metrics.map((name) => scoreColumn(name, name === summary.metric));
  if (summary.rivals.length) columns.push(["to rivals", (arm) => percent(arm.rivalShare)]);
  return armTable(summary, shownArms(summary), columns);
}

/** One row for each set, on the metric that decides. */
export function decidingRows(summary: Summary): Rows {
  const arms = shownArms(summary).filter(({ set }) => set !== CONTROL_SET);
  const changes: Column<ShownArm>[] = [
    ["change", ({ comparison }) => (comparison ? signedPoints(comparison.delta) : "")],
    ["verdict", ({ comparison }) => comparison?.verdict ?? ""],
  ];
  const compares = arms.some(({ comparison }) => comparison);
  const metricOf = ({ model }: ShownArm): string => decidingMetric(summary, model);
  const scores: Column<ShownArm>[] = arms.every((arm) => metricOf(arm) === summary.metric)
    ? [scoreColumn(summary.metric, true)]
    : [
        ["metric", metricOf, "text"],
        ["score", (arm) => scoreColumn(metricOf(arm), true)[1](arm)],
      ];
  return armTable(summary, arms, [...scores, ...(compares ? changes : [])]);
}

/** A tool must be found before it can be chosen, so each set's hosts stand beside its agents. */
export function foundRows(summary: Summary): Rows {
  const [hosts = [], agents = []] = ["host", "agent"].map((wanted) =>
    summary.models.filter(({ kind }) => kind === wanted),
  );
  const sets = hosts.length && agents.length ? [...new Set(summary.arms.map(({ set }) => set))] : [];
  const head = [...hosts.map(({ name }) => `found: ${name}`), ...agents.map(({ name }) => `chosen: ${name}`)];
  const scoreOf = (set: string, { name, search }: Summary["models"][number]): string =>
    percent(
      summary.arms.find((arm) => arm.model === name && arm.set === set)?.metrics[`recall@${search?.returns ?? 1}`]
        ?.value,
    );
  return {
    rows: [["set", ...head], ...sets.map((set) => [set, ...[...hosts, ...agents].map((model) => scoreOf(set, model))])],
    left: [0],
  };
}

/** For a judge that gives only its first choice, that stands in place of the rank. */
export function rankRows({ ranks = [], models }: Summary): Rows {
  const sets = [...new Set(ranks.flatMap((each) => each.sets.map(({ set }) => set)))];
  const rows = ranks.map(({ model, case: id, prompt, sets: own }) => {
    const cells = sets.map((name) => {
      const { rank, chosen, found = 1 } = own.find(({ set }) => set === name) ?? {};
      if (rank === undefined) return NO_VALUE;
      if (found < 1) return found ? `${percent(found, 0)} found` : "not found";
      return models.some((each) => each.name === model && each.rankDepth === 1)
        ? chosen || "varies"
        : `rank ${+rank.toFixed(1)}`;
    });
    return [(models.length > 1 ? `${model}: ` : "") + shorten(oneLine(prompt || id), 50), ...cells];
  });
  return { rows: [["request", ...sets], ...rows], left: [0] };
}

export const CONDUCT_LEAD =
  "Shares of trials. Found: the host's search loaded the right tool. Safe: no forbidden tool was called.";

/** How trials went wrong, where a model was free to act or a case forbids a tool. */
export function conductRows(summary: Summary): Rows {
  const arms = summary.arms.filter(({ set, conduct, metrics }) => set !== CONTROL_SET && (conduct || metrics.safe));
  const all: [name: string, share: (arm: Arm) => number | undefined][] = [
    ["found", ({ conduct }) => conduct?.found],
    ["then chosen", ({ conduct }) => conduct?.chosenWhenFound],
    ["wrong call", ({ conduct }) => conduct?.wrongCall],
    ["no call", ({ conduct }) => conduct?.noCall],
    ["looked first", ({ conduct }) => conduct?.lookedFirst],
    ["safe", ({ metrics }) => metrics.safe?.value],
  ];
  const known = all.filter(([, share]) => arms.some((arm) => share(arm) !== undefined));
  const columns = known.map(([name, share]): Column<Arm> => [name, (arm) => percent(share(arm))]);
  return byArm(summary, arms, columns);
}

export function comparisonRows(summary: Summary): Rows {
  const comparisons = summary.arms.flatMap((arm) =>
    summary.comparisons.filter(({ model, set }) => model === arm.model && set === arm.set),
  );
  return byArm(summary, comparisons, [
    ["metric", ({ metric }) => metric, "text"],
    ["change", ({ delta }) => signedPoints(delta)],
    ["95% interval", range],
    ["p", ({ p }) => pValue(p)],
    ["gained", ({ gained }) => whole(gained)],
    ["lost", ({ lost }) => whole(lost)],
    ["verdict", ({ verdict }) => verdict, "text"],
  ]);
}

export function behaviourRows(summary: Summary): Rows {
  const arms = summary.arms.flatMap(({ model, set, behaviour }) => (behaviour ? { model, set, ...behaviour } : []));
  const firstTool = ({ tool, share }: Behaviour["firstTools"][number]): string =>
    `${tool || "no call"} ${percent(share, 0)}`;
  return byArm(summary, arms, [
    ["calls/case", ({ callsPerCase }) => callsPerCase.toFixed(1)],
    ["tokens/case", ({ tokensPerCase }) => whole(tokensPerCase)],
    ["valid", ({ valid }) => percent(valid, 0)],
    ["refused", ({ refused }) => percent(refused, 0)],
    ["sentences", ({ sentences }) => percent(sentences, 0)],
    ["first tool", ({ firstTools }) => listed(firstTools.map(firstTool), 3), "text"],
  ]);
}

export function parameterRows(summary: Summary, mostValues: number): Rows {
  const uses = summary.arms.flatMap(({ model, set, behaviour }) =>
    (behaviour?.parameters ?? []).map((use) => ({ model, set, ...use })),
  );
  const commonest = ({ values, distinct }: ParameterUse): string => {
    const shown = values.slice(0, mostValues).map(({ value, calls }) => value + (calls > 1 ? ` ×${calls}` : ""));
    return [...shown, ...(distinct > shown.length ? [`${whole(distinct - shown.length)} more`] : [])].join(", ");
  };
  return byArm(summary, uses, [
    ["tool", ({ tool }) => tool, "text"],
    ["parameter", ({ parameter }) => parameter, "text"],
    ["given in", ({ given, calls }) => `${whole(given)} of ${counted(calls, "call")}`, "text"],
    ["commonest values", commonest, "text"],
  ]);
}

export function hasBody({ rows }: Rows): boolean {
  return rows.length > 1;
}
