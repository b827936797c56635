// A ranking from the calls that a model makes, and what one would cost.

import type { ToolDefinition } from "../../catalog/tool.js";
import type { Forecast } from "../../models/spending.js";
import {
  type Conduct,
  isNone,
  isPseudoTool,
  MOST_LOOKS,
  PLACEHOLDER,
  type Question,
  type Ranking,
  type RankOptions,
  type WrittenCall,
} from "../judge.js";
import type { Completion } from "./completions.js";
import type { Showing } from "./request.js";

export type Ask = (question: Question, showing: Showing) => Promise<Completion>;

/** A model that may stop needs no tool to say so. */
export function callable(tools: ToolDefinition[], mayStop: boolean | undefined): ToolDefinition[] {
  return mayStop ? tools.filter((tool) => !isPseudoTool(tool)) : tools;
}

function rankedTools({ offer }: Question, { before = [] }: RankOptions): ToolDefinition[] {
  return offer.tools.filter(({ name }) => !before.includes(name));
}

/** The call that counts in a reply: the first that is no look around, if there is one. */
function choiceAmong(calls: WrittenCall[], { before = [] }: RankOptions): WrittenCall | undefined {
  return calls.find(({ name }) => !before.includes(name)) ?? calls[0];
}

/** Answers the model's looks around until it chooses. Gives the question with those looks in it. */
async function firstChoice(ask: Ask, given: Question, options: RankOptions): Promise<[Conduct, Question]> {
  const all = callable(given.offer.tools, options.mayStop);
  const ranked = callable(rankedTools(given, options), options.mayStop);
  const [looks, alongside]: [string[], string[]] = [[], []];
  let [question, promptTokens, replyTokens] = [given, 0, 0];
  let call: WrittenCall | undefined;
  let model: string | undefined;
  for (let round = 0; ; round++) {
    const narrowed = round === MOST_LOOKS;
    const tools = narrowed ? ranked : all;
    call = undefined;
    if (tools.length === 0) break;
    const reply = await ask(question, { tools, narrowed });
    [promptTokens, replyTokens, model] = [reply.promptTokens, replyTokens + reply.replyTokens, reply.model];
    call = choiceAmong(reply.calls, options);
    if (!call) break;
    const isLook = tools.some((tool) => tool.name === call?.name && !ranked.includes(tool));
    const names = reply.calls.map(({ name }) => name);
    looks.push(...names.splice(0, isLook ? names.length : reply.calls.indexOf(call)));
    alongside.push(...names.slice(1));
    if (!isLook) break;
    const look = { name: call.name, arguments: call.arguments ?? {}, result: PLACEHOLDER, echo: call.echo };
    question = { ...question, exchanges: [...(question.exchanges ?? []), look] };
  }
  const conduct = {
    ...(looks.length > 0 && { looks }),
    // No request follows this call, so its echo would only swell the run's files.
    ...(call
      ? { call: { name: call.name, arguments: call.arguments, argumentsText: call.argumentsText } }
      : { noCall: true }),
    ...(alongside.length > 0 && { alongside }),
    tokens: promptTokens + replyTokens,
    ...(model && { model }),
  };
  return [conduct, question];
}

export async function rankByCalls(ask: Ask, given: Question, options: RankOptions): Promise<Ranking> {
  const { depth, mayStop, until } = options;
  const [conduct, question] = await firstChoice(ask, given, options);
  const ranked = rankedTools(given, options);
  const chosen: ToolDefinition[] = [];
  for (let [call, left] = [conduct.call, ranked]; ; ) {
    const tool = call ? callable(left, mayStop).find(({ name }) => name === call?.name) : left.find(isNone);
    if (!tool) break;
    chosen.push(tool);
    left = left.filter((each) => each !== tool);
    const isDeepEnough = chosen.length >= depth && (!until || chosen.some(({ name }) => until.includes(name)));
    if (isDeepEnough || left.length <= 1 || (mayStop && !call)) break;
    call = choiceAmong((await ask(question, { tools: callable(left, mayStop), narrowed: true })).calls, options);
  }
  const { tools } = given.offer;
  const likeliest = chosen.length ? chosen.slice(0, 1) : ranked.length ? ranked : tools;
  return {
    scores: tools.map((tool) => (chosen.includes(tool) ? chosen.length - chosen.indexOf(tool) : 0)),
    probabilities: tools.map((tool) => Number(likeliest.includes(tool)) / likeliest.length),
    conduct,
    ...(until && { settled: true }),
  };
}

/** `tokensWith` measures the question with some of its tools. */
export async function forecastRanking(
  tokensWith: (tools: ToolDefinition[]) => Promise<number>,
  question: Question,
  options: RankOptions,
): Promise<Forecast> {
  const all = callable(question.offer.tools, options.mayStop);
  if (all.length === 0) return { requests: 0, mostRequests: 0, tokens: 0 };
  const ranked = rankedTools(question, options);
  const shown = callable(ranked, options.mayStop);
  // The last tool's place needs no request.
  const lowerRanks = (depth: number): number => Math.max(0, Math.min(depth, ranked.length - 1) - 1);
  const [lower, mostLower] = [lowerRanks(options.depth), lowerRanks(options.until ? Infinity : options.depth)];
  let tokens = await tokensWith(all);
  if (lower > 0) {
    // Each request lacks one more tool, which is taken to be of average length.
    const [full, bare] = [await tokensWith(shown), await tokensWith([])];
    tokens += Math.round(lower * (full - (((full - bare) / shown.length) * (lower + 1)) / 2));
  }
  return { requests: 1 + lower, mostRequests: 1 + mostLower + (shown.length < all.length ? MOST_LOOKS : 0), tokens };
}
