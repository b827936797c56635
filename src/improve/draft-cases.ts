// Drafts cases from tools' names and parameters alone, and adds those that are fit to the suite.

import { existsSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { formatPlace, UserError } from "../base/errors.js";
import type { JsonObject } from "../base/values.js";
import type { JudgeForecast } from "../bench/forecast.js";
import type { LiveSet } from "../bench/plan.js";
import { type Warning, warningAt } from "../bench/results.js";
import { plainPrompt } from "../bench/split.js";
import { quotesName } from "../bench/warnings.js";
import { readableTool } from "../catalog/readable.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { relativePosix } from "../files/confine.js";
import { parseObject, sha256 } from "../files/json.js";
import {
  CASES_ANSWER,
  CASES_BRIEF,
  casesBrief,
  confusablePairs,
  DRAFTING_RULES,
  HARD_KINDS,
  tasksPerTool,
  toolRow,
} from "../init/brief.js";
import { NONE_TOOL, prepareJudge } from "../judges/judge.js";
import { AnswersMissing } from "../judges/sheets/waiting.js";
import { countTokens } from "../models/tokens.js";
import { appendCases, type NewCase, withCasesAdded } from "../suite/append-cases.js";
import { readCaseFile } from "../suite/case-files.js";
import { toCases } from "../suite/cases.js";
import { type OpenSuite, type RunOptions, withOpenSuite } from "../suite/run-suite.js";
import type { Suite } from "../suite/suite.js";
import { markdownCode, visibleText } from "../text/escape.js";
import { openWriter, type Writer, writeAll, writeBrief, writerForecast } from "./writer.js";

export const DRAFTING_SCHEMA = "tooltrial/drafting/v1";

const LABEL = "model-labelled";
const TASKS_PER_SIDE = 2;
/** More would fill a small model's context. */
const MOST_LISTED = 40;
const TOKENS_PER_TASK = 100;
const LONGEST_PROMPT = 600;
const LIST_MARK = /^\s*(?:(?:[-*•]|\d+[.):]|\**(?:request|task) ?\d*\**:\**)\s+)+/i;

export interface DraftOptions extends RunOptions {
  /** Tasks for each tool. */
  perTool?: number;
  /** The agent's answer to the brief. By default it lies beside the suite. */
  answer?: string;
  onStep?(topic: string, detail: string): void;
  /** Takes the failure to add the cases to their file, which is otherwise thrown. */
  onUnwritten?(error: unknown): void;
}

/** What `cases --json` prints. Fields may be added but never changed. */
export interface Drafting {
  schema: typeof DRAFTING_SCHEMA;
  file: string;
  writer?: string;
  /** Where the answer to the brief was moved. */
  taken?: string;
  added: NewCase[];
  /** What would have been added, had the file been writable. */
  unwritten?: NewCase[];
  dropped: {
    prompt: string;
    reason: "repeat" | "quotes-name" | "unknown-tool" | "unknown-parameter" | "no-request";
    place?: string;
  }[];
  /** The tools that no case expects, even now. */
  uncovered: string[];
  warnings: Warning[];
}

interface Draft {
  prompt: string;
  expected: string[];
  arguments?: JsonObject;
  /** Shared by paraphrases. */
  task: string;
  place?: string;
}

interface Order {
  prompt: string;
  expected: string;
  tasks: number;
  /** True when each line ends in the arguments that it settles. */
  withArguments?: boolean;
}

