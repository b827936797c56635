import { unescape as unescapeUri } from "node:querystring";
import { isObject, type JsonObject } from "../../base/values.js";
import { subschemas } from "../../catalog/schema-faults.js";
import { followPointer } from "../../files/json.js";
import { respell } from "./respell.js";

const REFERENCES = ["$ref", "$dynamicRef", "$recursiveRef"];
const NOTHING: JsonObject = { type: [] };

/** Keywords that only arrange a schema. Once they are followed, they say nothing more. */
const ARRANGING = new Set([...REFERENCES, "allOf", "$defs", "definitions", "$id", "$anchor", "$dynamicAnchor"]);

/** One whole schema, in which references are looked up. */
export interface SchemaDocument {
  /** What a reference leads to, if that is in this schema. */
  resolve(reference: unknown): unknown;
  /** The nodes that all apply where `schemas` do, with `$ref` and `allOf` followed and taken out. */
  expand(schemas: readonly unknown[]): JsonObject[];
}

interface Reading {
  /** What a node says by itself. */
  content: JsonObject;
  /** The schemas that apply with it. */
  parts: unknown[];
}

function namedNodes(value: unknown, named = new Map<string, unknown>()): Map<string, unknown> {
  if (typeof value !== "object" || value === null) return named;
  for (const [key, child] of Object.entries(value)) {
    if (typeof child !== "string") namedNodes(child, named);
    else if (key === "$id") named.set(child, value);
    else if (key === "$anchor" || key === "$dynamicAnchor") named.set(`#${child}`, value);
  }
  return named;
}

export function openDocument(root: unknown): SchemaDocument {
  const named = namedNodes(root);
  const resolve = (reference: unknown): unknown => {
    if (typeof reference !== "string") return undefined;
    const [, base, pointer = ""] = /^([^#]*)(?:#(\/.*)?)?$/s.exec(reference) ?? [];
    if (base === undefined) return named.get(reference);
    return followPointer(base ? named.get(base) : root, pointer, unescapeUri);
  };

  // The same node always gives the same objects, which is how a comparison detects a loop of references.
  const readings = new Map<JsonObject, Reading>();
  const read = (given: JsonObject): Reading => {
    const known = readings.get(given);
    if (known) return known;
    const node = respell(given);
    const saysSomething = ([key, value]: [string, unknown]): boolean =>
      !ARRANGING.has(key) || (REFERENCES.includes(key) && resolve(value) === undefined);
    const reading = {
      content: Object.fromEntries(Object.entries(node).filter(saysSomething)),
      parts: [...REFERENCES.map((key) => resolve(node[key])), ...(Array.isArray(node.allOf) ? node.allOf : [])],
    };
    readings.set(given, reading);
    return reading;
  };

  return {
    resolve,
    expand(schemas) {
      const reached = new Set(schemas);
      for (const node of reached) if (isObject(node)) for (const part of read(node).parts) reached.add(part);
      return [...reached]
        .map((node) => (isObject(node) ? read(node).content : node === false ? NOTHING : {}))
        .filter((content) => Object.keys(content).length > 0);
    },
  };
}

/** Each `$ref` in `schema` that leads to nothing in it. */
export function danglingReferences(schema: unknown): string[] {
  const references = new Set(subschemas(schema).flatMap(([, { $ref }]) => (typeof $ref === "string" ? $ref : [])));
  if (references.size === 0) return [];
  const { resolve } = openDocument(schema);
  return [...references].filter((reference) => resolve(reference) === undefined);
}
