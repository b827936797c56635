import type { Calls, FreeCost, Judge, Meters, Question, Traits } from "../../src/judges/judge.js";

/** The parts of a judge and of its abilities, side by side. With `freeWork` it is free. */
type Script = Judge & Traits & Meters & Calls & { freeWork: FreeCost["work"] };

/** A judge for the runner's logic. It likes the tool whose description holds the prompt, and keeps what it was asked. */
export function scriptedJudge(script: Partial<Script> = {}) {
  const asked: Question[] = [];
  const rank: Judge["rank"] = async ({ offer, messages }) => {
    const scores = offer.tools.map((tool) => (tool.description?.includes(messages.at(-1).content) ? 9 : 1));
    const total = scores.reduce((sum, score) => sum + score);
    return { scores, probabilities: scores.map((score) => score / total) };
  };
  const {
    name = "scripted",
    kind,
    facts,
    close,
    freeWork,
    countTokens,
    promptTokens,
    rank: own,
    move,
    ...traits
  } = script;
  const judge: Judge = {
    name,
    kind,
    close,
    facts: facts ?? (async () => ({ defaultView: "compact", contextTokens: 100_000 })),
    traits: { fingerprint: "scripted/1", method: "By script.", ...traits },
    cost: {
      ...(freeWork ? { price: "free", work: freeWork } : { price: "unknown" }),
      countTokens: countTokens ?? (async (text) => text.length),
      promptTokens: promptTokens ?? (async (question) => JSON.stringify(question).length),
      tokensEvaluated: () => asked.length,
    },
    rank(question, options) {
      asked.push(question);
      return (own ?? rank)(question, options);
    },
    calls: {
      move(question, options) {
        asked.push(question);
        return move(question, options);
      },
    },
  };
  return { asked, openJudge: async () => judge };
}

/** A `move` that makes these calls in turn, then stops. */
export function movesOf(...calls: [string, Record<string, unknown>][]): Calls["move"] {
  return async ({ exchanges = [] }) => {
    const [name, args] = calls[exchanges.length] ?? [];
    const call = name && { name, arguments: args, argumentsText: JSON.stringify(args) };
    return { call, promptTokens: 10, replyTokens: 1 };
  };
}

/** An embedder for the judges' logic: texts are as near as the words that they share. It keeps what it was asked. */
export function scriptedEmbedder() {
  const embedded: string[] = [];
  const places = new Map<string, number>();
  const vectorOf = (text) => {
    const words = new Set<string>(text.toLowerCase().match(/[a-z]+/g));
    const vector = new Float32Array(words.size ? 512 : 0);
    for (const word of words) {
      if (!places.has(word)) places.set(word, places.size);
      vector[places.get(word) % 512] = 1 / Math.sqrt(words.size);
    }
    return vector;
  };
  const embed = async (texts) => {
    embedded.push(...texts.filter(Boolean));
    return texts.map(vectorOf);
  };
  return { embedded, embedder: { name: "scripted", embed, close: async () => {} } };
}

export const toolOf = (name, description) => ({ name, description, inputSchema: { type: "object" } });

export const questionOf = (tools, content, view = "compact") => ({
  offer: { view, tools },
  messages: [{ role: "user", content }],
});

/** A ranking's scores by tool name. */
export const byName = (tools, { scores }) => Object.fromEntries(tools.map(({ name }, at) => [name, scores[at]]));

export const topOf = (tools, { scores }) => tools[scores.indexOf(Math.max(...scores))].name;
