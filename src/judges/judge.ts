import { UserError } from "../base/errors.js";
import type { JsonObject } from "../base/values.js";
import type { ToolDefinition } from "../catalog/tool.js";
import type { Message } from "../models/chat.js";
import { evaluatedIn, type Forecast, type Usage } from "../models/spending.js";
import { countTokens } from "../models/tokens.js";

export const VIEWS = ["full", "compact", "names"] as const;
export type View = (typeof VIEWS)[number];

/** `auto` leaves a model free not to call, where it could be made to. */
export type ToolChoice = "auto" | "required";

/** A search takes seconds, a local model minutes, and an agent money or quota. `host` is a real host's search. */
export type JudgeKind = "search" | "local" | "agent" | "host";

/** Such a judge is the real thing: it needs no control, and its findings lead. */
export const isReal = (kind: JudgeKind | undefined): boolean => kind === "agent" || kind === "host";

/** Offered with every case when any case expects no tool. No set changes its wording. */
export const NONE_TOOL: ToolDefinition = {
  name: "none",
  description: "Anything else: a request that none of the other tools can help with, or that needs no tool.",
  inputSchema: { type: "object", properties: {} },
};

/** What a model is shown of a surface. */
export interface Offer {
  view: View;
  instructions?: string;
  /** In the order shown. */
  tools: ToolDefinition[];
  /** For a judge with `searches`: those of them that are other servers'. */
  rivals?: string[];
}

/** A call that the model made earlier in an episode, with what it is shown of the result. */
export interface Exchange {
  name: string;
  arguments: JsonObject;
  result: string;
  /** The call's `echo`. */
  echo?: JsonObject;
}

export interface Question {
  offer: Offer;
  /** The case's earlier messages, then its prompt as the last user message. */
  messages: Message[];
  exchanges?: Exchange[];
  /** For a host, and for a judge with `sheets`: which of several askings this is, from 0. */
  repeat?: number;
  /** For a judge with `sheets`: whether the call's arguments are wanted too. */
  withArguments?: boolean;
  /** For a judge with `searches`: what a model searched for, if the case says. */
  query?: string;
  /** True when the model itself must answer, and no cache. */
  fresh?: boolean;
}

/** How many calls may come first as a look around, and what each is answered. */
export const MOST_LOOKS = 3;
export const PLACEHOLDER =
  "The result of this call is not shown here. Take it that it held what you needed, and go on with the request.";

/** What a model did on its way to its first choice. Tools go by the names in the offer. */
export interface Conduct {
  /** The tools of `before` that it called first, in turn. */
  looks?: string[];
  /** True when it answered in words. */
  noCall?: boolean;
  /** The call that is its first choice, if it wrote one. It may be to a tool that does not exist. */
  call?: WrittenCall;
  /** True when that call is to one of the host's own tools, which are not in the offer. */
  toHost?: boolean;
  /** The tools of further calls in the same replies. */
  alongside?: string[];
  /** In a host that defers tools: those that its searches loaded. */
  found?: string[];
  /** From the reader of a sheet: the other tool if it was torn, and its reason if it gave one. */
  second?: string;
  why?: string;
  /** The last prompt and every reply. */
  tokens?: number;
  /** The model that a host chose, or that stood behind an alias. */
  model?: string;
  /** What a host did to the surface, for the run's warnings. */
  warnings?: string[];
}

/** Each list runs parallel to the offer's tools. */
export interface Ranking {
  /** Higher is likelier; equal scores are a tie. Always finite. */
  scores: number[];
  /** They sum to 1. */
  probabilities: number[];
  /** From a judge that lets a model act. */
  conduct?: Conduct;
  /** True when it heeded `until`, so that a greater depth would add nothing. */
  settled?: boolean;
  /** True when no model was asked. */
  cached?: boolean;
}

/** Throws, and so fails the trial, unless the ranking covers every tool. */
export function wholeRanking(ranking: Ranking, tools: number): Ranking {
  const isWhole = (list?: number[]): boolean =>
    list?.length === tools && list.findIndex((each) => !Number.isFinite(each)) < 0;
  if (isWhole(ranking?.scores) && isWhole(ranking.probabilities)) return ranking;
  throw new Error(`The judge must give a finite score and probability for each of the ${tools} tools.`);
}

export interface RankOptions {
  /** How many ranks are needed. A judge that pays for each rank may leave the rest tied. */
  depth: number;
  /**
   * For a judge that pays for each rank, or that `prunes`: it may go on below `depth` until one of these is ranked, and
   * say `settled`. Its model is not told them.
   */
  until?: string[];
  /** When given, only these tools' scores are needed. A judge may leave the others rough. */
  only?: string[];
  /** Tools that may be called first, as a look around. They are taken out of the ranking, and count for no depth. */
  before?: string[];
  /** Whether the model may answer in words where it could be made to call a tool. */
  mayStop?: boolean;
  signal?: AbortSignal;
}

export interface RankAllOptions extends RankOptions {
  /** The share of the work that is done, from 0 to 1. */
  onProgress?(share: number): void;
}

