// Before any model is asked: whether a judge can take its jobs, and what they would cost.

import { formatPlace, UserError } from "../base/errors.js";
import { groupBy } from "../base/tally.js";
import { freeWork, type JudgeKind, MAX_ARGUMENT_TOKENS } from "../judges/judge.js";
import type { Forecast } from "../models/spending.js";
import { writesCalls } from "./cases.js";
import {
  announce,
  answeredBy,
  askedFor,
  type Bench,
  givesOneCall,
  type Job,
  needsExactRanks,
  questionsOf,
  unanswered,
} from "./job.js";
import { depthOf } from "./results.js";

const CHARS_PER_TOKEN = 4;
/** About what the opening of a reply and the names' branches cost, in prompt tokens. */
const RANKING_COST = 25;
/** About what writing one call costs, in prompt tokens. */
const CALL_COST = 150;

function checkOneCallServes({ judge, settings }: Bench, jobs: Job[]): void {
  const episode = jobs.find(({ testCase }) => testCase.relevant)?.testCase;
  if (episode) {
    const message = `a case with "relevant" calls tools, and ${judge.name} may run none. Move it to a suite for another judge.`;
    throw new UserError(message, { place: episode.place });
  }
  if (needsExactRanks(settings) || (depthOf(settings.metric.trim().toLowerCase()) ?? 1) > 1) {
    throw new UserError(
      `${judge.name} gives only its first choice, so ${settings.metric} cannot decide. Put "metric: recall@1" in the suite.`,
    );
  }
}

function tooLong({ judge, facts }: Bench, { block, testCase, question }: Job, needed: number): UserError {
  const remedies = [
    ...(facts.ranksInParts ? [] : ["use the judge blend, which reads a surface in pages"]),
    ...(testCase.expected && !testCase.tools ? ['add "shortlist: 10" (or fewer) to the suite'] : []),
    'offer fewer tools with "tools"',
    ...(question.offer.view === "full" && !writesCalls(testCase) ? ['use "view: compact"'] : []),
    "choose a model with a longer context",
  ];
  return new UserError(
    `The set "${block.set}" (${block.tools.length} tools, ${question.offer.view} view) with the case at ` +
      `${formatPlace(testCase.place)} needs ${needed} tokens, and the context of ${judge.name} holds ` +
      `${facts.contextTokens}. Nothing is cut: ${remedies.join(", or ")}.`,
  );
}

/** Refuses a prompt that the model cannot hold. Gives each job's rough cost, from which time left is reckoned. */
export async function preflight(bench: Bench, jobs: Job[]): Promise<number[]> {
  const { contextTokens, ranksInParts } = bench.facts;
  if (givesOneCall(bench.judge)) checkOneCallServes(bench, jobs);
  announce(bench, jobs);
  const costs: number[] = [];
  const asked = new Set<Job>();
  let lastPaid: Job | undefined;
  for (const job of jobs) {
    bench.signal?.throwIfAborted();
    const { testCase, question } = job;
    const isDue = !asked.has(answeredBy(job)) && unanswered(bench, job).length > 0;
    asked.add(answeredBy(job));
    if (!isDue || contextTokens === undefined || (ranksInParts && !writesCalls(testCase))) {
      costs.push(isDue ? 1 : 0);
      continue;
    }
    const promptTokens = await bench.judge.cost.promptTokens(question);
    const needed = promptTokens + (writesCalls(testCase) ? MAX_ARGUMENT_TOKENS : 0);
    if (needed > contextTokens) throw tooLong(bench, job, needed);

    // The tool list is read once for each block, and after that only the prompt.
    const reading = lastPaid?.block === job.block ? testCase.prompt.length / CHARS_PER_TOKEN : promptTokens;
    const calls = testCase.relevant ? bench.settings.steps : Number(writesCalls(testCase));
    costs.push(reading + RANKING_COST + calls * CALL_COST);
    lastPaid = job;
  }
  return costs;
}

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
  /** For a judge with sheets: how many lack answers. `tokens` are theirs. */
  sheets?: number;
  trials: number;
  cachedTrials: number;
}

/** About how many tokens a free judge would read for these jobs. */
export async function workOf({ judge, signal }: Bench, jobs: Job[]): Promise<number> {
  let work = 0;
  for (const some of groupBy(jobs, ({ block }) => block).values()) {
    const questions = some.map(({ question }) => question);
    work += await freeWork(judge, questions, signal);
  }
  return work;
}

/** `control` counts only for a judge that reads ahead, since that reads the control's texts with the others. */
export async function forecastJobs(bench: Bench, jobs: Job[], control: Job[]): Promise<JudgeForecast> {
  const { name: model, kind, cost, sheets, ahead } = bench.judge;
  const due = jobs.filter((job) => unanswered(bench, job).length > 0);
  const total: Forecast = { requests: 0, mostRequests: 0, tokens: 0 };
  if (sheets) Object.assign(total, await sheets.forecast());
  else if (cost.price === "paid" && ahead)
    Object.assign(total, await ahead.forecast(questionsOf([...control, ...due])));
  else if (cost.price === "paid") {
    for (const job of askedFor(due)) {
      bench.signal?.throwIfAborted();
      for (const options of unanswered(bench, job)) {
        const { requests, mostRequests, tokens } = await cost.forecast(job.question, options);
        total.requests += requests;
        total.mostRequests += mostRequests * (job.testCase.relevant ? bench.settings.steps : 1);
        total.tokens += tokens;
      }
    }
  } else total.tokens = await workOf(bench, askedFor(due));
  const counts = { trials: jobs.length, cachedTrials: jobs.length - due.length };
  return { model, kind, paid: cost.price === "paid", ...counts, ...total, tokens: Math.round(total.tokens) };
}

export function addForecasts(total: JudgeForecast, part: JudgeForecast): JudgeForecast {
  const keys = ["trials", "cachedTrials", "requests", "mostRequests", "tokens"] as const;
  return { ...total, ...Object.fromEntries(keys.map((key) => [key, total[key] + part[key]])) };
}
