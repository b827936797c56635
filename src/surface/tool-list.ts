import { nearestName, quoteNames } from "../base/suggest.js";
import { isObject, type JsonObject } from "../base/values.js";
import type { ToolDefinition } from "../catalog/tool.js";

/** Where MCP, Anthropic and OpenAI keep a tool's schema. */
const SCHEMA_KEYS = ["inputSchema", "input_schema", "parameters"];
/** They tell a model's API how to handle a tool, and are no part of what the model reads. */
const API_KEYS = ["type", "strict", "cache_control", "defer_loading"];
const TOOL_KEYS = ["name", "title", "description", "outputSchema", "annotations", "execution", "icons", "_meta"];
const SERVER_KEYS = ["tools", "command", "mcpServers", "serverInfo", "packages", "remotes"];
/** A JSON-RPC response, and a line of a batch of requests. */
const ENVELOPES = ["result", "body"];

/** How a reader is told of a tool's faults. Each message continues "tool 3 …". */
export interface ToolListener {
  refuse(message: string, index: number): Error;
  warn(message: string, index: number): void;
}

export interface FoundTools {
  entries: unknown[];
  /** The object that holds the list, and the keys that lead to the list. */
  holder: JsonObject;
  path: string[];
}

/** The tools of a bare list, a snapshot, a `tools/list` result or its response, or a request to a model's API. */
export function findTools(value: unknown): FoundTools | undefined {
  if (Array.isArray(value)) return { entries: value, holder: {}, path: [] };
  if (!isObject(value)) return undefined;
  const envelope = ENVELOPES.find((key) => isObject(value[key]));
  const inner = envelope && findTools(value[envelope]);
  if (inner) return { ...inner, path: [envelope, ...inner.path] };
  const key = ["tools", "functions"].find((each) => Array.isArray(value[each]));
  return key === undefined ? undefined : { entries: value[key] as unknown[], holder: value, path: [key] };
}

/** OpenAI's chat API keeps the tool under the name of its type, as in `{ type: "function", function: { … } }`. */
function unwrap(entry: JsonObject): JsonObject {
  const key = typeof entry.type === "string" ? entry.type : "function";
  const { [key]: inner, ...outer } = entry;
  return entry.name === undefined && isObject(inner) ? { ...outer, ...inner } : entry;
}

/** The names of the entries in which an MCP client finds no schema. `isFromServer` says that all are meant as MCP's. */
export function namesWithoutSchema(entries: unknown[], isFromServer: boolean): string[] {
  const objects = entries.filter(isObject);
  // An API's tool, which has a `type`, may go without a schema.
  const tools = isFromServer ? objects.map(unwrap) : objects.filter((entry) => !("type" in entry));
  const keys = isFromServer || objects.some((entry) => "inputSchema" in entry) ? ["inputSchema"] : SCHEMA_KEYS;
  return tools.flatMap((tool) => ("name" in tool && !keys.some((key) => isObject(tool[key])) ? String(tool.name) : []));
}

/** What clients refuse in a `tools/list` result, apart from its tools. The stateless revision of MCP demands more. */
export function pageFaults(page: JsonObject, isStateless = false): string[] {
  const { nextCursor = "", _meta = {}, resultType, ttlMs, cacheScope } = page;
  const faults: string[] = [];
  if (typeof nextCursor !== "string") faults.push('"nextCursor" is not a string');
  if (!isObject(_meta)) faults.push('"_meta" is not an object');
  if (!isStateless) return faults;
  if (resultType !== "complete") faults.push('"resultType" is not "complete"');
  if (!Number.isInteger(ttlMs) || Number(ttlMs) < 0) faults.push('"ttlMs" is not a whole number of 0 or more');
  if (cacheScope !== "public" && cacheScope !== "private") faults.push('"cacheScope" is not "public" or "private"');
  return faults;
}

/** The faults of a server's `tools/list` results that no longer show once its tools are read from them. */
export function listFaultsOf(pages: JsonObject[], isStateless: boolean): string[] {
  const faults = new Set(pages.flatMap((page) => pageFaults(page, isStateless)));
  const names = new Set<string>();
  for (const entry of pages.flatMap((page) => page.tools)) {
    if (!isObject(entry) || typeof entry.name !== "string") faults.add('a tool has no "name"');
    else if (names.has(entry.name)) faults.add(`"${entry.name}" is listed twice`);
    else names.add(entry.name);
  }
  return [...faults].sort();
}

