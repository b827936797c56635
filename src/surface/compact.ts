// Drops from an input schema what cannot change which calls it accepts, and tells a model nothing.

import { isObject, type JsonObject } from "../base/values.js";
import { type Subschema, subschemas } from "../catalog/schema-faults.js";
import type { JsonSchema } from "../catalog/tool.js";
import { copyExact } from "../json/exact.js";

const DEFINITIONS = ["$defs", "definitions"];

/** As JSON: what each keyword means when it is absent. */
const ABSENT = new Map([
  ...DEFINITIONS.map((keyword) => [keyword, "{}"] as const),
  ...["minItems", "minLength", "minProperties"].map((keyword) => [keyword, "0"] as const),
  ...["uniqueItems", "deprecated", "readOnly", "writeOnly"].map((keyword) => [keyword, "false"] as const),
  ["required", "[]"],
  ["description", '""'],
  ["propertyNames", '{"type":"string"}'],
]);

/** A schema with no `$schema` is read as 2020-12, or as draft 7 by an older client. */
const USUAL_DRAFT = /^https?:\/\/json-schema\.org\/(draft-07|draft\/2020-12)\/schema#?$/;
const NOT_IN_BOTH = `prefixItems additionalItems unevaluatedItems unevaluatedProperties minContains maxContains
  dependencies dependentRequired dependentSchemas`.split(/\s+/);
const MAY_STAND_BY_REF = ["$ref", "title", "description", "default", "examples"];
/** With one of these, a reference may lead where no path shows. */
const OTHER_ADDRESSES = ["$id", "id", "$anchor", "$dynamicAnchor", "$dynamicRef", "$recursiveAnchor", "$recursiveRef"];

/** Whether each reference is a plain path to a definition, a parameter or the root. */
function hasPlainReferences(parts: Subschema[]): boolean {
  const plain = /^#(\/(\$defs|definitions|properties)\/[^/%]+|\/items|\/(all|any|one)Of\/\d+)*$/;
  return parts.every(([, part]) => plain.test(String(part.$ref ?? "#")) && !OTHER_ADDRESSES.some((key) => key in part));
}

/** The root's definitions that no chain of references reaches, each as its keyword and name. */
export function unusedDefinitions(schema: JsonSchema): [keyword: string, name: string][] {
  if (!hasPlainReferences(subschemas(schema))) return [];
  const unused = new Map<string, [string, string]>();
  for (const keyword of DEFINITIONS.filter((each) => isObject(schema[each]))) {
    for (const name of Object.keys(schema[keyword] as object))
      unused.set(`#/${keyword}/${name.replaceAll("~", "~0").replaceAll("/", "~1")}`, [keyword, name]);
  }
  // Any text counts as a reference, since a discriminator's mapping holds some too.
  const reached: unknown[] = Object.entries(schema).map(([key, value]) => !DEFINITIONS.includes(key) && value);
  for (const value of reached) {
    if (typeof value === "object" && value) for (const each of Object.values(value)) reached.push(each);
    const pointer = typeof value === "string" ? value.split("/", 3).join("/") : "";
    const [keyword, name] = unused.get(pointer) ?? [];
    if (unused.delete(pointer)) reached.push((schema[keyword as string] as JsonObject)[name as string]);
  }
  return [...unused.values()];
}

function readsAlikeInBothDrafts([, part]: Subschema): boolean {
  const keywords = Object.keys(part);
  return (
    !Array.isArray(part.items) &&
    !keywords.some((keyword) => NOT_IN_BOTH.includes(keyword)) &&
    (!("$ref" in part) || keywords.every((keyword) => MAY_STAND_BY_REF.includes(keyword)))
  );
}

const lettersOf = (text: string): string => text.toLowerCase().replace(/[\s_.-]/g, "");

/** `tool` is the name that the server has for it, which a generated title may repeat, as in "find_userArguments". */
export function compactSchema(original: JsonSchema, tool: string): JsonSchema {
  if (!isObject(original)) return original;
  const schema = copyExact(original);
  for (const [keyword, name] of unusedDefinitions(schema)) delete (schema[keyword] as JsonObject)[name];
  const parts = subschemas(schema, tool);
  const isPlain = hasPlainReferences(parts);
  for (const [, part, name] of parts) {
    const repeats = part === schema ? [name, `${name}Arguments`] : [name];
    if (typeof part.title === "string" && repeats.map(lettersOf).includes(lettersOf(part.title))) delete part.title;
    for (const [keyword, absent] of isPlain ? ABSENT : [])
      if (keyword in part && JSON.stringify(part[keyword]) === absent) delete part[keyword];
  }
  if (isPlain && USUAL_DRAFT.test(String(schema.$schema)) && parts.every(readsAlikeInBothDrafts)) delete schema.$schema;
  return schema;
}
