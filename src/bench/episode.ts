// Trials in which the model writes calls: one that is only compared, or an episode whose calls are run.

import { maskSecrets } from "../base/secrets.js";
import { createBridge } from "../bridge/bridge.js";
import { resultText } from "../catalog/results.js";
import { findSchemaFault } from "../catalog/validate.js";
import type { Exchange, Question, WrittenCall } from "../judges/judge.js";
import { askForMove, MAX_ARGUMENT_TOKENS, PLACEHOLDER } from "../judges/judge.js";
import { nameMatcher } from "../surface/filter.js";
import type { SurfaceTool } from "../surface/reword.js";
import { normaliseItem, readItems } from "./items.js";
import { type Bench, type Job, moveOptions, rankOptions } from "./job.js";
import type { Episode, EpisodeCall } from "./results.js";

const SHORTEST_RESULT_CHARS = 100;

/** A model that is being measured may call only what is marked read-only, or what the suite allows by name. */
export function mayCall({ definition, originalName }: SurfaceTool, allow: readonly string[]): boolean {
  return definition.annotations?.readOnlyHint === true || nameMatcher(allow)(originalName);
}

/** A written call as the transcript shows it, before anything is run. */
export async function describeCall({ block }: Job, call: WrittenCall): Promise<EpisodeCall> {
  const tool = block.tools.find(({ definition }) => definition.name === call.name);
  const valid =
    tool !== undefined &&
    call.arguments !== undefined &&
    // A schema that cannot be compiled is the server's to judge.
    !(await findSchemaFault(tool.definition.inputSchema, structuredClone(call.arguments)).catch(() => undefined));
  const written = {
    tool: tool?.originalName ?? call.name,
    arguments: call.arguments,
    argumentsText: call.argumentsText,
  };
  return { ...written, valid, outcome: "unrun", result: "", resultChars: 0, items: [] };
}

/** Runs a call through the bridge if it may be run. `result` is the whole text. */
async function makeCall(bench: Bench, job: Job, written: WrittenCall, step: number): Promise<EpisodeCall> {
  const { settings, signal } = bench;
  const { set, order, surface } = job.block;
  const call = await describeCall(job, written);
  const refuse = (result: string): EpisodeCall => ({ ...call, outcome: "refused", result, resultChars: result.length });

  const tool = surface?.tools().find(({ definition }) => definition.name === written.name);
  if (!surface || !tool || !mayCall(tool, settings.allow))
    return refuse(`"${written.name}" may not be called here. Use another tool.`);
  if (!written.arguments) return refuse("The arguments were not a whole JSON object.");

  const bridge = createBridge(surface, { model: bench.judge.name });
  const correlation = { leg: `${set}:${job.testCase.id}:${order}`, phase: `step-${step + 1}` };
  const { outcome, result } = await bridge.call(written.name, written.arguments, { signal, correlation });
  const text = resultText(result);
  const items = readItems(call.tool, result, settings.items).map((item) => normaliseItem(item, settings.folders));
  return { ...call, outcome, result: text, resultChars: text.length, items: [...new Set(items)] };
}

const startOf = (text: string, length: number): string => text.slice(0, length);

/** `keep` gives the text that stands for the first `length` characters. */
function cutResult(result: string, chars: number, keep = startOf): string {
  if (result.length <= chars) return keep(result, result.length);
  // Half of a surrogate pair is not kept.
  const { length } = result.slice(0, chars).replace(/[\ud800-\udbff]$/, "");
  return `${keep(result, length)}\n[${result.length - length} more characters are not shown]`;
}

/** The question with earlier results cut until it fits the model's context; nothing if even the shortest do not. */
async function fitExchanges(
  { settings, judge, facts }: Bench,
  question: Question,
  exchanges: Exchange[],
): Promise<Question | undefined> {
  if (exchanges.length === 0) return question;
  for (let chars = settings.resultChars; chars >= SHORTEST_RESULT_CHARS; chars = Math.floor(chars / 2)) {
    const shortened = exchanges.map((each) => ({ ...each, result: cutResult(each.result, chars) }));
    const cut = { ...question, exchanges: shortened };
    if (facts.contextTokens === undefined) return cut;
    if ((await judge.cost.promptTokens(cut)) + MAX_ARGUMENT_TOKENS <= facts.contextTokens) return cut;
  }
  return undefined;
}

function exchangeOf({ name, arguments: args = {}, echo }: WrittenCall, result: string): Exchange {
  return { name, arguments: args, result, echo };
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
    exchanges.push(exchangeOf(move.call, call.result));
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
    const offer = { ...question.offer, tools: question.offer.tools.filter((tool) => !before.includes(tool.name)) };
    const exchanges = [exchangeOf(move.call, PLACEHOLDER)];
    move = await askForMove(bench.judge, { ...question, offer, exchanges }, options);
  }
  const { call, promptTokens, replyTokens, cached = false } = move;
  return { calls: call ? [await describeCall(job, call)] : [], tokens: promptTokens + replyTokens, cached };
}
