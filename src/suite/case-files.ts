// Reads a file of cases, in any of its formats, as records that are not checked yet.

import { extname } from "node:path";
import { type Place, UserError } from "../base/errors.js";
import { quoteNames } from "../base/suggest.js";
import { isObject } from "../base/values.js";
import { type Warning, warningAt } from "../bench/results.js";
import { entryLines, parseJson, parseObject } from "../files/json.js";
import { columnKey, parseTable, type TableRow } from "../files/table.js";
import { readText, withoutFence } from "../files/text.js";
import { parseYaml } from "../files/yaml.js";
import { ANSWER_NAMES, CASE_FIELDS, fieldsOfKeys, isRemark, PROMPT_NAMES } from "./case-keys.js";
import type { CaseRecord } from "./cases.js";

/** YAML is slow to parse, so larger suites belong in CSV or JSON Lines. */
export const MAX_YAML_BYTES = 16 * 1024 * 1024;
const MAX_CASE_FILE_BYTES = 64 * 1024 * 1024;

export const PROMPTFOO_REMEDY =
  'tooltrial cannot run its templates and assertions. Write each test as a case, as in "cases: [{ prompt: Will it rain?, expected: get_weather }]".';

type Warn = (code: string, place: Place, message: string) => void;
type Reader = (text: string, file: string, warn: Warn) => CaseRecord[];

export function isPromptfoo(value: unknown): boolean {
  if (!isObject(value) || "cases" in value) return false;
  const isTest = (test: unknown): boolean => isObject(test) && ("vars" in test || "assert" in test);
  return [value.tests].flat().some(isTest) || ("prompts" in value && ("tests" in value || "providers" in value));
}

function isCase(value: unknown): boolean {
  return isObject(value) && Object.keys(value).some((key) => [...PROMPT_NAMES, "messages"].includes(columnKey(key)));
}

/** The keys of a mapping that hold a list of cases. */
export function caseListKeys(value: unknown): string[] {
  const entries = Object.entries(isObject(value) ? value : {});
  return entries.flatMap(([key, list]) => (Array.isArray(list) && list.some(isCase) ? [key] : []));
}

/** Two stray quotes make valid CSV, in which one cell swallows the rows between them. The sign is an answer on several lines. */
function swallowsRows({ cells }: TableRow, delimiter: string, width: number, answerAt: number): boolean {
  const hasAnswer = (line: string): boolean => {
    const parts = line.split(delimiter);
    // Counted from either end, since a prompt may hold the delimiter.
    const isAnswer = (part = ""): boolean =>
      /^ ?[\p{L}\p{N}_.:/-]+(?: ?[|;] ?[\p{L}\p{N}_.:/-]+)* ?$/u.test(part.replaceAll('"', ""));
    return parts.length > 1 && (isAnswer(parts[answerAt]) || isAnswer(parts.at(answerAt - width)));
  };
  return cells.some((cell) => cell.includes("\n")) && cells.join(delimiter).split("\n").filter(hasAnswer).length > 1;
}

const fromTable: Reader = (text, file, warn) => {
  const table = parseTable(text, file, [PROMPT_NAMES, ANSWER_NAMES]);
  const { header, delimiter } = table;
  // Throws where two columns have one of our names.
  for (const field of CASE_FIELDS) table.column(field);
  const keys = header.cells.map(
    (cell, index) => CASE_FIELDS.find((each) => each === columnKey(cell)) ?? (cell || `column ${index + 1}`),
  );
  const fields = fieldsOfKeys(keys, { file, line: header.line });
  const answerAt = fields.findIndex((field) => field === "expected" || field === "relevant");
  return table.rows.map((row) => {
    const place = { file, line: row.line };
    if (swallowsRows(row, delimiter, keys.length, answerAt)) {
      const fault = "a quote here is closed only on a later line, so what look like several rows are read as one case.";
      warn("open-quote", place, `${fault} Close it, and write each quote inside a cell as "".`);
    }
    return { value: Object.fromEntries(keys.map((key, index) => [key, row.cells[index] ?? ""])), place };
  });
};

