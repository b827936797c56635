import { compareText, type JsonObject } from "../../base/values.js";
import type { ToolDefinition } from "../../catalog/tool.js";
import type { Question, View } from "../judge.js";

const LONGEST_NAME = 64;
const ACCEPTED_NAME = /^[\w-]{1,64}$/;

/** Each name in a form that APIs accept. No two are alike, and the order of the tools changes none. */
export function wireNames(names: string[]): Map<string, string> {
  const wire = new Map(names.filter((name) => ACCEPTED_NAME.test(name)).map((name) => [name, name]));
  const taken = new Set(wire.values());
  for (const name of names.toSorted(compareText)) {
    if (wire.has(name)) continue;
    // A long name's end tells more than its namespace does.
    const plain = name.replace(/[^\w-]/g, "_") || "_";
    let candidate = plain.slice(-LONGEST_NAME);
    for (let copy = 2; taken.has(candidate); copy++) candidate = `${plain}_${copy}`.slice(-LONGEST_NAME);
    taken.add(candidate);
    wire.set(name, candidate);
  }
  return wire;
}

function functionOf(tool: ToolDefinition, name: string, view: View): JsonObject {
  const parameters = { type: "object", properties: {}, ...(view === "full" && tool.inputSchema) };
  return {
    type: "function",
    function: { name, description: view === "names" ? "" : (tool.description ?? ""), parameters },
  };
}

export interface ChatPrompt {
  messages: JsonObject[];
  tools: JsonObject[];
  /** The prose in it, which a server must show the model in whatever form it renders tools. */
  prose: string;
  toolNamed(wireName: string): ToolDefinition | undefined;
}

/** A question as a chat request that offers `shown`: all of its tools, or those not yet ranked. */
export function chatPrompt({ offer, messages, exchanges = [] }: Question, shown: ToolDefinition[]): ChatPrompt {
  const names = wireNames([...offer.tools, ...exchanges].map(({ name }) => name));
  const wire = (name: string): string => names.get(name) as string;
  // Many chat templates take one system message, and only at the start.
  const system = [offer.instructions, ...messages.map(({ role, content }) => role === "system" && content)].filter(
    Boolean,
  );
  const calls = exchanges.flatMap((exchange, index) => {
    // Mistral's API takes only ids of nine letters and digits.
    const id = `call${String(index).padStart(5, "0")}`;
    const call = { name: wire(exchange.name), arguments: JSON.stringify(exchange.arguments) };
    return [
      { role: "assistant", content: "", tool_calls: [{ id, type: "function", function: call }] },
      { role: "tool", tool_call_id: id, content: exchange.result },
    ];
  });
  const chat = [
    ...(system.length ? [{ role: "system", content: system.join("\n\n") }] : []),
    ...messages.filter(({ role }) => role !== "system").map(({ role, content }) => ({ role, content })),
    ...calls,
  ];
  const toolProse = shown.map((tool) => `${tool.name} ${offer.view === "names" ? "" : (tool.description ?? "")}`);
  return {
    messages: chat,
    tools: shown.map((tool) => functionOf(tool, wire(tool.name), offer.view)),
    prose: [...toolProse, ...chat.map(({ content }) => content)].join("\n"),
    toolNamed: (wireName) => shown.find((tool) => wire(tool.name) === wireName),
  };
}
