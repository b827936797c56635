import { createHash } from "node:crypto";
import { messageOf, UserError } from "../base/errors.js";
import { compareText, isObject, type JsonObject } from "../base/values.js";

function isCutShort(prefix: string): boolean {
  try {
    JSON.parse(prefix);
    return true;
  } catch (error) {
    const message = messageOf(error);
    return message.includes("end of JSON input") || Number(/position (\d+)/.exec(message)?.[1]) >= prefix.length;
  }
}

/** V8 gives no position for some faults. The shortest prefix that is wrong, not merely unfinished, ends at it. */
function faultOffset(text: string, message: string): number {
  const given = /position (\d+)/.exec(message);
  if (given) return Number(given[1]);
  let [low, high] = [0, text.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isCutShort(text.slice(0, middle + 1))) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Parses JSON that begins on `firstLine` of `file`, or throws a `UserError` that names the line. */
export function parseJson(text: string, file: string, firstLine = 1): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    const message = messageOf(cause);
    const line = firstLine + text.slice(0, faultOffset(text, message)).split("\n").length - 1;
    const reason = message.replace(/( in JSON)? at position .*|, (\.\.\.)?".*is not valid JSON$/s, "");
    throw new UserError(`not valid JSON (${reason}). Mend the syntax there.`, { place: { file, line }, cause });
  }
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
