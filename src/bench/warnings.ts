import { resolve } from "node:path";
import { quoteNames, suggestName } from "../base/suggest.js";
import { isInside } from "../files/confine.js";
import { sha256 } from "../files/json.js";
import { NONE_TOOL, VIEWS, type View } from "../judges/judge.js";
import { searchMarks } from "../surface/host-limits.js";
import { counted, listed } from "../text/format.js";
import type { Case } from "./cases.js";
import { type PastedPrompts, pastedFix, pastedPrompts } from "./pasted-prompts.js";
import { type OpenSet, offerOf, type Plan } from "./plan.js";
import { CONTROL_SET, type Episode, type Warning, WITHHELD, warningAt } from "./results.js";

const MOST_UNOFFERED = 20;
/** The code of a warning that a part of a case is ignored. */
export const UNUSABLE = "unusable-value";

function someIds(cases: Case[]): string {
  const ids = [...new Set(cases.map(({ id, split }) => (split === "test" ? WITHHELD : id)))];
  return ids.slice(0, 5).join(", ") + (ids.length > 5 ? ", …" : "");
}

/** A name that is one plain word, such as `search`, turns up in honest prompts: it counts only in quotes. */
export function quotesName(prompt: string, name: string): boolean {
  const escaped = name.replace(/\W/g, "\\$&");
  const isPlainWord = /^[A-Za-z][a-z]*$/.test(name);
  return new RegExp(
    isPlainWord ? `[\`"']${escaped}[\`"']|\\b${escaped} tool\\b` : `(?<!\\w)${escaped}(?!\\w)`,
    "i",
  ).test(prompt);
}

function quotedNames(plan: Plan): Warning[] {
  const quoting = new Set<Case>();
  for (const { tools, cases } of plan.blocks.filter(({ order }) => order === 0)) {
    const shown = new Map(tools.map((tool) => [tool.originalName, tool.definition.name]));
    for (const each of cases) {
      const names = (each.expected ?? []).filter((name) => name !== NONE_TOOL.name);
      if (names.some((name) => quotesName(each.prompt, shown.get(name) ?? name))) quoting.add(each);
    }
  }
  if (quoting.size === 0) return [];
  const cases = [...quoting];
  const message =
    `In ${counted(cases.length, "case")} the prompt quotes its tool's name (${someIds(cases)}), so the description hardly matters. ` +
    "Put such prompts in users' words.";
  return [{ code: "prompt-quotes-name", message }];
}

function promptsInDescriptions(plan: Plan): Warning[] {
  const found = pastedPrompts(plan);
  const where = ({ place, tool, cases }: PastedPrompts): string =>
    `${place?.file ?? (tool ? `the text of ${tool.originalName}` : "the server's instructions")} (${someIds(cases)})`;
  return [...new Set(found.map(({ set }) => set))].map((set) => {
    const own = found.filter((each) => each.set === set);
    const cases = [...new Set(own.flatMap((each) => each.cases))];
    const message =
      `The set "${set}" has the words of the prompt of ${counted(cases.length, "case")}, or nearly, in ${listed(own.map(where))}, ` +
      `so its score says little of other requests. ${[...new Set(own.map((each) => pastedFix(each, plan)))].join(" ")}`;
    return { code: "prompt-in-description", message, set };
  });
}

/** With nothing else to choose, a case is right whatever the wording. */
function loneTools(plan: Plan): Warning[] {
  const lone = plan.blocks.filter(({ tools }) => tools.length === 1).flatMap(({ cases }) => cases);
  const cases = [...new Set(lone)].filter((each) => each.expected && !each.arguments);
  if (cases.length === 0) return [];
  const message =
    `In ${counted(cases.length, "case")} a set offers only the right tool (${someIds(cases)}), so it cannot be missed. ` +
    'Offer more tools, or raise "shortlist".';
  return [{ code: "lone-tool", message }];
}

function unknownArguments({ blocks }: Plan): Warning[] {
  const declared = new Map<Case, Set<string>>();
  for (const { tools, cases } of blocks.filter(({ order }) => order === 0)) {
    for (const each of cases.filter((one) => one.arguments)) {
      const right = tools.filter(({ originalName }) => each.expected?.includes(originalName));
      const names = right.flatMap(({ definition }) => Object.keys(definition.inputSchema?.properties ?? {}));
      declared.set(each, new Set([...(declared.get(each) ?? []), ...names]));
    }
  }
  return [...declared].flatMap(([{ arguments: wanted = {}, match = {}, place }, names]): Warning[] => {
    const roots = Object.keys(match).map((path) => (names.has(path) ? path : path.replace(/\..*/s, "")));
    const unknown = [...Object.keys(wanted), ...roots].find((key) => !names.has(key));
    if (unknown === undefined || names.size === 0) return [];
    const message = `the expected tool has no parameter "${unknown}". ${suggestName(unknown, [...names])}`;
    return [warningAt("unknown-argument", place, message)];
  });
}

