// Why a run that fails no gate may still not pass: it could not have seen the regression.

import { FEWEST_GROUPS } from "../bench/control.js";
import { CONTROL_SET } from "../bench/results.js";
import { isReal } from "../judges/judge.js";
import { familyOfName } from "../judges/references.js";
import { boundInPoints, counted, listed, percent, points, range } from "../text/format.js";
import { breaksBound, compares, type Gates, judgedArms } from "./gate-terms.js";
import { leastScore } from "./metrics.js";
import { type Arm, type Comparison, decidingComparisons, decidingMetric, type Summary } from "./summary.js";
import { anotherJudge, BOTH_NAMES } from "./warnings.js";
import { unseenSentences } from "./wording.js";

type Doubt = string | false | undefined;

/** With more than this share of trials unscored, what is left may not be like the whole. */
const MOST_UNSCORED = 0.1;
/** A run that cannot rule out the loss of this share of the baseline's score has not ruled out a collapse. */
const COLLAPSE = 1 / 2;
/** Each of these says that the figures may not be those of the sets as meant. */
const BLOCKING_WARNINGS = ["baseline-assumed", "refused-list"];
const MORE_CASES = "Add cases for other tasks, in groups of like size.";

export function oneOrderSentence(model: string): string {
  return `Tool order can move ${model}, and one order cannot tell that from the wording. Run it with four orders or more, or six for blend.`;
}

function leastFor(summary: Summary, model: string): number {
  return leastScore(decidingMetric(summary, model), summary.models.find(({ name }) => name === model)?.chance);
}

function fewGroups(groups: number, metric: string): Doubt {
  return (
    groups < FEWEST_GROUPS &&
    `The run has ${counted(groups, "group")} of cases for ${metric}, and a gate needs at least ${FEWEST_GROUPS}. Add cases for other tasks: paraphrases count as one.`
  );
}

/** An agent or a host is the real thing. So is a judge of which only a foreign file's trials are known. */
function controlDoubt(
  summary: Summary,
  { name, view, control, kind = familyOfName(name)?.kind }: Summary["models"][number],
): Doubt {
  const check = summary.judgeChecks.find(({ model }) => model === name);
  if (isReal(kind) || check?.readsDescriptions === "yes" || !(kind || view || check)) return undefined;
  const lead = `${name} is not shown to read descriptions here, so it could miss any change to them`;
  if (check?.failed) return `${lead}: it failed the control. ${anotherJudge(name)}`;
  // A judge that new text alone has lifted does read it.
  const own = decidingComparisons(summary).filter(({ model }) => model === name);
  if (check && own.some(({ verdict, wording }) => verdict === "better" && wording?.sameNames)) return undefined;
  if (check) return `${lead}: the control cannot tell. Add cases, or run bench with --check-judge.`;
  return control && "skipped" in control
    ? `${lead}: the control was skipped, since ${control.skipped}`
    : `${lead}: the run has no control. Run bench with --check-judge.`;
}

function armDoubts({ model, set, basis }: Arm, summary: Summary): Doubt[] {
  if (!basis) return [`"${set}" has no trial scored for ${decidingMetric(summary, model)} with ${model}.`];
  return [
    basis.oneOrder && oneOrderSentence(model),
    basis.unanswered > 0 &&
      `For "${set}", ${model} has no answer to ${counted(basis.unanswered, "case")}, which could hide a loss. Mend what its trials failed on, and run again.`,
  ];
}

function minDoubts({ model, set, basis }: Arm, summary: Summary, min: number): Doubt[] {
  const [{ hiddenCases, leftOut }, metric] = [summary, decidingMetric(summary, model)];
  const least = leastFor(summary, model);
  const lacking = (hiddenCases ?? 0) + (leftOut.find((each) => each.set === set)?.cases.length ?? 0);
  return [
    min <= least + 1e-12 && `With ${model}, ${metric} cannot fall under ${percent(least)}. Ask for more than that.`,
    basis && fewGroups(basis.groups, metric),
    basis &&
      basis.floor < min - 1e-12 &&
      `For "${set}" with ${model}, ${metric} would be ${percent(basis.floor)} if its failed trials were wrong. Run again.`,
    lacking > 0 &&
      `"${set}" lacks the tools for ${counted(lacking, "case")}, which its score leaves out. Offer them, or remove the cases.`,
  ];
}

/** Whether the judge was shown the whole change, and some case was at stake in each part of it. */
function coverageDoubts({ model, set, wording }: Comparison, { split }: Summary): Doubt[] {
  if (!wording) return [];
  const [cases, { unseen, untested, neverWon }] = [split ? `case of the ${split.name} split` : "case", wording];
  return [
    unseen.length > 0 && `The loss of "${set}" has no bound, since ${unseenSentences(model, wording)}`,
    untested.length > 0 &&
      `"${set}" changes ${listed(untested, 20)}, which no ${cases} in this run expects. Add cases, or list what may go without them under "untested" in the suite.`,
    neverWon.length > 0 &&
      `"${set}" changes ${listed(neverWon, 20)}, which ${model} never rightly chooses under either set, so no loss could show. Add cases that it wins, or list it under "untested" in the suite.`,
  ];
}

