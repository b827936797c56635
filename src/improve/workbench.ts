// What `tune` and `trim` share: edits are scored on the training cases, and the last of them once on the test cases.

import { join } from "node:path";
import { UserError } from "../base/errors.js";
import type { Case } from "../bench/cases.js";
import { FEWEST_GROUPS } from "../bench/control.js";
import { evaluatePlan, forecastPlan } from "../bench/evaluate.js";
import { addForecasts, type JudgeForecast } from "../bench/forecast.js";
import { expectsNone, type LiveSet, liveSet, type Plan } from "../bench/plan.js";
import type { Run, Warning } from "../bench/results.js";
import { trainingCases, withSplits } from "../bench/split.js";
import { readableTool } from "../catalog/readable.js";
import { checkWritable } from "../files/folder.js";
import { type FullJudge, prepareJudge, type View } from "../judges/judge.js";
import { type CaseChoice, caseChoices } from "../score/choices.js";
import { caseMeans, layOut } from "../score/grid.js";
import { chooseMetrics } from "../score/metrics.js";
import { summarize } from "../score/summarize.js";
import { decidingComparisons, type Summary } from "../score/summary.js";
import { mean } from "../stats/sample.js";
import type { Verdict } from "../stats/verdict.js";
import { originOf } from "../suite/open-sets.js";
import { type OpenSuite, planSuite, type RunOptions, withOpenSuite } from "../suite/run-suite.js";
import type { Suite } from "../suite/suite.js";
import type { SurfaceTool } from "../surface/reword.js";
import { createSurface, type Surface } from "../surface/surface.js";
import { counted } from "../text/format.js";
import { assertNew, type Edits, type NewSet, setInMemory, writeSet } from "./new-set.js";
import { probeOf, replan } from "./probing.js";

export interface ImproveOptions extends RunOptions {
  /** The new set's name. */
  into: string;
  /** What is going on, between the judge's own runs. */
  onStep?(topic: string, detail: string): void;
  /** Takes the failure to write the set, which is otherwise thrown. The result then has no `folder`. */
  onUnwritten?(error: unknown): void;
}

/** One wording on the training cases. */
export interface Scored {
  run: Run;
  /** The deciding metric. */
  value: number;
  /** By id, with the right tool's mean probability. A case whose every trial failed is absent. */
  cases: Map<string, CaseChoice & { score: number; probability: number }>;
}

/** What both commands print with `--json`. Fields may be added but never changed. */
export interface Improvement {
  suite: string;
  model: string;
  metric: string;
  baseline: string;
  set: string;
  /** Absent when no set was written. */
  folder?: string;
  /** The judge's, on the test split. `unchanged` when nothing was kept, and the test split was not scored. */
  verdict: Verdict | "unchanged";
  training: { cases: number; before: number; after: number };
  /** The test split's, with the confirming judge's figures too. */
  summary?: Summary;
  warnings: Warning[];
}

export interface Workbench {
  suite: Suite;
  opened: OpenSuite;
  base: LiveSet;
  tools: SurfaceTool[];
  view: View;
  train: Case[];
  /** Only for checks that read no score. A writer must never see them. */
  testPrompts: string[];
  warnings: Warning[];
  surfaceWith(edits: Edits): Surface;
  /** On the training cases, or only some of them. */
  score(edits: Edits, only?: Case[]): Promise<Scored>;
  /** What the judges would spend if this many candidates were tried. */
  forecast(candidates: number): Promise<JudgeForecast[]>;
  /** Checks each judge, and says what those that cost money are about to spend. */
  begin(candidates: number): Promise<void>;
  /** Scores the test split and writes the set, unless there are no edits. */
  finish(edits: Edits, before: Scored, after: Scored): Promise<{ result: Improvement; run?: Run }>;
}

/** A case moves when its mean does by this much: under one order of four, it may be noise. */
const MOVED = 0.5;
/** A tool has few training cases, and they seldom flip. A change this large in one's probability tells more often. */
export const NUDGED = 0.05;

/** The training cases that `after` gets wrong and `before` did not, as `after` answers them. */
export function casesLost(before: Scored, after: Scored): CaseChoice[] {
  return [...before.cases].flatMap(([id, was]) => {
    const now = after.cases.get(id);
    if (!now) return was.right ? { ...was, right: false, chosen: "" } : [];
    const isUnsafe = ({ trials }: CaseChoice): boolean => trials.some(({ safe }) => safe === false);
    return was.score - now.score >= MOVED || (was.right && !now.right) || (isUnsafe(now) && !isUnsafe(was)) ? now : [];
  });
}