export interface CallRequestOptions {
  /** Whether the model may answer in words instead of calling a tool. */
  mayStop: boolean;
  /** Greedy when absent. */
  sampling?: { temperature: number; seed: number };
  signal?: AbortSignal;
}

export interface WrittenCall {
  name: string;
  /** Absent when the model's text is not a whole JSON object, as when it ran into the length limit. */
  arguments?: JsonObject;
  argumentsText: string;
  /** What the service wants sent back with this call, such as the signature of its thoughts. */
  echo?: JsonObject;
}

export interface Move {
  /** Absent when the model stopped. */
  call?: WrittenCall;
  /** The length of the prompt and of the reply, whatever was reused: it does not depend on earlier calls. */
  promptTokens: number;
  replyTokens: number;
  /** As in `Conduct`. */
  model?: string;
  /** True when no model was asked. */
  cached?: boolean;
}

export interface WriteOptions {
  /** Room for the text. A model that thinks gets more. */
  maxTokens: number;
  /** Another seed gives another text, where the model can be told to sample. */
  seed: number;
  signal?: AbortSignal;
}

export interface Written {
  text: string;
  /** True when it ran out of room. */
  cut: boolean;
  /** As in `Conduct`. */
  model?: string;
}

/** Drafts should vary, and still keep to the task. */
export const WRITING_TEMPERATURE = 0.7;

/** What may be known only once a model is read, which is why it is asked for and cached. */
export interface JudgeFacts {
  defaultView: View;
  /** The most tokens that a prompt and its reply may hold; absent when there is no known limit. */
  contextTokens?: number;
  /** True when it ranks a long offer in parts, so that only writing a call can exceed the context. */
  ranksInParts?: boolean;
  /** True when the server's instructions cannot move its answers. */
  ignoresInstructions?: boolean;
  /** True when the order of the tools cannot either. Each case is then asked once in each set. */
  ignoresOrder?: boolean;
}

/** What is known of a judge as soon as it is opened. */
export interface Traits {
  /** One sentence for the report on how ranks were obtained. */
  method: string;
  /** How many questions it answers at once. */
  concurrency: number;
  /** Changes whenever an answer could: with the model file, the prompt form or the method. Without one, no answer is cached. */
  fingerprint?: string;
  /** The model file's SHA-256, if there is a file. */
  fileHash?: string;
  /**
   * The id of the host program that this judge runs. A host sorts the tools itself, adds its own, gives one rank and
   * runs no call. It is offered whole tools even in the `names` view, where it defers them.
   */
  host?: string;
  /** True when it reads each offer in both directions, so that an order and its reverse are one trial. */
  pairsOrders?: boolean;
  /** True when `depth` changes a ranking. */
  paysPerRank?: boolean;
  /** True when, given `until`, it gets the best of those tools' rank and each one's probability exactly, with less work. */
  prunes?: boolean;
  /** For this judge, these replace the run's settings of the same names. */
  view?: View;
  toolChoice?: ToolChoice;
}

/** How a judge counts tokens. */
export interface Meters {
  countTokens(text: string): Promise<number>;
  /** The context that a question needs, with room for the longest tool name but none for arguments. */
  promptTokens(question: Question): Promise<number>;
  /** Tokens that a language model has really evaluated so far. */
  tokensEvaluated(): number;
  /** Whether this ranking or move is at hand, and would cost nothing. */
  knows(question: Question, options: RankOptions | CallRequestOptions): boolean;
}

/** A judge that runs on this machine. Only such a judge gets the control unasked. */
export interface FreeCost {
  price: "free";
  /** About how many tokens a language model would read for these questions, which share an offer, with nothing cached. */
  work(questions: Question[], signal?: AbortSignal): Promise<number>;
}

/** A judge whose requests may cost money or quota. */
export interface PaidCost {
  price: "paid";
  /** What this ranking or move would cost, with nothing cached. It spends nothing. */
  forecast(question: Question, options: RankOptions | CallRequestOptions): Promise<Forecast>;
  /** What it has spent so far. */
  usage(): Usage;
  /** Throws if no answer could be had, as for want of a key. A run calls it before any trial, unless all are cached. */
  prepare(signal?: AbortSignal): Promise<void>;
}

export type Price = FreeCost | PaidCost | { price: "unknown" };

/** Ranks questions that share an offer, where that is cheaper than one by one. Each gets what `rank` gives or throws. */
export interface Batches {
  rankAll(questions: Question[], options: RankAllOptions): Promise<(Ranking | Error)[]>;
}

/** Does for all of a run's questions together what would be slow for each alone, as embedding their texts is. */
export interface Ahead {
  /** Called before they are asked, even if their answers are cached. `rank` must answer the same without it. */
  read(
    questions: Question[],
    options: { signal?: AbortSignal; onProgress?(texts: number, total: number): void },
  ): Promise<void>;
  /** What that would cost a paid judge, whose answers then cost nothing more. */
  forecast(questions: Question[]): Promise<Forecast>;
}

/** Lets the model write its next call, held to the tool's schema. Cases with `arguments` or `relevant` need it. */
export interface Calls {
  move(question: Question, options: CallRequestOptions): Promise<Move>;
}

