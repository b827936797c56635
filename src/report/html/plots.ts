// The plots: differences, spread across orders and tokens, with a table row for each thing plotted, and recall curves.

import { groupBy } from "../../base/tally.js";
import { depthOf } from "../../bench/results.js";
import { chooseMetrics, isSupported, type Metric } from "../../score/metrics.js";
import { type Arm, type Comparison, decidingMetric } from "../../score/summary.js";
import { estimateMean } from "../../stats/estimate.js";
import { percent, points, pValue, range, signedPoints, whole } from "../../text/format.js";
import { bounded, type Content, html, type Markup, panel, section, table } from "./markup.js";
import type { Page } from "./page.js";

export interface Scale {
  ticks: number[];
  /** From 0 at the lowest tick to 1 at the highest. */
  at(value: number): number;
}

/** A scale of shares with round ticks, at most `mostSteps` apart, that holds all of `values`. */
export function scaleFor(values: readonly number[], mostSteps: number): Scale {
  const least = values.reduce((a, b) => Math.min(a, b), 1);
  const most = values.reduce((a, b) => Math.max(a, b), -1);
  const ends = (step: number): [number, number] => [Math.floor(least / step + 1e-9), Math.ceil(most / step - 1e-9)];
  const step = [0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5].find((each) => ends(each)[1] - ends(each)[0] <= mostSteps) ?? 1;
  let [first, last] = ends(step);
  if (first >= last) [first, last] = last > 0 ? [last - 1, last] : [first, first + 1];
  return {
    ticks: Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step),
    at: (value) => (value / step - first) / (last - first),
  };
}

/** A place along a strip of any width, with room for labels at both ends. */
export function along(scale: Scale, value: number): string {
  return `${(6 + scale.at(value) * 88).toFixed(2)}%`;
}

function axis(scale: Scale, label: (tick: number) => string): Markup {
  const ticks = scale.ticks.map((tick) => html`<text x="${along(scale, tick)}" y="12">${label(tick)}</text>`);
  return html`<th class="strip"><svg height="16" aria-hidden="true">${ticks}</svg></th>`;
}

function strip(scale: Scale, description: string, marks: Content): Markup {
  const rules = scale.ticks.map((tick) => {
    const x = along(scale, tick);
    return html`<line class="${tick === 0 ? "zero" : "rule"}" x1="${x}" x2="${x}" y2="100%"/>`;
  });
  return html`<td class="strip"><svg role="img" aria-label="${description}">${rules}${marks}</svg></td>`;
}

function span(scale: Scale, style: string, from: number, to: number): Markup {
  return html`<line class="${style}" x1="${along(scale, from)}" x2="${along(scale, to)}" y1="50%" y2="50%"/>`;
}

export function differences(page: Page): Content {
  const { comparisons, margin, baseline } = page.summary;
  if (comparisons.length === 0) return undefined;
  const scale = scaleFor([-margin, margin, ...comparisons.flatMap(({ low, high }) => [low, high])], 7);
  const row = (each: Comparison, index: number, siblings: Comparison[]): Markup => {
    const marks = html`${span(scale, "margin", -margin, margin)}${span(scale, "interval", each.low, each.high)}
      <circle cx="${along(scale, each.delta)}" cy="50%" r="5"/>`;
    return html`<tr class="${each.verdict}${each.metric === decidingMetric(page.summary, each.model) && " deciding"}${index === siblings.length - 1 && " last"}">
      ${index === 0 && html`<th rowspan="${siblings.length}">${page.label(each)}</th>`}<td class="metric">${each.metric}</td>
      ${strip(scale, `${signedPoints(each.delta)} points, from ${range(each)}`, marks)}
      <td class="number">${signedPoints(each.delta)}</td><td class="number">${range(each)}</td>
      <td class="number">${pValue(each.p)}</td><td><span class="badge">${each.verdict}</span></td></tr>`;
  };
  const header = html`<th>set</th><th>metric</th>${axis(scale, (tick) => signedPoints(tick).replace(".0", ""))}
    <th class="number">change</th><th class="number">95% interval</th><th class="number">p</th><th>verdict</th>`;
  const byArm = [...groupBy(comparisons, ({ model, set }) => `${model}\0${set}`).values()];
  const rows = bounded(byArm, 250, "summary.json", (siblings) => html`${siblings.map(row)}`);
  const lead = `In points, against "${baseline}". The rows in bold decide. The band is the margin of ${points(margin)} points.`;
  return section("differences", "Differences", lead, html`<div class="panel">${table(header, rows, "plot")}</div>`);
}

export function orderSpread(page: Page): Content {
  const arms = page.summary.arms.filter((arm) => arm.byOrder.length > 1);
  if (arms.length === 0) return undefined;
  const valuesOf = (arm: Arm): number[] => arm.byOrder.map(({ value }) => value).sort((a, b) => a - b);
  const scale = scaleFor(arms.flatMap(valuesOf), 4);
  const row = (arm: Arm): Markup => {
    const [least = 0, most = 0] = [valuesOf(arm)[0], valuesOf(arm).at(-1)];
    const dots = arm.byOrder
      .slice(0, 64)
      .map(
        ({ order, value }) =>
          html`<circle cx="${along(scale, value)}" cy="50%" r="5"><title>Order ${order}: ${percent(value)}</title></circle>`,
      );
    return html`<tr class="${page.colour(arm.set)}"><th>${page.label(arm)}</th>
      ${strip(scale, `From ${percent(least)} to ${percent(most)}`, [span(scale, "range", least, most), dots])}
      <td class="number">${points(most - least)}</td></tr>`;
  };
  const header = html`<th></th>${axis(scale, (tick) => percent(tick, 0))}<th class="number">spread</th>`;
  const title = `Spread across ${page.summary.models.every(({ host }) => host) ? "repeats" : "tool orders"}, ${page.summary.metric}`;
  return panel(title, table(header, bounded(arms, 100, "summary.json", row), "plot dots"));
}

