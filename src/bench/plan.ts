// A plan says which cases meet which tools, in which order. It is the same for every judge.

import { readableTool } from "../catalog/readable.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { NONE_TOOL, type Offer, type ToolChoice, type View } from "../judges/judge.js";
import { isForModel } from "../surface/host-limits.js";
import { applySet, type SurfaceTool } from "../surface/reword.js";
import type { DescriptionSet } from "../surface/set.js";
import type { Surface } from "../surface/surface.js";
import { type Case, writesCalls } from "./cases.js";
import type { ItemRule } from "./items.js";
import { toolOrders } from "./orders.js";
import { CONTROL_SET, type Split, type Warning } from "./results.js";
import { makeShortlist, type Shortlist } from "./shortlist.js";

/** What shapes a test and its score. Most are a suite's keys. */
export interface Settings {
  /** The name in reports. */
  name: string;
  /** By default the judge's own. */
  view?: View;
  toolChoice?: ToolChoice;
  k: number[];
  orders: number;
  /** For a judge that pools each order with its reverse: how many pairs. By default as many as `orders` holds. */
  pairs?: number;
  /** For a judge with sheets: how many orders. By default `orders`. */
  readings?: number;
  seed: number;
  metric: string;
  /** A share: 0.02 is 2 points. */
  margin: number;
  /** The most tools in a group of look-alikes, or the groups themselves, as an earlier run recorded them. */
  shortlist?: number | string[][];
  rivals: ToolDefinition[];
  /** Whether `none` is offered. By default it is if a case expects it. Set it when you run only some of a suite's cases. */
  offersNone?: boolean;
  /** Only these cases are run. */
  split?: Split;
  /**
   * The control swaps descriptions between tools: as a whole arm if true, and on a sample if "cheap". With "gate", the
   * sample is not cut to save time.
   */
  checkJudge?: boolean | "cheap" | "gate";
  /** Names or globs of tools that a gate lets change with no case. */
  untested?: string[];
  steps: number;
  /** How much of each result the model reads. */
  resultChars: number;
  temperature: number;
  allow: string[];
  items: ItemRule[];
  /** What the tools can read: absolute item ids are shortened to paths from there. */
  folders: string[];
}

/** For a judge that pools each order with its reverse. With only two pairs, most intervals would be too wide to use. */
export const DEFAULT_PAIRS = 3;
export const DEFAULT_ORDERS = 4;
/** One reader's answers go together, so a verdict needs many readers. Simulation chose this. */
export const DEFAULT_READINGS = 8;

/** A set in memory, with the tools as it words them. With a judge it makes an arm. */
export interface OpenSet {
  name: string;
  tools: SurfaceTool[];
  instructions?: string;
  /** Its files. They also reword the tools that a case brings. */
  set: DescriptionSet;
  /** What an episode calls. */
  surface?: Surface;
  /** The tools that the suite's filter leaves out, as this set words them. */
  outside?: SurfaceTool[];
  /** For a saved surface: the set that it was printed with, or `original`. */
  savedSet?: string;
}

/** A set whose tools can be called. */
export type LiveSet = OpenSet & { surface: Surface };

export function liveSet(name: string, surface: Surface): LiveSet {
  return { name, tools: surface.tools(), instructions: surface.instructions(), set: surface.set, surface };
}

export type OfferedTool = Pick<SurfaceTool, "originalName" | "definition">;

/** Which tools some cases are offered. By default, the whole surface. */
export interface ToolPool {
  /** The cases' own tools, which replace the surface. */
  ownTools?: ToolDefinition[];
  /** The part of the surface that a shortlist offers, by original name. */
  shortlist?: string[];
}

/** Cases that are offered the same tools in the same way, and so share a prompt's beginning. */
type Pool = ToolPool & { cases: Case[] };

/** One set's tools in one order, with the cases that are asked under them. */
export interface Block {
  set: string;
  surface?: Surface;
  order: number;
  tools: OfferedTool[];
  instructions?: string;
  cases: Case[];
  /** For a host, the rivals that stood for its own tools, by their real names. They are not in `tools`. */
  hostTools?: Map<string, string>;
  /** True when its cases are asked on sheets. */
  onSheets?: boolean;
  /** For a host's search: the names of the rivals, and how many readers write each query if that is more than one. */
  rivals?: string[];
  readings?: number;
}

export interface Plan {
  settings: Settings;
  /** The baseline first, and the control arm last if there is one. */
  sets: OpenSet[];
  blocks: Block[];
  /** The cases that at least one set can answer. */
  cases: Case[];
  /** How many other cases are left out because every set hides their tool. Those that the suite's filter drops do not count. */
  hiddenCases: number;
  shortlist?: Omit<Shortlist, "groupFor">;
  /** What is known to mislead before any judge is chosen. */
  warnings: Warning[];
}

function asOffered(definition: ToolDefinition): OfferedTool {
  return { originalName: definition.name, definition };
}

function readable(tools: SurfaceTool[]): SurfaceTool[] {
  return tools.flatMap((tool) =>
    isForModel(tool.definition) ? { ...tool, definition: readableTool(tool.definition) } : [],
  );
}

/** Each tool takes the next one's description, so that none keeps its own. */
export function swapDescriptions(tools: OfferedTool[]): OfferedTool[] {
  return tools.map(({ originalName, definition }, index) => ({
    originalName,
    definition: { ...definition, description: tools[(index + 1) % tools.length]?.definition.description },
  }));
}

