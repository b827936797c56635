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
import { NONE_TOOL } from "../judges/judge.js";
import type { Message } from "../models/chat.js";
import { findTools, readTools } from "../surface/tool-list.js";
import { fieldsOfKeys, isMisspelt, isRemark, likelyField } from "./case-keys.js";

export const MAX_CASES = 100_000;
const MAX_PROMPT_CHARS = 200_000;
/** What names an entry of "expected" or "relevant" that is written as a mapping. */
const TOOL_KEYS = ["name", "tool", "toolName", "tool_name", "path", "id"];
const ITEM_KEYS = ["path", "id", ...TOOL_KEYS];
/** A file whose every case has keys of its own would otherwise bury the results. */
const MOST_WARNINGS = 20;
const TOOL_SEPARATORS = /[|;,\n]/;
const ROLES: readonly string[] = ["system", "user", "assistant"];

/** A case as it stands in a file of any format. */
export interface CaseRecord {
  value: unknown;
  place: Place;
}

/** One case while it is read. */
interface Reading {
  place: Place;
  warn(code: string, message: string): void;
}

function ignoreKeys(keys: string[], { place, warn }: Reading, parent?: string): void {
  for (const key of keys.filter((each) => !isRemark(each))) {
    const meant = parent ? undefined : likelyField(key);
    const hint = meant ? ` Did you mean "${meant}"?` : "";
    if (meant && isMisspelt(key, meant)) {
      throw new UserError(`a case has no key ${quoteNames([key])}.${hint} If it is your own, begin it with "x-".`, {
        place,
      });
    }
    warn("unknown-key", `the key ${quoteNames([key])}${parent ? ` in "${parent}"` : ""} is ignored.${hint}`);
  }
}

function scalar(value: unknown, key: string, place: Place): string {
  if (typeof value !== "object") return String(value).trim();
  throw new UserError(`"${key}" must be text. Put it in quotes.`, { place });
}

