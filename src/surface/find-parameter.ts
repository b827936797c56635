import { isObject, objectAt } from "../base/values.js";
import type { JsonSchema } from "../catalog/tool.js";
import { followPointer } from "../files/json.js";
import { copyExact, fillFrom } from "../json/exact.js";

export function ownProperty(schema: JsonSchema, name: string): JsonSchema | undefined {
  const { properties } = schema;
  return properties && Object.hasOwn(properties, name) && isObject(properties[name]) ? properties[name] : undefined;
}

export function resolveRef(root: JsonSchema, ref: string): JsonSchema | undefined {
  const at = /^#(\/|$)/.test(ref) ? followPointer(root, ref) : undefined;
  return isObject(at) ? at : undefined;
}

/** The schemas that describe the same value as `schema`, or its items. */
function partsOf(schema: JsonSchema): JsonSchema[] {
  return [schema.items, schema.allOf, schema.anyOf, schema.oneOf].flat().filter(isObject);
}

export interface FoundParameter {
  parameter: JsonSchema;
  /** The object that has it, under `key`. */
  holder: JsonSchema;
  key: string;
  /** The outermost schema of that object, of which the holder may be only a part. */
  whole: JsonSchema;
}

/** Keywords that say the same beside a definition's as beside a reference to it. */
const ANNOTATIONS = ["$ref", "description", "title", "default", "examples", "deprecated"];

/** Gives `schema` its own copy of what it refers to, and says where that is. It stays apart where a merge would lose or change a keyword. */
export function adoptCopy(root: JsonSchema, schema: JsonSchema, copy: JsonSchema): JsonSchema {
  const merges = (key: string): boolean => ANNOTATIONS.includes(key) && (key === "$ref" || !(key in copy));
  if (Object.keys(schema).every(merges)) {
    delete schema.$ref;
    fillFrom(schema, copy);
    return schema;
  }
  const place = String(schema.$ref).startsWith("#/definitions/") ? "definitions" : "$defs";
  if (!isObject(root[place])) root[place] = {};
  const [definitions, stem] = [objectAt(root, place), String(schema.$ref).replace(/^.*\/|\W/g, "")];
  let count = 2;
  while (`${stem}${count}` in definitions) count++;
  definitions[`${stem}${count}`] = copy;
  schema.$ref = `#/${place}/${stem}${count}`;
  return copy;
}

/** Which definitions on the way are copied: none, those with another user, or, inside a copy, all. */
type Copying = "none" | "shared" | "all";

/** `entered` holds the references followed since the last step of the path, so that a loop of them ends. */
function search(
  root: JsonSchema,
  schema: JsonSchema,
  path: string,
  entered: string[],
  copying: Copying,
): FoundParameter | undefined {
  const parameter = ownProperty(schema, path);
  if (parameter) return { parameter, holder: schema, key: path, whole: schema };
  const dot = path.indexOf(".");
  const parent = dot < 0 ? undefined : ownProperty(schema, path.slice(0, dot));
  const own = parent && search(root, parent, path.slice(dot + 1), [], copying);
  if (own) return own;
  for (const part of partsOf(schema)) {
    const found = search(root, part, path, entered, copying);
    if (found) return found.key === path ? { ...found, whole: schema } : found;
  }

  const ref = schema.$ref;
  const target = typeof ref === "string" && !entered.includes(ref) ? resolveRef(root, ref) : undefined;
  if (!target) return undefined;
  // A target outside the definitions is also in use where it stands.
  const isShared = (): boolean =>
    !/^#\/(\$defs|definitions)\/[^/]+$/.test(String(ref)) ||
    JSON.stringify(root).split(`"$ref":${JSON.stringify(ref)}`).length > 2;
  const isCopied = copying === "all" || (copying === "shared" && isShared());
  const definition = isCopied ? copyExact(target) : target;
  const found = search(root, definition, path, [...entered, String(ref)], isCopied ? "all" : copying);
  if (found && isCopied) {
    // The other users of this definition keep their own wording.
    const holder = adoptCopy(root, schema, definition);
    if (found.holder === definition) found.holder = holder;
  }
  return found?.key === path ? { ...found, whole: schema } : found;
}

/**
 * A parameter by name or by dotted path, through objects, lists, unions and local references. The result is a part of
 * `root` that may be edited: a shared definition on the way is first copied in place of its reference.
 */
export function locateParameter(root: JsonSchema, path: string): FoundParameter | undefined {
  return search(root, root, path, [], "shared");
}

/** A union may hold it many times, and one that refers to itself holds it without end. */
const MOST_PLACES = 50;

/** Takes a parameter out of every alternative that has it, and says where it stood. */
export function removeParameter(root: JsonSchema, path: string): FoundParameter[] {
  const removed: FoundParameter[] = [];
  for (
    let found = locateParameter(root, path);
    found && removed.length < MOST_PLACES;
    found = locateParameter(root, path)
  ) {
    delete found.holder.properties?.[found.key];
    removed.push(found);
  }
  return removed;
}

function demands(schema: JsonSchema, key: string): boolean {
  const conditional = [schema.dependentRequired, schema.dependencies].filter(isObject).flatMap(Object.values);
  const isListed = [schema.required, ...conditional].some((names) => Array.isArray(names) && names.includes(key));
  return (
    isListed || [...partsOf(schema), schema.then, schema.else].some((part) => isObject(part) && demands(part, key))
  );
}

/** Whether any alternative or condition demands it. */
export function isRequired(root: JsonSchema, path: string): boolean {
  const places = removeParameter(structuredClone(root), path);
  return places.some(({ holder, whole, key }) => demands(holder, key) || demands(whole, key));
}

/** Every parameter that `locateParameter` finds, by its dotted path. A definition is entered only where it is first used. */
export function parametersOf(root: JsonSchema | undefined): [string, JsonSchema][] {
  const [found, entered] = [new Map<string, JsonSchema>(), new Set<unknown>()];
  function visit(schema: JsonSchema | undefined, prefix: string): void {
    if (!isObject(schema)) return;
    for (const [name, parameter] of Object.entries(isObject(schema.properties) ? schema.properties : {})) {
      if (!isObject(parameter)) continue;
      if (!found.has(prefix + name)) found.set(prefix + name, parameter);
      if (!name.includes(".")) visit(parameter, `${prefix}${name}.`);
    }
    for (const part of partsOf(schema)) visit(part, prefix);
    const { $ref: ref } = schema;
    if (typeof ref === "string" && !entered.has(ref) && entered.add(ref)) visit(resolveRef(root ?? {}, ref), prefix);
  }
  entered.add("#");
  visit(root, "");
  // An alternative that was not entered again may have the same path, and come first.
  return [...found].map(([path, parameter]) => [
    path,
    (root && search(root, root, path, [], "none")?.parameter) ?? parameter,
  ]);
}
