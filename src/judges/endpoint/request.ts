// A question as either API is asked it, before it takes the form of one.

import { compareText, type JsonObject } from "../../base/values.js";
import type { ToolDefinition } from "../../catalog/tool.js";
import type { Message } from "../../models/chat.js";
import { countTokens, toolTokens } from "../../models/tokens.js";
import { plainName } from "../../text/escape.js";
import type { Exchange, Question } from "../judge.js";

/** Each name in a form that APIs accept. No two are alike, and the order of the tools changes none. */
export function wireNames(names: string[], longest = 64): Map<string, string> {
  const wire = new Map(
    names.filter((name) => /^[\w-]+$/.test(name) && name.length <= longest).map((name) => [name, name]),
  );
  const taken = new Set(wire.values());
  for (const name of names.toSorted(compareText)) {
    if (wire.has(name)) continue;
    // A long name's end tells more than its namespace does.
    const plain = plainName(name) || "_";
    let candidate = plain.slice(-longest);
    for (let copy = 2; taken.has(candidate); copy++) candidate = `${plain}_${copy}`.slice(-longest);
    taken.add(candidate);
    wire.set(name, candidate);
  }
  return wire;
}

export interface ShownTool {
  name: string;
  description: string;
  schema: JsonObject;
}

/** Tools and calls go by their names on the wire. */
export interface ChatPrompt {
  tools: ShownTool[];
  /** True when tools that the model was offered at first are withheld. */
  narrowed: boolean;
  instructions?: string;
  /** The case's own system messages, which many chat templates take only at the start. */
  system: string[];
  turns: Message[];
  exchanges: (Exchange & { id: string })[];
  /** The name in the offer; an invented one stays as it is. */
  ownName(wireName: string): string;
  /** Its length in a common vocabulary, with the tools as JSON. */
  tokens(): Promise<number>;
}

export interface Showing {
  tools: ToolDefinition[];
  narrowed?: boolean;
}

export function chatPrompt(question: Question, { tools, narrowed = false }: Showing, longestName: number): ChatPrompt {
  const { offer, messages, exchanges = [] } = question;
  const { view, instructions } = offer;
  const names = wireNames(
    [...offer.tools, ...exchanges].map(({ name }) => name),
    longestName,
  );
  const wire = (name: string): string => names.get(name) as string;
  const shown = tools.map((tool) => ({
    name: wire(tool.name),
    description: view === "names" ? "" : (tool.description ?? ""),
    schema: { type: "object", properties: {}, ...(view === "full" && tool.inputSchema) },
  }));
  return {
    tools: shown,
    narrowed,
    instructions,
    system: messages.flatMap(({ role, content }) => (role === "system" && content ? [content] : [])),
    turns: messages.filter(({ role }) => role !== "system").map(({ role, content }) => ({ role, content })),
    // Mistral's API takes only ids of nine letters and digits.
    exchanges: exchanges.map((each, at) => ({
      ...each,
      name: wire(each.name),
      id: `call${String(at).padStart(5, "0")}`,
    })),
    ownName: (wireName) => [...names].find(([, each]) => each === wireName)?.[0] ?? wireName,
    async tokens() {
      const calls = exchanges.map(({ name, arguments: args, result }) => [name, args, result]);
      const counts = await Promise.all([
        countTokens(JSON.stringify([instructions ?? "", messages, calls])),
        ...(view === "full" ? tools.map(toolTokens) : [countTokens(JSON.stringify(shown))]),
      ]);
      return counts.reduce((sum, count) => sum + count);
    },
  };
}