/** The list itself, a case by itself, or the list under `cases` or the one key that holds cases. */
function listIn(value: unknown, file: string, warn: Warn): { list: unknown[]; path: string[] } {
  if (Array.isArray(value) || value === null) return { list: value ?? [], path: [] };
  const place = { file, line: 1 };
  if (isPromptfoo(value)) throw new UserError(`this is a promptfoo config. ${PROMPTFOO_REMEDY}`, { place });
  const mapping = isObject(value) ? value : {};
  const keys = Object.keys(mapping);
  const [key, ...more] = Array.isArray(mapping.cases) ? ["cases"] : caseListKeys(mapping);
  const isAlone = isCase(value) && (key === undefined || keys.some((each) => ANSWER_NAMES.includes(columnKey(each))));
  if (isAlone && key !== "cases") return { list: [value], path: [] };
  if (key === undefined) {
    const found = keys.length ? ` Its keys are ${quoteNames(keys)}.` : "";
    throw new UserError(`this file must hold a list of cases, each with "prompt" and "expected".${found}`, { place });
  }
  if (more.length) {
    throw new UserError(`each of ${quoteNames([key, ...more])} holds cases. Name the one to run "cases".`, { place });
  }
  const ignored = keys.filter((each) => each !== key && !isRemark(each));
  if (ignored.length) warn("unknown-key", place, `the cases under "${key}" are read, and not ${quoteNames(ignored)}.`);
  return { list: mapping[key] as unknown[], path: [key] };
}

const fromYaml: Reader = (text, file, warn) => {
  const source = parseYaml(text, file);
  const { list, path } = listIn(source.value, file, warn);
  return list.map((value, index) => ({ value, place: source.placeOf([...path, index]) }));
};

function fromLines(text: string, file: string): CaseRecord[] {
  return text.split("\n").flatMap((written, index) => {
    // Files that were joined end to end have a BOM in the middle, which `trim` removes.
    const json = written.trim();
    return json ? [{ value: parseJson(json, file, index + 1), place: { file, line: index + 1 } }] : [];
  });
}

/** JSON or JSON Lines, since people give either the other's extension. */
const fromJson: Reader = (text, file, warn) => {
  const [first = ""] = text.trimStart().split("\n", 1);
  const opening = parseObject(first);
  const goesOn = first.trim() !== text.trim();
  // Where the first line is not whole, only the extension tells a broken line from the start of a longer value.
  const isLines = opening ? goesOn : /\.(jsonl|ndjson)$/i.test(file) && !/^\[|^\{\s*$/.test(first);
  if (isLines) return fromLines(text, file);
  const { list, path } = listIn(parseJson(text, file), file, warn);
  const starts = entryLines(text, path);
  return list.map((value, index) => ({ value, place: { file, line: starts.get(index) ?? 1 } }));
};

const READERS: [extensions: RegExp, Reader][] = [
  [/^\.(csv|tsv|txt)$/i, fromTable],
  [/^\.(json|jsonl|ndjson)$/i, fromJson],
  [/^\.ya?ml$/i, fromYaml],
];

/** What is read in a way that its author may not expect is added to `warnings`. `content` stands for the file's. */
export function readCaseFile(file: string, warnings: Warning[] = [], content?: string): CaseRecord[] {
  const [, read] = READERS.find(([extensions]) => extensions.test(extname(file))) ?? [];
  if (!read) {
    const message = "cases cannot be read from this kind of file. Save it as .csv, .jsonl, .json or .yaml.";
    throw new UserError(message, { place: { file } });
  }
  const text = withoutFence(content ?? readText(file, read === fromYaml ? MAX_YAML_BYTES : MAX_CASE_FILE_BYTES));
  return read(text, file, (code, place, message) => warnings.push(warningAt(code, place, message)));
}
