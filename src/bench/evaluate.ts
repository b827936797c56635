// The one route from typed cases to a run: `planEvaluation`, and then `evaluatePlan` or `forecastPlan`.

import { ownToolNames } from "../judges/hosts.js";
import { type FullJudge, prepareJudge } from "../judges/judge.js";
import { addUsage } from "../models/spending.js";
import { sum } from "../stats/sample.js";
import type { Case } from "./cases.js";
import { type Asking, askAfresh, confirmationsFor, samples } from "./confirm.js";
import { type Control, planControl } from "./control.js";
import { forecastJobs, type JudgeForecast, preflight } from "./forecast.js";
import { type Bench, blocksFor, type Job, jobsOfShard, listJobs, viewOf, withRepeats } from "./job.js";
import { type OpenSet, type Plan, planTrials, type Settings } from "./plan.js";
import { buildRun, describeModel, describePlan, type Origin, type RunLog } from "./record.js";
import type { Run, RunCost, RunModel, Shard, Warning } from "./results.js";
import { type BenchProgress, readAhead, runJobs } from "./run-jobs.js";
import { withSplits } from "./split.js";
import { distinctWarnings, planWarnings, sameSurfaceWarnings, withOfferedTools } from "./warnings.js";

/** What is to be tried, whoever judges it. */
interface PlanInput {
  /** The first is the baseline. */
  sets: readonly OpenSet[];
  cases: Case[];
  settings: Settings;
  /** Each judge's `host`, since a case may name that host's own tools. */
  hosts: (string | undefined)[];
  /** What was found while these were read. */
  warnings?: Warning[];
}

/** Needs no judge, so that a fault is told before any model is fetched. */
export function planEvaluation({ sets, cases: given, settings, hosts, warnings: read = [] }: PlanInput): Plan {
  const warnings = [...read];
  const others = [...settings.rivals.map(({ name }) => name), ...hosts.flatMap(ownToolNames)];
  // A split is drawn only if a set was fitted to one, or the run asks for one.
  const seeds = sets.flatMap(({ set }) => set.splitSeed ?? []);
  if (seeds.length === 0 && settings.split) seeds.push(settings.seed);
  const cases = withOfferedTools(seeds.length ? withSplits(given, seeds) : given, sets, others, warnings);
  const plan = { ...planTrials(sets, cases, settings), warnings };
  return { ...plan, warnings: [...warnings, ...planWarnings(cases, plan)] };
}

export interface EvaluationOptions {
  shard?: Shard;
  origin?: Origin;
  signal?: AbortSignal;
  onProgress?(progress: BenchProgress): void;
  /** Told what each judge that may cost money is about to spend, before any judge starts. */
  onForecast?(forecast: JudgeForecast): void;
  /** Told what is known to mislead before any trial: by a forecast, and by a run that is about to pay for requests. */
  onWarnings?(warnings: Warning[]): void;
  /** The cases that are still to be asked afresh, in view of the run so far. */
  toConfirm?(run: Run): Asking[];
  /** Told when a judge will not be asked again, so that its memory can be freed for the next. */
  onJudgeDone?(judge: FullJudge): Promise<void>;
}

/** One judge's share of a run, checked and ready. */
interface Turn {
  bench: Bench;
  jobs: Job[];
  costs: number[];
  control: Control;
  model: RunModel;
  warnings: Warning[];
}

/** Every judge is checked before the first one runs, so that no refusal comes after a long wait. */
async function readyTurns(whole: Plan, judges: FullJudge[], { shard, signal }: EvaluationOptions): Promise<Turn[]> {
  const turns: Turn[] = [];
  for (const judge of judges) {
    const settings = { ...whole.settings, toolChoice: judge.traits.toolChoice ?? whole.settings.toolChoice };
    const bench: Bench = { settings, judge, facts: await judge.facts(), view: await viewOf(judge, settings), signal };
    const plan = { ...whole, blocks: blocksFor(judge, whole) };
    const share = (jobs: Job[]): Job[] => jobsOfShard(withRepeats(bench, jobs), shard);
    const all = listJobs(plan.blocks, bench.view);
    const jobs = share(all);
    const warnings = sameSurfaceWarnings(plan, judge.name, bench.view, bench.facts.ignoresInstructions);
    const costs = await preflight(bench, jobs);
    const planned = await planControl(bench, all);
    const control = { ...planned, jobs: share(planned.jobs) };
    turns.push({ bench, jobs, costs, control, warnings, model: await describeModel(bench, plan, control.described) });
  }
  return turns;
}