/** Cases that call tools, or that bring their own, say nothing of how this surface is worded. */
function splitCases(
  suite: Suite,
  { plan }: OpenSuite,
  seed: number,
  warnings: Warning[],
): { all: Case[]; train: Case[]; test: Case[] } {
  const splits = new Map(withSplits(suite.cases, [seed]).map(({ id, split }) => [id, split]));
  const all = plan.cases.flatMap((each) =>
    each.expected && !each.tools ? { ...each, split: splits.get(each.id) } : [],
  );
  const [train, test] = [trainingCases(all), all.filter(({ split }) => split === "test")];
  const groups = new Set(test.map(({ group }) => group)).size;
  if (train.length === 0 || groups < 2) {
    const found = `there ${train.length === 1 ? "is" : "are"} ${counted(train.length, "training case")} and ${counted(groups, "group")} of test cases`;
    const stated = suite.cases.some(({ split }) => split)
      ? ' Or change the cases\' "split", or rename it "x-split".'
      : "";
    throw new UserError(
      `${found}, which is too few. Add cases that expect a tool: "tooltrial cases" drafts them.${stated}`,
      {
        place: suite.placeOf("cases"),
      },
    );
  }
  const [foreign, twins] = [plan.cases.length - all.length, all.length - train.length - test.length];
  const messages = [
    foreign && `Left out, since they call tools or bring their own: ${counted(foreign, "case")}.`,
    twins && `Left out of training, since a test case has their group or prompt: ${counted(twins, "case")}.`,
    groups < FEWEST_GROUPS &&
      `With ${counted(groups, "group")} of test cases, no result can be shown to be better. Add cases.`,
  ];
  warnings.push(...messages.flatMap((message) => (message ? { code: "split", message } : [])));
  return { all, train, test };
}

