import { extname } from "node:path";
import { UserError } from "../base/errors.js";
import { isObject } from "../base/values.js";
import type { CaseRecord } from "../bench/cases.js";
import { parseJson } from "../files/json.js";
import { parseTable } from "../files/table.js";
import { readText } from "../files/text.js";
import { parseYaml } from "../files/yaml.js";

/** YAML is slow to parse, so larger suites belong in CSV or JSON Lines. */
export const MAX_YAML_BYTES = 16 * 1024 * 1024;
const MAX_CASE_FILE_BYTES = 64 * 1024 * 1024;
const COLUMNS = ["prompt", "id", "group", "messages", "expected", "relevant", "arguments", "tools"];

function fromTable(text: string, file: string): CaseRecord[] {
  const table = parseTable(text, file, ["prompt"]);
  if (!table.has("expected") && !table.has("relevant")) {
    throw new UserError('there is no column "expected" or "relevant". Give the column of answers one of those names.', {
      place: { file, line: table.header.line },
    });
  }
  const columns = COLUMNS.map((name) => [name, table.column(name)] as const);
  return table.rows.map((row) => ({
    value: Object.fromEntries(columns.map(([name, cell]) => [name, cell(row)])),
    place: { file, line: row.line },
  }));
}

function fromLines(text: string, file: string): CaseRecord[] {
  if (text.trimStart().startsWith("[")) return fromJson(text, file);
  return text.split("\n").flatMap((written, index) => {
    // Files that were joined end to end have a BOM in the middle, which `trim` removes.
    const json = written.trim();
    return json ? [{ value: parseJson(json, file, index + 1), place: { file, line: index + 1 } }] : [];
  });
}

/** The list itself, or the list under `cases`. */
function listIn(value: unknown, file: string): { list: unknown[]; path: string[] } {
  if (Array.isArray(value) || value === null) return { list: value ?? [], path: [] };
  if (isObject(value) && Array.isArray(value.cases)) return { list: value.cases, path: ["cases"] };
  throw new UserError('this file must hold a list of cases, each with "prompt".', { place: { file, line: 1 } });
}

function fromYaml(text: string, file: string): CaseRecord[] {
  const source = parseYaml(text, file);
  const { list, path } = listIn(source.value, file);
  return list.map((value, index) => ({ value, place: source.placeOf([...path, index]) }));
}

/** JSON gives no positions, so a case's line is where its prompt stands. */
function fromJson(text: string, file: string): CaseRecord[] {
  let [offset, line] = [0, 1];
  return listIn(parseJson(text, file), file).list.map((value) => {
    const anchor = isObject(value) ? (value.prompt ?? Object.values(value)[0]) : value;
    // Only nearby, or a file whose text is escaped differently would be searched whole for every case.
    const distance = text.slice(offset, offset + 20_000).indexOf(JSON.stringify(anchor ?? null));
    if (distance >= 0) {
      line += text.slice(offset, offset + distance).split("\n").length - 1;
      offset += distance + 1;
    }
    return { value, place: { file, line } };
  });
}

const READERS: Record<string, (text: string, file: string) => CaseRecord[]> = {
  ".csv": fromTable,
  ".tsv": fromTable,
  ".txt": fromTable,
  ".jsonl": fromLines,
  ".ndjson": fromLines,
  ".json": fromJson,
  ".yaml": fromYaml,
  ".yml": fromYaml,
};

/** Cases drafted in a chat often arrive inside a Markdown fence. Its lines are blanked, so line numbers hold. */
function withoutFence(text: string): string {
  return /^\s*```/.test(text) ? text.replace(/```.*/, "").replace(/```\s*$/, "") : text;
}

export function readCaseFile(file: string): CaseRecord[] {
  const read = READERS[extname(file).toLowerCase()];
  if (!read) {
    const message = "cases cannot be read from this kind of file. Save it as .csv, .jsonl, .json or .yaml.";
    throw new UserError(message, { place: { file } });
  }
  return read(withoutFence(readText(file, read === fromYaml ? MAX_YAML_BYTES : MAX_CASE_FILE_BYTES)), file);
}
