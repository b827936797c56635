// `explain` for a terminal, and the words that its HTML shares.

import { groupBy } from "../base/tally.js";
import type { RunCase } from "../bench/results.js";
import type { Explanation, SentenceEffect } from "../improve/explain.js";
import { ORIGINAL } from "../surface/set.js";
import { oneLine, shorten } from "../text/escape.js";
import { counted, listed, NO_VALUE, signedPoints } from "../text/format.js";
import { folded } from "../text/tables.js";
import { joined, lines, type TextOptions, warningLines } from "./text.js";

const CASES_SHOWN = 2;

export const CAVEATS =
  "A cheap judge sees only routing, so a sentence with no effect may still be an instruction that matters. " +
  "Two sentences that say the same hide each other, and a case or two may be luck.";
export const NOTHING_EXPLAINED = "There is no finding to start from. Name a tool with --tool.";

export function methodOf({ suite, model, metric, scored }: Explanation): string {
  return `${suite}: each sentence's effect, in points of ${metric} on ${counted(scored, "case")} with ${model}.`;
}

export function placeOf(set: string, file: string | undefined): string {
  return `in "${set}"${file ? ` (${set === ORIGINAL ? "try new text in" : "edit"} ${file})` : ""}`;
}

export interface Move {
  verb: "earns" | "steals" | "loses";
  cases: RunCase[];
}

export interface ExplainedSentence extends SentenceEffect {
  points: string;
  moves: Move[];
  /** As in "earns 3 cases and steals 1 case; 12 tokens". */
  account: string;
}

export function explainedTools(
  explanation: Explanation,
): (Explanation["tools"][number] & { sentences: ExplainedSentence[] })[] {
  const cases = new Map(explanation.cases.map((each) => [each.id, each]));
  const explain = (sentence: SentenceEffect): ExplainedSentence => {
    const { effect, gained, lost, tokens } = sentence;
    const stolen = new Set(sentence.stolen);
    const ids = [
      ["earns", gained],
      ["steals", [...stolen]],
      ["loses", lost.filter((id) => !stolen.has(id))],
    ] as const;
    const moves = ids.flatMap(([verb, some]) =>
      some.length ? { verb, cases: some.map((id) => cases.get(id) as RunCase) } : [],
    );
    const told = listed(moves.map(({ verb, cases: some }) => `${verb} ${counted(some.length, "case")}`));
    const account = `${told || (effect === null ? "not scored" : "moves no case")}; ${counted(tokens, "token")}`;
    return { ...sentence, moves, account, points: effect === null ? NO_VALUE : signedPoints(effect) };
  };
  const keyOf = ({ set, tool }: { set: string; tool: string }): string => JSON.stringify([set, tool]);
  const byTool = groupBy(explanation.sentences, keyOf);
  return explanation.tools.map((tool) => ({ ...tool, sentences: (byTool.get(keyOf(tool)) ?? []).map(explain) }));
}

/** The sentence that costs most, if any costs anything. */
export function worstSentence({ sentences }: Explanation): string | undefined {
  const [worst] = sentences
    .filter(({ effect, lost }) => (effect ?? 0) < 0 && lost.length)
    .sort((a, b) => (a.effect ?? 0) - (b.effect ?? 0));
  if (!worst)
    return sentences.length ? "Taking out any one of the sentences that were scored gains nothing." : undefined;
  const { tool, set, text, effect } = worst;
  return `The costliest sentence is in ${tool}, in "${set}", at ${signedPoints(effect ?? 0)} points: "${shorten(oneLine(text), 200)}"`;
}

export function renderExplanationText(explanation: Explanation, options: TextOptions = {}): string {
  const { verbose, width } = options;
  const indent = " ".repeat(8);
  const drawMove = ({ verb, cases }: Move, tool: string): string[] =>
    cases.slice(0, verbose ? undefined : CASES_SHOWN).map(({ prompt, expected = [] }) => {
      const owner =
        expected.length && !expected.includes(tool)
          ? ` ${verb === "steals" ? "from" : "for"} ${listed(expected, 2)}`
          : "";
      return folded(`${verb} "${shorten(oneLine(prompt), verbose ? 300 : 100)}"${owner}`, width, `${indent}- `);
    });
  const drawSentence = ({ points, text, account, moves, tool }: ExplainedSentence): string =>
    [
      folded(`${shorten(text, 600)} [${account}]`, width, `${points.padStart(6)}  `),
      ...moves.flatMap((move) => drawMove(move, tool)),
    ].join("");
  const tools = explainedTools(explanation).map(
    ({ tool, set, file, sentences }) =>
      folded(`${tool}, ${placeOf(set, file)}`, width) +
      (sentences.map(drawSentence).join("") || folded("It has no description.", width, indent)),
  );
  const warnings = warningLines(explanation, options);
  if (tools.length === 0) return joined([lines([NOTHING_EXPLAINED], options), warnings]);
  const headlines = lines([worstSentence(explanation), methodOf(explanation)], options);
  return joined([headlines, warnings, ...tools, lines([CAVEATS], options)]);
}
