import { tally } from "../../base/tally.js";
import { depthOf, type RunCase } from "../../bench/results.js";
import { scoredTrials } from "../../score/choices.js";
import { NO_CHANGE } from "../../score/comparisons.js";
import { caseMeans, subtract } from "../../score/grid.js";
import { toolRecall } from "../../score/metrics.js";
import { type Comparison, decidingComparisons } from "../../score/summary.js";
import { shorten } from "../../text/escape.js";
import { listed, percent, points } from "../../text/format.js";
import { bounded, type Content, html, type Markup, searchBox, section, table, tallPanel } from "./markup.js";
import type { Page } from "./page.js";

export interface Flip {
  comparison: Comparison;
  /** The case's place in the grid. */
  row: number;
  before: number;
  after: number;
  change: number;
}

/** Cases whose deciding score changed, the largest changes first. */
export function findFlips({ summary, grid, deciding: usual }: Page): Flip[] {
  const flips = decidingComparisons(summary).flatMap((comparison) => {
    const { model, baseline, set, metric } = comparison;
    const deciding = metric === usual.name ? usual : toolRecall(depthOf(metric) ?? 1);
    const before = grid.scores(grid.cells(model, baseline), deciding);
    const after = grid.scores(grid.cells(model, set), deciding);
    const [beforeMeans, afterMeans] = [caseMeans(before), caseMeans(after)];
    return [...caseMeans(subtract(after, before))].flatMap((change, row) =>
      Math.abs(change) > NO_CHANGE
        ? [{ comparison, row, change, before: beforeMeans[row] as number, after: afterMeans[row] as number }]
        : [],
    );
  });
  return flips.sort((a, b) => Math.abs(b.change) - Math.abs(a.change) || a.row - b.row);
}

export function describeCase({ id, prompt, expected, relevant }: RunCase): Markup {
  const answers = (expected ?? relevant ?? []).slice(0, 20).map((answer) => shorten(answer, 100));
  return html`${shorten(prompt, 400)} <small class="line">${id !== prompt && shorten(id, 100)}${
    answers.length > 0 && ` → ${listed(answers, 4)}`
  }</small>`;
}

function outcome({ grid }: Page, model: string, set: string, row: number, score: number): Markup {
  const orders = grid.orders.length;
  const trials = scoredTrials(grid, model, set, row);
  const picks = tally(trials.map(({ chosen }) => shorten(chosen, 60) || "nothing")).ranked();
  const told = picks.map(([tool, count]) => (orders > 1 ? `${tool} ×${count}` : tool));
  return html`<td>${percent(score, 0)} <small class="line">${listed(told, 3)}</small></td>`;
}

export function flippedCases(page: Page, flips: Flip[]): Content {
  const { summary, grid } = page;
  if (decidingComparisons(summary).length === 0) return undefined;
  const title = "Cases that flipped";
  const unchanged = `No ${summary.withheld ? "training " : ""}case scores differently.`;
  if (flips.length === 0) return section("flips", title, unchanged);
  const draw = ({ comparison, row, before, after, change }: Flip): Markup => {
    const { model, baseline, set } = comparison;
    return html`<tr data-item class="${change > 0 ? "better" : "worse"}">
      <td><span class="badge">${change > 0 ? "gained" : "lost"} ${points(change).replace(".0", "")}</span></td>
      <td class="prompt">${describeCase(grid.cases[row] as RunCase)}</td><td>${page.label(comparison)}</td>
      ${outcome(page, model, baseline, row, before)} ${outcome(page, model, set, row, after)}</tr>`;
  };
  const header = html`<th>points</th><th>case</th><th>set</th><th>under the baseline</th><th>under the set</th>`;
  const rows = bounded(flips, 100, "trials.csv", draw);
  const body = tallPanel([searchBox("Search prompts, tools and sets"), table(header, rows)]);
  return section(
    "flips",
    title,
    "By the deciding metric, with the tools that came first. The largest changes come first.",
    body,
  );
}
