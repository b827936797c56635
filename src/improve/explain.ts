// What each sentence of a description does, found by scoring the suite without it.

import { UserError } from "../base/errors.js";
import { suggestName } from "../base/suggest.js";
import { evaluatePlan, forecastPlan } from "../bench/evaluate.js";
import { addForecasts, type JudgeForecast } from "../bench/forecast.js";
import { blocksFor } from "../bench/job.js";
import { expectsNone, type LiveSet, type OpenSet, type Plan, type Settings } from "../bench/plan.js";
import type { Run, RunCase, Warning } from "../bench/results.js";
import type { BenchProgress } from "../bench/run-jobs.js";
import { isSought } from "../bench/searching.js";
import { trainingCases } from "../bench/split.js";
import { readableTool } from "../catalog/readable.js";
import type { FullJudge } from "../judges/judge.js";
import { evenWindows } from "../models/embeddings/windows.js";
import { countTokens } from "../models/tokens.js";
import { scoredTrials } from "../score/choices.js";
import { differences, NO_CHANGE } from "../score/comparisons.js";
import { topFindings } from "../score/findings.js";
import { caseMeans, type Grid, layOut } from "../score/grid.js";
import { chooseMetrics, type Metric } from "../score/metrics.js";
import { summarize } from "../score/summarize.js";
import { decidingMetric, type Summary } from "../score/summary.js";
import { estimateMean } from "../stats/estimate.js";
import { sum } from "../stats/sample.js";
import { originOf } from "../suite/open-sets.js";
import { type OpenSuite, type RunOptions, withOpenSuite } from "../suite/run-suite.js";
import type { ModelEntry, Suite } from "../suite/suite.js";
import { nameMatcher } from "../surface/filter.js";
import type { SurfaceTool } from "../surface/reword.js";
import { counted } from "../text/format.js";
import { type Sentence, sentencesOf, withoutSentence } from "../text/sentences.js";
import { replan, widestView } from "./probing.js";

export const EXPLANATION_SCHEMA = "tooltrial/explanation/v1";

/** Sentences are scored in batches of about this many trials, which bounds the memory. */
const TRIALS_AT_ONCE = 100_000;
const MAX_SENTENCES = 5000;
/** The warnings of a run that bear on a sentence's effect. */
const DOUBTS = ["descriptions-unread", "failed-trials", "prompt-in-description"];

export interface SentenceEffect extends Sentence {
  set: string;
  tool: string;
  /** The deciding metric with the sentence, less without it, as a share. Null when every trial failed. */
  effect: number | null;
  /** The ids of the cases that score higher with the sentence, and lower. */
  gained: string[];
  lost: string[];
  /** Those of `lost` that are another tool's, or need none, and that this tool takes. */
  stolen: string[];
  tokens: number;
}

/** What `explain --json` prints. Fields may be added but never changed. */
export interface Explanation {
  schema: typeof EXPLANATION_SCHEMA;
  suite: string;
  model: string;
  metric: string;
  /** How many cases the metric covers. */
  scored: number;
  tools: { set: string; tool: string; description: string; file?: string }[];
  sentences: SentenceEffect[];
  /** The cases that a sentence names. */
  cases: RunCase[];
  warnings: Warning[];
}

export interface ExplainOptions extends RunOptions {
  /** Original names or globs. By default, the tools in the top findings. */
  tools?: string[];
  /** Told before the sentences are scored. */
  onPlan?(size: { sentences: number; trials: number }): void;
}

interface Target {
  owner: LiveSet;
  tool: SurfaceTool;
}

interface Omission {
  tool: SurfaceTool;
  sentence: Sentence;
}

/** A wrapped server may give a description that is not a string. */
function descriptionOf({ definition }: SurfaceTool): string {
  return readableTool(definition).description ?? "";
}

function namedTools(sets: LiveSet[], patterns: string[]): Target[] {
  const all = sets.flatMap((owner) => owner.tools.map((tool) => ({ owner, tool })));
  const fits = (some: string[]): ((target: Target) => boolean) => {
    const matches = nameMatcher(some);
    return ({ tool }) => matches(tool.originalName) || matches(tool.definition.name);
  };
  const unknown = patterns.find((pattern) => !all.some(fits([pattern])));
  if (unknown === undefined) return all.filter(fits(patterns));
  const names = [...new Set(all.map(({ tool }) => tool.originalName))];
  throw new UserError(`No set offers a tool "${unknown}". ${suggestName(unknown, names)}`);
}

function toolsInFindings(sets: LiveSet[], { findings }: Summary): Target[] {
  const targets = topFindings(findings).flatMap(([{ set, descriptions }]) => {
    const owner = sets.find(({ name }) => name === set) as LiveSet;
    const named = descriptions.flatMap(
      ({ tool: name }) => owner.tools.find((each) => each.originalName === name) ?? [],
    );
    return named.map((each) => ({ owner, tool: each }));
  });
  return [
    ...new Map(targets.map((each) => [JSON.stringify([each.owner.name, each.tool.originalName]), each])).values(),
  ];
}

