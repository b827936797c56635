// A run's record is built here, and nowhere else.

import type { Place } from "../base/errors.js";
import { groupBy } from "../base/tally.js";
import { descriptionsIn } from "../catalog/readable.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { canonicalJson, sha256 } from "../files/json.js";
import { APP_VERSION } from "../files/locations.js";
import { hostToolOf } from "../judges/hosts.js";
import { NONE_TOOL } from "../judges/judge.js";
import { surfaceTokens } from "../models/tokens.js";
import { mean } from "../stats/sample.js";
import { type Case, writesCalls } from "./cases.js";
import { type Bench, givesOneCall, needsExactRanks, rankDepth } from "./job.js";
import { factorialUpTo } from "./orders.js";
import { type Block, type OfferedTool, type OpenSet, offeredTools, type Plan, type ToolPool, viewFor } from "./plan.js";
import {
  CONTROL_SET,
  type Rerun,
  RUN_SCHEMA,
  type Run,
  type RunCost,
  type RunModel,
  type RunRecord,
  type RunSet,
  type Shard,
  type Trial,
  type Warning,
} from "./results.js";
import type { FinishedTrial } from "./trial.js";
import { distinctWarnings, episodeWarnings } from "./warnings.js";

const distinct = (values: string[]): string[] => [...new Set(values)].sort();
const unlessEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length ? items : undefined);

/** Each distinct list of tools that the cases are offered: their own, or nothing for the surface. */
function poolsOf({ cases }: Plan): ToolPool[] {
  return [...new Map(cases.map(({ tools }) => [JSON.stringify(tools), { ownTools: tools }])).values()];
}

function hashedByName({ originalName, definition: { name, description, inputSchema } }: OfferedTool): [string, string] {
  return [originalName, sha256(canonicalJson([name, description, inputSchema])).slice(0, 16)];
}

async function describeSet(open: OpenSet, blocks: Block[], { cases }: Plan, pools: ToolPool[]): Promise<RunSet> {
  const usesSurface = pools.some(({ ownTools }) => !ownTools);
  const asked = new Set(blocks.flatMap((block) => block.cases));
  const tools = usesSurface ? offeredTools(open) : [];
  const brought = pools.flatMap((pool) => (pool.ownTools ? offeredTools(open, pool) : []));
  const hashOf = (key: keyof ToolDefinition): string =>
    sha256(canonicalJson(brought.map(({ definition }) => definition[key] ?? "")));
  const choosing = blocks.filter(({ cases: [first] }) => first?.expected && !first.tools);
  const offered = new Set(choosing.flatMap((block) => block.tools.map(({ originalName }) => originalName)));
  const instructions = usesSurface ? open.instructions : open.set.instructions;
  const shown = (usesSurface ? tools : brought).map(({ definition }) => definition);
  return {
    name: open.name,
    instructions,
    tools: Object.fromEntries(tools.map((tool) => [tool.originalName, tool.definition])),
    leftOut: cases.flatMap((each) => (asked.has(each) ? [] : each.id)),
    tuned: open.set.splitSeed === undefined ? undefined : true,
    surfaceTokens: await surfaceTokens(shown, instructions),
    unoffered: unlessEmpty(tools.flatMap(({ originalName }) => (offered.has(originalName) ? [] : originalName))),
    outside: open.outside?.length ? Object.fromEntries(open.outside.map(hashedByName)) : undefined,
    caseTools: brought.length
      ? { names: hashOf("name"), descriptions: hashOf("description"), schemas: hashOf("inputSchema") }
      : undefined,
  };
}

function textOf(tools: OfferedTool[], instructions: string | undefined): string {
  const texts = tools.flatMap(({ definition: { description, inputSchema } }) =>
    descriptionsIn({ description, inputSchema }),
  );
  return [instructions ?? "", ...texts].filter(Boolean).join("\n");
}

