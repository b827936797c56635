import { formatPlace, type Place, Refusal, UserError } from "../base/errors.js";
import { quoteNames } from "../base/suggest.js";
import { isObject } from "../base/values.js";
import type { ToolProvider } from "../catalog/provider.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { readFileOrRevision } from "../files/git.js";
import { entryLines, parseJson } from "../files/json.js";
import { withoutFence } from "../files/text.js";
import { parseExact } from "../json/exact.js";
import { SURFACE_SCHEMA } from "./snapshot.js";
import { findTools, namesWithoutSchema, pageFaults, readTools } from "./tool-list.js";

/** A snapshot or another list of tools, without what a snapshot adds to each tool. */
export interface SavedSurface {
  tools: ToolDefinition[];
  instructions?: string;
  descriptionSet?: string;
  /** The tools that were meant as MCP's and had no `inputSchema`. Absent when there are none. */
  schemaless?: string[];
  /** What is wrong with the list and does not show in `tools`, such as a null cursor. Absent if nothing is. */
  listFaults?: string[];
  /** Where the surface is not what the file held. Absent when there is nothing. */
  warnings?: { place: Place; message: string; clientsRefuse?: boolean }[];
}

function whyNoTools(json: unknown): string {
  const found = isObject(json) ? json : {};
  if (found.mcpServers || found.servers || found.mcp) {
    return 'this lists servers and not tools. If it is a host\'s config, give it to --mcp-config ("mcp-config" in a suite).';
  }
  if (found.jsonrpc && found.error) return "this response is an error, with no tools. Save a tools/list result again.";
  const keys = Object.keys(isObject(found.result) ? found.result : found);
  const remedy = "Give a list of tools, a saved tools/list result, or the output of --print-surface.";
  return `there is no "tools" list here${keys.length ? `, only ${quoteNames(keys)}` : ""}. ${remedy}`;
}

export function parseSavedSurface(written: string, file: string): SavedSurface {
  const text = withoutFence(written);
  // The first reading names the line of a fault, and the second keeps every digit.
  parseJson(text, file);
  const json = parseExact(text);
  const found = findTools(json);
  const top = { file, line: 1 };
  if (!found) throw new UserError(whyNoTools(json), { place: top });
  const { entries, holder, path } = found;
  const isSnapshot = typeof holder.schema === "string" && holder.schema.startsWith("tooltrial/surface/");
  if (isSnapshot && holder.schema !== SURFACE_SCHEMA) {
    throw new UserError(`the format "${holder.schema}" is newer than this program. Upgrade tooltrial.`, { place: top });
  }

  let lines: ReturnType<typeof entryLines> | undefined;
  const placeOf = (index: number): Place => {
    lines ??= entryLines(text, path);
    return { file, line: lines.get(index) };
  };
  const warnings: SavedSurface["warnings"] = [];
  const listed = entries.map((entry) => {
    if (!isSnapshot || !isObject(entry)) return entry;
    const { schemaHash: _schemaHash, source: _source, ...tool } = entry;
    return tool;
  });
  const tools = readTools(listed, {
    refuse: (message, index) => new UserError(`tool ${index + 1} ${message}`, { place: placeOf(index) }),
    warn: (message, index) => warnings.push({ place: placeOf(index), message: `tool ${index + 1} ${message}` }),
  });
  // A list that a person wrote may leave the schema out. One that a server sent may not.
  for (const [index, entry] of listed.entries()) {
    if (!isObject(entry) || !(entry.inputSchema === null || (isSnapshot && entry.inputSchema === undefined))) continue;
    const message = `tool ${index + 1} ("${entry.name}") has no input schema, so clients refuse the whole list. Give it one in the server.`;
    warnings.push({ place: placeOf(index), message, clientsRefuse: true });
  }
  if (holder.nextCursor) {
    warnings.push({ place: top, message: "this is one page of a longer list. Save all of it with --print-surface." });
  }
  const schemaless = path.includes("functions") ? [] : namesWithoutSchema(listed, isSnapshot || path[0] === "result");
  const listFaults = isSnapshot ? [holder.listFaults ?? []].flat().map(String) : pageFaults(holder);
  const optional = (value: unknown): string | undefined => (typeof value === "string" && value) || undefined;
  return {
    tools,
    instructions: optional(holder.instructions),
    descriptionSet: optional(holder.descriptionSet),
    ...(schemaless.length > 0 && { schemaless }),
    ...(listFaults.length > 0 && { listFaults }),
    ...(warnings.length > 0 && { warnings }),
  };
}

/** One line for each warning, to print. */
export function formatSavedWarnings({ warnings = [] }: Pick<SavedSurface, "warnings">): string[] {
  return warnings.map(({ place, message }) => `${formatPlace(place)}: ${message}`);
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
    listTools: () => tools,
    callTool(name) {
      throw new Refusal(`"${name}" comes from a saved surface, which cannot be called. Wrap the live server instead.`);
    },
  };
}
