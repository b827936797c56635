import { groupBy } from "../base/tally.js";
import { descriptionsIn } from "../catalog/readable.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { canonicalJson, sha256 } from "../files/json.js";
import { APP_VERSION } from "../files/locations.js";
import { NONE_TOOL } from "../judges/judge.js";
import { surfaceTokens } from "../models/tokens.js";
import { writesCalls } from "./cases.js";
import { type Bench, needsExactRanks, rankDepth } from "./job.js";
import { factorialUpTo } from "./orders.js";
import { type OfferedTool, offeredTools, type Plan, viewFor } from "./plan.js";
import { RUN_SCHEMA, type RunModel, type RunRecord, type RunSet } from "./results.js";

/** Each distinct list of tools that the cases are offered: their own, or nothing for the surface. */
function poolsOf({ cases }: Plan): { ownTools?: ToolDefinition[] }[] {
  return [...new Map(cases.map(({ tools }) => [JSON.stringify(tools), { ownTools: tools }])).values()];
}

function hashedByName({ originalName, definition: { name, description, inputSchema } }: OfferedTool): [string, string] {
  return [originalName, sha256(canonicalJson([name, description, inputSchema])).slice(0, 16)];
}

async function describeSets(plan: Plan): Promise<RunSet[]> {
  const pools = poolsOf(plan);
  const usesSurface = pools.some(({ ownTools }) => !ownTools);
  const blocks = groupBy(plan.blocks, ({ set }) => set);
  const described: RunSet[] = [];
  for (const arm of plan.sets) {
    const asked = new Set(blocks.get(arm.name)?.flatMap(({ cases }) => cases));
    const tools = usesSurface ? offeredTools(arm) : [];
    const brought = pools.flatMap((pool) => (pool.ownTools ? offeredTools(arm, pool) : []));
    const hashOf = (key: keyof ToolDefinition): string =>
      sha256(canonicalJson(brought.map(({ definition }) => definition[key] ?? "")));
    const choosing = blocks.get(arm.name)?.filter(({ cases: [first] }) => first?.expected && !first.tools) ?? [];
    const offered = new Set(choosing.flatMap((block) => block.tools.map(({ originalName }) => originalName)));
    const unoffered = tools.flatMap(({ originalName }) => (offered.has(originalName) ? [] : originalName));
    const instructions = usesSurface ? arm.instructions : arm.set.instructions;
    described.push({
      name: arm.name,
      instructions,
      tools: Object.fromEntries(tools.map((tool) => [tool.originalName, tool.definition])),
      leftOut: plan.cases.flatMap((each) => (asked.has(each) ? [] : each.id)),
      tuned: arm.set.splitSeed === undefined ? undefined : true,
      surfaceTokens: await surfaceTokens(
        (usesSurface ? tools : brought).map(({ definition }) => definition),
        instructions,
      ),
      unoffered: unoffered.length ? unoffered : undefined,
      outside: arm.outside?.length ? Object.fromEntries(arm.outside.map(hashedByName)) : undefined,
      caseTools: brought.length
        ? { names: hashOf("name"), descriptions: hashOf("description"), schemas: hashOf("inputSchema") }
        : undefined,
    });
  }
  return described;
}

function textOf(tools: OfferedTool[], instructions: string | undefined): string {
  const texts = tools.flatMap(({ definition: { description, inputSchema } }) =>
    descriptionsIn({ description, inputSchema }),
  );
  return [instructions ?? "", ...texts].filter(Boolean).join("\n");
}

function chanceOf({ blocks, sets }: Plan): number | undefined {
  const shares = blocks
    .filter((block) => block.set === sets[0]?.name && block.order === 0)
    .flatMap(({ tools, cases }) =>
      cases.flatMap(({ expected }) =>
        expected ? tools.filter((tool) => expected.includes(tool.originalName)).length / tools.length : [],
      ),
    );
  return shares.length ? shares.reduce((sum, share) => sum + share) / shares.length : undefined;
}

/** Whether the tools are so few that every order of them is tried. */
function meetsEveryOrder({ blocks, settings: { orders, pairs = 0 } }: Plan, pairsOrders = false): boolean {
  const tried = pairsOrders ? 2 * Math.max(pairs, Math.ceil(orders / 2)) : orders;
  return blocks.every(
    ({ tools }) => factorialUpTo(tools.filter(({ definition }) => definition !== NONE_TOOL).length, tried + 1) <= tried,
  );
}

export async function describeModel({ judge, view, facts, settings }: Bench, plan: Plan): Promise<RunModel> {
  const pools = poolsOf(plan);
  const descriptionTokens: [string, number][] = [];
  for (const arm of plan.sets) {
    const tools = pools.flatMap((pool) => offeredTools(arm, pool));
    const instructions = plan.blocks.find((block) => block.set === arm.name)?.instructions;
    descriptionTokens.push([arm.name, await judge.countTokens(textOf(tools, instructions))]);
  }
  const views = new Set(plan.blocks.map((block) => viewFor(block, view)));
  const { name, kind, host, fileHash, method, pairsOrders } = judge;
  const remarks = [
    views.size > 1 && "Cases in which it writes calls use the full view.",
    settings.toolChoice === "auto" && judge.kind !== "search" && 'The suite has "tool-choice: auto".',
    pairsOrders && plan.cases.some(writesCalls) && "Calls are written under only one order of each pair.",
  ];
  return {
    name,
    kind,
    host,
    fileHash,
    view: views.has(view) ? view : "full",
    method: [method, ...remarks].filter(Boolean).join(" "),
    descriptionTokens: Object.fromEntries(descriptionTokens),
    // Its own tools make a blind pick worse than this would say.
    chance: host ? undefined : chanceOf(plan),
    pairsOrders,
    rankDepth: host ? 1 : judge.paysPerRank && !needsExactRanks(settings) ? rankDepth(settings) : undefined,
    ignoresInstructions: facts.ignoresInstructions,
    orderFixed: Boolean(host || facts.ignoresOrder) || meetsEveryOrder(plan, pairsOrders),
  };
}

export type RunSettings = Omit<
  RunRecord,
  "startedAt" | "shard" | "controlTrials" | "confirmations" | "warnings" | "cost"
>;

/** The part of `run.json` that every shard of one run shares. */
export async function describeRun(plan: Plan, models: RunModel[]): Promise<RunSettings> {
  const { name, k, orders, seed, metric, margin, steps, temperature, rivals, items, allow, resultChars } =
    plan.settings;
  const writes = plan.cases.some(writesCalls);
  const settings: Omit<RunSettings, "planHash"> = {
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
    sets: await describeSets(plan),
    models,
    cases: plan.cases.map(({ messages: _messages, tools, place: _place, namedGroup: _named, ...stored }) => ({
      ...stored,
      ownTools: tools && true,
    })),
    rivals: rivals.map((tool) => tool.name),
    shortlist: plan.shortlist,
    untested: plan.settings.untested,
    hiddenCases: plan.hiddenCases || undefined,
  };
  const unstored = [
    rivals,
    plan.cases.map(({ messages, tools }) => [messages, tools]),
    items.map((rule) => ({ ...rule, pattern: rule.pattern?.source })),
    allow,
    resultChars,
  ];
  return { ...settings, planHash: sha256(JSON.stringify([settings, unstored])) };
}