function ordersFor(tools: ToolDefinition[], perTool: number): Order[] {
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  const order = (
    expected: string,
    tasks: number,
    shown: ToolDefinition[],
    wish: string,
    withArguments = false,
  ): Order => ({
    expected,
    tasks,
    withArguments,
    prompt: [
      `An assistant has these tools, where ? marks an optional parameter:\n${shown.map(toolRow).join("\n")}`,
      `Write ${tasks} different requests that people would really type to it, ${wish}.`,
      DRAFTING_RULES.map((rule) => `- ${rule}`).join("\n"),
      `Reply with one request on each line and nothing else. After it, write " | " and ${withArguments ? "a JSON object of only the values that it settles" : "the same request in other words"}.`,
    ].join("\n\n"),
  });
  const around = (at: number): ToolDefinition[] => tools.slice(Math.max(0, at - MOST_LISTED / 4), at + MOST_LISTED / 4);
  const spread = tools.filter((_, at) => at % Math.ceil(tools.length / MOST_LISTED) === 0);
  const forTools = tools.map(({ name }, at) =>
    order(
      name,
      perTool,
      around(at),
      `for which it should call ${markdownCode(name)}. Make one of them a request ${HARD_KINDS.forUs}`,
    ),
  );
  const forPairs = confusablePairs(tools).flatMap((pair) =>
    [pair, pair.toReversed()].map(([right = "", wrong = ""]) => {
      const wish = HARD_KINDS.border(markdownCode(right), markdownCode(wrong));
      return order(
        right,
        TASKS_PER_SIDE,
        pair.map((name) => byName.get(name) as ToolDefinition),
        wish,
      );
    }),
  );
  const forArguments = tools
    .filter(({ inputSchema: { properties = {}, required = [] } }) =>
      Object.keys(properties).some((name) => !required.includes(name)),
    )
    .map((tool) => order(tool.name, TASKS_PER_SIDE, [tool], HARD_KINDS.arguments, true));
  const forNone = Math.min(20, Math.ceil((perTool * tools.length) / 10));
  return [
    ...forTools,
    ...forPairs,
    ...forArguments,
    order(NONE_TOOL.name, Math.ceil(forNone / 2), spread, HARD_KINDS.forHost),
    order(NONE_TOOL.name, forNone, spread, "which no tool can serve: small talk, or something near to what they do"),
  ];
}

/** A reply's lines, without the numbers, quotes and talk that models add. */
function draftsIn(reply: string, cut: boolean, { expected, tasks, withArguments }: Order): Draft[] {
  const lines = reply
    .split("\n")
    .slice(0, cut ? -1 : undefined)
    .filter((line) => !/^\s*(```|#|$)|:\**\s*$/.test(line));
  const listed = lines.filter((line) => LIST_MARK.test(line) || line.includes(" | "));
  return (listed.length ? listed : lines).slice(0, tasks).flatMap((line): Draft[] => {
    const wordings = line
      .replace(LIST_MARK, "")
      .split(/\s\|\s/, 3)
      .flatMap((each) => each.trim().replace(/^["“]\s*(.*?)\s*["”]$/, "$1") || []);
    const [task = "", json = ""] = wordings;
    if (withArguments)
      return [{ prompt: task, expected: [expected], task, arguments: parseObject(json.replaceAll("`", "")) }];
    return wordings.map((prompt) => ({ prompt, expected: [expected], task }));
  });
}

async function askWriter(
  writer: Writer,
  orders: Order[],
  suite: Suite,
  options: DraftOptions,
  warnings: Warning[],
): Promise<Draft[]> {
  const maxTokens = TOKENS_PER_TASK * Math.max(...orders.map(({ tasks }) => tasks));
  // A later run must not be given the cached replies that are in the file already.
  const asking = { maxTokens, seed: Math.abs(suite.seed) + suite.cases.length, signal: options.signal };
  const replies = await writeAll(
    writer,
    orders.map(({ prompt }) => prompt),
    asking,
    (done) => options.onStep?.(writer.name, `${done} of ${orders.length} lists written`),
  );
  return replies.flatMap((reply, at) => {
    const order = orders[at] as Order;
    if (!(reply instanceof Error)) return draftsIn(reply.text, reply.cut, order);
    warnings.push({
      code: "writer-failed",
      message: `${writer.name} failed on a list for ${order.expected}: ${reply.message}`,
    });
    return [];
  });
}

