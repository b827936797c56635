// Which tools are confused, and how each one fares.

import { Tally } from "../../base/tally.js";
import { compareText } from "../../base/values.js";
import { choicesOf, confusionsOf } from "../../score/choices.js";
import type { Arm, Confusion, ToolScore } from "../../score/summary.js";
import { shorten } from "../../text/escape.js";
import { counted, NO_VALUE, percent, whole } from "../../text/format.js";
import { bounded, type Content, html, type Markup, panel, section, table, tallPanel } from "./markup.js";
import type { Page } from "./page.js";

const MAX_MATRIX_TOOLS = 16;
const MAX_ARMS = 12;
/** The column for ties and for tools that are not shown. */
const OTHER = "";

/** The same tools in every matrix, so that they can be read side by side: those in the most mistakes. */
function toolsToShow(matrices: Confusion[][]): { tools: string[]; all: number } {
  const mistakes = new Tally();
  for (const { expected, chosen, trials } of matrices.flat()) {
    for (const tool of [expected, chosen]) if (tool) mistakes.add(tool, expected === chosen ? 0 : trials);
  }
  const tools = mistakes.ranked().map(([tool]) => tool);
  return { tools: tools.slice(0, MAX_MATRIX_TOOLS).sort(compareText), all: tools.length };
}

function drawMatrix(confusions: Confusion[], tools: string[], columns: string[]): Markup {
  const rows = new Map(tools.map((tool) => [tool, new Tally()]));
  for (const { expected, chosen, trials } of confusions)
    rows.get(expected)?.add(rows.has(chosen) ? chosen : OTHER, trials);
  const drawRow = ([expected, counts]: [string, Tally]): Markup => {
    const total = columns.reduce((sum, chosen) => sum + counts.of(chosen), 0);
    const cells = columns.map((chosen) => {
      const trials = counts.of(chosen);
      if (trials === 0) return html`<td></td>`;
      const hint = `${shorten(chosen, 60) || "Another tool, or a tie"}: ${percent(trials / total, 0)}`;
      return html`<td class="${chosen === expected ? "hit" : "miss"}" style="--share:${(trials / total).toFixed(2)}"
        title="${hint}">${trials < 10_000 ? trials : `${Math.round(trials / 1000)}k`}</td>`;
    });
    return html`<tr><th title="${shorten(expected, 200)}">${shorten(expected, 36)}</th>${cells}</tr>`;
  };
  const heads = columns.map(
    (tool) => html`<th title="${shorten(tool, 200)}"><span>${shorten(tool, 36) || "(another, or a tie)"}</span></th>`,
  );
  return table([html`<th></th>`, heads], { shown: [...rows].map(drawRow), rest: undefined }, "matrix");
}

export function confusionMatrices(page: Page): Content {
  const { grid } = page;
  const arms = page.summary.arms.filter((arm) => arm.tools.length);
  const matrices = arms.slice(0, MAX_ARMS).map((arm) => confusionsOf(choicesOf(grid, grid.cells(arm.model, arm.set))));
  const { tools, all } = toolsToShow(matrices);
  if (all === 0) return undefined;
  const strays = matrices.flat().some(({ expected, chosen }) => tools.includes(expected) && !tools.includes(chosen));
  const columns = strays ? [...tools, OTHER] : tools;
  const lead = [
    "Trials, by the tool expected (rows) and the tool chosen (columns). Every matrix has them in the same order.",
    all > tools.length && ` These are the ${tools.length} of ${counted(all, "tool")} that are in the most mistakes.`,
    arms.length > MAX_ARMS && ` The first ${MAX_ARMS} of ${whole(arms.length)} arms are shown.`,
  ];
  const panels = matrices.map((matrix, index) =>
    panel(page.label(arms[index] as Arm), drawMatrix(matrix, tools, columns)),
  );
  const body = html`<div class="panels${tools.length > 10 && " wide"}${tools.length < 7 && " narrow"}">${panels}</div>`;
  return section("confusion", "Confusion matrix", lead, body);
}

export function toolScores(page: Page): Content {
  const all = page.summary.arms.filter((arm) => arm.tools.length);
  const arms = all.slice(0, MAX_ARMS);
  if (arms.length === 0) return undefined;
  const byArm = arms.map((arm) => new Map(arm.tools.map((score) => [score.tool, score])));
  const weakest = new Map<string, number>();
  for (const { tool, recall = 1 } of arms.flatMap((arm) => arm.tools))
    weakest.set(tool, Math.min(recall, weakest.get(tool) ?? 1));
  const tools = [...weakest].sort(([a, x], [b, y]) => x - y || compareText(a, b)).map(([tool]) => tool);

  const cell = (share: number | undefined, trials = 0): Markup =>
    share === undefined
      ? html`<td class="number">${NO_VALUE}</td>`
      : html`<td class="number bar" style="--share:${share.toFixed(2)}" title="Of ${counted(trials, "trial")}">${percent(share, 0)}</td>`;
  const cells = (score: ToolScore | undefined): Markup[] => [
    cell(score?.recall, score?.expected),
    cell(score?.precision, score?.chosen),
  ];
  const row = (tool: string): Markup =>
    html`<tr><th>${shorten(tool, 100)}</th>${byArm.map((scores) => cells(scores.get(tool)))}</tr>`;
  const header = html`<th></th>${arms.map((arm) => html`<th colspan="2" class="number">${page.label(arm)}</th>`)}</tr>
    <tr><th>tool</th>${arms.map(() => html`<th class="number">recall</th><th class="number">precision</th>`)}`;
  const lead =
    "Recall: how often a tool's cases went right. Precision: how often choosing it was right. The weakest come first.";
  const cut = all.length > MAX_ARMS && ` The first ${MAX_ARMS} of ${whole(all.length)} arms are shown.`;
  const body = tallPanel(table(header, bounded(tools, 200, "summary.json", row)));
  return section("tools", "Recall and precision per tool", [lead, cut], body);
}
