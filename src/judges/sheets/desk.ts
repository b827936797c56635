// One suite's sheets and answers on disk: sheets go out to a scratch folder, and what comes back joins the stored answers.

import { existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isUserError, UserError } from "../../base/errors.js";
import { compareText } from "../../base/values.js";
import { ignoreInGit, writeAtomic } from "../../files/atomic.js";
import { canonicalJson, parseObject, sha256 } from "../../files/json.js";
import { readText } from "../../files/text.js";
import { counted, listed } from "../../text/format.js";
import { ANSWERS_SCHEMA, Answers, type InUse, modelName } from "./answers.js";
import { type Answer, readReply } from "./reply.js";
import type { Asking, Sheet, SheetKey, Slot } from "./sheet.js";
import { AnswersMissing, sheetsBrief, WAITING_SCHEMA, type Waiting } from "./waiting.js";

const ANSWER = ".answer.jsonl";
const MAX_REPLY_BYTES = 4 * 1024 * 1024;

export interface DeskOptions {
  /** What tells its answers from another suite's in the same folder. */
  suite: string;
  seed: number;
  /** The folders of the stored answers, and of the sheets. */
  answers: string;
  sheets: string;
  /** Answers that come first and are never written: those of the commit that the baseline `set` is from, or a shipped suite's. */
  base?: { set?: string; answers: string };
  /** The model that answers through the brief, in place of the name that it gives. */
  reader?: string;
  /** True when only the stored answers count, so that no sheet is written and no writer asked. */
  replayOnly?: boolean;
}

/** What a judge with no writer still lacks. */
type Due = () => { judge: string; sheets: Sheet[]; reader?: string };

export class Desk {
  /** What was wrong with the answers that came. */
  readonly faults = new Set<string>();
  readonly dues: Due[] = [];
  readonly #inUse = new Map<string, InUse>();
  readonly #base?: Answers;
  #answers!: Answers;
  /** The sheets whose answers are in memory and not yet stored, with the faults of each. */
  #taken = new Map<string, string[]>();

  constructor(readonly options: DeskOptions) {
    this.#base = options.base && new Answers(options.base.answers);
    this.takeIn();
  }