/** The set with one sentence gone. It keeps the live surface, so that an episode can still call its tools. */
function setWithout(set: LiveSet, { tool, sentence }: Omission, name: string): OpenSet {
  const definition = { ...tool.definition, description: withoutSentence(descriptionOf(tool), sentence) };
  return { ...set, name, tools: set.tools.map((each) => (each === tool ? { ...tool, definition } : each)) };
}

function weigh(
  grid: Grid,
  metric: Metric,
  { model, set, without, tool }: Record<"model" | "set" | "without" | "tool", string>,
): Pick<SentenceEffect, "effect" | "gained" | "lost" | "stolen"> {
  const change = differences({ grid }, model, without, set, metric);
  const means = caseMeans(change);
  const timesChosen = (arm: string, row: number): number =>
    scoredTrials(grid, model, arm, row).filter(({ chosen, query, loaded }) =>
      query ? loaded?.includes(tool) : chosen === tool,
    ).length;
  const idsWhere = (holds: (change: number, row: number) => boolean): string[] =>
    grid.cases.flatMap(({ id }, row) => (holds(means[row] as number, row) ? id : []));
  const isTaken = (row: number): boolean =>
    grid.cases[row]?.expected?.includes(tool) === false && timesChosen(set, row) > timesChosen(without, row);
  return {
    effect: estimateMean(change)?.mean ?? null,
    gained: idsWhere((each) => each > NO_CHANGE),
    lost: idsWhere((each) => each < -NO_CHANGE),
    stolen: idsWhere((each, row) => each < -NO_CHANGE && isTaken(row)),
  };
}

function failureWarnings(failed: string[]): Warning[] {
  const message = `${counted(failed.length, "trial")} without a sentence failed, and each effect leaves its own out. One said: ${failed[0]}`;
  return failed.length ? [{ code: "failed-trials", message }] : [];
}

/** An explanation quotes its cases, so test cases, whether stated or drawn, are used only when they are asked for. */
function quotablePlan(plan: Plan): Plan {
  if (plan.settings.split === "test" || !plan.cases.some(({ split }) => split === "test")) return plan;
  const cases = trainingCases(plan.cases);
  if (cases.length === 0) throw new UserError("There is no training case. Add some, or give --split test.");
  const kept = new Set(cases);
  const blocks = plan.blocks.map((block) => ({ ...block, cases: block.cases.filter((each) => kept.has(each)) }));
  return { ...plan, cases, blocks };
}

/** A suite that is ready to be explained with its first judge. */
interface Explainer {
  plan: Plan;
  judge: FullJudge;
  /** What differs from the suite's settings. */
  changes: Pick<Settings, "orders" | "pairs" | "offersNone">;
  /** The run of every set whole, which finds the tools to explain. */
  firstPlan: Plan;
  /** Absent unless `tools` were given. */
  named?: Target[];
}

async function openExplainer(suite: Suite, opened: OpenSuite, { tools }: ExplainOptions): Promise<Explainer> {
  const [{ sets }, plan] = [opened, quotablePlan(opened.plan)];
  const named = tools && namedTools(sets, tools);
  const judge = await opened.judgeFor(suite.models[0] as ModelEntry);
  if (judge.sheets && !judge.searches) {
    throw new UserError(
      `Each sentence that is tried would take new sheets from ${judge.name}. Give --model search, and then test the result with "tooltrial bench --model ${judge.name}".`,
    );
  }
  await widestView(judge, plan, "sentence");
  const orders = (await judge.facts()).ignoresOrder ? 1 : plan.settings.orders;
  const changes = { orders, pairs: undefined, offersNone: expectsNone(suite.cases) };
  const firstPlan = replan(plan, [judge], sets, plan.cases, { ...plan.settings, ...changes });
  return { plan, judge, changes, firstPlan, named };
}

/** The cuts of one set that are scored in one call, beside that set uncut. */
interface Batch {
  owner: LiveSet;
  cuts: Omission[];
  trials: number;
}

function planBatches(sets: LiveSet[], targets: Target[], { plan, judge, changes }: Explainer): Batch[] {
  const blocks = blocksFor(judge, { ...plan, blocks: plan.blocks.filter(({ order }) => order < changes.orders) });
  const batches = sets.flatMap((owner) => {
    const trialsEach = sum(blocks.map(({ set, cases }) => (set === owner.name ? cases.length : 0)));
    const cuts = targets.flatMap(({ owner: own, tool }) =>
      own === owner ? sentencesOf(descriptionOf(tool)).map((sentence) => ({ tool, sentence })) : [],
    );
    const parts = trialsEach ? evenWindows(cuts, Math.ceil(TRIALS_AT_ONCE / trialsEach)) : [];
    return parts.map((part) => ({ owner, cuts: part, trials: (part.length + 1) * trialsEach }));
  });
  const count = sum(batches.map(({ cuts }) => cuts.length));
  if (count <= MAX_SENTENCES) return batches;
  throw new UserError(`These tools have ${count} sentences, and the most is ${MAX_SENTENCES}. Name fewer with --tool.`);
}

const cutName = ({ name }: LiveSet, at: number): string => `${name}, cut ${at + 1}`;

