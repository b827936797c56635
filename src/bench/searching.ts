// How a plan's cases are put to a host's search, and what came of each.

import { hostToolOf } from "../judges/hosts.js";
import { NONE_TOOL, type Searches } from "../judges/judge.js";
import type { Case } from "./cases.js";
import { type Block, offerOf, type Plan, planTrials } from "./plan.js";
import type { RunCase, Trial } from "./results.js";

/** Fewer readers of sheets than this give false verdicts more often than one time in twenty. */
export const FEWEST_READINGS = 4;

/** A search is judged only on requests for our own tools. */
export function isSought({ expected }: RunCase, rivals: readonly string[]): boolean {
  return expected?.every((name) => name !== NONE_TOOL.name && !rivals.includes(name)) ?? false;
}

/**
 * Each of a case's own queries is a trial, and without any it has the one from a sheet. But sets that show the model different
 * things get different queries, whose luck must not pass for the wording's effect, so each then has several readers.
 */
export function searchBlocks(
  { shows, takes }: Searches,
  { sets, cases, settings }: Plan,
  sheetsNeeded: number,
): Block[] {
  const rivals = settings.rivals.filter((tool) => !hostToolOf(tool));
  const names = settings.rivals.map(({ name }) => name);
  const plain = { arguments: undefined, match: undefined, before: undefined, forbidden: undefined };
  const sought = cases.flatMap((each): Case[] => {
    const queries = each.queries?.filter(takes);
    return isSought(each, names) ? [{ ...each, ...plain, queries: queries?.length ? queries : undefined }] : [];
  });
  // A host searches the whole surface, in no order.
  const whole = {
    ...settings,
    rivals,
    orders: 1,
    pairs: 0,
    shortlist: undefined,
    checkJudge: false,
    offersNone: false,
  };
  const blocks = planTrials(sets, sought, whole).blocks.map((block): Block => ({ ...block, rivals: names }));

  const shown = new Map<Case, string>();
  const differs = blocks.some((block) => {
    const hash = shows(offerOf(block, "full"));
    return block.cases.some((each) => !each.queries && (shown.get(each) ?? shown.set(each, hash).get(each)) !== hash);
  });
  const readings = differs ? Math.max(FEWEST_READINGS, sheetsNeeded) : 1;
  const trialsOf = ({ queries = [] }: Case): number => Math.max(readings, queries.length);
  return blocks.flatMap((block) =>
    Array.from({ length: block.cases.reduce((most, each) => Math.max(most, trialsOf(each)), 0) }, (_, order) => ({
      ...block,
      order,
      readings: differs ? readings : undefined,
      cases: block.cases.filter((each) => order < trialsOf(each)),
    })),
  );
}

const originalNames = new WeakMap<Block["tools"], { byShown: Map<string, string>; byOriginal: Map<string, string> }>();

/** A tool that the query does not match ranks below all that could be returned. */
export function scoreSearch(
  { search, returns }: Searches,
  { tools }: Block,
  expected: string[],
  question: Parameters<Searches["search"]>[0],
): Pick<Trial, "rank" | "query" | "loaded"> & { chosen?: string; model?: string } {
  const names = originalNames.get(tools) ?? {
    byShown: new Map(tools.map(({ originalName, definition }) => [definition.name, originalName])),
    byOriginal: new Map(tools.map(({ originalName, definition }) => [originalName, definition.name])),
  };
  originalNames.set(tools, names);
  const { query, returned, rank, model } = search(
    question,
    expected.flatMap((name) => names.byOriginal.get(name) ?? []),
  );
  const loaded = returned.map((name) => names.byShown.get(name) ?? name);
  return { rank: rank ?? Math.max(tools.length, returns) + 1, query, loaded, chosen: loaded[0], model };
}
