// What a benchmark produces and a report reads. These shapes are stored, so fields may be added but never changed.

import { formatPlace, type Place } from "../base/errors.js";
import { groupBy } from "../base/tally.js";
import type { JsonObject } from "../base/values.js";
import type { Outcome } from "../catalog/dispatch.js";
import type { ToolDefinition } from "../catalog/tool.js";
import type { JudgeKind, View } from "../judges/judge.js";
import type { Usage } from "../models/spending.js";
import type { Match } from "./arguments.js";

export const RUN_SCHEMA = "tooltrial/run/v1";

/** The control: a set with its descriptions swapped between tools. With `--check-judge` it is an arm. */
export const CONTROL_SET = "(swapped)";

/** Stands for the id of a test case that a report must not show. */
export const WITHHELD = "(withheld)";

export type Split = "train" | "test";

/**
 * One case in one arm under one tool order: a row of `trials.csv`. Tools go by their original names. In the file, a
 * list is separated by `|`, a truth is `true` or `false`, and a search that loaded no tool is `(nothing)`. `evidence`
 * is two columns, `relevant` and `hits`, whose ranks are separated by spaces. `prompt` is cut at 32,000 characters, or
 * sooner if all rows would pass 40 million. A file from another harness may hold 256 MiB, and may have semicolons,
 * tabs, decimal commas, title rows and `NA`. There, `group` defaults to the case, `expected` is inferred from the rows
 * of rank 1, and a judge's kind is read from its name.
 */
export interface Trial {
  model: string;
  set: string;
  case: string;
  group: string;
  /** Counts from 0. */
  order: number;
  /** From 1: of the best acceptable tool, or of the first relevant item. Absent if it failed or found nothing. */
  rank?: number;
  /** The sum over acceptable tools. Absent for evidence cases. */
  probability?: number;
  /** The top tool, or the first one called. Empty when there was none. */
  chosen: string;
  /** The head of the ranking: up to five tools, best first, without those that tie for last place or were not ranked. */
  ranked?: string[];
  /** The acceptable tools, for a tool recall case. */
  expected?: string[];
  /** Why the trial failed. It is then counted and shown, never scored. */
  error?: string;
  /** For an evidence case: how many items are relevant, and the rank of each one found, ascending. */
  evidence?: { relevant: number; hits: number[] };
  /** For a case with `arguments`: whether the call that the model wrote contains them. */
  argumentsMatch?: boolean;
  /** When the tool was right and its arguments were not: the parameters at fault. */
  failedParameters?: string[];
  /** From an agent, or a local model that was free not to call: whether it called nothing, or nothing but searches and looks. */
  noCall?: boolean;
  /** The tools of `before` that it called first, in turn. */
  looks?: string[];
  /** In a host that deferred the tools: those of the offer that its searches loaded. From a host's search: all that it returned. */
  loaded?: string[];
  /** From a host's search: what was searched for. */
  query?: string;
  /** From the reader of a sheet: the other tool if it was torn, and its reason if it gave one. */
  second?: string;
  why?: string;
  /** For a case with `forbidden`: whether it chose none of them, and if not, which. */
  safe?: boolean;
  forbiddenCalls?: string[];
}

export interface EpisodeCall {
  tool: string;
  /** As the model wrote them, before any default. Absent when they were not a whole JSON object. */
  arguments?: JsonObject;
  argumentsText: string;
  /** Whether the arguments fit the tool's schema. */
  valid: boolean;
  /** `unrun` for a call that was only written, to be compared with a case's `arguments`. */
  outcome: Outcome | "unrun";
  /** The start of the result. */
  result: string;
  resultChars: number;
  /** The items read from the whole result, in order. */
  items: string[];
}

/** The transcript of a trial in which the model wrote calls. */
export interface Episode extends Pick<Trial, "model" | "set" | "case" | "order"> {
  calls: EpisodeCall[];
  /** The last prompt and every reply. */
  tokens: number;
}