function warningsOf(plan: Plan, turns: Turn[]): Warning[] {
  return distinctWarnings([plan, ...turns].flatMap(({ warnings }) => warnings));
}

/** What each judge would spend on a plan. It refuses what a run would refuse, and asks no model. */
export async function forecastPlan(
  plan: Plan,
  judges: FullJudge[],
  options: EvaluationOptions,
): Promise<JudgeForecast[]> {
  const turns = await readyTurns(plan, judges, options);
  options.onWarnings?.(warningsOf(plan, turns));
  const forecasts: JudgeForecast[] = [];
  for (const { bench, jobs, control } of turns) forecasts.push(await forecastJobs(bench, jobs, control.jobs));
  return forecasts;
}

/** Gives what the judges have spent since this was called, since one judge may serve many runs. */
function meter(judges: FullJudge[]): () => Pick<RunCost, "tokensEvaluated" | "usage"> {
  const tokens = (): number => sum(judges.map(({ cost }) => cost.tokensEvaluated()));
  const tokensBefore = tokens();
  const paid = judges.flatMap(({ name, cost }) => (cost.price === "paid" ? { name, cost, before: cost.usage() } : []));
  return () => {
    const usage = paid.map(({ name, cost, before }) => ({ model: name, ...addUsage(cost.usage(), before, -1) }));
    return { tokensEvaluated: tokens() - tokensBefore, usage: usage.length ? usage : undefined };
  };
}

/** Has each judge in turn answer a plan, or one shard of it. It closes nothing. */
export async function evaluatePlan(plan: Plan, judges: FullJudge[], options: EvaluationOptions): Promise<Run> {
  const { shard, signal, origin, toConfirm } = options;
  const [startedAt, spent] = [new Date(), meter(judges)];
  const turns = await readyTurns(plan, judges, options);
  const warnings = warningsOf(plan, turns);
  const paid = turns.filter(({ bench }) => bench.judge.cost.price === "paid");
  if (paid.some(({ costs }) => costs.some(Boolean))) options.onWarnings?.(warnings);
  for (const { bench, jobs, costs, control } of paid) {
    if (costs.some(Boolean)) await prepareJudge(bench.judge, signal);
    options.onForecast?.(await forecastJobs(bench, jobs, control.jobs));
  }

  for (const { name: model, sheets } of judges) {
    const onProgress = (done: number, total: number): void =>
      options.onProgress?.({ model, done, total, unit: "sheets" });
    warnings.push(...((await sheets?.gather({ signal, onProgress })) ?? []));
  }

  const confirming = turns.filter(({ model }) => toConfirm && samples(model, plan.settings.temperature));
  const log: RunLog = { startedAt, shard, warnings, finished: [], checked: [], controlTokens: 0, confirmations: [] };
  for (const turn of turns) {
    const { bench, jobs, costs, control } = turn;
    await readAhead(bench, [...control.jobs, ...jobs], options.onProgress);
    const before = spent().tokensEvaluated;
    const onProgress = (progress: BenchProgress): void => options.onProgress?.({ ...progress, control: true });
    const checked = await runJobs(bench, control.jobs, control.slow ? onProgress : undefined);
    log.checked = log.checked.concat(checked);
    log.controlTokens += spent().tokensEvaluated - before;
    log.finished = log.finished.concat(await runJobs(bench, jobs, options.onProgress, costs));
    if (!confirming.includes(turn)) await options.onJudgeDone?.(bench.judge);
  }

  const models = turns.map(({ model }) => model);
  const described = await describePlan(plan, models);
  const runSoFar = (): Run => buildRun(plan, described, log, spent(), origin);
  for (const { bench, jobs, model } of confirming) {
    const rounds = Array.from({ length: confirmationsFor(model, runSoFar().record) }, (_, round) => round);
    // A person waits for each batch of sheets, so all their rounds go out at once.
    for (const some of bench.judge.sheets ? [rounds] : rounds.map((round) => [round])) {
      const fresh = await askAfresh(bench, jobs, toConfirm?.(runSoFar()) ?? [], some);
      if (fresh.length === 0) break;
      log.confirmations = log.confirmations.concat(fresh);
    }
  }
  return runSoFar();
}
