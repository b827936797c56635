// Adds cases to a user's file, in its own format and encoding, and leaves every row as it is.

import { existsSync, realpathSync } from "node:fs";
import { extname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isUserError, UserError } from "../base/errors.js";
import type { JsonObject } from "../base/values.js";
import { writeAtomic } from "../files/atomic.js";
import { parseObject } from "../files/json.js";
import { columnKey, ESCAPED_COLUMN, parseTable } from "../files/table.js";
import { decodeText, editText, readBytes } from "../files/text.js";
import type { Message } from "../models/chat.js";
import { formatCsv, hasControls, withEscapes } from "../text/csv.js";
import { toJson } from "../text/escape.js";
import { caseListKeys, readCaseFile } from "./case-files.js";
import { ANSWER_NAMES, fieldsOfKeys, PROMPT_NAMES } from "./case-keys.js";
import { toCases } from "./cases.js";

export interface NewCase {
  id: string;
  group: string;
  prompt: string;
  expected: string[];
  arguments?: JsonObject;
  before?: string[];
  messages?: Message[];
  "search-query"?: string[];
  notes: string;
}

const AS_JSON = ["arguments", "messages", "search-query"] as const;

const ended = (text: string): string => (text === "" || text.endsWith("\n") ? text : `${text}\n`);

/** Columns that the new rows need are added to the header's end. Short rows read as they did. */
function addToTable(given: string, file: string, cases: NewCase[]): string {
  const newHeader = ["id", "group", "prompt", "expected", "notes"].join(/\.tsv$/i.test(file) ? "\t" : ",");
  const text = given.trim() ? given : `${newHeader}\n`;
  const { header, delimiter } = parseTable(text, file, [PROMPT_NAMES, ANSWER_NAMES]);
  const fields = fieldsOfKeys(header.cells, { file, line: header.line }).map(
    (field, at) => field ?? columnKey(header.cells[at] ?? ""),
  );
  const needed = ["expected", "group", ...(fields.includes("id") ? [] : ["notes"])];
  const cellsOf = (each: NewCase): Record<string, string> => ({
    id: each.id,
    group: each.group,
    prompt: each.prompt,
    notes: each.notes,
    expected: each.expected.join("|"),
    before: each.before?.join("|") ?? "",
    ...Object.fromEntries(AS_JSON.map((field) => [field, each[field] ? toJson(each[field]) : ""])),
  });
  needed.push(...["before" as const, ...AS_JSON].filter((field) => cases.some((each) => each[field])));
  if (cases.some((each) => hasControls(Object.values(cellsOf(each))))) needed.push(ESCAPED_COLUMN);
  const added = needed.filter((field) => !fields.map(columnKey).includes(columnKey(field)));
  const columns = [...fields, ...added];
  const markAt = columns.map(columnKey).indexOf(columnKey(ESCAPED_COLUMN));
  const lines = text.split("\n");
  lines[header.line - 1] += added.map((field) => delimiter + field).join("");
  const rows = cases.map((each) => {
    const byField = new Map(Object.entries(cellsOf(each)));
    const cells = columns.map((field) => byField.get(field));
    return withEscapes(cells, markAt);
  });
  return ended(lines.join("\n")) + formatCsv(rows, delimiter);
}

function addToJson(text: string, file: string, cases: NewCase[]): string {
  const lines = cases.map((each) => toJson(each));
  const isCase = (json: string): boolean => {
    const value = parseObject(json);
    return value !== undefined && !Array.isArray(value.cases) && caseListKeys(value).length === 0;
  };
  const isLone = /\.json$/i.test(file) && (!text.trim() || isCase(text));
  if (!isLone && (!text.trim() || isCase(text.trimStart().split("\n", 1)[0] ?? "")))
    return `${ended(text)}${lines.join("\n")}\n`;
  const list = isLone ? `[${text.trim()}\n]\n` : text;
  const before = list.slice(0, list.lastIndexOf("]")).trimEnd();
  return `${before}${before.endsWith("[") ? "" : ","}\n  ${lines.join(",\n  ")}${list.slice(before.length)}`;
}

function addToYaml(text: string, _file: string, cases: NewCase[]): string {
  const indent = /^( *)-(?: |$)/m.exec(text)?.[1] ?? "";
  const open = text.replace(/^(cases:)? *\[ *\]\s*(?![\s\S])/m, "$1");
  return ended(open) + cases.map((each) => `${indent}- ${toJson(each)}\n`).join("");
}

/** The file's bytes with these cases added. It throws if they, and all that were there, would not read back. */
export function withCasesAdded(file: string, cases: NewCase[]): Buffer {
  const bytes = existsSync(file) ? readBytes(file) : Buffer.alloc(0);
  const kind = extname(file).toLowerCase();
  const add = kind.includes("json") ? addToJson : /^\.ya?ml$/.test(kind) ? addToYaml : addToTable;
  const read = (content: Buffer): unknown[] => {
    const text = decodeText(content, file);
    const found = text.trim() ? toCases(readCaseFile(file, [], text)) : [];
    return found.map((each) => [
      each.prompt,
      each.expected ?? each.relevant,
      each.namedGroup,
      toJson([each.arguments, each.before, each.messages, each.queries]),
    ]);
  };
  const wanted = [
    ...read(bytes),
    ...cases.map((each) => [
      each.prompt,
      each.expected,
      each.group,
      toJson([each.arguments, each.before, each.messages ?? [], each["search-query"]]),
    ]),
  ];
  try {
    const edited = editText(bytes, (text) => add(text, file, cases));
    if (isDeepStrictEqual(read(edited), wanted)) return edited;
  } catch (error) {
    if (!isUserError(error)) throw error;
  }
  const remedy = 'Name a new file, such as drafts.csv, last under the suite\'s "cases".';
  throw new UserError(`cases cannot be added to this file without changing it. ${remedy}`, { place: { file } });
}

export async function appendCases(file: string, cases: NewCase[]): Promise<void> {
  await writeAtomic(existsSync(file) ? realpathSync(file) : file, withCasesAdded(file, cases));
}
