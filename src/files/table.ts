import { CsvError, parse } from "csv-parse/sync";
import { UserError } from "../base/errors.js";
import { quoteNames } from "../base/suggest.js";
import { withoutFence } from "./text.js";

const DELIMITERS = [",", ";", "\t", "|"];
/** How far down a file its header may be, below titles and notes. */
const HEADER_SEARCH_LINES = 50;
const ROWS_AT_ONCE = 2000;

export interface TableRow {
  /** Where the row begins in the file, from 1. */
  line: number;
  cells: string[];
}

/** A column's name, or its names with ours first. */
export type ColumnNames = string | readonly string[];

/** `rows` leaves out blank rows and repeats of the header. */
export interface Table<Rows = TableRow[]> {
  delimiter: string;
  /** The header's cells as written. */
  header: TableRow;
  rows: Rows;
  /** A reader of one column. It gives "" where a row is short or there is no such column. */
  column(name: string): (row: TableRow) => string;
}

/** Puts an apostrophe before text that a spreadsheet would run as a formula. `parseTable` takes it off again. */
export function guardFormula(text: string): string {
  return /^'*[=+\-@\t\r]/.test(text) ? `'${text}` : text;
}

function unguardFormula(cell: string): string {
  return cell[0] === "'" && /^'+[=+\-@\t\r]/.test(cell) ? cell.slice(1) : cell;
}

/** Says `true` in a row whose cells hold escapes such as `\u001b`. In any other row, that is plain text. */
export const ESCAPED_COLUMN = "x-escaped";

function unescaped(cell: string): string {
  return cell.replace(/\\u([\da-f]{4})/g, (_escape, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

/** Column names match whatever their case, spaces, hyphens and underscores. */
export function columnKey(name: string): string {
  return name.toLowerCase().replace(/[\s_-]+|^[#']+|[:*]+$/g, "");
}

/** The header is the first line that names every required column, and the delimiter is what makes it do so. */
function findHeader(
  text: string,
  file: string,
  required: readonly ColumnNames[],
): { skipped: string[]; delimiter: string } {
  const lines = text.split("\n", HEADER_SEARCH_LINES);
  const declared = /^"?sep=(.)/i.exec(text)?.[1];
  const columns = required.map((names) => [names].flat());
  const ours = columns.map(([name = ""]) => name);
  const candidates = lines.flatMap((line, index) =>
    (declared ? [declared] : DELIMITERS).map((delimiter) => {
      const cells = line.split(delimiter).flatMap((cell) => cell.replaceAll('"', "").trim() || []);
      const keys = new Set(cells.map(columnKey));
      const lacks = (name: string): boolean => !keys.has(columnKey(name));
      const missing = columns.filter((names) => names.every(lacks));
      // A title can be a column's name by itself, so a line of several cells comes first; then one with our names.
      const cost = missing.length * 4 + (cells.length > 1 ? 0 : 2) + (ours.slice(0, 1).some(lacks) ? 1 : 0);
      return { index, delimiter, cells, missing, cost };
    }),
  );
  const best = candidates.reduce((a, b) => (b.cost < a.cost ? b : a));
  if (best.missing.length === 0) return { skipped: lines.slice(0, best.index), delimiter: best.delimiter };

  const remedy = `The header row must name the column${ours.length > 1 ? "s" : ""} ${ours.join(", ")}.`;
  if (text.startsWith("PK\x03\x04")) throw new UserError("this is a workbook. Save it as CSV.", { place: { file } });
  if (!text.trim()) throw new UserError(`the file is empty. ${remedy}`, { place: { file } });
  const fault = best.missing.length === required.length ? "no header row" : `no column "${best.missing[0]?.[0]}"`;
  throw new UserError(`there is ${fault}. ${remedy} This row has ${quoteNames(best.cells)}.`, {
    place: { file, line: best.index + 1 },
  });
}

function* readRows(text: string, delimiter: string, firstLine: number, file: string): Generator<TableRow> {
  const options = { delimiter, record_delimiter: "\n", trim: true, relax_quotes: true, relax_column_count: true };
  let [rest, line] = [Buffer.from(text), firstLine];
  try {
    // A batch at a time, so that a large file is never held as cells.
    while (rest.length > 0) {
      // Asking the parser for each row's position is slow, so lines are counted here.
      let end = 0;
      for (const cells of parse(rest, { ...options, to: ROWS_AT_ONCE })) {
        yield { line, cells };
        const lines = cells.reduce(
          (count, cell) => (cell.includes("\n") ? count + cell.split("\n").length - 1 : count),
          1,
        );
        line += lines;
        for (let passed = 0; passed < lines; passed++) end = rest.indexOf(10, end) + 1 || rest.length;
      }
      rest = rest.subarray(end || rest.length);
    }
  } catch (cause) {
    if (!(cause instanceof CsvError)) throw cause;
    // The parser's own line is where it gave up, which for an open quote is the end of the file.
    line += rest.subarray(0, Number(cause.bytes)).toString().split("\n").length - 1;
    const remedy = 'Put the whole cell in double quotes, and write each quote inside it as "".';
    throw new UserError(`a quote is out of place or never closed. ${remedy}`, { place: { file, line }, cause });
  }
}

function* bodyRows(rows: Iterable<TableRow>, header: TableRow, delimiter: string, file: string): Generator<TableRow> {
  const width = header.cells.length;
  const markAt = header.cells.map(columnKey).indexOf(columnKey(ESCAPED_COLUMN));
  for (const { line, cells } of rows) {
    if (!cells.some(Boolean) || header.cells.every((cell, index) => cell === cells[index])) continue;
    if (cells.length > width && cells.slice(width).some(Boolean)) {
      const remedy = `Put double quotes around a cell that holds ${JSON.stringify(delimiter)}.`;
      throw new UserError(`this row has ${cells.length} cells, and the header ${width}. ${remedy}`, {
        place: { file, line },
      });
    }
    const texts = cells.map(unguardFormula);
    yield { line, cells: markAt >= 0 && /^true$/i.test(cells[markAt] ?? "") ? texts.map(unescaped) : texts };
  }
}

/**
 * Reads CSV as people save it: with commas, semicolons, tabs or bars, a `sep=` line, titles above the header, blank
 * rows, and spaces around cells. The text comes from `readText`. The rows can be gone through once.
 */
export function scanTable(written: string, file: string, required: readonly ColumnNames[]): Table<Iterable<TableRow>> {
  const text = withoutFence(written);
  const { skipped, delimiter } = findHeader(text, file, required);
  const body = text.slice(skipped.reduce((offset, line) => offset + line.length + 1, 0));
  const all = readRows(body, delimiter, skipped.length + 1, file);
  const header: TableRow = all.next().value;
  const keys = header.cells.map(columnKey);
  const rows = bodyRows(all, header, delimiter, file);
  return {
    delimiter,
    header,
    rows,
    column(name) {
      const index = keys.indexOf(columnKey(name));
      if (index !== keys.lastIndexOf(columnKey(name))) {
        throw new UserError(`two columns are named "${name}". Rename one.`, { place: { file, line: header.line } });
      }
      return index < 0 ? () => "" : (row) => row.cells[index] ?? "";
    },
  };
}

/** `scanTable`, with the rows as a list. */
export function parseTable(text: string, file: string, required: readonly ColumnNames[]): Table {
  const table = scanTable(text, file, required);
  return { ...table, rows: [...table.rows] };
}