export function tokenCost(page: Page): Content {
  const arms = page.summary.arms.filter((arm) => arm.surfaceTokens && arm.model === page.summary.models[0]?.name);
  if (arms.length === 0) return undefined;
  const most = Math.max(...arms.map((arm) => arm.surfaceTokens ?? 0));
  const row = (arm: Arm): Markup => {
    const tokens = arm.surfaceTokens ?? 0;
    const change = page.summary.comparisons.find(
      ({ model, set }) => model === arm.model && set === arm.set,
    )?.surfaceTokenChange;
    return html`<tr class="${page.colour(arm.set)}"><th>${page.label({ set: arm.set })}</th>
      <td class="strip"><svg aria-hidden="true"><rect y="30%" height="40%" rx="2" width="${percent(tokens / most)}"/></svg></td>
      <td class="number">${whole(tokens)}</td>
      <td class="number">${change !== undefined && `${change > 0 ? "+" : ""}${percent(change, 0)}`}</td></tr>`;
  };
  return panel("Token cost of the whole surface", table(undefined, bounded(arms, 50, "summary.json", row), "plot"));
}

const BOX = { width: 480, height: 230, left: 42, right: 14, top: 10, bottom: 26 };
const MAX_MODELS = 6;
const MAX_LINES = 12;
/** The depths drawn between the suite's own. */
const DEPTHS = [1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100];

function drawCurves(page: Page, arms: Arm[], metrics: Metric[]): Markup {
  const { grid } = page;
  const curves = arms.map((arm) => ({
    arm,
    dots: metrics.flatMap((metric, step) => {
      const value = estimateMean(grid.scores(grid.cells(arm.model, arm.set), metric))?.mean;
      return value === undefined ? [] : [{ name: metric.name, step, value }];
    }),
  }));
  const scale = scaleFor([1, ...curves.flatMap(({ dots }) => dots.map(({ value }) => value))], 5);
  const x = (step: number): number =>
    Math.round(BOX.left + 10 + (step / (metrics.length - 1)) * (BOX.width - BOX.left - BOX.right - 10));
  const y = (value: number): number =>
    Math.round(BOX.top + (1 - scale.at(value)) * (BOX.height - BOX.top - BOX.bottom));

  const rules = scale.ticks.map(
    (tick) => html`<line class="rule" x1="${BOX.left}" x2="${BOX.width}" y1="${y(tick)}" y2="${y(tick)}"/>
      <text class="end" x="${BOX.left - 6}" y="${y(tick) + 4}">${percent(tick, 0)}</text>`,
  );
  const depths = metrics.map(
    ({ name }, step) => html`<text x="${x(step)}" y="${BOX.height - 6}">@${depthOf(name)}</text>`,
  );
  const lines = curves.map(({ arm, dots }) => {
    const marks = dots.map(
      ({ name, step, value }) =>
        html`<circle cx="${x(step)}" cy="${y(value)}" r="3.5"><title>${arm.set}: ${name} ${percent(value)}</title></circle>`,
    );
    const path = dots.map(({ step, value }) => `${x(step)},${y(value)}`).join(" ");
    return html`<g class="${page.colour(arm.set)}"><polyline points="${path}"/>${marks}</g>`;
  });
  // Reversed, so that the dashed baseline stays in sight where another curve runs along it.
  return html`<svg class="curves" viewBox="0 0 ${BOX.width} ${BOX.height}" role="img" aria-label="Recall at each depth">
    ${rules}${depths}${lines.reverse()}</svg><p class="legend">${arms.map(({ set }) => page.label({ set }))}</p>`;
}

/** A plot for each model and each kind of case. */
export function recallCurves(page: Page): Markup[] {
  const { summary, run } = page;
  const own = summary.metrics.flatMap((name) => depthOf(name) ?? []);
  const depths = [...DEPTHS.filter((depth) => depth <= Math.max(3, ...own)), ...own];
  const recalls = chooseMetrics(run.record.cases, depths, summary.metric).all.filter(({ name }) => depthOf(name));
  return run.record.models
    .filter(({ search }) => !search)
    .slice(0, MAX_MODELS)
    .flatMap((judge) => {
      const model = judge.name;
      const known = recalls.filter((metric) => isSupported(metric, judge, run.trials));
      const arms = summary.arms.filter((arm) => arm.model === model);
      const cut = arms.length > MAX_LINES ? `, the first ${MAX_LINES} sets` : "";
      const uneven = summary.comparisons.some((each) => each.model === model && each.shared)
        ? ", each on its own cases"
        : "";
      return [...groupBy(known, ({ name }) => name.replace(/\d+$/, "k"))].flatMap(([kind, metrics]) =>
        metrics.length < 2
          ? []
          : panel(`${kind} with ${model}${cut}${uneven}`, drawCurves(page, arms.slice(0, MAX_LINES), metrics)),
      );
    });
}
