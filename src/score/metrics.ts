import { UserError } from "../base/errors.js";
import { suggestName } from "../base/suggest.js";
import { depthOf, type RunCase, type RunModel, type Trial } from "../bench/results.js";
import { sum } from "../stats/sample.js";

export type CaseKinds = Pick<RunCase, "relevant" | "arguments" | "forbidden">;

export interface Metric {
  name: string;
  covers(each: CaseKinds): boolean;
  /** How far down a ranking of tools it reads. */
  deepestRank?: number;
  /** From 0 to 1, for a trial that did not fail. Nothing where the trial does not say. */
  score(trial: Trial): number | undefined;
}

const NDCG_DEPTH = 10;

const isEvidence = (each: CaseKinds): boolean => each.relevant !== undefined;
const isToolChoice = (each: CaseKinds): boolean => !isEvidence(each);

export function toolRecall(k: number): Metric {
  const score: Metric["score"] = ({ rank }) => Number(rank !== undefined && rank <= k);
  return { name: `recall@${k}`, covers: isToolChoice, deepestRank: k, score };
}

/** A host's search decides on the recall at the number of tools that it returns. */
export function decidingFor({ search }: Pick<RunModel, "search">, usual: Metric): Metric {
  return search ? toolRecall(search.returns) : usual;
}

function toolMetrics(ks: readonly number[]): Metric[] {
  return [
    ...ks.map(toolRecall),
    { name: "mrr", covers: isToolChoice, deepestRank: Infinity, score: ({ rank }) => (rank ? 1 / rank : 0) },
    { name: "probability", covers: isToolChoice, score: ({ probability }) => probability },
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

const SAFE: Metric = {
  name: "safe",
  covers: (each) => each.forbidden !== undefined,
  score: ({ safe }) => (safe === undefined ? undefined : Number(safe)),
};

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
  const all = [...toolMetrics(ks), ARGUMENTS, ...evidenceMetrics(ks, mixed ? "evidence-" : ""), SAFE].filter((metric) =>
    cases.some(metric.covers),
  );
  const spelling = cases.every(isEvidence) ? name.replace(/^evidence-/, "") : name;
  const found = all.find((metric) => metric.name === spelling);
  if (found) return { all, deciding: found };
  const names = all.map((metric) => metric.name);
  throw new UserError(`These cases have no metric "${deciding}". ${suggestName(deciding, names)}`);
}

/** About what a metric gives when the right tool is always last. `chance` is a blind pick's recall@1. */
export function leastScore(metric: string, chance = 0): number {
  if (metric === "mrr") return chance;
  return Number(metric.startsWith("recall@") && (depthOf(metric) ?? 0) * chance > 1 - 1e-9);
}

/** 1 for a trial that is won, and else 0. A graded metric is won by a right first choice, or by finding any relevant item. */
export function winOf(metric: Metric): Metric {
  const isGraded = metric.covers === isToolChoice && depthOf(metric.name) === undefined;
  const { score } = isGraded ? toolRecall(1) : metric;
  return {
    ...metric,
    score(trial) {
      const value = score(trial);
      return value && 1;
    },
  };
}

/** Whether a judge that was asked for only its first few choices ranked deep enough for this metric. */
export function isSupported(
  metric: Metric,
  { name, rankDepth, host, readings }: RunModel,
  trials: readonly Trial[],
): boolean {
  if (rankDepth === undefined || (metric.deepestRank ?? 0) <= rankDepth) return true;
  if (host || readings) return false;
  // The first tool below those asked for has an exact rank only when it is the last one left.
  return !trials.some(({ model, expected, rank = 0 }) => model === name && expected && rank > rankDepth + 1);
}
