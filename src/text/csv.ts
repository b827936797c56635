import { stringify } from "csv-stringify/sync";
import { guardFormula } from "../files/table.js";
import { plainText } from "../files/terminal.js";

export type CsvCell = string | number | boolean | undefined;

export function hasControls(row: readonly CsvCell[]): boolean {
  return row.some((cell) => typeof cell === "string" && plainText(cell) !== cell);
}

/**
 * A row whose control characters `parseTable` will restore. `markAt` is the place of `ESCAPED_COLUMN`, which tells such a
 * row from one in which somebody typed `\u001b`.
 */
export function withEscapes(row: CsvCell[], markAt: number): CsvCell[] {
  if (markAt < 0 || !hasControls(row)) return row;
  const escaped = row.map((cell) => (typeof cell === "string" ? cell.replace(/\\(?=u)/g, "\\u005c") : cell));
  escaped[markAt] = true;
  return escaped;
}

/** CSV in which no text runs as a spreadsheet's formula, and control characters are escapes as in JSON. */
export function formatCsv(rows: readonly (readonly CsvCell[])[], delimiter = ","): string {
  return stringify(rows as CsvCell[][], {
    delimiter,
    cast: { string: (text) => guardFormula(plainText(text)), boolean: String },
    // Spaces at the edges survive only in quotes, and some spreadsheets split at semicolons or tabs.
    quoted_match: /^\s|\s$|[;\t]/,
  });
}
