import { setImmediate } from "node:timers/promises";
import { UserError } from "../base/errors.js";
import type { FullJudge } from "../judges/judge.js";
import { sum } from "../stats/sample.js";
import { type Bench, type Job, listJobs } from "./job.js";
import type { Plan } from "./plan.js";
import { preflight } from "./preflight.js";
import { describeModel, describeRun } from "./record.js";
import type { Run, Shard, Warning } from "./results.js";
import { type FinishedTrial, runTrial } from "./trial.js";
import { sameSurfaceWarnings } from "./warnings.js";

/** When this many trials have failed and none has worked, the rest would fail too. */
const HOPELESS_AFTER = 20;

export interface BenchProgress {
  model: string;
  done: number;
  total: number;
  /** Absent until there is something to reckon from. */
  secondsLeft?: number;
}

export interface PlanOptions {
  shard?: Shard;
  /** What is already known to mislead. */
  warnings: Warning[];
  signal?: AbortSignal;
  onProgress?(progress: BenchProgress): void;
  /** Its owner may now free a judge's memory for the next. */
  onJudgeDone?(judge: FullJudge): Promise<void>;
}

/** Runs one model's jobs, as many at once as it takes. Results are in the order of the jobs. */
async function runJobs(
  bench: Bench,
  jobs: Job[],
  costs: number[],
  onProgress?: (progress: BenchProgress) => void,
): Promise<FinishedTrial[]> {
  const { name: model, concurrency } = bench.judge;
  const finished: FinishedTrial[] = [];
  const queue = jobs.entries();
  const stop = new AbortController();
  const signal = bench.signal ? AbortSignal.any([bench.signal, stop.signal]) : stop.signal;
  const totalCost = sum(costs);
  const started = performance.now();
  let [done, failed, paid] = [0, 0, 0];

  async function work(): Promise<void> {
    for (const [index, job] of queue) {
      // Cached and instant answers never wait, and Ctrl-C must still get through.
      await setImmediate();
      signal.throwIfAborted();
      const result = await runTrial({ ...bench, signal }, job);
      finished[index] = result;
      done++;
      if (result.trial.error) failed++;
      if (failed === done && done >= HOPELESS_AFTER) {
        throw new UserError(`${model} failed each of its first ${done} trials. The last said: ${result.trial.error}`);
      }
      paid += costs[index] ?? 0;
      const secondsLeft = paid ? ((performance.now() - started) / 1000) * (totalCost / paid - 1) : undefined;
      onProgress?.({ model, done, total: jobs.length, secondsLeft });
    }
  }

  onProgress?.({ model, done, total: jobs.length });
  await Promise.all(Array.from({ length: concurrency }, () => work().catch((error) => stop.abort(error))));
  stop.signal.throwIfAborted();
  return finished;
}

/** Has each judge in turn answer a plan, or one shard of it. */
export async function runPlan(plan: Plan, judges: FullJudge[], options: PlanOptions): Promise<Run> {
  const { settings } = plan;
  const { shard, signal } = options;
  const startedAt = new Date();
  const spent = (): number => sum(judges.map((judge) => judge.tokensEvaluated()));
  const spentBefore = spent();
  const warnings = [...options.warnings];

  // Every judge is checked before the first one runs, so that no refusal comes after a long wait.
  const queue = [];
  for (const judge of judges) {
    const facts = await judge.facts();
    const bench: Bench = { settings, judge, facts, view: settings.view ?? facts.defaultView, signal };
    const jobs = listJobs(plan.blocks, bench.view, shard);
    warnings.push(...sameSurfaceWarnings(plan, judge.name, bench.view));
    queue.push({ bench, jobs, costs: await preflight(bench, jobs), described: await describeModel(bench, plan) });
  }

  let finished: FinishedTrial[] = [];
  for (const { bench, jobs, costs } of queue) {
    finished = finished.concat(await runJobs(bench, jobs, costs, options.onProgress));
    await options.onJudgeDone?.(bench.judge);
  }

  const models = queue.map(({ described }) => described);
  return {
    record: {
      ...describeRun(plan, models),
      startedAt: startedAt.toISOString(),
      shard,
      warnings: [...new Map(warnings.map((warning) => [warning.message, warning])).values()],
      cost: {
        seconds: (Date.now() - startedAt.getTime()) / 1000,
        tokensEvaluated: spent() - spentBefore,
        cachedTrials: finished.filter(({ cached }) => cached).length,
      },
    },
    trials: finished.map(({ trial }) => trial),
    episodes: finished.flatMap(({ episode }) => episode ?? []),
  };
}
