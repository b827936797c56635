import { movedRows } from "../../report/changes.js";
import { faultAsMarkdown } from "../../report/findings.js";
import { wordsAsMarkdown } from "../../report/word-diff.js";
import { escapeMarkdown, markdownBlock, markdownCode, shorten } from "../../text/escape.js";
import { counted } from "../../text/format.js";
import { markdownTable } from "../../text/tables.js";
import type { LintFinding } from "../lint/finding.js";
import { CHANGE_CLASSES, type SurfaceChange, type SurfaceDiff } from "./change.js";
import { EFFECT_LAYOUT, effectFindings, effectRows, type MeasuredEffect, NOTHING_COMPARED } from "./effect.js";
import { HEADINGS, headline, messageWithCost, placeOf, removedSentences } from "./phrases.js";

/** GitHub refuses a comment of over 65,536 characters. The rest is left for whoever posts it. */
const COMMENT_BYTES = 60_000;

const MAX_EFFECT_ROWS = 30;
const MAX_WARNINGS = 8;
const MAX_REMOVED = 20;
const CLOSING_BYTES = 400;

export interface DiffMarkdownOptions {
  effect?: MeasuredEffect;
  maxBytes?: number;
  /** The server's, for the heading. */
  name?: string;
  /** Plain sentences to show under the headline. */
  notes?: string[];
  /** Where answers are missing: the command that asks for them. */
  command?: string;
  /** About the new surface, the most pressing first. */
  lint?: LintFinding[];
}

function formatLine(change: SurfaceChange): string {
  return `- ${markdownCode(shorten(placeOf(change), 300))}: ${escapeMarkdown(shorten(messageWithCost(change), 800))}\n`;
}

function formatQuote({ text }: SurfaceChange): string {
  if (!text || text.before === text.after) return "";
  return `  > ${wordsAsMarkdown(text.before, text.after)}\n`;
}

function formatMoved({ effect, command }: DiffMarkdownOptions, room: number): string[] {
  const { moved, limits = "" } = effect ?? {};
  if (command) {
    const advice =
      "Run this, have your coding agent follow the brief, and run it again. Then commit the folder of answers.";
    return ["### Answers are missing", advice, markdownBlock(shorten(command, 1000), "sh")];
  }
  if (!moved) return [];
  if (moved.length === 0) return ["### No request changed tool", escapeMarkdown(limits)];
  const several = new Set(moved.map(({ model }) => model)).size > 1;
  const { rows, left } = movedRows(moved.slice(0, MAX_EFFECT_ROWS), several);
  const table = (count: number): string => markdownTable(rows.slice(0, count + 1), { left });
  let shown = rows.length - 1;
  while (shown > 1 && Buffer.byteLength(table(shown)) > room) shown--;
  const rest = shown < moved.length ? `summary.json has ${moved.length - shown} more. ` : "";
  return [
    `### ${counted(moved.length, "request")} changed tool`,
    table(shown).trimEnd(),
    escapeMarkdown(rest + limits),
  ];
}

function formatRemoved({ changes }: SurfaceDiff, room: number): string[] {
  const removed = removedSentences(changes);
  let used = 0;
  const lines = removed
    .slice(0, MAX_REMOVED)
    .map(({ place, text }) => `- ${markdownCode(shorten(place, 100))}: ${escapeMarkdown(shorten(text, 300))}`)
    .filter((line) => {
      used += Buffer.byteLength(line);
      return used <= room;
    });
  const rest = removed.length > lines.length ? [`${removed.length - lines.length} more are marked under Wording.`] : [];
  return lines.length ? ["### Removed sentences", lines.join("\n"), ...rest] : [];
}

