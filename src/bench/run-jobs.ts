import { isUserError, UserError } from "../base/errors.js";
import { pace } from "../base/pace.js";
import { groupBy } from "../base/tally.js";
import type { Ranking } from "../judges/judge.js";
import { sum } from "../stats/sample.js";
import { counted } from "../text/format.js";
import { answeredBy, askedFor, type Bench, type Job, questionsOf, rankOptions, unanswered } from "./job.js";
import { type FinishedTrial, type Ranker, runTrial } from "./trial.js";

/** When this many trials have failed and none has worked, the rest would fail too. */
const HOPELESS_AFTER = 20;

export interface BenchProgress {
  model: string;
  done: number;
  total: number;
  /** Absent until there is something to reckon from. */
  secondsLeft?: number;
  /** True while the default control runs, before the trials. */
  control?: boolean;
  /** What is counted, if not trials. */
  unit?: "sheets" | "texts";
}

/** A judge that ranks many questions at once is given all of a block's questions when the first of them is due. */
function rankerOf(bench: Bench, jobs: Job[], onProgress: (trialsAhead: number) => void): Ranker {
  const { rank, batches } = bench.judge;
  if (!batches) return (job) => rank(job.question, rankOptions(bench, job));
  const ranked = jobs.filter(({ testCase }) => testCase.expected);
  const waiting = groupBy(ranked, ({ block }) => block);
  const answers = new Map<Job, () => Promise<Ranking | Error | undefined>>();
  return async (job) => {
    const block = waiting.get(job.block);
    if (block) {
      waiting.delete(job.block);
      const questions = block.map(({ question }) => question);
      const report = (share: number): void => onProgress(share * block.length);
      const all = batches.rankAll(questions, { ...rankOptions(bench), onProgress: report });
      for (const [at, each] of block.entries()) answers.set(each, async () => (await all)[at]);
    }
    const answer = await answers.get(job)?.();
    answers.delete(job);
    if (answer instanceof Error) throw answer;
    return answer as Ranking;
  };
}

function underOrder(order: number, finished: FinishedTrial): FinishedTrial {
  const { trial, episode } = finished;
  return { ...finished, trial: { ...trial, order }, episode: episode && { ...episode, order } };
}

/** Shows the judge all that it will be asked. If it fails at that, each trial will meet the fault and record it. */
export async function readAhead(
  { judge, signal }: Bench,
  jobs: Job[],
  onProgress?: (progress: BenchProgress) => void,
): Promise<void> {
  const report = (done: number, total: number): void => onProgress?.({ model: judge.name, done, total, unit: "texts" });
  await judge.ahead?.read(questionsOf(jobs), { signal, onProgress: report }).catch((error) => {
    signal?.throwIfAborted();
    if (isUserError(error)) throw error;
  });
}

/** Runs one model's jobs, as many at once as it takes. Results are in the order of the jobs. `costs` weigh the time left. */
export async function runJobs(
  bench: Bench,
  jobs: Job[],
  onProgress?: (progress: BenchProgress) => void,
  costs: number[] = jobs.map(() => 1),
): Promise<FinishedTrial[]> {
  const { name: model, traits, cost } = bench.judge;
  const finished: FinishedTrial[] = [];
  const queue = jobs.entries();
  const stop = new AbortController();
  const signal = bench.signal ? AbortSignal.any([bench.signal, stop.signal]) : stop.signal;
  const totalCost = sum(costs);
  /** The first trial also loads the model, so the pace is taken from its end. */
  let first: { at: number; share: number } | undefined;
  let [done, failed, paid, shown] = [0, 0, 0, 0];

  function report(trialsAhead = 0): void {
    const reached = Math.floor(done + trialsAhead);
    if (reached < shown) return;
    shown = reached;
    const share = paid / totalCost + trialsAhead / jobs.length;
    if (share) first ??= { at: performance.now(), share };
    const secondsLeft =
      first && share > first.share
        ? (((performance.now() - first.at) / 1000) * Math.max(0, 1 - share)) / (share - first.share)
        : undefined;
    onProgress?.({ model, done: reached, total: jobs.length, secondsLeft });
  }
  const stoppable = { ...bench, signal };
  const rank = rankerOf(stoppable, askedFor(jobs), report);
  const started = new Map<Job, Promise<FinishedTrial>>();
  const breathe = pace(signal);

  async function work(): Promise<void> {
    for (const [index, job] of queue) {
      // Cached and instant answers never wait, and Ctrl-C must still get through.
      await breathe();
      const asked = answeredBy(job);
      const answer = started.get(asked) ?? runTrial(stoppable, asked, rank);
      started.set(asked, answer);
      const result = job.repeats ? underOrder(job.block.order, await answer) : await answer;
      finished[index] = result;
      done++;
      if (result.trial.error) failed++;
      if (failed === done && done >= HOPELESS_AFTER) {
        throw new UserError(`${model} failed each of its first ${done} trials. The last said: ${result.trial.error}`);
      }
      paid += costs[index] ?? 0;
      report();
    }
  }

  onProgress?.({ model, done, total: jobs.length });
  await Promise.all(Array.from({ length: traits.concurrency }, () => work().catch((error) => stop.abort(error))));
  const { reason } = stop.signal;
  const isCached = (): boolean => jobs.some((job) => unanswered(bench, job).length === 0);
  if (isUserError(reason) && cost.price === "paid" && done > failed && isCached()) {
    const kept = `${model} finished ${done - failed} of ${counted(jobs.length, "trial")}. They are cached, so the next run goes on from there.`;
    throw new UserError(`${reason.message}\n${kept}`, { cause: reason });
  }
  stop.signal.throwIfAborted();
  return finished;
}
