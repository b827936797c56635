// JSON that is written as it was read. `JSON.parse` rounds every number to a double, and a proxy must not.
// The values stay plain, and what more is known of them is kept aside, so no reader need know.
import { randomUUID } from "node:crypto";
import {
  beginsNumber,
  COLON,
  COMMA,
  closes,
  closingQuote,
  endOfNumber,
  keyAt,
  opens,
  QUOTE,
  survives,
} from "./json-scan.js";
import { type LongStrings, liftLongStrings, restoreLazily, withLongStrings } from "./long-strings.js";
import { isObject, type JsonObject, objectAt } from "./values.js";

/** By list or object, and then by key: the digits of those of its numbers that a double would print otherwise. */
const digitsByHolder = new WeakMap<object, Map<string, string>>();

/** Begins a text that is written as the number that follows it. Nobody outside can guess it. */
const MARK = `number ${randomUUID()} `;
const MARKED = new RegExp(`"${MARK}([^"]*)"`, "g");

const EAGER_CHARS = 64 * 1024;

/** The text that an object was read from. */
interface Source {
  text: string;
  lifted?: LongStrings;
  awaitsDigits?: boolean;
}

class Existing {
  constructor(object: object) {
    // biome-ignore lint/correctness/noConstructorReturn: this is how a subclass adds its private field to `object`
    return object;
  }
}

/** Keeps a source in a private field, which no copy or comparison sees, and which is far cheaper than a `WeakMap` entry. */
class Sourced extends Existing {
  #source?: Source;

  static set(object: object, source: Source | undefined): void {
    (#source in object ? object : new Sourced(object)).#source = source;
  }

  static get(object: object): Source | undefined {
    return #source in object ? object.#source : undefined;
  }
}

let hasMetDigits = false;

/** Under a key that is repeated, the text may lead where the parsed value does not. */
function ownMember(holder: unknown, key: string | number): unknown {
  return typeof holder === "object" && holder && Object.hasOwn(holder, key) ? (holder as JsonObject)[key] : undefined;
}

/** Keeps the text of a message's parts that pass on whole, and says whether a double holds all its numbers. */
function keepSources(text: string, message: unknown, lifted?: LongStrings): boolean {
  // At depth 1 lie the result, the error or the params, and at depth 2 the arguments.
  let part: unknown;
  let args: unknown;
  let partStart = 0;
  let argsStart = 0;
  let depth = -1;
  let keyStart = 0;
  let keyEnd = 0;
  let allSurvive = true;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      keyStart = at;
      at = keyEnd = closingQuote(text, at);
    } else if (opens(code)) {
      if (++depth === 1) {
        part = isObject(message) && ownMember(message, keyAt(text, keyStart, keyEnd));
        partStart = at;
      } else if (depth === 2) {
        args = isObject(part) && keyAt(text, keyStart, keyEnd) === "arguments" && part.arguments;
        argsStart = at;
      }
    } else if (closes(code)) {
      if (depth === 1 && isObject(part)) Sourced.set(part, { text: text.slice(partStart, at + 1), lifted });
      else if (depth === 2 && isObject(args)) Sourced.set(args, { text: text.slice(argsStart, at + 1), lifted });
      depth--;
    } else if (allSurvive && beginsNumber(code)) {
      const end = endOfNumber(text, at);
      allSurvive = survives(text, at, end);
      at = end - 1;
    }
  }
  return allSurvive;
}

function keepDigits(text: string, value: unknown): void {
  hasMetDigits = true;
  const above: { holder: unknown; key: string | number }[] = [];
  let here: (typeof above)[number] = { holder: [value], key: 0 };
  let [stringStart, stringEnd] = [0, 0];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      stringStart = at;
      at = stringEnd = closingQuote(text, at);
    } else if (code === COLON) {
      here.key = keyAt(text, stringStart, stringEnd);
    } else if (code === COMMA) {
      if (typeof here.key === "number") here.key++;
    } else if (opens(code)) {
      above.push(here);
      here = { holder: ownMember(here.holder, here.key), key: 0 };
    } else if (closes(code)) {
      here = above.pop() ?? here;
    } else if (beginsNumber(code)) {
      const digits = text.slice(at, endOfNumber(text, at));
      at += digits.length - 1;
      if (typeof ownMember(here.holder, here.key) !== "number") continue;
      const holder = here.holder as object;
      const known = digitsByHolder.get(holder);
      if (survives(digits, 0, digits.length)) known?.delete(String(here.key));
      else digitsByHolder.set(holder, (known ?? new Map()).set(String(here.key), digits));
    }
  }
}

/** `JSON.parse`, whose numbers `stringifyExact` writes with the digits that they had here. */
export function parseExact(text: string, lifted?: LongStrings): unknown {
  const value: unknown = JSON.parse(text);
  if (typeof value !== "object" || value === null) return value;
  // In valid JSON a line break is mere spacing, and the text that is kept must fit on one line.
  const line = text.includes("\n") || text.includes("\r") ? text.replace(/[\r\n]/g, "") : text;
  if (keepSources(line, value, lifted)) return value;
  // A large result of a tool passes on as its text, so noting the digits of its every `1.0` can wait until it does not.
  const result = objectAt(value as JsonObject, "result");
  const source = Sourced.get(result);
  const isToolResult = (Array.isArray(result.content) || "structuredContent" in result) && !("role" in result);
  if (source && isToolResult && source.text.length > EAGER_CHARS) source.awaitsDigits = true;
  else keepDigits(line, value);
  return value;
}