/** Answers a prompt in words, with no tools. This makes a judge a writer, for `cases`, `tune` and `trim`. */
export interface Writing {
  write(prompt: string, options: WriteOptions): Promise<Written>;
}

export interface GatherOptions {
  signal?: AbortSignal;
  onProgress?(sheets: number, total: number): void;
}

/** Gets all of a run's answers first, many to a sheet. Its trials then only replay them. */
export interface Sheets {
  /** Is told what the run will ask. A test case has no id here. */
  expect(asked: { set: string; case?: string; question: Question }[]): void;
  /** What the missing answers would take. */
  forecast(): Promise<Forecast & { sheets: number }>;
  /** Gets them, or throws `AnswersMissing`. Gives what the user should know of the answers. */
  gather(options: GatherOptions): Promise<{ code: string; message: string }[]>;
}

/** Follows a host's search for tools, and decides on whether the right one is among those that it `returns`. */
export interface Searches {
  host: string;
  returns: number;
  serverName: string;
  /** Equal for two offers of which the host shows a model the same before it searches. */
  shows(offer: Offer): string;
  /** False for a stated query that asks by name, where the model sees no names, or where the sets show it different things. */
  takes(query: string, setsDiffer: boolean): boolean;
  /** `rank` is that of the best of `sought`, if the query matches any. `model` wrote the query. */
  search(question: Question, sought: string[]): { query: string; returned: string[]; rank?: number; model?: string };
}

/** A judge must only rank. Opening one loads no weights: the first method that needs them does. */
export interface Judge {
  /** Its name in reports: the reference as the user wrote it. */
  readonly name: string;
  /** Questions that share an offer are cheapest one after another. An answer never depends on earlier questions. */
  rank(question: Question, options: RankOptions): Promise<Ranking>;
  /** An agent needs no control, and a run with an agent and another kind says how far they agreed. */
  readonly kind?: JudgeKind;
  /** By default the view is `compact`, and no prompt is too long. */
  facts?(): Promise<JudgeFacts>;
  readonly traits?: Partial<Traits>;
  /** By default the price is unknown, and tokens are counted in a common vocabulary. */
  readonly cost?: Price & Partial<Meters>;
  readonly batches?: Batches;
  readonly ahead?: Ahead;
  readonly calls?: Calls;
  readonly writing?: Writing;
  readonly sheets?: Sheets;
  readonly searches?: Searches;
  close?(): Promise<void>;
}

/** A judge with its defaults filled in. */
export interface FullJudge extends Judge {
  facts(): Promise<JudgeFacts>;
  readonly traits: Traits;
  readonly cost: Price & Meters;
  close(): Promise<void>;
}

export const isNone = ({ name }: ToolDefinition): boolean => name === NONE_TOOL.name;

/** Whether this is our `none`, and not a server's real tool that happens to have that name. */
export function isPseudoTool({ name, description = NONE_TOOL.description }: ToolDefinition): boolean {
  return name === NONE_TOOL.name && description === NONE_TOOL.description;
}

/** Methods are called on the judge, which may be an instance of a class. */
export function withDefaults(judge: Judge): FullJudge {
  const { name, kind, traits, cost = { price: "unknown" }, batches, ahead, calls, writing, sheets, searches } = judge;
  const count = cost.countTokens ?? countTokens;
  const meters: Meters = {
    countTokens: count,
    promptTokens: (question) => count(JSON.stringify(question)),
    tokensEvaluated: () => (cost.price === "paid" ? evaluatedIn(cost.usage()) : 0),
    knows: () => false,
  };
  return {
    name,
    rank: (question, options) => judge.rank(question, options),
    kind,
    facts: async () => (await judge.facts?.()) ?? { defaultView: "compact" },
    traits: { method: "Ranked by a judge of your own.", concurrency: 1, ...traits },
    cost: { ...meters, ...cost },
    batches,
    ahead,
    calls,
    writing,
    sheets,
    searches,
    close: async () => judge.close?.(),
  };
}

/** Has the judge write a call, which a judge that only ranks must refuse. */
export async function askForMove(
  { name, calls }: Judge,
  question: Question,
  options: CallRequestOptions,
): Promise<Move> {
  if (calls) return calls.move(question, options);
  throw new UserError(
    `${name} only ranks tools, so it cannot run a case with "arguments" or "relevant". Use another judge.`,
  );
}

/** Makes sure that a paid judge can answer before anything is spent. Other judges need no such check. */
export async function prepareJudge({ cost }: FullJudge, signal?: AbortSignal): Promise<void> {
  if (cost.price === "paid") await cost.prepare(signal);
}

/** About how many tokens a free judge would read for questions that share an offer. It is 0 for any other judge. */
export async function freeWork({ cost }: FullJudge, questions: Question[], signal?: AbortSignal): Promise<number> {
  return cost.price === "free" && questions.length > 0 ? cost.work(questions, signal) : 0;
}

/** The most tokens that a model may spend on one call's arguments. */
export const MAX_ARGUMENT_TOKENS = 256;
