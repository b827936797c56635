import type { Judge, Question } from "../../src/judges/judge.js";

/** A judge for the runner's logic. It likes the tool whose description holds the prompt, and keeps what it was asked. */
export function scriptedJudge(script: Partial<Judge> = {}) {
  const asked: Question[] = [];
  const rank: Judge["rank"] = async ({ offer, messages }) => {
    const scores = offer.tools.map((tool) => (tool.description?.includes(messages.at(-1).content) ? 9 : 1));
    const total = scores.reduce((sum, score) => sum + score);
    return { scores, probabilities: scores.map((score) => score / total) };
  };
  const judge: Judge = {
    name: "scripted",
    fingerprint: "scripted/1",
    method: "By script.",
    concurrency: 1,
    facts: async () => ({ defaultView: "compact", contextTokens: 100_000 }),
    countTokens: async (text) => text.length,
    promptTokens: async (question) => JSON.stringify(question).length,
    tokensEvaluated: () => asked.length,
    close: async () => {},
    ...script,
    rank(question, options) {
      asked.push(question);
      return (script.rank ?? rank)(question, options);
    },
    move(question, options) {
      asked.push(question);
      return script.move(question, options);
    },
  };
  return { asked, openJudge: async () => judge };
}

/** A `move` that makes these calls in turn, then stops. */
export function movesOf(...calls: [string, Record<string, unknown>][]): Judge["move"] {
  return async ({ exchanges = [] }) => {
    const [name, args] = calls[exchanges.length] ?? [];
    const call = name && { name, arguments: args, argumentsText: JSON.stringify(args) };
    return { call, promptTokens: 10, replyTokens: 1 };
  };
}
