import type { ToolDefinition } from "../catalog/tool.js";
import { NONE_TOOL, type Offer, type View } from "../judges/judge.js";
import { type Case, type Suite, writesCalls } from "../suite/suite.js";
import type { ArmSurface, OpenArms } from "../suite/surfaces.js";
import { applySet } from "../surface/reword.js";
import type { Surface } from "../surface/surface.js";
import { toolOrders } from "./orders.js";
import { makeShortlist, type Pool, poolCases } from "./pools.js";
import { CONTROL_SET } from "./results.js";

export interface OfferedTool {
  originalName: string;
  definition: ToolDefinition;
}

/** One set's tools in one order, with the cases that are asked under them. */
export interface Block {
  set: string;
  surface: Surface;
  order: number;
  tools: OfferedTool[];
  instructions?: string;
  cases: Case[];
}

/** Every trial of a run, the same for each model. */
export interface Plan {
  /** With the control arm last, if there is one. */
  arms: ArmSurface[];
  blocks: Block[];
  /** The cases that at least one set can answer. */
  cases: Case[];
  shortlist?: string[][];
}

function asOffered(definition: ToolDefinition): OfferedTool {
  return { originalName: definition.name, definition };
}

/** Each tool takes the next one's description, so that none keeps its own. */
function swapDescriptions(tools: OfferedTool[]): OfferedTool[] {
  return tools.map(({ originalName, definition }, index) => ({
    originalName,
    definition: { ...definition, description: tools[(index + 1) % tools.length]?.definition.description },
  }));
}

/** The tools of ours that an arm offers to a pool; without one, its whole surface. */
export function armTools({ name, surface }: ArmSurface, pool: Omit<Pool, "cases"> = {}): OfferedTool[] {
  const all = pool.ownTools ? applySet(pool.ownTools, surface.set).tools : surface.tools();
  const tools = all.filter((tool) => pool.shortlist?.includes(tool.originalName) ?? true);
  return name === CONTROL_SET ? swapDescriptions(tools) : tools;
}

function poolBlocks(pool: Pool, arms: ArmSurface[], rivals: ToolDefinition[], suite: Suite, none: boolean): Block[] {
  const offers = arms.map((arm) => {
    const tools = [...rivals.map(asOffered), ...armTools(arm, pool)];
    return { arm, byName: new Map(tools.map((tool) => [tool.originalName, tool])) };
  });
  const names = [...new Set(offers.flatMap(({ byName }) => [...byName.keys()]))];
  // It stands last in every order, where "anything else" reads naturally.
  const last = none && pool.cases[0]?.expected && !names.includes(NONE_TOOL.name) ? [asOffered(NONE_TOOL)] : [];

  return toolOrders(names, suite.orders, suite.seed).flatMap((order, index) =>
    offers.flatMap(({ arm: { name, surface }, byName }): Block[] => {
      const tools = [...order.flatMap((each) => byName.get(each) ?? []), ...last];
      const offered = new Set(tools.map((tool) => tool.originalName));
      const cases = pool.cases.filter(
        ({ expected }) => expected?.some((each) => offered.has(each)) ?? offered.size > 0,
      );
      const instructions = pool.ownTools ? surface.set.instructions : surface.instructions();
      return cases.length ? [{ set: name, surface, order: index, tools, instructions, cases }] : [];
    }),
  );
}

export function planRun(suite: Suite, open: OpenArms, { checkJudge = false } = {}): Plan {
  const [baseline] = open.arms;
  const arms = checkJudge && baseline ? [...open.arms, { ...baseline, name: CONTROL_SET }] : open.arms;
  const shortlist = suite.shortlist === undefined ? undefined : makeShortlist(open.arms, suite.shortlist);
  const none = suite.cases.some(({ expected }) => expected?.includes(NONE_TOOL.name));
  const blocks = poolCases(suite.cases, shortlist).flatMap((pool) => poolBlocks(pool, arms, open.rivals, suite, none));
  const asked = new Set(blocks.flatMap((block) => block.cases));
  return { arms, blocks, cases: suite.cases.filter((each) => asked.has(each)), shortlist: shortlist?.groups };
}

/** A model that must write arguments is shown schemas, whatever the suite's view. */
export function viewFor(block: Block, view: View): View {
  return block.cases.some(writesCalls) ? "full" : view;
}

/** Only what the view shows is kept, so that an edit which the model cannot see spoils no cached answer. */
export function offerOf(block: Block, suiteView: View): Offer {
  const view = viewFor(block, suiteView);
  const tools = block.tools.map(({ definition: { name, description, inputSchema } }): ToolDefinition => {
    if (view === "full") return { name, description, inputSchema };
    return { name, description: view === "compact" ? description : undefined, inputSchema: { type: "object" } };
  });
  return { view, instructions: block.instructions, tools };
}
