import { UserError } from "../../base/errors.js";
import { isObject } from "../../base/values.js";
import { parseJson } from "../../files/json.js";
import { readText } from "../../files/text.js";
import { SUMMARY_SCHEMA } from "../../score/summary.js";
import { NO_VALUE, signedPoints } from "../../text/format.js";

/** The part of a benchmark's summary that a review shows. */
export interface MeasuredEffect {
  /** The one that decides gates. */
  metric?: string;
  comparisons: {
    model: string;
    baseline: string;
    set: string;
    metric: string;
    delta: number | null;
    low: number | null;
    high: number | null;
    verdict: string;
  }[];
  warnings: string[];
  /** A sentence for each judge that failed the control, to stand before its figures. */
  unreliable?: string[];
}

export function readMeasuredEffect(file: string): MeasuredEffect {
  const summary = parseJson(readText(file), file);
  const refuse = (message: string): UserError => new UserError(message, { place: { file, line: 1 } });
  const { schema, metric, comparisons, warnings, judgeChecks } = isObject(summary)
    ? summary
    : ({} as Record<string, unknown>);
  if (schema !== SUMMARY_SCHEMA && String(schema).startsWith("tooltrial/summary/")) {
    throw refuse(`the format "${schema}" is newer than this program. Upgrade tooltrial.`);
  }
  if (schema !== SUMMARY_SCHEMA || !Array.isArray(comparisons) || !comparisons.every(isObject)) {
    throw refuse('this is not a summary. Give the summary.json that "tooltrial bench" wrote.');
  }
  const share = (value: unknown): number | null => {
    if (typeof value === "number" || value === null || value === undefined) return value ?? null;
    throw refuse(
      `${JSON.stringify(value)} stands where a number belongs. Give the file as "tooltrial bench" wrote it.`,
    );
  };
  return {
    metric: typeof metric === "string" ? metric : undefined,
    comparisons: comparisons.map((each) => ({
      model: String(each.model),
      baseline: String(each.baseline),
      set: String(each.set),
      metric: String(each.metric),
      delta: share(each.delta),
      low: share(each.low),
      high: share(each.high),
      verdict: String(each.verdict),
    })),
    warnings: [warnings ?? []].flat().map((each) => String(isObject(each) ? each.message : each)),
    unreliable: [judgeChecks ?? []]
      .flat()
      .filter(isObject)
      .filter(({ failed }) => failed === true)
      .map(
        ({ model }) =>
          `${model} scored about the same with descriptions swapped between tools. Do not rely on its figures.`,
      ),
  };
}

function points(share: number | null): string {
  return share === null ? NO_VALUE : signedPoints(share);
}

export const NOTHING_COMPARED = "The summary holds one set, so nothing was compared.";

export const EFFECT_LAYOUT = { left: [0, 1, 2, 5] };

export function effectRows({ comparisons, metric: deciding }: MeasuredEffect): string[][] {
  return [
    ["model", "comparison", "metric", "points", "95% interval", "verdict"],
    ...comparisons.map(({ model, baseline, set, metric, delta, low, high, verdict }) => [
      ...[model, `${set} against ${baseline}`, metric === deciding ? `${metric} (decides)` : metric],
      ...[points(delta), `${points(low)} to ${points(high)}`, verdict],
    ]),
  ];
}
