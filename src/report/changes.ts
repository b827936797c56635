// The requests that a set broke or mended, for a terminal and for Markdown, and the words that the HTML shares with them.

import { groupBy, tally } from "../base/tally.js";
import { WITHHELD } from "../bench/results.js";
import { isReal } from "../judges/judge.js";
import { choiceInWords } from "../score/advice.js";
import { toolsConcerned } from "../score/changes.js";
import { type MovedCase, OUTCOMES, type Rewording, type Summary } from "../score/summary.js";
import { escapeMarkdown, markdownCode, oneLine, shorten } from "../text/escape.js";
import { counted, listed, whole } from "../text/format.js";
import { folded, markdownTable, terminalTable } from "../text/tables.js";
import type { Rows } from "./rows.js";
import { wordsAsMarkdown } from "./word-diff.js";

export const CHANGES_TITLE = "What changed";
const MARKDOWN_REQUESTS = 50;
const MARKDOWN_TEXTS = 12;
const TERMINAL_REQUESTS = 8;
const MOST_SETS = 5;

/** Requests of one arm that concern the same reworded texts. */
export interface ChangeGroup {
  set: string;
  model: string;
  moved: MovedCase[];
  texts: Rewording[];
}

/** The groups that hold the worst outcomes come first. */
export function changeGroups({ moved = [], reworded = [] }: Summary): ChangeGroup[] {
  const texts = groupBy(reworded, ({ set, tool }) => JSON.stringify([set, tool]));
  const textsOf = (set: string, tool?: string): Rewording[] => texts.get(JSON.stringify([set, tool])) ?? [];
  const editedFor = (each: MovedCase): string[] =>
    toolsConcerned(each).filter((tool) => textsOf(each.set, tool).length);
  const groups = groupBy(moved, (each) => JSON.stringify([each.model, each.set, editedFor(each)]));
  return [...groups.values()].map((some) => {
    const [first] = some as [MovedCase];
    const { set, model } = first;
    return { set, model, moved: some, texts: [...editedFor(first), undefined].flatMap((tool) => textsOf(set, tool)) };
  });
}

/** A cheap judge moves many requests and says little by it, so its verdict comes first. */
export function opensWithChanges({ moved = [], models }: Summary): boolean {
  return moved.length > 0 && models.some(({ kind }) => isReal(kind));
}

function outcomesOf(moved: readonly MovedCase[]): string {
  const counts = tally(moved.map(({ outcome }) => outcome));
  const parts = OUTCOMES.filter((outcome) => counts.of(outcome)).map((outcome, at) =>
    [at ? whole(counts.of(outcome)) : counted(counts.of(outcome), "request"), outcome].join(" "),
  );
  return listed(parts);
}

export function groupTitle({ set, model, moved }: ChangeGroup): string {
  return `${outcomesOf(moved)} ${shorten(`in "${set}", with ${model}`, 200)}`;
}

/** What the list cannot hold, and so must not seem to deny. */
function unlisted({ withheld, split, broken, leftOut, baseline }: Summary): string[] {
  const hidden = broken.filter((each) => each.case === WITHHELD).length;
  return [
    (withheld || split) && "Only training requests are listed.",
    hidden && `${counted(hidden, "test request")} broke too.`,
    ...leftOut
      .filter(({ set }) => set !== baseline)
      .slice(0, MOST_SETS)
      .map(({ set, cases }) => `"${shorten(set, 80)}" lacks the tools for ${counted(cases.length, "request")}.`),
  ].filter((sentence) => typeof sentence === "string");
}

export function changesLead(summary: Summary): string {
  const { moved = [], baseline } = summary;
  const lead = moved.length
    ? `Each request that clearly changed its tool from "${baseline}". A broken one was always right, and is now always wrong.`
    : `No request clearly changed its tool from "${baseline}".`;
  return [lead, ...unlisted(summary)].join(" ");
}

