// What differs between the baseline and a set, case by case and sentence by sentence.

import { tally } from "../base/tally.js";
import { CONTROL_SET, type RunSet } from "../bench/results.js";
import { descriptionsIn } from "../catalog/readable.js";
import { shorten } from "../text/escape.js";
import { sentencesOf } from "../text/sentences.js";
import type { Scoring } from "./arms.js";
import { type CaseChoice, caseChoices, choiceIn, toolIn, winShare } from "./choices.js";
import type { CaseRanks, ChangedText, MovedCase } from "./summary.js";

/** An agent's answer has changed when it does under this share of orders. Under eight, a coin flip does so once in 500. */
export const CLEAR_SHIFT = 3 / 4;
const FEW_CASES = 10;
const MOST_SENTENCES = 2;
export const MAX_PROMPT = 300;

/** The commonest of the reasons that readers gave for choosing this. */
export function reasonFor({ trials, chosen }: Pick<CaseChoice, "trials" | "chosen">): string | undefined {
  const given = trials.flatMap((trial) => (trial.why && (!chosen || choiceIn(trial) === chosen) ? trial.why : []));
  return tally(given).ranked()[0]?.[0];
}

/** The requests for which an agent clearly changed its tool: first those that it lost, and last those that it won. */
export function findMoved({ run: { record }, grid, baseline }: Scoring): MovedCase[] | undefined {
  const shareOf = ({ trials }: CaseChoice, tool: string): number =>
    trials.filter((trial) => choiceIn(trial) === tool).length / trials.length;
  const agents = record.models.filter(({ kind }) => kind === "agent");
  const sets = record.sets.filter(({ name }) => name !== baseline && name !== CONTROL_SET);
  const moved = agents.flatMap(({ name: model }) => {
    const before = new Map(caseChoices(grid, model, baseline).map((each) => [each.case, each]));
    return sets.flatMap(({ name: set }) =>
      caseChoices(grid, model, set).flatMap((now): MovedCase[] => {
        const was = before.get(now.case);
        const shift = (from: CaseChoice, to: CaseChoice): number =>
          shareOf(from, from.chosen) - shareOf(to, from.chosen);
        if (!was || Math.max(shift(was, now), shift(now, was)) < CLEAR_SHIFT) return [];
        const outcome = was.right === now.right ? "neither" : now.right ? "won" : "lost";
        const request = { case: now.case.id, prompt: shorten(now.case.prompt, MAX_PROMPT) };
        return [{ model, set, ...request, was: was.chosen, now: now.chosen, outcome, why: reasonFor(now) }];
      }),
    );
  });
  const placeOf = ({ outcome }: MovedCase): number => ["lost", "neither", "won"].indexOf(outcome);
  return agents.length && sets.length ? moved.sort((a, b) => placeOf(a) - placeOf(b)) : undefined;
}

/** A few cases give no verdict, but their ranks still show whether an edit helped. */
export function rankFewCases({ run: { record }, grid }: Scoring): CaseRanks[] | undefined {
  const sets = record.sets.filter(({ name }) => name !== CONTROL_SET);
  if (grid.cases.length > FEW_CASES || sets.length < 2) return undefined;
  const rows = record.models.flatMap(({ name: model, search }) => {
    const arms = sets.map(({ name }) => ({ set: name, choices: caseChoices(grid, model, name) }));
    return grid.cases.flatMap((each): CaseRanks[] => {
      const own = arms.flatMap(({ set, choices }) =>
        choices
          .filter((choice) => choice.case === each)
          .map((choice) => ({
            set,
            rank: choice.rank,
            chosen: choice.chosen,
            found: search && winShare(choice, search.returns),
          })),
      );
      return own.length ? [{ model, case: each.id, prompt: shorten(each.prompt, MAX_PROMPT), sets: own }] : [];
    });
  });
  return rows.length ? rows : undefined;
}

/** The sentences that the set adds to or takes from these tools' text or, if there are none, the server's instructions. */
export function changedSentences(baseline: RunSet, set: RunSet, tools: string[]): ChangedText[] {
  const compare = (tool: string | undefined): ChangedText[] => {
    const [before, after] = [baseline, set].map((side) => {
      const { description, inputSchema } = (tool !== undefined && toolIn(side, tool)) || {};
      const texts = tool === undefined ? [side.instructions ?? ""] : descriptionsIn({ description, inputSchema });
      return new Set(texts.flatMap(sentencesOf).map(({ text }) => text.replace(/\s+/g, " ")));
    }) as [Set<string>, Set<string>];
    const only = (own: Set<string>, other: Set<string>): string[] => [...own].filter((text) => !other.has(text));
    const [fresh, gone] = [only(after, before), only(before, after)];
    // Text that was put after a sentence with no full stop reads as one sentence with it.
    const stems = gone.filter((text) => fresh.some((each) => each.startsWith(`${text} `)));
    const tails = fresh.map((each) => each.slice(stems.find((text) => each.startsWith(`${text} `))?.length).trim());
    const few = (texts: string[]): string[] => texts.slice(0, MOST_SENTENCES).map((text) => shorten(text, MAX_PROMPT));
    const [added, removed] = [few(tails), few(gone.filter((text) => !stems.includes(text)))];
    return added.length + removed.length ? [{ tool, added, removed }] : [];
  };
  const found = tools.flatMap(compare);
  return found.length ? found : compare(undefined);
}
