import { setImmediate } from "node:timers/promises";
import { UserError } from "../base/errors.js";
import { sum } from "../stats/sample.js";
import type { Bench, Job } from "./job.js";
import { type FinishedTrial, runTrial } from "./trial.js";

/** When this many trials have failed and none has worked, the rest would fail too. */
const HOPELESS_AFTER = 20;

export interface BenchProgress {
  model: string;
  done: number;
  total: number;
  /** Absent until there is something to reckon from. */
  secondsLeft?: number;
}

/** Runs one model's jobs, as many at once as it takes. Results are in the order of the jobs. */
export async function runJobs(
  bench: Bench,
  jobs: Job[],
  costs: number[],
  onProgress?: (progress: BenchProgress) => void,
): Promise<FinishedTrial[]> {
  const { name: model, concurrency } = bench.model.judge;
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
