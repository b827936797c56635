import type { JsonObject } from "../../base/values.js";
import type { JsonSchema, ToolDefinition } from "../../catalog/tool.js";
import type { ChatTemplate, Turn } from "../../models/local/template.js";
import type { Exchange, Question } from "../judge.js";
import { type Form, type Opening, spacedJson } from "./form.js";
import { asSchema, listOf } from "./grammar/schema.js";

/** One way of handing a call to a chat template. */
interface CallStyle {
  /** What a prompt with tools must hold for this style to be tried. */
  sign?: string;
  /** The fields of the assistant's turn. */
  turn(call: Exchange, id: string): JsonObject;
  /** How the model begins a reply, where that is not how its template writes an earlier one. */
  opening?: Opening;
}

const toolCalls = (id: string, name: string, values: unknown): JsonObject => ({
  tool_calls: [{ id, type: "function", function: { name, arguments: values } }],
});

const withObject: CallStyle["turn"] = ({ name, arguments: values }, id) => toolCalls(id, name, values);

const keywords = (values: JsonObject): string =>
  Object.entries(values)
    .map(([key, value]) => `${key}=${spacedJson(value)}`)
    .join(", ");

/** In the order of trying. */
const CALL_STYLES: CallStyle[] = [
  // Harmony, as in gpt-oss: the model names the channel first, and its template the tool.
  {
    sign: "<|start|>assistant<|channel|>analysis",
    turn: withObject,
    opening: {
      beforeName: "<|channel|>commentary to=functions.",
      afterName: " <|constrain|>json<|message|>",
      takesJson: true,
      beforeAnswer: "<|channel|>final<|message|>",
    },
  },
  { turn: withObject },
  { turn: ({ name, arguments: values }, id) => toolCalls(id, name, JSON.stringify(values)) },
  // The templates of Granite 3 and LFM2 list tools, but leave it to the caller to spell a call.
  {
    sign: "<|tool_call|>",
    turn: ({ name, arguments: values }) => ({ content: `<|tool_call|>${spacedJson([{ name, arguments: values }])}` }),
  },
  {
    sign: "List of tools: ",
    turn: ({ name, arguments: values }) => ({
      content: `<|tool_call_start|>[${name}(${keywords(values)})]<|tool_call_end|>`,
    }),
  },
];

const PROBE_DESCRIPTION = "PROBE_DESCRIPTION";
const PROBE_ANSWER = "PROBE_ANSWER";
const PROBE_TOOL: ToolDefinition = {
  name: "probe_name",
  description: PROBE_DESCRIPTION,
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

function exchangeTurns(exchange: Exchange, index: number, style: CallStyle): [Turn, Turn] {
  // Mistral's templates insist on nine characters.
  const id = `call${String(index).padStart(5, "0")}`;
  return [
    { role: "assistant", content: "", ...style.turn(exchange, id) },
    { role: "tool", content: exchange.result, name: exchange.name, tool_call_id: id },
  ];
}

/** Where two texts part, moved back to the start of a tag that they part inside. */
function partingOf(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return at === a.length ? at : a.slice(0, at).replace(/<[^<>]*$/, "").length;
}

/** What a finished turn holds beyond a begun one, up to its first `word`, and from there on. */
function replyAround(begun: string, finished: string, word: string): [string, string] | undefined {
  const parting = partingOf(begun, finished);
  const at = finished.indexOf(word, parting);
  if (at < 0 || finished.includes(PROBE_DESCRIPTION, parting)) return undefined;
  const before = finished.slice(parting, at);
  // A begun turn may reach its last tag, such as the end of a thought, by another way than a finished one.
  const lastTag = /<[^<>]+>(?=\s*$)/.exec(begun.slice(parting))?.[0];
  const repeated = lastTag !== undefined && before.includes(lastTag);
  const fresh = repeated ? before.slice(before.indexOf(lastTag) + lastTag.length).trimStart() : before;
  return [fresh, finished.slice(at + word.length)];
}

function learnOpening(begun: string, called: string): Opening | undefined {
  const [beforeName = "", rest = ""] = replyAround(begun, called, PROBE_TOOL.name) ?? [];
  // A format may name the tool twice.
  const toKey = /^(.+?)probe_(key|name)/s.exec(rest)?.[1];
  if (!toKey) return undefined;
  const json = rest.search(PROBE_JSON);
  const takesJson = json >= 0 && json < toKey.length;
  return { beforeName, afterName: takesJson ? rest.slice(0, json) : toKey, takesJson };
}

function probe(template: ChatTemplate, style: CallStyle): Form | undefined {
  const tools = [asFunction(PROBE_TOOL)];
  const user: Turn = { role: "user", content: "?" };
  const begun = template.tryRender([user], { tools, reply: true });
  if (!begun?.includes(PROBE_DESCRIPTION) || !begun.includes(style.sign ?? "")) return undefined;
  const finish = (turn: Turn): string => template.tryRender([user, turn], { tools }) ?? "";
  const opening = style.opening ?? learnOpening(begun, finish(exchangeTurns(PROBE_CALL, 0, style)[0]));
  if (!opening) return undefined;
  return {
    beforeAnswer: replyAround(begun, finish({ role: "assistant", content: PROBE_ANSWER }), PROBE_ANSWER)?.[0],
    ...opening,
    render: ({ offer, messages, exchanges = [] }: Question, begin: boolean) => {
      const system: Turn[] = offer.instructions ? [{ role: "system", content: offer.instructions }] : [];
      const calls = exchanges.flatMap((exchange, index) => exchangeTurns(exchange, index, style));
      const turns = [...system, ...messages.map((message) => ({ ...message })), ...calls];
      return (
        template.tryRender(turns, { tools: offer.tools.map(asFunction), reply: begin }) ??
        template.render(turns, { tools: offer.tools.map(withSimpleTypes).map(asFunction), reply: begin })
      );
    },
  };
}

// Of the 68 templates that llama.cpp ships, 60 get their own format, 7 list no tools, and FireFunction v2's is refused.

/** The model's own tool format, learnt by having its template write one call. Absent if the template takes no tools. */
export function nativeForm(template: ChatTemplate): Form | undefined {
  for (const style of CALL_STYLES) {
    const form = probe(template, style);
    if (form) return form;
  }
  return undefined;
}
