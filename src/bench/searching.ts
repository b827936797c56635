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
  const sought = cases.flatMap((each): Case[] => (isSought(each, names) ? [{ ...each, ...plain }] : []));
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

  const shown = new Map<Case, Set<string>>(sought.map((each) => [each, new Set()]));
  for (const block of blocks) {
    const hash = shows(offerOf(block, "full"));
    for (const each of block.cases) shown.get(each)?.add(hash);
  }
  let differs = false;
  const asked = new Map<Case, Case>();
  for (const [each, { size }] of shown) {
    const queries = each.queries?.filter((query) => takes(query, size > 1));
    asked.set(each, { ...each, queries: queries?.length ? queries : undefined });
    differs ||= size > 1 && !queries?.length;
  }
  for (const block of blocks) block.cases = block.cases.flatMap((each) => asked.get(each) ?? []);
  const readings = differs ? Math.max(FEWEST_READINGS, sheetsNeeded) : 1;
  // Stated queries are repeated to stand beside every reader, and each as often.
  const trialsOf = ({ queries = [""] }: Case): number => Math.ceil(readings / queries.length) * queries.length;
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