export function labelOf({ tool = "the instructions", part }: Rewording): string {
  return shorten(part ? `${tool}, ${part}` : tool, 150);
}

/** What a request went to before and after, and why. */
export function describeMove({ was, now, why = "", search }: MovedCase): { was: string; now: string; reason: string } {
  const shown = (tool: string): string => shorten(search && !tool ? "not found" : choiceInWords(tool), 64);
  const reason = search
    ? `It searched for "${search.query}", and got ${listed(search.returned, 3) || "nothing"}.`
    : why;
  return { was: shown(was), now: shown(now), reason: shorten(oneLine(reason), 300) };
}

/** A column that no request fills is left out. */
export function movedRows(moved: readonly MovedCase[], namesModel = false): Rows {
  const header = ["", "request", "was", "now", "runner-up", "its reason"];
  const body = moved.map((each) => {
    const { outcome, model, prompt, case: id, second } = each;
    const { was, now, reason } = describeMove(each);
    const request = (namesModel ? `${shorten(model, 40)}: ` : "") + shorten(oneLine(prompt || id), 150);
    return [outcome, request, was, now, second ? shorten(choiceInWords(second), 64) : "", reason];
  });
  const isFilled = header.map((_, column) => body.some((row) => row[column]));
  return { rows: [header, ...body].map((row) => row.filter((_, column) => isFilled[column])), left: header.length };
}

/** Blocks for `report.md`. A text that concerns several groups is shown once. */
export function changesAsMarkdown(summary: Summary): string[] {
  if (!summary.moved) return [];
  const unshown = new Set(summary.reworded);
  const rest = summary.moved.length - MARKDOWN_REQUESTS;
  const first = new Set(summary.moved.slice(0, MARKDOWN_REQUESTS));
  const groups = changeGroups(summary).flatMap((group) => {
    const shown = group.moved.filter((each) => first.has(each));
    if (shown.length === 0) return [];
    const fresh = group.texts.filter((text) => unshown.delete(text));
    const quotes = fresh
      .slice(0, MARKDOWN_TEXTS)
      .map((text) => `> ${markdownCode(labelOf(text))}: ${wordsAsMarkdown(text.before, text.after)}\n`);
    if (fresh.length > quotes.length)
      quotes.push(`> ${counted(fresh.length - quotes.length, "more text")} in report.html.\n`);
    const table = movedRows(shown);
    return [`### ${escapeMarkdown(groupTitle(group))}\n`, markdownTable(table.rows, table), quotes.join(">\n")];
  });
  const lead = changesLead(summary) + (rest > 0 ? ` summary.json has ${whole(rest)} more.` : "");
  return [`## ${CHANGES_TITLE}\n`, `${escapeMarkdown(lead)}\n`, ...groups];
}

/** The first few, without the reasons and the wording, which the findings give. */
export function changesAsText(summary: Summary, width = 120): string {
  const { moved = [] } = summary;
  const shown = moved.slice(0, TERMINAL_REQUESTS);
  const arm = summary.models.length > 1 ? (["set", "model"] as const) : (["set"] as const);
  const cells = shown.map((each) => {
    const { was, now } = describeMove(each);
    return [each.outcome, ...arm.map((key) => shorten(each[key], 24)), was, now];
  });
  const header = ["", ...arm, "was", "now"];
  const used = terminalTable([header, ...cells], { left: 0 }).indexOf("\n");
  const room = Math.max(20, width - used - 3);
  const rows = shown.map(({ prompt, case: id }, at) => [...(cells[at] ?? []), shorten(oneLine(prompt || id), room)]);
  const table = terminalTable([[...header, "request"], ...rows], { left: header.length + 1 });
  const notes = [
    ...(moved.length > shown.length ? ["The report has more, and summary.json all."] : []),
    ...unlisted(summary),
  ];
  return `${CHANGES_TITLE}: ${outcomesOf(moved)}\n${table}${notes.length ? folded(notes.join(" "), width) : ""}`;
}
