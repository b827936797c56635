import { CsvError, parse } from "csv-parse/sync";
import { UserError } from "../base/errors.js";

const DELIMITERS = [",", ";", "\t", "|"];
/** How far down a file its header may be, below titles and notes. */
const HEADER_SEARCH_LINES = 50;

export interface TableRow {
  /** Where the row begins in the file, from 1. */
  line: number;
  cells: string[];
}

/** `rows` leaves out blank rows and repeats of the header. */
export interface Table<Rows = TableRow[]> {
  delimiter: string;
  /** The header's cells as written. */
  header: TableRow;
  rows: Rows;
  has(name: string): boolean;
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

/** Column names match whatever their case, spaces, hyphens and underscores. */
function columnKey(name: string): string {
  return name.toLowerCase().replace(/[\s_-]+|^[#']+|[:*]+$/g, "");
}

function keysOfLine(line: string, delimiter: string): string[] {
  return line.split(delimiter).map((cell) => columnKey(cell.replaceAll('"', "")));
}

/** The header is the first line that names every required column, and the delimiter is what makes it do so. */
function findHeader(text: string, file: string, required: readonly string[]): { skipped: string[]; delimiter: string } {
  const lines = text.split("\n", HEADER_SEARCH_LINES);
  const declared = /^"?sep=(.)/i.exec(text)?.[1];
  const candidates = lines.flatMap((line, index) =>
    (declared ? [declared] : DELIMITERS).map((delimiter) => {
      const keys = keysOfLine(line, delimiter);
      return { index, delimiter, keys, missing: required.filter((name) => !keys.includes(columnKey(name))) };
    }),
  );
  // A title can be a column's name by itself, so a line of several cells comes first.
  const cost = ({ missing, keys }: (typeof candidates)[number]): number =>
    missing.length * 2 + (keys.filter(Boolean).length > 1 ? 0 : 1);
  const best = candidates.reduce((a, b) => (cost(b) < cost(a) ? b : a));
  if (best.missing.length === 0) return { skipped: lines.slice(0, best.index), delimiter: best.delimiter };

  const remedy = `The header row must name the column${required.length > 1 ? "s" : ""} ${required.join(", ")}.`;
  if (text.startsWith("PK\x03\x04")) throw new UserError("this is a workbook. Save it as CSV.", { place: { file } });
  if (!text.trim()) throw new UserError(`the file is empty. ${remedy}`, { place: { file } });
  const fault = best.missing.length === required.length ? "no header row" : `no column "${best.missing[0]}"`;
  throw new UserError(`there is ${fault}. ${remedy}`, { place: { file, line: best.index + 1 } });
}

function* splitPlain(text: string, delimiter: string, firstLine: number): Generator<TableRow> {
  let line = firstLine;
  for (const row of text.split("\n")) yield { line: line++, cells: row.split(delimiter).map((cell) => cell.trim()) };
}

function* splitQuoted(text: string, delimiter: string, firstLine: number, file: string): Generator<TableRow> {
  let line = firstLine;
  try {
    const options = { delimiter, record_delimiter: "\n", trim: true, relax_quotes: true, relax_column_count: true };
    for (const cells of parse(text, options)) {
      yield { line, cells };
      line += cells.reduce((lines, cell) => (cell.includes("\n") ? lines + cell.split("\n").length - 1 : lines), 1);
    }
  } catch (cause) {
    if (!(cause instanceof CsvError)) throw cause;
    // The parser's own line is where it gave up, which for an open quote is the end of the file.
    line += Buffer.from(text).subarray(0, Number(cause.bytes)).toString().split("\n").length - 1;
    const remedy = 'Put the whole cell in double quotes, and write each quote inside it as "".';
    throw new UserError(`a quote is out of place or never closed. ${remedy}`, { place: { file, line }, cause });
  }
}

function* bodyRows(rows: Iterable<TableRow>, header: TableRow, delimiter: string, file: string): Generator<TableRow> {
  const width = header.cells.length;
  for (const { line, cells } of rows) {
    if (!cells.some(Boolean) || header.cells.every((cell, index) => cell === cells[index])) continue;
    if (cells.length > width && cells.slice(width).some(Boolean)) {
      const remedy = `Put double quotes around a cell that holds ${JSON.stringify(delimiter)}.`;
      throw new UserError(`this row has ${cells.length} cells, and the header ${width}. ${remedy}`, {
        place: { file, line },
      });
    }
    yield { line, cells: cells.map(unguardFormula) };
  }
}

/**
 * Reads CSV as people save it: with commas, semicolons, tabs or bars, a `sep=` line, titles above the header, blank
 * rows, and spaces around cells. `text` comes from `readText`. The rows can be gone through once.
 */
export function scanTable(text: string, file: string, required: readonly string[]): Table<Iterable<TableRow>> {
  const { skipped, delimiter } = findHeader(text, file, required);
  const body = text.slice(skipped.reduce((offset, line) => offset + line.length + 1, 0));
  // The largest files are written by programs and have no quotes, and splitting those is much faster than parsing.
  const all = (body.includes('"') ? splitQuoted : splitPlain)(body, delimiter, skipped.length + 1, file);
  const header: TableRow = all.next().value;
  const keys = header.cells.map(columnKey);
  const rows = bodyRows(all, header, delimiter, file);
  return {
    delimiter,
    header,
    rows,
    has: (name) => keys.includes(columnKey(name)),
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
export function parseTable(text: string, file: string, required: readonly string[]): Table {
  const table = scanTable(text, file, required);
  return { ...table, rows: [...table.rows] };
}
