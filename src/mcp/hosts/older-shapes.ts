// The stateless revision allows any output schema, and `true` or `false` for a parameter. An older host refuses the whole
// list for either, so it gets the same meaning in a form that it takes. The official server wraps outputs in the same way.

import { isObject, type JsonObject, objectAt } from "../../base/values.js";
import type { JsonSchema, ToolDefinition } from "../../catalog/tool.js";
import { copyExact, exactMember, merged, stringifyExact } from "../../json/exact.js";

const needsWrapping = (schema: unknown): schema is JsonSchema => isObject(schema) && schema.type !== "object";

/** References by a pointer start at the root, which is now further up, unless an `$id` makes a root of its own. */
function moveReferences(node: unknown): void {
  if (typeof node !== "object" || node === null || typeof (node as JsonObject).$id === "string") return;
  for (const [key, value] of Object.entries(node)) {
    if (key === "$ref" && /^#(\/|$)/.test(value)) Object.assign(node, { $ref: `#/properties/result${value.slice(1)}` });
    else moveReferences(value);
  }
}

function wrapSchema(schema: JsonSchema): JsonSchema {
  const result = copyExact(schema);
  moveReferences(result);
  return { $schema: schema.$schema, type: "object", properties: { result }, required: ["result"] };
}

function withoutBooleans(schema: JsonSchema): JsonSchema {
  const flags = Object.entries(objectAt(schema, "properties")).filter(([, each]) => typeof each === "boolean");
  if (flags.length === 0) return schema;
  const spelt = Object.fromEntries(flags.map(([name, takesAny]) => [name, takesAny ? {} : { not: {} }]));
  return merged(schema, { properties: { ...schema.properties, ...spelt } });
}

export function olderTool(tool: ToolDefinition): ToolDefinition {
  const { inputSchema, outputSchema: output } = tool;
  const outputSchema = needsWrapping(output) ? wrapSchema(output) : output && withoutBooleans(output);
  return merged(tool, { inputSchema: withoutBooleans(inputSchema), ...(outputSchema && { outputSchema }) });
}

export function olderResult(result: JsonObject, tool?: ToolDefinition): JsonObject {
  const value = result.structuredContent;
  if (value === undefined || (isObject(value) && !needsWrapping(tool?.outputSchema))) return result;
  const exact = exactMember(result, "structuredContent");
  const hasContent = Array.isArray(result.content) && result.content.length > 0;
  const content = hasContent ? result.content : [{ type: "text", text: stringifyExact(exact) }];
  return merged(result, { content, structuredContent: merged({}, { result: exact }) });
}
