// Asking for text: of a judge that can write, or of the user's coding agent through a brief.

import { existsSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { isUserError, messageOf, UserError } from "../base/errors.js";
import { createLimit } from "../base/limit.js";
import { isObject, type JsonObject } from "../base/values.js";
import type { JudgeForecast } from "../bench/forecast.js";
import { ignoreInGit, writeAtomic } from "../files/atomic.js";
import { entryLines, parseJson } from "../files/json.js";
import { readText, withoutFence } from "../files/text.js";
import type { FullJudge, WriteOptions, Writing, Written } from "../judges/judge.js";
import { familyOf, WRITERS } from "../judges/references.js";
import { MOST_TRIES } from "../judges/sheets/answers.js";
import { AnswersMissing, WAITING_SCHEMA, type Waiting } from "../judges/sheets/waiting.js";
import { countTokens } from "../models/tokens.js";
import { sum } from "../stats/sample.js";
import type { OpenSuite, RunOptions } from "../suite/run-suite.js";
import type { ModelEntry } from "../suite/suite.js";
import { markdownCode, toJson, visibleText } from "../text/escape.js";
import { counted } from "../text/format.js";

const PAGE_CHARS = 50_000;
const REPLY_TOKENS = 16_000;
const MAX_ANSWER_BYTES = 4 * 1024 * 1024;

export type Writer = FullJudge & { writing: Writing };

export async function openWriter(entry: ModelEntry, { judgeFor }: OpenSuite, timeoutMs?: number): Promise<Writer> {
  const refusal = new UserError(
    `${entry.reference} cannot write. Give --writer ${WRITERS}, or leave it out for a brief.`,
  );
  // Refused before it is opened, which could download a model.
  const family = familyOf(entry.reference);
  if (family?.kind === "search" || family?.hasSheets) throw refusal;
  const judge = await judgeFor(entry, timeoutMs);
  if (!judge.writing) throw refusal;
  return judge as Writer;
}

export function writerForecast({ name, kind, cost }: Writer, texts: number, tokens: number): JudgeForecast {
  const requests = cost.price === "paid" ? texts : 0;
  return {
    model: name,
    kind,
    paid: requests > 0,
    writes: true,
    trials: texts,
    cachedTrials: 0,
    requests,
    mostRequests: requests,
    tokens,
  };
}

/** A reply for each prompt, or why there is none. It throws if there is none at all. */
export async function writeAll(
  writer: Writer,
  prompts: string[],
  options: WriteOptions,
  onProgress: (done: number) => void,
): Promise<(Written | Error)[]> {
  const limit = createLimit(writer.traits.concurrency);
  let [done, stop]: [number, unknown] = [0, undefined];
  async function ask(prompt: string): Promise<Written | Error> {
    try {
      if (stop) throw stop;
      const { text, cut } = await writer.writing.write(prompt, options);
      onProgress(++done);
      return { text: visibleText(text), cut };
    } catch (error) {
      // Replies that are under way are paid for, so they finish and reach the cache.
      if (options.signal?.aborted || isUserError(error)) stop ??= error;
      return new Error(messageOf(error));
    }
  }
  const replies = await Promise.all(prompts.map((prompt) => limit(() => ask(prompt))));
  if (stop) throw stop;
  if (prompts.length && done === 0)
    throw new UserError(`${writer.name} wrote nothing. It said: ${messageOf(replies[0])}`);
  return replies;
}

/** Writes `<stem>.md`, or a numbered file beside it if that holds something else, and waits for its answer. */
export async function writeBrief(kind: string, stem: string, content: string, answer: string): Promise<Waiting> {
  for (let copy = 1; ; copy++) {
    const file = `${stem}${copy > 1 ? `-${copy}` : ""}.md`;
    if (!existsSync(file)) await writeAtomic(file, content);
    if (readFileSync(file, "utf8") === content)
      return { schema: WAITING_SCHEMA, brief: file, sheets: [{ kind, file, answer }] };
  }
}

/** Makes an error at the line of an answer's key. `path` leads to that key. */
export type Fault = (message: string, ...path: string[]) => UserError;

/** One page that is answered with a JSON object, in a fresh context. */
export interface Task<Answer> {
  kind: string;
  page: string;
  /** For the user's agent: the brief's file without its ending, and the answer's. */
  stem: string;
  answer: string;
  /** True when the user named the answer, so that no writer is asked. */
  isGiven?: boolean;
  /** Throws a `UserError` for an answer that cannot be used. */
  read(answer: JsonObject, fault: Fault): Answer;
}

export interface WritingOptions extends Pick<RunOptions, "signal" | "onForecast"> {
  /** What is going on, between the judges' own runs. */
  onStep?(topic: string, detail: string): void;
}

/** Divides entries among pages that one reader can take in, and answer in one reply. */
export function inParts<Entry>(entries: Entry[], shown: (entry: Entry) => unknown): Entry[][] {
  const parts: Entry[][] = [];
  let room = 0;
  for (const entry of entries) {
    const size = toJson(shown(entry)).length;
    if (size > room) [parts[parts.length], room] = [[], PAGE_CHARS];
    parts.at(-1)?.push(entry);
    room -= size;
  }
  return parts;
}

/** `text` stands for the file's. */
export function readAnswer<Answer>(
  read: Task<Answer>["read"],
  file: string,
  text: string = withoutFence(readText(file, MAX_ANSWER_BYTES)),
): Answer {
  const fault: Fault = (message, ...path) =>
    new UserError(message, { place: { file, line: entryLines(text, path.slice(0, -1)).get(path.at(-1) ?? "") ?? 1 } });
  const answer = parseJson(text, file);
  if (isObject(answer)) return read(answer, fault);
  throw fault("this must be one JSON object, of the form that its brief gives.");
}

/** A reply that cannot be used is asked for again, with what was wrong. */
async function askWriter<Answer>(
  writer: Writer,
  tasks: Task<Answer>[],
  seed: number,
  options: WritingOptions,
): Promise<Map<Task<Answer>, Answer>> {
  const [answers, faults] = [new Map<Task<Answer>, Answer>(), new Map<Task<Answer>, string>()];
  for (let round = 0, due = tasks; due.length > 0; round++, due = tasks.filter((task) => !answers.has(task))) {
    if (round === MOST_TRIES)
      throw new UserError(
        `${writer.name} gave no answer that could be used, in ${MOST_TRIES} tries. Give --writer a larger model, or leave it out for a brief. ${faults.get(due[0] as Task<Answer>)}`,
      );
    const prompts = due.map((task) =>
      `${task.page}\n\nReply with that JSON and nothing else. ${faults.get(task) ?? ""}`.trim(),
    );
    const tokens = await Promise.all(prompts.map(countTokens));
    if (writer.cost.price === "paid") options.onForecast?.(writerForecast(writer, due.length, sum(tokens)));
    const asking = {
      maxTokens: Math.min(REPLY_TOKENS, 1000 + Math.max(...tokens)),
      seed: Math.abs(seed) + round,
      signal: options.signal,
    };
    const replies = await writeAll(writer, prompts, asking, (done) =>
      options.onStep?.(writer.name, `${done} of ${counted(due.length, "page")} answered`),
    );
    for (const [at, task] of due.entries()) {
      const reply = replies[at] as Written | Error;
      try {
        if (reply instanceof Error || reply.cut)
          throw new UserError(reply instanceof Error ? reply.message : "It was too long.");
        const json = reply.text.slice(Math.max(0, reply.text.indexOf("{")), reply.text.lastIndexOf("}") + 1);
        answers.set(task, readAnswer(task.read, "reply", json));
      } catch (error) {
        if (!isUserError(error)) throw error;
        faults.set(task, `The last reply could not be used: ${error.message}`);
      }
    }
  }
  return answers;
}

async function handOut(tasks: Task<unknown>[], scratch: string): Promise<Waiting> {
  const path = (file: string): string => markdownCode(resolve(file));
  await ignoreInGit(scratch);
  const sheets: Waiting["sheets"] = [];
  for (const { kind, page, stem, answer } of tasks) {
    const ending = `Write it to ${markdownCode(basename(answer))}, beside this file. The command that wrote this page takes it in when it is run again.`;
    sheets.push(...(await writeBrief(kind, stem, `${page}\n\n${ending}\n`, answer)).sheets);
  }
  const brief = sheets.length === 1 && sheets[0] ? sheets[0].file : join(scratch, "brief.md");
  const list = sheets.map(({ file }) => `- ${path(file)}`).join("\n");
  const how =
    'Do not open these. Give each to a new subagent or session, with none of this conversation, and tell it only "Follow <the file>". They can work side by side. Then run the command that wrote this brief again.';
  if (sheets.length > 1) await writeAtomic(brief, `# Hand out ${sheets.length} tasks\n\n${how}\n\n${list}\n`);
  return { schema: WAITING_SCHEMA, brief, sheets };
}

/** Gives each task's answer. Without a writer, it hands out those that have none and throws `AnswersMissing`. */
export async function answerAll<Answer>(
  tasks: Task<Answer>[],
  { writer, seed, scratch, ...options }: WritingOptions & { writer?: Writer; seed: number; scratch: string },
): Promise<Answer[]> {
  const isFiled = ({ isGiven, answer }: Task<Answer>): boolean => isGiven || (!writer && existsSync(answer));
  const filed = new Map(tasks.filter(isFiled).map((task) => [task, readAnswer(task.read, task.answer)]));
  const due = tasks.filter((task) => !filed.has(task));
  if (due.length > 0 && !writer) throw new AnswersMissing(["the writer"], await handOut(due, scratch));
  const written = writer && (await askWriter(writer, due, seed, options));
  return tasks.map((task) => (filed.get(task) ?? written?.get(task)) as Answer);
}