/** `uncut` says whether the whole set is run beside its cuts. No rank is bought that the metric does not read. */
function planBatch({ owner, cuts }: Batch, { plan, judge, changes }: Explainer, uncut: boolean): Plan {
  const asked = new Set(plan.blocks.flatMap((block) => (block.set === owner.name ? block.cases : [])));
  const cases = plan.cases.filter((each) => asked.has(each));
  const sets = cuts.map((cut, at) => setWithout(owner, cut, cutName(owner, at)));
  return replan(plan, [judge], uncut ? [owner, ...sets] : sets, cases, { ...changes, k: [1] });
}

async function scoreBatch({ owner, cuts }: Batch, run: Run, model: string, metric: Metric): Promise<SentenceEffect[]> {
  const grid = layOut(run);
  const sentences = cuts.map(async ({ tool, sentence }, at) => {
    const place = { set: owner.name, tool: tool.originalName };
    const effect = weigh(grid, metric, { ...place, model, without: cutName(owner, at) });
    return { ...place, ...sentence, ...effect, tokens: await countTokens(sentence.text) };
  });
  return Promise.all(sentences);
}

/** What `explainSuite` would spend. Without `tools`, that is known only for the run that finds them. */
export function forecastExplanation(suite: Suite, options: ExplainOptions = {}): Promise<JudgeForecast> {
  const { signal } = options;
  return withOpenSuite(suite, { ...options, dryRun: true }, async (opened) => {
    const explainer = await openExplainer(suite, opened, options);
    const { judge, firstPlan, named = [] } = explainer;
    // The uncut sets are counted once, in the first plan.
    const plans = planBatches(opened.sets, named, explainer).map((batch) => planBatch(batch, explainer, false));
    const forecasts: JudgeForecast[] = [];
    for (const plan of [firstPlan, ...plans]) forecasts.push(...(await forecastPlan(plan, [judge], { signal })));
    return forecasts.reduce(addForecasts);
  });
}

/** Scores the suite with its first judge, and then again without each sentence of the chosen tools' descriptions. */
export function explainSuite(suite: Suite, options: ExplainOptions = {}): Promise<Explanation> {
  const { signal, onProgress, onForecast } = options;
  return withOpenSuite(suite, options, async (opened) => {
    const explainer = await openExplainer(suite, opened, options);
    const { judge, firstPlan, named } = explainer;
    const first = await evaluatePlan(firstPlan, [judge], { signal, onProgress, onForecast, origin: originOf(suite) });
    if (first.trials.every(({ error }) => error))
      throw new UserError(`Every trial failed. One said: ${first.trials[0]?.error}`);
    // Every case here may be shown, so none is withheld from the findings.
    const unsplit = first.record.cases.map((each) => ({ ...each, split: undefined }));
    const summary = summarize({ ...first, record: { ...first.record, cases: unsplit } });
    const targets = named ?? toolsInFindings(opened.sets, summary);
    const batches = planBatches(opened.sets, targets, explainer);
    const total = sum(batches.map(({ trials }) => trials));
    options.onPlan?.({ sentences: sum(batches.map(({ cuts }) => cuts.length)), trials: total });

    const metric = chooseMetrics(first.record.cases, suite.k, decidingMetric(summary, judge.name)).deciding;
    let [sentences, errors]: [SentenceEffect[], string[]] = [[], []];
    let done = 0;
    for (const batch of batches) {
      const report = (progress: BenchProgress): void => {
        const secondsLeft = batch === batches.at(-1) ? progress.secondsLeft : undefined;
        onProgress?.(progress.unit ? progress : { ...progress, done: done + progress.done, total, secondsLeft });
      };
      const run = await evaluatePlan(planBatch(batch, explainer, true), [judge], {
        signal,
        onForecast,
        onProgress: report,
      });
      sentences = sentences.concat(await scoreBatch(batch, run, judge.name, metric));
      errors = errors.concat(run.trials.flatMap(({ error }) => error ?? []));
      done += batch.trials;
    }
    if (errors.length && sentences.every(({ effect }) => effect === null)) {
      throw new UserError(`No sentence could be scored. One trial said: ${errors[0]}`);
    }

    const moved = new Set(sentences.flatMap(({ gained, lost }) => [...gained, ...lost]));
    return {
      schema: EXPLANATION_SCHEMA,
      suite: suite.name,
      model: judge.name,
      metric: metric.name,
      scored: first.record.cases.filter((each) =>
        judge.searches ? isSought(each, first.record.rivals) : metric.covers(each),
      ).length,
      tools: targets.map(({ owner, tool }) => ({
        set: owner.name,
        tool: tool.originalName,
        description: descriptionOf(tool),
        file: first.record.sets.find(({ name }) => name === owner.name)?.files?.[tool.originalName],
      })),
      sentences,
      cases: first.record.cases.filter(({ id }) => moved.has(id)),
      warnings: [
        ...suite.warnings,
        ...summary.warnings.filter(({ code }) => DOUBTS.includes(code)),
        ...failureWarnings(errors),
      ],
    };
  });
}
