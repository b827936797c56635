// What `tune` and `trim` share: a wording is scored on the training cases, and then once on the test cases.

import { join } from "node:path";
import { UserError } from "../base/errors.js";
import type { Case } from "../bench/cases.js";
import { FEWEST_GROUPS } from "../bench/control.js";
import { evaluatePlan, forecastPlan } from "../bench/evaluate.js";
import type { JudgeForecast } from "../bench/forecast.js";
import { type LiveSet, liveSet, type Plan, type Settings } from "../bench/plan.js";
import { depthOf, onSplit, type Run, type RunModel, type Trial, type Warning } from "../bench/results.js";
import { trainingCases, withSplits } from "../bench/split.js";
import { checkWritable } from "../files/folder.js";
import { type FullJudge, isReal, prepareJudge } from "../judges/judge.js";
import { familyOf, SHEET_TIMEOUT_MS } from "../judges/references.js";
import { type CaseChoice, caseChoices } from "../score/choices.js";
import { caseMeans, layOut } from "../score/grid.js";
import { chooseMetrics, decidingFor, type Metric } from "../score/metrics.js";
import { summarize } from "../score/summarize.js";
import { decidingComparisons, type Summary } from "../score/summary.js";
import { mean } from "../stats/sample.js";
import type { Verdict } from "../stats/verdict.js";
import { originOf } from "../suite/open-sets.js";
import { type OpenSuite, type RunOptions, withOpenSuite } from "../suite/run-suite.js";
import type { Suite } from "../suite/suite.js";
import type { SurfaceTool } from "../surface/reword.js";
import { createSurface } from "../surface/surface.js";
import { counted, listed } from "../text/format.js";
import { type Attempt, type Edits, keptIn, refuse, withInstructions } from "./edits.js";
import { assertNew, type NewSet, setInMemory, writeSet } from "./new-set.js";
import { replan, widestView } from "./probing.js";
import { answerAll, openWriter, type Task, type Writer, type WritingOptions, writerForecast } from "./writer.js";

export interface ImproveOptions extends RunOptions, WritingOptions {
  /** The new set's name. */
  into: string;
  /** The answers to the writer's briefs. By default they lie beside the suite. */
  answers?: string[];
  /** Takes the failure to write the set, which is otherwise thrown. The result then has no `folder`. */
  onUnwritten?(error: unknown): void;
}

/** What both commands print with `--json`. Fields may be added but never changed. */
export interface Improvement {
  suite: string;
  /** The first judge, whose `metric` and `training` these are. */
  model: string;
  metric: string;
  baseline: string;
  set: string;
  /** Absent when no set was written. */
  folder?: string;
  /** On the test split: `worse` if any judge says so, or else the first judge's. `unchanged` when nothing was kept, and the test split was not scored. */
  verdict: Verdict | "unchanged";
  training: { cases: number; before: number; after: number };
  /** The test split's, for every judge. */
  summary?: Summary;
  /** Absent when the texts answered a brief. */
  writer?: string;
  attempts: Attempt[];
  warnings: Warning[];
}

/** One training case under one judge and one wording. */
export interface Outcome extends CaseChoice {
  /** The trials with the wrong tool, a wrong argument or a forbidden call, and the share of trials that have none. */
  faulty: Trial[];
  share: number;
}

/** One judge on the training cases. With no edits, `after` is `before`. */
export interface Scored {
  model: RunModel;
  metric: string;
  values: { before: number; after: number };
  cases: { before: Outcome; after: Outcome }[];
}

/** Cases that call tools, or that bring their own, say nothing of how this surface is worded. */
function splitCases({ suite, plan }: OpenSuite, seed: number, warnings: Warning[]): [train: Case[], test: Case[]] {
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
      { place: suite.placeOf("cases") },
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
  return [train, test];
}

