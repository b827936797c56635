import { isUserError, messageOf } from "../base/errors.js";
import { pace } from "../base/pace.js";
import { compareText } from "../base/values.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { evenWindows } from "../models/embeddings/windows.js";
import { lookAlikeGroups } from "../retrieval/look-alikes.js";
import { mean, sum } from "../stats/sample.js";
import { bestFirst } from "./bm25.js";
import {
  askForMove,
  type CallRequestOptions,
  type FullJudge,
  freeWork,
  isNone,
  MAX_ARGUMENT_TOKENS,
  type Move,
  type Offer,
  type Question,
  type RankAllOptions,
  type Ranking,
  type RankOptions,
} from "./judge.js";
import { asRanking } from "./search.js";

// These constants were chosen on the data that docs/measurements.md names.

/** What the model answers to these is its liking for a name, whatever is asked. */
const EMPTY_REQUESTS = ["N/A", "Can you do that for me?", "Help me with this task."];
/** What one unit of log-probability adds to a score of `search`. */
const MODEL_WEIGHT = 0.06;
/** The model decides among the best few of `search`, leaving out those too far behind to catch up. */
const CONTENDERS = { most: 5, within: 0.3 };
/** A longer list is read in pages, since each request is slower for every tool that it follows. */
const LONGEST_WHOLE = 24;
const PAGE_TOOLS = 16;

/** One question on its way to a ranking. */
interface Contest {
  question: Question;
  searched: Ranking;
  /** Empty when `search` has settled it. */
  contenders: string[];
  /** By tool: how much likelier the model finds it for this request than for an empty one, as a logarithm. */
  evidence: Map<string, number>;
  cached: boolean[];
  error?: Error;
}

function contendersOf(offer: Offer, { scores }: Ranking): string[] {
  const scoreOf = (tool: ToolDefinition): number => scores[offer.tools.indexOf(tool)] ?? 0;
  const ranked = bestFirst(offer, scores);
  const [best] = ranked;
  // Small models take any request for a tool's, so whether nothing fits is left to search.
  if (!best || isNone(best)) return [];
  const close = ranked
    .filter((tool) => !isNone(tool))
    .slice(0, CONTENDERS.most)
    .filter((tool) => scoreOf(best) - scoreOf(tool) < CONTENDERS.within);
  return close.length > 1 ? close.map(({ name }) => name) : [];
}

/** Pages go by names alone, so that a new description moves no tool, and spoils only its own page's answers. */
function pagesOf(names: string[]): string[][] {
  if (names.length <= LONGEST_WHOLE) return [names];
  return lookAlikeGroups(new Map(names.map((name) => [name, name])), PAGE_TOOLS);
}

/** A page in the offer's order, and reversed. */
function bothWays(offer: Offer, page: string[]): Offer[] {
  const tools = offer.tools.filter(({ name }) => page.includes(name));
  return [tools, tools.toReversed()].map((each) => ({ ...offer, tools: each }));
}

const emptyQuestions = (offer: Offer): Question[] =>
  EMPTY_REQUESTS.map((content) => ({ offer, messages: [{ role: "user", content }] }));

/** The question with only the first `count` of the ranked tools, in the offer's order. */
function narrow(question: Question, ranked: ToolDefinition[], count: number): Question {
  const { offer } = question;
  const kept = new Set(ranked.slice(0, count));
  return { ...question, offer: { ...offer, tools: offer.tools.filter((tool) => kept.has(tool)) } };
}

const concernedWith = (page: string[], contests: Contest[]): Contest[] =>
  page.length < 2 ? [] : contests.filter(({ contenders }) => contenders.some((name) => page.includes(name)));

/** Adds the model's evidence to the scores of `search`. Tools that were no contenders get the least, so none overtakes one. */
function conclude({ question, searched, contenders, evidence, cached, error }: Contest): Ranking | Error {
  if (error) return error;
  if (contenders.length === 0) return searched;
  const least = Math.min(...contenders.map((name) => evidence.get(name) ?? 0));
  const scores = question.offer.tools.map(
    ({ name }, at) =>
      (searched.scores[at] ?? 0) + MODEL_WEIGHT * (contenders.includes(name) ? (evidence.get(name) ?? 0) : least),
  );
  return { ...asRanking(scores), cached: cached.length > 0 && cached.every(Boolean) };
}