/** Warnings about the parts of an entry that are not read, such as a misspelt key. */
function* unreadParts(entry: JsonObject, schemaKey: string | undefined): Generator<string> {
  const others = Object.keys(entry).filter((key) => key !== schemaKey && ![...TOOL_KEYS, ...API_KEYS].includes(key));
  const schema = schemaKey && entry[schemaKey];
  if (!isObject(schema)) {
    const unread = others.filter((key) => entry[key] !== null);
    if (unread.length) {
      yield `is read with no parameters, and without ${quoteNames(unread)}. Put its JSON Schema in "inputSchema".`;
    } else if (!entry.description && /_\d{8}$/.test(String(entry.type))) {
      yield "is built into the API, so only its name is read. Add a description.";
    }
    return;
  }
  for (const key of others) {
    if (SCHEMA_KEYS.includes(key)) yield `has both "${schemaKey}" and "${key}", and the second is not read. Keep one.`;
    if (entry.description === undefined && (key === "desc" || nearestName(key, ["description"]))) {
      yield `has "${key}", which is not read. Did you mean "description"?`;
    }
  }
  if (
    schemaKey === "parameters" &&
    schema.type === undefined &&
    !schema.properties &&
    Object.values(schema).some(isObject)
  ) {
    yield 'has "parameters" that are no JSON Schema. Write { "type": "object", "properties": { … } }.';
  }
}

/** One entry as MCP lists it; nothing for a tool that an API runs by itself, which has no name. */
function readTool(given: unknown, index: number, { refuse, warn }: ToolListener): ToolDefinition | undefined {
  if (!isObject(given)) throw refuse("is no tool. Write { name, description, inputSchema }.", index);
  const entry = unwrap(given);
  const { name, type } = entry;
  const schemaKey = SCHEMA_KEYS.find((key) => isObject(entry[key]));
  if (name === undefined && !schemaKey && typeof type === "string" && !["function", "custom"].includes(type)) {
    warn(
      `is the API's own ${quoteNames([type])}, and is left out. To keep it, give it a name and a description.`,
      index,
    );
    return undefined;
  }
  if (typeof name !== "string" || !name) {
    throw refuse(`has no "name", only ${quoteNames(Object.keys(entry))}. Mend or remove it.`, index);
  }
  const serverKey = schemaKey ? undefined : SERVER_KEYS.find((key) => entry[key]);
  if (serverKey) {
    const remedy = "Give the list of one server's tools, or wrap the server itself.";
    throw refuse(`("${name}") is a server and not a tool: it has "${serverKey}". ${remedy}`, index);
  }
  const listKey = schemaKey
    ? undefined
    : ["arguments", "args", "parameters", "params"].find((key) => Array.isArray(entry[key]) && entry[key].length);
  if (listKey) {
    const remedy = 'Write them as a JSON Schema: "inputSchema": { "type": "object", "properties": { … } }.';
    throw refuse(
      `("${name}") has its parameters as a list under "${listKey}", as an MCP prompt does, and that form is not read. ${remedy}`,
      index,
    );
  }
  if (typeof (entry.description ?? "") !== "string") {
    throw refuse(`("${name}") has a "description" that is not text. Mend or remove it.`, index);
  }
  if (!isObject(entry.inputSchema ?? {})) {
    throw refuse(`("${name}") has an "inputSchema" that is not an object. Mend or remove it.`, index);
  }
  for (const message of unreadParts(entry, schemaKey)) warn(`("${name}") ${message}`, index);
  if (schemaKey === "inputSchema" && entry === given) return entry as ToolDefinition;

  const kept = Object.entries(entry).filter(
    ([key, value]) => key !== schemaKey && !API_KEYS.includes(key) && value !== null,
  );
  const schema = schemaKey ? (entry[schemaKey] as JsonObject) : {};
  // With no schema, or an empty one, a tool takes no arguments.
  return { ...Object.fromEntries(kept), name, inputSchema: Object.keys(schema).length ? schema : { type: "object" } };
}

/** Tools in the shapes of MCP, Anthropic and OpenAI, as MCP lists them. Fields that we do not know travel along. */
export function readTools(entries: unknown[], listener: ToolListener): ToolDefinition[] {
  const names = new Set<string>();
  return entries.flatMap((entry, index) => {
    const tool = readTool(entry, index, listener);
    if (!tool) return [];
    if (names.has(tool.name)) throw listener.refuse(`("${tool.name}") is listed twice. Remove one.`, index);
    names.add(tool.name);
    return [tool];
  });
}
