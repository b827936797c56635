// What `explain`, `tune` and `trim` share: other wordings are scored under a suite's plan, and nothing else may differ.

import { UserError } from "../base/errors.js";
import type { Case } from "../bench/cases.js";
import { planEvaluation } from "../bench/evaluate.js";
import { viewOf } from "../bench/job.js";
import type { OpenSet, Plan, Settings } from "../bench/plan.js";
import type { FullJudge, View } from "../judges/judge.js";

/** What the judge can be shown, where a host that defers tools can load all of one. `subject` is what the command varies. */
export async function widestView(judge: FullJudge, { settings }: Plan, subject: string): Promise<View> {
  const view = await viewOf(judge, settings);
  if (view === "names" && !judge.traits.host) {
    throw new UserError(`The names view shows no description, so no ${subject} can matter. Give --view compact.`);
  }
  return view === "names" ? "full" : view;
}

/** Plans other sets and cases under a suite's plan. It has no control, and the shortlist's groups stay as they are. */
export function replan(
  plan: Plan,
  judges: FullJudge[],
  sets: OpenSet[],
  cases: Case[],
  changes: Partial<Settings>,
): Plan {
  const settings = { ...plan.settings, checkJudge: false, shortlist: plan.shortlist?.groups, ...changes };
  return planEvaluation({ sets, cases, settings, hosts: judges.map(({ traits }) => traits.host) });
}
