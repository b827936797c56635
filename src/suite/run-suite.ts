import { messageOf, UserError } from "../base/errors.js";
import { type EvaluationOptions, evaluatePlan, forecastPlan, planEvaluation } from "../bench/evaluate.js";
import type { JudgeForecast } from "../bench/forecast.js";
import type { Plan, Settings } from "../bench/plan.js";
import type { Rerun, Run } from "../bench/results.js";
import { UNUSABLE } from "../bench/warnings.js";
import { type Logger, silentLogger } from "../catalog/provider.js";
import { cachedJudge } from "../judges/cached.js";
import { type FullJudge, type Judge, withDefaults } from "../judges/judge.js";
import { familyOf, type JudgeOptions, openJudge, sheetWriterOf } from "../judges/references.js";
import type { Desk } from "../judges/sheets/desk.js";
import type { ModelOptions } from "../models/options.js";
import { RequestBudget, type Usage } from "../models/spending.js";
import { askingsDue } from "../score/broken.js";
import { type Gates, hasGate } from "../score/gate-terms.js";
import { chooseMetrics } from "../score/metrics.js";
import { openSpool } from "../spool/spool.js";
import { formatProblem } from "../surface/surface.js";
import { keepOwnSurface, usesSheets, withBase } from "./base.js";
import { checkSuite, reachableFolders } from "./checks.js";
import { type OpenSets, openSets, originOf } from "./open-sets.js";
import { refusedLists } from "./refused-lists.js";
import type { ModelEntry, Suite } from "./suite.js";

export interface RunOptions
  extends Omit<ModelOptions, "baseDir" | "baseUrl" | "keyHosts" | "requestFields" | "budget">,
    Pick<EvaluationOptions, "shard" | "onProgress" | "onForecast" | "onWarnings"> {
  /** False neither reads nor writes cached answers. */
  cache?: boolean;
  /** Stored with the run, so that a report can say how to run it again. */
  rerun?: Rerun;
  /** The control swaps descriptions between tools. By default it runs on a sample where that is cheap; true makes it a whole arm. */
  checkJudge?: boolean;
  /** Those that will be applied. The run then holds what they need: a control of full size, and fresh askings for `broken`. */
  gates?: Gates;
  /** Where episodes' calls are recorded. */
  spool?: string;
  log?: Logger;
  /** The run stops when its judges have sent this many requests. */
  maxRequests?: number;
  /** Told what each judge that may cost money has spent, when it is closed, however the run ended. */
  onUsage?(usage: Usage & { model: string }): void;
  /** A git ref, or `<git ref>:<snapshot>`. The first set as it was there, with its answers, becomes the baseline. */
  base?: string;
  /** True when a judge with sheets may only replay, so that no sheet is written and no writer asked. */
  replayOnly?: boolean;
  /** When given, the stored answers that the run does not ask for are deleted, and it is told how many. */
  onPrune?(answers: number): void;
  /** Opens a model reference. Give your own to bring a judge of your own. */
  openJudge?(reference: string, options: JudgeOptions): Promise<Judge>;
}

export function planSuite(suite: Suite, open: OpenSets, checkJudge?: Settings["checkJudge"]): Plan {
  const problems = open.problems.map((problem) => ({ code: problem.rule, message: formatProblem(problem) }));
  return planEvaluation({
    sets: open.sets,
    cases: suite.cases,
    settings: { ...suite, rivals: open.rivals, folders: reachableFolders(suite, open), checkJudge },
    hosts: suite.models.map(({ reference }) => familyOf(reference)?.host),
    warnings: [...suite.warnings, ...problems],
  });
}

/** Refuses a plan that has nothing to run, or no case for its metric, before any trial is paid for. */
function checkPlan(suite: Suite, { cases, warnings }: Plan): void {
  const refuse = (message: string, key: string, cause?: unknown): UserError =>
    new UserError(message, { place: suite.placeOf(key), cause });
  if (cases.length === 0) {
    if (suite.split) throw refuse(`no case that can be run is in the ${suite.split} split. Add cases.`, "cases");
    if (suite.cases.length) throw refuse('no set offers a tool that any case expects. Widen "tools".', "tools");
    return;
  }
  try {
    chooseMetrics(cases, suite.k, suite.metric);
  } catch (cause) {
    // A forbidden tool that was ignored may be why no case has the metric.
    const ignored = warnings.flatMap(({ code, message }) => (code === UNUSABLE ? message : []));
    throw refuse([messageOf(cause), ...ignored].join("\n"), "metric", cause);
  }
}

/** Under a budget, a question waits until the requests that it may need are left for it. */
function withinBudget(judge: FullJudge, budget: RequestBudget | undefined): FullJudge {
  const { cost, calls, writing } = judge;
  if (!budget || cost.price !== "paid") return judge;
  return {
    ...judge,
    rank: async (question, options) =>
      budget.hold((await cost.forecast(question, options)).mostRequests, () => judge.rank(question, options)),
    calls: calls && {
      move: async (question, options) =>
        budget.hold((await cost.forecast(question, options)).mostRequests, () => calls.move(question, options)),
    },
    writing: writing && { write: (prompt, options) => budget.hold(1, () => writing.write(prompt, options)) },
  };
}

