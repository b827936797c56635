// From findings to rewrites that hold on requests which nobody tuned for.

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { groupBy } from "../base/tally.js";
import type { JudgeForecast } from "../bench/forecast.js";
import type { Run } from "../bench/results.js";
import { prepareJudge } from "../judges/judge.js";
import type { Waiting } from "../judges/sheets/waiting.js";
import { choiceInWords } from "../score/advice.js";
import { NO_CHANGE } from "../score/comparisons.js";
import { summarize } from "../score/summarize.js";
import { sum } from "../stats/sample.js";
import type { Suite } from "../suite/suite.js";
import type { SurfaceTool } from "../surface/reword.js";
import { shorten } from "../text/escape.js";
import { counted, listed, signedPoints } from "../text/format.js";
import { sentencesOf } from "../text/sentences.js";
import { isCaution } from "./cuts.js";
import type { Edits, ToolEdit } from "./new-set.js";
import { checkRewrite, newQuotes, type Rejection, type RewriteRules, tokenBudget } from "./rewrite-checks.js";
import {
  descriptionIn,
  type Proposal,
  type RewriteTask,
  readRewrites,
  rewriteBrief,
  rewritePrompt,
} from "./rewrite-tasks.js";
import {
  casesLost,
  type Improvement,
  type ImproveOptions,
  NUDGED,
  type Scored,
  type Workbench,
  withWorkbench,
} from "./workbench.js";
import { openWriter, type Writer, writeAll, writeBrief, writerForecast } from "./writer.js";

export const TUNING_SCHEMA = "tooltrial/tuning/v1";

const DEFAULT_REWRITES = 100;
/** The most times that one rewrite is scored. */
const TRIES = 2;
/** About what a task's prompt holds. */
const PROMPT_TOKENS = 700;

export interface TuneOptions extends ImproveOptions {
  /** By default 3 with a writer, and 1 with a brief. */
  rounds?: number;
  /** The most rewrites that are tried in all. */
  rewrites?: number;
  /** For each description. */
  maxTokens?: number;
  /** The agent's answers to briefs, one for each round. By default they lie beside the suite. */
  answers?: string[];
}

export interface Attempt {
  round: number;
  tool: string;
  text: string;
  outcome: "kept" | "no-gain" | "replaced" | "rejected" | "failed";
  rule?: Rejection["rule"];
  reason: string;
  /** In the deciding metric on the training cases, and how long scoring took. Absent if it was not scored. */
  gain?: number;
  seconds?: number;
}

export interface Tuning extends Improvement {
  schema: typeof TUNING_SCHEMA;
  /** Absent when the rewrites answered a brief. */
  writer?: string;
  attempts: Attempt[];
}

/** The wording so far. */
interface Progress {
  edits: Edits;
  scored: Scored;
  attempts: Attempt[];
}

function wordedTools({ tools }: Workbench, { tools: edits }: Edits): SurfaceTool[] {
  return tools.map((tool) => {
    const { description = tool.definition.description } = edits.get(tool.originalName) ?? {};
    return { ...tool, definition: { ...tool.definition, description } };
  });
}

/** Both sides of each finding, the tools in the most wrong cases first. */
async function tasksFor(
  bench: Workbench,
  { edits, scored, attempts }: Progress,
  rules: RewriteRules,
): Promise<RewriteTask[]> {
  const { findings } = summarize(scored.run, { split: "all" });
  const choices = [...scored.cases.values()];
  const tasks: RewriteTask[] = [];
  for (const [at, tool] of wordedTools(bench, edits).entries()) {
    const name = tool.originalName;
    const [own, others] = [true, false].map((owns) =>
      choices.filter((each) => each.case.expected?.includes(name) === owns),
    );
    const [missed = [], taken = []] = [
      own?.filter(({ right }) => !right),
      others?.filter(({ chosen }) => chosen === name),
    ];
    const ids = new Set([...missed, ...taken].map((each) => each.case.id));
    if (ids.size === 0) continue;
    tasks.push({
      tool,
      missed,
      taken,
      served: own?.filter(({ right }) => right) ?? [],
      findings: findings.flatMap(({ kind, cases, message }) =>
        kind !== "doubtful-label" && cases.some((id) => ids.has(id)) ? message : [],
      ),
      maxTokens: await tokenBudget(bench.tools[at] as SurfaceTool, rules),
      refusals: attempts.flatMap((each) =>
        each.tool === name && ["rejected", "no-gain"].includes(each.outcome) ? each.reason : [],
      ),
    });
  }
  return tasks.sort((a, b) => b.missed.length + b.taken.length - a.missed.length - a.taken.length);
}