/** `search`, with a language model whose liking for a name or a position is taken out. It closes both. */
export function blendJudge(name: string, search: FullJudge, model: FullJudge): FullJudge {
  let lastPages: { key: string; pages: string[][] } | undefined;

  async function prepare(
    questions: Question[],
    signal?: AbortSignal,
  ): Promise<{ contests: Contest[]; pages: string[][] }> {
    // The runner's own reading ahead would come too late for `work`, which plans the control.
    await search.ahead?.read(questions, { signal });
    const contests: Contest[] = [];
    const breathe = pace(signal);
    for (const question of questions) {
      // Remembered answers never wait, and Ctrl-C must still get through.
      await breathe();
      const searched = await search.rank(question, { depth: CONTENDERS.most, signal });
      const contenders = contendersOf(question.offer, searched);
      contests.push({ question, searched, contenders, evidence: new Map(), cached: [] });
    }
    const tools = questions[0]?.offer.tools ?? [];
    const names = tools.flatMap((tool) => (isNone(tool) ? [] : tool.name)).sort(compareText);
    const key = JSON.stringify(names);
    if (lastPages?.key !== key) lastPages = { key, pages: pagesOf(names) };
    return { contests, pages: lastPages.pages };
  }

  async function fits(question: Question, spare = 0): Promise<boolean> {
    const { contextTokens = Infinity } = await model.facts();
    return (await model.cost.promptTokens(question)) + spare <= contextTokens;
  }

  async function allFit(questions: Question[], options: RankOptions): Promise<boolean> {
    for (const question of questions) {
      // Measuring loads the model, which a run from the cache never needs.
      if (!model.cost.knows(question, options) && !(await fits(question))) return false;
    }
    return true;
  }

  /** Adds one page's evidence to each contest. Those for which the page is too long get it in halves. */
  async function readPage(
    offer: Offer,
    page: string[],
    contests: Contest[],
    onAnswer: () => void,
    signal?: AbortSignal,
  ): Promise<void> {
    if (contests.length === 0) return;
    const offers = bothWays(offer, page);
    const options = { depth: page.length, signal };
    const optionsFor = ({ contenders }: Contest): RankOptions => ({
      ...options,
      only: page.filter((tool) => contenders.includes(tool)),
    });
    const fitting = new Set<Contest>();
    for (const contest of (await allFit(offers.flatMap(emptyQuestions), options)) ? contests : []) {
      signal?.throwIfAborted();
      const questions = offers.map((each) => ({ ...contest.question, offer: each }));
      if (await allFit(questions, optionsFor(contest))) fitting.add(contest);
    }
    for (const each of fitting.size ? offers : []) {
      const likings: number[][] = [];
      for (const question of emptyQuestions(each)) likings.push((await model.rank(question, options)).scores);
      for (const contest of fitting) {
        const { question, evidence, cached } = contest;
        const answer = await model.rank({ ...question, offer: each }, optionsFor(contest)).catch((cause) => {
          if (signal?.aborted || isUserError(cause)) throw cause;
          contest.error = new Error(messageOf(cause), { cause });
        });
        if (!answer) continue;
        for (const [at, { name: tool }] of each.tools.entries()) {
          const gain = (answer.scores[at] ?? 0) - mean(likings.map((scores) => scores[at] ?? 0));
          evidence.set(tool, (evidence.get(tool) ?? 0) + gain / offers.length);
        }
        cached.push(answer.cached === true);
        onAnswer();
      }
    }
    const left = contests.filter((contest) => !fitting.has(contest));
    if (page.length === 2) {
      const message = `The request with the tools ${page.join(" and ")} is too long for ${model.name}. Shorten one of them.`;
      for (const contest of left) contest.error = new Error(message);
    }
    for (const half of evenWindows(page, Math.ceil(page.length / 2))) {
      await readPage(offer, half, concernedWith(half, left), onAnswer, signal);
    }
  }

  /** Goes page by page, since the model keeps only the last list that it read. */
  async function rankAll(questions: Question[], { signal, onProgress }: RankAllOptions): Promise<(Ranking | Error)[]> {
    const offer = questions[0]?.offer;
    if (!offer) return [];
    const { contests, pages } = await prepare(questions, signal);
    const due = 2 * sum(pages.map((page) => concernedWith(page, contests).length));
    let answered = 0;
    const onAnswer = (): void => onProgress?.(Math.min(1, ++answered / due));
    for (const page of pages) await readPage(offer, page, concernedWith(page, contests), onAnswer, signal);
    return contests.map(conclude);
  }

  const searchedTools = async (question: Question, signal?: AbortSignal): Promise<ToolDefinition[]> =>
    bestFirst(question.offer, (await search.rank(question, { depth: question.offer.tools.length, signal })).scores);

  async function work(questions: Question[], signal?: AbortSignal): Promise<number> {
    const { contests, pages } = await prepare(questions, signal);
    let tokens = 0;
    for (const page of pages) {
      const asked = concernedWith(page, contests).map(({ question }) => question);
      for (const offer of asked[0] ? bothWays(asked[0].offer, page) : []) {
        tokens += await freeWork(model, [
          ...emptyQuestions(offer),
          ...asked.map((question) => ({ ...question, offer })),
        ]);
      }
    }
    return tokens;
  }

  /** The model writes the call alone, and is shown as many tools as fit. */
  async function move(question: Question, options: CallRequestOptions): Promise<Move> {
    const ranked = await searchedTools(question, options.signal);
    for (let count = ranked.length; ; count = Math.max(CONTENDERS.most, count >> 1)) {
      const narrowed = narrow(question, ranked, count);
      if (
        count <= CONTENDERS.most ||
        model.cost.knows(narrowed, options) ||
        (await fits(narrowed, MAX_ARGUMENT_TOKENS))
      )
        return askForMove(model, narrowed, options);
    }
  }

  return {
    name,
    async rank(question, options) {
      const [answer] = await rankAll([question], options);
      if (answer instanceof Error) throw answer;
      return answer as Ranking;
    },
    kind: "local",
    facts: async () => ({ ...(await model.facts()), defaultView: "compact", ranksInParts: true }),
    // It has no fingerprint, since the model's answers are cached page by page.
    traits: {
      method:
        `Search by words and meaning finds the likely tools, and ${model.name} weighs them. Each trial adds an order to ` +
        "its reverse, and takes away the model's answer to empty requests.",
      concurrency: 1,
      fileHash: model.traits.fileHash,
      pairsOrders: true,
    },
    cost: {
      ...model.cost,
      price: "free",
      work,
      promptTokens: async (question) =>
        model.cost.promptTokens(narrow(question, await searchedTools(question), CONTENDERS.most)),
      knows: () => false,
    },
    batches: { rankAll },
    calls: { move },
    writing: model.writing,
    close: async () => void (await Promise.all([search.close(), model.close()])),
  };
}
