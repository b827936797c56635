import type { JsonObject, JsonSchema, ToolResult } from "../../../provider.js";
import { counted } from "../../../text/format.js";
import { objectOf } from "../../common/tools.js";
import type { Reading } from "../library.js";
import { contributorName, type FindingModel, slugOf } from "../model.js";

export const TEXT: JsonSchema = { type: "string" };
export const INTEGER: JsonSchema = { type: "integer" };
export const TEXTS_OR_NULL: JsonSchema = { type: ["array", "null"], items: TEXT };

export const RECORD: JsonSchema = objectOf({
  oifm_id: TEXT,
  name: TEXT,
  slug_name: TEXT,
  filename: TEXT,
  description: TEXT,
  synonyms: TEXTS_OR_NULL,
  tags: TEXTS_OR_NULL,
  contributors: TEXTS_OR_NULL,
  attributes: { type: "array", items: objectOf({ attribute_id: TEXT, name: TEXT, type: TEXT }) },
});

function byCodePoint(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

export function listOrNull(items: string[]): string[] | null {
  return items.length > 0 ? items : null;
}

export function toRecord(model: FindingModel): JsonObject {
  const sorted = (items: string[]): string[] | null => listOrNull([...new Set(items)].sort(byCodePoint));
  return {
    oifm_id: model.oifm_id,
    name: model.name,
    slug_name: slugOf(model.name),
    filename: model.filename,
    description: model.description,
    synonyms: sorted(model.synonyms),
    tags: sorted(model.tags),
    contributors: listOrNull(model.contributors.map(contributorName)),
    attributes: model.attributes
      .map(({ oifma_id, name, type }) => ({ attribute_id: oifma_id, name, type }))
      .sort((a, b) => byCodePoint(a.name, b.name)),
  };
}

/** An answer from part of the source says so, after its JSON. */
export function withLeftOut(result: ToolResult, { leftOut }: Reading): ToolResult {
  if (leftOut.length === 0) return result;
  const text = `[${counted(leftOut.length, "file")} of the source could not be served. ${leftOut[0]}]`;
  return { ...result, content: [...result.content, { type: "text", text }] };
}
