// Which tools an arm put first, against those that were expected.

import { shareOf, Tally, tally } from "../base/tally.js";
import { compareText } from "../base/values.js";
import type { RunCase, RunModel, RunSet, Trial } from "../bench/results.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { NONE_TOOL } from "../judges/judge.js";
import { mean } from "../stats/sample.js";
import { type Cells, type Grid, isScored } from "./grid.js";
import type { ArmConduct, Confusion, Finding, ToolScore } from "./summary.js";

export interface Choice {
  /** Empty when a bare `trials.csv` never shows the case answered rightly. */
  expected: readonly string[];
  chosen: string;
  right: boolean;
}

/** No call is the choice of `none`, whether or not that was offered. */
export function choiceIn({ chosen, noCall }: Trial): string {
  return noCall ? NONE_TOOL.name : chosen;
}

export function choicesOf(grid: Grid, cells: Cells): Choice[] {
  const choices: Choice[] = [];
  for (const [cell, trial] of cells.entries()) {
    const { expected = [], relevant } = grid.caseAt(cell);
    if (isScored(trial) && !relevant) choices.push({ expected, chosen: choiceIn(trial), right: trial.rank === 1 });
  }
  return choices;
}

export function conductOf(grid: Grid, cells: Cells, rivals: ReadonlySet<string>): ArmConduct | undefined {
  const acted = cells.flatMap((trial, cell) =>
    isScored(trial) && trial.noCall !== undefined ? { ...grid.caseAt(cell), ...trial, right: trial.rank === 1 } : [],
  );
  if (acted.length === 0) return undefined;
  const shareIn = (some: typeof acted, holds: (each: (typeof acted)[number]) => unknown): number | undefined =>
    shareOf(some.filter(holds).length, some.length);
  const sought = acted.filter(
    ({ loaded, expected = [] }) => loaded && expected.every((tool) => tool !== NONE_TOOL.name && !rivals.has(tool)),
  );
  const found = sought.filter(
    ({ right, loaded, expected }) => right || loaded?.some((tool) => expected?.includes(tool)),
  );
  return {
    wrongCall: shareIn(acted, ({ right, noCall }) => !right && !noCall) ?? 0,
    noCall: shareIn(acted, ({ right, noCall }) => !right && noCall) ?? 0,
    lookedFirst: shareIn(
      acted.filter(({ before }) => before),
      ({ looks }) => looks,
    ),
    found: shareOf(found.length, sought.length),
    chosenWhenFound: shareIn(found, ({ right }) => right),
  };
}

export function scoreTools(choices: readonly Choice[]): ToolScore[] {
  const [wanted, found, picked, rightlyPicked] = [new Tally(), new Tally(), new Tally(), new Tally()];
  for (const { expected, chosen, right } of choices) {
    for (const tool of expected) {
      wanted.add(tool);
      if (right) found.add(tool);
    }
    if (chosen) picked.add(chosen);
    if (right) rightlyPicked.add(chosen);
  }
  return [...new Set([...wanted.keys(), ...picked.keys()])].sort(compareText).map((tool) => ({
    tool,
    expected: wanted.of(tool),
    recall: shareOf(found.of(tool), wanted.of(tool)),
    chosen: picked.of(tool),
    precision: shareOf(rightlyPicked.of(tool), picked.of(tool)),
  }));
}

/** Every cell of the confusion matrix that is not empty, largest first. A miss counts against the first expected tool. */
export function confusionsOf(choices: readonly Choice[]): Confusion[] {
  const rows = new Map<string, Tally>();
  for (const { expected, chosen, right } of choices) {
    const row = right ? chosen : expected[0];
    if (!row) continue;
    const counts = rows.get(row) ?? new Tally();
    rows.set(row, counts);
    // An acceptable tool that only tied for first place is a miss, and must stay off the diagonal.
    counts.add(!right && expected.includes(chosen) ? "" : chosen);
  }
  return [...rows]
    .flatMap(([expected, counts]) => [...counts].map(([chosen, trials]) => ({ expected, chosen, trials })))
    .sort((a, b) => b.trials - a.trials || compareText(a.expected, b.expected) || compareText(a.chosen, b.chosen));
}

export interface CaseChoice {
  case: RunCase;
  /** False when the first choice was wrong under most orders. */
  right: boolean;
  /** The tool that came first under half of the orders or more, and more often than any other. Empty if none did. */
  chosen: string;
  /** The mean rank of the best acceptable tool. */
  rank: number;
  trials: Trial[];
}

/** One case's trials in one arm, without those that failed. */
export function scoredTrials(grid: Grid, model: string, set: string, row: number): Trial[] {
  const orders = grid.orders.length;
  const cells = grid.cells(model, set).slice(row * orders, (row + 1) * orders);
  return cells.filter(isScored);
}

/** The tool that came first in most of these trials, or nothing. */
function usualChoice(trials: readonly Trial[]): string {
  const [[tool, count] = ["", 0], next] = tally(trials.map(choiceIn)).ranked();
  return count * 2 >= trials.length && count !== next?.[1] ? tool : "";
}

/** Leaves out the cases that expect no tool by name, and those with no scored trial. A tool is right down to the rank `depth`. */
export function caseChoices(grid: Grid, model: string, set: string, depth = 1): CaseChoice[] {
  return grid.cases.flatMap((each, row) => {
    const trials = each.expected ? scoredTrials(grid, model, set, row) : [];
    if (trials.length === 0) return [];
    const right = trials.filter(({ rank = Infinity }) => rank <= depth).length * 2 >= trials.length;
    const usual = usualChoice(trials);
    // An acceptable tool that only tied for first place was not chosen.
    const chosen = !right && each.expected?.includes(usual) ? "" : usual;
    return { case: each, right, chosen, rank: mean(trials.map(({ rank = Infinity }) => rank)), trials };
  });
}

export const winShare = ({ trials }: CaseChoice, depth = 1): number =>
  mean(trials.map(({ rank = Infinity }) => Number(rank <= depth)));

export function toolIn({ tools }: RunSet, tool: string): ToolDefinition | undefined {
  return Object.hasOwn(tools, tool) ? tools[tool] : undefined;
}

export interface Miss extends CaseChoice {
  /** The tool whose request it is. */
  owner: string;
  /** True when the baseline gets it right. */
  regressed: boolean;
}

/** What a finding is made from. */
export interface Cause extends Pick<Finding, "kind" | "tool" | "parameter" | "other"> {
  model: RunModel;
  set: RunSet;
  /** The tool whose description to change. */
  edit: string;
  misses: Miss[];
  /** How many cases expect `tool`. */
  owned: number;
}
