import type { JsonObject } from "../../base/values.js";
import type { JsonSchema, ToolDefinition } from "../../catalog/tool.js";
import type { ChatTemplate, Turn } from "../../models/local/template.js";
import type { Exchange, Question } from "../judge.js";
import type { Form } from "./form.js";
import { asSchema, listOf } from "./grammar/schema.js";

const PROBE_TOOL: ToolDefinition = {
  name: "probe_name",
  description: "PROBE_DESCRIPTION",
  inputSchema: { type: "object", properties: { probe_key: { type: "string", description: "A key." } } },
};
const PROBE_CALL: Exchange = { name: PROBE_TOOL.name, arguments: { probe_key: "probe_value" }, result: "" };
const PROBE_JSON = /\{\s*"probe_key":\s*"probe_value"\s*\}/;

export function asFunction({ name, description = "", inputSchema }: ToolDefinition): JsonObject {
  const parameters = { ...inputSchema, properties: inputSchema.properties ?? {} };
  return { type: "function", function: { name, description, parameters } };
}

function simplifyTypes(value: unknown): JsonSchema {
  const schema = asSchema(value);
  const types = [schema, ...listOf(schema.anyOf ?? schema.oneOf)].flatMap((each) => asSchema(each).type ?? []);
  const type = types.find((each) => each !== "null") ?? (schema.properties ? "object" : "string");
  const properties = Object.entries(schema.properties ?? {}).map(([key, each]) => [key, simplifyTypes(each)]);
  return {
    ...schema,
    type,
    ...(type === "object" && { properties: Object.fromEntries(properties) }),
    ...(type === "array" && { items: simplifyTypes(schema.items) }),
  };
}

/** Some templates rewrite schemas in a notation of their own, and fail unless every value has exactly one type. */
function withSimpleTypes(tool: ToolDefinition): ToolDefinition {
  return { ...tool, inputSchema: simplifyTypes(tool.inputSchema) };
}

function exchangeTurns({ name, arguments: values, result }: Exchange, index: number, asText: boolean): [Turn, Turn] {
  // Mistral's templates insist on nine characters.
  const id = `call${String(index).padStart(5, "0")}`;
  const call = { id, type: "function", function: { name, arguments: asText ? JSON.stringify(values) : values } };
  return [
    { role: "assistant", content: "", tool_calls: [call] },
    { role: "tool", content: result, name, tool_call_id: id },
  ];
}

/** Where two texts part, moved back to the start of a tag that they part inside. */
function partingOf(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return at === a.length ? at : a.slice(0, at).replace(/<[^<>]*$/, "").length;
}

function probe(template: ChatTemplate, argumentsAsText: boolean): Form | undefined {
  const tools = [asFunction(PROBE_TOOL)];
  const user: Turn = { role: "user", content: "?" };
  const begun = template.tryRender([user], { tools, reply: true });
  const called = template.tryRender([user, exchangeTurns(PROBE_CALL, 0, argumentsAsText)[0]], { tools });
  if (!begun?.includes("PROBE_DESCRIPTION") || !called) return undefined;

  const reply = called.slice(partingOf(begun, called));
  const call = /^(.*?)probe_name(.*?)probe_key/s.exec(reply);
  if (!call?.[2] || reply.includes("PROBE_DESCRIPTION")) return undefined;
  const json = PROBE_JSON.exec(reply);
  const beforeName = call[1] ?? "";
  return {
    beforeName: beforeName.replace(/^\s*(<think>)?\s*<\/think>\s*/, ""),
    afterName: json ? reply.slice(beforeName.length + PROBE_TOOL.name.length, json.index) : call[2],
    takesJson: json !== null,
    render: ({ offer, messages, exchanges = [] }: Question, begin: boolean) => {
      const system: Turn[] = offer.instructions ? [{ role: "system", content: offer.instructions }] : [];
      const calls = exchanges.flatMap((exchange, index) => exchangeTurns(exchange, index, argumentsAsText));
      const turns = [...system, ...messages.map((message) => ({ ...message })), ...calls];
      return (
        template.tryRender(turns, { tools: offer.tools.map(asFunction), reply: begin }) ??
        template.render(turns, { tools: offer.tools.map(withSimpleTypes).map(asFunction), reply: begin })
      );
    },
  };
}

/** The model's own tool format, learnt by having its template write one call. Absent if the template takes no tools. */
export function nativeForm(template: ChatTemplate): Form | undefined {
  return probe(template, false) ?? probe(template, true);
}
