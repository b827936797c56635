// Whether a cheap judge serves for this server: how far it gave an agent's answers.

import { CONTROL_SET } from "../bench/results.js";
import { estimateMean } from "../stats/estimate.js";
import { shareInterval } from "../stats/intervals.js";
import { mean } from "../stats/sample.js";
import type { Scoring } from "./arms.js";
import { type CaseChoice, caseChoices } from "./choices.js";
import type { Agreement, Comparison } from "./summary.js";

function agreementOf(
  { run, grid, deciding }: Scoring,
  comparisons: Comparison[],
  model: string,
  agent: string,
): Agreement[] {
  const byCase = new Map(grid.cases.map((each) => [each, [] as number[]]));
  const pairs: [cheap: CaseChoice, agents: CaseChoice][] = [];
  for (const { name: set } of run.record.sets.filter(({ name }) => name !== CONTROL_SET)) {
    const cheap = new Map(caseChoices(grid, model, set).map((each) => [each.case, each]));
    for (const agents of caseChoices(grid, agent, set)) {
      const own = cheap.get(agents.case);
      if (!own) continue;
      pairs.push([own, agents]);
      const agrees = (own.right && agents.right) || (own.chosen !== "" && own.chosen === agents.chosen);
      byCase.get(own.case)?.push(Number(agrees));
    }
  }
  // A case is one sample, however many sets it was tried under.
  const values = Float64Array.from(byCase.values(), (agreed) => (agreed.length ? mean(agreed) : Number.NaN));
  const estimate = estimateMean({ values, orders: 1, groupOf: grid.groupOf });
  if (!estimate) return [];
  const count = (cheapRight: boolean, agentRight: boolean): number =>
    pairs.filter(([own, agents]) => own.right === cheapRight && agents.right === agentRight).length;
  const decidedBy = (name: string): Comparison[] =>
    comparisons.filter((each) => each.model === name && each.metric === deciding.name);
  const sets = decidedBy(model).flatMap(({ set, delta, verdict }) => {
    const agents = decidedBy(agent).find((each) => each.set === set);
    return agents ? { set, delta, verdict, agentDelta: agents.delta, agentVerdict: agents.verdict } : [];
  });
  const sharedMisses = count(false, false);
  const misses = { agentMisses: sharedMisses + count(true, false), sharedMisses, ownMisses: count(false, true) };
  return [{ model, agent, choices: pairs.length, agreed: shareInterval(estimate), ...misses, sets }];
}

export function findAgreements(scoring: Scoring, comparisons: Comparison[]): Agreement[] | undefined {
  const { models } = scoring.run.record;
  const agents = models.filter(({ kind }) => kind === "agent");
  // A judge that does not say its kind may be an agent too.
  const found = models
    .filter(({ kind }) => kind === "search" || kind === "local")
    .flatMap(({ name }) => agents.flatMap((agent) => agreementOf(scoring, comparisons, name, agent.name)));
  return found.length ? found : undefined;
}
