import { compareText, isObject, type JsonObject } from "../base/values.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { countTokens } from "../models/tokens.js";
import { Bm25Index } from "../retrieval/bm25-index.js";
import { sum } from "../stats/sample.js";
import { type FullJudge, NONE_TOOL, type Offer, type Question, type View } from "./judge.js";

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

function argumentsFor({ inputSchema }: ToolDefinition, prompt: string): JsonObject {
  const name = inputSchema?.required?.find((each) => [inputSchema.properties?.[each]?.type].flat().includes("string"));
  return name === undefined ? {} : { [name]: prompt };
}

/** No model: ranks tools by the words that they share with the prompt, much as hosts search for tools. */
export function bm25Judge(): FullJudge {
  const indexes = new WeakMap<Offer, Bm25Index>();

  function indexOf(offer: Offer): Bm25Index {
    let index = indexes.get(offer);
    if (!index) {
      // Tools often differ by a plural alone: one gets a key, another lists keys.
      index = new Bm25Index({ exactForms: true });
      for (const tool of offer.tools)
        if (tool.name !== NONE_TOOL.name) index.set(tool.name, shownText(tool, offer.view));
      indexes.set(offer, index);
    }
    return index;
  }

  function scoresOf(question: Question): number[] {
    const hits = indexOf(question.offer).search(promptOf(question));
    const scores = new Map(hits.length ? hits.map(({ id, score }) => [id, score]) : [[NONE_TOOL.name, 1]]);
    return question.offer.tools.map((tool) => scores.get(tool.name) ?? 0);
  }

  function promptTokens(question: Question): Promise<number> {
    const { tools, view } = question.offer;
    return countTokens([...tools.map((tool) => shownText(tool, view)), promptOf(question)].join("\n"));
  }

  return {
    name: "bm25",
    fingerprint: "bm25/1",
    method:
      "Tools are ranked by BM25 over the words that they share with the prompt; a probability is a share of the scores.",
    concurrency: 1,
    instant: true,
    facts: async () => ({ defaultView: "compact" }),
    countTokens,
    promptTokens,
    async rank(question) {
      const scores = scoresOf(question);
      // In order of size, so that rounding does not depend on the order of the tools.
      const total = sum(scores.toSorted((a, b) => a - b));
      return { scores, probabilities: scores.map((score) => (total ? score / total : 1 / scores.length)) };
    },
    async move(question, { mayStop }) {
      const scores = scoresOf(question);
      const [top] = question.offer.tools
        .map((tool, at) => ({ tool, score: scores[at] ?? 0 }))
        .sort((a, b) => b.score - a.score || compareText(a.tool.name, b.tool.name));
      const spent = { promptTokens: 0, replyTokens: 0 };
      if (!top || (mayStop && question.exchanges?.length)) return spent;
      const args = argumentsFor(top.tool, promptOf(question));
      return { ...spent, call: { name: top.tool.name, arguments: args, argumentsText: JSON.stringify(args) } };
    },
    tokensEvaluated: () => 0,
    close: async () => {},
  };
}
