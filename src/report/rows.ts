// The tables that the terminal, Markdown and HTML share, as plain cells with the header first.

import type { Arm, Summary } from "../score/summary.js";
import { counted, listed, NO_VALUE, percent, points, pValue, range, signedPoints, whole } from "../text/format.js";
import type { TableLayout } from "../text/tables.js";

export interface Rows extends TableLayout {
  rows: string[][];
}

/** The columns that name an arm. The model is left out when there is only one. */
function armColumns(summary: Summary): { header: string[]; of(arm: Pick<Arm, "model" | "set">): string[] } {
  return summary.models.length > 1
    ? { header: ["model", "set"], of: ({ model, set }) => [model, set] }
    : { header: ["set"], of: ({ set }) => [set] };
}

export function armRows(summary: Summary): Rows {
  const { arms } = summary;
  const names = armColumns(summary);
  const columns: [name: string, cell: (arm: Arm) => string][] = [["cases", (arm) => whole(arm.cases)]];
  for (const name of summary.metrics) {
    columns.push([
      name,
      ({ metrics: { [name]: score } }) =>
        percent(score?.value) +
        (score && name === summary.metric ? ` (${points(score.low)} to ${points(score.high)})` : ""),
    ]);
  }
  if (summary.rivals.length) columns.push(["to rivals", (arm) => percent(arm.rivalShare)]);
  if (arms.some((arm) => arm.descriptionTokens !== null)) {
    columns.push(["tokens", (arm) => (arm.descriptionTokens === null ? NO_VALUE : whole(arm.descriptionTokens))]);
  }
  if (arms.some((arm) => arm.errors)) columns.push(["failed", (arm) => `${whole(arm.errors)} of ${whole(arm.trials)}`]);
  return {
    left: names.header.length,
    rows: [
      [...names.header, ...columns.map(([name]) => name)],
      ...arms.map((arm) => [...names.of(arm), ...columns.map(([, cell]) => cell(arm))]),
    ],
  };
}

export function comparisonRows(summary: Summary): Rows {
  const names = armColumns(summary);
  const header = [...names.header, "metric", "change", "95% interval", "p", "gained", "lost", "verdict"];
  const body = summary.arms.flatMap((arm) =>
    summary.comparisons
      .filter(({ model, set }) => model === arm.model && set === arm.set)
      .map((each) => [
        ...names.of(each),
        each.metric,
        signedPoints(each.delta),
        range(each),
        pValue(each.p),
        whole(each.gained),
        whole(each.lost),
        each.verdict,
      ]),
  );
  return { rows: [header, ...body], left: [...names.header.keys(), names.header.length, header.length - 1] };
}

export function behaviourRows(summary: Summary): Rows {
  const names = armColumns(summary);
  const header = [...names.header, "calls/case", "tokens/case", "valid", "refused", "sentences", "first tool"];
  const body = summary.arms.flatMap(({ behaviour, ...arm }) => {
    if (!behaviour) return [];
    const firsts = behaviour.firstTools.map(({ tool, share }) => `${tool || "no call"} ${percent(share, 0)}`);
    const shares = [behaviour.valid, behaviour.refused, behaviour.sentences].map((share) => percent(share, 0));
    const costs = [behaviour.callsPerCase.toFixed(1), whole(behaviour.tokensPerCase)];
    return [[...names.of(arm), ...costs, ...shares, listed(firsts, 3)]];
  });
  return { rows: [header, ...body], left: [...names.header.keys(), header.length - 1] };
}

export function parameterRows(summary: Summary, mostValues: number): Rows {
  const names = armColumns(summary);
  const header = [...names.header, "tool", "parameter", "given in", "commonest values"];
  const body = summary.arms.flatMap((arm) =>
    (arm.behaviour?.parameters ?? []).map(({ tool, parameter, given, calls, values, distinct }) => {
      const shown = values.slice(0, mostValues).map((each) => each.value + (each.calls > 1 ? ` ×${each.calls}` : ""));
      const rest = distinct > shown.length ? [`${whole(distinct - shown.length)} more`] : [];
      return [
        ...names.of(arm),
        tool,
        parameter,
        `${whole(given)} of ${counted(calls, "call")}`,
        [...shown, ...rest].join(", "),
      ];
    }),
  );
  return { rows: [header, ...body], left: header.length };
}

export function confusionRows(summary: Summary, mostPerArm: number): Rows {
  const names = armColumns(summary);
  const body = summary.arms.flatMap((arm) =>
    arm.confusions
      .slice(0, mostPerArm)
      .map(({ expected, chosen, trials }) => [...names.of(arm), expected, chosen || "(tie)", whole(trials)]),
  );
  return { rows: [[...names.header, "expected", "chosen", "trials"], ...body], left: names.header.length + 2 };
}

export function hasBody({ rows }: Rows): boolean {
  return rows.length > 1;
}
