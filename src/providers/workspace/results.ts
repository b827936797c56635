import { ENCODING_REMEDY } from "../../files/text.js";
import { Refusal, type ToolAnnotations, type ToolResult, textResult } from "../../provider.js";

export const READ_ONLY: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };

/** The most rows in any listing, whatever `limit` asks for. */
export const MAX_ROWS = 1000;

/**
 * Text for the model, and the paths that it names for evidence recall. They are not structured content, since some
 * hosts, Claude Code among them, would then show the model that in place of the text.
 */
export function filesResult(lines: string[], paths: string[]): ToolResult {
  return { ...textResult(lines.join("\n")), _meta: { "tooltrial/items": [...new Set(paths)] } };
}

export function binaryRefusal(path: string, size: number): Refusal {
  const otherwise = `Is it text in UTF-32, or in UTF-16 with no byte order mark? ${ENCODING_REMEDY}`;
  return new Refusal(`"${path}" is a binary file of ${size} bytes. Only text is read. ${otherwise}`);
}

/** What to do about a listing that stopped at `limit` rows. */
export function cutAdvice(limit: number, narrow: string): string {
  return limit < MAX_ROWS ? `Narrow ${narrow}, or raise limit.` : `Narrow ${narrow}.`;
}