function readAnswer(file: string, warnings: Warning[]): Draft[] {
  const cases = toCases(readCaseFile(file, warnings), warnings);
  for (const key of ["split", "before", "forbidden", "match", "queries", "relevant", "tools", "messages"] as const) {
    const { place } = cases.find((each) => each[key] && (key !== "messages" || each.messages.length)) ?? {};
    const message = `only group, prompt, expected and arguments are taken, and not "${key}". Add it in the suite's own file.`;
    if (place) warnings.push(warningAt("unknown-key", place, message));
  }
  return cases.map(({ prompt, expected = [], arguments: args, group, place }) => ({
    prompt: visibleText(prompt),
    expected,
    arguments: args,
    task: group,
    place: formatPlace(place),
  }));
}

/** Renames an answer that was taken in. Left there, it would bring back the rows that the user later removes. */
function setAside(answer: string): string {
  for (let copy = 1; ; copy++) {
    const taken = answer.replace(/\.csv$/, `-taken${copy > 1 ? `-${copy}` : ""}.csv`);
    if (existsSync(taken)) continue;
    renameSync(answer, taken);
    return taken;
  }
}

/** A small model may copy its task into its reply. */
const echoesRule = (prompt: string): boolean => DRAFTING_RULES.some((rule) => prompt.includes(rule.slice(0, 30)));

function sift(drafts: Draft[], suite: Suite, open: OpenSuite, by: string): Pick<Drafting, "added" | "dropped"> {
  const shown = open.sets.flatMap(({ tools }) => tools);
  const names = [...new Set(shown.flatMap(({ originalName, definition }) => [originalName, definition.name]))];
  const known = new Set([
    ...shown.map(({ originalName }) => originalName),
    ...open.rivals.map(({ name }) => name),
    NONE_TOOL.name,
  ]);
  const seen = new Set(suite.cases.map(({ prompt }) => plainPrompt(prompt)));
  const ids = new Set(suite.cases.map(({ id }) => id));
  const present = new Map(suite.cases.map((each) => [plainPrompt(each.prompt), each]));
  const twins = new Map(
    drafts.flatMap(({ prompt, task }) => {
      const twin = present.get(plainPrompt(prompt));
      return twin ? [[task, twin] as const] : [];
    }),
  );
  const groups = new Map<string, string>();
  const hashOf = (text: string): string => sha256(plainPrompt(text)).slice(0, 8);
  const result: Pick<Drafting, "added" | "dropped"> = { added: [], dropped: [] };
  const fits = ({ expected, arguments: args = {} }: Draft): boolean =>
    Object.keys(args).every((key) =>
      shown.some(
        ({ originalName, definition }) =>
          expected.includes(originalName) && Object.hasOwn(definition.inputSchema?.properties ?? {}, key),
      ),
    );
  for (const draft of drafts) {
    const { prompt, expected, task, place } = draft;
    const args = Object.keys(draft.arguments ?? {}).length ? draft.arguments : undefined;
    // A paraphrase of a case that is there must not land on the other side of the split: it joins its group, or goes.
    const [twin, id] = [twins.get(task), `${LABEL}-${hashOf(prompt)}`];
    const group = groups.get(task) ?? twin?.namedGroup ?? `${expected[0]}-${hashOf(prompt)}`;
    groups.set(task, group);
    const faults = {
      "unknown-tool": expected.length === 0 || !expected.every((name) => known.has(name)),
      "unknown-parameter": !fits(draft),
      "no-request": !/\p{L}/u.test(prompt) || (!place && (prompt.length > LONGEST_PROMPT || echoesRule(prompt))),
      repeat: seen.has(plainPrompt(prompt)) || ids.has(id) || (twin !== undefined && !twin.namedGroup),
      "quotes-name": names.some((name) => quotesName(prompt, name)),
    };
    const reason = (Object.keys(faults) as (keyof typeof faults)[]).find((each) => faults[each]);
    if (reason) result.dropped.push({ prompt, reason, place });
    else result.added.push({ id, group, prompt, expected, arguments: args, notes: `${LABEL} by ${by}` });
    if (!reason) seen.add(plainPrompt(prompt));
  }
  return result;
}

