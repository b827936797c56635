// What each sentence of a description does, found by scoring the suite without it.

import { UserError } from "../base/errors.js";
import { suggestName } from "../base/suggest.js";
import type { Case } from "../bench/cases.js";
import { type Evaluation, evaluate, forecast } from "../bench/evaluate.js";
import { addForecasts, type JudgeForecast } from "../bench/forecast.js";
import { blocksFor } from "../bench/job.js";
import { expectsNone, hasTunedSet, type Plan, type Settings } from "../bench/plan.js";
import type { RunCase, Warning } from "../bench/results.js";
import type { BenchProgress } from "../bench/run-jobs.js";
import { trainingCases } from "../bench/split.js";
import { readableTool } from "../catalog/readable.js";
import { type FullJudge, type Judge, NONE_TOOL } from "../judges/judge.js";
import { evenWindows } from "../models/embeddings/windows.js";
import { countTokens } from "../models/tokens.js";
import { differences, NO_CHANGE } from "../score/comparisons.js";
import { topFindings } from "../score/findings.js";
import { caseMeans, type Grid, layOut } from "../score/grid.js";
import { chooseMetrics, type Metric } from "../score/metrics.js";
import { scoredTrials } from "../score/misses.js";
import { summarize } from "../score/summarize.js";
import type { Summary } from "../score/summary.js";
import { estimateMean } from "../stats/estimate.js";
import { sum } from "../stats/sample.js";
import { withPlaces } from "../suite/places.js";
import { type OpenSuite, type RunOptions, withOpenSuite } from "../suite/run-suite.js";
import type { ModelEntry, Suite } from "../suite/suite.js";
import type { ArmSurface } from "../suite/surfaces.js";
import { nameMatcher } from "../surface/filter.js";
import type { SurfaceTool } from "../surface/reword.js";
import type { Surface } from "../surface/surface.js";
import { counted } from "../text/format.js";
import { type Sentence, sentencesOf, withoutSentence } from "./sentences.js";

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

export interface ExplainOptions extends RunOptions<Judge> {
  /** Original names or globs. By default, the tools in the top findings. */
  tools?: string[];
  /** Told before the sentences are scored. */
  onPlan?(size: { sentences: number; trials: number }): void;
}

interface Target {
  arm: ArmSurface;
  tool: SurfaceTool;
}

interface Cut {
  tool: SurfaceTool;
  sentence: Sentence;
}

/** A wrapped server's may be no text. */
function descriptionOf({ definition }: SurfaceTool): string {
  return readableTool(definition).description ?? "";
}

function namedTools(arms: ArmSurface[], patterns: string[]): Target[] {
  const all = arms.flatMap((arm) => arm.surface.tools().map((tool) => ({ arm, tool })));
  const fits = (some: string[]): ((target: Target) => boolean) => {
    const matches = nameMatcher(some);
    return ({ tool }) => matches(tool.originalName) || matches(tool.definition.name);
  };
  const unknown = patterns.find((pattern) => !all.some(fits([pattern])));
  if (unknown === undefined) return all.filter(fits(patterns));
  const names = [...new Set(all.map(({ tool }) => tool.originalName))];
  throw new UserError(`No set offers a tool "${unknown}". ${suggestName(unknown, names)}`);
}

function toolsInFindings(arms: ArmSurface[], { findings }: Summary): Target[] {
  const targets = topFindings(findings).flatMap(([{ set, descriptions }]) => {
    const arm = arms.find(({ name }) => name === set) as ArmSurface;
    const named = descriptions.flatMap(
      ({ tool: name }) => arm.surface.tools().find((each) => each.originalName === name) ?? [],
    );
    return named.map((each) => ({ arm, tool: each }));
  });
  return [...new Map(targets.map((each) => [JSON.stringify([each.arm.name, each.tool.originalName]), each])).values()];
}

/** The same live surface, so that an episode can still call it, with one sentence gone. */
function surfaceWithout(surface: Surface, { tool, sentence }: Cut): Surface {
  const description = withoutSentence(descriptionOf(tool), sentence);
  const cut = { ...tool, definition: { ...tool.definition, description } };
  const tools = surface.tools().map((each) => (each.originalName === tool.originalName ? cut : each));
  return { ...surface, tools: () => tools, definitions: () => tools.map(({ definition }) => definition) };
}

