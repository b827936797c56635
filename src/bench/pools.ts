import type { ToolDefinition } from "../catalog/tool.js";
import { Bm25Index } from "../retrieval/bm25-index.js";
import { type Case, writesCalls } from "../suite/suite.js";
import type { ArmSurface } from "../suite/surfaces.js";
import { lookAlikeGroups } from "./shortlist.js";

/** Cases that are offered the same tools in the same way, and so share a prompt's beginning. */
export interface Pool {
  cases: Case[];
  /** The cases' own tools, which replace the surface. */
  ownTools?: ToolDefinition[];
  /** The part of the surface that a shortlist offers, by original name. */
  shortlist?: string[];
}

export interface Shortlist {
  groups: string[][];
  groupFor(testCase: Case): string[] | undefined;
}

/** Groups are judged on every arm's text at once, so that no arm gets easier company than another. */
export function makeShortlist(arms: ArmSurface[], size: number): Shortlist {
  const texts = new Map<string, string>();
  for (const { originalName, definition } of arms.flatMap((arm) => arm.surface.tools())) {
    const text = `${texts.get(originalName) ?? originalName}\n${definition.name}\n${definition.description ?? ""}`;
    texts.set(originalName, text);
  }
  const groups = lookAlikeGroups(texts, size);
  const groupOf = new Map(groups.flatMap((group) => group.map((name) => [name, group] as const)));
  const offered = arms.map((arm) => new Set(arm.surface.tools().map((tool) => tool.originalName)));
  const index = new Bm25Index();
  for (const [name, text] of texts) index.set(name, text);

  return {
    groups,
    groupFor({ expected = [], prompt }) {
      const anchor =
        expected.find((name) => offered.every((names) => names.has(name))) ??
        expected.find((name) => groupOf.has(name)) ??
        // A case with no tool of ours meets the tools that it is likeliest to be mistaken for.
        index.search(prompt, { limit: 1 })[0]?.id;
      return anchor === undefined ? groups[0] : groupOf.get(anchor);
    },
  };
}

export function poolCases(cases: Case[], shortlist: Shortlist | undefined): Pool[] {
  const pools = new Map<string, Pool>();
  for (const testCase of cases) {
    const { tools: ownTools, relevant } = testCase;
    const group = ownTools || relevant ? undefined : shortlist?.groupFor(testCase);
    const key = JSON.stringify([ownTools, group, relevant !== undefined, writesCalls(testCase)]);
    const pool = pools.get(key) ?? { cases: [], ownTools, shortlist: group };
    pool.cases.push(testCase);
    pools.set(key, pool);
  }
  return [...pools.values()];
}
