// A judge that samples can lose a case by luck, and the cache would keep that luck. So such a case is asked afresh.

import { groupBy } from "../base/tally.js";
import { prepareJudge } from "../judges/judge.js";
import { sheetsToConfirm } from "../stats/verdict.js";
import { announce, type Bench, type Job } from "./job.js";
import { CONTROL_SET, type RunModel, type RunRecord, type Trial } from "./results.js";
import { runJobs } from "./run-jobs.js";

/** How many fresh askings must agree, under the baseline and under the set alike. */
const CONFIRMATIONS = 3;

/** One case in one arm. */
export type Asking = Pick<Trial, "model" | "set" | "case">;

/** Whether a judge may answer one question in two ways. `temperature` is the run's, if any of its cases writes a call. */
export function samples({ kind, readings }: Pick<RunModel, "kind" | "readings">, temperature = 0): boolean {
  if (kind === "host") return readings !== undefined;
  return kind === "agent" || (kind !== "search" && temperature > 0);
}

/** How many fresh askings a suspect needs. Each order's sheet is one already, so with enough orders it is none. */
export function confirmationsFor({ readings }: RunModel, { cases, sets }: RunRecord): number {
  if (readings === undefined) return CONFIRMATIONS;
  const tried = sets.filter(({ name }) => name !== CONTROL_SET).length - 1;
  return Math.max(0, sheetsToConfirm(cases.length, tried) - readings);
}

/** Asks again, past the cache, those of `wanted` that belong to this judge. Each round takes the next tool order, and a seed of its own. */
export async function askAfresh(bench: Bench, jobs: Job[], wanted: Asking[], rounds: number[]): Promise<Trial[]> {
  const { judge, settings, signal } = bench;
  const keyOf = (set: string, id: string): string => JSON.stringify([set, id]);
  const keys = new Set(wanted.flatMap((each) => (each.model === judge.name ? keyOf(each.set, each.case) : [])));
  const suspects = [...groupBy(jobs, ({ block, testCase }) => keyOf(block.set, testCase.id))].filter(([key]) =>
    keys.has(key),
  );
  if (suspects.length === 0) return [];
  const jobsIn = (round: number): Job[] =>
    suspects.map(([, orders]) => {
      const job = orders[round % orders.length] as Job;
      const repeat = judge.sheets ? orders.length + round : job.question.repeat;
      return { ...job, repeats: undefined, question: { ...job.question, repeat, fresh: true } };
    });
  await prepareJudge(judge, signal);
  announce(bench, rounds.flatMap(jobsIn));
  await judge.sheets?.gather({ signal });
  const trials: Trial[] = [];
  for (const round of rounds) {
    const reseeded = { ...bench, settings: { ...settings, seed: settings.seed + round + 1 } };
    for (const { trial } of await runJobs(reseeded, jobsIn(round))) trials.push({ ...trial, order: round });
  }
  return trials;
}
