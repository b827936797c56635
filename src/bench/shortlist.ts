import { Bm25Index } from "../retrieval/bm25-index.js";
import { lookAlikeGroups } from "../retrieval/look-alikes.js";
import type { SurfaceTool } from "../surface/reword.js";
import type { Case } from "./cases.js";

export interface Shortlist {
  size: number;
  groups: string[][];
  groupFor(testCase: Case): string[] | undefined;
}

/**
 * With a size, look-alikes are grouped by the text of all sets at once, so that no set gets easier groups than another.
 * Groups that are given are kept, and then only the baseline's text is read, so that no other set can move its score.
 */
export function makeShortlist(sets: SurfaceTool[][], wanted: number | string[][]): Shortlist {
  const read = Array.isArray(wanted) ? sets.slice(0, 1) : sets;
  const texts = new Map<string, string>();
  for (const { originalName, definition } of read.flat()) {
    const text = `${texts.get(originalName) ?? originalName}\n${definition.name}\n${definition.description ?? ""}`;
    texts.set(originalName, text);
  }
  const groups = Array.isArray(wanted) ? wanted : lookAlikeGroups(texts, wanted);
  const groupOf = new Map(groups.flatMap((group) => group.map((name) => [name, group] as const)));
  const offered = read.map((tools) => new Set(tools.map((tool) => tool.originalName)));
  const index = new Bm25Index();
  for (const [name, text] of texts) index.set(name, text);

  return {
    size: Array.isArray(wanted) ? Math.max(...groups.map(({ length }) => length)) : wanted,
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
