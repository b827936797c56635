import { resolve } from "node:path";
import { UserError } from "../base/errors.js";
import { type Bench, listJobs } from "../bench/job.js";
import { planRun } from "../bench/plan.js";
import { preflight } from "../bench/preflight.js";
import { describeModel, describeRun } from "../bench/record.js";
import type { Episode, Run, Shard, Warning } from "../bench/results.js";
import { type BenchProgress, runJobs } from "../bench/run-jobs.js";
import type { FinishedTrial } from "../bench/trial.js";
import { planWarnings, sameSurfaceWarnings } from "../bench/warnings.js";
import { type Logger, silentLogger } from "../catalog/provider.js";
import { isInside } from "../files/confine.js";
import { cacheFolder } from "../files/locations.js";
import { noCache, openAnswerCache } from "../judges/answers.js";
import { cachedJudge } from "../judges/cached.js";
import type { Judge } from "../judges/judge.js";
import { openJudge } from "../judges/open.js";
import type { ModelOptions } from "../models/options.js";
import { openSpool } from "../spool/spool.js";
import { checkSuite, reachableFolders } from "./checks.js";
import type { Suite } from "./suite.js";
import { type OpenArms, openArms } from "./surfaces.js";

export interface RunOptions extends Omit<ModelOptions, "baseDir" | "baseUrl"> {
  /** False neither reads nor writes cached answers. */
  cache?: boolean;
  shard?: Shard;
  /** Adds a control arm whose descriptions are swapped between tools. */
  checkJudge?: boolean;
  /** Where episodes' calls are recorded. */
  spool?: string;
  log?: Logger;
  onProgress?(progress: BenchProgress): void;
  /** Opens a model reference. Give your own to bring a judge of your own. */
  openJudge?(reference: string, options: ModelOptions): Promise<Judge>;
}

function episodeWarnings(episodes: Episode[], folders: string[], spool: string | undefined): Warning[] {
  const answered = episodes.flatMap(({ calls }) => calls.filter((call) => call.outcome === "answered"));
  const warnings: Warning[] = [];
  if (answered.length > 0 && answered.every(({ items }) => items.length === 0)) {
    const message = `No item was read from any result, so nothing could be found. Say how under the suite's "items".`;
    warnings.push({ code: "no-items", message });
  }
  if (answered.length > 0 && spool && folders.some((folder) => isInside(folder, resolve(spool)))) {
    const message = "The tools can read the folder of reports, which holds the answers. Give --out a folder elsewhere.";
    warnings.push({ code: "reports-in-reach", message });
  }
  return warnings;
}

async function runOnArms(suite: Suite, open: OpenArms, judges: Judge[], options: RunOptions): Promise<Run> {
  const { log = silentLogger, shard, signal, spool } = options;
  const startedAt = new Date();
  checkSuite(suite, open);
  const plan = planRun(suite, open, options);
  if (plan.cases.length === 0) {
    throw new UserError('no set offers a tool that any case expects. Widen "tools".', {
      place: suite.placeOf("tools"),
    });
  }
  const warnings = planWarnings(suite, open, plan);
  const folders = reachableFolders(suite, open);
  const cache = options.cache === false ? noCache : openAnswerCache(cacheFolder(), log);

  // Every model is fetched and checked before the first one runs, so that no refusal comes after a long wait.
  const queue = [];
  for (const { reference, baseDir } of suite.models) {
    const judge = await (options.openJudge ?? openJudge)(reference, { ...options, baseDir, baseUrl: suite.baseUrl });
    judges.push(judge);
    const model = cachedJudge(judge, judge.instant ? noCache : cache);
    const facts = await model.facts();
    const bench: Bench = { suite, model, facts, view: suite.view ?? facts.defaultView, folders, signal };
    const jobs = listJobs(plan.blocks, bench.view, shard);
    warnings.push(...sameSurfaceWarnings(plan, judge.name, bench.view));
    queue.push({ bench, jobs, costs: await preflight(bench, jobs), described: await describeModel(bench, plan) });
  }

  const records = spool !== undefined && plan.cases.some(({ relevant }) => relevant);
  const spools = records ? open.arms.map(({ surface }) => openSpool(surface, { folder: spool, log })) : [];
  let finished: FinishedTrial[] = [];
  try {
    for (const { bench, jobs, costs } of queue) {
      finished = finished.concat(await runJobs(bench, jobs, costs, options.onProgress));
      await bench.model.judge.close();
    }
  } finally {
    await Promise.all(spools.map((each) => each.close()));
  }

  const episodes = finished.flatMap(({ episode }) => episode ?? []);
  warnings.push(...episodeWarnings(episodes, folders, spool));
  const models = queue.map(({ described }) => described);
  return {
    record: {
      ...describeRun(suite, open, plan, models),
      startedAt: startedAt.toISOString(),
      shard,
      warnings: [...new Map(warnings.map((warning) => [warning.message, warning])).values()],
      cost: {
        seconds: (Date.now() - startedAt.getTime()) / 1000,
        tokensEvaluated: judges.reduce((sum, judge) => sum + judge.tokensEvaluated(), 0),
        cachedTrials: finished.filter(({ cached }) => cached).length,
      },
    },
    trials: finished.map(({ trial }) => trial),
    episodes,
  };
}

/** Runs every trial of a suite, or of one shard of it. */
export async function runSuite(suite: Suite, options: RunOptions = {}): Promise<Run> {
  const open = await openArms(suite, { log: options.log });
  const judges: Judge[] = [];
  try {
    return await runOnArms(suite, open, judges, options);
  } finally {
    await Promise.allSettled([open.close(), ...judges.map((judge) => judge.close())]);
  }
}
