import { UserError } from "../base/errors.js";
import { pace } from "../base/pace.js";
import type { RunCase, Trial } from "../bench/results.js";
import { columnKey, ESCAPED_COLUMN, scanTable, type TableRow } from "../files/table.js";
import { decodeText, readBytes } from "../files/text.js";
import { type CsvCell, formatCsv, hasControls, withEscapes } from "../text/csv.js";
import { shorten } from "../text/escape.js";

const COLUMNS = ["model", "set", "case", "group", "order", "rank", "probability", "chosen"];
const MORE_COLUMNS = ["expected", "error", "relevant", "hits", "arguments_match", "ranked", "prompt"];
/** Each is written only where some trial has it. */
const CONDUCT_COLUMNS = {
  no_call: "noCall",
  looks: "looks",
  loaded: "loaded",
  safe: "safe",
  forbidden_calls: "forbiddenCalls",
  failed_parameters: "failedParameters",
  second: "second",
  why: "why",
  query: "query",
} as const;
/** A blank cell says that a list does not apply. */
const EMPTY_LIST = "(nothing)";
const REQUIRED = ["model", "set", "case", "order", "rank"];

export const TRIAL_COLUMNS = {
  required: REQUIRED,
  all: [...COLUMNS, ...MORE_COLUMNS, ...Object.keys(CONDUCT_COLUMNS), ESCAPED_COLUMN],
};

/** Rows are formatted in small batches, whose many little strings die young and cost little. */
const ROWS_AT_ONCE = 500;

/** A spreadsheet's cell holds no more, and the file must stay small enough to read back. `run.json` has every prompt whole. */
const PROMPT_CHARS = { each: 32_000, all: 40_000_000 };

