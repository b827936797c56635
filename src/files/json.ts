import { createHash } from "node:crypto";
import type * as Jsonc from "jsonc-parser";
import { UserError } from "../base/errors.js";
import { quoteNames } from "../base/suggest.js";
import { compareText, isObject, type JsonObject } from "../base/values.js";
import { lazyPackage } from "./lazy.js";
import { MAX_DEPTH, TOO_DEEP } from "./text.js";
import type { KeyPath } from "./yaml.js";

const jsonc = lazyPackage<typeof Jsonc>("jsonc-parser");
const STRICT: Jsonc.ParseOptions = { disallowComments: true };
const AS_EDITORS_ALLOW: Jsonc.ParseOptions = { allowTrailingComma: true };
/** Where JSON allows no comments, people write them under these keys. */
const COMMENT_KEY = /^(\/\/|#|[_$]comment$)/;

const REMEDIES: Record<string, string> = {
  InvalidCommentToken: "Remove the comment.",
  InvalidEscapeCharacter: "Write each backslash twice.",
  InvalidSymbol: "Put keys and text in plain double quotes.",
  PropertyNameExpected: "Add the key, or remove the comma before it.",
  ValueExpected: "Add the value, or remove the comma before it.",
};

/** Also refuses a key that is given twice, since a parser would drop the first in silence. */
function assertValid(text: string, file: string, firstLine: number, options: Jsonc.ParseOptions): void {
  if (!text.trim()) throw new UserError("this is empty. Write JSON here.", { place: { file, line: firstLine } });
  const refuse = (message: string, line: number): never => {
    throw new UserError(message, { place: { file, line: firstLine + line } });
  };
  /** The keys so far of each object or list that is open. */
  const open: Set<string>[] = [];
  const onBegin = (_offset: number, _length: number, line: number): void => {
    if (open.push(new Set()) > MAX_DEPTH) refuse(TOO_DEEP, line);
  };
  const onEnd = (): void => void open.pop();
  const visitor: Jsonc.JSONVisitor = {
    onObjectBegin: onBegin,
    onArrayBegin: onBegin,
    onObjectEnd: onEnd,
    onArrayEnd: onEnd,
    onObjectProperty(key, _offset, _length, line) {
      const keys = open.at(-1);
      if (keys?.has(key) && !COMMENT_KEY.test(key))
        refuse(`the key ${quoteNames([key])} is given twice. Keep one.`, line);
      keys?.add(key);
    },
    onError(code, _offset, _length, line) {
      const fault = jsonc().printParseErrorCode(code);
      const reason = fault.replace(/\B[A-Z]/g, " $&").toLowerCase();
      refuse(`not valid JSON (${reason}). ${REMEDIES[fault] ?? "Mend the syntax there."}`, line);
    },
  };
  jsonc().visit(text, visitor, options);
}

/** Parses JSON that begins on `firstLine` of `file`, or throws a `UserError` that names the line. */
export function parseJson(text: string, file: string, firstLine = 1): unknown {
  assertValid(text, file, firstLine, STRICT);
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new UserError("not valid JSON. Mend the syntax.", { place: { file, line: firstLine }, cause });
  }
}

/** `parseJson` with the comments and trailing commas that editors allow in their settings. */
export function parseCommentedJson(text: string, file: string): unknown {
  assertValid(text, file, 1, AS_EDITORS_ALLOW);
  return jsonc().parse(text, [], AS_EDITORS_ALLOW);
}

/** The line on which each entry of the list or object at `path` begins, by its index or key. */
export function entryLines(text: string, path: KeyPath): Map<string | number, number> {
  const lines = new Map<string | number, number>();
  // Says whether to look inside the value.
  const onValue = (_offset: number, _length: number, line: number, _column: number, pathOf: () => KeyPath): boolean => {
    const here = pathOf();
    if (!here.every((key, depth) => depth === path.length || key === path[depth])) return false;
    const entry = here[path.length];
    if (entry !== undefined) lines.set(entry, line + 1);
    return entry === undefined;
  };
  const onLiteralValue = (_value: unknown, ...at: Parameters<typeof onValue>): void => void onValue(...at);
  // The parser notices the end of a skipped value only if someone listens for ends.
  const ends = { onObjectEnd() {}, onArrayEnd() {} };
  jsonc().visit(text, { onObjectBegin: onValue, onArrayBegin: onValue, onLiteralValue, ...ends }, AS_EDITORS_ALLOW);
  return lines;
}

/** JSON with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, each: unknown) =>
    isObject(each) ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => compareText(a, b))) : each,
  );
}

export function sha256(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

/** What a JSON Pointer such as `#/$defs/a` leads to. `decode` undoes any further escaping of each step. */
export function followPointer(start: unknown, pointer: string, decode = (step: string): string => step): unknown {
  let node = start;
  for (const step of pointer.split("/").slice(1)) {
    const key = decode(step).replaceAll("~1", "/").replaceAll("~0", "~");
    if (typeof node !== "object" || node === null || !Object.hasOwn(node, key)) return undefined;
    node = (node as JsonObject)[key];
  }
  return node;
}

export function parseObject(text: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
