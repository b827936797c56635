// Asking for text: of a judge that can write, or of the user's coding agent through a brief.

import { existsSync, readFileSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { isUserError, messageOf, UserError } from "../base/errors.js";
import { createLimit } from "../base/limit.js";
import type { JudgeForecast } from "../bench/forecast.js";
import { writeAtomic } from "../files/atomic.js";
import type { FullJudge, WriteOptions, Writing, Written } from "../judges/judge.js";
import { familyOf, WRITERS } from "../judges/references.js";
import { WAITING_SCHEMA, type Waiting } from "../judges/sheets/waiting.js";
import type { OpenSuite } from "../suite/run-suite.js";
import type { ModelEntry } from "../suite/suite.js";

export type Writer = FullJudge & { writing: Writing };

export async function openWriter(entry: ModelEntry, { judgeFor }: OpenSuite): Promise<Writer> {
  const refusal = new UserError(
    `${entry.reference} cannot write. Give --writer ${WRITERS}, or leave it out for a brief.`,
  );
  // Refused before it is opened, which could download a model.
  const family = familyOf(entry.reference);
  if (family?.kind === "search" || family?.hasSheets) throw refusal;
  const judge = await judgeFor(entry);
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

/** Characters that a reader cannot see have no place in a description or a request. */
export function visibleText(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(/[^\P{Cc}\n\t]|(?![\u200c\u200d])\p{Cf}|\p{Cs}/gu, "")
    .trim();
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