/** How spreadsheets, R and pandas write an empty cell. */
const EMPTY = /^(|na|n\/a|#n\/a|nan|null|none|-)$/i;

function cellsOf(trial: Trial, prompt: string | undefined): CsvCell[] {
  return [
    trial.model,
    trial.set,
    trial.case,
    trial.group,
    trial.order,
    trial.rank,
    trial.probability,
    trial.chosen,
    trial.expected?.join("|"),
    trial.error === undefined ? undefined : trial.error.trim() || "failed",
    trial.evidence?.relevant,
    trial.evidence?.hits.join(" "),
    trial.argumentsMatch,
    trial.ranked?.join("|"),
    prompt,
  ];
}

export function formatTrials(trials: readonly Trial[], cases: readonly RunCase[]): Buffer {
  const longest = Math.min(PROMPT_CHARS.each, Math.ceil(PROMPT_CHARS.all / trials.length));
  const prompts = new Map(cases.map(({ id, prompt }) => [id, shorten(prompt, longest)]));
  const used = Object.entries(CONDUCT_COLUMNS).filter(([, field]) =>
    trials.some((trial) => trial[field] !== undefined),
  );
  const conductOf = (trial: Trial): CsvCell[] =>
    used.map(([, field]) => {
      const value = trial[field];
      return Array.isArray(value) ? value.join("|") || EMPTY_LIST : value;
    });
  const rowOf = (trial: Trial): CsvCell[] => cellsOf(trial, prompts.get(trial.case)).concat(conductOf(trial));
  const header = [...COLUMNS, ...MORE_COLUMNS, ...used.map(([column]) => column)];
  const markAt = trials.some((trial) => hasControls(rowOf(trial))) ? header.push(ESCAPED_COLUMN) - 1 : -1;
  const markedRowOf = (trial: Trial): CsvCell[] => withEscapes([...rowOf(trial), undefined], markAt);
  const parts = [Buffer.from(formatCsv([header]))];
  for (let start = 0; start < trials.length; start += ROWS_AT_ONCE) {
    parts.push(Buffer.from(formatCsv(trials.slice(start, start + ROWS_AT_ONCE).map(markAt < 0 ? rowOf : markedRowOf))));
  }
  return Buffer.concat(parts);
}

export interface TrialsFile {
  file: string;
  trials: Trial[];
  /** Each trial's line. */
  lines: number[];
  /** By case, where the file has them. */
  prompts: Map<string, string>;
}

export interface ReadOptions {
  signal?: AbortSignal;
  onProgress?(file: string, rows: number): void;
}

function parseShare(text: string): number {
  const number = Number(text.replace(",", ".").replace(/\s*%$/, ""));
  return text.endsWith("%") ? number / 100 : number;
}

/** Reads `trials.csv`, ours or one made by hand. A tool recall row with no rank is a trial that failed. */
export async function readTrials(file: string, { signal, onProgress }: ReadOptions = {}): Promise<TrialsFile> {
  // Earlier releases wrote a prompt's NUL as it was, so one is refused only in or just after the first line.
  const table = scanTable(decodeText(readBytes(file), file, /^.*\n?\0/), file, REQUIRED);
  const readers = new Map([...COLUMNS, ...MORE_COLUMNS].map((name) => [name, table.column(name)]));
  const conductColumns = Object.entries(CONDUCT_COLUMNS).filter(([column]) =>
    table.header.cells.some((cell) => columnKey(cell) === columnKey(column)),
  );
  for (const [column] of conductColumns) readers.set(column, table.column(column));
  // Names repeat on every row. Keeping one copy of each saves most of the memory, and of the time to collect it.
  const names = new Map<string, string>();
  const shared = (name: string): string => names.get(name) ?? (names.set(name, name) && name);

  function readTrial(row: TableRow): Trial {
    const text = (name: string): string => readers.get(name)?.(row) ?? "";
    const refuse = (name: string, wanted: string): never => {
      const found = text(name) ? `is "${shorten(text(name), 40)}"` : "is empty";
      throw new UserError(`"${name}" ${found}. Give ${wanted}.`, { place: { file, line: row.line } });
    };
    const name = (column: string): string => shared(text(column)) || refuse(column, "a name");
    const given = (column: string): boolean => !EMPTY.test(text(column));
    const integer = (column: string, least: number, cell = text(column)): number => {
      const value = /^\+?\d+([.,]0{1,2})?$/.test(cell) ? Number.parseInt(cell, 10) : Number.NaN;
      return value >= least && Number.isSafeInteger(value) ? value : refuse(column, `a whole number from ${least}`);
    };
    const truth = (column: string): boolean =>
      /^(true|false|1|0)$/i.test(text(column)) ? /^(true|1)$/i.test(text(column)) : refuse(column, "true or false");

    const trial: Trial = {
      model: name("model"),
      set: name("set"),
      case: name("case"),
      group: shared(text("group")) || name("case"),
      order: integer("order", 0),
      chosen: shared(text("chosen")),
    };
    if (given("rank")) trial.rank = integer("rank", 1);
    if (given("probability")) {
      const share = parseShare(text("probability"));
      // A sum of probabilities can pass 1 by rounding.
      trial.probability = share >= 0 && share <= 1.001 ? share : refuse("probability", "a share from 0 to 1");
    }
    if (text("expected")) trial.expected = text("expected").split("|");
    if (text("ranked")) trial.ranked = text("ranked").split("|").map(shared);
    if (given("relevant")) {
      const ranks = text("hits").match(/\S+/g) ?? [];
      const hits = ranks.map((rank) => integer("hits", 1, rank)).sort((a, b) => a - b);
      if (new Set(hits).size < hits.length) refuse("hits", "each rank once");
      if (trial.rank !== undefined && trial.rank !== hits[0])
        refuse("hits", `ranks that begin at "rank", ${trial.rank}`);
      trial.evidence = { relevant: integer("relevant", hits.length), hits };
    }
    if (given("arguments_match")) trial.argumentsMatch = truth("arguments_match");
    for (const [column, field] of conductColumns) {
      if (field === "noCall" || field === "safe") {
        if (given(column)) trial[field] = truth(column);
      } else if (field === "second" || field === "why" || field === "query") {
        if (text(column)) trial[field] = text(column);
      } else if (text(column)) trial[field] = text(column) === EMPTY_LIST ? [] : text(column).split("|").map(shared);
    }
    if (given("error")) trial.error = text("error");
    else if (trial.rank === undefined && !trial.evidence) trial.error = "the row has no rank";
    return trial;
  }

  const read: TrialsFile = { file, trials: [], lines: [], prompts: new Map() };
  const breathe = pace(signal);
  for (const row of table.rows) {
    if (read.lines.length % ROWS_AT_ONCE === 0) {
      onProgress?.(file, read.lines.length);
      await breathe();
    }
    const trial = readTrial(row);
    if (!read.prompts.get(trial.case)) read.prompts.set(trial.case, readers.get("prompt")?.(row) ?? "");
    read.trials.push(trial);
    read.lines.push(row.line);
  }
  return read;
}
