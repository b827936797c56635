// Where a result misleads, as far as the trials show it.

import { groupBy, tally } from "../base/tally.js";
import { CONTROL_SET, missingShards, type RunModel, type Warning } from "../bench/results.js";
import { FEWEST_READINGS } from "../bench/searching.js";
import { BLEND, familyOfName } from "../judges/references.js";
import { estimateUnder } from "../stats/estimate.js";
import { shareInterval } from "../stats/intervals.js";
import { shorten } from "../text/escape.js";
import { counted, listed, percent, points, range, whole } from "../text/format.js";
import { type Scoring, scoringFor, shownIds } from "./arms.js";
import { droppedCases, dueIn, relabelledCases } from "./comparisons.js";
import { toolRecall } from "./metrics.js";
import { stealingWarnings } from "./stealing.js";
import { type Comparison, decidingComparisons, type Summary } from "./summary.js";
import { unseenSentences } from "./wording.js";

type Check = (summary: Summary, scoring: Scoring) => Warning[];

export const BOTH_NAMES = 'If a tool was renamed, give its cases both names, as in "expected: old|new".';

const CEILING = 0.95;
/** How far above chance a baseline is still no better: for certain, and when its interval reaches chance. */
const NEAR_CHANCE = { always: 0.03, unlessShown: 0.15 };

const shardsMissing: Check = (_summary, { run }) => {
  const missing = missingShards(run.record);
  if (missing.length === 0) return [];
  const message =
    `This is part of a run, without shard${missing.length > 1 ? "s" : ""} ${listed(missing, 10)}. ` +
    "Give every shard's folder to tooltrial report.";
  return [{ code: "missing-shards", message }];
};

const failedTrials: Check = ({ arms }, scoring) =>
  arms.flatMap(({ model, set, errors, trials }) => {
    if (errors === 0) return [];
    const failed = scoring.grid.cells(model, set).flatMap((trial) => (trial?.error === undefined ? [] : trial));
    const [commonest] = tally(failed.map(({ error = "" }) => error)).ranked();
    const cases = listed(
      [
        ...new Set(
          shownIds(
            scoring,
            failed.map((trial) => trial.case),
          ),
        ),
      ],
      3,
    );
    const message =
      `${whole(errors)} of ${counted(trials, "trial")} failed for "${set}" with ${model}, and ` +
      `${errors === 1 ? "is" : "are"} not scored (${cases}). Most often: ${shorten(commonest?.[0] ?? "", 300)}`;
    return [{ code: "failed-trials", message, model, set }];
  });

const missingTrials: Check = (summary, all) =>
  summary.arms.flatMap(({ model, set }) => {
    const { baseline } = summary;
    if (set === baseline || set === CONTROL_SET) return [];
    const scoring = scoringFor(all, all.run.record.models.find(({ name }) => name === model) as RunModel);
    if (!decidingComparisons(summary).some((each) => each.model === model && each.set === set)) {
      const message = `"${set}" and "${baseline}" share no trial scored for ${scoring.deciding.name} with ${model}, so they are not compared.`;
      return [{ code: "not-compared", message, model, set }];
    }
    const [isDue, before] = [dueIn(scoring, model, set), scoring.grid.cells(model, baseline)];
    const dropped = new Set(droppedCases(scoring, set));
    const missing = scoring.grid
      .cells(model, set)
      .filter(
        (trial, cell) => !(trial && before[cell]) && isDue(cell) && !dropped.has(scoring.grid.caseAt(cell).id),
      ).length;
    const message = `"${set}" or "${baseline}" lacks ${counted(missing, "trial")} with ${model}. Only those that both have are compared.`;
    return missing ? [{ code: "missing-trials", message, model, set }] : [];
  });

const droppedTools: Check = ({ baseline }, scoring) =>
  scoring.run.record.sets.flatMap(({ name: set }) => {
    if (set === CONTROL_SET) return [];
    const [dropped, relabelled] = [droppedCases(scoring, set), relabelledCases(scoring, set)];
    const told = (cases: string[]): string =>
      `${counted(cases.length, "case")} (${listed([...new Set(shownIds(scoring, cases))])})`;
    const lost =
      `"${set}" lacks the tools for ${told(dropped)} that "${baseline}" can run. ` +
      "Scores leave them out, and a gate counts them as missing.";
    const renamed =
      `"${set}" lacks some of the tools of "${baseline}", and alone can run ${told(relabelled)}, as after a rename. ` +
      `Scores leave them out, and a gate takes "${baseline}" to get them right.`;
    return [
      ...(dropped.length ? [{ code: "dropped-cases", message: `${lost} ${BOTH_NAMES}`, set }] : []),
      ...(relabelled.length ? [{ code: "relabelled-cases", message: `${renamed} ${BOTH_NAMES}`, set }] : []),
    ];
  });

const unseenChanges: Check = (summary, { run }) =>
  decidingComparisons(summary).flatMap(({ model, baseline, set, wording }) => {
    const { host, view } = summary.models.find(({ name }) => name === model) ?? {};
    if (host && wording?.unseen.length && !wording.seen) {
      const why =
        view === "names" ? " It sends only names until it searches, and no search loaded a changed tool." : "";
      const message = `"${baseline}" and "${set}" gave the host identical prompts, so any difference is noise.${why} ${unseenSentences(model, wording)}`;
      return [{ code: "identical-prompts", message, model, set }];
    }
    const code = "hidden-by-view";
    const isTold = run.record.warnings.some((each) => each.code === code && each.model === model && each.set === set);
    if (!wording?.unseen.length || (isTold && !wording.seen)) return [];
    return [{ code, message: `In "${set}", ${unseenSentences(model, wording)}`, model, set }];
  });