  #path(name: string): string {
    return join(this.options.sheets, name);
  }

  #scratchFiles(ending: string): string[] {
    const { sheets, replayOnly } = this.options;
    return !replayOnly && existsSync(sheets) ? readdirSync(sheets).filter((name) => name.endsWith(ending)) : [];
  }

  #takeReply(name: string, at: string): void {
    const [file, keyFile] = [this.#path(name + ANSWER), this.#path(`.${name}.key`)];
    const key = existsSync(keyFile) ? (parseObject(readText(keyFile)) as SheetKey | undefined) : undefined;
    const refuse = (message: string): UserError => new UserError(message, { place: { file, line: 1 } });
    if (!key) throw refuse("this answers no open sheet. Give it the name that the brief has, or delete it.");
    const { model: said, writer, answers, unusable, faults } = readReply(readText(file, MAX_REPLY_BYTES), key);
    const { suite, reader } = this.options;
    const given = writer ? said : (reader ?? said);
    if (!given)
      throw refuse(
        'this names no model. Add the line {"model": "<its name>"}, or put "reader: <its name>" in the suite.',
      );
    const model = modelName(given);
    if (said && modelName(said) !== model)
      this.faults.add(`A reader calls itself ${modelName(said)}, and is taken for the suite's "reader", ${model}.`);
    const { kind, view, shown, order, label } = key;
    const head = {
      schema: ANSWERS_SCHEMA,
      kind,
      suite,
      model,
      writers: writer ? [writer] : undefined,
      view,
      shown,
      at,
    } as const;
    const late = [...answers, ...unusable].filter(
      ([asked, answer]) => !this.#answers.add({ ...head }, { shown, asked, order }, { ...answer, sheet: label }),
    );
    if (late.length) faults.push(`${counted(late.length, "answer")} to what was answered before`);
    this.#taken.set(name, faults);
  }

  /** Reads the stored answers, and those that have come since. It writes nothing. */
  takeIn(): void {
    this.#answers = new Answers(this.options.answers);
    this.#taken.clear();
    const at = new Date().toISOString();
    for (const file of this.#scratchFiles(ANSWER).sort()) {
      try {
        this.#takeReply(file.slice(0, -ANSWER.length), at);
      } catch (error) {
        if (!isUserError(error)) throw error;
        this.faults.add(error.message);
      }
    }
  }

  /** Stores what was taken in. An imperfect reply is kept as it came. */
  async store(): Promise<void> {
    const { suite, replayOnly } = this.options;
    if (replayOnly || (!this.#answers.adopt(suite, this.#inUse) && this.#taken.size === 0)) return;
    await this.#answers.save(suite, this.#inUse);
    for (const [name, faults] of this.#taken) {
      const file = this.#path(name + ANSWER);
      if (faults.length) {
        const kept = this.#path(`${name}.${sha256(readText(file)).slice(0, 6)}.taken`);
        renameSync(file, kept);
        this.faults.add(
          `${kept} has ${listed(faults, 8)}. The rest was taken in, and only what is missing is asked again.`,
        );
      } else for (const each of [file, this.#path(`.${name}.key`)]) rmSync(each);
    }
    this.takeIn();
  }

  /** Notes what the run asks, by which stored answers are filed and pruned. */
  use({ shown, asked, topic }: Asking, set: string, id: string | undefined): void {
    const known = this.#inUse.get(shown) ?? { view: topic.view, sets: new Set(), cases: new Map() };
    this.#inUse.set(shown, known);
    if (set !== this.options.base?.set) known.sets.add(topic.filedAs ?? set);
    if (!known.cases.has(asked)) known.cases.set(asked, id);
  }

  /** The base commit's answer comes first, so that a change cannot rewrite its own baseline. */
  find(model: string | undefined, slot: Slot): ReturnType<Answers["find"]> {
    return model === undefined ? undefined : (this.#base?.find(model, slot) ?? this.#answers.find(model, slot));
  }

  /** Says how the working tree's answers to the baseline's requests differ from the base commit's, if they do. */
  editsTo(model: string, slots: Slot[]): string | undefined {
    const choice = (answer?: Answer): string => canonicalJson([answer?.tool, answer?.arguments, answer?.query]);
    const changed = slots.filter((slot) => {
      const now = this.#answers.find(model, slot);
      return now && choice(now) !== choice(this.#base?.find(model, slot));
    });
    const edits = changed.filter((slot) => this.#base?.find(model, slot)).length;
    if (changed.length === 0) return undefined;
    if (edits > 0)
      return `This change edits ${counted(edits, "answer")} of the baseline, which could make a gate pass. Those of the base commit were used wherever it has one.`;
    return slots.some((slot) => this.#base?.find(model, slot))
      ? `The base commit lacks ${counted(changed.length, "answer")} of the baseline, as after a new case or name, so this change's were used.`
      : `This change brings all of the baseline's answers, by ${model}, which can make a gate pass. None of the base commit's was used.`;
  }

  /**
   * The models that have answered some of this, the one to go by first: the suite's reader, or one that has answered all,
   * the base commit's before others, or else the latest, since it can still be asked.
   */
  readersOf(slots: Slot[], writer: string | undefined): string[] {
    const shown = new Set(slots.map((slot) => slot.shown));
    const [ofBase = [], ofTree = []] = [this.#base, this.#answers].map((answers) =>
      answers?.heads.filter((head) => shown.has(head.shown) && (!writer || head.writers?.includes(writer))),
    );
    const heads = [...ofBase, ...ofTree].sort((a, b) => compareText(a.at, b.at));
    const ranked = [...new Map(heads.map(({ model, at }) => [model, at]))]
      .map(([model, at]) => {
        const lacks = slots.filter((slot) => !this.find(model, slot)).length;
        return { model, at, lacks, tier: lacks ? 2 : Number(!ofBase.some((head) => head.model === model)) };
      })
      .sort((a, b) => a.tier - b.tier || compareText(b.at, a.at) || a.lacks - b.lacks);
    const named = !writer && this.options.reader ? [modelName(this.options.reader)] : [];
    return [...new Set([...named, ...ranked.map(({ model }) => model)])];
  }

  async handOut({ name, text, key }: Sheet): Promise<Waiting["sheets"][number]> {
    const file = this.#path(`${name}.md`);
    if (!existsSync(this.#path(".gitignore"))) await ignoreInGit(this.options.sheets);
    await writeAtomic(this.#path(`.${name}.key`), JSON.stringify(key));
    await writeAtomic(file, text);
    return { kind: key.kind, file, answer: this.#path(name + ANSWER) };
  }

  /** Throws if a judge with no writer lacks answers, with one brief for them all. */
  async waitIfDue(): Promise<void> {
    const dues = this.dues.map((due) => due()).filter(({ sheets }) => sheets.length > 0);
    for (const name of this.#scratchFiles(".md")) rmSync(this.#path(name));
    if (dues.length === 0) return;
    const judges = dues.map(({ judge }) => judge);
    if (this.options.replayOnly) throw new AnswersMissing(judges);
    const distinct = new Map(dues.flatMap(({ sheets }) => sheets.map((sheet) => [sheet.name, sheet])));
    const sheets: Waiting["sheets"] = [];
    for (const sheet of distinct.values()) sheets.push(await this.handOut(sheet));
    const brief = this.#path("brief.md");
    await writeAtomic(brief, sheetsBrief(sheets, dues.find(({ reader }) => reader)?.reader));
    throw new AnswersMissing(judges, { schema: WAITING_SCHEMA, brief, sheets }, [...this.faults]);
  }

  /** Deletes the answers that the run did not ask for, and gives their number. */
  async prune(): Promise<number> {
    const dropped = this.#answers.prune(this.options.suite, this.#inUse, this.options.base?.set !== undefined);
    await this.#answers.save(this.options.suite, this.#inUse);
    return dropped;
  }
}
