// A judge that samples can lose a case by luck, and the cache would keep that luck. So such a case is asked afresh.

import { groupBy } from "../base/tally.js";
import { prepareJudge } from "../judges/judge.js";
import type { Bench, Job } from "./job.js";
import type { RunModel, Trial } from "./results.js";
import { runJobs } from "./run-jobs.js";

/** How many fresh askings must agree, under the baseline and under the set alike. */
export const CONFIRMATIONS = 3;

/** One case in one arm. */
export type Asking = Pick<Trial, "model" | "set" | "case">;

/** Whether a judge may answer one question in two ways. `temperature` is the run's, if any of its cases writes a call. */
export function samples({ kind }: Pick<RunModel, "kind">, temperature = 0): boolean {
  return kind === "agent" || (kind !== "search" && temperature > 0);
}

/** Asks again, past the cache, those of `wanted` that belong to this judge. Each round takes the next tool order, and a seed of its own. */
export async function askAfresh(bench: Bench, jobs: Job[], wanted: Asking[], round: number): Promise<Trial[]> {
  const keyOf = (set: string, id: string): string => JSON.stringify([set, id]);
  const keys = new Set(wanted.flatMap((each) => (each.model === bench.judge.name ? keyOf(each.set, each.case) : [])));
  const again = [...groupBy(jobs, ({ block, testCase }) => keyOf(block.set, testCase.id))].flatMap(([key, orders]) => {
    const job = orders[round % orders.length] as Job;
    return keys.has(key) ? { ...job, question: { ...job.question, fresh: true } } : [];
  });
  if (again.length) await prepareJudge(bench.judge, bench.signal);
  const reseeded = { ...bench, settings: { ...bench.settings, seed: bench.settings.seed + round + 1 } };
  return (await runJobs(reseeded, again)).map(({ trial }) => ({ ...trial, order: round }));
}
