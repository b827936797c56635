import { compareText, isObject, type JsonObject } from "../base/values.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { countTokens } from "../models/tokens.js";
import { Bm25Index } from "../retrieval/bm25-index.js";
import { sum } from "../stats/sample.js";
import {
  type Calls,
  type FullJudge,
  isNone,
  type Judge,
  type Offer,
  type Question,
  type View,
  withDefaults,
} from "./judge.js";

/** Parameter names, descriptions and allowed values, without the keywords that every schema shares. */
function schemaText(schema: unknown): string[] {
  if (Array.isArray(schema)) return schema.flatMap(schemaText);
  if (!isObject(schema)) return [];
  return Object.entries(schema).flatMap(([keyword, value]) => {
    if (keyword === "description" || keyword === "enum")
      return [value].flat().filter((each) => typeof each === "string");
    if (keyword !== "properties" || !isObject(value)) return schemaText(value);
    return Object.entries(value).flatMap(([name, parameter]) => [name, ...schemaText(parameter)]);
  });
}

function shownText(tool: ToolDefinition, view: View): string {
  if (view === "names") return tool.name;
  return [tool.name, tool.description ?? "", ...(view === "full" ? schemaText(tool.inputSchema) : [])].join("\n");
}

function promptOf({ messages }: Question): string {
  return messages.findLast((message) => message.role === "user")?.content ?? "";
}

const indexes = new WeakMap<Offer, Bm25Index>();

/** The BM25 score of each tool in the offer. It is 0 unless the tool shares a word with the query. */
export function wordScores(offer: Offer, query: string): number[] {
  let index = indexes.get(offer);
  if (!index) {
    // Tools often differ by a plural alone: one gets a key, another lists keys.
    index = new Bm25Index({ exactForms: true });
    for (const tool of offer.tools) if (!isNone(tool)) index.set(tool.name, shownText(tool, offer.view));
    indexes.set(offer, index);
  }
  return index.scoresOf(
    query,
    offer.tools.map(({ name }) => name),
  );
}

/** Each weight's share of the whole. They are added in order of size, so that rounding does not depend on tool order. */
export function sharesOf(weights: number[]): number[] {
  const total = sum(new Float64Array(weights).sort());
  return weights.map((weight) => (total ? weight / total : 1 / weights.length));
}

/** The offer's tools, best first. Equal scores go by name. */
export function bestFirst({ tools }: Offer, scores: number[]): ToolDefinition[] {
  return tools
    .map((tool, at) => ({ tool, score: scores[at] ?? 0 }))
    .sort((a, b) => b.score - a.score || compareText(a.tool.name, b.tool.name))
    .map(({ tool }) => tool);
}

function argumentsFor({ inputSchema }: ToolDefinition, prompt: string): JsonObject {
  const name = inputSchema?.required?.find((each) => [inputSchema.properties?.[each]?.type].flat().includes("string"));
  return name === undefined ? {} : { [name]: prompt };
}

/** A judge with no language model. Its one call passes the prompt to the top tool. Its answers are too cheap to cache. */
export function retrievalJudge(parts: Judge): FullJudge {
  const promptTokens = (question: Question): Promise<number> => {
    const { tools, view } = question.offer;
    return countTokens([...tools.map((tool) => shownText(tool, view)), promptOf(question)].join("\n"));
  };
  const move: Calls["move"] = async (question, { mayStop, signal }) => {
    const [top] = bestFirst(question.offer, (await parts.rank(question, { depth: 1, signal })).scores);
    const spent = { promptTokens: 0, replyTokens: 0 };
    if (!top || (mayStop && question.exchanges?.length)) return spent;
    const args = argumentsFor(top, promptOf(question));
    return { ...spent, call: { name: top.name, arguments: args, argumentsText: JSON.stringify(args) } };
  };
  return withDefaults({
    ...parts,
    kind: "search",
    facts: async () => ({ defaultView: "compact", ignoresInstructions: true, ignoresOrder: true }),
    cost: { ...(parts.cost ?? { price: "free", work: async () => 0 }), promptTokens, tokensEvaluated: () => 0 },
    calls: { move },
  });
}

/** No model: ranks tools by the words that they share with the prompt. */
export function bm25Judge(): FullJudge {
  return retrievalJudge({
    name: "bm25",
    traits: {
      method:
        "Tools are ranked by BM25 over the words that they share with the prompt; a probability is a share of the scores.",
    },
    async rank(question) {
      const found = wordScores(question.offer, promptOf(question));
      const scores = found.some(Boolean) ? found : question.offer.tools.map((tool) => +isNone(tool));
      return { scores, probabilities: sharesOf(scores) };
    },
  });
}