/** The tools as the server has them: a set's names are wording on trial too. */
function toolsOf(open: OpenSuite): ToolDefinition[] {
  const { surface } = open.sets[0] as LiveSet;
  const provided = new Map(surface.catalog.tools().map((tool) => [tool.name, tool]));
  const offered = surface.tools().map(({ originalName }) => originalName);
  return offered.sort().map((name) => readableTool(provided.get(name) as ToolDefinition));
}

async function planWriting(
  suite: Suite,
  opened: OpenSuite,
  { perTool }: DraftOptions,
): Promise<{ writer: Writer; orders: Order[]; forecast: JudgeForecast } | undefined> {
  if (!suite.writer) return undefined;
  const tools = toolsOf(opened);
  const [writer, orders] = [await openWriter(suite.writer, opened), ordersFor(tools, perTool ?? tasksPerTool(tools))];
  const tokens = await countTokens(orders.map(({ prompt }) => prompt).join());
  return { writer, orders, forecast: writerForecast(writer, orders.length, tokens) };
}

export function forecastDrafting(suite: Suite, options: DraftOptions): Promise<JudgeForecast[]> {
  return withOpenSuite(suite, { ...options, dryRun: true }, async (opened) =>
    [(await planWriting(suite, opened, options))?.forecast ?? []].flat(),
  );
}

/** The file that new cases go into. */
export function caseFileOf(suite: Suite): string {
  const file = suite.caseFiles.at(-1);
  if (!file) {
    throw new UserError('there is no file to add cases to. Name one, as in "cases: [cases.csv]". It need not exist.', {
      place: suite.placeOf("cases"),
    });
  }
  // A trial run, so that a file which cannot take new cases is refused before anything is spent.
  withCasesAdded(file, [
    { id: sha256(file), group: "probe", prompt: "A probe", expected: [NONE_TOOL.name], notes: "" },
  ]);
  return file;
}

export function uncoveredIn(tools: ToolDefinition[], { cases }: Suite, added: NewCase[]): string[] {
  const covered = new Set([...cases, ...added].flatMap(({ expected }) => expected ?? []));
  return tools.flatMap(({ name }) => (covered.has(name) ? [] : name));
}

/** Adds to the last file of the suite's cases. With no writer and no new answer, it writes a brief and throws `AnswersMissing`. */
export function draftCases(suite: Suite, options: DraftOptions): Promise<Drafting> {
  const file = caseFileOf(suite);
  return withOpenSuite(suite, options, async (opened) => {
    const [folder, tools, warnings] = [dirname(suite.file), toolsOf(opened), [...suite.warnings]];
    const { answer = join(folder, CASES_ANSWER) } = options;
    const writing = await planWriting(suite, opened, options);
    if (writing) await prepareJudge(writing.writer, options.signal);
    if (writing?.forecast.paid) options.onForecast?.(writing.forecast);
    const drafts = writing
      ? await askWriter(writing.writer, writing.orders, suite, options, warnings)
      : options.answer || existsSync(answer)
        ? readAnswer(answer, warnings)
        : undefined;
    if (!drafts) {
      const closed = [`${relativePosix(folder, suite.descriptions) || "."}/`, suite.source.surface ?? "surface.json"];
      const brief = casesBrief(tools, { closed, perTool: options.perTool });
      throw new AnswersMissing(["the writer"], await writeBrief("cases", join(folder, CASES_BRIEF), brief, answer));
    }
    const { added: fresh, dropped } = sift(drafts, suite, opened, writing?.writer.name ?? "an agent");
    const isStored = fresh.length === 0 || (await appendCases(file, fresh).then(() => true, options.onUnwritten));
    const [added, unwritten] = isStored ? [fresh] : [[], fresh];
    const taken = writing || options.answer || unwritten ? undefined : setAside(answer);
    const uncovered = uncoveredIn(tools, suite, added);
    return {
      schema: DRAFTING_SCHEMA,
      file,
      writer: writing?.writer.name,
      taken,
      added,
      unwritten,
      dropped,
      uncovered,
      warnings,
    };
  });
}