function scoresIn(run: Run, usual: Metric): Scored[] {
  const grid = layOut(run);
  return run.record.models.map((model) => {
    const metric = decidingFor(model, usual);
    const isFaulty = ({ rank = Infinity, argumentsMatch, safe }: Trial): boolean =>
      rank > (depthOf(metric.name) ?? 1) || argumentsMatch === false || safe === false;
    const arms = run.record.sets.map(({ name }) => {
      const known = caseMeans(grid.scores(grid.cells(model.name, name), metric)).filter((each) => !Number.isNaN(each));
      const said = run.trials.find((trial) => trial.model === model.name)?.error;
      if (known.length === 0)
        throw new UserError(
          said
            ? `Every trial failed. One said: ${said}`
            : `No training case is one that ${model.name} can judge. Add cases that expect your tools.`,
        );
      const outcomes = caseChoices(grid, model.name, name).map((each): [string, Outcome] => {
        const faulty = each.trials.filter(isFaulty);
        return [each.case.id, { ...each, faulty, share: 1 - faulty.length / each.trials.length }];
      });
      return { value: mean([...known]), outcomes: new Map(outcomes) };
    });
    const [old, now = old] = arms as [(typeof arms)[number], ...typeof arms];
    const cases = [...old.outcomes].flatMap(([id, before]) => {
      const after = now.outcomes.get(id);
      return after ? { before, after } : [];
    });
    return { model, metric: metric.name, values: { before: old.value, after: now.value }, cases };
  });
}

export class Workbench {
  readonly suite: Suite;
  readonly base: LiveSet;
  /** With the server's instructions as the first, if it has any. */
  readonly tools: SurfaceTool[];
  readonly train: Case[];
  readonly test: Case[];
  /** A folder that git ignores. */
  readonly scratch: string;
  readonly warnings: Warning[];
  judges: FullJudge[] = [];
  /** Whether any judge is shown schemas. */
  seesParameters = false;
  #confirmers: FullJudge[] = [];
  #writer?: Writer;
  readonly #target: NewSet;
  readonly #metric: Metric;

  constructor(
    readonly opened: OpenSuite,
    readonly options: ImproveOptions,
  ) {
    const { suite, sets } = opened;
    const [base, name] = [sets[0] as LiveSet, options.into];
    const splitSeed = base.set.splitSeed ?? suite.seed;
    [this.suite, this.base, this.warnings] = [suite, base, [...suite.warnings]];
    this.#target = { name, folder: join(suite.descriptions, name), base: base.surface, splitSeed };
    [this.train, this.test] = splitCases(opened, splitSeed, this.warnings);
    this.#metric = chooseMetrics(this.train, suite.k, suite.metric).deciding;
    chooseMetrics(this.test, suite.k, suite.metric);
    this.tools = withInstructions(base);
    this.scratch = join(suite.sheets, "tasks");
  }