const withEdit = ({ tools }: Edits, tool: string, edit: ToolEdit): Edits => ({ tools: new Map(tools).set(tool, edit) });
const likelihoodOf = ({ cases }: Scored): number => sum([...cases.values()].map(({ probability }) => probability));

/** Why a rewrite that was scored is not kept, if it is not. */
function shortfall(
  tool: string,
  before: Scored,
  after: Scored,
): Pick<Attempt, "outcome" | "rule" | "reason"> | undefined {
  if ([...before.cases.keys()].some((id) => !after.cases.has(id)))
    return { outcome: "failed", reason: "Some of its trials failed." };
  const taken = casesLost(before, after).filter(
    ({ chosen, case: each }) => chosen === tool && !each.expected?.includes(tool),
  );
  if (taken[0]) {
    const owners = listed([...new Set(taken.flatMap((each) => each.case.expected ?? []))].map(choiceInWords), 3);
    const example = JSON.stringify(shorten(taken[0].case.prompt, 200));
    const reason = `It takes ${counted(taken.length, "request")} from ${owners}, such as ${example}.`;
    return { outcome: "rejected", rule: "takes-requests", reason };
  }
  const gain = after.value - before.value;
  return gain > NO_CHANGE || (gain >= -NO_CHANGE && likelihoodOf(after) - likelihoodOf(before) > NUDGED)
    ? undefined
    : { outcome: "no-gain", reason: "It won no more requests than it lost." };
}

/** Tries one tool's rewrites against the wording so far, and keeps the best if it helps. */
async function tryRewrites(
  bench: Workbench,
  progress: Progress,
  proposals: Proposal[],
  round: number,
  rules: RewriteRules,
  task?: RewriteTask,
): Promise<void> {
  const { edits, scored: before, attempts } = progress;
  const helpful: { attempt: Attempt; scored: Scored }[] = [];
  for (const { tool, text, failure } of proposals) {
    const tried = { round, tool, text };
    const rejection = failure
      ? undefined
      : await checkRewrite(bench.tools.find((each) => each.originalName === tool) as SurfaceTool, text, rules);
    if (failure) attempts.push({ ...tried, outcome: "failed", reason: failure });
    if (rejection) attempts.push({ ...tried, outcome: "rejected", ...rejection });
    if (failure || rejection) continue;
    const started = performance.now();
    const scored = await bench.score(withEdit(edits, tool, { description: text, notes: [] }));
    const measured = { ...tried, gain: scored.value - before.value, seconds: (performance.now() - started) / 1000 };
    const attempt: Attempt = {
      ...measured,
      outcome: "replaced",
      reason: "Another rewrite did better.",
      ...shortfall(tool, before, scored),
    };
    attempts.push(attempt);
    if (attempt.outcome === "replaced") helpful.push({ attempt, scored });
  }
  const [best] = helpful.sort(
    (a, b) => b.scored.value - a.scored.value || likelihoodOf(b.scored) - likelihoodOf(a.scored),
  );
  if (!best) return;
  const { attempt, scored } = best;
  const earlier = attempts.find(({ tool, outcome }) => tool === attempt.tool && outcome === "kept");
  if (earlier) Object.assign(earlier, { outcome: "replaced", reason: "A later rewrite did better." });
  const missed =
    task && `It missed ${counted(task.missed.length, "request")} of its own, and took ${task.taken.length} of others.`;
  const { gain: change = 0 } = attempt;
  const gain =
    change > NO_CHANGE
      ? `This wording moved the training cases by ${signedPoints(change)} points.`
      : "This wording won no more training cases, and made their right tools likelier.";
  const notes = [...(task?.findings.length ? task.findings.slice(0, 3) : missed ? [missed] : []), gain];
  Object.assign(attempt, { outcome: "kept", reason: notes.join(" ") });
  Object.assign(progress, { scored, edits: withEdit(edits, attempt.tool, { description: attempt.text, notes }) });
}

