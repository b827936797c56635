// Requests to /responses, and their answers. Some of OpenAI's models take tools nowhere else.

import { isObject, type JsonObject, objectAt } from "../../base/values.js";
import type { OpenAiForm, Said, WireCall } from "./dialect.js";
import type { ChatPrompt } from "./request.js";

function bodyOf({ instructions, system, turns, exchanges, tools }: ChatPrompt): JsonObject {
  const opening = [instructions, ...system].filter(Boolean).join("\n\n");
  const calls = exchanges.flatMap(({ id: ours, name, arguments: args, result, echo = {} }) => {
    const { lead, id, call_id = ours } = echo;
    const call = { type: "function_call", call_id, name, arguments: JSON.stringify(args) };
    // A thought and the call that followed it are paired by their ids, and neither is taken alone.
    const made = Array.isArray(lead) ? [...lead, { ...call, id }] : [call];
    return [...made, { type: "function_call_output", call_id, output: result }];
  });
  return {
    input: [...(opening ? [{ role: "system", content: opening }] : []), ...turns, ...calls],
    ...(tools.length > 0 && {
      // Unless told not to, this API rewrites a schema so that every parameter is required.
      tools: tools.map(({ schema, ...named }) => ({ type: "function", ...named, parameters: schema, strict: false })),
    }),
  };
}

function saidIn(answer: JsonObject): Said {
  if (!Array.isArray(answer.output)) throw new Error("The server sent an answer with no message in it");
  const items = answer.output.filter(isObject);
  const { reason } = objectAt(answer, "incomplete_details");
  const cut = reason === "max_output_tokens";
  const calls = items.flatMap(({ type, name, arguments: args, id, call_id }, at): WireCall[] => {
    if (type !== "function_call" || typeof name !== "string") return [];
    const argumentsText = String(args ?? "");
    const lead = items.slice(0, at).filter((item) => item.type !== "function_call");
    // Nothing is stored, so only a thought that carries its own content can go back.
    const thoughts = lead.filter((item) => item.type === "reasoning");
    const goesBack = thoughts.length > 0 && thoughts.every((item) => item.encrypted_content);
    const cutShort = cut && argumentsText.trim() === "";
    return [{ name, argumentsText, cutShort, echo: goesBack ? { lead, id, call_id } : undefined }];
  });
  const parts = items.flatMap(({ type, content }) => (type === "message" ? content : [])).filter(isObject);
  const words = parts.flatMap(({ text }) => text ?? []).join("\n");
  const said = { calls, words: words.trim(), cut };
  if (reason === "content_filter" || parts.some(({ type }) => type === "refusal"))
    return { ...said, fault: "withheld" };
  if (cut) return calls.length || said.words ? said : { ...said, fault: "unfinished" };
  return (answer.status ?? "completed") === "completed" ? said : { ...said, fault: "broken" };
}

export const RESPONSES: OpenAiForm = { path: "/responses", bodyOf, saidIn };
