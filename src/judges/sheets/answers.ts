// The answers that a project commits. They cost money, so nothing but `prune` removes one.

import { existsSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { type Place, UserError } from "../../base/errors.js";
import { groupBy } from "../../base/tally.js";
import { compareText, isObject } from "../../base/values.js";
import { notWritten } from "../../files/atomic.js";
import { replaceFiles } from "../../files/folder.js";
import { parseObject } from "../../files/json.js";
import { plainText } from "../../files/terminal.js";
import { readText } from "../../files/text.js";
import { toolFileStem } from "../../surface/file-names.js";
import { toJson } from "../../text/escape.js";
import type { Answer } from "./reply.js";
import type { Slot } from "./sheet.js";

export const ANSWERS_SCHEMA = "tooltrial/answers/v1";
const EARLIER = "earlier";

/** A line of a file in `answers/` that says what the lines below it answer. Fields may be added but never changed. */
export interface AnswersHead {
  schema: typeof ANSWERS_SCHEMA;
  kind: string;
  /** The suite's file without its ending, as a path from above this folder. */
  suite: string;
  /** For queries, `queries-<host>`. Absent for a wording that no set has now. Such a file lies in `earlier/`. */
  set?: string;
  /** The reader, in lower case. */
  model: string;
  /** What followed `agent:`, for each writer that this model stood behind. */
  writers?: string[];
  /** True when it holds answers that were asked for the baseline of `--base`. */
  forBase?: boolean;
  view: string;
  /** The hash of the tools, rivals and instructions as shown, with the view and the seed. Answers are found by this alone. */
  shown: string;
  /** When its model last answered. */
  at: string;
}

/** One request's answers. */
export interface AnswersLine {
  /** For people. Absent for a test case. */
  case?: string;
  /** The hash of the request. */
  asked: string;
  /** By tool order, with null where there is none. Those with one `sheet` came from one reader. */
  answers: ((Answer & { sheet: string }) | null)[];
}

interface Section {
  head: AnswersHead;
  lines: Map<string, AnswersLine & { place?: Place }>;
  isFresh?: boolean;
}

/** What a run asks under one wording. */
export interface InUse {
  view: string;
  /** The suite's sets that have it. */
  sets: Set<string>;
  /** By the hash of a request: its case, unless that is a test case. */
  cases: Map<string, string | undefined>;
}

/** Readers spell their own names in many ways. It also makes a safe part of a file's name. */
export function modelName(given: string): string {
  return (given.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["unnamed"]).join("-").slice(0, 60);
}

/** After this many readers have given no usable answer to a request, its trial fails, so that the rest can be scored. */
export const MOST_TRIES = 3;
const isSettled = (answer: Answer | null | undefined): boolean =>
  Boolean(answer) && (answer?.tries ?? MOST_TRIES) >= MOST_TRIES;

const areTexts = (values: unknown[]): boolean => values.every((value) => typeof value === "string");

function isAnswer(value: unknown): boolean {
  if (!isObject(value)) return value === null;
  return (
    areTexts([value.tool ?? value.query ?? value.fault, value.second ?? "", value.why ?? ""]) &&
    value.query !== "" &&
    isObject(value.arguments ?? {})
  );
}

export class Answers {
  readonly #sections: Section[] = [];
  /** Each file's text as it was read. */
  readonly #files = new Map<string, string>();

  constructor(readonly folder: string) {
    for (const part of ["", EARLIER].filter((each) => existsSync(join(folder, each)))) {
      const names = readdirSync(join(folder, part)).filter((name) => /^[^.].*\.jsonl$/.test(name));
      for (const name of names.sort()) this.#read(posix.join(part, name));
    }
  }

  #read(name: string): void {
    const file = join(this.folder, name);
    this.#files.set(name, readText(file));
    let section: Section | undefined;
    for (const [at, text] of this.#files.get(name)?.split("\n").entries() ?? []) {
      if (!text.trim()) continue;
      const [value = {}, place] = [parseObject(text), { file, line: at + 1 }];
      const { schema, kind, suite, model, shown, set = "", asked, answers } = value;
      if (schema === ANSWERS_SCHEMA && areTexts([kind, suite, model, set, value.at]) && /^\w+$/.test(String(shown))) {
        section = this.#sectionFor({ ...value, model: modelName(model as string) } as AnswersHead);
      } else if (section && typeof asked === "string" && Array.isArray(answers) && answers.every(isAnswer)) {
        // Two branches may each have answered a request. Their merge keeps the first answer for each order.
        const line = section.lines.get(asked) ?? { ...(value as unknown as AnswersLine), place };
        for (const [order, answer] of answers.entries()) line.answers[order] ??= answer;
        section.lines.set(asked, line);
      } else if (schema !== ANSWERS_SCHEMA && String(schema).startsWith("tooltrial/answers/")) {
        throw new UserError(`the format "${schema}" is newer than this program. Upgrade tooltrial.`, { place });
      } else {
        const remedy = section
          ? "Restore it from git, or delete the line to have it asked again."
          : 'Restore it from git. If it is a file of your own, name another folder under "answers" in the suite.';
        throw new UserError(`this is no line of stored answers. ${remedy}`, { place });
      }
    }
  }

  #sectionFor(head: AnswersHead): Section {
    const found = this.#of(head.shown, head.model).find((each) => each.head.suite === head.suite);
    return found ?? (this.#sections[this.#sections.push({ head, lines: new Map() }) - 1] as Section);
  }

  #of(shown: string, model: string): Section[] {
    return this.#sections.filter(({ head }) => head.shown === shown && head.model === model);
  }

  get heads(): AnswersHead[] {
    return this.#sections.map(({ head }) => head);
  }

  find(model: string, { shown, asked, order }: Slot): (Answer & { place?: Place }) | undefined {
    const line = this.#of(shown, model)
      .map(({ lines }) => lines.get(asked))
      .find((each) => isSettled(each?.answers[order]));
    return line && { ...(line.answers[order] as Answer), place: line.place };
  }

  /** An answer that is there already stays. Says whether this one was added. */
  add(head: AnswersHead, { asked, order }: Slot, answer: Answer & { sheet: string }): boolean {
    const section = this.#sectionFor(head);
    const line = section.lines.get(asked) ?? { asked, answers: [] };
    const writers = [...new Set([section.head.writers ?? [], head.writers ?? []].flat())];
    section.head = { ...section.head, writers: writers.length ? writers : undefined, at: head.at };
    const earlier = line.answers[order];
    if (isSettled(earlier)) return false;
    line.answers[order] = answer.fault ? { ...answer, tries: (earlier?.tries ?? 0) + 1 } : answer;
    section.lines.set(asked, line);
    section.isFresh = true;
    return true;
  }

  /** Copies what this suite uses of another's answers, which that one may prune. Says whether there were any. */
  adopt(suite: string, inUse: Map<string, InUse>): boolean {
    let adopted = false;
    for (const { head, lines } of this.#sections.filter(({ head }) => head.suite !== suite && inUse.has(head.shown))) {
      const own = this.#sectionFor({ ...head, suite, set: undefined }).lines;
      const lacking = [...lines].filter(([asked]) => inUse.get(head.shown)?.cases.has(asked) && !own.has(asked));
      for (const [asked, line] of lacking) own.set(asked, line);
      adopted ||= lacking.length > 0;
    }
    return adopted;
  }

  /**
   * Drops this suite's answers to wordings and requests that are not in use, in the views that are, and gives their number.
   * A pull request needs what was asked for its baseline, so only a run that has a base drops that.
   */
  prune(suite: string, inUse: Map<string, InUse>, hasBase: boolean): number {
    const views = new Set([...inUse.values()].map(({ view }) => view));
    let dropped = 0;
    for (const { head, lines } of this.#sections) {
      if (head.suite !== suite || !views.has(head.view) || (head.forBase && !hasBase && !inUse.has(head.shown)))
        continue;
      for (const { asked, answers } of lines.values()) {
        if (!inUse.get(head.shown)?.cases.has(asked) && lines.delete(asked)) dropped += answers.filter(Boolean).length;
      }
    }
    return dropped;
  }

  /** Gives each set's file to its present wording, so that a pull request's diff shows the answers that changed. */
  async save(suite: string, inUse: Map<string, InUse>): Promise<void> {
    const sections = this.#sections.filter(({ lines }) => lines.size > 0);
    const own = sections.filter(({ head }) => head.suite === suite);
    const present = own.filter(({ head }) => inUse.get(head.shown)?.sets.size);
    for (const { head } of present) {
      const { sets } = inUse.get(head.shown) as InUse;
      if (!sets.has(head.set ?? "")) [head.set] = sets;
    }
    for (const { head, isFresh } of own.filter((each) => !present.includes(each))) {
      if (isFresh && inUse.has(head.shown)) head.forBase = true;
      if (present.some((each) => each.head.set === head.set && each.head.model === head.model)) head.set = undefined;
    }
    const fileOf = ({ head: { set, model, shown } }: Section): string =>
      set === undefined ? `${EARLIER}/${shown}.${model}.jsonl` : `${toolFileStem(set)}.${model}.jsonl`;
    const textOf = ({ head, lines }: Section): string => {
      const cases = head.suite === suite ? inUse.get(head.shown)?.cases : undefined;
      const rows = [...lines.values()].map(({ case: id, asked, answers }) =>
        JSON.stringify({ case: cases?.has(asked) ? cases.get(asked) : id, asked, answers }),
      );
      const { schema, kind, suite: name, set, ...rest } = head;
      return [toJson({ schema, kind, suite: name, set, ...rest }), ...rows.map(plainText).sort(compareText), ""].join(
        "\n",
      );
    };
    const files = new Map([...groupBy(sections, fileOf)].map(([name, some]) => [name, some.map(textOf).join("")]));
    const changed = [...files].filter(([name, text]) => this.#files.get(name) !== text);
    const gone = [...this.#files.keys()].filter((name) => !files.has(name));
    if (changed.length + gone.length === 0) return;
    await replaceFiles(this.folder, new Map(changed), () => gone).catch((error) => {
      throw notWritten(this.folder, error, 'Make it writable, or name another folder under "answers" in the suite.');
    });
  }
}
