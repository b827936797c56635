import type { Summary } from "../score/summary.js";
import { oneLine } from "../text/escape.js";
import { terminalTable } from "../text/tables.js";
import { armRows, behaviourRows, comparisonRows, hasBody } from "./rows.js";
import { controlSentences, findings, methodNotes, sizeSentence } from "./sentences.js";

/** For a terminal. The verdicts come last, where the eye lands. */
export function renderText(summary: Summary): string {
  const lines = (texts: string[], indent = ""): string => texts.map((text) => `${indent}${oneLine(text)}\n`).join("");
  const tables = [armRows(summary), comparisonRows(summary), behaviourRows(summary)].filter(hasBody);
  const verdicts = findings(summary).map(
    ({ claim, figure, details }) => lines([`${claim} ${figure}`]) + lines(details, "  "),
  );
  const blocks = [
    lines([`${summary.suite}: ${sizeSentence(summary)}`, ...methodNotes(summary)]),
    ...tables.map((table) => terminalTable(table.rows, table)),
    lines(summary.warnings.map(({ message }) => `Warning: ${message}`)),
    lines(controlSentences(summary)) + verdicts.join(""),
  ];
  return blocks.filter(Boolean).join("\n");
}
