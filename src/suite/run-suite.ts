import { resolve } from "node:path";
import { messageOf, UserError } from "../base/errors.js";
import { type Case, UNUSABLE } from "../bench/cases.js";
import type { JudgeForecast } from "../bench/forecast.js";
import { type Plan, planTrials, type Settings, splitFor, wordingOf } from "../bench/plan.js";
import type { Episode, Run, Shard, Warning } from "../bench/results.js";
import type { BenchProgress } from "../bench/run-jobs.js";
import { type Entrant, forecastPlan, runPlan } from "../bench/run-plan.js";
import { planWarnings, withOfferedTools } from "../bench/warnings.js";
import { type Logger, silentLogger } from "../catalog/provider.js";
import { isInside } from "../files/confine.js";
import { cachedJudge } from "../judges/cached.js";
import { ownToolNames } from "../judges/claude-code/own-tools.js";
import { type FullJudge, type Judge, withDefaults } from "../judges/judge.js";
import { type JudgeOptions, openJudge } from "../judges/open.js";
import type { ModelOptions } from "../models/options.js";
import { RequestBudget, type Usage } from "../models/spending.js";
import { askingsDue } from "../score/broken.js";
import { type Gates, hasGate } from "../score/gate-terms.js";
import { chooseMetrics } from "../score/metrics.js";
import { openSpool } from "../spool/spool.js";
import { formatProblem } from "../surface/surface.js";
import { checkSuite, reachableFolders } from "./checks.js";
import { withPlaces } from "./places.js";
import type { ModelEntry, Suite } from "./suite.js";
import { type OpenArms, openArms } from "./surfaces.js";