function gapDoubt({ model, set, worstCase }: Comparison, { baseline, warnings }: Summary, gates: Gates): Doubt {
  if (!worstCase || !(worstCase.missing || worstCase.share > MOST_UNSCORED || breaksBound(worstCase, gates)))
    return false;
  const codes = warnings.flatMap((each) => (each.set === set ? each.code : []));
  const remedy = codes.includes("dropped-cases")
    ? `It lacks tools that "${baseline}" offers. ${BOTH_NAMES} If it is gone for good, remove them.`
    : codes.includes("relabelled-cases")
      ? BOTH_NAMES
      : "Run again.";
  return `For "${set}" with ${model}, ${counted(worstCase.unscored, "failed or missing trial")} could hide a loss. ${remedy}`;
}

/** Whether each gate would have fired if the set had collapsed, and whether the run rules out that it did. */
function reachDoubts(comparison: Comparison, summary: Summary, gates: Gates): Doubt[] {
  const { model, baseline, set, metric, delta, high, maxLoss, smallestLoss, shared, lostTools = [] } = comparison;
  const before = summary.arms.find((arm) => arm.model === model && arm.set === baseline);
  const score = (shared?.baseline ?? before?.metrics[metric])?.value ?? 0;
  const stake = score - leastFor(summary, model);
  const sure = before?.basis?.sureGroups ?? 0;
  const [lead, had] = [`For "${set}" with ${model},`, `"${baseline}" has ${metric} of ${percent(score)}`];
  const rivals = decidingComparisons(summary).filter((each) => each.model === model).length - 1;
  if (comparison.verdict === "better") return [];
  const worse = (): Doubt => {
    if (smallestLoss === undefined) {
      const fewer = rivals ? " Or compare fewer sets at once." : "";
      return `${lead} not even a collapse would be called worse: ${had}, and wins too few groups, or too unevenly. ${MORE_CASES}${fewer}`;
    }
    if (high < 0)
      return `${lead} the interval shows a loss (${range(comparison)}), which among several sets may be luck. Compare it alone.`;
    if (lostTools.length)
      return `${lead} every case of ${listed(lostTools)} is now lost, and they are too few for the verdict "worse". Gate on "broken" too, or add cases.`;
    return (
      maxLoss >= stake * COLLAPSE &&
      `${lead} the run cannot rule out a loss of ${boundInPoints(maxLoss)} points, and ${had}. ${MORE_CASES}`
    );
  };
  return [
    gates.failOnWorse && worse(),
    stake <= (gates.maxLoss ?? -1) + 1e-12 &&
      `${lead} even a collapse is within the loss allowed, since ${had}. Allow less.`,
    gates.failOnBroken &&
      sure < FEWEST_GROUPS &&
      `With ${model}, "${baseline}" always wins a case in only ${counted(sure, "group")}, and the gate "broken" needs ${FEWEST_GROUPS}. ${MORE_CASES}`,
    gates.failOnBroken &&
      delta < 0 &&
      -delta >= stake * COLLAPSE &&
      `${lead} ${metric} falls by ${points(delta)} points, though no case is shown to be always lost. Gate on "worse" too.`,
  ];
}

function comparisonDoubts({ model, set }: Arm, summary: Summary, gates: Gates): Doubt[] {
  const comparison = decidingComparisons(summary).find((each) => each.model === model && each.set === set);
  if (!comparison) return [`"${set}" shares no scored trial with "${summary.baseline}" for ${model}.`];
  const few = fewGroups(comparison.groups, comparison.metric);
  const unconfirmed = summary.unconfirmed.filter((each) => each.model === model && each.set === set).length;
  return [
    few,
    ...coverageDoubts(comparison, summary),
    comparison.oneOrder ? oneOrderSentence(model) : gapDoubt(comparison, summary, gates),
    ...(few || comparison.oneOrder ? [] : reachDoubts(comparison, summary, gates)),
    gates.failOnBroken &&
      unconfirmed > 0 &&
      `"${set}" seems to break ${counted(unconfirmed, "case")}, but ${model} samples, and fresh askings have not confirmed it. Run bench with --fail-on broken.`,
  ];
}

export function findDoubts(summary: Summary, gates: Gates): string[] {
  if (!summary.complete) return ["Shards are missing. Gate the report that merges them all."];
  const arms = summary.arms.filter(({ set }) => set !== CONTROL_SET);
  const [challengers, judged] = [arms.filter(({ set }) => set !== summary.baseline), judgedArms(summary, gates)];
  const doubts: Doubt[] = [
    compares(gates) && challengers.length === 0 && "There is only one set, so nothing is compared. Name a second.",
    gates.min !== undefined && judged.length === 0 && `There is no set "${gates.minFor}".`,
    summary.warnings.some(({ code }) => code === "scored-on-training") &&
      "A tuned set is scored on cases that it was fitted to, which can hide a loss. Gate it on the test split.",
    ...summary.warnings.map(({ code, message }) => BLOCKING_WARNINGS.includes(code) && message),
    ...summary.models.flatMap(({ name, answeredBy = [] }) => [
      leastFor(summary, name) === 1 &&
        `With so few tools, ${summary.metric} cannot be missed. Decide by a shallower recall, or offer more tools.`,
      answeredBy.length > 1 &&
        `${name} was answered by ${listed(answeredBy)}, so the sets may not have met the same model. Run it with --no-cache.`,
    ]),
    ...challengers.flatMap((arm) => comparisonDoubts(arm, summary, gates)),
    ...judged.flatMap((arm) => minDoubts(arm, summary, gates.min ?? 0)),
    ...arms.flatMap((arm) => armDoubts(arm, summary)),
    ...summary.models.map((model) => controlDoubt(summary, model)),
  ];
  return [...new Set(doubts.filter((each) => typeof each === "string"))];
}
