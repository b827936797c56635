// JSON that is written as it was read. `JSON.parse` rounds every number to a double, and a proxy must not.
// Parsed values stay plain. What they lose of their text is noted in two tables, which only this file reads.
import { isObject, type JsonObject } from "../base/values.js";

/** By list or object, and then by key: the digits of those of its numbers that a double would print otherwise. */
const digitsByHolder = new WeakMap<object, Map<string, string>>();
/** The whole text of a message's result, error, params or arguments. Never change these in place: use `merged`. */
const textByPart = new WeakMap<object, string>();

/** A number that has been taken out of its holder, with its digits. */
export class ExactNumber {
  constructor(readonly digits: string) {}

  toJSON(): number {
    return Number(this.digits);
  }
}

/** Where the string that opens at `start` closes, or the end of the text. */
function closingQuote(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text[before] === "\\") before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}

const IN_NUMBER = new Set<string | undefined>("0123456789.eE+-");
const PUNCTUATION = new Set("{}[],:");

/** Visits each string, number, bracket, comma and colon from `start` on, until `visit` returns true. */
function scan(text: string, start: number, visit: (first: string, start: number, end: number) => unknown): void {
  for (let at = start; at < text.length; at++) {
    const [first, from] = [text[at] as string, at];
    if (first === '"') at = closingQuote(text, at);
    else if (first === "-" || (first >= "0" && first <= "9")) while (IN_NUMBER.has(text[at + 1])) at++;
    else if (!PUNCTUATION.has(first)) continue;
    if (visit(first, from, at + 1) === true) return;
  }
}

/** Just past the list or object that opens at `start`, or -1 if it never closes. */
export function endOfValue(text: string, start: number): number {
  let [depth, found] = [0, -1];
  scan(text, start, (token, _start, end) => {
    if (token === "{" || token === "[") depth++;
    else if ((token === "}" || token === "]") && --depth === 0) found = end;
    return found >= 0;
  });
  return found;
}

/** A list or object that the scan is inside, and the key or index that it has come to there. */
interface Level {
  holder: unknown;
  key: string | number;
  start: number;
}

/** Under a key that is repeated, the text may lead where the parsed value does not. */
function memberAt({ holder, key }: Level): unknown {
  return typeof holder === "object" && holder && Object.hasOwn(holder, key) ? (holder as JsonObject)[key] : undefined;
}

function noteDigits(holder: object, key: string, digits: string): void {
  const known = digitsByHolder.get(holder);
  if (String(Number(digits)) === digits) known?.delete(key);
  else digitsByHolder.set(holder, (known ?? new Map()).set(key, digits));
}

/** `JSON.parse` that keeps digits. With `keepsParts`, `text` is a message, whose parts keep their very text too. */
export function parseExact(text: string, { keepsParts = false } = {}): unknown {
  const value: unknown = JSON.parse(text);
  const above: Level[] = [];
  let here: Level = { holder: [value], key: 0, start: 0 };
  let lastString = "";
  scan(text, 0, (token, start, end) => {
    if (token === '"') {
      lastString = text.slice(start, end);
    } else if (token === ":") {
      here.key = lastString.includes("\\") ? JSON.parse(lastString) : lastString.slice(1, -1);
    } else if (token === ",") {
      if (typeof here.key === "number") here.key++;
    } else if (token === "{" || token === "[") {
      above.push(here);
      here = { holder: memberAt(here), key: 0, start };
    } else if (token === "}" || token === "]") {
      const closed = here;
      here = above.pop() as Level;
      const isPart = above.length === 1 || (above.length === 2 && here.key === "arguments");
      if (keepsParts && isPart && isObject(closed.holder)) textByPart.set(closed.holder, text.slice(closed.start, end));
    } else if (typeof memberAt(here) === "number") {
      noteDigits(here.holder as object, String(here.key), text.slice(start, end));
    }
  });
  return value;
}

/** `holder[key]` in a form that keeps its digits wherever it is put. */
export function exactMember(holder: object | undefined, key: string): unknown {
  const value = (holder as JsonObject | undefined)?.[key];
  const digits = holder && typeof value === "number" ? digitsByHolder.get(holder)?.get(key) : undefined;
  return digits !== undefined && Object.is(Number(digits), value) ? new ExactNumber(digits) : value;
}

interface Layout {
  /** Begins each line at this depth. Empty for one line. */
  margin: string;
  indent: string;
  keepsParts?: boolean;
}

function write(value: unknown, layout: Layout): string | undefined {
  if (value instanceof ExactNumber) return value.digits;
  if (typeof value !== "object" || !value || typeof (value as JsonObject).toJSON === "function")
    return JSON.stringify(value);
  const { margin, indent, keepsParts } = layout;
  const text = keepsParts && textByPart.get(value);
  // In valid JSON a line break is mere spacing.
  if (text) return text.includes("\n") || text.includes("\r") ? text.replace(/[\r\n]/g, "") : text;

  const inner = indent ? { ...layout, margin: margin + indent } : layout;
  const isList = Array.isArray(value);
  let members = "";
  for (const key of isList ? value.keys() : Object.keys(value)) {
    const member = write(exactMember(value, String(key)), inner) ?? (isList ? "null" : undefined);
    const name = isList ? "" : `${JSON.stringify(key)}:${indent && " "}`;
    if (member !== undefined) members += `${members && ","}${inner.margin}${name}${member}`;
  }
  return isList ? `[${members && members + margin}]` : `{${members && members + margin}}`;
}

/** `JSON.stringify` that keeps digits. */
export function stringifyExact(value: unknown, indent = 0): string {
  return write(value, { margin: indent ? "\n" : "", indent: " ".repeat(indent) }) as string;
}

/** On one line. A part that `parseExact` read keeps its very text, with its order of keys and its escapes. */
export function formatMessage(message: JsonObject): string {
  return write(message, { margin: "", indent: "", keepsParts: true }) as string;
}

/** `Object.assign` that keeps digits. */
function assign<Target extends object>(target: Target, ...sources: (object | undefined)[]): Target {
  for (const source of sources) {
    for (const key of Object.keys(source ?? {})) {
      const member = exactMember(source, key);
      const value = member instanceof ExactNumber ? member.toJSON() : member;
      // Defined, since assigning to a key named `__proto__` would not make a member.
      Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
      if (typeof value === "number")
        noteDigits(target, key, member instanceof ExactNumber ? member.digits : `${value}`);
    }
  }
  return target;
}

/** `{ ...base, ...over }` that keeps digits. */
export function merged<Base extends object, Over extends object>(base: Base | undefined, over: Over): Base & Over {
  return assign({}, base, over) as Base & Over;
}

/** Gives `target`, in place, those members of `source` that it lacks. It keeps digits. */
export function fillFrom(target: object, source: object): void {
  assign(target, merged(source, target));
}

/** A deep copy that keeps digits, and shares nothing even where `value` does. */
export function copyExact<Value>(value: Value): Value {
  return parseExact(stringifyExact(value)) as Value;
}

/** A message's `part` with those of `fields` that it lacks, added to the end of its text. */
export function withMissing(part: JsonObject, fields: JsonObject): JsonObject {
  const missing = Object.fromEntries(Object.entries(fields).filter(([key]) => !(key in part)));
  const [whole, text, added] = [merged(part, missing), textByPart.get(part), stringifyExact(missing)];
  if (added === "{}") return part;
  if (text?.includes('"')) textByPart.set(whole, `${text.slice(0, -1)},${added.slice(1)}`);
  return whole;
}
