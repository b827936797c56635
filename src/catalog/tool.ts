import { namesMarkedSecret } from "../base/secrets.js";

export interface JsonSchema {
  type?: string | string[];
  description?: string;
  properties?: Record<string, JsonSchema>;
  required?: string[];
  [keyword: string]: unknown;
}

export interface ToolAnnotations {
  title?: string;
  readOnlyHint?: boolean;
  destructiveHint?: boolean;
  idempotentHint?: boolean;
  openWorldHint?: boolean;
  [hint: string]: unknown;
}

/** One `tools/list` entry. Fields that we do not know travel with it untouched. */
export interface ToolDefinition {
  name: string;
  title?: string;
  description?: string;
  inputSchema: JsonSchema;
  outputSchema?: JsonSchema;
  annotations?: ToolAnnotations;
  [field: string]: unknown;
}

const secretNames = new WeakMap<ToolDefinition, ReadonlySet<string>>();

/** The parameters and fields that a tool's schemas mark as secret. */
export function secretNamesOf(tool?: ToolDefinition): ReadonlySet<string> {
  if (!tool) return new Set();
  const names = secretNames.get(tool) ?? new Set([tool.inputSchema, tool.outputSchema].flatMap(namesMarkedSecret));
  secretNames.set(tool, names);
  return names;
}