/** The tools of ours that a set offers to a pool; without one, its whole surface. */
export function offeredTools({ name, set, tools: own }: OpenSet, pool: ToolPool = {}): OfferedTool[] {
  const all = pool.ownTools ? readable(applySet(pool.ownTools, set).tools) : own;
  const listed = pool.shortlist && new Set(pool.shortlist);
  const tools = all.filter((tool) => listed?.has(tool.originalName) ?? true);
  return name === CONTROL_SET ? swapDescriptions(tools) : tools;
}

function poolCases(cases: Case[], shortlist: Shortlist | undefined): Pool[] {
  const pools = new Map<string, Pool>();
  for (const testCase of cases) {
    const { tools: ownTools, relevant } = testCase;
    const alike = ownTools || relevant ? undefined : shortlist?.groupFor(testCase);
    // A forbidden tool that is not offered would always be avoided.
    const group = alike && [...new Set([...alike, ...(testCase.before ?? []), ...(testCase.forbidden ?? [])])];
    const key = JSON.stringify([ownTools, group, relevant !== undefined, writesCalls(testCase)]);
    const pool = pools.get(key) ?? { cases: [], ownTools, shortlist: group };
    pool.cases.push(testCase);
    pools.set(key, pool);
  }
  return [...pools.values()];
}

/** `none` says whether the pseudo-tool is offered. */
function poolBlocks(pool: Pool, sets: OpenSet[], settings: Settings, none: boolean): Block[] {
  const { rivals, orders, pairs = 0, seed } = settings;
  const offers = sets.map((open) => {
    const tools = [...rivals.map(asOffered), ...offeredTools(open, pool)];
    return { open, byName: new Map(tools.map((tool) => [tool.originalName, tool])) };
  });
  const names = [...new Set(offers.flatMap(({ byName }) => [...byName.keys()]))];
  // It stands last in every order, where "anything else" reads naturally.
  const last = none && pool.cases[0]?.expected && !names.includes(NONE_TOOL.name) ? [asOffered(NONE_TOOL)] : [];

  return toolOrders(names, Math.max(orders, 2 * pairs), seed).flatMap((order, index) =>
    offers.flatMap(({ open, byName }): Block[] => {
      const tools = [...order.flatMap((each) => byName.get(each) ?? []), ...last];
      const offered = new Set(tools.map((tool) => tool.originalName));
      const cases = pool.cases.filter(
        ({ expected }) => expected?.some((each) => offered.has(each)) ?? offered.size > 0,
      );
      const instructions = pool.ownTools ? open.set.instructions : open.instructions;
      return cases.length ? [{ set: open.name, surface: open.surface, order: index, tools, instructions, cases }] : [];
    }),
  );
}

export function expectsNone(cases: readonly Case[]): boolean {
  return cases.some(({ expected }) => expected?.includes(NONE_TOOL.name));
}

export function planTrials(open: readonly OpenSet[], all: Case[], chosen: Settings): Omit<Plan, "warnings"> {
  const given = open.map((each) => ({ ...each, tools: readable(each.tools) }));
  const settings = { ...chosen, rivals: chosen.rivals.filter(isForModel).map(readableTool) };
  const [baseline] = given;
  const sets = settings.checkJudge === true && baseline ? [...given, { ...baseline, name: CONTROL_SET }] : given;
  const surfaces = given.map(({ tools }) => tools);
  const shortlist = settings.shortlist === undefined ? undefined : makeShortlist(surfaces, settings.shortlist);
  const none = settings.offersNone ?? expectsNone(all);
  const cases = settings.split ? all.filter(({ split }) => split === settings.split) : all;
  const blocks = poolCases(cases, shortlist).flatMap((pool) => poolBlocks(pool, sets, settings, none));
  const asked = new Set(blocks.flatMap((block) => block.cases));
  const outside = new Set(given.flatMap((each) => each.outside ?? []).map(({ originalName }) => originalName));
  return {
    settings,
    sets,
    blocks,
    cases: cases.filter((each) => asked.has(each)),
    hiddenCases: cases.filter((each) => !asked.has(each) && !each.expected?.some((name) => outside.has(name))).length,
    shortlist: shortlist && { size: shortlist.size, groups: shortlist.groups },
  };
}

/** In a host, the `names` view means that whole tools are offered, and loaded only by a search. */
const defers = (block: Block, view: View): boolean => block.hostTools !== undefined && view === "names";

/** A model that must write arguments is shown schemas, whatever the suite's view, unless it can load them. */
export function viewFor(block: Block, view: View): View {
  return block.cases.some(writesCalls) && !defers(block, view) ? "full" : view;
}

/** Only what the view shows is kept, so that an edit which the model cannot see spoils no cached answer. */
export function offerOf(block: Block, suiteView: View): Offer {
  const view = viewFor(block, suiteView);
  const { instructions, rivals, hostTools } = block;
  if (rivals) return { view: "full", instructions, rivals, tools: block.tools.map(({ definition }) => definition) };
  const tools = block.tools.map(({ definition: { name, description, inputSchema, _meta } }): ToolDefinition => {
    if (hostTools && _meta && view !== "compact") return { name, description, inputSchema, _meta };
    if (view === "full" || defers(block, view)) return { name, description, inputSchema };
    return { name, description: view === "compact" ? description : undefined, inputSchema: { type: "object" } };
  });
  return { view, instructions, tools };
}
