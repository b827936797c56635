// Ollama reads only a few keywords of a schema, and drops the rest before the model sees it.

import { isObject, type JsonObject, objectAt } from "../../base/values.js";
import { resolveRef } from "../../surface/find-parameter.js";
import type { ShownTool } from "./request.js";

const KEPT_AT_ROOT = ["type", "properties", "required", "items"];
const KEPT = [...KEPT_AT_ROOT, "description", "enum", "anyOf"];
const UNSAID = ["title", "$schema", "$id", "$comment", "$defs", "definitions"];
/** Definitions that use each other twice would double the schema at each step. */
const MOST_COPIES = 100;

/** The same facts in keywords that survive: definitions are copied in, and what has no place joins a description. */
export function toolForOllama({ name, description, schema: root }: ShownTool): ShownTool {
  let copies = 0;

  /** `open` are the references being copied, since a schema may hold itself. */
  function merged(schema: unknown, open: string[]): [JsonObject, string[]] {
    if (!isObject(schema)) return [{}, open];
    const { $ref, allOf, ...own } = schema;
    const target = typeof $ref === "string" && !open.includes($ref) && resolveRef(root, $ref);
    const [only, ...more] = Array.isArray(allOf) ? allOf : [];
    const isCopied = target && copies++ < MOST_COPIES;
    if (!isCopied && ($ref || !only || more.length)) return [schema, open];
    const [base, within] = isCopied ? merged(target, [...open, $ref]) : merged(only, open);
    const properties = { ...objectAt(base, "properties"), ...objectAt(own, "properties") };
    const required = [...new Set([base.required ?? [], own.required ?? []].flat())];
    const joined = { ...(Object.keys(properties).length && { properties }), ...(required.length && { required }) };
    return [{ ...base, ...own, ...joined, ...(isCopied && allOf !== undefined && { allOf }) }, within];
  }

  function respelled(given: unknown, open: string[], kept = KEPT): JsonObject {
    const [schema, within] = merged(given, open);
    const inner = (part: unknown): unknown => (Array.isArray(part) ? part.map(inner) : respelled(part, within));
    const [shown, rest]: [JsonObject, JsonObject] = [{}, {}];
    for (const [keyword, value] of Object.entries(schema)) {
      if (UNSAID.includes(keyword) || (keyword === "additionalProperties" && !isObject(value))) continue;
      const key = keyword === "oneOf" && !schema.anyOf ? "anyOf" : keyword;
      const place = kept.includes(key) ? shown : rest;
      if (key === "properties" && isObject(value))
        place[key] = Object.fromEntries(Object.entries(value).map(([each, part]) => [each, inner(part)]));
      else place[key] = /^(items|(any|one|all)Of|additionalProperties)$/.test(key) ? inner(value) : value;
    }
    if (Object.keys(rest).length === 0) return shown;
    return { ...shown, description: `${shown.description ?? ""} ${JSON.stringify(rest)}`.trim() };
  }

  const { description: said, ...schema } = respelled(root, ["#"], KEPT_AT_ROOT);
  // Ollama keeps `$defs`, which a reference that was not copied still needs.
  if (JSON.stringify([said, schema]).includes("#/$defs/")) schema.$defs = root.$defs;
  return { name, description: said ? `${description} ${said}`.trim() : description, schema };
}
