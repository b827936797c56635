import { UserError } from "../base/errors.js";
import { suggestName } from "../base/suggest.js";
import { CONTROL_SET, isBare, missingShards, onCases, onSplit, type Run, type Split } from "../bench/results.js";
import { trainingCases } from "../bench/split.js";
import { ORIGINAL } from "../surface/set.js";
import { counted, listed } from "../text/format.js";
import { findAgreements } from "./agreement.js";
import { describeArm, metricsFor, type Scoring, scoringFor, shownIds } from "./arms.js";
import { findBroken } from "./broken.js";
import { findMoved, rankFewCases } from "./changes.js";
import { compareSets } from "./comparisons.js";
import { checkJudge } from "./control.js";
import { findFixes } from "./findings.js";
import { layOut } from "./grid.js";
import { chooseMetrics, isSupported } from "./metrics.js";
import { SUMMARY_SCHEMA, type Summary } from "./summary.js";
import { findWarnings } from "./warnings.js";
import { untriedIn } from "./wording.js";

export interface SummaryOptions {
  /** The set that the others are compared with. By default, the first. */
  baseline?: string;
  /** These replace the suite's. The margin is a share. */
  k?: number[];
  metric?: string;
  margin?: number;
  /**
   * The cases to score. By default all, or the test split if a set was fitted to the training cases. Test cases are shown
   * only for `test`, or for `all` where no set was so fitted.
   */
  split?: Split | "all";
}

function tunedSets({ record }: Run): string[] {
  return record.sets.flatMap((set) => (set.tuned && set.name !== CONTROL_SET ? set.name : []));
}

function prepareScoring(run: Run, options: SummaryOptions): Scoring {
  const { record } = run;
  const sets = record.sets.map(({ name }) => name).filter((name) => name !== CONTROL_SET);
  const baseline = options.baseline ?? sets[0] ?? "";
  if (!sets.includes(baseline)) {
    throw new UserError(`There is no set "${baseline}" to be the baseline. ${suggestName(baseline, sets)}`);
  }
  const { k = record.k, margin = record.margin } = options;
  // A deciding metric that was only the default follows new depths.
  const byDefault = options.k && record.metric === `recall@${record.k[0]}` ? `recall@${k[0]}` : record.metric;
  const { all, deciding } = chooseMetrics(record.cases, k, options.metric ?? byDefault);
  const shallow = record.models.find((model) => !isSupported(deciding, model, run.trials));
  if (shallow) {
    throw new UserError(
      `${shallow.name} was asked for only ${counted(shallow.rankDepth ?? 0, "rank")} in this run, so ${deciding.name} is not known. ` +
        (shallow.host || shallow.readings
          ? "Score"
          : `Run bench again with "metric: ${deciding.name}" in the suite, or score`) +
        ` with --metric recall@${shallow.rankDepth}.`,
    );
  }
  // Whoever reads a test case may fit the wording to it, which would spoil the test.
  const isAsked = options.split === "test" || (options.split === "all" && tunedSets(run).length === 0);
  const withholds = !isAsked && record.cases.some(({ split }) => split === "test");
  const open = new Set(withholds ? trainingCases(record.cases) : record.cases);
  const withheld = new Set(record.cases.flatMap((each) => (open.has(each) ? [] : each.id)));
  return { run, grid: layOut(run), metrics: all, deciding, baseline, margin, withheld };
}

