import { Refusal, UserError } from "../base/errors.js";
import { isObject } from "../base/values.js";
import type { ToolProvider } from "../catalog/provider.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { readFileOrRevision } from "../files/git.js";
import { parseJson } from "../files/json.js";
import { SURFACE_SCHEMA } from "./snapshot.js";

/** A snapshot or a `tools/list` result, without what a snapshot adds to each tool. */
export interface SavedSurface {
  tools: ToolDefinition[];
  instructions?: string;
  descriptionSet?: string;
}

/** Says what keeps `value` from being a `tools/list` entry, if anything. */
export function whyNotATool(value: unknown): string | undefined {
  if (!isObject(value) || typeof value.name !== "string" || !value.name) return 'has no "name"';
  if (typeof (value.description ?? "") !== "string") return `("${value.name}") has a "description" that is not text`;
  if (!isObject(value.inputSchema ?? {})) return `("${value.name}") has an "inputSchema" that is not an object`;
  return undefined;
}

/** An entry that `whyNotATool` passes. One with no schema takes no arguments. */
export function asTool(value: unknown): ToolDefinition {
  const tool = value as ToolDefinition;
  return tool.inputSchema ? tool : { ...tool, inputSchema: { type: "object" } };
}

/** Takes a snapshot, a `tools/list` result, the JSON-RPC response around one, or a bare list of tools. */
export function parseSavedSurface(text: string, file: string): SavedSurface {
  const refuse = (message: string, line = 1): UserError => new UserError(message, { place: { file, line } });
  const json = parseJson(text, file);
  const body = Array.isArray(json) ? { tools: json } : isObject(json) && isObject(json.result) ? json.result : json;
  if (!isObject(body) || !Array.isArray(body.tools)) {
    throw refuse('there is no "tools" list here. Give a saved tools/list result, or the output of --print-surface.');
  }
  const isSnapshot = typeof body.schema === "string" && body.schema.startsWith("tooltrial/surface/");
  if (isSnapshot && body.schema !== SURFACE_SCHEMA) {
    throw refuse(`the format "${body.schema}" is newer than this program. Upgrade tooltrial.`);
  }

  const lineOf = (name: unknown): number =>
    text.slice(0, Math.max(0, text.lastIndexOf(JSON.stringify(name) ?? "\0"))).split("\n").length;
  const names = new Set<string>();
  const tools = body.tools.map((entry: unknown, index): ToolDefinition => {
    const fault = whyNotATool(entry);
    if (fault) throw refuse(`tool ${index + 1} ${fault}. Mend or remove it.`, isObject(entry) ? lineOf(entry.name) : 1);
    const tool = asTool(entry);
    if (names.has(tool.name)) throw refuse(`the tool "${tool.name}" is listed twice. Remove one.`, lineOf(tool.name));
    names.add(tool.name);
    if (!isSnapshot) return tool;
    const { schemaHash: _schemaHash, source: _source, ...listed } = tool;
    return listed;
  });
  const optional = (value: unknown): string | undefined => (typeof value === "string" && value) || undefined;
  return { tools, instructions: optional(body.instructions), descriptionSet: optional(body.descriptionSet) };
}

/** `location` is a file or `<git ref>:<path>`. */
export function readSavedSurface(location: string, cwd: string = process.cwd()): SavedSurface {
  return parseSavedSurface(readFileOrRevision(location, cwd), location);
}

export const SAVED_SURFACE_PROVIDER = "saved surface";

/** Lists a saved surface's tools. Nothing can be called. */
export function savedSurfaceProvider({ tools, instructions }: SavedSurface): ToolProvider {
  return {
    name: SAVED_SURFACE_PROVIDER,
    instructions,
    wrapped: true,
    listTools: () => tools,
    callTool(name) {
      throw new Refusal(`"${name}" comes from a saved surface, which cannot be called. Wrap the live server instead.`);
    },
  };
}
