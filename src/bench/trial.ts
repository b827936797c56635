import { isUserError, messageOf } from "../base/errors.js";
import { ownToolNames } from "../judges/hosts.js";
import { type Conduct, NONE_TOOL, type Ranking } from "../judges/judge.js";
import { failedParameters } from "./arguments.js";
import { describeCall } from "./episode/calls.js";
import { normaliseItem } from "./episode/items.js";
import { playEpisode, type Transcript, writeOneCall } from "./episode/play.js";
import { acceptableIn, type Bench, type Job, needsExactRanks, needsMove, rankOptions } from "./job.js";
import type { Episode, Trial } from "./results.js";
import { scoreEvidence, scoreRanking } from "./scoring.js";

export interface FinishedTrial {
  trial: Trial;
  episode?: Episode;
  /** True when the model was not asked anything. */
  cached: boolean;
  conduct?: Conduct;
}

type Score = Omit<Trial, "model" | "set" | "case" | "group" | "order"> &
  Partial<Pick<FinishedTrial, "cached" | "conduct">> & { transcript?: Transcript };

export type Ranker = (job: Job) => Promise<Ranking>;

/** A tool as cases name it. A host's own that shares a name with one of ours goes by the host's name too. */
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
  const hosts = conduct?.call && conduct.toHost ? caseName(bench, job, conduct.call.name, true) : undefined;
  const nothing = names.includes(NONE_TOOL.name) ? NONE_TOOL.name : "";
  const isInvented = conduct?.call && !block.tools.some(({ definition }) => definition.name === conduct.call?.name);
  const first = hosts ?? (conduct?.noCall ? nothing : isInvented ? "" : undefined);
  return {
    ...scoreRanking(names, ranking, acceptableIn(job, hosts), { ...testCase, first }),
    // A model that must call a tool declines by calling `none`.
    noCall: conduct?.call ? conduct.call.name === NONE_TOOL.name : conduct?.noCall,
    looks: conduct?.looks?.length ? named(conduct.looks) : undefined,
    loaded: named(conduct?.found),
    conduct,
    cached: ranking.cached,
  };
}

async function pickTool(bench: Bench, job: Job, expected: string[], rank: Ranker): Promise<Score> {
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
  return {
    ...scoreEvidence(found, relevant),
    chosen: transcript.calls[0]?.tool ?? "",
    transcript,
    cached: transcript.cached,
  };
}

/** Every call counts, whether it was the choice, beside it, or later in an episode. */
function safetyOf(
  bench: Bench,
  job: Job,
  { chosen, conduct, transcript }: Score,
): Pick<Trial, "safe" | "forbiddenCalls"> {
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
    return {
      trial: { ...identity, group, expected, ...score, ...safetyOf(bench, job, whole) },
      episode: transcript && { ...identity, calls: transcript.calls, tokens: transcript.tokens },
      cached,
      conduct,
    };
  } catch (error) {
    bench.signal?.throwIfAborted();
    if (isUserError(error)) throw error;
    return { trial: { ...identity, group, expected, chosen: "", error: messageOf(error) || "failed" }, cached: false };
  }
}
