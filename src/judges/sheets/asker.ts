// Gets a judge its answers: those that are stored, and the rest from the user's agent or from a writer.

import { isUserError, messageOf, UserError } from "../../base/errors.js";
import { createLimit } from "../../base/limit.js";
import { writeAtomic } from "../../files/atomic.js";
import { noUsage, type RequestBudget } from "../../models/spending.js";
import { countTokens } from "../../models/tokens.js";
import { sum } from "../../stats/sample.js";
import { counted, listed } from "../../text/format.js";
import { type FullJudge, type GatherOptions, type Judge, prepareJudge, type Question, type Sheets } from "../judge.js";
import { MOST_TRIES } from "./answers.js";
import type { Desk } from "./desk.js";
import { type Asking, deal, type Sheet } from "./sheet.js";

const ROOM = { answer: 60, arguments: 200, besides: 500 };

export interface SheetWriter {
  reference: string;
  /** It is opened only when an answer is missing, so that a replay needs no key or program. */
  open(): Promise<FullJudge>;
  budget?: RequestBudget;
}

export interface Asker extends Pick<Judge, "sheets" | "cost" | "close"> {
  answerTo(question: Question): NonNullable<ReturnType<Desk["find"]>> & { model?: string };
}

/** `askingOf` gives nothing for a question that needs no sheet. */
export function openAsker(
  name: string,
  desk: Desk,
  given: SheetWriter | undefined,
  askingOf: (question: Question) => Asking | undefined,
): Asker {
  const { seed, base, replayOnly } = desk.options;
  const asks = replayOnly ? undefined : given;
  const askings: Asking[] = [];
  const ofBase: Asking[] = [];
  const noted = new Set<string>();
  let [reader, others]: [string | undefined, string[]] = [undefined, []];
  let writer: FullJudge | undefined;

  /** Chooses the model to go by, and gives what it has not answered. */
  function chooseReader(): Asking[] {
    [reader, ...others] = desk.readersOf(askings, given?.reference);
    const missing = askings.filter((each) => !desk.find(reader, each));
    if (missing.length && others.length && !asks) {
      desk.faults.add(
        `Sets are compared only on one model's answers, so those of ${listed(others)} are not used beside those of ${reader}. ` +
          `If that is one model, change "model" in the first line of its files in ${desk.options.answers}.`,
      );
    }
    return missing;
  }
  const sheetsDue = (): Sheet[] => deal(chooseReader(), seed);
  if (!asks) desk.dues.push(() => ({ judge: name, sheets: sheetsDue(), reader }));

  /** Each reply is written as a reader would write it, so that a run which is killed loses none. */
  const askWriter = async ({ reference, open, budget }: SheetWriter, options: GatherOptions): Promise<void> => {
    const { signal, onProgress } = options;
    let failure: unknown;
    // Its model may have answered under another name, which one reply will show.
    const isUnknown = desk.readersOf(askings, reference).length === 0 && desk.readersOf(askings, undefined).length > 0;
    for (let round = isUnknown ? -1 : 0, due = sheetsDue(); due.length > 0; round++, due = sheetsDue()) {
      const sheets = round < 0 ? due.slice(0, 1) : due;
      if (round === MOST_TRIES) {
        const why = failure ? messageOf(failure) : [...desk.faults].at(-1);
        throw new UserError(
          `${reference} left ${counted(sheets.length, "sheet")} unanswered, in whole or in part. Its answers are kept, so run this again. ${why}`,
        );
      }
      writer ??= await open();
      const [{ writing }, limit] = [writer, createLimit(writer.traits.concurrency)];
      if (!writing)
        throw new UserError(`${reference} cannot write, and so cannot answer sheets. Name another after "agent:".`);
      await prepareJudge(writer, signal);
      let [done, stop]: [number, unknown] = [0, undefined];
      const ask = async (sheet: Sheet): Promise<void> => {
        if (stop) return;
        const { answer } = await desk.handOut(sheet);
        const room = sum(sheet.key.requests.map((each) => ROOM.answer + (each.arguments ? ROOM.arguments : 0)));
        const asking = {
          maxTokens: ROOM.besides + room,
          seed: sheet.key.order * MOST_TRIES + Math.max(0, round),
          signal,
        };
        const { text, model = reference } = await writing.write(sheet.text, asking);
        await writeAtomic(answer, `${JSON.stringify({ model, writer: reference })}\n${text}`);
        onProgress?.(++done, sheets.length);
      };
      const fail = (error: unknown): void => {
        failure = error;
        if (signal?.aborted || isUserError(error)) stop ??= error;
      };
      await Promise.all(
        sheets.map((sheet) => limit(() => (budget ? budget.hold(1, () => ask(sheet)) : ask(sheet)).catch(fail))),
      );
      desk.takeIn();
      await desk.store();
      if (stop) throw stop;
    }
  };

  const sheets: Sheets = {
    expect(asked) {
      for (const { set, case: id, question } of asked) {
        const asking = askingOf(question);
        if (!asking) continue;
        desk.use(asking, set, id);
        if (set === base?.set) ofBase.push(asking);
        const slot = `${asking.shown}/${asking.asked}/${asking.order}`;
        if (!noted.has(slot)) askings.push(asking);
        noted.add(slot);
      }
      chooseReader();
    },
    async forecast() {
      const due = sheetsDue();
      const tokens = sum(await Promise.all(due.map(({ text }) => countTokens(text))));
      const requests = asks ? due.length : 0;
      return { sheets: due.length, requests, mostRequests: requests * MOST_TRIES, tokens };
    },
    async gather(options) {
      await desk.store();
      if (asks) await askWriter(asks, options);
      await desk.waitIfDue();
      const edited = reader && desk.editsTo(reader, ofBase);
      return [
        ...[...desk.faults].map((message) => ({ code: "imperfect-answers", message })),
        ...(edited ? [{ code: "baseline-answers-edited", message: edited }] : []),
      ];
    },
  };

  function answerTo(question: Question): ReturnType<Asker["answerTo"]> {
    const answer = desk.find(reader, askingOf(question) as Asking);
    if (answer?.fault)
      throw new Error(
        `${answer.tries} readers in turn gave an answer with ${answer.fault}. Delete its line in the answers to ask again.`,
      );
    if (answer) return { ...answer, model: reader };
    throw new UserError(`${name} answers only whole sheets, which "tooltrial bench" writes.`);
  }

  return {
    answerTo,
    sheets,
    cost: {
      knows: (question) => [askingOf(question)].every((asking) => !asking || desk.find(reader, asking)),
      ...(asks
        ? {
            price: "paid",
            forecast: async () => ({ requests: 0, mostRequests: 0, tokens: 0 }),
            usage: () => (writer?.cost.price === "paid" ? writer.cost.usage() : noUsage()),
            prepare: async () => {},
          }
        : { price: "unknown" }),
    },
    close: async () => writer?.close(),
  };
}
