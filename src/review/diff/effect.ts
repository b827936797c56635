import { UserError } from "../../base/errors.js";
import { isObject } from "../../base/values.js";
import { parseJson } from "../../files/json.js";
import { readText } from "../../files/text.js";
import { type Fault, findingsTitle, type Several } from "../../report/findings.js";
import { distinctFindings } from "../../score/findings.js";
import { type Finding, type MovedCase, SUMMARY_SCHEMA } from "../../score/summary.js";
import { NO_VALUE, signedPoints, whole } from "../../text/format.js";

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
    /** True for a host's search, whose one metric decides. */
    decides?: boolean;
    /** The cases that both sets ran. */
    cases?: number;
  }[];
  warnings: string[];
  /** A sentence for each judge that failed the control, to stand before its figures. */
  unreliable?: string[];
  /** The suite's cases. */
  cases?: number;
  /** Of the sets that were tried against the baseline, costliest first. */
  findings?: Finding[];
  /** The requests for which an agent changed its tool, and what its answers cannot show. */
  moved?: MovedCase[];
  limits?: string;
}

const FINDINGS_SHOWN = 3;

function isFinding(value: unknown): value is Finding {
  const hasTexts = (each: unknown, ...keys: string[]): boolean =>
    isObject(each) && keys.every((key) => typeof each[key] === "string");
  const isListOf = (list: unknown, ...keys: string[]): boolean =>
    Array.isArray(list) && list.every((each) => hasTexts(each, ...keys));
  return (
    isObject(value) &&
    hasTexts(value, "model", "set", "kind", "tool", "message", "fix") &&
    Array.isArray(value.cases) &&
    isListOf(value.requests, "case", "prompt", "expected", "chosen") &&
    isListOf(value.descriptions, "tool", "text")
  );
}

/** The costliest few, and the costliest few that the change brought about, which a reviewer must not miss. */
export function effectFindings({ findings = [], comparisons }: MeasuredEffect): {
  title: string;
  faults: Fault[];
  several: Several;
} {
  const all = distinctFindings(findings);
  const broken = all.filter(([{ regressions }]) => regressions).slice(0, FINDINGS_SHOWN);
  const faults = all.filter((fault, at) => at < FINDINGS_SHOWN || broken.includes(fault));
  const hasSeveral = (key: "set" | "model"): boolean => new Set(comparisons.map((each) => each[key])).size > 1;
  return {
    title: findingsTitle(faults.length, all.length),
    faults,
    several: { sets: hasSeveral("set"), models: hasSeveral("model") },
  };
}

export function readMeasuredEffect(file: string): MeasuredEffect {
  const summary = parseJson(readText(file), file);
  const refuse = (message: string): UserError => new UserError(message, { place: { file, line: 1 } });
  const fields = isObject(summary) ? summary : {};
  const { schema, metric, comparisons, warnings, judgeChecks, cases, findings = [] } = fields;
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
  if (!Array.isArray(findings) || !findings.every(isFinding)) {
    throw refuse('its "findings" are damaged. Give the file as "tooltrial bench" wrote it.');
  }
  const tried = new Set(comparisons.map(({ set }) => set));
  return {
    cases: share(cases) ?? undefined,
    findings: findings.filter(({ set, kind }) => tried.size === 0 || tried.has(set) || kind === "doubtful-label"),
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
      decides:
        [fields.models].flat().some((model) => isObject(model) && model.name === each.model && model.search) ||
        undefined,
      cases: share(each.cases) ?? undefined,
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

export function effectRows({ comparisons, metric: deciding, cases: all }: MeasuredEffect): string[][] {
  return [
    ["model", "comparison", "metric", "points", "95% interval", "verdict", "cases"],
    ...comparisons.map(({ model, baseline, set, metric, delta, low, high, verdict, cases, decides }) => [
      ...[model, `${set} against ${baseline}`, decides || metric === deciding ? `${metric} (decides)` : metric],
      ...[points(delta), `${points(low)} to ${points(high)}`, verdict],
      cases === undefined ? NO_VALUE : whole(cases) + (all && all > cases ? ` of ${whole(all)}` : ""),
    ]),
  ];
}
