// What a run would spend, reckoned without asking any model.

import { freeWork, type JudgeKind } from "../judges/judge.js";
import type { Forecast } from "../models/spending.js";
import { type Bench, byBlock, type Job, unanswered } from "./job.js";

/**
 * One judge's part of `--dry-run --json`, which prints `{ schema, models, warnings }`. Fields may be added but never
 * changed.
 */
export interface JudgeForecast extends Forecast {
  model: string;
  kind?: JudgeKind;
  /** Whether its requests may cost money or quota. If not, it makes none, and `tokens` are read on this machine. */
  paid: boolean;
  /** True for a writer, whose `trials` are the texts that it is asked for. */
  writes?: boolean;
  trials: number;
  cachedTrials: number;
}

/** About how many tokens a free judge would read for these jobs. */
export async function workOf({ judge, signal }: Bench, jobs: Job[]): Promise<number> {
  let work = 0;
  for (const some of byBlock(jobs).values()) {
    const questions = some.map(({ question }) => question);
    work += await freeWork(judge, questions, signal);
  }
  return work;
}

export async function forecastJobs(bench: Bench, jobs: Job[]): Promise<JudgeForecast> {
  const { judge, settings, signal } = bench;
  const due = jobs.filter((job) => unanswered(bench, job).length > 0);
  const total: Forecast = { requests: 0, mostRequests: 0, tokens: 0 };
  const { cost } = judge;
  if (cost.price === "paid") {
    for (const job of due) {
      signal?.throwIfAborted();
      for (const options of unanswered(bench, job)) {
        const { requests, mostRequests, tokens } = await cost.forecast(job.question, options);
        total.requests += requests;
        total.mostRequests += mostRequests * (job.testCase.relevant ? settings.steps : 1);
        total.tokens += tokens;
      }
    }
  } else total.tokens = await workOf(bench, due);
  return {
    model: judge.name,
    kind: judge.kind,
    paid: cost.price === "paid",
    trials: jobs.length,
    cachedTrials: jobs.length - due.length,
    ...total,
    tokens: Math.round(total.tokens),
  };
}

export function addForecasts(total: JudgeForecast, part: JudgeForecast, times = 1): JudgeForecast {
  const keys = ["trials", "cachedTrials", "requests", "mostRequests", "tokens"] as const;
  return { ...total, ...Object.fromEntries(keys.map((key) => [key, total[key] + times * part[key]])) };
}