/** A good rewrite may take requests from a tool whose own comes later, so those that failed get a second try. */
async function tryRound(
  bench: Workbench,
  progress: Progress,
  { round, tasks, proposals }: { round: number; tasks: RewriteTask[]; proposals: Proposal[] },
  rules: RewriteRules,
  { onStep }: TuneOptions,
): Promise<void> {
  const byTool = [...groupBy(proposals, ({ tool }) => tool)];
  const failedOn = new Map<string, Scored>();
  for (const [at, [tool, versions]] of [...byTool, ...byTool].entries()) {
    const { scored, attempts, edits } = progress;
    if (at >= byTool.length && (failedOn.get(tool) ?? scored) === scored) continue;
    onStep?.(`Round ${round}`, `${counted(attempts.length, "rewrite")} tried, and ${edits.tools.size} kept`);
    progress.attempts = attempts.filter((each) => each.round !== round || each.tool !== tool);
    const task = tasks.find((each) => each.tool.originalName === tool);
    await tryRewrites(bench, progress, versions, round, rules, task);
    if (progress.scored === scored) failedOn.set(tool, scored);
  }
}

/** An agent that answers a brief may have read the cases. Such a rewrite would win the test, and show nothing by it. */
async function checkKept(bench: Workbench, progress: Progress): Promise<void> {
  const tools = new Map(progress.edits.tools);
  for (const attempt of progress.attempts.filter(({ outcome }) => outcome === "kept")) {
    const before = bench.tools.find(({ originalName }) => originalName === attempt.tool)?.definition.description ?? "";
    const caution = sentencesOf(before).find(({ text }, at) => at > 0 && isCaution(text));
    if (!bench.suite.writer && newQuotes(bench.testPrompts, attempt.text, before).length) {
      Object.assign(attempt, { outcome: "rejected", rule: "quotes-case", reason: "It repeats a test request." });
      tools.delete(attempt.tool);
    } else if (caution && !isCaution(attempt.text)) {
      const message = `The new description of ${attempt.tool} may have lost a warning or a side effect. The original said: ${JSON.stringify(caution.text)}`;
      bench.warnings.push({ code: "caution-lost", message });
    }
  }
  if (tools.size < progress.edits.tools.size)
    Object.assign(progress, { edits: { tools }, scored: await bench.score({ tools }) });
}

async function askWriter(
  writer: Writer,
  tasks: RewriteTask[],
  tools: SurfaceTool[],
  seed: number,
  { signal, onStep }: TuneOptions,
): Promise<Proposal[]> {
  const maxTokens = 2 * Math.max(...tasks.map((task) => task.maxTokens));
  const prompts = tasks.map((task) => rewritePrompt(task, tools));
  const replies = await writeAll(writer, prompts, { maxTokens, seed, signal }, (done) =>
    onStep?.(writer.name, `${done} of ${tasks.length} rewrites written`),
  );
  return replies.map((reply, at) => {
    const tool = tasks[at]?.tool.originalName as string;
    if (reply instanceof Error) return { tool, text: "", failure: reply.message };
    return reply.cut
      ? { tool, text: reply.text, failure: "The writer did not finish." }
      : { tool, text: descriptionIn(reply.text) };
  });
}

