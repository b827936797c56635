// The judge `agent`: it replays stored answers, and gets those that are missing from the user's agent or from a writer.

import { isUserError, messageOf, UserError } from "../../base/errors.js";
import { createLimit } from "../../base/limit.js";
import { writeAtomic } from "../../files/atomic.js";
import { noUsage, type RequestBudget } from "../../models/spending.js";
import { countTokens } from "../../models/tokens.js";
import { sum } from "../../stats/sample.js";
import { counted, listed } from "../../text/format.js";
import {
  type FullJudge,
  type GatherOptions,
  NONE_TOOL,
  prepareJudge,
  type Question,
  type Ranking,
  type RankOptions,
  type Sheets,
  withDefaults,
} from "../judge.js";
import type { Desk } from "./desk.js";
import { type Asking, askingOf, deal, type Sheet } from "./sheet.js";

/** How often a writer is asked for what is still missing. */
const MOST_ROUNDS = 3;
const ROOM = { answer: 60, arguments: 200, besides: 500 };

export interface SheetWriter {
  reference: string;
  /** It is opened only when an answer is missing, so that a replay needs no key or program. */
  open(): Promise<FullJudge>;
  budget?: RequestBudget;
}

export function sheetJudge(name: string, desk: Desk, given?: SheetWriter): FullJudge {
  const { seed, base, replayOnly } = desk.options;
  const asks = replayOnly ? undefined : given;
  const askings: (Asking & { set: string })[] = [];
  let [reader, others]: [string | undefined, string[]] = [undefined, []];
  let writer: FullJudge | undefined;

  function sheetsDue(): Sheet[] {
    [reader, ...others] = desk.readersOf(askings, given?.reference);
    const sheets = deal(
      askings.filter((each) => !desk.find(reader, each)),
      seed,
    );
    if (sheets.length && others.length && !asks) {
      desk.faults.add(
        `Sets are compared only on one model's answers, so those of ${listed(others)} are not used beside those of ${reader}. ` +
          `If that is one model, change "model" in the first line of its files in ${desk.options.answers}.`,
      );
    }
    return sheets;
  }
  if (!asks) desk.dues.push(() => ({ judge: name, sheets: sheetsDue(), reader }));

  /** Each reply is written as a reader would write it, so that a run which is killed loses none. */
  const askWriter = async ({ reference, open, budget }: SheetWriter, options: GatherOptions): Promise<void> => {
    const { signal, onProgress } = options;
    let failure: unknown;
    for (let round = 0, sheets = sheetsDue(); sheets.length > 0; round++, sheets = sheetsDue()) {
      if (round === MOST_ROUNDS) {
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
        const asking = { maxTokens: ROOM.besides + room, seed: sheet.key.order * MOST_ROUNDS + round, signal };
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
        const asking = { ...askingOf(question, seed), set };
        askings.push(asking);
        desk.use(asking, set, id);
      }
      sheetsDue();
    },
    async forecast() {
      const due = sheetsDue();
      const tokens = sum(await Promise.all(due.map(({ text }) => countTokens(text))));
      const requests = asks ? due.length : 0;
      return { sheets: due.length, requests, mostRequests: requests * MOST_ROUNDS, tokens };
    },
    async gather(options) {
      await desk.store();
      if (asks) await askWriter(asks, options);
      await desk.waitIfDue();
      const edits =
        base && reader
          ? desk.countEdits(
              reader,
              askings.filter(({ set }) => set === base.set),
            )
          : 0;
      const edited = `This change adds or edits ${counted(edits, "answer")} of the baseline, which can make a gate pass. Those of the base commit were used wherever it has one.`;
      return [
        ...[...desk.faults].map((message) => ({ code: "imperfect-answers", message })),
        ...(edits ? [{ code: "baseline-answers-edited", message: edited }] : []),
      ];
    },
  };

  async function rank(question: Question, { before = [] }: RankOptions): Promise<Ranking> {
    const answer = desk.find(reader, askingOf(question, seed));
    if (!answer) throw new UserError(`${name} answers only whole sheets, which "tooltrial bench" writes.`);
    const { tool, second, why, arguments: args = {}, place } = answer;
    const { tools } = question.offer;
    const unknown = [tool, second].find(
      (each) => each && each !== NONE_TOOL.name && !tools.some((one) => one.name === each),
    );
    if (unknown)
      throw new UserError(`its sheet had no tool "${unknown}". Delete the line to have it asked again.`, { place });
    if (before.includes(tool))
      throw new Error(`The reader named the look around ${tool}, and a sheet cannot see what would follow.`);
    const call =
      tool === NONE_TOOL.name ? undefined : { name: tool, arguments: args, argumentsText: JSON.stringify(args) };
    const scores = tools.map((each) => Number(each.name === tool));
    const conduct = { call, noCall: !call, second, why, model: reader };
    return { scores, probabilities: scores, conduct, cached: true };
  }

  return withDefaults({
    name,
    kind: "agent",
    rank,
    sheets,
    facts: async () => ({ defaultView: "full" }),
    traits: {
      method: "Under each tool order, a reader with a fresh context named its choice for many requests in one reply.",
    },
    cost: {
      knows: (question) => desk.find(reader, askingOf(question, seed)) !== undefined,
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
  });
}
