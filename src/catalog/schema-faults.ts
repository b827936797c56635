// What makes a schema itself invalid, whatever value is given to it.

import type { ErrorObject, ValidateFunction } from "ajv";
import { isObject, type JsonObject } from "../base/values.js";

const ONE_OR_A_LIST = [
  ...["items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"],
  ...["additionalProperties", "unevaluatedProperties", "propertyNames"],
  ...["allOf", "anyOf", "oneOf", "not", "if", "then", "else"],
];
const BY_NAME = ["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"];

/** A schema, its path, as in `properties.tags.items`, and the name that it stands under, which there is `tags`. */
export type Subschema = [path: string, node: JsonObject, name: string];

/** `schema` and every schema inside it, outer ones first. Any other keyword holds data, which is not entered. */
export function subschemas(schema: unknown, rootName = ""): Subschema[] {
  const found: Subschema[] = isObject(schema) ? [["", schema, rootName]] : [];
  for (const [path, node, name] of found) {
    for (const [keyword, value] of Object.entries(node)) {
      const isNamed = BY_NAME.includes(keyword);
      const isMany = isNamed ? isObject(value) : Array.isArray(value);
      if (!(isNamed ? isMany : ONE_OR_A_LIST.includes(keyword))) continue;
      const at = path ? `${path}.${keyword}` : keyword;
      if (!isMany && isObject(value)) found.push([at, value, name]);
      for (const [key, child] of isMany ? Object.entries(value as object) : []) {
        if (isObject(child)) found.push([`${at}.${key}`, child, isNamed ? key : name]);
      }
    }
  }
  return found;
}

let metaSchema: Promise<ValidateFunction> | undefined;

async function loadMetaSchema(): Promise<ValidateFunction> {
  const { Ajv2020 } = await import("ajv/dist/2020.js");
  const ajv = new Ajv2020({ strict: false, allErrors: true, validateFormats: false });
  return ajv.getSchema("https://json-schema.org/draft/2020-12/schema") as ValidateFunction;
}

function explain({ instancePath, message, params }: ErrorObject): string {
  const fault = params.allowedValues ? `must be one of ${params.allowedValues.join(", ")}` : message;
  return `${instancePath.slice(1).replaceAll("/", ".")} ${fault?.replace("object,boolean", "one schema")}`;
}

/** Where the meta-schema of JSON Schema 2020-12 refuses `schema`, whichever draft it declares. */
export async function metaSchemaFaults(schema: unknown): Promise<string[]> {
  metaSchema ??= loadMetaSchema();
  const fits = await metaSchema;
  if (fits(schema)) return [];
  // A place gets one error for each form that it might have taken, and the first is the usual one.
  const firsts = new Map<string, ErrorObject>();
  for (const error of fits.errors ?? []) if (!firsts.has(error.instancePath)) firsts.set(error.instancePath, error);
  return [...firsts.values()].map(explain);
}
