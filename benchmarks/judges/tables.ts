// Measurements as tables, whose figures docs/measurements.md publishes.

import { shareOf } from "../../src/base/tally.js";
import { NO_CHANGE } from "../../src/score/comparisons.js";
import { mean, sum } from "../../src/stats/sample.js";
import { counted, NO_VALUE, percent, points, signedPoints, whole } from "../../src/text/format.js";
import { markdownTable } from "../../src/text/tables.js";
import type { Measurement } from "./measure.js";
import type { Study } from "./studies.js";

/** By judge, then by study. */
export type Results = Map<string, Map<string, Measurement>>;

/** Ten points, less what rounding takes. */
const LARGE_GAIN = 0.1 - NO_CHANGE;

interface Rewrite {
  study: Study;
  name: string;
  /** The large model's change in recall@1. */
  recorded: number;
}

export function correlation(xs: number[], ys: number[]): number | undefined {
  const centred = (values: number[]): number[] => values.map((value) => value - mean(values));
  const dot = (a: number[], b: number[]): number => sum(a.map((value, at) => value * (b[at] ?? 0)));
  const [x, y] = [centred(xs), centred(ys)];
  const spread = Math.sqrt(dot(x, x) * dot(y, y));
  return spread > NO_CHANGE ? dot(x, y) / spread : undefined;
}

function rewritesOf(study: Study): Rewrite[] {
  const [baseline, ...others] = study.wordings;
  return others.flatMap(({ name, recorded }) =>
    recorded === undefined || baseline?.recorded === undefined
      ? []
      : { study, name, recorded: recorded - baseline.recorded },
  );
}

const casesIn = (studies: Study[]): string => counted(sum(studies.map(({ cases }) => cases.length)), "case");
const marked = ({ name, heldOut }: Study): string => (heldOut ? `${name}*` : name);

/** For each judge, over the servers that it took: how many of its misses are also a large model's. */
function sharedMissRows(studies: Study[], results: Results): string[][] {
  const rows = [...results].flatMap(([judge, own]) => {
    const taken = studies.filter(({ name, largeMisses }) => largeMisses && own.has(name));
    const total = (count: (misses: number[], large: number[]) => number): number =>
      sum(taken.map(({ name, largeMisses = [] }) => count(own.get(name)?.misses ?? [], largeMisses)));
    const misses = total(({ length }) => length);
    const shared = total((some, large) => some.filter((at) => large.includes(at)).length);
    const cases = sum(taken.map((study) => study.cases.length));
    const figures = [taken.length, cases, misses].map(whole);
    const share = `${whole(shared)} (${percent(shareOf(shared, misses))})`;
    return taken.length ? [[judge, ...figures, share, whole(total((_, large) => large.length))]] : [];
  });
  return [
    ["Judge", "Servers", "Cases", "Its misses", "Shared by the large model", "The large model's misses"],
    ...rows,
  ];
}

export function renderTables(studies: Study[], results: Results): string {
  const head = (title: string, ...more: string[]): string[] => [title, ...more, ...results.keys()];
  /** A cell for each judge. It is empty unless the judge has been through every one of these studies. */
  const cells = (some: Study[], show: (of: (study: Study) => Measurement) => string | undefined): string[] =>
    [...results.values()].map((own) => {
      const complete = some.every(({ name }) => own.has(name));
      return (complete ? show(({ name }) => own.get(name) as Measurement) : undefined) ?? NO_VALUE;
    });
  const row = (label: string, ...rest: Parameters<typeof cells>): string[][] =>
    rest[0].length ? [[label, ...cells(...rest)]] : [];
  const change = ({ recall }: Measurement, { study, name }: Rewrite): number =>
    (recall[name] ?? 0) - (recall[study.wordings[0]?.name ?? ""] ?? 0);

  function rewriteRows(label: string, some: Study[]): string[][] {
    const rewrites = some.flatMap(rewritesOf);
    const seen = (title: string, among: Rewrite[]): string[][] =>
      row(`${label}: ${title}, of ${among.length}`, some, (of) =>
        String(among.filter((each) => change(of(each.study), each) > NO_CHANGE).length),
      );
    return [
      ...row(`${label}: recall@1 over ${some.length + rewrites.length} wordings, ${casesIn(some)}`, some, (of) =>
        percent(mean(some.flatMap((study) => Object.values(of(study).recall)))),
      ),
      ...seen(
        "sees a gain of 10 points or more",
        rewrites.filter(({ recorded }) => recorded >= LARGE_GAIN),
      ),
      ...seen(
        "sees a gain that was not there",
        rewrites.filter(({ recorded }) => recorded <= NO_CHANGE),
      ),
      ...row(`${label}: correlation of ${rewrites.length} changes`, some, (of) =>
        correlation(
          rewrites.map(({ recorded }) => recorded),
          rewrites.map((each) => change(of(each.study), each)),
        )?.toFixed(2),
      ),
    ];
  }

  const rewritten = studies.filter(({ kind }) => kind === "rewrites");
  const others = studies.filter(({ kind }) => kind !== "rewrites");
  // A surface that one judge cannot take is left out for all, so that the columns compare.
  const shared = studies.filter(({ name }) => [...results.values()].every((own) => own.has(name)));
  const swaps = shared.filter((study) => study.swaps);
  const total = (label: string, key: "tokens" | "seconds"): string[][] =>
    row(`${label}, for the ${shared.length} suites that every judge took`, shared, (of) =>
      whole(Math.round(sum(shared.map((study) => of(study)[key])))),
    );
  const main = [
    head("Judge"),
    ...others.flatMap((study) =>
      row(`${marked(study)}: recall@1, ${casesIn([study])}`, [study], (of) =>
        Object.values(of(study).recall)
          .map((share) => percent(share))
          .join(", "),
      ),
    ),
    ...rewriteRows("All rewrites", rewritten),
    ...rewriteRows(
      "Held-out rewrites*",
      rewritten.filter(({ heldOut }) => heldOut),
    ),
    ...row(`Points lost when descriptions are swapped, mean of ${counted(swaps.length, "suite")}`, swaps, (of) =>
      points(mean(swaps.map((study) => of(study).swap?.loss ?? 0))),
    ),
    ...total("Language-model tokens", "tokens"),
    ...total("Seconds", "seconds"),
  ];

  const changes = rewritten
    .flatMap(rewritesOf)
    .map((each) => [
      `${marked(each.study)} ${each.name}`,
      String(each.study.cases.length),
      signedPoints(each.recorded),
      ...cells([each.study], (of) => signedPoints(change(of(each.study), each))),
    ]);
  const costs = studies.flatMap((study) =>
    row(marked(study), [study], (of) => {
      const { swap, tokens, seconds } = of(study);
      return `${swap ? points(swap.loss) : NO_VALUE} / ${whole(tokens)} / ${seconds.toFixed(1)}`;
    }),
  );
  const tables = [
    main,
    sharedMissRows(studies, results),
    [head("Change in recall@1", "Cases", "Large model"), ...changes],
    [head("Loss when swapped / tokens / seconds"), ...costs],
  ];
  return [
    ...tables.filter((rows) => rows.length > 1).map((rows) => markdownTable(rows)),
    "* Held out: nothing in search or blend was chosen on it. The large model's answers on the servers are model-labelled.",
  ].join("\n\n");
}
