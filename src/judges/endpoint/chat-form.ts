// Requests to /chat/completions, and their answers.

import { isObject, type JsonObject } from "../../base/values.js";
import type { OpenAiForm, Said, WireCall } from "./dialect.js";
import type { ChatPrompt } from "./request.js";

/** It ended in order to call, or in trying to, as Gemini's MALFORMED_FUNCTION_CALL does. */
const MEANT_TO_CALL = /(tool|function)_call/i;
const FILTERED = /content_filter|refusal|safety|recitation|prohibited|blocklist/i;

interface Answer {
  choices?: {
    finish_reason?: string | null;
    error?: unknown;
    message?: JsonObject & {
      tool_calls?: (JsonObject & { function?: { name?: string; arguments?: unknown } })[] | null;
    };
  }[];
}

function bodyOf({ instructions, system, turns, exchanges, tools, narrowed }: ChatPrompt): JsonObject {
  const opening = [instructions, ...system].filter(Boolean).join("\n\n");
  const calls = exchanges.flatMap(({ id: ours, name, arguments: args, result, echo = {} }) => {
    const { id = ours, extra_content, ...thoughts } = echo;
    const call = { id, type: "function", function: { name, arguments: JSON.stringify(args) }, extra_content };
    // Claude's thoughts are signed together with the tools that they were about, and are refused beside others.
    const isStale = narrowed && JSON.stringify(thoughts).includes('"format":"anthropic');
    return [
      { role: "assistant", content: "", tool_calls: [call], ...(!isStale && thoughts) },
      { role: "tool", tool_call_id: id, content: result },
    ];
  });
  return {
    messages: [...(opening ? [{ role: "system", content: opening }] : []), ...turns, ...calls],
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, schema }) => ({
        type: "function",
        function: { name, description, parameters: schema },
      })),
    }),
  };
}

/** Gemini, OpenRouter and DeepSeek each refuse a history without the thoughts that led to a call. */
function echoOf(message: JsonObject, { id, extra_content }: JsonObject): JsonObject | undefined {
  const { reasoning_details, reasoning_content } = message;
  const echo = {
    ...(isObject(extra_content) && { extra_content }),
    // OpenRouter's details name their call by its id.
    ...(Array.isArray(reasoning_details) && reasoning_details.length > 0 && { reasoning_details, id }),
    ...(typeof reasoning_content === "string" && { reasoning_content }),
  };
  return Object.keys(echo).length ? echo : undefined;
}

function saidIn(answer: Answer): Said {
  const { message, finish_reason, error } = answer.choices?.[0] ?? {};
  const ending = String(finish_reason);
  const cut = ending === "length";
  if (!isObject(message)) throw new Error("The server sent an answer with no message in it");
  const calls = (message.tool_calls ?? []).flatMap((call): WireCall[] => {
    const { name, arguments: args = "" } = call.function ?? {};
    const argumentsText = typeof args === "string" ? args : JSON.stringify(args);
    const cutShort = cut && argumentsText.trim() === "";
    return name ? [{ name, argumentsText, cutShort, echo: echoOf(message, call) }] : [];
  });
  const content = String(message.content ?? "");
  const words = content.replace(/<think>.*?(<\/think>|$)/s, "").trim();
  const thought = Boolean(message.reasoning_content || message.reasoning) || /<think>\s*[^<\s]/.test(content);
  const said = { calls, words, cut, thought };
  if (error || /error/i.test(ending)) return { ...said, fault: "broken" };
  if (message.refusal || FILTERED.test(ending)) return { ...said, fault: "withheld" };
  if (calls.length) return said;
  if (cut) return words ? said : { ...said, fault: "unfinished" };
  return MEANT_TO_CALL.test(ending) || message.tool_calls?.length ? { ...said, fault: "garbled" } : said;
}

export const CHAT: OpenAiForm = { path: "/chat/completions", bodyOf, saidIn };
