import { UserError } from "../base/errors.js";
import { suggestName } from "../base/suggest.js";
import type { RunCase, Trial } from "../bench/results.js";
import { sum } from "../stats/sample.js";

export type CaseKinds = Pick<RunCase, "relevant" | "arguments">;

export interface Metric {
  name: string;
  covers(each: CaseKinds): boolean;
  /** From 0 to 1, for a trial that did not fail. Nothing where the trial does not say. */
  score(trial: Trial): number | undefined;
}

const NDCG_DEPTH = 10;

const isEvidence = (each: CaseKinds): boolean => each.relevant !== undefined;
const isToolChoice = (each: CaseKinds): boolean => !isEvidence(each);

export function toolRecall(k: number): Metric {
  return { name: `recall@${k}`, covers: isToolChoice, score: ({ rank }) => Number(rank !== undefined && rank <= k) };
}

function toolMetrics(ks: readonly number[]): Metric[] {
  const metric = (name: string, score: Metric["score"]): Metric => ({ name, covers: isToolChoice, score });
  return [
    ...ks.map(toolRecall),
    metric("mrr", ({ rank }) => (rank ? 1 / rank : 0)),
    metric("probability", ({ probability }) => probability),
  ];
}

function discountedGain(ranks: readonly number[]): number {
  return sum(ranks.map((rank) => (rank <= NDCG_DEPTH ? 1 / Math.log2(rank + 1) : 0)));
}

function evidenceMetrics(ks: readonly number[], prefix: string): Metric[] {
  const metric = (name: string, score: (hits: number[], relevant: number) => number): Metric => ({
    name,
    covers: isEvidence,
    score: ({ evidence }) => (evidence?.relevant ? score(evidence.hits, evidence.relevant) : undefined),
  });
  const bestRanks = (relevant: number): number[] =>
    Array.from({ length: Math.min(relevant, NDCG_DEPTH) }, (_, index) => index + 1);
  return [
    ...ks.map((k) => metric(`${prefix}recall@${k}`, (hits, all) => hits.filter((rank) => rank <= k).length / all)),
    metric(`${prefix}mrr`, ([first]) => (first ? 1 / first : 0)),
    metric(`ndcg@${NDCG_DEPTH}`, (hits, all) => discountedGain(hits) / discountedGain(bestRanks(all))),
  ];
}

const ARGUMENTS: Metric = {
  name: "arguments",
  covers: (each) => each.arguments !== undefined,
  score: ({ argumentsMatch }) => (argumentsMatch === undefined ? undefined : Number(argumentsMatch)),
};

/** The depth of a recall metric, such as 5 for `evidence-recall@5`. */
export function depthOf(metric: string): number | undefined {
  const depth = /^(?:evidence-)?recall@([1-9]\d*)$/.exec(metric)?.[1];
  return depth ? Number(depth) : undefined;
}

/**
 * The metrics that these cases have, and the one that `deciding` names, which may be a recall at a depth not in `k`.
 * A name that is none of them is a `UserError`.
 */
export function chooseMetrics(
  cases: readonly CaseKinds[],
  k: readonly number[],
  deciding: string,
): { all: Metric[]; deciding: Metric } {
  const mixed = cases.some(isEvidence) && cases.some(isToolChoice);
  const name = deciding.trim().toLowerCase();
  const ks = [...new Set([...k, depthOf(name) ?? []].flat())].sort((a, b) => a - b);
  const all = [...toolMetrics(ks), ARGUMENTS, ...evidenceMetrics(ks, mixed ? "evidence-" : "")].filter((metric) =>
    cases.some(metric.covers),
  );
  const spelling = cases.every(isEvidence) ? name.replace(/^evidence-/, "") : name;
  const found = all.find((metric) => metric.name === spelling);
  if (found) return { all, deciding: found };
  const names = all.map((metric) => metric.name);
  throw new UserError(`These cases have no metric "${deciding}". ${suggestName(deciding, names)}`);
}
