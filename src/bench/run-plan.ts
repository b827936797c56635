import type { FullJudge } from "../judges/judge.js";
import { addUsage, noUsage } from "../models/spending.js";
import { sum } from "../stats/sample.js";
import { type Asking, askAfresh, CONFIRMATIONS, samples } from "./confirm.js";
import { type Control, planControl } from "./control.js";
import { forecastJobs, type JudgeForecast } from "./forecast.js";
import { type Bench, blocksFor, type Job, jobsOfShard, listJobs } from "./job.js";
import type { Plan, Settings } from "./plan.js";
import { preflight } from "./preflight.js";
import { describeModel, describeRun } from "./record.js";
import type { Run, RunCost, RunModel, RunRecord, Shard, Trial, Warning } from "./results.js";
import { type BenchProgress, runJobs } from "./run-jobs.js";
import type { FinishedTrial } from "./trial.js";
import { sameSurfaceWarnings } from "./warnings.js";

export interface PlanOptions {
  shard?: Shard;
  /** What is already known to mislead. */
  warnings: Warning[];
  signal?: AbortSignal;
  onProgress?(progress: BenchProgress): void;
  /** Told what each judge that may cost money is about to spend, before any judge starts. */
  onForecast?(forecast: JudgeForecast): void;
  /** Told what is known to mislead before any trial: by a forecast, and by a run that is about to pay for requests. */
  onWarnings?(warnings: Warning[]): void;
  /** The cases that are still to be asked afresh, in view of the run so far. */
  toConfirm?(run: Run): Asking[];
  /** Its owner may now free a judge's memory for the next. */
  onJudgeDone?(judge: FullJudge): Promise<void>;
}

/** A judge, with the settings that it has in place of the plan's. */
export interface Entrant {
  judge: FullJudge;
  own?: Pick<Settings, "view" | "toolChoice">;
}

/** One judge's share of a run, checked and ready. */
interface Turn {
  bench: Bench;
  jobs: Job[];
  costs: number[];
  control: Control;
  described: RunModel;
  warnings: Warning[];
}

async function readyTurn(whole: Plan, { judge, own }: Entrant, { shard, signal }: PlanOptions): Promise<Turn> {
  const { view, toolChoice } = whole.settings;
  const settings = { ...whole.settings, view: own?.view ?? view, toolChoice: own?.toolChoice ?? toolChoice };
  const facts = await judge.facts();
  const bench: Bench = { settings, judge, facts, view: settings.view ?? facts.defaultView, signal };
  const plan = { ...whole, blocks: blocksFor(judge, whole) };
  const all = listJobs(plan.blocks, bench.view);
  const jobs = jobsOfShard(all, shard);
  const warnings = sameSurfaceWarnings(plan, judge.name, bench.view, facts.ignoresInstructions);
  const costs = await preflight(bench, jobs);
  const control = await planControl(bench, all);
  const described = { ...(await describeModel(bench, plan)), control: control.described };
  return { bench, jobs, costs, control, described, warnings };
}

function knownWarnings({ warnings }: PlanOptions, turns: Turn[], more: Warning[] = []): Warning[] {
  const all = [...warnings, ...turns.flatMap((turn) => turn.warnings), ...more];
  return [...new Map(all.map((warning) => [warning.message, warning])).values()];
}

/** What each judge would spend on a plan. It refuses what a run would refuse, and asks no model. */
export async function forecastPlan(plan: Plan, entrants: Entrant[], options: PlanOptions): Promise<JudgeForecast[]> {
  const turns: Turn[] = [];
  for (const entrant of entrants) turns.push(await readyTurn(plan, entrant, options));
  options.onWarnings?.(knownWarnings(options, turns));
  const forecasts: JudgeForecast[] = [];
  for (const { bench, jobs } of turns) forecasts.push(await forecastJobs(bench, jobs));
  return forecasts;
}

const distinct = (values: string[]): string[] => [...new Set(values)].sort();

