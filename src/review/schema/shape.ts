import { isObject, type JsonObject } from "../../base/values.js";
import { canonicalJson } from "../../files/json.js";
import { digitsOf } from "../../surface/long-numbers.js";

/** `number` includes `integer`, so a set of types that has the first always has the second. */
export const JSON_TYPES: readonly string[] = ["string", "number", "integer", "boolean", "null", "array", "object"];

/** What several schema nodes demand together, spelt one way. */
export interface Shape {
  nodes: JsonObject[];
  types: Set<string>;
  /** From `enum` and `const`, as canonical JSON. Absent when any value of the types will do. */
  values?: Set<string>;
}

export function typeOfValue(json: string): string {
  const value: unknown = JSON.parse(json);
  if (value === null) return "null";
  const digits = digitsOf(value);
  if (digits !== undefined) return Number.isInteger(value) || !/\.|e-/.test(digits) ? "integer" : "number";
  return Array.isArray(value) ? "array" : typeof value;
}

function typesOf({ type, nullable }: JsonObject): Set<string> | undefined {
  if (type === undefined) return undefined;
  const types = new Set([type].flat().map(String));
  if (types.has("number")) types.add("integer");
  if (nullable === true) types.add("null");
  return types;
}

function intersect(sets: Set<string>[]): Set<string> | undefined {
  return sets[0] && new Set([...sets[0]].filter((item) => sets.every((set) => set.has(item))));
}

export function shapeOf(nodes: JsonObject[]): Shape {
  const types = intersect(nodes.flatMap((node) => typesOf(node) ?? [])) ?? new Set(JSON_TYPES);
  const lists = nodes.flatMap((node) => [node.enum, "const" in node && [node.const]]).filter(Array.isArray);
  const listedValues = intersect(lists.map((list) => new Set(list.map(canonicalJson))));
  if (!listedValues) {
    const finite = [...types].every((type) => type === "boolean" || type === "null");
    const values = ["false", "null", "true"].filter((json) => types.has(typeOfValue(json)));
    return finite ? { nodes, types, values: new Set(values) } : { nodes, types };
  }
  const known = [...types].every((type) => JSON_TYPES.includes(type));
  const values = [...listedValues].filter((json) => !known || types.has(typeOfValue(json))).sort();
  return { nodes, types: typesOf({ type: values.map(typeOfValue) }) as Set<string>, values: new Set(values) };
}

/** Every value that `nodes` give a keyword. */
export function valuesOf(nodes: JsonObject[], keyword: string): unknown[] {
  return nodes.flatMap((node) => (Object.hasOwn(node, keyword) ? [node[keyword]] : []));
}

/** The entries of a keyword such as `properties`, each with every schema that it is given. */
export function entriesOf(nodes: JsonObject[], keyword: string): Map<string, unknown[]> {
  const entries = new Map<string, unknown[]>();
  for (const [name, schema] of valuesOf(nodes, keyword).filter(isObject).flatMap(Object.entries)) {
    entries.set(name, [...(entries.get(name) ?? []), schema]);
  }
  return entries;
}

export function requiredOf(nodes: JsonObject[]): Set<string> {
  return new Set(valuesOf(nodes, "required").filter(Array.isArray).flat().map(String));
}

/** A type that JSON Schema lacks, such as "dict" or "float", may stand for any. */
export function bothAllow(before: Shape, after: Shape, type: string): boolean {
  return [before, after].every(({ types }) => types.has(type) || [...types].some((each) => !JSON_TYPES.includes(each)));
}

export function describeTypes(types: Set<string>): string {
  if (JSON_TYPES.every((type) => types.has(type))) return "any";
  const named = [...types].filter((type) => type !== "integer" || !types.has("number"));
  return named.sort().join(" or ") || "nothing";
}

/** The values that `nodes` give a keyword, as sorted text with no repeats. */
export function distinct(
  nodes: JsonObject[],
  keyword: string,
  spell: (value: unknown) => string = canonicalJson,
): string[] {
  return [...new Set(valuesOf(nodes, keyword).map(spell))].sort();
}
