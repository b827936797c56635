import { faultAsText } from "../../report/findings.js";
import { diffWords, WHITE_SPACE_ONLY, type WordSpan } from "../../report/word-diff.js";
import { oneLine } from "../../text/escape.js";
import { terminalTable } from "../../text/tables.js";
import { CHANGE_CLASSES, type SurfaceChange, type SurfaceDiff } from "./change.js";
import { EFFECT_LAYOUT, effectFindings, effectRows, type MeasuredEffect, NOTHING_COMPARED } from "./effect.js";
import { HEADINGS, headline, messageWithCost, placeOf } from "./phrases.js";

export interface DiffTextOptions {
  effect?: MeasuredEffect;
  color?: boolean;
}

/** The marks of `git diff --word-diff`. */
const MARKS = { removed: { open: "[-", close: "-]", ansi: 31 }, added: { open: "{+", close: "+}", ansi: 32 } };

function formatSpan({ kind, text }: WordSpan, color: boolean): string {
  if (kind === "same") return oneLine(text);
  const { open, close, ansi } = MARKS[kind];
  const marked = `${open}${oneLine(text)}${close}`;
  return color ? `\x1b[${ansi}m${marked}\x1b[39m` : marked;
}

function formatChange(change: SurfaceChange, color: boolean): string {
  const line = `  ${oneLine(`${placeOf(change)}: ${messageWithCost(change)}`)}\n`;
  const { text } = change;
  if (!text || text.before === text.after) return line;
  const words = diffWords(text.before, text.after).map((span) => formatSpan(span, color));
  return `${line}    ${words.join(" ") || WHITE_SPACE_ONLY}\n`;
}

function formatEffect(effect: MeasuredEffect): string {
  const table = effect.comparisons.length ? terminalTable(effectRows(effect), EFFECT_LAYOUT) : `${NOTHING_COMPARED}\n`;
  const warnings = effect.warnings.map((warning) => `Warning: ${oneLine(warning)}\n`);
  const unreliable = (effect.unreliable ?? []).map((sentence) => `${oneLine(sentence)}\n`);
  const { title, faults, several } = effectFindings(effect);
  const fixes = faults.map((fault, index) => faultAsText(fault, index, several));
  const indented = (heading: string, parts: string[]): string =>
    `${heading}\n${parts.join("").replace(/^(?=.)/gm, "  ")}`;
  return (
    indented("Measured effect", [...unreliable, table, ...warnings]) +
    (fixes.length ? `\n${indented(title, fixes)}` : "")
  );
}

export function formatDiffText(diff: SurfaceDiff, { effect, color = false }: DiffTextOptions = {}): string {
  const sections = CHANGE_CLASSES.filter((each) => diff.counts[each] > 0).map((each) => {
    const lines = diff.changes.filter((change) => change.class === each).map((change) => formatChange(change, color));
    return `${HEADINGS[each]}\n${lines.join("")}`;
  });
  return [...sections, ...(effect ? [formatEffect(effect)] : []), `${headline(diff)}\n`].join("\n");
}