/** The recall@1 of a blind pick among the baseline's tools. */
function chanceOf({ blocks, sets }: Plan): number | undefined {
  const shares = blocks
    .filter((block) => block.set === sets[0]?.name && block.order === 0)
    .flatMap(({ tools, cases }) =>
      cases.flatMap(({ expected }) =>
        expected ? tools.filter((tool) => expected.includes(tool.originalName)).length / tools.length : [],
      ),
    );
  return shares.length ? mean(shares) : undefined;
}

/** Whether the tools are so few that every order of them is tried. */
function meetsEveryOrder({ blocks, settings: { orders, pairs = 0 } }: Plan, pairsOrders = false): boolean {
  const tried = pairsOrders ? 2 * Math.max(pairs, Math.ceil(orders / 2)) : orders;
  return blocks.every(
    ({ tools }) => factorialUpTo(tools.filter(({ definition }) => definition !== NONE_TOOL).length, tried + 1) <= tried,
  );
}

export async function describeModel(bench: Bench, plan: Plan, control: RunModel["control"]): Promise<RunModel> {
  const { judge, view, facts, settings } = bench;
  const pools = poolsOf(plan);
  const descriptionTokens: [string, number][] = [];
  for (const open of plan.sets) {
    const tools = pools.flatMap((pool) => offeredTools(open, pool));
    const instructions = plan.blocks.find((block) => block.set === open.name)?.instructions;
    descriptionTokens.push([open.name, await judge.cost.countTokens(textOf(tools, instructions))]);
  }
  const views = new Set(plan.blocks.map((block) => viewFor(block, view)));
  const { host, fileHash, method, pairsOrders, paysPerRank } = judge.traits;
  const { searches, sheets } = judge;
  const readings = searches ? plan.blocks[0]?.readings : sheets && (settings.readings ?? settings.orders);
  const remarks = [
    views.size > 1 && "Cases in which it writes calls use the full view.",
    settings.toolChoice === "auto" && judge.kind !== "search" && !sheets && 'The suite has "tool-choice: auto".',
    pairsOrders && plan.cases.some(writesCalls) && "Calls are written under only one order of each pair.",
  ];
  return {
    name: judge.name,
    kind: judge.kind,
    host,
    fileHash,
    view: views.has(view) ? view : "full",
    method: [method, ...remarks].filter(Boolean).join(" "),
    descriptionTokens: Object.fromEntries(descriptionTokens),
    search: searches && { host: searches.host, returns: searches.returns, serverName: searches.serverName },
    // A host's own tools compete too, and we do not know how many there are.
    chance: host || searches ? undefined : chanceOf(plan),
    pairsOrders,
    readings,
    rankDepth: givesOneCall(judge) ? 1 : paysPerRank && !needsExactRanks(settings) ? rankDepth(settings) : undefined,
    ignoresInstructions: facts.ignoresInstructions,
    orderFixed:
      Boolean(host || facts.ignoresOrder) || (!readings && (Boolean(searches) || meetsEveryOrder(plan, pairsOrders))),
    control,
  };
}

/** The part of `run.json` that every shard of one run shares. */
type PlanRecord = Omit<RunRecord, "startedAt" | "shard" | "controlTrials" | "confirmations" | "warnings" | "cost">;

