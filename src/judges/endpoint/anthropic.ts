// The Messages API, and its cache of prompts.

import { createLimit, type Limit } from "../../base/limit.js";
import { isObject, type JsonObject, objectAt } from "../../base/values.js";
import { sha256 } from "../../files/json.js";
import { countIn, tokensIn } from "../../models/spending.js";
import { type Asking, type Dialect, type Reply, THINKING_ROOM } from "./dialect.js";
import { withFields } from "./fields.js";
import type { ChatPrompt } from "./request.js";

/** When this many tool lists were each asked for only once, every case seems to have its own, as with a shortlist. */
const MOST_UNUSED_LISTS = 8;

const FAULTS: ReadonlyMap<unknown, Reply["fault"]> = new Map([
  ["max_tokens", "unfinished"],
  ["model_context_window_exceeded", "unfinished"],
  ["pause_turn", "unfinished"],
  ["refusal", "withheld"],
  ["schema_enforcement_failed", "void"],
]);

function messagesOf({ turns, exchanges, narrowed }: ChatPrompt): unknown[] {
  const calls = exchanges.flatMap(({ id, name, arguments: input, result, echo }) => {
    // Thoughts are signed together with the tools that they were about, and are refused beside others.
    const thoughts = !narrowed && Array.isArray(echo?.blocks) ? echo.blocks : [];
    return [
      { role: "assistant", content: [...thoughts, { type: "tool_use", id, name, input }] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: result }] },
    ];
  });
  return [...turns, ...calls];
}

function bodyOf(prompt: ChatPrompt, room: number, cached: boolean): JsonObject {
  const text = (content?: string): JsonObject[] => (content?.trim() ? [{ type: "text", text: content }] : []);
  const tools: JsonObject[] = prompt.tools.map(({ name, description, schema }) => ({
    name,
    ...(description && { description }),
    input_schema: schema,
  }));
  const instructions = text(prompt.instructions);
  // A prompt is read as tools, system, messages: this is the last part that all cases share.
  const lastShared = instructions[0] ?? tools.at(-1);
  if (cached && lastShared) lastShared.cache_control = { type: "ephemeral" };
  const system = [...instructions, ...prompt.system.flatMap(text)];
  return {
    max_tokens: room,
    ...(tools.length > 0 && { tools, tool_choice: { type: "auto" } }),
    ...(system.length > 0 && { system }),
    messages: messagesOf(prompt),
  };
}

const usageIn = (answer: JsonObject): Reply["usage"] => tokensIn(objectAt(answer, "usage"));

function replyIn(answer: JsonObject): Reply {
  if (!Array.isArray(answer.content)) throw new Error("The server sent an answer with no message in it");
  const blocks = answer.content.filter(isObject);
  const isCallLost = answer.stop_reason === "tool_use" && !blocks.some(({ type }) => type === "tool_use");
  const fault = isCallLost ? "garbled" : FAULTS.get(answer.stop_reason);
  const calls = blocks.flatMap(({ type, name, input }, at) => {
    if (type !== "tool_use" || typeof name !== "string") return [];
    const lead = blocks.slice(0, at).filter((block) => block.type !== "text" || block.text);
    const thought = lead.some((block) => block.type === "thinking" || block.type === "redacted_thinking");
    const cutShort = fault !== undefined && at === blocks.length - 1;
    return [
      { name, argumentsText: JSON.stringify(input ?? {}), cutShort, echo: thought ? { blocks: lead } : undefined },
    ];
  });
  const words = blocks.map(({ type, text }) => (type === "text" ? text : "")).join("");
  // A call that ran out of room has still named its tool.
  return { calls, words, fault: fault === "unfinished" && calls.length ? undefined : fault, usage: usageIn(answer) };
}

interface ToolList {
  /** Until the list is written, requests go one at a time: the cache holds it only once one has been answered. */
  turn: Limit;
  written?: boolean;
}

export function anthropicDialect(fields: JsonObject): Dialect {
  const { thinking } = fields;
  const lists = new Map<string, ToolList>();
  const askedOnce = new Set<ToolList>();

  /** Nothing when the list is unlikely to be read again, since writing it costs more than sending it. */
  function listToCache({ tools, instructions, narrowed }: ChatPrompt): ToolList | undefined {
    if (narrowed || tools.length === 0) return undefined;
    const key = sha256(JSON.stringify([tools, instructions]));
    const known = lists.get(key);
    if (known) {
      askedOnce.delete(known);
      return known;
    }
    const list = { turn: createLimit(1) };
    lists.set(key, list);
    return askedOnce.add(list).size > MOST_UNUSED_LISTS ? undefined : list;
  }

  async function ask(prompt: ChatPrompt, { room, post, signal }: Asking): Promise<Reply> {
    const list = listToCache(prompt);
    const send = (): Promise<JsonObject> =>
      post("/messages", withFields(bodyOf(prompt, room, list !== undefined), fields));
    const written = await list?.turn(async () => {
      if (list.written) return undefined;
      const answer = await send();
      list.written = true;
      return answer;
    }, signal);
    return replyIn(written ?? (await send()));
  }

  return {
    version: 4,
    longestName: 128,
    // Newer models reject both a forced call and a temperature, so neither is sent.
    alwaysMayStop: true,
    temperature: "at the server's own temperature",
    // Claude may think or talk before it calls, and room that is not used costs nothing.
    rooms: [THINKING_ROOM + countIn(isObject(thinking) && thinking.budget_tokens)],
    ask,
    usageIn,
  };
}