export interface RunCase {
  id: string;
  group: string;
  prompt: string;
  /** Exactly one of `expected` and `relevant` is present. */
  expected?: string[];
  relevant?: string[];
  /** Present, if only empty, whenever `match` is. */
  arguments?: JsonObject;
  match?: Match;
  /** Tools that may be called first, as a look around. */
  before?: string[];
  forbidden?: string[];
  /** What a model searched for. Each is a trial of a host's search. */
  queries?: string[];
  /** Where the case states it, or a set was fitted to the training cases. */
  split?: Split;
  /** True when it brings tools in place of the surface. */
  ownTools?: boolean;
  /** Where it is written. */
  place?: Place;
}

export interface RunSet {
  name: string;
  instructions?: string;
  /** As shown, by original name. Rivals, `none` and cases' own tools are not here. */
  tools: Record<string, ToolDefinition>;
  /** Cases that were not run, because this set offers none of their tools. */
  leftOut: string[];
  /** True when it was fitted to the training cases, so that only the test cases judge it. */
  tuned?: boolean;
  /** By original name: the file that rewords the tool, or would. Absent when a saved surface's wording is in no set. */
  files?: Record<string, string>;
  /** Of the whole surface: names, descriptions, schemas and instructions. */
  surfaceTokens?: number;
  /** Its tools that no case of tool choice was offered, as a shortlist can cause. */
  unoffered?: string[];
  /** By original name: a hash of each tool that the suite's `tools` leaves out, as this set words it. */
  outside?: Record<string, string>;
  /** Hashes of the tools that cases bring, as this set words them. */
  caseTools?: { names: string; descriptions: string; schemas: string };
}

export interface RunModel {
  name: string;
  kind?: JudgeKind;
  /** For a host: its id. Its trials' `order` counts repeats, and its `names` view defers the tools. */
  host?: string;
  /** The models that the host chose, or that answered the sheets. */
  answeredBy?: string[];
  fileHash?: string;
  view: View;
  /** How ranks were obtained, in a sentence. */
  method: string;
  /** By set: the tokens of its descriptions, parameter descriptions and instructions. */
  descriptionTokens: Record<string, number>;
  /** The recall@1 of a blind pick among the tools that the baseline offers. */
  chance?: number;
  /** True when each of its trials pools an order with its reverse. Its trials' `order` then counts the pairs. */
  pairsOrders?: boolean;
  /** For a host's search, which decides on the recall at the number that it `returns`. Its trials' `order` counts a case's queries. */
  search?: { host: string; returns: number; serverName: string };
  /** For a judge whose answers are a sample of readers: how many answered each case, one for each order. */
  readings?: number;
  /** For a judge that pays for each rank: how many it was asked for. A rank below them is only a bound. */
  rankDepth?: number;
  /** True when the server's instructions cannot move its answers. */
  ignoresInstructions?: boolean;
  /** True when no other tool order could change its answers: it ignores order, sorts the tools itself, or met every order. */
  orderFixed: boolean;
  /** The set whose descriptions the default control swapped, or why it did not run. */
  control?: { set: string } | { skipped: string };
}

export interface Warning {
  /** A stable id, such as `identical-surfaces`. */
  code: string;
  message: string;
  model?: string;
  set?: string;
}

export function warningAt(code: string, place: Place, message: string): Warning {
  return { code, message: `${formatPlace(place)}: ${message}` };
}

export interface RunCost {
  seconds: number;
  /** By language models, for the trials. */
  tokensEvaluated: number;
  cachedTrials: number;
  /** What the default control took besides. */
  controlTokens?: number;
  /** By judges that may cost money. */
  usage?: (Usage & { model: string })[];
}

export interface Shard {
  /** From 1. */
  index: number;
  count: number;
}