function summaryOf(scoring: Scoring, findingsFrom: Scoring): Summary {
  const { run, grid, metrics, deciding, baseline, margin } = scoring;
  const { record } = run;
  const judged = record.models.map((model) => [model, scoringFor(scoring, model)] as const);
  const arms = judged.flatMap(([model, own]) => record.sets.map((set) => describeArm(own, model, set)));
  const complete = missingShards(record).length === 0;
  const comparisons = judged.flatMap(([model, own]) => compareSets(own, model, metricsFor(own, model)));
  const breaks = findBroken(scoring);
  const summary: Summary = {
    schema: SUMMARY_SCHEMA,
    suite: record.suite,
    rerun: record.rerun,
    baseline,
    metric: (judged.every(([{ search }]) => search) && judged[0]?.[1].deciding.name) || deciding.name,
    metrics: [...new Set([...metrics, ...judged.map(([, own]) => own.deciding)].map(({ name }) => name))].filter(
      (name) => arms.some((arm) => name in arm.metrics),
    ),
    margin,
    cases: grid.cases.length,
    groups: grid.groups,
    orders: grid.orders.length,
    withheld: grid.cases.filter(({ id }) => scoring.withheld.has(id)).length || undefined,
    hiddenCases: record.hiddenCases,
    complete,
    models: record.models.map(
      ({ descriptionTokens: _tokens, ignoresInstructions: _ignores, orderFixed: _fixed, ...model }) =>
        isBare(record) ? { name: model.name, chance: model.chance, search: model.search } : model,
    ),
    rivals: record.rivals,
    shortlist: record.shortlist,
    arms,
    comparisons,
    ...breaks,
    ...(complete && findMoved(findingsFrom, (findingsFrom === scoring ? breaks : findBroken(findingsFrom)).broken)),
    ranks: complete && grid.cases.length === findingsFrom.grid.cases.length ? rankFewCases(findingsFrom) : undefined,
    untried: isBare(record) ? undefined : untriedIn(record),
    judgeChecks: judged.flatMap(([model, own]) => checkJudge(own, model) ?? []),
    agreements: complete ? findAgreements(scoring, comparisons) : undefined,
    leftOut: record.sets.flatMap(({ name: set, leftOut: cases }) =>
      cases.length && set !== CONTROL_SET ? [{ set, cases: shownIds(scoring, cases) }] : [],
    ),
    // A shard is no fair sample of its run.
    findings: complete && findingsFrom.run.trials.length ? findFixes(findingsFrom) : [],
    warnings: [],
    cost: record.cost,
  };
  return { ...summary, warnings: [...record.warnings, ...findWarnings(summary, scoring)] };
}

/** Scores a run. The result does not depend on the order of its trials or episodes. */
export function summarize(run: Run, options: SummaryOptions = {}): Summary {
  const whole = prepareScoring(run, options);
  const tuned = tunedSets(run);
  const has = (split: Split): boolean =>
    run.record.cases.some((each) => each.split === split && whole.deciding.covers(each));
  const { split: name = tuned.length && has("test") ? "test" : "all" } = options;
  const fitted = `${listed(tuned.map((set) => `"${set}"`))} was fitted to training cases, and they count here, so its score flatters it.`;
  const warnings = tuned.length && name !== "test" ? [{ code: "scored-on-training", message: fitted }] : [];
  // A file from elsewhere may be sorted by name, which would turn a loss into a gain.
  const { baseline } = whole;
  const hasOriginal = run.record.sets.some((set) => set.name === ORIGINAL);
  if (isBare(run.record) && hasOriginal && baseline !== ORIGINAL && options.baseline === undefined) {
    const message = `"${baseline}" is the baseline only because its rows come before those of "${ORIGINAL}". Name one with --baseline.`;
    warnings.push({ code: "baseline-assumed", message });
  }
  if (name !== "all" && !has(name)) {
    throw new UserError(
      `This run has no case for ${whole.deciding.name} in a ${name} split. Run bench with --split ${name}.`,
    );
  }
  const over = (part: Run): Scoring => ({ ...whole, run: part, grid: layOut(part) });
  const partOf = (split: Split): Scoring => over(onSplit(run, split));
  // Findings say what to edit, and an edit that answers a test case would spoil the test.
  const summary = summaryOf(
    name === "all" ? whole : partOf(name),
    name === "all" && whole.withheld.size === 0 ? whole : over(onCases(run, trainingCases(run.record.cases))),
  );
  summary.warnings.push(...warnings);
  if (name === "all") return summary;
  const rest = partOf(name === "test" ? "train" : "test");
  const others = rest.run.trials.length
    ? run.record.models.flatMap((model) => {
        const own = scoringFor(rest, model);
        return compareSets(own, model, [own.deciding]);
      })
    : [];
  return { ...summary, split: { name, tuned, otherCases: rest.grid.cases.length, others } };
}
