import { maskSecrets } from "../../base/secrets.js";
import { askForMove, type Exchange, MAX_ARGUMENT_TOKENS, PLACEHOLDER, type Question } from "../../judges/judge.js";
import { type Bench, type Job, moveOptions, rankOptions } from "../job.js";
import type { Episode, EpisodeCall } from "../results.js";
import { describeCall, makeCall } from "./calls.js";

const SHORTEST_RESULT_CHARS = 100;

/** `show` gives the text that stands for the first `length` characters. */
function cutResult(
  result: string,
  chars: number,
  show = (text: string, length: number): string => text.slice(0, length),
): string {
  if (result.length <= chars) return show(result, result.length);
  const kept = result.slice(0, chars).replace(/[\ud800-\udbff]$/, "");
  return `${show(result, kept.length)}\n[${result.length - kept.length} more characters are not shown]`;
}

/** The question with earlier results cut until it fits the model's context; nothing if even the shortest do not. */
async function fitExchanges(
  { settings, judge, facts }: Bench,
  question: Question,
  exchanges: Exchange[],
): Promise<Question | undefined> {
  if (exchanges.length === 0) return question;
  for (let chars = settings.resultChars; chars >= SHORTEST_RESULT_CHARS; chars = Math.floor(chars / 2)) {
    const cut = {
      ...question,
      exchanges: exchanges.map((each) => ({ ...each, result: cutResult(each.result, chars) })),
    };
    if (facts.contextTokens === undefined) return cut;
    if ((await judge.cost.promptTokens(cut)) + MAX_ARGUMENT_TOKENS <= facts.contextTokens) return cut;
  }
  return undefined;
}

export type Transcript = Pick<Episode, "calls" | "tokens"> & { cached: boolean };

/** The model calls tools, reads the results and may call again. Tools are really called even when every move is cached. */
export async function playEpisode(bench: Bench, job: Job): Promise<Transcript> {
  const calls: EpisodeCall[] = [];
  const exchanges: Exchange[] = [];
  let [promptTokens, replyTokens] = [0, 0];
  let cached = true;
  for (let step = 0; step < bench.settings.steps; step++) {
    const question = await fitExchanges(bench, job.question, exchanges);
    if (!question) break;
    const move = await askForMove(bench.judge, question, moveOptions(bench, job, step));
    [promptTokens, replyTokens] = [move.promptTokens, replyTokens + move.replyTokens];
    cached &&= move.cached === true;
    if (!move.call) break;
    const call = await makeCall(bench, job, move.call, step);
    exchanges.push({
      name: move.call.name,
      arguments: call.arguments ?? {},
      result: call.result,
      echo: move.call.echo,
    });
    // The transcript goes into reports, which are shared.
    calls.push({ ...call, result: cutResult(call.result, bench.settings.resultChars, maskSecrets) });
  }
  return { calls, tokens: promptTokens + replyTokens, cached };
}

/** The model writes one call, and nothing is run. After a look around it is asked again, without such tools. */
export async function writeOneCall(bench: Bench, job: Job): Promise<Transcript> {
  const { question } = job;
  const [options, { before = [] }] = [moveOptions(bench, job, 0), rankOptions(bench, job)];
  let move = await askForMove(bench.judge, question, options);
  if (move.call && before.includes(move.call.name)) {
    const { name, arguments: args = {}, echo } = move.call;
    const offer = { ...question.offer, tools: question.offer.tools.filter((tool) => !before.includes(tool.name)) };
    const exchanges = [{ name, arguments: args, result: PLACEHOLDER, echo }];
    move = await askForMove(bench.judge, { ...question, offer, exchanges }, options);
  }
  const { call, promptTokens, replyTokens, cached = false } = move;
  return { calls: call ? [await describeCall(job, call)] : [], tokens: promptTokens + replyTokens, cached };
}