/** A suite whose sources are running, and whose cases have been checked against them. */
export interface OpenSuite extends OpenSets {
  suite: Suite;
  plan: Plan;
  /** Judges are opened only when asked for, so that a fault in the suite is told before any download. */
  judgeFor(model: ModelEntry, usualTimeoutMs?: number): Promise<FullJudge>;
  judgesFor(models: ModelEntry[]): Promise<FullJudge[]>;
  desk(): Promise<Desk>;
  /** Frees a judge's memory now, and not at the end. */
  release(judge: FullJudge): Promise<void>;
}

/** Lends an open suite to `work`, and then closes each of its sources and judges, once. */
export async function withOpenSuite<Result>(
  suite: Suite,
  options: RunOptions,
  work: (opened: OpenSuite) => Promise<Result>,
): Promise<Result> {
  const { log = silentLogger } = options;
  const { signal, dryRun, replayOnly } = options;
  const open = await openSets(suite, { log: options.log, signal, keepsRivals: !dryRun && !replayOnly });
  const { id, seed, answers, sheets, reader, baseAnswers, shippedAnswers } = suite;
  const lent = baseAnswers ?? shippedAnswers;
  const base = lent === undefined ? undefined : { set: baseAnswers && suite.sets[0]?.name, answers: lent };
  let openDesk: Desk | undefined;
  async function desk(): Promise<Desk> {
    const { Desk } = await import("../judges/sheets/desk.js");
    openDesk ??= new Desk({ suite: id, seed, answers, sheets, reader, base, replayOnly });
    return openDesk;
  }
  const judges = new Set<FullJudge>();
  const budget = options.maxRequests === undefined ? undefined : new RequestBudget(options.maxRequests);
  async function release(judge: FullJudge): Promise<void> {
    if (!judges.delete(judge)) return;
    const { name: model, cost } = judge;
    if (cost.price === "paid" && cost.usage().requests) options.onUsage?.({ model, ...cost.usage() });
    await judge.close();
  }
  function settingsOf(entry: ModelEntry): JudgeOptions {
    const { baseDir, baseUrl = suite.baseUrl, requestFields } = entry;
    const serverName = entry.serverName ?? suite.source.serverName ?? suite.name;
    return { ...options, baseDir, baseUrl, keyHosts: suite.keyHosts, requestFields, serverName, budget, desk };
  }
  async function judgeFor(entry: ModelEntry, usualTimeoutMs?: number): Promise<FullJudge> {
    const [queryWriter] = suite.models.flatMap((each) => sheetWriterOf(each.reference, settingsOf(each)) ?? []);
    const { requestTimeoutMs = usualTimeoutMs } = options;
    const [{ reference }, settings] = [entry, { ...settingsOf(entry), queryWriter, requestTimeoutMs }];
    const given = withDefaults(await (options.openJudge ?? openJudge)(reference, settings));
    const { view = given.traits.view, toolChoice = given.traits.toolChoice, name = given.name } = entry;
    const named = withinBudget({ ...given, name, traits: { ...given.traits, view, toolChoice } }, budget);
    const judge = options.cache === false ? named : cachedJudge(named, { log });
    judges.add(judge);
    return judge;
  }
  async function judgesFor(models: ModelEntry[]): Promise<FullJudge[]> {
    const opened: FullJudge[] = [];
    for (const entry of models) opened.push(await judgeFor(entry));
    return opened;
  }
  try {
    checkSuite(suite, open);
    const plan = planSuite(suite, open, options.checkJudge ?? (hasGate(options.gates) ? "gate" : "cheap"));
    checkPlan(suite, plan);
    plan.warnings.push(...(await refusedLists(open.listings)));
    return await work({ ...open, suite, plan, judgeFor, judgesFor, desk, release });
  } finally {
    await Promise.allSettled([open.close(), ...[...judges].map(release)]);
  }
}

/** What `runSuite` would spend. No model is asked, though a local one is fetched. */
export function forecastSuite(given: Suite, options: RunOptions = {}): Promise<JudgeForecast[]> {
  return withBase(given, options.base, (suite) =>
    withOpenSuite(suite, { ...options, dryRun: true }, async ({ plan, judgesFor }) =>
      forecastPlan(plan, await judgesFor(suite.models), options),
    ),
  );
}

async function runOpenSuite(opened: OpenSuite, options: RunOptions): Promise<Run> {
  const { suite, sets, plan, judgesFor, desk, release } = opened;
  const { log = silentLogger, spool, rerun, gates, replayOnly, onPrune } = options;
  const judges = await judgesFor(suite.models);
  const records = spool !== undefined && plan.cases.some(({ relevant }) => relevant);
  const spools = records ? sets.map(({ surface }) => openSpool(surface, { folder: spool, log })) : [];
  try {
    const run = await evaluatePlan(plan, judges, {
      ...options,
      origin: { ...originOf(suite), rerun, spool },
      toConfirm: gates?.failOnBroken ? askingsDue : undefined,
      onJudgeDone: release,
    });
    if (usesSheets(suite) && !replayOnly)
      await keepOwnSurface(suite, sets).catch((error) => log.warn(messageOf(error)));
    onPrune?.(await (await desk()).prune());
    return run;
  } finally {
    await Promise.all(spools.map((each) => each.close()));
  }
}

/** Runs every trial of a suite, or of one shard of it. Where sheets lack answers, it throws `AnswersMissing`. */
export function runSuite(given: Suite, options: RunOptions = {}): Promise<Run> {
  return withBase(given, options.base, (suite) =>
    withOpenSuite(suite, options, (opened) => runOpenSuite(opened, options)),
  );
}
