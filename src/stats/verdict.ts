import type { Estimate } from "./estimate.js";
import { holm } from "./holm.js";
import { pairedDifference } from "./intervals.js";
import { ALPHA } from "./student.js";
import type { Difference } from "./welch.js";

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
