// A job is one trial that is yet to run. Here a plan is turned into one judge's jobs, and a job into what is asked.

import { compareText } from "../base/values.js";
import { sha256 } from "../files/json.js";
import { hostToolOf } from "../judges/hosts.js";
import {
  type CallRequestOptions,
  type FullJudge,
  type JudgeFacts,
  NONE_TOOL,
  type Question,
  type RankOptions,
  type View,
} from "../judges/judge.js";
import { sheetsToConfirm } from "../stats/verdict.js";
import type { Case } from "./cases.js";
import { toolOrders } from "./orders.js";
import { type Block, offerOf, type Plan, type Settings } from "./plan.js";
import { depthOf, type Shard } from "./results.js";
import { searchBlocks } from "./searching.js";

export interface Job {
  block: Block;
  testCase: Case;
  question: Question;
  /** Whether any set offers one of the case's forbidden tools. If so, a set that hides them all is scored as safe. */
  tempted: boolean;
  /** The same case and set under the first order, where order cannot move the judge. That job's answer is this one's too. */
  repeats?: Job;
}

export async function viewOf(judge: FullJudge, { view }: Settings): Promise<View> {
  return judge.traits.view ?? view ?? (await judge.facts()).defaultView;
}

/** A judge, with what each of its trials needs. */
export interface Bench {
  settings: Settings;
  judge: FullJudge;
  facts: JudgeFacts;
  view: View;
  signal?: AbortSignal;
}

/** A host sorts the tools itself, so one list is repeated in place of the orders. It also brings its own tools. */
function hostedBlocks(host: string, { blocks, settings }: Plan): Block[] {
  const firsts = blocks
    .filter(({ order }) => order === 0)
    .map((block): Block => {
      const own = block.tools.flatMap((tool) => {
        const real = hostToolOf(tool.definition);
        return real?.host === host ? [[real.name, tool.originalName] as const] : [];
      });
      const tools = block.tools
        .filter(({ definition }) => hostToolOf(definition)?.host !== host)
        .sort((a, b) => compareText(a.definition.name, b.definition.name));
      return { ...block, tools, hostTools: new Map(own) };
    });
  return Array.from({ length: settings.orders }, (_, order) => firsts.map((block) => ({ ...block, order }))).flat();
}

/** Each order has readers of its own, so where the tools are too few for that many orders, some are read again. */
function sheetBlocks({ blocks, settings: { orders, readings = orders, seed } }: Plan): Block[] {
  return blocks
    .filter(({ order }) => order === 0)
    .flatMap((block) => {
      const byName = new Map(block.tools.map((tool) => [tool.originalName, tool]));
      const none = block.tools.filter(({ definition }) => definition === NONE_TOOL);
      for (const { originalName } of none) byName.delete(originalName);
      const lists = toolOrders([...byName.keys()], readings, seed);
      return Array.from({ length: readings }, (_, order): Block => {
        const tools = (lists[order % lists.length] ?? []).flatMap((name) => byName.get(name) ?? []);
        return { ...block, order, tools: [...tools, ...none], onSheets: true };
      });
    });
}

/** A judge that reads each list both ways needs one order of each pair, and the pairs are numbered as its orders. */
export function blocksFor({ traits: { pairsOrders, host }, sheets, searches }: FullJudge, plan: Plan): Block[] {
  const { blocks } = plan;
  if (searches) return searchBlocks(searches, plan, sheetsToConfirm(plan.cases.length, 1));
  if (sheets) return sheetBlocks(plan);
  if (host) return hostedBlocks(host, plan);
  if (!pairsOrders) return blocks.filter(({ order }) => order < plan.settings.orders);
  return blocks.filter(({ order }) => order % 2 === 0).map((block) => ({ ...block, order: block.order / 2 }));
}

export function listJobs(blocks: Block[], view: View): Job[] {
  const tempted = new Set(
    blocks.flatMap(({ cases, tools, hostTools }) => {
      const names = new Set([...tools.map(({ originalName }) => originalName), ...(hostTools?.values() ?? [])]);
      return cases.filter(({ forbidden }) => forbidden?.some((name) => names.has(name)));
    }),
  );
  return blocks.flatMap((block) => {
    const offer = offerOf(block, view);
    return block.cases.map((testCase): Job => {
      const messages = [...testCase.messages, { role: "user" as const, content: testCase.prompt }];
      const question: Question = { offer, messages };
      if (block.hostTools || block.onSheets || block.rivals) question.repeat = block.order;
      if (block.rivals) question.query = testCase.queries?.[block.order % testCase.queries.length];
      if (block.onSheets && testCase.arguments) question.withArguments = true;
      return { block, testCase, question, tempted: tempted.has(testCase) };
    });
  });
}

/**
 * Links the jobs that need no asking of their own. It is given the whole run's, so that every shard asks the same.
 * An episode calls real tools and a sampled call has a seed for each order, so those are always run.
 */
export function withRepeats(bench: Bench, jobs: Job[]): Job[] {
  if (!bench.facts.ignoresOrder) return jobs;
  const firsts = new Map<string, Job>();
  return jobs.map((job) => {
    if (job.testCase.relevant || (bench.settings.temperature > 0 && needsMove(bench, job))) return job;
    const key = JSON.stringify([job.block.set, job.testCase.id]);
    const repeats = firsts.get(key);
    if (!repeats) firsts.set(key, job);
    return repeats ? { ...job, repeats } : job;
  });
}

