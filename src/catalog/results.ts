import type { JsonObject } from "../base/values.js";
import { stringifyExact } from "../json/exact.js";

export interface ContentBlock {
  type: string;
  text?: string;
  [field: string]: unknown;
}

/** A `tools/call` result. */
export interface ToolResult {
  content: ContentBlock[];
  structuredContent?: JsonObject;
  isError?: boolean;
  [field: string]: unknown;
}

export function textResult(text: string): ToolResult {
  return { content: [{ type: "text", text }] };
}

/** Structured content, repeated as text for hosts that show only text. */
export function structuredResult(value: JsonObject): ToolResult {
  return { ...textResult(JSON.stringify(value, null, 2)), structuredContent: value };
}

export function errorResult(message: string): ToolResult {
  return { ...textResult(message), isError: true };
}

/** A result as one text: its text blocks as they are, any other block as JSON. */
export function resultText(result: ToolResult): string {
  // A wrapped server may send structured content alone.
  if (!Array.isArray(result.content) || result.content.length === 0) {
    return result.structuredContent === undefined ? "" : stringifyExact(result.structuredContent);
  }
  return result.content
    .map((block) => (block?.type === "text" ? (block.text ?? "") : stringifyExact(block)))
    .join("\n");
}