/** The cases without those tools of `before` and `forbidden` that no set offers, since they would test nothing. `others` are not ours. */
export function withOfferedTools(
  cases: Case[],
  sets: readonly OpenSet[],
  others: string[],
  warnings: Warning[],
): Case[] {
  const usual = new Set([...sets.flatMap(({ tools }) => tools.map(({ originalName }) => originalName)), ...others]);
  const told = new Set<string>();
  return cases.map((each) => {
    if (!each.before && !each.forbidden) return each;
    const known = each.tools ? new Set([...each.tools.map(({ name }) => name), ...others]) : usual;
    const keep = (key: "before" | "forbidden"): string[] | undefined => {
      for (const name of each[key]?.filter((tool) => !known.has(tool)) ?? []) {
        if (told.has(name) || told.add(name).size > MOST_UNOFFERED) continue;
        const fault = `${quoteNames([name])} in "${key}" is ignored, since no set offers such a tool.`;
        warnings.push(warningAt(UNUSABLE, each.place, `${fault} ${suggestName(name, [...known])}`));
      }
      const kept = each[key]?.filter((tool) => known.has(tool));
      return kept?.length ? kept : undefined;
    };
    return { ...each, before: keep("before"), forbidden: keep("forbidden") };
  });
}

/** What is known to mislead before any model is chosen. */
export function planWarnings(cases: Case[], plan: Plan): Warning[] {
  const [asked, { split }] = [new Set(plan.cases), plan.settings];
  const unasked = cases.filter((each) => !asked.has(each) && (!split || each.split === split));
  const filtered = `Left out, because no set offers the expected tool: ${counted(unasked.length, "case")} (${someIds(unasked)}).`;
  return [
    ...(unasked.length ? [{ code: "cases-filtered", message: filtered }] : []),
    ...quotedNames(plan),
    ...promptsInDescriptions(plan),
    ...loneTools(plan),
    ...unknownArguments(plan),
  ];
}

/** Equal for two sets that a model cannot tell apart in this view. */
function signature({ blocks }: Plan, set: string, view: View, ignoresInstructions = false): string {
  const offers = blocks
    .filter((block) => block.set === set && block.order === 0)
    .map((block) => offerOf(ignoresInstructions ? { ...block, instructions: undefined } : block, view));
  return sha256(offers.map((offer) => sha256(JSON.stringify(offer))).join());
}

/** Sets that this model's view shows alike: comparing them is an A/A test. */
export function sameSurfaceWarnings(plan: Plan, model: string, view: View, ignoresInstructions = false): Warning[] {
  const sets = plan.sets
    .filter(({ name }) => name !== CONTROL_SET)
    .map(({ name }) => ({ name, shown: signature(plan, name, view, ignoresInstructions) }));
  return sets.flatMap(({ name: set, shown }, index): Warning[] => {
    const twin = sets.slice(0, index).find((other) => other.shown === shown)?.name;
    if (twin === undefined) return [];
    if (signature(plan, set, view) !== signature(plan, twin, view)) {
      const message = `To ${model}, the sets "${twin}" and "${set}" are alike: it does not read the server's instructions. Use a language model.`;
      return [{ code: "hidden-by-view", message, model, set }];
    }
    const better = VIEWS.findLast((each) => signature(plan, set, each) !== signature(plan, twin, each));
    const marksOf = (name: string): string =>
      JSON.stringify(
        plan.sets.find((each) => each.name === name)?.tools.map(({ definition }) => searchMarks(definition)),
      );
    // Only a host reads those, and no view would show them.
    if (better === undefined && marksOf(set) !== marksOf(twin)) return [];
    if (better === undefined) {
      const message = `The sets "${twin}" and "${set}" show a model identical surfaces, so comparing them tests nothing.`;
      return [{ code: "identical-surfaces", message, set }];
    }
    const message =
      `The sets "${twin}" and "${set}" differ only in what the ${view} view hides from ${model}. ` +
      `Use "view: ${better}".`;
    return [{ code: "hidden-by-view", message, model, set }];
  });
}

/** What only the episodes show. `folders` are those that the tools can read. */
export function episodeWarnings(episodes: Episode[], folders: string[], spool: string | undefined): Warning[] {
  const answered = episodes.flatMap(({ calls }) => calls.filter((call) => call.outcome === "answered"));
  const warnings: Warning[] = [];
  if (answered.length > 0 && answered.every(({ items }) => items.length === 0)) {
    const message = `No item was read from any result, so nothing could be found. Say how under the suite's "items".`;
    warnings.push({ code: "no-items", message });
  }
  if (answered.length > 0 && spool && folders.some((folder) => isInside(folder, resolve(spool)))) {
    const message = "The tools can read the folder of reports, which holds the answers. Give --out a folder elsewhere.";
    warnings.push({ code: "reports-in-reach", message });
  }
  return warnings;
}

export function distinctWarnings(warnings: Warning[]): Warning[] {
  return [...new Map(warnings.map((warning) => [warning.message, warning])).values()];
}
