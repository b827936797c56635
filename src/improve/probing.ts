// What `explain`, `tune` and `trim` share: one judge scores many wordings, and nothing but the wording may differ.

import { UserError } from "../base/errors.js";
import type { Case } from "../bench/cases.js";
import { planEvaluation } from "../bench/evaluate.js";
import { viewOf } from "../bench/job.js";
import type { OpenSet, Plan, Settings } from "../bench/plan.js";
import type { FullJudge, View } from "../judges/judge.js";

export interface Probe {
  /** What the judge is shown. A host that defers tools can load all of one. */
  view: View;
  /** The fewest tool orders that serve this judge. */
  orders: Pick<Settings, "orders" | "pairs">;
}

/** `subject` is what the command varies, for the refusal of a view that hides it. */
export async function probeOf(judge: FullJudge, { settings }: Plan, subject: string): Promise<Probe> {
  if (judge.sheets && !judge.searches) {
    throw new UserError(
      `Each ${subject} that is tried would take new sheets from ${judge.name}. Give --model search, and then test the result with "tooltrial bench --model ${judge.name}".`,
    );
  }
  const view = await viewOf(judge, settings);
  if (view === "names" && !judge.traits.host) {
    throw new UserError(`The names view shows no description, so no ${subject} can matter. Give --view compact.`);
  }
  const orders = (await judge.facts()).ignoresOrder ? 1 : settings.orders;
  return { view: view === "names" ? "full" : view, orders: { orders, pairs: undefined } };
}

/** Plans other sets and cases under a suite's plan. It has no control, and the shortlist's groups stay as they are. */
export function replan(plan: Plan, judge: FullJudge, sets: OpenSet[], cases: Case[], changes: Partial<Settings>): Plan {
  const settings = { ...plan.settings, checkJudge: false, shortlist: plan.shortlist?.groups, ...changes };
  return planEvaluation({ sets, cases, settings, hosts: [judge.traits.host] });
}