function answerFile({ file }: Suite, { into, answers }: TuneOptions, round: number): string {
  return answers?.[round - 1] ?? join(dirname(file), `${into}-answer${round > 1 ? `-${round}` : ""}.json`);
}

function budgetOf(suite: Suite, { tools }: Workbench, options: TuneOptions): { rounds: number; rewrites: number } {
  const { rounds = suite.writer ? 3 : (options.answers?.length ?? 1) } = options;
  const { rewrites = suite.writer ? DEFAULT_REWRITES : Infinity } = options;
  return { rounds, rewrites: Math.min(rewrites, rounds * tools.length * (suite.writer ? 1 : 5)) };
}

/** What `tuneSuite` would spend at most. */
export function forecastTuning(suite: Suite, options: TuneOptions): Promise<JudgeForecast[]> {
  return withWorkbench(suite, { ...options, dryRun: true }, async (bench) => {
    const { rewrites } = budgetOf(suite, bench, options);
    const writer = suite.writer && (await openWriter(suite.writer, bench.opened));
    return [
      ...(writer ? [writerForecast(writer, rewrites, rewrites * PROMPT_TOKENS)] : []),
      ...(await bench.forecast(TRIES * rewrites)),
    ];
  });
}

/** Every step is the same each time and its answers are cached, so a run that was killed goes on by starting again. */
export function tuneSuite(suite: Suite, options: TuneOptions): Promise<{ result: Tuning; run?: Run } | Waiting> {
  return withWorkbench(suite, options, async (bench) => {
    const { rounds, rewrites } = budgetOf(suite, bench, options);
    const writer = suite.writer && (await openWriter(suite.writer, bench.opened));
    if (writer) await prepareJudge(writer, options.signal);
    if (writer?.cost.price === "paid") options.onForecast?.(writerForecast(writer, rewrites, rewrites * PROMPT_TOKENS));
    await bench.begin(TRIES * rewrites);
    const rules: RewriteRules = {
      tools: bench.tools,
      rivals: bench.opened.rivals.map(({ name }) => name),
      trainingPrompts: bench.train.map(({ prompt }) => prompt),
      maxTokens: options.maxTokens,
    };
    const start = await bench.score({ tools: new Map() });
    const progress: Progress = { edits: { tools: new Map() }, scored: start, attempts: [] };
    for (let round = 1; round <= rounds && progress.attempts.length < rewrites; round++) {
      const left = rewrites - progress.attempts.length;
      const [tasks, tools] = [
        (await tasksFor(bench, progress, rules)).slice(0, left),
        wordedTools(bench, progress.edits),
      ];
      if (tasks.length === 0) break;
      const answer = answerFile(suite, options, round);
      if (!writer && !options.answers?.[round - 1] && !existsSync(answer)) {
        const stem = join(dirname(suite.file), `${options.into}-brief`);
        return writeBrief("rewrite", stem, rewriteBrief(tasks, tools, basename(answer)), answer);
      }
      const proposals = writer
        ? await askWriter(writer, tasks, tools, suite.seed + round, options)
        : readRewrites(answer, tools);
      if (proposals.length > left) {
        bench.warnings.push({
          code: "untried",
          message: `${counted(proposals.length - left, "rewrite")} in ${answer} went untried. Raise --rewrites.`,
        });
      }
      await tryRound(bench, progress, { round, tasks, proposals: proposals.slice(0, left) }, rules, options);
    }
    await checkKept(bench, progress);
    const by = writer ? `the model ${writer.name}` : "an agent, from a brief";
    const notes = [
      `Written by ${by}, and chosen by "tooltrial tune" on ${counted(bench.train.length, "training case")}.`,
    ];
    const { result, run } = await bench.finish({ ...progress.edits, notes }, start, progress.scored);
    return { result: { schema: TUNING_SCHEMA, ...result, writer: writer?.name, attempts: progress.attempts }, run };
  });
}
