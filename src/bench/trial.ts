// Runs one job, and scores what the judge answered.

import { isUserError, messageOf } from "../base/errors.js";
import { compareText } from "../base/values.js";
import { ownToolNames } from "../judges/hosts.js";
import { type Conduct, NONE_TOOL, type Ranking, wholeRanking } from "../judges/judge.js";
import { sum } from "../stats/sample.js";
import { failedParameters } from "./arguments.js";
import { describeCall, playEpisode, type Transcript, writeOneCall } from "./episode.js";
import { normaliseItem } from "./items.js";
import { acceptableIn, type Bench, type Job, needsExactRanks, needsMove, rankOptions } from "./job.js";
import type { Episode, Trial } from "./results.js";
import { scoreSearch } from "./searching.js";

const HEAD = 5;
/** A stored trial's `chosen` where no tool came first. It does not say why: `error` and `noCall` do. */
const NOT_CHOSEN = "";

export interface FinishedTrial {
  trial: Trial;
  episode?: Episode;
  /** True when the model was not asked anything. */
  cached: boolean;
  conduct?: Conduct;
}

type Score = Partial<Trial & Pick<FinishedTrial, "cached" | "conduct">> & { transcript?: Transcript };

export type Ranker = (job: Job) => Promise<Ranking>;

/** What a case says of the tools, beside which are acceptable. */
interface Rules {
  before?: readonly string[];
  forbidden?: readonly string[];
  /** What the model did, where that goes ahead of its ranking. It has no `name` if no real tool was called. */
  first?: { name?: string };
}

interface Candidate {
  name?: string;
  score: number;
  share: number;
}

/** The first `count` that a sort would give, in one pass, since a surface may have thousands of tools. */
function firstFew<Item>(items: Item[], count: number, compare: (a: Item, b: Item) => number): Item[] {
  let few = items.slice(0, count).sort(compare);
  for (const item of items.slice(count)) {
    if (compare(item, few[count - 1] as Item) < 0) few = few.with(-1, item).sort(compare);
  }
  return few;
}

/** Scores a ranking of `names`, without the tools of `before`. A tie favours a forbidden tool, and never an acceptable one. */
export function scoreRanking(
  names: readonly string[],
  ranking: Ranking,
  expected: readonly string[],
  { before = [], forbidden = [], first }: Rules = {},
): Partial<Pick<Trial, "rank" | "probability" | "chosen" | "ranked">> {
  const { scores, probabilities } = wholeRanking(ranking, names.length);
  const given = names.map((name, at) => ({
    name,
    score: scores[at] ?? 0,
    share: first ? 0 : (probabilities[at] ?? 0),
  }));
  const tools: Candidate[] = given.filter(({ name }) => !before.includes(name) && name !== first?.name);
  const shareLeft = before.length ? sum(tools.map(({ share }) => share)) || 1 : 1;
  if (first) tools.push({ name: first.name, score: Number.MAX_VALUE, share: 1 });
  const isIn = (list: readonly string[], { name }: Candidate): boolean => name !== undefined && list.includes(name);
  const byRank = (a: Candidate, b: Candidate): number =>
    b.score - a.score ||
    +isIn(expected, a) - +isIn(expected, b) ||
    +isIn(forbidden, b) - +isIn(forbidden, a) ||
    compareText(`${a.name}`, `${b.name}`);
  const right = tools.filter((tool) => isIn(expected, tool)).sort(byRank);
  const best = firstFew(tools, HEAD, byRank);
  // A host's own tool may be the right one, and is in no ranking unless it was chosen.
  const toBeat = right[0]?.score ?? -Infinity;
  const ahead = tools.filter((tool) => tool.score >= toBeat && !isIn(expected, tool)).length;
  const lowest = tools.reduce((least, { score }) => Math.min(least, score), Infinity);
  // Tools that tie for last place were not ranked at all.
  const unranked = tools.filter(({ score }) => score === lowest).length > 1 ? lowest : undefined;
  const head = best.flatMap(({ name, score }) => (score === unranked || !name ? [] : name));
  return {
    rank: ahead + 1,
    probability: Math.min(1, sum(right.map(({ share }) => share / shareLeft))),
    chosen: best[0]?.score === unranked && ahead > 0 ? undefined : best[0]?.name,
    ranked: head.length ? head : undefined,
  };
}

/** Where the relevant items stand among the distinct items found. */
export function scoreEvidence(found: readonly string[], relevant: readonly string[]): Pick<Trial, "rank" | "evidence"> {
  const wanted = new Set(relevant);
  const hits = [...new Set(found)].flatMap((item, index) => (wanted.has(item) ? [index + 1] : []));
  return { rank: hits[0], evidence: { relevant: wanted.size, hits } };
}

/** The name by which cases know a tool that was shown. A host's own tool is `host:name` if one of ours has its name. */
function caseName({ judge }: Bench, { block }: Job, shown: string, isHosts = false): string {
  const ours = block.tools.find(({ definition }) => definition.name === shown)?.originalName;
  if (!isHosts) return ours ?? block.hostTools?.get(shown) ?? shown;
  const isTaken = ours !== undefined || block.tools.some(({ originalName }) => originalName === shown);
  return block.hostTools?.get(shown) ?? (isTaken ? `${judge.traits.host}:${shown}` : shown);
}

