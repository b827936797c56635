import { isObject } from "../base/values.js";
import { sha256 } from "../files/json.js";
import { APP_VERSION } from "../files/locations.js";
import { writesCalls } from "./cases.js";
import type { Bench } from "./job.js";
import { type OfferedTool, offeredTools, type Plan, viewFor } from "./plan.js";
import { RUN_SCHEMA, type RunModel, type RunRecord, type RunSet } from "./results.js";

function describeSets({ sets, blocks, cases }: Plan): RunSet[] {
  const usesSurface = cases.some(({ tools }) => !tools);
  return sets.map((arm) => {
    const asked = new Set(blocks.flatMap((block) => (block.set === arm.name ? block.cases : [])));
    const tools = usesSurface ? offeredTools(arm) : [];
    return {
      name: arm.name,
      instructions: usesSurface ? arm.instructions : arm.set.instructions,
      tools: Object.fromEntries(tools.map((tool) => [tool.originalName, tool.definition])),
      leftOut: cases.flatMap((each) => (asked.has(each) ? [] : each.id)),
    };
  });
}

function descriptionsIn(value: unknown): string[] {
  if (!isObject(value) && !Array.isArray(value)) return [];
  return Object.entries(value).flatMap(([key, each]) =>
    key === "description" && typeof each === "string" ? [each] : descriptionsIn(each),
  );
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

export async function describeModel({ judge, view }: Bench, plan: Plan): Promise<RunModel> {
  const descriptionTokens: [string, number][] = [];
  for (const arm of plan.sets) {
    const pools = new Map(plan.cases.map(({ tools }) => [JSON.stringify(tools), { ownTools: tools }]));
    const tools = [...pools.values()].flatMap((pool) => offeredTools(arm, pool));
    const instructions = plan.blocks.find((block) => block.set === arm.name)?.instructions;
    descriptionTokens.push([arm.name, await judge.countTokens(textOf(tools, instructions))]);
  }
  const views = new Set(plan.blocks.map((block) => viewFor(block, view)));
  const { name, fileHash, method, pairsOrders } = judge;
  const remarks = [
    views.size > 1 && "Cases in which it writes calls use the full view.",
    pairsOrders && plan.cases.some(writesCalls) && "Calls are written under only one order of each pair.",
  ];
  return {
    name,
    fileHash,
    view: views.has(view) ? view : "full",
    method: [method, ...remarks].filter(Boolean).join(" "),
    descriptionTokens: Object.fromEntries(descriptionTokens),
    chance: chanceOf(plan),
    pairsOrders,
  };
}

export type RunSettings = Omit<RunRecord, "startedAt" | "shard" | "controlTrials" | "warnings" | "cost">;

/** The part of `run.json` that every shard of one run shares. */
export function describeRun(plan: Plan, models: RunModel[]): RunSettings {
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
    sets: describeSets(plan),
    models,
    cases: plan.cases.map(({ messages: _messages, tools: _tools, place: _place, ...stored }) => stored),
    rivals: rivals.map((tool) => tool.name),
    shortlist: plan.shortlist,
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
