// What a line of a host's transcript says. Neither host promises its format, so whatever is not known is named as such.

import { isObject, type JsonObject, objectAt } from "../base/values.js";
import { parseObject } from "../files/json.js";

export interface Call {
  id: string;
  /** An `aside` is no call, but what the person typed while the agent worked, as its `name`. */
  kind: "search" | "mcp" | "shell" | "own" | "aside";
  /** For `mcp`, `mcp__<server>__<tool>`, as either host spells it. */
  name: string;
  input: JsonObject;
}

export interface Result {
  id: string;
  /** What a search returned. */
  found?: string[];
  error?: string;
  /** `rejected` is by a person. A call that is `stopped`, as by a rule, says nothing of its tool. */
  refusal?: "rejected" | "stopped";
}

export type Said =
  /** A `request` with no text is a turn that no person's words began, such as a slash command's. */
  | { request: string }
  /** It comes in the middle of a turn. With no text, it is the host's summary of what went before. */
  | { aside: string }
  | { reply: string }
  | { call: Call }
  | { result: Result }
  | { offered: string[] }
  | { subagent: true }
  | { unknown: string };

export interface Dialect {
  label: string;
  /** Whether only this host writes such a line. */
  marks(record: JsonObject): boolean;
  read(record: JsonObject): Said[];
}

const objectsIn = (value: unknown): JsonObject[] => (Array.isArray(value) ? value.filter(isObject) : []);
const namesIn = (value: unknown): string[] => (Array.isArray(value) ? value.map(String) : []);
const kinds = (names: string): Set<unknown> => new Set(names.split(/\s+/));

function textIn(content: unknown): string {
  if (typeof content === "string") return content;
  return objectsIn(content)
    .flatMap(({ text }) => (typeof text === "string" ? text : []))
    .join("\n");
}

/** Many servers report a failure in words alone. */
function errorIn(content: unknown, isMarked: unknown): string | undefined {
  const text = textIn(content);
  return isMarked === true || /^(MCP error|Error:)/.test(text) ? text : undefined;
}

const CLAUDE_BOOKKEEPING =
  kinds(`system summary progress queue-operation file-history-snapshot last-prompt mode cost-state
  permission-mode tools-used call-started atis-latch api-request api-request-blob api-request-route api-request-shape`);
