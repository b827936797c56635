import { isObject } from "../base/values.js";
import type { JsonSchema } from "../catalog/tool.js";
import { followPointer } from "../files/json.js";

export function ownProperty(schema: JsonSchema, name: string): JsonSchema | undefined {
  const { properties } = schema;
  return properties && Object.hasOwn(properties, name) && isObject(properties[name]) ? properties[name] : undefined;
}

function resolveRef(root: JsonSchema, ref: string): JsonSchema | undefined {
  const at = /^#(\/|$)/.test(ref) ? followPointer(root, ref) : undefined;
  return isObject(at) ? at : undefined;
}

/** The schemas that describe the same value as `schema`, or its items. */
function partsOf(schema: JsonSchema): JsonSchema[] {
  return [schema.items, schema.allOf, schema.anyOf, schema.oneOf].flat().filter(isObject);
}

/** `entered` holds the references followed since the last step of the path, so that a loop of them ends. */
function search(root: JsonSchema, schema: JsonSchema, path: string, entered: string[]): JsonSchema | undefined {
  const dot = path.indexOf(".");
  const parent = dot < 0 ? undefined : ownProperty(schema, path.slice(0, dot));
  const own = ownProperty(schema, path) ?? (parent && search(root, parent, path.slice(dot + 1), []));
  if (own) return own;
  for (const part of partsOf(schema)) {
    const found = search(root, part, path, entered);
    if (found) return found;
  }

  const ref = schema.$ref;
  const target = typeof ref === "string" && !entered.includes(ref) ? resolveRef(root, ref) : undefined;
  if (!target) return undefined;
  // A target outside the definitions is also in use where it stands.
  const isDefinition = /^#\/(\$defs|definitions)\/[^/]+$/.test(String(ref));
  const isShared = !isDefinition || JSON.stringify(root).split(`"$ref":${JSON.stringify(ref)}`).length > 2;
  const definition = isShared ? structuredClone(target) : target;
  const found = search(root, definition, path, [...entered, String(ref)]);
  if (found && isShared) {
    // The other users of this definition keep their own wording.
    delete schema.$ref;
    Object.assign(schema, { ...definition, ...schema });
  }
  return found;
}

/**
 * A parameter by name or by dotted path, through objects, lists, unions and local references. The result is a part of
 * `root` that may be edited: a shared definition on the way is first copied in place of its reference.
 */
export function findParameter(root: JsonSchema, path: string): JsonSchema | undefined {
  return search(root, root, path, []);
}