function formatEffect(effect: MeasuredEffect): string {
  const { comparisons, warnings, unreliable = [] } = effect;
  const rows = effectRows(effect).map((row) => row.map((cell) => shorten(cell, 60)));
  const hidden = Math.max(0, comparisons.length - MAX_EFFECT_ROWS) + Math.max(0, warnings.length - MAX_WARNINGS);
  return [
    "\n### Measured effect\n",
    ...unreliable.slice(0, MAX_WARNINGS).map((sentence) => `**${escapeMarkdown(shorten(sentence, 400))}**\n`),
    comparisons.length ? markdownTable(rows.slice(0, MAX_EFFECT_ROWS + 1), EFFECT_LAYOUT) : `${NOTHING_COMPARED}\n`,
    ...warnings.slice(0, MAX_WARNINGS).map((warning) => `Warning: ${escapeMarkdown(shorten(warning, 400))}\n`),
    ...(hidden ? [`The benchmark's report has ${hidden} more rows and warnings.\n`] : []),
  ].join("\n");
}

/** Findings and lint, in no more than `room` bytes. */
function formatAdvice({ effect, lint = [] }: DiffMarkdownOptions, room: number): string {
  const found = effect && effectFindings(effect);
  const fixes = found?.faults.map((fault, index) => `\n${faultAsMarkdown(fault, index, found.several)}`) ?? [];
  const problems = lint.slice(0, MAX_WARNINGS).map(({ rule, severity, place, message, fix }) => {
    const tool = place.tool ? `${markdownCode(shorten(place.tool, 100))}: ` : "";
    return `- ${tool}${escapeMarkdown(`${severity}: ${shorten(message, 300)} ${shorten(fix, 300)} [${rule}]`)}\n`;
  });
  const parts = [
    ...(fixes.length ? [`\n### ${found?.title}\n`, ...fixes] : []),
    ...(problems.length ? ["\n### Lint\n\n", ...problems] : []),
    ...(lint.length > problems.length ? [`\n\`tooltrial lint\` lists ${lint.length - problems.length} more.\n`] : []),
  ];
  let used = 0;
  const kept = parts.filter((part) => {
    used += Buffer.byteLength(part);
    return used <= room;
  });
  return kept.join("") + (kept.length < parts.length ? "\nMore advice is left out for length.\n" : "");
}

/** Markdown that fits a GitHub comment. When it would not, quoted wording goes first, and breaking changes last. */
export function formatDiffMarkdown(diff: SurfaceDiff, options: DiffMarkdownOptions = {}): string {
  const { effect, name, notes = [], maxBytes = COMMENT_BYTES } = options;
  const heading = name ? `## Tool surface of ${escapeMarkdown(shorten(name, 100))}` : "## Tool surface";
  const lead = [...formatMoved(options, maxBytes / 6), ...formatRemoved(diff, maxBytes / 8)].filter(Boolean);
  const paragraphs = [
    heading,
    ...(lead.length ? [...lead, "### Summary"] : []),
    headline(diff),
    ...notes.slice(0, MAX_WARNINGS).map((note) => escapeMarkdown(shorten(note, 600))),
  ];
  const opening = `${paragraphs.join("\n\n")}\n${effect ? formatEffect(effect) : ""}${formatAdvice(options, maxBytes / 3)}`;
  let room = maxBytes - Buffer.byteLength(opening) - CLOSING_BYTES;
  const fits = (text: string): boolean => {
    room -= Buffer.byteLength(text);
    return room >= 0;
  };
  const listed = diff.changes.filter((change) => fits(formatLine(change)));
  const quotes = new Map(listed.map((change) => [change, room > 0 ? formatQuote(change) : ""]));
  for (const [change, quote] of quotes) if (!fits(quote)) quotes.delete(change);

  const sections = CHANGE_CLASSES.map((each) => {
    const items = listed.filter((change) => change.class === each).map((c) => formatLine(c) + (quotes.get(c) ?? ""));
    return items.length ? `\n### ${HEADINGS[each]}\n\n${items.join("")}` : "";
  });
  const unlisted = diff.changes.length - listed.length;
  const unquoted = listed.filter((change) => change.text && !quotes.has(change)).length;
  const left = [unlisted && `${unlisted} changes`, unquoted && `the wording of ${unquoted} changes`].filter(Boolean);
  const closing = left.length ? `\nLeft out for length: ${left.join(" and ")}. \`tooltrial diff\` prints all.\n` : "";
  return opening + sections.join("") + closing;
}
