import { Tally } from "../base/tally.js";
import type { Warning } from "../bench/results.js";
import { NONE_TOOL } from "../judges/judge.js";
import { counted, listed } from "../text/format.js";
import { type Grid, isScored } from "./grid.js";
import type { Comparison } from "./summary.js";

/** In cases: a case that moves under one order of four counts as a quarter. */
const LEAST_STOLEN = 2;
/** Choices near a tie move both ways with any edit. Theft is when they move mostly one way. */
const LEAST_RATIO = 3;

/** By tool, the cases that only one of the two arms got right. */
interface Flow {
  /** Its own, which the set got right. */
  won: Tally;
  /** Its own, which the baseline got right. */
  lost: Tally;
  /** Others', which it took under the set: by their owner. */
  taken: Map<string, Tally>;
  /** Others', which it took under the baseline. */
  returned: Tally;
}

function traceFlow(grid: Grid, { model, baseline, set }: Comparison): Flow {
  const flow: Flow = { won: new Tally(), lost: new Tally(), taken: new Map(), returned: new Tally() };
  const afterCells = grid.cells(model, set);
  const weight = 1 / new Set(afterCells.flatMap((trial) => trial?.order ?? [])).size;
  for (const [cell, before] of grid.cells(model, baseline).entries()) {
    const after = afterCells[cell];
    if (!isScored(before) || !isScored(after) || grid.caseAt(cell).relevant) continue;
    if (before.rank === 1 && after.rank !== 1) {
      flow.lost.add(before.chosen, weight);
      const owners = flow.taken.get(after.chosen) ?? new Tally();
      if (after.chosen && after.chosen !== before.chosen) flow.taken.set(after.chosen, owners);
      owners.add(before.chosen, weight);
    } else if (before.rank !== 1 && after.rank === 1) {
      flow.won.add(after.chosen, weight);
      flow.returned.add(before.chosen, weight);
    }
  }
  return flow;
}

function isOneWay(forth: number, back: number, least: number): boolean {
  return forth - back >= least - 1e-9 && forth >= back * LEAST_RATIO;
}

/** Says when a set that does not lose overall gains on some tools by drawing cases that are not theirs. */
export function stealingWarnings(grid: Grid, comparison: Comparison): Warning[] {
  if (comparison.verdict === "worse") return [];
  const { model, set } = comparison;
  const { won, lost, taken, returned } = traceFlow(grid, comparison);
  const warnings: Warning[] = [];

  const thieves = new Tally();
  for (const [tool, owners] of taken) {
    const stolen = [...owners].reduce((total, [owner, cases]) => total + (owner === NONE_TOOL.name ? 0 : cases), 0);
    const gains = won.of(tool) > lost.of(tool) || comparison.verdict === "better";
    if (gains && isOneWay(stolen, returned.of(tool), LEAST_STOLEN)) thieves.add(tool, stolen);
  }
  if (thieves.size) {
    const thefts = thieves.ranked().map(([tool, stolen]) => {
      const owners = (taken.get(tool) as Tally).ranked().map(([owner]) => owner);
      const others = owners.filter((owner) => owner !== NONE_TOOL.name);
      return `${tool} takes ${counted(stolen, "case")} from ${listed(others, 3)}`;
    });
    const message =
      `"${set}" lifts some tools by stealing other tools' cases with ${model}: ${thefts.slice(0, 3).join("; ")}. ` +
      "That costs more if those cases are commoner in real use than in this suite.";
    warnings.push({ code: "steals-cases", message, model, set });
  }

  const noneCases = grid.cases.filter((each) => each.expected?.includes(NONE_TOOL.name)).length;
  const [noneLost, noneWon] = [lost.of(NONE_TOOL.name), won.of(NONE_TOOL.name)];
  if (isOneWay(noneLost, noneWon, noneCases <= 5 ? 1 : LEAST_STOLEN)) {
    const takers = new Tally([...taken].map(([tool, owners]) => [tool, owners.of(NONE_TOOL.name)]));
    const names = takers.ranked().flatMap(([tool, cases]) => (cases ? [tool] : []));
    const message =
      `"${set}" steals ${counted(noneLost - noneWon, '"none" case')} with ${model}: requests that need no tool now go ` +
      `to ${listed(names, 3) || "a tool"}. Say in the description what the tool is not for.`;
    warnings.push({ code: "steals-none", message, model, set });
  }
  return warnings;
}
