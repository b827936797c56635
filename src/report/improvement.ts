// What `cases`, `tune` and `trim` print, and any command that waits for an agent.

import { dirname } from "node:path";
import { groupBy, tally } from "../base/tally.js";
import { shellWord } from "../files/terminal.js";
import type { Drafting } from "../improve/draft-cases.js";
import type { Trimming } from "../improve/trim.js";
import type { Attempt, Tuning } from "../improve/tune.js";
import type { Improvement } from "../improve/workbench.js";
import type { Waiting } from "../judges/sheets/waiting.js";
import { decidingComparisons } from "../score/summary.js";
import { oneLine, shorten } from "../text/escape.js";
import { boundInPoints, counted, listed, percent, signedPoints, whole } from "../text/format.js";
import { joined, lines, resultBlocks, type TextOptions, warningLines } from "./text.js";

/** `shortcut` says how to have a model do it at once. */
export function renderWaiting({ brief, sheets }: Waiting, shortcut: string, layout: TextOptions): string {
  const isTask = sheets[0]?.file === brief;
  const lead = isTask ? "" : `Answers are missing for ${counted(sheets.length, "sheet")}. `;
  const work = isTask
    ? `It writes ${sheets[0]?.answer}. Then`
    : "When it has had each one answered in a fresh context,";
  const next = `${work} run this command again. To have a model do it at once, give ${shortcut}.`;
  return `${lines([`${lead}Tell your coding agent, in a new session:`], layout)}  Follow ${oneLine(brief)}\n${lines([next], layout)}`;
}

const DROPPED: Record<Drafting["dropped"][number]["reason"], string> = {
  repeat: "repeating another case",
  "quotes-name": "quoting a tool's name",
  "unknown-tool": "expecting no tool that is offered",
  "unknown-parameter": "expecting an argument that the tool lacks",
  "no-request": "being no request",
};

export function renderDrafting(drafting: Drafting, layout: TextOptions): string {
  const { file, taken, added, unwritten, dropped, uncovered } = drafting;
  const groups = counted(new Set(added.map(({ group }) => group)).size, "group");
  const headline = added.length
    ? `Added ${counted(added.length, "model-labelled case")} in ${groups} to ${file}. Check their labels, and remove what is wrong.`
    : `Nothing was added to ${file}.`;
  const reasons = [...groupBy(dropped, ({ reason }) => DROPPED[reason])].map(([reason, some]) => {
    const shown = layout.verbose ? some : some.slice(0, 3);
    const examples = shown.map(({ prompt, place }) => `"${shorten(prompt, 100)}"${place ? ` (${place})` : ""}`);
    return (
      lines([`Dropped ${whole(some.length)} for ${reason}${shown.length < some.length ? ", such as" : ""}:`], layout) +
      lines(examples, layout, "  - ")
    );
  });
  const gaps = uncovered.length > 0 && lines([`No case expects ${listed(uncovered, 10)}.`], layout);
  const moved = taken && `The answer is now ${taken}, so that it is not taken in twice.`;
  const drafts = unwritten?.map(({ prompt, expected }) => `${expected.join("|")}: ${prompt}`);
  const lost = drafts && lines([`Drafted ${counted(drafts.length, "case")}:`], layout) + lines(drafts, layout, "  - ");
  return joined([lost, lines([headline, moved], layout), reasons.join(""), gaps, warningLines(drafting, layout)]);
}

function trainingSentence({ training: { cases, before, after }, metric }: Improvement): string {
  return `On the ${counted(cases, "training case")}, ${metric} went from ${percent(before)} to ${percent(after)}, which flatters the result.`;
}

function nextStep({ folder, set }: Improvement, advice: string, layout: TextOptions): string {
  if (folder === undefined) return "";
  const flags = ["--descriptions", dirname(folder), "--description-set", set].map((word) => shellWord(word)).join(" ");
  return `${lines([`The set is in ${folder}. ${advice}`], layout)}  ${oneLine(`tooltrial serve ${flags} -- <your server's command>`)}\n`;
}

