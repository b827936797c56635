import { type Exchange, MAX_ARGUMENT_TOKENS, type Question } from "../../models/judge.js";
import type { Bench } from "../job.js";

const SHORTEST_RESULT_CHARS = 100;

export function cutResult(result: string, chars: number): string {
  if (result.length <= chars) return result;
  const kept = result.slice(0, chars).replace(/[\ud800-\udbff]$/, "");
  return `${kept}\n[${result.length - kept.length} more characters are not shown]`;
}

/** The question with earlier results cut until it fits the model's context; nothing if even the shortest do not. */
export async function fitExchanges(
  { suite, model, facts }: Bench,
  question: Question,
  exchanges: Exchange[],
): Promise<Question | undefined> {
  if (exchanges.length === 0) return question;
  for (let chars = suite.resultChars; chars >= SHORTEST_RESULT_CHARS; chars = Math.floor(chars / 2)) {
    const cut = {
      ...question,
      exchanges: exchanges.map((each) => ({ ...each, result: cutResult(each.result, chars) })),
    };
    if (facts.contextTokens === undefined) return cut;
    if ((await model.promptTokens(cut)) + MAX_ARGUMENT_TOKENS <= facts.contextTokens) return cut;
  }
  return undefined;
}
