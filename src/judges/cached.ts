import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UserError } from "../base/errors.js";
import { type Logger, silentLogger } from "../catalog/provider.js";
import { writeAtomic } from "../files/atomic.js";
import { sha256 } from "../files/json.js";
import { cacheFolder } from "../files/locations.js";
import { toJson } from "../text/escape.js";
import {
  type CallRequestOptions,
  type FullJudge,
  type Judge,
  type Move,
  type Offer,
  type Question,
  type Ranking,
  type RankOptions,
  wholeRanking,
  withDefaults,
} from "./judge.js";

/** A model's answers by the hash of all that they depend on. */
interface AnswerCache {
  has(key: string): boolean;
  read<T>(key: string): T | undefined;
  write(key: string, answer: unknown): Promise<void>;
}

/** One file an answer, written whole or not at all, so that neither a killed run nor two at once can hurt it. */
function openAnswerCache(folder: string, log: Logger): AnswerCache {
  const fileOf = (key: string): string => join(folder, "answers", "v1", key.slice(0, 2), `${key.slice(2)}.json`);
  let writable = true;
  return {
    has: (key) => existsSync(fileOf(key)),
    read(key) {
      try {
        const { answer, check } = JSON.parse(readFileSync(fileOf(key), "utf8"));
        return check === sha256(key + JSON.stringify(answer)) ? answer : undefined;
      } catch {
        // Missing or damaged: the model is asked again.
        return undefined;
      }
    },
    async write(key, answer) {
      if (!writable) return;
      const entry = toJson({ answer, check: sha256(key + JSON.stringify(answer)) });
      await writeAtomic(fileOf(key), entry).catch((error) => {
        if (writable)
          log.warn(`Answers are not being cached (${messageOf(error)}). Set TOOLTRIAL_CACHE to a writable folder.`);
        writable = false;
      });
    },
  };
}

function modelOf(answer: unknown): string | undefined {
  const { conduct, model } = Object(answer) as Partial<Ranking & Move>;
  return conduct?.model ?? model;
}

/** A judge that is asked only what the cache does not hold, its sizes included, so that a repeated run loads no model. */
export function cachedJudge(given: Judge, { log = silentLogger }: { log?: Logger } = {}): FullJudge {
  const judge = withDefaults(given);
  const { traits, cost, calls, writing } = judge;
  if (traits.fingerprint === undefined) return judge;
  const cache = openAnswerCache(cacheFolder(), log);
  const offerHashes = new WeakMap<Offer, string>();
  // The model behind an agent's name can change unannounced. We count such changes, and the count is part of each key.
  const servingKey = sha256(JSON.stringify([traits.fingerprint, "serving"]));
  let serving = cache.read<{ model?: string; changes: number }>(servingKey) ?? { changes: 0 };
  const reusedModels = new Set<string | undefined>();
  const keyOf = (...parts: unknown[]): string =>
    sha256(JSON.stringify([traits.fingerprint, ...parts, ...(serving.changes ? [serving.changes] : [])]));

  async function noteModel(model: string | undefined): Promise<void> {
    const before = serving.model;
    if (model === undefined || model === before) return;
    serving = { model, changes: serving.changes + Number(before !== undefined) };
    await cache.write(servingKey, serving);
    if (before === undefined || !reusedModels.has(before)) return;
    throw new UserError(
      `${judge.name} is now answered by ${model}, and this run has used cached answers of ${before}. ` +
        "They are dropped, so run it again. If the name stands for several models at once, add --no-cache.",
    );
  }

  function questionKey(kind: string, question: Question, ...settings: unknown[]): string {
    const { offer, messages, exchanges = [], repeat } = question;
    const offerHash = offerHashes.get(offer) ?? sha256(JSON.stringify(offer));
    offerHashes.set(offer, offerHash);
    return keyOf(kind, offerHash, messages, exchanges, ...settings, ...(repeat ? [{ repeat }] : []));
  }
  const freedomIn = ({ before, mayStop, until }: RankOptions): unknown[] =>
    before || mayStop || until ? [{ before, mayStop, until }] : [];
  // Earlier results are part of the question, so an episode is reused only while its tools return the same.
  const answerKey = (question: Question, options: RankOptions | CallRequestOptions): string =>
    "depth" in options
      ? questionKey(
          "rank",
          question,
          options.only ?? (traits.paysPerRank || options.until ? options.depth : undefined),
          ...freedomIn(options),
        )
      : questionKey("move", question, [options.mayStop, options.sampling]);

  async function readOrAsk<T>(key: string, ask: () => Promise<T>, found: (known: T) => T): Promise<T> {
    const known = cache.read<T>(key);
    if (known !== undefined) {
      reusedModels.add(modelOf(known));
      return found(known);
    }
    const answer = await ask();
    await noteModel(modelOf(answer));
    await cache.write(key, answer);
    return answer;
  }
  /** A question that is asked twice at once is paid for once, and gets the one answer that a later run will read. */
  const pending = new Map<string, Promise<unknown>>();
  async function remember<T>(key: string, ask: () => Promise<T>, found = (known: T): T => known): Promise<T> {
    while (pending.has(key)) await Promise.allSettled([pending.get(key)]);
    const answer = readOrAsk(key, ask, found).finally(() => pending.delete(key));
    pending.set(key, answer);
    return answer;
  }
  const marked = <T>(answer: T): T => ({ ...answer, cached: true });

  return {
    ...judge,
    rank(question, options) {
      // A broken answer must not be kept, or mending the judge would not mend the run.
      const ask = async (): Promise<Ranking> =>
        wholeRanking(await judge.rank(question, options), question.offer.tools.length);
      return question.fresh ? ask() : remember(answerKey(question, options), ask, marked);
    },
    facts: () => remember(keyOf("facts"), judge.facts),
    cost: {
      ...cost,
      countTokens: (text) => remember(keyOf("count", text), () => cost.countTokens(text)),
      // A first question is measured only when its answer is unknown, and then the model is loaded anyway.
      promptTokens: (question) =>
        question.exchanges?.length
          ? remember(questionKey("length", question), () => cost.promptTokens(question))
          : cost.promptTokens(question),
      knows: (question, options) => !question.fresh && cache.has(answerKey(question, options)),
    },
    // Answers are kept one by one, and a batch would go past the cache.
    batches: undefined,
    calls: calls && {
      move: (question, options) =>
        question.fresh
          ? calls.move(question, options)
          : remember(answerKey(question, options), () => calls.move(question, options), marked),
    },
    writing: writing && {
      write: (prompt, options) =>
        remember(keyOf("write", prompt, options.maxTokens, options.seed), () => writing.write(prompt, options)),
    },
  };
}