const OUTCOMES: Record<NonNullable<Attempt["rule"]> | Exclude<Attempt["outcome"], "rejected">, string> = {
  kept: "kept",
  "no-gain": "with no gain",
  replaced: "bettered by another",
  failed: "failed",
  empty: "empty",
  "echoes-task": "repeating the task",
  "quotes-case": "quoting a case",
  boasts: "boasting",
  "unknown-name": "naming what does not exist",
  "host-limit": "past a host's limit",
  "token-budget": "past the token budget",
  "takes-requests": "taking other tools' requests",
};

export function renderTuning(tuning: Tuning, layout: TextOptions): string {
  const { attempts, summary, baseline } = tuning;
  const counts = tally(attempts.map(({ rule, outcome }) => OUTCOMES[rule ?? (outcome as "kept")])).ranked();
  const outcomes = counts.map(([what, count]) => `${whole(count)} ${what}`);
  const tried = `Tried ${counted(attempts.length, "rewrite")}: ${listed(outcomes, 12)}.`;
  const shown = attempts.filter(({ outcome }) => layout.verbose || outcome === "kept");
  const rewrites = shown.map(({ tool, text, gain, outcome, reason }) => {
    const lead = `${tool}${gain === undefined ? "" : ` (${signedPoints(gain)})`}: ${outcome === "kept" ? "" : `${reason} `}`;
    return lead + (layout.verbose ? text : shorten(oneLine(text), 240));
  });
  const listing = lines(rewrites, layout, "- ");
  if (!summary) {
    const anew = tuning.writer ? "" : " For a new brief, remove the answer's file and run this again.";
    const why = attempts.length ? tried + anew : "No training case goes wrong, so there was nothing to rewrite.";
    const headline = `No change is better than "${baseline}". No set was written, and the test split was not scored.`;
    return joined([lines([headline, why], layout) + listing, warningLines(tuning, layout)]);
  }
  const verdicts = decidingComparisons(summary).map(({ verdict }) => verdict);
  const advice = verdicts.every((verdict) => verdict === "better")
    ? "Read it, and then move its text into your source, or serve it:"
    : verdicts.includes("worse")
      ? `It is worse, so keep "${baseline}". If you try it all the same:`
      : `It is not shown to be better, so keeping "${baseline}" is a good answer. Read it before you serve it:`;
  return joined([
    ...resultBlocks(summary, layout),
    warningLines(tuning, layout),
    lines([tried, trainingSentence(tuning)], layout) + listing,
    nextStep(tuning, advice, layout),
  ]);
}

export function renderTrimming(trimming: Trimming, layout: TextOptions): string {
  const { summary, text, cuts, spared, model } = trimming;
  const { before, after } = trimming.surfaceTokens;
  const unseen = text.parameters
    ? ""
    : ` ${model} is shown no schemas, so parameters' text was left alone. --view full lets it go too.`;
  const warnings = warningLines(trimming, layout);
  if (!summary) return joined([lines([`Nothing could be cut, so no set was written.${unseen}`], layout), warnings]);
  const losses = decidingComparisons(summary).map((each) => `${boundInPoints(each.maxLoss)} points with ${each.model}`);
  const headline =
    `Cut ${percent(1 - text.after / text.before, 0)} of the tokens of ${text.parameters ? "descriptions and parameters' text" : "the descriptions"}. That saves ` +
    `${whole(before - after)} of the whole surface's ${counted(before, "token")} (${percent(1 - after / before, 0)}), for a loss of at most ${listed(losses)} (95%).${unseen}`;
  const alike = groupBy(cuts, ({ parameter, text: words }) => JSON.stringify([parameter, words]));
  const listing = [...alike.values()].map((same) => {
    const [{ parameter, text: words, instruction }] = same as [Trimming["cuts"][number]];
    const where = listed([...new Set(same.flatMap(({ tools }) => tools))], layout.verbose ? Infinity : 3);
    const cut = `${where}${parameter ? `, parameter "${parameter}"` : ""}: ${words}`;
    return lines([cut], layout, instruction ? "! " : "- ");
  });
  const title =
    `${counted(cuts.length, "cut")}, with ${whole(spared)} more spared for training cases. Read them all: a judge of routing cannot tell ` +
    'that an instruction matters, and a warning is known only by its English words. "!" marks cuts that read like an instruction.';
  return joined([
    lines([headline], layout),
    ...resultBlocks(summary, layout),
    warnings,
    lines([title], layout) + listing.join(""),
    nextStep(trimming, "Put back what matters, and then serve it:", layout),
  ]);
}