const CLAUDE_PASSIVE_BLOCKS = kinds("text thinking redacted_thinking image document");
const NOT_TYPED =
  /^(<command-|<local-command-|<task-notification>|<bash-|\[Request interrupted by user|Stop hook feedback:)/;

function typedIn(content: unknown): string {
  const text = textIn(content)
    .replace(/<(system-reminder|ide_\w+)>[\s\S]*?(<\/\1>|$)/g, "")
    .trim();
  return NOT_TYPED.test(text) ? "" : text;
}

function claudeBlock(block: JsonObject, record: JsonObject): Said[] {
  if (block.type === "tool_use" && typeof block.name === "string") {
    const { name } = block;
    const kind = name.startsWith("mcp__")
      ? "mcp"
      : name === "ToolSearch"
        ? "search"
        : /^(Bash|PowerShell)$/.test(name)
          ? "shell"
          : "own";
    return [{ call: { id: String(block.id), kind, name, input: objectAt(block, "input") } }];
  }
  if (block.type !== "tool_result")
    return CLAUDE_PASSIVE_BLOCKS.has(block.type) ? [] : [{ unknown: `the block "${block.type}"` }];
  const error = errorIn(block.content, block.is_error);
  const denial =
    record.toolDenialKind ?? (error?.startsWith("The user doesn't want to proceed") ? "user-rejected" : undefined);
  const isByPerson = denial === "user-rejected" || objectAt(record, "permissionDecision").source === "user_reject";
  const found = objectsIn(block.content).flatMap(({ tool_name: name }) => (typeof name === "string" ? name : []));
  return [
    {
      result: {
        id: String(block.tool_use_id),
        found,
        error,
        refusal: isByPerson ? "rejected" : denial ? "stopped" : undefined,
      },
    },
  ];
}

const CLAUDE: Dialect = {
  label: "Claude Code",
  marks: (record) => "sessionId" in record && "uuid" in record,
  read(record) {
    const { type, isSidechain, isMeta, isCompactSummary, isApiErrorMessage } = record;
    if (type === "attachment") {
      const { type: kind, prompt, addedNames } = objectAt(record, "attachment");
      return kind === "queued_command"
        ? [{ aside: typedIn(prompt) }]
        : kind === "deferred_tools_delta"
          ? [{ offered: namesIn(addedNames) }]
          : [];
    }
    if (type !== "user" && type !== "assistant")
      return CLAUDE_BOOKKEEPING.has(type) ? [] : [{ unknown: `the record "${type}"` }];
    const { content } = objectAt(record, "message");
    if (typeof content !== "string" && !Array.isArray(content)) return [{ unknown: `"${type}" with no message` }];
    const said: Said[] = objectsIn(content).flatMap((block) => claudeBlock(block, record));
    if (isSidechain) said.unshift({ subagent: true });
    if (isMeta || isApiErrorMessage || said.some((each) => "result" in each)) return said;
    if (type === "assistant") return textIn(content) ? [{ reply: textIn(content) }, ...said] : said;
    const { kind: origin = "human" } = objectAt(record, "origin");
    return [...said, isCompactSummary ? { aside: "" } : { request: origin === "human" ? typedIn(content) : "" }];
  },
};

const CODEX_BOOKKEEPING = kinds("turn_context world_state compacted");
const CODEX_PASSIVE_ITEMS = kinds(
  "message reasoning custom_tool_call_output web_search_call compaction ghost_snapshot",
);

/** How a call ended, in either of Codex's two modes of history. */
function codexResult(id: unknown, result: JsonObject, fault: unknown): Said {
  const error = fault ? String(fault) : errorIn(result.content, result.isError);
  const refusal = /^user rejected/.test(`${fault}`)
    ? "rejected"
    : /^(MCP tool call|user) cancelled/.test(`${fault}`)
      ? "stopped"
      : undefined;
  return { result: { id: String(id), error, refusal } };
}

function codexEvent(event: JsonObject): Said[] {
  const mcpCall = (id: unknown, from: JsonObject): Said => ({
    call: {
      id: String(id),
      kind: "mcp",
      name: `mcp__${from.server}__${from.tool}`,
      input: objectAt(from, "arguments"),
    },
  });
  const [item, result] = [objectAt(event, "item"), objectAt(event, "result")];
  if (event.type === "user_message") return [{ request: textIn(event.message).trim() }];
  if (event.type === "mcp_tool_call_end")
    return [
      mcpCall(event.call_id, objectAt(event, "invocation")),
      codexResult(event.call_id, objectAt(result, "Ok"), result.Err),
    ];
  if (event.type !== "item_completed") return [];
  if (item.type === "UserMessage") return [{ request: textIn(item.content).trim() }];
  if (item.type !== "McpToolCall") return [];
  return [mcpCall(item.id, item), codexResult(item.id, objectAt(item, "result"), objectAt(item, "error").message)];
}

function codexItem(item: JsonObject): Said[] {
  const [id, { type, name, namespace }] = [String(item.call_id), item];
  const input = typeof item.arguments === "string" ? (parseObject(item.arguments) ?? {}) : objectAt(item, "arguments");
  if (type === "message" && item.role === "assistant") return [{ reply: textIn(item.content) }];
  if (type === "tool_search_call") return [{ call: { id, kind: "search", name: type, input } }];
  if (type === "tool_search_output") {
    const found = objectsIn(item.tools).flatMap((space) =>
      objectsIn(space.tools).map((tool) => `${space.name}__${tool.name}`),
    );
    return [{ result: { id, found } }];
  }
  // It has no mark of failure, so only a call that was never made is known by it.
  if (type === "function_call_output")
    return [{ result: { id, error: /^unsupported call/.exec(textIn(item.output))?.input } }];
  if (type !== "function_call" && type !== "custom_tool_call" && type !== "local_shell_call")
    return CODEX_PASSIVE_ITEMS.has(type) ? [] : [{ unknown: `the item "${type}"` }];
  const whole = namespace ? `${String(namespace).replace(/__$/, "")}__${name}` : String(name ?? "shell");
  const kind = whole.startsWith("mcp__") ? "mcp" : /^(exec_command|shell|shell_command)$/.test(whole) ? "shell" : "own";
  return [{ call: { id, kind, name: whole, input: { ...objectAt(item, "action"), ...input } } }];
}

const CODEX: Dialect = {
  label: "Codex",
  marks: ({ type, payload }) => typeof type === "string" && isObject(payload),
  read(record) {
    const [{ type }, payload] = [record, objectAt(record, "payload")];
    if (type === "event_msg") return codexEvent(payload);
    if (type === "response_item") return codexItem(payload);
    if (type === "session_meta") return objectAt(payload, "source").subagent ? [{ subagent: true }] : [];
    return CODEX_BOOKKEEPING.has(type) ? [] : [{ unknown: `the record "${type}"` }];
  },
};

export const DIALECTS: Dialect[] = [CLAUDE, CODEX];