  /** Whatever would be refused for want of a key is refused now, before anything is spent. */
  async open(): Promise<this> {
    const { suite, opened, options } = this;
    this.#writer = suite.writer && (await openWriter(suite.writer, opened, SHEET_TIMEOUT_MS));
    this.judges = await opened.judgesFor(suite.models);
    this.#confirmers = await opened.judgesFor(suite.confirmer ? [suite.confirmer] : []);
    const twin = this.judges.find(({ name }) => name === this.#confirmers[0]?.name);
    if (twin) throw new UserError(`${twin.name} is a judge already. Give --confirm another.`);
    for (const judge of this.judges)
      if ((await widestView(judge, opened.plan, "wording")) === "full") this.seesParameters = true;
    for (const judge of options.dryRun ? [] : [this.#writer ?? [], this.#confirmers].flat())
      await prepareJudge(judge, options.signal);
    return this;
  }

  setWith(edits: Edits): LiveSet {
    const set = setInMemory(this.#target, edits);
    return liveSet(set.name, createSurface(this.base.surface.catalog, { set, tools: this.suite.tools }));
  }

  #plan(judges: FullJudge[], edits: Edits | undefined, changes: Partial<Settings>): Plan {
    const sets = edits ? [this.base, this.setWith(edits)] : [this.base];
    return replan(this.opened.plan, judges, sets, [...this.train, ...this.test], changes);
  }

  ask<Answer>(tasks: Task<Answer>[]): Promise<Answer[]> {
    return answerAll(tasks, { ...this.options, writer: this.#writer, seed: this.suite.seed, scratch: this.scratch });
  }

  /** On the training cases. Sheets carry the test cases too, which saves a second wait, but those answers are not read here. */
  async score(edits?: Edits, judges: FullJudge[] = this.judges): Promise<Scored[]> {
    const split = judges.some(({ sheets }) => sheets) ? undefined : "train";
    const { signal, onProgress, onForecast } = this.options;
    const run = await evaluatePlan(this.#plan(judges, edits, { split }), judges, { signal, onProgress, onForecast });
    const isNew = ({ message }: Warning): boolean => !this.warnings.some((each) => each.message === message);
    this.warnings.push(...run.record.warnings.filter((each) => each.code === "imperfect-answers" && isNew(each)));
    return scoresIn(onSplit(run, "train"), this.#metric);
  }

  /** What would be spent on this many tasks for the writer, and on judging one new wording. */
  async forecast(tasks: number, tokens: number): Promise<JudgeForecast[]> {
    this.options.onWarnings?.(this.warnings);
    const edits = { texts: this.tools.map(({ originalName: tool }) => ({ tool, text: `The new text of ${tool}.` })) };
    const of = (judges: FullJudge[], split?: "test"): Promise<JudgeForecast[]> =>
      forecastPlan(this.#plan(judges, edits, { split }), judges, { signal: this.options.signal });
    const writing = this.#writer ? [writerForecast(this.#writer, tasks, tokens)] : [];
    return [...writing, ...(await of(this.judges)), ...(await of(this.#confirmers, "test"))];
  }

  /** Scores the test split, and writes the set unless a judge calls it worse. With no `edits` it does neither. */
  async finish(attempts: Attempt[], [first]: Scored[], edits?: Edits): Promise<{ result: Improvement; run?: Run }> {
    const { suite, options, warnings } = this;
    const { model, metric, values } = first as Scored;
    const told = { suite: suite.name, model: model.name, metric, baseline: this.base.name, set: options.into };
    const found = { training: { cases: this.train.length, ...values }, writer: this.#writer?.name, attempts, warnings };
    if (!edits) return { result: { ...told, verdict: "unchanged", ...found } };
    const { signal, onProgress, onForecast } = options;
    const judges = [...this.judges, ...this.#confirmers];
    const origin = originOf({ ...suite, sets: [{ name: told.baseline }, { name: told.set }] });
    const plan = this.#plan(judges, edits, { split: "test", checkJudge: "cheap" });
    const run = await evaluatePlan(plan, judges, { signal, onProgress, onForecast, origin });
    const summary = summarize(run);
    const verdicts = decidingComparisons(summary);
    const worse = verdicts.filter(({ verdict }) => verdict === "worse").map((each) => each.model);
    const verdict = worse.length ? "worse" : verdicts.find((each) => each.model === model.name)?.verdict;
    if (!verdict)
      throw new UserError(
        `No test case could be scored. One trial said: ${run.trials.find(({ error }) => error)?.error}`,
      );
    if (worse.length)
      refuse(attempts, "loses-cases", `As a whole, it is worse on the test split with ${listed(worse)}.`);
    const by = `Its texts are by ${found.writer ?? "an agent"}, and a second reader compared them with the old.`;
    const noted = { ...edits, notes: [...(edits.notes ?? []), ...(keptIn(attempts).length ? [by] : [])] };
    const isWritten = !worse.length && (await writeSet(this.#target, noted).then(() => true, options.onUnwritten));
    const folder = isWritten ? this.#target.folder : undefined;
    // The summary repeats what was wrong with the answers.
    found.warnings = warnings.filter(({ code }) => code !== "imperfect-answers");
    return { result: { ...told, folder, verdict, summary, ...found }, run };
  }
}

/** Starts from the suite's first set. An agent or a host speaks for real use, so beside one, no search or local model is asked. */
export async function withWorkbench<Result>(
  given: Suite,
  options: ImproveOptions,
  work: (bench: Workbench) => Promise<Result>,
): Promise<Result> {
  const real = given.models.filter(({ reference }) => isReal(familyOf(reference)?.kind));
  const models = real.length ? real : given.models.slice(0, 1);
  const unasked = given.models.filter((each) => !models.includes(each)).map(({ reference }) => reference);
  const message = `${listed(unasked)} will not be asked, beside ${listed(models.map(({ reference }) => reference))}. --confirm has one score the test split.`;
  const warnings = [...given.warnings, ...(unasked.length ? [{ code: "judge-left-out", message }] : [])];
  const suite = { ...given, sets: given.sets.slice(0, 1), models, warnings };
  const [{ name, surface, place } = { name: "" }] = suite.sets;
  if (surface) {
    throw new UserError(
      `"${name}" is a saved surface, which no set can extend. Give --sets original, or a set of files.`,
      { place },
    );
  }
  assertNew({ name: options.into, folder: join(suite.descriptions, options.into) });
  if (!options.dryRun) await checkWritable(suite.descriptions, []);
  return withOpenSuite(suite, options, async (opened) => work(await new Workbench(opened, options).open()));
}
