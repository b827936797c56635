// One rule for every gate: it passes only if the run could have seen a regression, and did not.

import { boundInPoints, counted, listed, percent, points, range } from "../text/format.js";
import { findDoubts } from "./doubts.js";
import { breaksBound, type Gates, hasGate, judgedArms } from "./gate-terms.js";
import { decidingComparisons, decidingMetric, type Summary } from "./summary.js";

export interface GateResult {
  /** `undecided` is when the trials cannot show that the gates hold. It is not a pass. */
  status: "passed" | "failed" | "undecided";
  reasons: string[];
  /** For gates that passed: how small a loss each could have seen. */
  sensitivity?: string[];
}

function failures(summary: Summary, gates: Gates): string[] {
  const bounds = decidingComparisons(summary).flatMap((comparison) => {
    const { set, baseline, model, metric } = comparison;
    if (comparison.oneOrder || !breaksBound(comparison, gates)) return [];
    const against = `than "${baseline}" on ${metric} with ${model}`;
    return gates.failOnWorse && comparison.verdict === "worse"
      ? `"${set}" is ${points(comparison.delta)} points worse ${against} (${range(comparison)}).`
      : `"${set}" may be ${boundInPoints(comparison.maxLoss)} points worse ${against}, and ${points(gates.maxLoss ?? 0)} are allowed.`;
  });
  const broken = (gates.failOnBroken ? summary.arms : []).flatMap(({ model, set }) => {
    const cases = summary.broken.filter((each) => each.model === model && each.set === set);
    const told = cases.map(({ case: id, was, now }) => (was === now ? id : `${id} (${was} to ${now || "no tool"})`));
    return cases.length
      ? `"${set}" breaks ${counted(cases.length, "case")} that "${summary.baseline}" always wins with ${model}: ${listed([...new Set(told)])}. If that is intended, edit the case.`
      : [];
  });
  const low = judgedArms(summary, gates).flatMap(({ model, set, metrics }) => {
    const metric = decidingMetric(summary, model);
    const [value, { min = 0 }] = [metrics[metric]?.value ?? 1, gates];
    return value < min - 1e-12
      ? `"${set}" has ${metric} of ${percent(value)} with ${model}, and the least allowed is ${percent(min)}.`
      : [];
  });
  return [...bounds, ...broken, ...low];
}

function sensitivity(summary: Summary, gates: Gates): string[] {
  const { arms, baseline } = summary;
  const compared = decidingComparisons(summary).flatMap(({ model, set, metric, smallestLoss, maxLoss }) => {
    const sure = arms.find((arm) => arm.model === model && arm.set === baseline)?.basis?.sureGroups ?? 0;
    const told = [
      gates.failOnWorse &&
        (smallestLoss === undefined
          ? "it is better than a baseline that had little to lose"
          : `the run could have seen a loss of ${boundInPoints(smallestLoss)} points of ${metric}, and did not`),
      gates.maxLoss !== undefined &&
        `the run could have seen any loss of over ${points(gates.maxLoss)} points, and shows at most ${boundInPoints(maxLoss)}`,
      gates.failOnBroken &&
        `the run could have seen the loss of one case, in any of the ${counted(sure, "group")} where "${baseline}" always wins one`,
    ];
    return told.flatMap((each) => (each ? `For "${set}" with ${model}, ${each}.` : []));
  });
  const spare = judgedArms(summary, gates).map(({ model, set, metrics }) => {
    const metric = decidingMetric(summary, model);
    const value = metrics[metric]?.value ?? 0;
    return `For "${set}" with ${model}, ${metric} is ${percent(value)}, so the run could have seen a loss of over ${points(value - (gates.min ?? 0))} points.`;
  });
  const blind = summary.models.some(({ view }) => !view)
    ? ["Trials alone do not show what changed, so whether the cases cover it is not checked."]
    : [];
  return [...compared, ...spare, ...blind];
}

/** Applies the gates to the deciding metric. With no gate, only a run in which every trial failed does not pass. */
export function applyGates(summary: Summary, gates: Gates): GateResult {
  const { arms } = summary;
  if (arms.some((arm) => arm.errors) && arms.every((arm) => arm.errors === arm.trials))
    return { status: "undecided", reasons: ["Every trial failed."] };
  if (!hasGate(gates)) return { status: "passed", reasons: [] };
  const failed = failures(summary, gates);
  if (failed.length) return { status: "failed", reasons: failed };
  const reasons = findDoubts(summary, gates);
  return reasons.length
    ? { status: "undecided", reasons }
    : { status: "passed", reasons, sensitivity: sensitivity(summary, gates) };
}
