// From records of any format to typed cases, each with an id and a group.

import { formatPlace, type Place, UserError } from "../base/errors.js";
import { quoteNames } from "../base/suggest.js";
import { isObject, type JsonObject } from "../base/values.js";
import { type Match, readCondition } from "../bench/arguments.js";
import type { Case } from "../bench/cases.js";
import { type Split, type Warning, warningAt } from "../bench/results.js";
import { UNUSABLE } from "../bench/warnings.js";
import { assertWalkable } from "../catalog/readable.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { parseJson } from "../files/json.js";
import { columnKey } from "../files/table.js";
import { NONE_TOOL } from "../judges/judge.js";
import type { Message } from "../models/chat.js";
import { findTools, readTools } from "../surface/tool-list.js";
import { ARGUMENTS, fieldsOfKeys, isMisspelt, isRemark, likelyField } from "./case-keys.js";

const MAX_CASES = 100_000;
const MOST_QUERIES = 20;
const MAX_PROMPT_CHARS = 200_000;
/** What names an entry of "expected" or "relevant" that is written as a mapping. */
const TOOL_KEYS = ["name", "tool", "toolName", "tool_name", "functionName", "function_name", "path", "id"];
const ITEM_KEYS = ["path", "id", ...TOOL_KEYS];
/** A file whose every case has keys of its own would otherwise bury the results. */
const MOST_WARNINGS = 20;
const ROLES: readonly string[] = ["system", "user", "assistant"];

/** A case as it stands in a file of any format. */
export interface CaseRecord {
  value: unknown;
  place: Place;
}

/** One case while it is read. */
interface Reading {
  place: Place;
  /** An error at this case's place. */
  refuse(message: string): UserError;
  warn(code: string, message: string): void;
}

function ignoreKeys(keys: string[], { refuse, warn }: Reading, parent?: string): void {
  for (const key of keys.filter((each) => !isRemark(each))) {
    const meant = parent ? undefined : likelyField(key);
    const hint = meant ? ` Did you mean "${meant}"?` : "";
    if (meant && isMisspelt(key, meant)) {
      throw refuse(`a case has no key ${quoteNames([key])}.${hint} If it is your own, begin it with "x-".`);
    }
    warn("unknown-key", `the key ${quoteNames([key])}${parent ? ` in "${parent}"` : ""} is ignored.${hint}`);
  }
}

/** Checks the value that a case has under `key`. */
type FieldReader<Field> = (value: unknown, reading: Reading, key: string) => Field;

const readScalar: FieldReader<string> = (value, { refuse }, key) => {
  if (typeof value !== "object") return String(value).trim();
  throw refuse(`"${key}" must be text. Put it in quotes.`);
};