/** Call it before taking a tool's result apart. */
export function recallDigits(result: object): void {
  const source = Sourced.get(result);
  if (!source?.awaitsDigits) return;
  source.awaitsDigits = false;
  keepDigits(source.text, result);
}

/** `parseExact` for a large text in parts. Its long strings are decoded only if they are read, and are not checked till then. */
export function parseLarge(parts: Buffer[]): unknown {
  const { text, lifted } = liftLongStrings(parts);
  const value = parseExact(text, lifted.size > 0 ? lifted : undefined);
  return lifted.size === 0 || restoreLazily(Object(value), lifted)
    ? value
    : parseExact(Buffer.concat(parts).toString());
}

/** For a message that is handed to code which may change it in place. Its numbers keep their digits. */
export function forgetSources(message: JsonObject): JsonObject {
  for (const part of [...Object.values(message), objectAt(message, "params").arguments]) {
    if (!isObject(part) || !Sourced.get(part)) continue;
    recallDigits(part);
    Sourced.set(part, undefined);
  }
  return message;
}

/** `holder[key]` in a form that keeps its digits wherever it is put, and that tells two long ids apart. */
export function exactMember(holder: JsonObject | undefined, key: string): unknown {
  const value = holder?.[key];
  const digits = hasMetDigits && holder && typeof value === "number" ? digitsByHolder.get(holder)?.get(key) : undefined;
  return digits !== undefined && Object.is(Number(digits), value) ? MARK + digits : value;
}

function markDigits(this: JsonObject, key: string, value: unknown): unknown {
  return typeof value === "number" && value === this[key] ? exactMember(this, key) : value;
}

/** `JSON.stringify` that keeps digits. */
export function stringifyExact(value: unknown, indent?: number): string {
  if (!hasMetDigits) return JSON.stringify(value, null, indent);
  return JSON.stringify(value, markDigits, indent)?.replace(MARKED, "$1");
}

/** `used` gains the long strings whose stand-ins are in the text. */
function format(value: unknown, used: LongStrings[], depth: number): string | undefined {
  if (!isObject(value)) return stringifyExact(value);
  const source = Sourced.get(value);
  if (source?.lifted) used.push(source.lifted);
  if (source) return source.text;
  if (depth === 2 || "toJSON" in value) return stringifyExact(value);
  let members = "";
  for (const key of Object.keys(value)) {
    const member = format(exactMember(value, key), used, depth + 1);
    if (member !== undefined) members += `${members && ","}${JSON.stringify(key)}:${member}`;
  }
  return `{${members}}`;
}

/** `formatMessage` for a stream, which takes a long string as the bytes that it came in. */
export function formatPieces(message: JsonObject): string | (string | Buffer)[] {
  const used: LongStrings[] = [];
  const text = format(message, used, 0) ?? "";
  return used.length === 0 ? text : withLongStrings(text, new Map(used.flatMap((lifted) => [...lifted])));
}

/** On one line. What `parseExact` read and nobody replaced keeps its very text, which is quicker than writing it anew. */
export function formatMessage(message: JsonObject): string {
  const pieces = formatPieces(message);
  return typeof pieces === "string"
    ? pieces
    : Buffer.concat(pieces.map((piece) => (typeof piece === "string" ? Buffer.from(piece) : piece))).toString();
}

/** Gives `target`, in place, those members of `source` that it lacks. It keeps digits. */
export function fillFrom(target: object, source: object): void {
  const whole = merged(source, target);
  withDigitsOf([whole], Object.assign(target, whole));
}

/** `{ ...base, ...over }` that keeps digits. */
export function merged<Base extends object, Over extends object>(base: Base | undefined, over: Over): Base & Over {
  return withDigitsOf([base, over], { ...base, ...over } as Base & Over);
}

function withDigitsOf<Target extends object>(sources: (object | undefined)[], target: Target): Target {
  if (!hasMetDigits) return target;
  const digits = new Map(digitsByHolder.get(target));
  for (const source of sources) {
    for (const key of Object.keys(source ?? {})) {
      const own = source && digitsByHolder.get(source)?.get(key);
      if (own) digits.set(key, own);
      else digits.delete(key);
    }
  }
  if (digits.size > 0) digitsByHolder.set(target, digits);
  return target;
}

/** `{ [name]: holder[key] }` that keeps digits. */
export function renamed(holder: JsonObject, key: string, name: string): JsonObject {
  const [whole, digits] = [{ [name]: holder[key] }, digitsByHolder.get(holder)?.get(key)];
  if (digits) digitsByHolder.set(whole, new Map([[name, digits]]));
  return whole;
}

/** A deep copy that keeps digits, and shares nothing even where `value` does. */
export function copyExact<Value>(value: Value): Value {
  const text = stringifyExact(value);
  const copy: Value = JSON.parse(text);
  if (hasMetDigits) keepDigits(text, copy);
  return copy;
}

/** `object` with those of `fields` that it lacks. A large one is not written anew for their sake. */
export function withMissing(object: JsonObject, fields: JsonObject): JsonObject {
  const whole = merged(object, {});
  let added = "";
  for (const key in fields) {
    if (key in object) continue;
    whole[key] = fields[key];
    added += `,${JSON.stringify(key)}:${stringifyExact(fields[key])}`;
  }
  if (!added) return object;
  const source = Sourced.get(object);
  if (source?.text.includes('"')) Sourced.set(whole, { ...source, text: `${source.text.slice(0, -1)}${added}}` });
  return whole;
}
