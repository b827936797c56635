import { onCases, onSplit, type Run } from "../../bench/results.js";
import { trainingCases } from "../../bench/split.js";
import { type Grid, layOut } from "../../score/grid.js";
import { chooseMetrics, type Metric } from "../../score/metrics.js";
import type { Arm, Summary } from "../../score/summary.js";
import { shorten } from "../../text/escape.js";
import { html, type Markup } from "./markup.js";

const COLOURS = 8;

/** What every section is drawn from. */
export interface Page {
  run: Run;
  summary: Summary;
  grid: Grid;
  deciding: Metric;
  /** The class that gives a set its colour. */
  colour(set: string): string;
  /** An arm's name beside its colour. The model is named when there are several. */
  label(arm: Pick<Arm, "set"> & Partial<Pick<Arm, "model">>): Markup;
}

/** The page for the sections that quote cases: where test cases are withheld, it has only the training cases. */
export function quotable(page: Page, whole: Run): Page {
  if (!page.summary.withheld) return page;
  const run = onCases(whole, trainingCases(whole.record.cases));
  return { ...page, run, grid: layOut(run) };
}

export function openPage(whole: Run, summary: Summary): Page {
  const run = summary.split ? onSplit(whole, summary.split.name) : whole;
  const others = run.record.sets.map(({ name }) => name).filter((name) => name !== summary.baseline);
  const colour = (set: string): string =>
    `set${set === summary.baseline ? 0 : 1 + (others.indexOf(set) % (COLOURS - 1))}`;
  return {
    run,
    summary,
    grid: layOut(run),
    deciding: chooseMetrics(run.record.cases, [], summary.metric).deciding,
    colour,
    label: ({ model, set }) =>
      html`<span class="arm ${colour(set)}">${shorten(set, 80)}${
        model && summary.models.length > 1 && html` <small>${shorten(model, 80)}</small>`
      }</span>`,
  };
}
