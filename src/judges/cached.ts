import { sha256 } from "../files/json.js";
import type { AnswerCache } from "./answers.js";
import type { CallRequestOptions, Judge, JudgeFacts, Move, Offer, Question, Ranking, RankOptions } from "./judge.js";

/** Counts the answers that a trial did not find in the cache. */
export interface Tally {
  asked: number;
}

/** A judge that is asked only what the cache does not hold, its sizes included, so that a repeated run loads no model. */
export interface CachedJudge {
  readonly judge: Judge;
  facts(): Promise<JudgeFacts>;
  countTokens(text: string): Promise<number>;
  promptTokens(question: Question): Promise<number>;
  hasRanking(question: Question, options: RankOptions): boolean;
  rank(question: Question, options: RankOptions, tally: Tally): Promise<Ranking>;
  hasMove(question: Question, options: CallRequestOptions): boolean;
  move(question: Question, options: CallRequestOptions, tally: Tally): Promise<Move>;
}

export function cachedJudge(judge: Judge, cache: AnswerCache): CachedJudge {
  const offerHashes = new WeakMap<Offer, string>();
  const keyOf = (...parts: unknown[]): string => sha256(JSON.stringify([judge.fingerprint, ...parts]));

  function questionKey(kind: string, { offer, messages, exchanges = [] }: Question, settings?: unknown): string {
    const offerHash = offerHashes.get(offer) ?? sha256(JSON.stringify(offer));
    offerHashes.set(offer, offerHash);
    return keyOf(kind, offerHash, messages, exchanges, settings);
  }
  const rankKey = (question: Question, { depth }: RankOptions): string =>
    questionKey("rank", question, judge.paysPerRank ? depth : undefined);
  // Earlier results are part of the question, so an episode is reused only while its tools return the same.
  const moveKey = (question: Question, { mayStop, sampling }: CallRequestOptions): string =>
    questionKey("move", question, [mayStop, sampling]);

  async function remember<T>(key: string, ask: () => Promise<T>, tally?: Tally): Promise<T> {
    const known = await cache.read<T>(key);
    if (known !== undefined) return known;
    if (tally) tally.asked++;
    const answer = await ask();
    await cache.write(key, answer);
    return answer;
  }

  return {
    judge,
    facts: () => remember(keyOf("facts"), () => judge.facts()),
    countTokens: (text) => remember(keyOf("count", text), () => judge.countTokens(text)),
    promptTokens: (question) => remember(questionKey("length", question), () => judge.promptTokens(question)),
    hasRanking: (question, options) => cache.has(rankKey(question, options)),
    rank: (question, options, tally) =>
      remember(rankKey(question, options), () => judge.rank(question, options), tally),
    hasMove: (question, options) => cache.has(moveKey(question, options)),
    move: (question, options, tally) =>
      remember(moveKey(question, options), () => judge.move(question, options), tally),
  };
}
