import type { Exchange } from "../../models/judge.js";
import type { Tally } from "../cached-judge.js";
import { type Bench, type Job, moveOptions } from "../job.js";
import type { Episode, EpisodeCall } from "../run.js";
import { describeCall, makeCall } from "./calls.js";
import { cutResult, fitExchanges } from "./fit.js";

export type Transcript = Pick<Episode, "calls" | "tokens">;

/** The model calls tools, reads the results and may call again. Tools are really called even when every move is cached. */
export async function playEpisode(bench: Bench, job: Job, tally: Tally): Promise<Transcript> {
  const calls: EpisodeCall[] = [];
  const exchanges: Exchange[] = [];
  let [promptTokens, replyTokens] = [0, 0];
  for (let step = 0; step < bench.suite.steps; step++) {
    const question = await fitExchanges(bench, job.question, exchanges);
    if (!question) break;
    const move = await bench.model.move(question, moveOptions(bench, job, step), tally);
    [promptTokens, replyTokens] = [move.promptTokens, replyTokens + move.replyTokens];
    if (!move.call) break;
    const call = await makeCall(bench, job, move.call, step);
    exchanges.push({ name: move.call.name, arguments: call.arguments ?? {}, result: call.result });
    calls.push({ ...call, result: cutResult(call.result, bench.suite.resultChars) });
  }
  return { calls, tokens: promptTokens + replyTokens };
}

/** The model writes one call, and nothing is run. */
export async function writeOneCall(bench: Bench, job: Job, tally: Tally): Promise<Transcript> {
  const { call, promptTokens, replyTokens } = await bench.model.move(job.question, moveOptions(bench, job, 0), tally);
  return { calls: call ? [await describeCall(job, call)] : [], tokens: promptTokens + replyTokens };
}