export async function describePlan(plan: Plan, models: RunModel[]): Promise<PlanRecord> {
  const { name, k, orders, seed, metric, margin, steps, temperature, rivals, items, allow, resultChars } =
    plan.settings;
  const writes = plan.cases.some(writesCalls);
  const [blocks, pools] = [groupBy(plan.blocks, ({ set }) => set), poolsOf(plan)];
  const settings: Omit<PlanRecord, "planHash"> = {
    schema: RUN_SCHEMA,
    version: APP_VERSION,
    suite: name,
    k,
    orders,
    seed,
    metric,
    margin,
    steps: plan.cases.some(({ relevant }) => relevant) ? steps : undefined,
    temperature: writes ? temperature : undefined,
    sets: await Promise.all(plan.sets.map((open) => describeSet(open, blocks.get(open.name) ?? [], plan, pools))),
    models,
    cases: plan.cases.map(({ messages: _messages, tools, place: _place, namedGroup: _named, ...stored }) => ({
      ...stored,
      ownTools: tools && true,
    })),
    rivals: rivals.map((tool) => tool.name),
    rivalTools: models.some(({ search }) => search)
      ? unlessEmpty(rivals.filter((tool) => !hostToolOf(tool)))
      : undefined,
    shortlist: plan.shortlist,
    untested: plan.settings.untested,
    hiddenCases: plan.hiddenCases || undefined,
  };
  // These shape the test too, so they count in its hash.
  const unstored = [
    rivals,
    plan.cases.map(({ messages, tools }) => [messages, tools]),
    items.map((rule) => ({ ...rule, pattern: rule.pattern?.source })),
    allow,
    resultChars,
  ];
  return { ...settings, planHash: sha256(JSON.stringify([settings, unstored])) };
}

/** Where a run came from. It is no part of the plan's hash, since shards may run from different folders. */
export interface Origin {
  /** By tool: the file to edit in order to reword it. */
  filesOf(set: OpenSet, tools: string[]): RunSet["files"];
  placeOf(testCase: Case): Place;
  rerun?: Rerun;
  /** Where episodes' calls are recorded. */
  spool?: string;
}

/** What has happened in a run so far. */
export interface RunLog {
  startedAt: Date;
  shard?: Shard;
  warnings: Warning[];
  finished: FinishedTrial[];
  /** The default control's trials, and the tokens that they took. */
  checked: FinishedTrial[];
  controlTokens: number;
  confirmations: Trial[];
}

/** Joins the plan's record with what only the trials show, and with where the run came from. */
export function buildRun(
  plan: Plan,
  planned: PlanRecord,
  { startedAt, shard, warnings, finished, checked, controlTokens, confirmations }: RunLog,
  { tokensEvaluated, usage }: Pick<RunCost, "tokensEvaluated" | "usage">,
  origin?: Origin,
): Run {
  const episodes = finished.flatMap(({ episode }) => episode ?? []);
  const acted = finished.flatMap(({ trial, conduct }) => (conduct ? { trial, conduct } : []));
  const answeredBy = (name: string): string[] =>
    distinct(acted.flatMap(({ trial, conduct }) => (trial.model === name && conduct.model) || []));
  const hostsOwnTools = distinct(acted.flatMap(({ trial, conduct }) => (conduct.toHost ? trial.chosen : [])));
  const changedByHost = acted.flatMap(({ trial: { model }, conduct }) =>
    (conduct.warnings ?? []).map((message) => ({ code: "changed-by-host", message, model })),
  );
  const record: RunRecord = {
    ...planned,
    sets: planned.sets.map((set, at) => ({
      ...set,
      files: set.name === CONTROL_SET ? undefined : origin?.filesOf(plan.sets[at] as OpenSet, Object.keys(set.tools)),
    })),
    models: planned.models.map((model) => ({ ...model, answeredBy: unlessEmpty(answeredBy(model.name)) })),
    cases: planned.cases.map((each, at) => ({ ...each, place: origin?.placeOf(plan.cases[at] as Case) })),
    rivals: [...new Set([...planned.rivals, ...hostsOwnTools])],
    startedAt: startedAt.toISOString(),
    shard,
    controlTrials: unlessEmpty(checked.map(({ trial }) => trial)),
    warnings: [
      ...distinctWarnings([...warnings, ...changedByHost]),
      ...episodeWarnings(episodes, plan.settings.folders, origin?.spool),
    ],
    cost: {
      seconds: (Date.now() - startedAt.getTime()) / 1000,
      tokensEvaluated: tokensEvaluated - controlTokens,
      cachedTrials: finished.filter(({ cached }) => cached).length,
      controlTokens: controlTokens || undefined,
      usage,
    },
    confirmations: unlessEmpty(confirmations),
    rerun: origin?.rerun,
  };
  return { record, trials: finished.map(({ trial }) => trial), episodes };
}
