// Puts one judge through one study.

import { UserError } from "../../src/base/errors.js";
import { swapDescriptions } from "../../src/bench/plan.js";
import type { Run } from "../../src/bench/results.js";
import type { ToolDefinition } from "../../src/catalog/tool.js";
import type { View } from "../../src/judges/judge.js";
import type { JudgeOptions } from "../../src/judges/references.js";
import { openJudge } from "../../src/judges/references.js";
import { mean, sum } from "../../src/stats/sample.js";
import { type EvaluatedCase, evaluate } from "../../src/suite/in-memory.js";
import type { Study, Wording } from "./studies.js";

/** One order and its reverse. */
const ORDERS = 2;
const MOST_SWAPPED = 50;

export interface Measurement {
  /** By wording. */
  recall: Record<string, number>;
  /** The places among the study's cases of those that it got wrong under the baseline, in every order. */
  misses: number[];
  /** The recall@1 that is lost when descriptions are swapped. Absent where there is nothing to swap. */
  swap?: { loss: number; cases: number };
  /** For all wordings, with no cache, and with the time to load the models. The swap is not counted. */
  tokens: number;
  seconds: number;
}

function swapped(tools: ToolDefinition[]): ToolDefinition[] {
  const offered = tools.map((definition) => ({ originalName: definition.name, definition }));
  return swapDescriptions(offered).map(({ definition }) => definition);
}

function recallOf({ trials }: Run, set: string, cases?: Set<string>): number {
  const failed = trials.find(({ error }) => error);
  if (failed) throw new UserError(`A trial failed: ${failed.error}`);
  const own = trials.filter((trial) => trial.set === set && (cases?.has(trial.case) ?? true));
  return mean(own.map(({ rank }) => Number(rank === 1)));
}

const lengthOf = ({ tools }: Wording): number => sum(tools.map(({ description = "" }) => description.length));

export async function measure(
  reference: string,
  study: Study,
  options: JudgeOptions,
  view?: View,
): Promise<Measurement> {
  const judge = await openJudge(reference, { ...options, cache: false });
  const ask = (surfaces: Wording[], cases: EvaluatedCase[], shortlist?: number | string[][]): Promise<Run> =>
    evaluate({ surfaces, cases, judge, settings: { orders: ORDERS, k: [1], shortlist, view, checkJudge: false } });
  try {
    const all = study.cases.map((each, index) => ({ ...each, id: String(index) }));
    const run = await ask(study.wordings, all, study.shortlist);
    const recall = Object.fromEntries(study.wordings.map(({ name }) => [name, recallOf(run, name)]));
    const baseline = run.trials.filter(({ set }) => set === study.wordings[0]?.name);
    const won = new Set(baseline.flatMap((trial) => (trial.rank === 1 ? trial.case : [])));
    const misses = [...new Set(baseline.flatMap((trial) => (won.has(trial.case) ? [] : Number(trial.case))))];
    const measured = { recall, misses, tokens: run.record.cost.tokensEvaluated, seconds: run.record.cost.seconds };
    if (!study.swaps) return measured;

    // As in a run's own control, since swapping descriptions that say nothing would show nothing.
    const { name, tools } = study.wordings.reduce((most, each) => (lengthOf(each) > lengthOf(most) ? each : most));
    const sample = all
      .filter((_, index) => (index * MOST_SWAPPED) % all.length < MOST_SWAPPED)
      .map((each) => ({ ...each, tools: each.tools && swapped(each.tools) }));
    const control = await ask([{ name, tools: swapped(tools) }], sample);
    const asked = new Set(control.trials.map((trial) => trial.case));
    return { ...measured, swap: { loss: recallOf(run, name, asked) - recallOf(control, name), cases: asked.size } };
  } finally {
    await judge.close();
  }
}