const fewReadings: Check = ({ models, comparisons }) =>
  models.flatMap(({ name: model, readings = FEWEST_READINGS }) => {
    const message = `${model} has only ${readings} readers for each case, and so few give false verdicts more often than one time in twenty. Use ${FEWEST_READINGS} orders or more.`;
    return readings > 1 && readings < FEWEST_READINGS && comparisons.length
      ? [{ code: "few-readings", message, model }]
      : [];
  });

const baselineAtCeiling: Check = ({ arms, baseline, metric, models }) =>
  arms.flatMap(({ model, set, metrics }) => {
    const value = metrics[metric]?.value ?? 0;
    // That is where an agent should be, and where it shows a loss best.
    const hasSheets = models.some(({ name, readings, search }) => name === model && (readings || search));
    if (set !== baseline || value < CEILING || hasSheets) return [];
    const message =
      `The baseline is at the ceiling with ${model}: ${metric} is ${percent(value)}, so a better set has no room to ` +
      "show it. Add harder cases, or tools that look alike.";
    return [{ code: "baseline-at-ceiling", message, model, set }];
  });

const baselineAtChance: Check = ({ baseline: set, models }, { grid }) =>
  models.flatMap(({ name: model, chance }) => {
    const estimate = estimateUnder(grid.scores(grid.cells(model, set), toolRecall(1)), true);
    if (!estimate || chance === undefined || chance >= 1) return [];
    const { value, low } = shareInterval(estimate);
    if (value - chance > (low <= chance ? NEAR_CHANCE.unlessShown : NEAR_CHANCE.always)) return [];
    const message =
      `The baseline is not clearly above chance with ${model}: recall@1 is ${percent(value)}, and a blind pick gets ` +
      `${percent(chance)}. Check the cases' expected tools, or try a larger model.`;
    return [{ code: "baseline-at-chance", message, model, set }];
  });

/** What to do about a judge that failed the control. */
export function anotherJudge(model: string): string {
  const other = familyOfName(model) === BLEND ? "a larger model" : "another judge, such as blend or a larger model";
  return `Try ${other}, and check that the prompts do not spell out the tools' names.`;
}

/** Whether the control was the default one, which `--check-judge` would enlarge. */
export function sampledControl({ models }: Summary, model: string): boolean {
  return models.some(({ name, control }) => name === model && control !== undefined);
}

const unreadDescriptions: Check = (summary) =>
  summary.judgeChecks.flatMap(({ model, readsDescriptions, failed }) => {
    if (readsDescriptions === "yes") return [];
    const more = sampledControl(summary, model)
      ? "Give --check-judge for a larger control."
      : "Add cases, or try a larger model or another view.";
    const finding = readsDescriptions === "no" && failed ? "does not read" : "is not shown to read";
    const remedy = failed ? anotherJudge(model) : more;
    const message = `${model} ${finding} descriptions on this surface, so a verdict of "same" from it means nothing. ${remedy}`;
    return [{ code: "descriptions-unread", message, model }];
  });

const hiddenLosses: Check = (summary) =>
  decidingComparisons(summary).flatMap(({ model, set, verdict }) => {
    const losses = summary.comparisons.filter(
      (each) => each.model === model && each.set === set && each.verdict === "worse" && each.metric !== "probability",
    );
    if (verdict === "worse" || losses.length === 0) return [];
    const told = losses.map((loss) => `${points(loss.delta)} points of ${loss.metric} (${range(loss)})`);
    const message =
      `"${set}" is not worse on ${summary.metric}, which decides, but with ${model} it loses ${listed(told)}. ` +
      "If that matters, make it the suite's metric.";
    return [{ code: "hidden-loss", message, model, set }];
  });

/** Whether a tool is found is another question than whether it is chosen. */
function choiceComparisons(summary: Summary): Comparison[] {
  return decidingComparisons(summary).filter(
    ({ model }) => !summary.models.some(({ name, search }) => name === model && search),
  );
}

const stealing: Check = (summary, { grid }) =>
  choiceComparisons(summary).flatMap((comparison) => stealingWarnings(grid, comparison));

const modelsDisagree: Check = (summary) =>
  [...groupBy(choiceComparisons(summary), ({ set }) => set)].flatMap(([set, comparisons]) => {
    const settled = comparisons.filter(({ verdict }) => verdict !== "unclear");
    if (new Set(settled.map(({ verdict }) => verdict)).size < 2) return [];
    const told = settled.map(({ verdict, model }) => `${verdict === "same" ? "the same" : verdict} with ${model}`);
    const message = `The models disagree: "${set}" is ${listed(told)}. Trust the one most like the model that you serve.`;
    return [{ code: "models-disagree", message, set }];
  });

const CHECKS = [
  failedTrials,
  missingTrials,
  droppedTools,
  unseenChanges,
  unreadDescriptions,
  hiddenLosses,
  stealing,
  modelsDisagree,
  fewReadings,
  baselineAtCeiling,
  baselineAtChance,
];

export function findWarnings(summary: Summary, scoring: Scoring): Warning[] {
  // A shard is no fair sample of its run, so its scores are not worth a warning.
  return (summary.complete ? CHECKS : [shardsMissing, failedTrials]).flatMap((check) => check(summary, scoring));
}