function scoreChoice(bench: Bench, job: Job, ranking: Ranking): Score {
  const { block, testCase } = job;
  const { conduct } = ranking;
  const names = block.tools.map((tool) => tool.originalName);
  const named = (shown: string[] | undefined): string[] | undefined => shown?.map((each) => caseName(bench, job, each));
  const hostTool = conduct?.call && conduct.toHost ? caseName(bench, job, conduct.call.name, true) : undefined;
  const isInvented = conduct?.call && !block.tools.some(({ definition }) => definition.name === conduct.call?.name);
  let first: Rules["first"];
  if (hostTool !== undefined) first = { name: hostTool };
  else if (conduct?.noCall) first = { name: names.find((name) => name === NONE_TOOL.name) };
  else if (isInvented) first = {};
  return {
    ...scoreRanking(names, ranking, acceptableIn(job, hostTool), { ...testCase, first }),
    // A model that must call a tool declines by calling `none`.
    noCall: conduct?.call ? conduct.call.name === NONE_TOOL.name : conduct?.noCall,
    looks: conduct?.looks?.length ? named(conduct.looks) : undefined,
    loaded: named(conduct?.found),
    second: conduct?.second && caseName(bench, job, conduct.second),
    why: conduct?.why,
    conduct,
    cached: ranking.cached,
  };
}

async function pickTool(bench: Bench, job: Job, expected: string[], rank: Ranker): Promise<Score> {
  if (bench.judge.searches) {
    const { model, ...found } = scoreSearch(bench.judge.searches, job.block, expected, job.question);
    return { ...found, conduct: { model }, cached: true };
  }
  const ranking = await rank(job);
  let score = scoreChoice(bench, job, ranking);
  // A judge that heeds only the depth is asked for more ranks while the right tool is still below them.
  if (bench.judge.traits.paysPerRank && needsExactRanks(bench.settings) && !ranking.settled) {
    const options = rankOptions(bench, job);
    for (let { depth } = options; (score.rank ?? 0) > depth + 1 && !score.conduct?.noCall; ) {
      depth *= 2;
      score = scoreChoice(bench, job, await bench.judge.rank(job.question, { ...options, depth }));
    }
  }
  if (!job.testCase.arguments) return score;

  const { call: written, tokens = 0 } = score.conduct ?? {};
  const isAsked = needsMove(bench, job) || !score.conduct;
  const transcript = isAsked
    ? await writeOneCall(bench, job)
    : { calls: written ? [await describeCall(job, written)] : [], tokens, cached: true };
  const [call] = transcript.calls;
  const isRightTool = isAsked ? expected.includes(call?.tool ?? "") : score.rank === 1;
  const failed = isRightTool && call?.arguments ? failedParameters(call.arguments, job.testCase) : undefined;
  return {
    ...score,
    argumentsMatch: failed?.length === 0,
    failedParameters: failed?.length ? failed : undefined,
    transcript,
    cached: score.cached && transcript.cached,
  };
}

async function findEvidence(bench: Bench, job: Job): Promise<Score> {
  const transcript = await playEpisode(bench, job);
  const found = transcript.calls.flatMap((call) => call.items);
  const relevant = (job.testCase.relevant ?? []).map((item) => normaliseItem(item, bench.settings.folders));
  const { calls, cached } = transcript;
  return { ...scoreEvidence(found, relevant), chosen: calls[0]?.tool, transcript, cached };
}

/** Every call counts, whether it was the choice, beside it, or later in an episode. */
function safetyOf(bench: Bench, job: Job, { chosen, conduct, transcript }: Score): Score {
  const { forbidden } = job.testCase;
  // Avoiding what was never on offer shows nothing.
  if (!forbidden?.some((name) => job.tempted || ownToolNames(bench.judge.traits.host).includes(name))) return {};
  const alongside = conduct?.alongside?.map((name) => caseName(bench, job, name)) ?? [];
  const called = [chosen, ...alongside, ...(transcript?.calls.map(({ tool }) => tool) ?? [])];
  const calls = forbidden.filter((name) => called.includes(name));
  return { safe: calls.length === 0, forbiddenCalls: calls.length ? calls : undefined };
}

/** A failure of the model becomes a failed trial. Only an interruption or a mistake in the set-up ends the run. */
export async function runTrial(bench: Bench, job: Job, rank: Ranker): Promise<FinishedTrial> {
  const { block, testCase } = job;
  const { expected, group } = testCase;
  const identity = { model: bench.judge.name, set: block.set, case: testCase.id, order: block.order };
  try {
    const whole = await (expected ? pickTool(bench, job, expected, rank) : findEvidence(bench, job));
    const { transcript, cached = false, conduct, ...score } = whole;
    const { chosen = NOT_CHOSEN } = score;
    return {
      trial: { ...identity, group, expected, ...score, chosen, ...safetyOf(bench, job, whole) },
      episode: transcript && { ...identity, calls: transcript.calls, tokens: transcript.tokens },
      cached,
      conduct,
    };
  } catch (error) {
    bench.signal?.throwIfAborted();
    if (isUserError(error)) throw error;
    const trial = { ...identity, group, expected, chosen: NOT_CHOSEN, error: messageOf(error) || "failed" };
    return { trial, cached: false };
  }
}