function weigh(
  grid: Grid,
  metric: Metric,
  { model, set, without, tool }: Record<"model" | "set" | "without" | "tool", string>,
): Pick<SentenceEffect, "effect" | "gained" | "lost" | "stolen"> {
  const change = differences({ grid }, model, without, set, metric);
  const means = caseMeans(change);
  const timesChosen = (arm: string, row: number): number =>
    scoredTrials(grid, model, arm, row).filter(({ chosen }) => chosen === tool).length;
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

/** Another set's surface may have tools that this one's has never heard of. */
function casesFor({ name, surface }: ArmSurface, { cases, blocks, settings }: Plan): Case[] {
  const asked = new Set(blocks.flatMap((block) => (block.set === name ? block.cases : [])));
  const known = new Set([...surface.catalog.tools(), ...settings.rivals, NONE_TOOL].map((tool) => tool.name));
  return cases.flatMap((each) => {
    if (!asked.has(each)) return [];
    return each.tools ? each : { ...each, expected: each.expected?.filter((tool) => known.has(tool)) };
  });
}

/** An explanation quotes its cases, so a tuned set's test cases are used only when they are asked for. */
function quotablePlan(plan: Plan): Plan {
  if (plan.settings.split === "test" || !hasTunedSet(plan)) return plan;
  const cases = trainingCases(plan.cases);
  if (cases.length === 0) throw new UserError("There is no training case. Add some, or give --split test.");
  const kept = new Set(cases);
  const blocks = plan.blocks.map((block) => ({ ...block, cases: block.cases.filter((each) => kept.has(each)) }));
  return { ...plan, cases, blocks };
}

interface Judging {
  judge: FullJudge;
  settings: Settings;
}

async function openFirstJudge(suite: Suite, { plan, judgeFor }: OpenSuite): Promise<Judging> {
  const entry = suite.models[0] as ModelEntry;
  const { view = suite.view, toolChoice = suite.toolChoice } = entry;
  const judge = await judgeFor(entry);
  const { defaultView, ignoresOrder } = await judge.facts();
  if ((view ?? defaultView) === "names" && !judge.host) {
    throw new UserError("The names view shows no description, so no sentence can matter. Give --view compact.");
  }
  const [orders, offersNone] = [ignoresOrder ? 1 : suite.orders, expectsNone(suite.cases)];
  return { judge, settings: { ...plan.settings, view, toolChoice, orders, pairs: undefined, offersNone } };
}

/** The cuts of one set that are scored in one call, beside that set uncut. */
interface Batch {
  arm: ArmSurface;
  cuts: Cut[];
  trials: number;
}

function planBatches(arms: ArmSurface[], targets: Target[], plan: Plan, { judge, settings }: Judging): Batch[] {
  const blocks = blocksFor(judge, { ...plan, blocks: plan.blocks.filter(({ order }) => order < settings.orders) });
  const batches = arms.flatMap((arm) => {
    const trialsEach = sum(blocks.map(({ set, cases }) => (set === arm.name ? cases.length : 0)));
    const cuts = targets.flatMap(({ arm: own, tool }) =>
      own === arm ? sentencesOf(descriptionOf(tool)).map((sentence) => ({ tool, sentence })) : [],
    );
    const parts = trialsEach ? evenWindows(cuts, Math.ceil(TRIALS_AT_ONCE / trialsEach)) : [];
    return parts.map((part) => ({ arm, cuts: part, trials: (part.length + 1) * trialsEach }));
  });
  const count = sum(batches.map(({ cuts }) => cuts.length));
  if (count <= MAX_SENTENCES) return batches;
  throw new UserError(`These tools have ${count} sentences, and the most is ${MAX_SENTENCES}. Name fewer with --tool.`);
}

const cutName = ({ name }: ArmSurface, at: number): string => `${name}, cut ${at + 1}`;

function evaluationOf({ arm, cuts }: Batch, plan: Plan, { judge, settings }: Judging): Evaluation {
  const surfaces = cuts.map((cut, at) => ({ name: cutName(arm, at), surface: surfaceWithout(arm.surface, cut) }));
  // The groups stay, so that a cut cannot change a tool's company; and no rank is bought that the metric does not read.
  const fixed = { ...settings, checkJudge: false, shortlist: plan.shortlist?.groups, k: [1] };
  return { surfaces: [arm, ...surfaces], cases: casesFor(arm, plan), judge, settings: fixed };
}

async function scoreBatch(
  { arm, cuts }: Batch,
  evaluation: Evaluation,
  metric: Metric,
): Promise<{ sentences: SentenceEffect[]; errors: string[] }> {
  const run = await evaluate(evaluation);
  const grid = layOut(run);
  const sentences = cuts.map(async ({ tool, sentence }, at) => {
    const place = { set: arm.name, tool: tool.originalName };
    const effect = weigh(grid, metric, { ...place, model: evaluation.judge.name, without: cutName(arm, at) });
    return { ...place, ...sentence, ...effect, tokens: await countTokens(sentence.text) };
  });
  return { sentences: await Promise.all(sentences), errors: run.trials.flatMap(({ error }) => error ?? []) };
}

/** What `explainSuite` would spend. Without `tools`, that is known only for the run that finds them. */
export function forecastExplanation(suite: Suite, options: ExplainOptions = {}): Promise<JudgeForecast> {
  const { signal } = options;
  return withOpenSuite(suite, { ...options, dryRun: true }, async (opened) => {
    const [{ open }, plan] = [opened, quotablePlan(opened.plan)];
    const named = options.tools ? namedTools(open.arms, options.tools) : [];
    const judging = await openFirstJudge(suite, opened);
    let total = await forecast({ surfaces: open.arms, cases: plan.cases, ...judging, signal });
    for (const batch of planBatches(open.arms, named, plan, judging)) {
      const { surfaces, ...evaluation } = evaluationOf(batch, plan, judging);
      // The uncut set is counted already.
      total = addForecasts(total, await forecast({ ...evaluation, surfaces: surfaces.slice(1), signal }));
    }
    return total;
  });
}

/** Scores the suite with its first judge, and then again without each sentence of the chosen tools' descriptions. */
export function explainSuite(suite: Suite, options: ExplainOptions = {}): Promise<Explanation> {
  const { signal, onProgress, onForecast } = options;
  return withOpenSuite(suite, options, async (opened) => {
    const [{ open }, plan] = [opened, quotablePlan(opened.plan)];
    const named = options.tools && namedTools(open.arms, options.tools);
    const judging = await openFirstJudge(suite, opened);
    const whole = await evaluate({
      surfaces: open.arms,
      cases: plan.cases,
      ...judging,
      signal,
      onProgress,
      onForecast,
    });
    const first = withPlaces(whole, suite, open);
    if (first.trials.every(({ error }) => error))
      throw new UserError(`Every trial failed. One said: ${first.trials[0]?.error}`);
    // Every case here may be shown, so none is withheld from the findings.
    const sets = first.record.sets.map((set) => ({ ...set, tuned: undefined }));
    const summary = summarize({ ...first, record: { ...first.record, sets } });
    const targets = named ?? toolsInFindings(open.arms, summary);
    const batches = planBatches(open.arms, targets, plan, judging);
    const total = sum(batches.map(({ trials }) => trials));
    options.onPlan?.({ sentences: sum(batches.map(({ cuts }) => cuts.length)), trials: total });

    const metric = chooseMetrics(first.record.cases, suite.k, summary.metric).deciding;
    const scored: Awaited<ReturnType<typeof scoreBatch>>[] = [];
    let done = 0;
    for (const batch of batches) {
      const report = (progress: BenchProgress): void => {
        const secondsLeft = batch === batches.at(-1) ? progress.secondsLeft : undefined;
        onProgress?.({ ...progress, done: done + progress.done, total, secondsLeft });
      };
      const evaluation = { ...evaluationOf(batch, plan, judging), signal, onForecast, onProgress: report };
      scored.push(await scoreBatch(batch, evaluation, metric));
      done += batch.trials;
    }
    const [sentences, errors] = [scored.flatMap((each) => each.sentences), scored.flatMap((each) => each.errors)];
    if (errors.length && sentences.every(({ effect }) => effect === null)) {
      throw new UserError(`No sentence could be scored. One trial said: ${errors[0]}`);
    }

    const moved = new Set(sentences.flatMap(({ gained, lost }) => [...gained, ...lost]));
    return {
      schema: EXPLANATION_SCHEMA,
      suite: suite.name,
      model: judging.judge.name,
      metric: metric.name,
      scored: first.record.cases.filter(metric.covers).length,
      tools: targets.map(({ arm, tool }) => ({
        set: arm.name,
        tool: tool.originalName,
        description: descriptionOf(tool),
        file: first.record.sets.find(({ name }) => name === arm.name)?.files?.[tool.originalName],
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
