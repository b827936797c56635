import { unescape as unescapeUri } from "node:querystring";
import { isObject } from "../../../base/values.js";
import type { JsonSchema } from "../../../catalog/tool.js";
import { followPointer } from "../../../files/json.js";

export function asSchema(value: unknown): JsonSchema {
  return isObject(value) ? value : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** What a `$ref` within the same schema points at. One that points elsewhere allows any value. */
function followRef(root: JsonSchema, ref: string): JsonSchema {
  return ref === "#" || ref.startsWith("#/") ? asSchema(followPointer(root, ref, unescapeUri)) : {};
}

const LOWER_BOUNDS = ["minimum", "exclusiveMinimum", "minLength", "minItems"];
const UPPER_BOUNDS = ["maximum", "exclusiveMaximum", "maxLength", "maxItems"];

function sharedTypes(a: string | string[], b: string | string[]): string[] {
  const widen = (types: string | string[]): string[] =>
    [types].flat().flatMap((type) => (type === "number" ? ["number", "integer"] : [type]));
  return widen(a).filter((type) => widen(b).includes(type));
}

/** One schema that asks what both ask, as far as the grammar reads them. */
function mergeSchemas(a: JsonSchema, b: JsonSchema): JsonSchema {
  const merged: JsonSchema = { ...a, ...b };
  for (const key of [...LOWER_BOUNDS, ...UPPER_BOUNDS]) {
    const [first, second] = [a[key], b[key]];
    if (typeof first !== "number" || typeof second !== "number") continue;
    merged[key] = LOWER_BOUNDS.includes(key) ? Math.max(first, second) : Math.min(first, second);
  }
  if (a.type && b.type) merged.type = sharedTypes(a.type, b.type);
  if (a.required && b.required) merged.required = [...listOf(a.required), ...listOf(b.required)] as string[];
  if (a.enum && b.enum) {
    const allowed = listOf(b.enum).map((value) => JSON.stringify(value));
    merged.enum = listOf(a.enum).filter((value) => allowed.includes(JSON.stringify(value)));
  }
  if (a.items && b.items) merged.items = { allOf: [a.items, b.items] };
  if (isObject(a.properties) && isObject(b.properties)) {
    const { properties } = a;
    const both = Object.entries(b.properties).map(([key, schema]) => [
      key,
      Object.hasOwn(properties, key) ? { allOf: [properties[key], schema] } : schema,
    ]);
    merged.properties = { ...properties, ...Object.fromEntries(both) };
  }
  return merged;
}

const MOST_CHOICES = 64;

/** The schema as plain alternatives, with `$ref`, `allOf`, `anyOf` and `oneOf` worked in at its top level. */
export function alternatives(root: JsonSchema, value: unknown, following: string[] = []): JsonSchema[] {
  if (value === false) return [];
  const { $ref, allOf, anyOf, oneOf, ...own } = asSchema(value);
  const demands = listOf(allOf).map((part) => alternatives(root, part, following));
  if (typeof $ref === "string") {
    // A reference that leads back to itself with no value between them describes nothing.
    demands.push(following.includes($ref) ? [] : alternatives(root, followRef(root, $ref), [...following, $ref]));
  }
  for (const choices of [listOf(anyOf), listOf(oneOf)]) {
    if (choices.length > 0) demands.push(choices.flatMap((choice) => alternatives(root, choice, following)));
  }
  return demands.reduce(
    (sofar, choices) => sofar.slice(0, MOST_CHOICES).flatMap((one) => choices.map((other) => mergeSchemas(one, other))),
    [own],
  );
}

export const JSON_TYPES = ["string", "number", "integer", "boolean", "null", "array", "object"];

/** The types that a plain schema allows or, where it names none that JSON has, implies. */
export function typesOf(schema: JsonSchema): string[] {
  const named = [schema.type ?? []].flat().filter((type) => JSON_TYPES.includes(type));
  if (named.length > 0 || (Array.isArray(schema.type) && schema.type.length === 0)) {
    return schema.nullable === true ? [...named, "null"] : named;
  }
  if (schema.properties || schema.required) return ["object"];
  return schema.items || schema.prefixItems ? ["array"] : JSON_TYPES.filter((type) => type !== "integer");
}
