import { formatPlace, type Place, UserError } from "../base/errors.js";
import { isObject, type JsonObject } from "../base/values.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { parseJson } from "../files/json.js";
import { NONE_TOOL } from "../judges/judge.js";
import type { Message } from "../models/local/chat.js";
import { asTool, whyNotATool } from "../surface/saved.js";

export const MAX_CASES = 100_000;
const MAX_PROMPT_CHARS = 200_000;
const ROLES: readonly string[] = ["system", "user", "assistant"];

export interface Case {
  id: string;
  group: string;
  prompt: string;
  /** Turns before the prompt. */
  messages: Message[];
  /** Exactly one of `expected` and `relevant` is present. */
  expected?: string[];
  relevant?: string[];
  arguments?: JsonObject;
  /** They replace the surface for this case. */
  tools?: ToolDefinition[];
  place: Place;
}

/** Whether the model must write a call for this case, and so be shown schemas. */
export function writesCalls(testCase: Case): boolean {
  return testCase.relevant !== undefined || testCase.arguments !== undefined;
}

/** A case as it stands in a file of any format. */
export interface CaseRecord {
  value: unknown;
  place: Place;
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
function list(value: unknown, key: string, separators: RegExp, place: Place): string[] {
  const parsed = typeof value === "string" && /^\s*\[\s*["\]{]/.test(value) ? structured(value, place) : value;
  const entries: unknown[] = typeof parsed === "string" ? parsed.split(separators) : [parsed].flat();
  const names = entries.map((entry) => scalar(isObject(entry) ? (entry.path ?? entry.id ?? entry) : entry, key, place));
  const distinct = [...new Set(names.filter(Boolean))];
  if (distinct.length > 0) return distinct;
  const remedy = key === "expected" ? 'Name a tool, or write "none".' : "Name at least one item.";
  throw new UserError(`"${key}" is empty. ${remedy}`, { place });
}

function readMessages(value: unknown, place: Place): Message[] {
  const messages = structured(value, place);
  const isMessage = (each: unknown): each is Message =>
    isObject(each) && ROLES.includes(String(each.role)) && typeof each.content === "string";
  if (Array.isArray(messages) && messages.every(isMessage)) {
    return messages.map(({ role, content }) => ({ role, content }));
  }
  throw new UserError(`"messages" must list { role, content }, with a role of ${ROLES.join(", ")}.`, { place });
}

function readTools(value: unknown, place: Place): ToolDefinition[] {
  const entries = structured(value, place);
  if (!Array.isArray(entries) || entries.length === 0) {
    throw new UserError('a case\'s "tools" must list tools/list entries: { name, description, inputSchema }.', {
      place,
    });
  }
  const names = new Set<string>();
  return entries.map((entry: unknown, index) => {
    const fault = whyNotATool(entry) ?? (names.has(asTool(entry).name) ? "repeats a name" : undefined);
    if (fault) throw new UserError(`this case's tool ${index + 1} ${fault}. Mend or remove it.`, { place });
    names.add(asTool(entry).name);
    // Function-calling data sets call the schema "parameters".
    const { parameters, ...tool } = entry as JsonObject;
    return asTool(isObject(parameters) ? { inputSchema: parameters, ...tool } : entry);
  });
}

function readArguments(value: unknown, place: Place): JsonObject {
  const parsed = structured(value, place);
  if (isObject(parsed)) return parsed;
  throw new UserError('"arguments" must be a mapping, as in {"limit": 5}.', { place });
}

/** Keys in any case; blank cells and nulls are absent. */
function givenFields({ value, place }: CaseRecord): JsonObject {
  if (!isObject(value)) throw new UserError('a case must be a mapping with "prompt" and "expected".', { place });
  const isGiven = (each: unknown): boolean => each !== null && (typeof each !== "string" || each.trim() !== "");
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, each]) => (isGiven(each) ? [[key.trim().toLowerCase(), each]] : [])),
  );
}

function readCase(record: CaseRecord): Case {
  const { place } = record;
  const fields = givenFields(record);
  const read = <T>(key: string, parse: (value: unknown) => T): T | undefined =>
    fields[key] === undefined ? undefined : parse(fields[key]);
  const refuse = (message: string): UserError => new UserError(message, { place });

  const prompt = read("prompt", (value) => scalar(value, "prompt", place));
  if (!prompt) throw refuse('this case has no "prompt". Write what the user asks, or remove the case.');
  if (prompt.length > MAX_PROMPT_CHARS) throw refuse(`the prompt is over ${MAX_PROMPT_CHARS} characters. Shorten it.`);
  const expected = read("expected", (value) => list(value, "expected", /[|;,\n]/, place))?.map((name) =>
    name.toLowerCase() === NONE_TOOL.name ? NONE_TOOL.name : name,
  );
  const relevant = read("relevant", (value) => list(value, "relevant", /[|;\n]/, place));
  if (!expected && !relevant) throw refuse('this case has no answer. Add "expected" (a tool, or none) or "relevant".');
  if (expected && relevant) throw refuse('a case has "expected" or "relevant", not both. Split it in two.');
  const args = read("arguments", (value) => readArguments(value, place));
  const tools = read("tools", (value) => readTools(value, place));
  if (relevant && (args || tools)) throw refuse('"arguments" and "tools" go with "expected". Remove them here.');
  if (args && expected?.includes(NONE_TOOL.name)) throw refuse('a "none" case makes no call. Remove "arguments".');
  return {
    id: read("id", (value) => scalar(value, "id", place)) ?? "",
    group: read("group", (value) => scalar(value, "group", place)) ?? "",
    prompt,
    messages: read("messages", (value) => readMessages(value, place)) ?? [],
    expected,
    relevant,
    arguments: args,
    tools,
    place,
  };
}

function unusedName(wanted: string, taken: { has(name: string): boolean }): string {
  return taken.has(wanted) ? unusedName(`${wanted}+`, taken) : wanted;
}

/** Checks every record, and gives each case an id and a group. */
export function toCases(records: CaseRecord[]): Case[] {
  const excess = records[MAX_CASES];
  if (excess) throw new UserError(`a suite holds at most ${MAX_CASES} cases. Split it.`, { place: excess.place });
  const cases = records.map(readCase);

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
