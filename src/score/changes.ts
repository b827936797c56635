// What differs between the baseline and a set, case by case and sentence by sentence.

import { tally } from "../base/tally.js";
import { compareText, objectAt } from "../base/values.js";
import { CONTROL_SET, type RunModel, type RunSet, type Trial } from "../bench/results.js";
import { descriptionsIn } from "../catalog/readable.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { isReal } from "../judges/judge.js";
import { parametersOf } from "../surface/find-parameter.js";
import { SEARCH_HINT } from "../surface/host-limits.js";
import { shorten } from "../text/escape.js";
import { sentencesOf } from "../text/sentences.js";
import type { Scoring } from "./arms.js";
import { askingKey } from "./broken.js";
import { type CaseChoice, caseChoices, choiceIn, toolIn, winShare } from "./choices.js";
import {
  type BrokenCase,
  type CaseRanks,
  type ChangedText,
  type MovedCase,
  OUTCOMES,
  type Rewording,
  type Summary,
} from "./summary.js";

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

type Move = Pick<MovedCase, "was" | "now" | "second" | "why" | "search">;

/** The tool that most often came second, or first where the usual choice did not. */
function runnerUp({ trials, chosen }: CaseChoice): string | undefined {
  const others = trials.flatMap((trial) =>
    choiceIn(trial) === chosen ? (trial.second ?? trial.ranked?.[1] ?? []) : choiceIn(trial) || [],
  );
  return chosen ? tally(others).ranked()[0]?.[0] : undefined;
}

/** Nothing where the request did not clearly move. */
function outcomeOf(was: CaseChoice, now: CaseChoice, { search }: RunModel): MovedCase["outcome"] | undefined {
  const gain = winShare(now, search?.returns) - winShare(was, search?.returns);
  if (Math.abs(gain) >= CLEAR_SHIFT) return gain > 0 ? "mended" : "lost";
  const shareOf = ({ trials }: CaseChoice, tool: string): number =>
    trials.filter((trial) => choiceIn(trial) === tool).length / trials.length;
  const shift = (from: CaseChoice, to: CaseChoice): number => shareOf(from, from.chosen) - shareOf(to, from.chosen);
  return !search && Math.max(shift(was, now), shift(now, was)) >= CLEAR_SHIFT ? "moved" : undefined;
}

function moveBetween(was: CaseChoice, now: CaseChoice, { search }: RunModel): Move {
  if (!search) return { was: was.chosen, now: now.chosen, second: runnerUp(now), why: reasonFor(now) };
  const typical = ({ trials, right }: CaseChoice): Partial<Trial> =>
    trials.find(({ rank = Infinity }) => rank <= search.returns === right) ?? {};
  const found = (choice: CaseChoice): string => {
    const [{ loaded = [] }, { expected = [] }] = [typical(choice), choice.case];
    return (choice.right && (loaded.find((tool) => expected.includes(tool)) ?? expected[0])) || "";
  };
  const { query = "", loaded = [] } = typical(now);
  return { was: found(was), now: found(now), search: { query: shorten(query, MAX_PROMPT), returned: loaded } };
}

/** A search can lose a tool through an edit to those that now outrank it. */
export function toolsConcerned({ was, now, expected, search }: MovedCase): string[] {
  const rivals = search && !now ? search.returned : [];
  return [...new Set([was, now, ...expected, ...rivals])].filter(Boolean).sort(compareText);
}

/** By the name of its part, all that a set can change of a tool. The description's name is empty. */
export function textsOf(name: string, tool: ToolDefinition): Map<string, string> {
  const texts = new Map([["", tool.description ?? ""]]);
  const hint = objectAt(tool, "_meta")[SEARCH_HINT];
  if (tool.name !== name) texts.set("shown as", tool.name);
  if (tool.title) texts.set("title", String(tool.title));
  if (hint) texts.set("search hint", String(hint));
  for (const [parameter, schema] of parametersOf(tool.inputSchema)) {
    const fallback = "default" in schema ? ` (default ${JSON.stringify(schema.default)})` : "";
    texts.set(`parameter ${parameter}`, `${schema.description ?? ""}${fallback}`.trim());
  }
  return texts;
}

function rewordings(baseline: RunSet, set: RunSet, tool: string | undefined): Rewording[] {
  const [old, now] = [baseline, set].map((side) => {
    if (tool === undefined) return new Map([["", side.instructions ?? ""]]);
    const found = toolIn(side, tool);
    return found && textsOf(tool, found);
  });
  return [...new Set([...(old?.keys() ?? []), ...(now?.keys() ?? [])])].flatMap((part) => {
    const [before, after] = [old?.get(part), now?.get(part)];
    // A parameter with no text may come or go too.
    const shown = (own?: string, other?: string): string =>
      own === "" && other === undefined ? "(no text)" : (own ?? "");
    return before === after
      ? []
      : { set: set.name, tool, part, before: shown(before, after), after: shown(after, before) };
  });
}

/** The requests that clearly changed their tool, the worst outcomes first, and the wording that may have moved them. */
export function findMoved(
  { run: { record }, grid, baseline }: Scoring,
  broken: BrokenCase[],
): Pick<Summary, "moved" | "reworded"> {
  const sets = record.sets.filter(({ name }) => name !== baseline && name !== CONTROL_SET);
  if (sets.length === 0 || !grid.cases.some(({ expected }) => expected)) return {};
  const brokenKeys = new Set(broken.map(askingKey));
  const real = record.models.filter(({ kind }) => isReal(kind));
  const moved = (real.length ? real : record.models).flatMap((model) => {
    const choicesUnder = (set: string): CaseChoice[] => caseChoices(grid, model.name, set, model.search?.returns);
    const before = new Map(choicesUnder(baseline).map((each) => [each.case, each]));
    return sets.flatMap(({ name: set }) =>
      choicesUnder(set).flatMap((now): MovedCase[] => {
        const was = before.get(now.case);
        const { id, prompt, expected = [] } = now.case;
        const request = { model: model.name, set, case: id, prompt: shorten(prompt, MAX_PROMPT), expected };
        // By another deciding metric, a case may break while its first choice stays.
        const outcome = was && (brokenKeys.has(askingKey(request)) ? "broken" : outcomeOf(was, now, model));
        return outcome ? [{ ...request, ...moveBetween(was, now, model), outcome }] : [];
      }),
    );
  });
  moved.sort((a, b) => OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome));
  const first = record.sets.find(({ name }) => name === baseline) as RunSet;
  const reworded = sets.flatMap((set) => {
    const tools = new Set(moved.flatMap((each) => (each.set === set.name ? toolsConcerned(each) : [])));
    return tools.size ? [...tools, undefined].flatMap((tool) => rewordings(first, set, tool)) : [];
  });
  return { moved, reworded };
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
    // A sentence that only gains or loses its full stop, as when another is put after it, has not changed.
    const only = (own: Set<string>, other: Set<string>): string[] =>
      [...own].filter((text) => ![text, `${text}.`, text.replace(/\.$/, "")].some((each) => other.has(each)));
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