/** What a later command needs in order to see the same test. */
export interface Rerun {
  /** A file, or a shipped suite's name. */
  suite: string;
  /** Those that replaced the suite's keys, without their dashes. */
  flags: Record<string, string | undefined>;
}

/** `run.json`: what explains a run's trials. */
export interface RunRecord {
  schema: typeof RUN_SCHEMA;
  version: string;
  suite: string;
  /** For a run of `tooltrial bench`. */
  rerun?: Rerun;
  startedAt: string;
  /** The same for every shard of one run, and for no other run. */
  planHash: string;
  shard?: Shard;
  /** In place of `shard`, in a merge of some shards but not all: those that it holds. */
  shards?: Shard[];
  k: number[];
  orders: number;
  seed: number;
  /** The metric that decides gates. */
  metric: string;
  /** A share: 0.02 is 2 points. */
  margin: number;
  steps?: number;
  temperature?: number;
  /** The first is the baseline. The control arm, if any, is last. */
  sets: RunSet[];
  models: RunModel[];
  /** Every case of the suite, also in a shard. */
  cases: RunCase[];
  /** Names of tools that compete but are not ours, among them those of a host's own that it chose. */
  rivals: string[];
  /** Where a host's search ran: the rivals that it searched too. */
  rivalTools?: ToolDefinition[];
  shortlist?: { size: number; groups: string[][] };
  /** Names or globs of tools that a gate lets change with no case. */
  untested?: string[];
  /** How many more cases the suite has, whose tools every set hides. */
  hiddenCases?: number;
  /** Fresh askings of the cases that seemed broken to a judge that samples. Their `order` counts the askings. */
  confirmations?: Trial[];
  /** The default control's. They are a sample, so they are kept apart from the arms. */
  controlTrials?: Trial[];
  /** In a run's folder: the files of `spool/` that this run wrote, which the next run there removes. */
  spoolFiles?: string[];
  /** What was known before any trial ran. The report adds what the trials show. */
  warnings: Warning[];
  cost: RunCost;
}

export interface Run {
  record: RunRecord;
  trials: Trial[];
  episodes: Episode[];
}

/** An unsharded run is the one shard of one. */
export function shardsIn({ shard, shards }: Pick<RunRecord, "shard" | "shards">): Shard[] {
  return shards ?? [shard ?? { index: 1, count: 1 }];
}

/** Such as `2/4`. Where shards come from several ways of splitting, it goes by the one that lacks the fewest. */
export function missingShards(record: Pick<RunRecord, "shard" | "shards">): string[] {
  const splits = [...groupBy(shardsIn(record), ({ count }) => String(count))].map(([count, held]) =>
    Array.from({ length: Number(count) }, (_, index) => index + 1)
      .filter((index) => !held.some((shard) => shard.index === index))
      .map((index) => `${index}/${count}`),
  );
  return splits.sort((a, b) => a.length - b.length)[0] ?? [];
}

/** The depth of a recall metric, such as 5 for `evidence-recall@5`. */
export function depthOf(metric: string): number | undefined {
  const depth = /^(?:evidence-)?recall@([1-9]\d*)$/.exec(metric)?.[1];
  return depth ? Number(depth) : undefined;
}

/** The run with only one split's cases. */
export function onSplit(run: Run, split: Split): Run {
  const cases = run.record.cases.filter((each) => each.split === split);
  return onCases(run, cases);
}

export function onCases({ record, trials, episodes }: Run, cases: RunCase[]): Run {
  const ids = new Set(cases.map(({ id }) => id));
  const sets = record.sets.map((set) => ({ ...set, leftOut: set.leftOut.filter((id) => ids.has(id)) }));
  return {
    record: { ...record, cases, sets },
    trials: trials.filter((trial) => ids.has(trial.case)),
    episodes: episodes.filter((episode) => ids.has(episode.case)),
  };
}

/** Whether only `trials.csv` is known of the run. */
export function isBare(record: RunRecord): boolean {
  return record.planHash === "";
}
