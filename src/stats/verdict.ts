import type { Estimate } from "./estimate.js";
import { type Difference, pairedDifference } from "./intervals.js";
import { ALPHA } from "./student.js";

/** Holm's step-down correction. Each adjusted p, in the order given, is compared with the level of the whole family. */
export function holm(ps: readonly number[]): number[] {
  const ascending = ps.map((p, index) => ({ p, index })).sort((a, b) => a.p - b.p);
  const adjusted = [...ps];
  let floor = 0;
  for (const [step, { p, index }] of ascending.entries()) {
    floor = Math.max(floor, Math.min(1, p * (ps.length - step)));
    adjusted[index] = floor;
  }
  return adjusted;
}

export type Verdict = "better" | "worse" | "same" | "unclear";

/** `p` is after Holm's correction. The interval is each difference's own. */
export interface JudgedDifference extends Difference {
  pUnadjusted: number;
  verdict: Verdict;
}

export function verdictOf({ delta, low, high, p }: Difference, margin: number): Verdict {
  if (p < ALPHA) return delta > 0 ? "better" : "worse";
  return low >= -margin && high <= margin ? "same" : "unclear";
}

/** Judges several sets' differences from one baseline, as one family. */
export function judgeFamily(estimates: readonly Estimate[], margin: number): JudgedDifference[] {
  const differences = estimates.map(pairedDifference);
  const adjusted = holm(differences.map(({ p }) => p));
  return differences.map((own, index) => {
    const difference = { ...own, p: adjusted[index] as number };
    return { ...difference, pUnadjusted: own.p, verdict: verdictOf(difference, margin) };
  });
}

const COIN_FLIPS = 1 / 5;

/**
 * How many sheets under each set must agree before a case is broken. A coin flip does so once in 4 ** sheets. If a fifth
 * of the cases are coin flips, this many keeps the chance that any does under 5%.
 */
export function sheetsToConfirm(cases: number, triedSets: number): number {
  return Math.ceil(Math.log2((Math.max(1, cases * triedSets) * COIN_FLIPS) / ALPHA) / 2);
}
