import { compareText } from "../base/values.js";

interface FusionOptions {
  /** How little the first ranks stand out. By default 60. */
  k?: number;
  /** One for each ranking. By default they share 1 equally. */
  weights?: readonly number[];
}

/**
 * Reciprocal rank fusion (Cormack, Clarke and Büttcher, 2009) of lists of ids, each best first.
 * An id scores the sum of `weight / (k + rank)`, ranks counting from 1. Equal scores are in order of id.
 */
export function fuseRankings(
  rankings: readonly (readonly string[])[],
  { k = 60, weights }: FusionOptions = {},
): { id: string; score: number }[] {
  const ranks = rankings.map((ranking) => new Map([...new Set(ranking)].map((id, at) => [id, at + 1])));
  const scoreOf = (id: string): number =>
    ranks.reduce((sum, rankOf, list) => {
      const rank = rankOf.get(id) ?? Number.POSITIVE_INFINITY;
      return sum + (weights?.[list] ?? 1 / ranks.length) / (k + rank);
    }, 0);
  return [...new Set(rankings.flat())]
    .map((id) => ({ id, score: scoreOf(id) }))
    .sort((a, b) => b.score - a.score || compareText(a.id, b.id));
}