async function openWorkbench(suite: Suite, opened: OpenSuite, options: ImproveOptions): Promise<Workbench> {
  const { plan, judgesFor } = opened;
  const { into, signal, onProgress, onForecast } = options;
  const base = opened.sets[0] as LiveSet;
  const splitSeed = base.surface.set.splitSeed ?? suite.seed;
  const target: NewSet = { name: into, folder: join(suite.descriptions, into), base: base.surface, splitSeed };
  const warnings = [...suite.warnings];
  const { all, train, test } = splitCases(suite, opened, splitSeed, warnings);
  const metric = chooseMetrics(train, suite.k, suite.metric).deciding;
  chooseMetrics(test, suite.k, suite.metric);

  const judges = await judgesFor([...suite.models, ...(suite.confirmer ? [suite.confirmer] : [])]);
  const [judge, confirmer] = judges as [FullJudge, FullJudge?];
  if (confirmer?.name === judge.name)
    throw new UserError(`${judge.name} is the judge already. Give --confirm another.`);
  if (judge.searches)
    throw new UserError(
      `${judge.name} cannot choose among wordings. Give --model search, and --confirm ${judge.name}.`,
    );
  const { view, orders } = await probeOf(judge, plan, "wording");

  const surfaceWith = (edits: Edits): Surface =>
    createSurface(base.surface.catalog, { set: setInMemory(target, edits), tools: suite.tools });
  /** `none` is offered as it is for all cases, so that an edit alone moves a score. Training buys only what it reads. */
  function planOf(asked: FullJudge, cases: Case[], edits: Edits): Plan {
    const lean = cases === test ? {} : { k: [1], ...orders };
    return replan(plan, asked, [liveSet(into, surfaceWith(edits))], cases, { offersNone: expectsNone(all), ...lean });
  }

  async function score(edits: Edits, only?: Case[]): Promise<Scored> {
    const isFirst = !only && edits.tools.size === 0 && !edits.shared?.size;
    const cases = only?.some((each) => metric.covers(each)) ? only : train;
    const run = await evaluatePlan(planOf(judge, cases, edits), [judge], {
      signal,
      onProgress: isFirst ? onProgress : undefined,
    });
    const grid = layOut(run);
    const means = caseMeans(grid.scores(grid.cells(judge.name, into), metric));
    const scores = new Map(grid.cases.map(({ id }, row) => [id, means[row] as number]));
    const choices = caseChoices(grid, judge.name, into).map((each) => ({
      ...each,
      score: scores.get(each.case.id) ?? 0,
      probability: mean(each.trials.map(({ probability = 0 }) => probability)),
    }));
    const known = [...scores.values()].filter((each) => !Number.isNaN(each));
    if (known.length === 0) throw new UserError(`Every trial failed. One said: ${run.trials[0]?.error}`);
    return { run, value: mean(known), cases: new Map(choices.map((each) => [each.case.id, each])) };
  }

  const tools = base.tools.map((tool) => ({ ...tool, definition: readableTool(tool.definition) }));
  async function forecasts(candidates: number): Promise<JudgeForecast[]> {
    options.onWarnings?.(warnings);
    const [{ originalName, definition }] = tools as [SurfaceTool];
    const unchanged: Edits = { tools: new Map() };
    const changed: Edits = {
      tools: new Map([[originalName, { description: `${definition.description} (new)`, notes: [] }]]),
    };
    const found: JudgeForecast[] = [];
    for (const asked of judges) {
      const of = async (cases: Case[], edits: Edits): Promise<JudgeForecast> =>
        (await forecastPlan(planOf(asked, cases, edits), [asked], { signal }))[0] as JudgeForecast;
      let total = addForecasts(await of(test, unchanged), await of(test, changed));
      if (asked === judge)
        total = addForecasts(addForecasts(total, await of(train, unchanged)), await of(train, changed), candidates);
      found.push(total);
    }
    return found;
  }

  async function begin(candidates: number): Promise<void> {
    if (judge.kind === "local") {
      const faster = `--model search --confirm ${judge.name} is far faster`;
      options.log?.warn(`${judge.name} reads every training case again for each wording that is tried. ${faster}.`);
    }
    if (!judges.some(({ cost }) => cost.price === "paid")) return;
    for (const [at, each] of (await forecasts(candidates)).entries()) {
      await prepareJudge(judges[at] as FullJudge, signal);
      if (each.paid) onForecast?.(each);
    }
  }

  async function finish(edits: Edits, before: Scored, after: Scored): ReturnType<Workbench["finish"]> {
    const training = { cases: train.length, before: before.value, after: after.value };
    const told = {
      suite: suite.name,
      model: judge.name,
      metric: metric.name,
      baseline: base.name,
      set: into,
      training,
      warnings,
    };
    if (edits.tools.size === 0 && !edits.shared?.size) return { result: { ...told, verdict: "unchanged" } };
    const both = { ...opened, sets: [base, liveSet(into, surfaceWith(edits))], problems: [] };
    const last = {
      ...suite,
      sets: [{ name: base.name }, { name: into }],
      cases: all,
      warnings: [],
      split: "test" as const,
    };
    const run = await evaluatePlan(planSuite(last, both, "cheap"), judges, {
      signal,
      onProgress,
      origin: originOf(last),
    });
    const summary = summarize(run);
    const verdict = decidingComparisons(summary).find(({ model }) => model === judge.name)?.verdict;
    if (!verdict)
      throw new UserError(
        `No test case could be scored. One trial said: ${run.trials.find(({ error }) => error)?.error}`,
      );
    const folder = await writeSet(target, edits).then(() => target.folder, options.onUnwritten);
    return { result: { ...told, folder: folder || undefined, verdict, summary }, run };
  }

  const testPrompts = test.map(({ prompt }) => prompt);
  return {
    suite,
    opened,
    base,
    tools,
    view,
    train,
    testPrompts,
    warnings,
    surfaceWith,
    score,
    forecast: forecasts,
    begin,
    finish,
  };
}

/** Starts from the suite's first set, with its first judge. */
export async function withWorkbench<Result>(
  given: Suite,
  options: ImproveOptions,
  work: (bench: Workbench) => Promise<Result>,
): Promise<Result> {
  const suite = { ...given, sets: given.sets.slice(0, 1), models: given.models.slice(0, 1) };
  const [{ name, surface, place } = { name: "" }] = suite.sets;
  if (surface) {
    throw new UserError(
      `"${name}" is a saved surface, which no set can extend. Give --sets original, or a set of files.`,
      { place },
    );
  }
  assertNew({ name: options.into, folder: join(suite.descriptions, options.into) });
  if (!options.dryRun) await checkWritable(suite.descriptions, []);
  return withOpenSuite(suite, options, async (opened) => work(await openWorkbench(suite, opened, options)));
}