/** Has each judge in turn answer a plan, or one shard of it. */
export async function runPlan(plan: Plan, entrants: Entrant[], options: PlanOptions): Promise<Run> {
  const { shard, signal } = options;
  const startedAt = new Date();
  const judges = entrants.map(({ judge }) => judge);
  const spent = (): number => sum(judges.map((judge) => judge.tokensEvaluated()));
  const [spentBefore, usedBefore] = [spent(), judges.map((judge) => judge.usage?.())];

  // Every judge is checked before the first one runs, so that no refusal comes after a long wait.
  const turns: Turn[] = [];
  for (const entrant of entrants) turns.push(await readyTurn(plan, entrant, options));
  const pays = turns.some(({ bench, costs }) => bench.judge.forecast && costs.some(Boolean));
  if (pays) options.onWarnings?.(knownWarnings(options, turns));
  for (const { bench, jobs, costs } of turns) {
    if (costs.some(Boolean)) await bench.judge.prepare?.(signal);
    if (bench.judge.forecast) options.onForecast?.(await forecastJobs(bench, jobs));
  }

  const mayConfirm = ({ judge }: Bench): boolean =>
    options.toConfirm !== undefined && samples(judge, plan.settings.temperature);
  let finished: FinishedTrial[] = [];
  let [controlTrials, controlTokens]: [Trial[], number] = [[], 0];
  for (const { bench, jobs, costs, control } of turns) {
    const [checks, before] = [jobsOfShard(control.jobs, shard), spent()];
    const onProgress = (progress: BenchProgress): void => options.onProgress?.({ ...progress, control: true });
    const checked = await runJobs(
      bench,
      checks,
      checks.map(() => 1),
      control.slow ? onProgress : undefined,
    );
    controlTrials = controlTrials.concat(checked.map(({ trial }) => trial));
    controlTokens += spent() - before;

    finished = finished.concat(await runJobs(bench, jobs, costs, options.onProgress));
    if (!mayConfirm(bench)) await options.onJudgeDone?.(bench.judge);
  }

  const settled = await describeRun(
    plan,
    turns.map(({ described }) => described),
  );
  // What only the trials show is no part of the plan's hash, since shards differ in it.
  const acted = finished.filter(({ conduct }) => conduct);
  const models = settled.models.map((model) => {
    const answeredBy = distinct(
      acted.flatMap(({ trial, conduct }) => (trial.model === model.name && conduct?.model) || []),
    );
    return answeredBy.length ? { ...model, answeredBy } : model;
  });
  const ownTools = distinct(acted.flatMap(({ trial, conduct }) => (conduct?.toHost ? trial.chosen : [])));
  const told = acted.flatMap(({ trial: { model }, conduct }) =>
    (conduct?.warnings ?? []).map((message) => ({ code: "changed-by-host", message, model })),
  );
  const costSoFar = (): RunCost => {
    const usage = judges.flatMap((judge, at) =>
      judge.usage ? { model: judge.name, ...addUsage(judge.usage(), usedBefore[at] ?? noUsage(), -1) } : [],
    );
    return {
      seconds: (Date.now() - startedAt.getTime()) / 1000,
      tokensEvaluated: spent() - spentBefore - controlTokens,
      cachedTrials: finished.filter(({ cached }) => cached).length,
      controlTokens: controlTokens || undefined,
      usage: usage.length ? usage : undefined,
    };
  };
  const record: RunRecord = {
    ...settled,
    models,
    rivals: [...new Set([...settled.rivals, ...ownTools])],
    startedAt: startedAt.toISOString(),
    shard,
    controlTrials: controlTrials.length ? controlTrials : undefined,
    warnings: knownWarnings(options, turns, told),
    cost: costSoFar(),
  };
  const run = {
    record,
    trials: finished.map(({ trial }) => trial),
    episodes: finished.flatMap(({ episode }) => episode ?? []),
  };
  for (const { bench, jobs } of turns.filter((turn) => mayConfirm(turn.bench))) {
    for (let round = 0; round < CONFIRMATIONS; round++) {
      const fresh = await askAfresh(bench, jobs, options.toConfirm?.(run) ?? [], round);
      if (fresh.length === 0) break;
      record.confirmations = (record.confirmations ?? []).concat(fresh);
      record.cost = costSoFar();
    }
  }
  return run;
}