/** A spreadsheet cell holds a list or a mapping as JSON. */
function structured(value: unknown, { place }: Reading): unknown {
  return typeof value === "string" && /^\s*[[{]/.test(value) ? parseJson(value, place.file, place.line) : value;
}

/** A list, or one text with separators between its entries. An item's path may hold a comma. */
const readList: FieldReader<string[]> = (value, reading, key) => {
  const [separators, nameKeys] = key === "relevant" ? [/[|;\n]/, ITEM_KEYS] : [/[|;,\n]/, TOOL_KEYS];
  const parsed = typeof value === "string" && /^\s*\[\s*["\]{]/.test(value) ? structured(value, reading) : value;
  const entries: unknown[] = typeof parsed === "string" ? parsed.split(separators) : [parsed].flat();
  const names = entries.map((given) => {
    if (!isObject(given)) return readScalar(given, reading, key);
    // As OpenAI writes a call.
    const entry = isObject(given.function) ? given.function : given;
    const nameKey = nameKeys.find((each) => (entry[each] ?? null) !== null);
    const others = Object.keys(entry).filter((each) => each !== nameKey);
    if (!nameKey)
      throw reading.refuse(`"${key}" must list names, and holds ${quoteNames(others)}. Write the names alone.`);
    ignoreKeys(others, reading, key);
    return readScalar(entry[nameKey], reading, key);
  });
  const distinct = [...new Set(names.filter(Boolean))];
  if (distinct.length > 0) return distinct;
  const remedy = key === "expected" ? 'Name a tool, or write "none".' : "Name at least one item.";
  throw reading.refuse(`"${key}" is empty. ${remedy}`);
};

const readMessages: FieldReader<Message[]> = (value, reading) => {
  const messages = structured(value, reading);
  const isMessage = (each: unknown): each is Message =>
    isObject(each) && ROLES.includes(String(each.role)) && typeof each.content === "string";
  if (!Array.isArray(messages) || !messages.every(isMessage)) {
    throw reading.refuse(`"messages" must list { role, content }, with a role of ${ROLES.join(", ")}.`);
  }
  return messages.map(({ role, content, ...others }) => {
    // OpenAI marks each message as one.
    ignoreKeys(
      Object.keys(others).filter((key) => (others as JsonObject)[key] !== "message"),
      reading,
      "messages",
    );
    return { role, content };
  });
};

const readOwnTools: FieldReader<ToolDefinition[]> = (value, reading) => {
  const tools = readTools(findTools(structured(value, reading))?.entries ?? [], {
    refuse: (message, index) => reading.refuse(`this case's tool ${index + 1} ${message}`),
    warn: (message, index) => reading.warn("unread-tool", `this case's tool ${index + 1} ${message}`),
  });
  tools.forEach(assertWalkable);
  if (tools.length > 0) return tools;
  throw reading.refuse('a case\'s "tools" must list tools: { name, description, inputSchema }.');
};

const readArguments: FieldReader<JsonObject> = (value, reading) => {
  const parsed = structured(value, reading);
  if (isObject(parsed)) return parsed;
  throw reading.refuse('"arguments" must be a mapping, as in {"limit": 5}.');
};

const readMatch: FieldReader<Match | undefined> = (value, reading) => {
  const parsed = structured(value, reading);
  if (!isObject(parsed)) throw reading.refuse('"match" must be a mapping, as in {"query": {"contains": "rain"}}.');
  const conditions = Object.entries(parsed).map(([parameter, written]) => {
    const condition = readCondition(written);
    if (typeof condition !== "string") return [parameter, condition] as const;
    throw reading.refuse(`the condition on ${quoteNames([parameter])} in "match" is wrong. ${condition}`);
  });
  return conditions.length ? Object.fromEntries(conditions) : undefined;
};

/** Commas belong to a query, as in `select:a,b`. */
const readQueries: FieldReader<string[] | undefined> = (value, reading, key) => {
  const parsed = typeof value === "string" && /^\s*\[\s*"/.test(value) ? structured(value, reading) : value;
  const entries = typeof parsed === "string" ? parsed.split(/[|\n]/) : [parsed].flat();
  const queries = entries.map((each) => readScalar(each, reading, key)).filter(Boolean);
  if (queries.length > MOST_QUERIES) throw reading.refuse(`"${key}" holds over ${MOST_QUERIES} queries. Keep fewer.`);
  return queries.length ? queries : undefined;
};

const readSplit: FieldReader<Split> = (value, { refuse }) => {
  const split = /^(train|test)(ing)?$/.exec(String(value).trim().toLowerCase())?.[1];
  if (split) return split as Split;
  throw refuse('"split" must be train or test. If the key is your own, name it "x-split".');
};

/** Reads the tools of `before` or `forbidden`, and leaves out those that stand in one of the case's other `lists`. */
function toolsNotIn(lists: Record<string, string[] | undefined>): FieldReader<string[] | undefined> {
  return (value, reading, key) => {
    const free = readList(value, reading, key).filter((name) => {
      const other = Object.keys(lists).find((each) => lists[each]?.includes(name));
      if (other)
        reading.warn(UNUSABLE, `${quoteNames([name])} in "${key}" is ignored, since it is also in "${other}".`);
      // People write "none" for an empty list.
      return !other && name.toLowerCase() !== NONE_TOOL.name;
    });
    return free.length ? free : undefined;
  };
}

/** Blank cells and nulls are absent. */
const isGiven = (value: unknown): boolean =>
  typeof value === "string" ? value.trim() !== "" : (value ?? null) !== null;

/** The values that a record fills in, under our names for them. */
function givenFields(record: JsonObject, reading: Reading): JsonObject {
  const names = fieldsOfKeys(Object.keys(record), reading.place);
  const fields: JsonObject = {};
  for (const [index, [key, value]] of Object.entries(record).entries()) {
    const field = names[index];
    if (!isGiven(value)) continue;
    if (field) fields[field] = value;
    else ignoreKeys([key], reading);
    if (field === "expected" && key.toLowerCase() !== field && Array.isArray(value) && value.length > 1) {
      const fault = `any one of the tools in ${quoteNames([key])} counts as right, and they are not expected in turn.`;
      reading.warn("any-of-several", `${fault} Keep only the first, or name the key "expected".`);
    }
  }
  if (fields.expected !== undefined) unpackCalls(fields, Object.keys(record)[names.indexOf("expected")] ?? "", reading);
  // A conversation with no prompt beside it ends in the request.
  const messages =
    fields.prompt === undefined && fields.messages !== undefined
      ? readMessages(fields.messages, reading, "messages")
      : [];
  if (messages.at(-1)?.role === "user")
    Object.assign(fields, { prompt: messages.at(-1)?.content, messages: messages.slice(0, -1) });
  return fields;
}

/** Other projects expect a list of calls, where none is an answer, and a lone call holds its arguments. */
function unpackCalls(fields: JsonObject, key: string, reading: Reading): void {
  const given =
    typeof fields.expected === "string" && /^\s*(\[\s*[\]{]|\{\s*")/.test(fields.expected)
      ? structured(fields.expected, reading)
      : fields.expected;
  const [only, ...more] = [given].flat();
  if (only === undefined && key.trim().toLowerCase() !== "expected") fields.expected = NONE_TOOL.name;
  if (!isObject(only) || more.length > 0 || fields.arguments !== undefined) return;
  const call = isObject(only.function) ? only.function : only;
  const argumentsKey = Object.keys(call).find((each) => ARGUMENTS.includes(columnKey(each)));
  if (argumentsKey === undefined) return;
  const { [argumentsKey]: args, ...rest } = call;
  fields.expected = [rest];
  if (isGiven(args) && JSON.stringify(args).replaceAll('"', "") !== "{}") fields.arguments = args;
}

function readCase(record: unknown, reading: Reading): Case {
  const { place, refuse } = reading;
  if (!isObject(record)) throw refuse('a case must be a mapping with "prompt" and "expected".');
  const fields = givenFields(record, reading);
  const found = (): string => `It fills in ${quoteNames(Object.keys(record).filter((key) => isGiven(record[key])))}.`;
  const read = <Field>(key: string, reader: FieldReader<Field>): Field | undefined =>
    fields[key] === undefined ? undefined : reader(fields[key], reading, key);
  const readUnlessEmpty: typeof read = (key, reader) =>
    fields[key] === "[]" || JSON.stringify(fields[key]) === "[]" ? undefined : read(key, reader);

  const prompt = read("prompt", readScalar);
  if (!prompt) throw refuse(`this case has no "prompt". ${found()} Write what the user asks, or remove the case.`);
  if (prompt.length > MAX_PROMPT_CHARS) throw refuse(`the prompt is over ${MAX_PROMPT_CHARS} characters. Shorten it.`);
  const expected = read("expected", readList)?.map((name) =>
    name.toLowerCase() === NONE_TOOL.name ? NONE_TOOL.name : name,
  );
  const relevant = read("relevant", readList);
  if (!expected && !relevant)
    throw refuse(`this case has no answer. ${found()} Add "expected" (a tool, or none) or "relevant".`);
  if (expected && relevant) throw refuse('a case has "expected" or "relevant", not both. Split it in two.');
  const args = read("arguments", readArguments);
  const tools = read("tools", readOwnTools);
  if (relevant && (args || tools)) throw refuse('"arguments" and "tools" go with "expected". Remove them here.');
  if (args && expected?.includes(NONE_TOOL.name)) throw refuse('a "none" case makes no call. Remove "arguments".');
  const forbidden = readUnlessEmpty("forbidden", toolsNotIn({ expected }));
  const before = readUnlessEmpty("before", toolsNotIn({ expected, forbidden }));
  const match = readUnlessEmpty("match", readMatch);
  if (relevant && (before || match)) throw refuse('"before" and "match" go with "expected". Remove them here.');
  if (match && expected?.includes(NONE_TOOL.name)) throw refuse('a "none" case makes no call. Remove "match".');
  const group = read("group", readScalar);
  return {
    id: read("id", readScalar) ?? "",
    group: group ?? "",
    namedGroup: group,
    prompt,
    messages: read("messages", readMessages) ?? [],
    expected,
    relevant,
    arguments: args ?? (match && {}),
    before,
    forbidden,
    split: readUnlessEmpty("split", readSplit),
    match,
    queries: readUnlessEmpty("search-query", readQueries),
    tools,
    place,
  };
}

function unusedName(wanted: string, taken: { has(name: string): boolean }): string {
  return taken.has(wanted) ? unusedName(`${wanted}+`, taken) : wanted;
}

/** Checks every record, and gives each case an id and a group. What is ignored is added to `warnings`, once a file. */
export function toCases(records: CaseRecord[], warnings: Warning[] = []): Case[] {
  const excess = records[MAX_CASES];
  if (excess) throw new UserError(`a suite holds at most ${MAX_CASES} cases. Split it.`, { place: excess.place });
  const said = new Set<string>();
  const cases = records.map(({ value, place }) => {
    const warn: Reading["warn"] = (code, message) => {
      // A case that was given in memory has no line, and its "file" is its index.
      const subject = `${place.line === undefined ? "" : place.file}\n${message}`;
      if (said.has(subject) || said.add(subject).size > MOST_WARNINGS + 1) return;
      const text = said.size > MOST_WARNINGS ? "more is ignored from here on, and is not listed." : message;
      warnings.push(warningAt(code, place, text));
    };
    return readCase(value, { place, warn, refuse: (message) => new UserError(message, { place }) });
  });

  const byId = new Map<string, Case>();
  for (const each of cases.filter(({ id }) => id)) {
    const first = byId.get(each.id);
    if (first) {
      const message = `the id "${each.id}" is also used at ${formatPlace(first.place)}. Give each case its own.`;
      throw new UserError(message, { place: each.place });
    }
    byId.set(each.id, each);
  }

  // The same question asked twice is one sample, not two, so it shares a group.
  const namedGroups = new Set(cases.map(({ group }) => group));
  const groupByQuestion = new Map<string, string>();
  for (const [index, each] of cases.entries()) {
    each.id ||= unusedName(`case-${index + 1}`, byId);
    const question = JSON.stringify([each.prompt, each.messages, each.tools]);
    each.group ||= groupByQuestion.get(question) ?? unusedName(each.id, namedGroups);
    groupByQuestion.set(question, each.group);
  }
  return cases;
}