/** The job whose answer is this one's: itself, unless it repeats another. */
export const answeredBy = (job: Job): Job => job.repeats ?? job;

/** The jobs that are really put to the judge in order to finish these. */
export function askedFor(jobs: Job[]): Job[] {
  return [...new Set(jobs.map(answeredBy))];
}

export const questionsOf = (jobs: Job[]): Question[] => askedFor(jobs).map(({ question }) => question);

/** A shard is one unbroken stretch of the jobs, so that few tool lists are evaluated on two machines. */
export function jobsOfShard(jobs: Job[], shard: Shard = { index: 1, count: 1 }): Job[] {
  const edge = (index: number): number => Math.ceil((jobs.length * index) / shard.count);
  return jobs.slice(edge(shard.index - 1), edge(shard.index));
}

/** Whether the judge gives its first choice and the call that it would make, and nothing more. */
export function givesOneCall({ traits, sheets, searches }: FullJudge): boolean {
  return traits.host !== undefined || (sheets !== undefined && !searches);
}

/** How many ranks the recall metrics read, the deciding one among them. */
export function rankDepth({ k, metric }: Settings): number {
  return Math.max(...k, depthOf(metric.trim().toLowerCase()) ?? 1);
}

/** The reciprocal rank reads as far down as the right tool lies. */
export function needsExactRanks({ metric }: Settings): boolean {
  return metric.trim().toLowerCase() === "mrr";
}

/** The name that a judge knows a tool by. For a tool that this set does not offer, there is one only in a host, whose own it may be. */
function shownName({ tools, hostTools }: Block, name: string): string | undefined {
  const ours = tools.find(({ originalName }) => originalName === name)?.definition.name;
  return ours ?? (hostTools && ([...hostTools].find(([, rival]) => rival === name)?.[0] ?? name));
}

/** The right answers. For a `none` case, a host's own tool is right too, unless forbidden. `hostTool` is the one that it chose. */
export function acceptableIn({ block, testCase: { expected = [], forbidden } }: Job, hostTool?: string): string[] {
  if (!expected.includes(NONE_TOOL.name)) return expected;
  const standIns = block.tools.flatMap((tool) => (hostToolOf(tool.definition) ? tool.originalName : []));
  return [...expected, ...[standIns, hostTool ?? []].flat().filter((name) => !forbidden?.includes(name))];
}

/** Without a job, the options leave out what depends on the case, as a batch needs. */
export function rankOptions({ settings, judge, signal }: Bench, job?: Job): RankOptions {
  const before = job?.testCase.before?.flatMap((name) => shownName(job.block, name) ?? []);
  const { prunes, paysPerRank } = judge.traits;
  const seeksRight = job && (prunes || (paysPerRank && needsExactRanks(settings)));
  return {
    ...(seeksRight && { until: acceptableIn(job).flatMap((name) => shownName(job.block, name) ?? []) }),
    // Every metric reads the right tool's rank or probability, so a judge that gets those exactly need add only its choice.
    depth: givesOneCall(judge) || (seeksRight && prunes) ? 1 : rankDepth(settings),
    ...(before?.length && { before }),
    ...(settings.toolChoice === "auto" && { mayStop: true }),
    signal,
  };
}

/** Whether a call must be asked for apart from the ranking. An agent's ranking already holds one, unless it is to be sampled. */
export function needsMove({ judge, settings }: Bench, { testCase }: Job): boolean {
  const hasWritten = givesOneCall(judge) || (judge.kind === "agent" && settings.temperature === 0);
  return testCase.relevant !== undefined || (testCase.arguments !== undefined && !hasWritten);
}

/** `step` counts from 0. The seed is the same in every set, so that sampling noise is paired too. */
export function moveOptions({ settings, signal }: Bench, { block, testCase }: Job, step: number): CallRequestOptions {
  const { temperature } = settings;
  const hash = sha256(JSON.stringify([settings.seed, testCase.prompt, block.order, step]));
  const seed = Number.parseInt(hash.slice(0, 7), 16);
  return {
    mayStop: step > 0 || settings.toolChoice === "auto",
    sampling: temperature > 0 ? { temperature, seed } : undefined,
    signal,
  };
}

/** Tells a judge with sheets that these will be asked. */
export function announce({ judge }: Bench, jobs: Job[]): void {
  judge.sheets?.expect(
    jobs.map(({ block, testCase, question }) => ({
      set: block.set,
      case: testCase.split === "test" ? undefined : testCase.id,
      question,
    })),
  );
}

/** The first things that a job asks of its judge, without those whose answers are at hand. */
export function unanswered(bench: Bench, job: Job): (RankOptions | CallRequestOptions)[] {
  const asked = [
    job.testCase.expected ? rankOptions(bench, job) : [],
    needsMove(bench, job) ? moveOptions(bench, job, 0) : [],
  ];
  return asked.flat().filter((options) => !bench.judge.cost.knows(answeredBy(job).question, options));
}