/** Programs written against 0.1.0 take the type of a judge from here, so by default it has every ability. */
export interface RunOptions<Opened extends Judge = FullJudge>
  extends Omit<ModelOptions, "baseDir" | "baseUrl" | "keyHosts" | "requestFields" | "budget"> {
  /** False neither reads nor writes cached answers. */
  cache?: boolean;
  shard?: Shard;
  /** The control swaps descriptions between tools. By default it runs on a sample where that is cheap; true makes it a whole arm. */
  checkJudge?: boolean;
  /** Those that will be applied. The run then holds what they need: a control of full size, and fresh askings for `broken`. */
  gates?: Gates;
  /** Where episodes' calls are recorded. */
  spool?: string;
  log?: Logger;
  onProgress?(progress: BenchProgress): void;
  /** The run stops when its judges have sent this many requests. */
  maxRequests?: number;
  /** For each judge that may cost money: before it starts, and when it is closed, however the run ended. */
  onForecast?(forecast: JudgeForecast): void;
  onUsage?(usage: Usage & { model: string }): void;
  /** What is known to mislead before any trial: from a forecast, and from a run that is about to pay for requests. */
  onWarnings?(warnings: Warning[]): void;
  /** Opens a model reference. Give your own to bring a judge of your own. */
  openJudge?(reference: string, options: JudgeOptions): Promise<Opened>;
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

/** A suite's trials, and what is known to mislead before any judge is chosen. */
export function planSuite(
  suite: Suite,
  open: OpenArms,
  checkJudge?: Settings["checkJudge"],
): { plan: Plan; warnings: Warning[] } {
  const settings = { ...suite, rivals: open.rivals, folders: reachableFolders(suite, open), checkJudge };
  const wordings = open.arms.map(wordingOf);
  const warnings = [...suite.warnings];
  const hostTools = suite.models.flatMap(({ reference }) => ownToolNames(reference.split(":")[0]));
  const cases = withOfferedTools(splitFor(wordings, suite.cases, suite), wordings, open.rivals, hostTools, warnings);
  const plan = planTrials(wordings, cases, settings);
  const problems = open.problems.map((problem) => ({ code: problem.rule, message: formatProblem(problem) }));
  return { plan, warnings: [...warnings, ...problems, ...planWarnings(cases, plan)] };
}

/** This would otherwise fail only when the trials are done. A warning may be why no case has the metric. */
function checkMetric(suite: Suite, cases: Case[], warnings: Warning[]): void {
  try {
    chooseMetrics(cases, suite.k, suite.metric);
  } catch (cause) {
    const ignored = warnings.flatMap(({ code, message }) => (code === UNUSABLE ? message : []));
    throw new UserError([messageOf(cause), ...ignored].join("\n"), { place: suite.placeOf("metric"), cause });
  }
}

/** Under a budget, a question waits until the requests that it may need are left for it. */
function withinBudget(judge: FullJudge, budget: RequestBudget | undefined): FullJudge {
  const { forecast, write } = judge;
  if (!budget || !forecast) return judge;
  return {
    ...judge,
    write: write && ((prompt, options) => budget.hold(1, () => write(prompt, options))),
    rank: async (question, options) =>
      budget.hold((await forecast(question, options)).mostRequests, () => judge.rank(question, options)),
    move: async (question, options) =>
      budget.hold((await forecast(question, options)).mostRequests, () => judge.move(question, options)),
  };
}

/** A suite whose sources are running, and whose cases have been checked against them. */
export interface OpenSuite {
  open: OpenArms;
  plan: Plan;
  warnings: Warning[];
  /** Opened when first asked for, so that a fault in the suite is told before any download. */
  judgeFor(model: ModelEntry): Promise<FullJudge>;
  /** Every judge of the suite. */
  entrants(): Promise<Entrant[]>;
  /** Frees a judge's memory now, and not at the end. */
  release(judge: FullJudge): Promise<void>;
}

/** Lends an open suite to `work`, and then closes each of its sources and judges, once. */
export async function withOpenSuite<Result>(
  suite: Suite,
  options: RunOptions<Judge>,
  work: (opened: OpenSuite) => Promise<Result>,
): Promise<Result> {
  const { log = silentLogger } = options;
  const open = await openArms(suite, { log: options.log, signal: options.signal });
  const judges = new Set<FullJudge>();
  const budget = options.maxRequests === undefined ? undefined : new RequestBudget(options.maxRequests);
  async function release(judge: FullJudge): Promise<void> {
    if (!judges.delete(judge)) return;
    const usage = judge.usage?.();
    if (usage?.requests) options.onUsage?.({ model: judge.name, ...usage });
    await judge.close();
  }
  async function judgeFor(entry: ModelEntry): Promise<FullJudge> {
    const { reference, baseDir, baseUrl = suite.baseUrl, requestFields, name } = entry;
    const { keyHosts = [] } = suite;
    const serverName = entry.serverName ?? suite.source.serverName ?? suite.name;
    const settings = { ...options, baseDir, baseUrl, keyHosts, requestFields, serverName, budget };
    const given = withDefaults(await (options.openJudge ?? openJudge)(reference, settings));
    const named = withinBudget({ ...given, name: name ?? given.name }, budget);
    const judge = options.cache === false ? named : cachedJudge(named, { log });
    judges.add(judge);
    return judge;
  }
  async function entrants(): Promise<Entrant[]> {
    const opened: Entrant[] = [];
    for (const entry of suite.models) opened.push({ judge: await judgeFor(entry), own: entry });
    return opened;
  }
  try {
    checkSuite(suite, open);
    const { plan, warnings } = planSuite(
      suite,
      open,
      options.checkJudge ?? (hasGate(options.gates) ? "gate" : "cheap"),
    );
    if (plan.cases.length === 0 && suite.split) {
      throw new UserError(`no case that can be run is in the ${suite.split} split. Add cases.`, {
        place: suite.placeOf("cases"),
      });
    }
    if (plan.cases.length === 0 && suite.cases.length > 0) {
      throw new UserError('no set offers a tool that any case expects. Widen "tools".', {
        place: suite.placeOf("tools"),
      });
    }
    if (plan.cases.length) checkMetric(suite, plan.cases, warnings);
    return await work({ open, plan, warnings, judgeFor, entrants, release });
  } finally {
    await Promise.allSettled([open.close(), ...[...judges].map(release)]);
  }
}

/** What `runSuite` would spend. No model is asked, though a local one is fetched. */
export function forecastSuite(suite: Suite, options: RunOptions<Judge> = {}): Promise<JudgeForecast[]> {
  const { shard, signal, onWarnings } = options;
  return withOpenSuite(suite, { ...options, dryRun: true }, async ({ plan, warnings, entrants }) =>
    forecastPlan(plan, await entrants(), { shard, signal, warnings, onWarnings }),
  );
}

/** Runs every trial of a suite, or of one shard of it. */
export function runSuite(suite: Suite, options: RunOptions<Judge> = {}): Promise<Run> {
  const { log = silentLogger, shard, signal, spool, onProgress, onForecast, onWarnings } = options;
  return withOpenSuite(suite, options, async ({ open, plan, warnings, entrants, release }) => {
    const judges = await entrants();
    const records = spool !== undefined && plan.cases.some(({ relevant }) => relevant);
    const spools = records ? open.arms.map(({ surface }) => openSpool(surface, { folder: spool, log })) : [];
    try {
      const run = await runPlan(plan, judges, {
        shard,
        signal,
        warnings,
        onProgress,
        onForecast,
        onWarnings,
        toConfirm: options.gates?.failOnBroken ? askingsDue : undefined,
        onJudgeDone: release,
      });
      run.record.warnings.push(...episodeWarnings(run.episodes, plan.settings.folders, spool));
      return withPlaces(run, suite, open);
    } finally {
      await Promise.all(spools.map((each) => each.close()));
    }
  });
}