/** A spreadsheet cell holds a list or a mapping as JSON. */
function structured(value: unknown, place: Place): unknown {
  return typeof value === "string" && /^\s*[[{]/.test(value) ? parseJson(value, place.file, place.line) : value;
}

/** A list, or one text with `separators` between its entries. */
function list(value: unknown, key: string, separators: RegExp, reading: Reading): string[] {
  const { place } = reading;
  const parsed = typeof value === "string" && /^\s*\[\s*["\]{]/.test(value) ? structured(value, place) : value;
  const entries: unknown[] = typeof parsed === "string" ? parsed.split(separators) : [parsed].flat();
  const names = entries.map((given) => {
    if (!isObject(given)) return scalar(given, key, place);
    // As OpenAI writes a call.
    const entry = isObject(given.function) ? given.function : given;
    const nameKey = (key === "relevant" ? ITEM_KEYS : TOOL_KEYS).find((each) => (entry[each] ?? null) !== null);
    const others = Object.keys(entry).filter((each) => each !== nameKey);
    if (!nameKey)
      throw new UserError(`"${key}" must list names, and holds ${quoteNames(others)}. Write the names alone.`, {
        place,
      });
    ignoreKeys(others, reading, key);
    return scalar(entry[nameKey], key, place);
  });
  const distinct = [...new Set(names.filter(Boolean))];
  if (distinct.length > 0) return distinct;
  const remedy = key === "expected" ? 'Name a tool, or write "none".' : "Name at least one item.";
  throw new UserError(`"${key}" is empty. ${remedy}`, { place });
}

function readMessages(value: unknown, reading: Reading): Message[] {
  const { place } = reading;
  const messages = structured(value, place);
  const isMessage = (each: unknown): each is Message =>
    isObject(each) && ROLES.includes(String(each.role)) && typeof each.content === "string";
  if (Array.isArray(messages) && messages.every(isMessage)) {
    return messages.map(({ role, content, ...others }) => {
      ignoreKeys(Object.keys(others), reading, "messages");
      return { role, content };
    });
  }
  throw new UserError(`"messages" must list { role, content }, with a role of ${ROLES.join(", ")}.`, { place });
}

function readOwnTools(value: unknown, { place, warn }: Reading): ToolDefinition[] {
  const tools = readTools(findTools(structured(value, place))?.entries ?? [], {
    refuse: (message, index) => new UserError(`this case's tool ${index + 1} ${message}`, { place }),
    warn: (message, index) => warn("unread-tool", `this case's tool ${index + 1} ${message}`),
  });
  tools.forEach(assertWalkable);
  if (tools.length > 0) return tools;
  throw new UserError('a case\'s "tools" must list tools: { name, description, inputSchema }.', { place });
}

function readArguments(value: unknown, place: Place): JsonObject {
  const parsed = structured(value, place);
  if (isObject(parsed)) return parsed;
  throw new UserError('"arguments" must be a mapping, as in {"limit": 5}.', { place });
}

function readMatch(value: unknown, place: Place): Match | undefined {
  const parsed = structured(value, place);
  if (!isObject(parsed))
    throw new UserError('"match" must be a mapping, as in {"query": {"contains": "rain"}}.', { place });
  const conditions = Object.entries(parsed).map(([parameter, written]) => {
    const condition = readCondition(written);
    if (typeof condition !== "string") return [parameter, condition] as const;
    throw new UserError(`the condition on ${quoteNames([parameter])} in "match" is wrong. ${condition}`, { place });
  });
  return conditions.length ? Object.fromEntries(conditions) : undefined;
}

function readSplit(value: unknown, place: Place): Split {
  const split = /^(train|test)(ing)?$/.exec(String(value).trim().toLowerCase())?.[1];
  if (split) return split as Split;
  throw new UserError('"split" must be train or test. If the key is your own, name it "x-split".', { place });
}

/** The tools of `before` or `forbidden`, without those that one of the case's `other` lists has taken. */
function otherTools(
  value: unknown,
  key: string,
  other: Record<string, string[] | undefined>,
  reading: Reading,
): string[] | undefined {
  const free = list(value, key, TOOL_SEPARATORS, reading).filter((name) => {
    const [taker] = Object.entries(other).find(([, names]) => names?.includes(name)) ?? [];
    if (taker) reading.warn(UNUSABLE, `${quoteNames([name])} in "${key}" is ignored, since it is also in "${taker}".`);
    // People write "none" for an empty list.
    return !taker && name.toLowerCase() !== NONE_TOOL.name;
  });
  return free.length ? free : undefined;
}

/** Blank cells and nulls are absent. */
function givenKeys(record: JsonObject): string[] {
  return Object.keys(record).filter((key) => {
    const value = record[key] ?? "";
    return typeof value !== "string" || value.trim() !== "";
  });
}

function givenFields(record: JsonObject, reading: Reading): JsonObject {
  const [keys, given] = [Object.keys(record), new Set(givenKeys(record))];
  const names = fieldsOfKeys(keys, reading.place);
  const fields: JsonObject = {};
  for (const [index, key] of keys.entries()) {
    const field = names[index];
    if (!given.has(key)) continue;
    if (field) fields[field] = record[key];
    else ignoreKeys([key], reading);
    const value = record[key];
    if (field === "expected" && key.toLowerCase() !== field && Array.isArray(value) && value.length > 1) {
      const fault = `any one of the tools in ${quoteNames([key])} counts as right, and they are not expected in turn.`;
      reading.warn("any-of-several", `${fault} Keep only the first, or name the key "expected".`);
    }
  }
  return fields;
}

function readCase(record: unknown, reading: Reading): Case {
  const { place } = reading;
  if (!isObject(record)) throw new UserError('a case must be a mapping with "prompt" and "expected".', { place });
  const fields = givenFields(record, reading);
  const found = (): string => `It fills in ${quoteNames(givenKeys(record))}.`;
  const read = <T>(key: string, parse: (value: unknown) => T): T | undefined =>
    fields[key] === undefined ? undefined : parse(fields[key]);
  const readUnlessEmpty = <T>(key: string, parse: (value: unknown) => T): T | undefined =>
    fields[key] === "[]" || JSON.stringify(fields[key]) === "[]" ? undefined : read(key, parse);
  const refuse = (message: string): UserError => new UserError(message, { place });

  const prompt = read("prompt", (value) => scalar(value, "prompt", place));
  if (!prompt) throw refuse(`this case has no "prompt". ${found()} Write what the user asks, or remove the case.`);
  if (prompt.length > MAX_PROMPT_CHARS) throw refuse(`the prompt is over ${MAX_PROMPT_CHARS} characters. Shorten it.`);
  const expected = read("expected", (value) => list(value, "expected", TOOL_SEPARATORS, reading))?.map((name) =>
    name.toLowerCase() === NONE_TOOL.name ? NONE_TOOL.name : name,
  );
  const relevant = read("relevant", (value) => list(value, "relevant", /[|;\n]/, reading));
  if (!expected && !relevant)
    throw refuse(`this case has no answer. ${found()} Add "expected" (a tool, or none) or "relevant".`);
  if (expected && relevant) throw refuse('a case has "expected" or "relevant", not both. Split it in two.');
  const args = read("arguments", (value) => readArguments(value, place));
  const tools = read("tools", (value) => readOwnTools(value, reading));
  if (relevant && (args || tools)) throw refuse('"arguments" and "tools" go with "expected". Remove them here.');
  if (args && expected?.includes(NONE_TOOL.name)) throw refuse('a "none" case makes no call. Remove "arguments".');
  const forbidden = readUnlessEmpty("forbidden", (value) => otherTools(value, "forbidden", { expected }, reading));
  const before = readUnlessEmpty("before", (value) => otherTools(value, "before", { expected, forbidden }, reading));
  const match = readUnlessEmpty("match", (value) => readMatch(value, place));
  if (relevant && (before || match)) throw refuse('"before" and "match" go with "expected". Remove them here.');
  if (match && expected?.includes(NONE_TOOL.name)) throw refuse('a "none" case makes no call. Remove "match".');
  const group = read("group", (value) => scalar(value, "group", place));
  return {
    id: read("id", (value) => scalar(value, "id", place)) ?? "",
    group: group ?? "",
    namedGroup: group,
    prompt,
    messages: read("messages", (value) => readMessages(value, reading)) ?? [],
    expected,
    relevant,
    arguments: args ?? (match && {}),
    before,
    forbidden,
    split: readUnlessEmpty("split", (value) => readSplit(value, place)),
    match,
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
    return readCase(value, { place, warn });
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
