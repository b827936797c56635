import type { Readable } from "node:stream";
import { isObject, type JsonObject } from "../base/values.js";
import { parseExact } from "../json/exact.js";

export const MAX_MESSAGE_BYTES = 128 * 1024 * 1024;
const NEWLINE = 0x0a;

interface LineHandlers {
  onLine(line: string): void;
  /** Called once for a line past the limit, which is then skipped. */
  onTooLong(): void;
}

/** Splits a stream into its non-blank lines, in time linear in its length. The last needs no line end. */
export function readLines(input: Readable, handlers: LineHandlers, maxBytes: number = MAX_MESSAGE_BYTES): void {
  let parts: Buffer[] = [];
  let size = 0;
  const add = (part: Buffer): void => {
    if (size > maxBytes) return;
    size += part.length;
    parts.push(part);
    if (size <= maxBytes) return;
    parts = [];
    handlers.onTooLong();
  };
  const finish = (): void => {
    const text = Buffer.concat(parts).toString();
    parts = [];
    size = 0;
    const line = text.slice(text.startsWith("\ufeff") ? 1 : 0, text.endsWith("\r") ? -1 : undefined);
    if (line.trim()) handlers.onLine(line);
  };
  input.on("data", (chunk: Buffer) => {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      add(chunk.subarray(start, end));
      finish();
      start = end + 1;
    }
    if (start < chunk.length) add(chunk.subarray(start));
  });
  input.on("end", finish);
}

export function isMessage(value: unknown): value is JsonObject {
  return (
    isObject(value) &&
    value.jsonrpc === "2.0" &&
    (typeof value.method === "string" || "result" in value || "error" in value)
  );
}

/** The message on a line, untouched, or why there is none. */
export function parseMessage(line: string): JsonObject | "not JSON" | "not a JSON-RPC message" {
  try {
    const value = parseExact(line, { keepsParts: true });
    return isMessage(value) ? value : "not a JSON-RPC message";
  } catch {
    return "not JSON";
  }
}
