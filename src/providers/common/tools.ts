// What the tools of several built-in providers have in common.

import { ENCODING_REMEDY } from "../../files/text.js";
import { type JsonSchema, type ToolAnnotations, type ToolResult, textResult } from "../../provider.js";
import { listed } from "../../text/format.js";

export const READ_ONLY: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };

type Properties = Record<string, JsonSchema>;

/** The schema of an object with these properties. */
export function objectOf(required: Properties, optional: Properties = {}): JsonSchema {
  const names = Object.keys(required);
  return { type: "object", properties: { ...required, ...optional }, ...(names.length > 0 && { required: names }) };
}

/** The same, but it allows no other property. */
export function closedObjectOf(required: Properties, optional: Properties): JsonSchema {
  return { ...objectOf(required, optional), additionalProperties: false };
}

/**
 * Lines for the model, and the paths that they name, from which a benchmark scores evidence recall. The paths are not
 * structured content, since some hosts, Claude Code among them, would then show the model that in place of the text.
 */
export function filesResult(lines: string[], paths: string[]): ToolResult {
  return { ...textResult(lines.join("\n")), _meta: { "tooltrial/items": [...new Set(paths)] } };
}

/** The line that a tool adds to its result when it has shown or searched files that it could not wholly read. */
export function unreadableNotes(paths: readonly string[]): string[] {
  if (paths.length === 0) return [];
  const effect = "What cannot be read is replaced by \ufffd, and no search finds it.";
  return [`[Not valid UTF-8: ${listed(paths.toSorted())}. ${effect} ${ENCODING_REMEDY}]`];
}
