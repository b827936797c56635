import type { Token } from "../../models/local/llama.js";
import { commonLength } from "../../models/local/trie.js";
import type { Vocabulary } from "../../models/local/vocabulary.js";
import type { Question } from "../judge.js";
import { type Form, quotedName } from "./form.js";

/** A question in tokens. */
export interface Prompt {
  /** The parts that later questions may share: the tool list, then in an episode each step so far. */
  segments: Token[][];
  /** For each tool, all that follows the segments, through its name and up to its arguments. */
  paths: Token[][];
  /** As a path, up to the words of an answer. Only in a format that marks an answer as it does a call. */
  answerPath?: Token[];
  /** The tokens before the reply, with any that a call and an answer both begin with. */
  length: number;
  /** How many tokens of each path come before the reply. */
  replyStart: number;
  /** The tokens with the longest path. */
  longest: number;
}

/** Enough of the text before a name to hold any token that merges with it. */
const ANCHOR_CHARS = 48;

/** Cuts questions into tokens at places that depend on the question alone. */
export class PromptBuilder {
  /** Only the last is kept, since questions come grouped by tool list. */
  #toolList?: { text: string; tokens: Token[] };

  constructor(private readonly vocabulary: Vocabulary) {}

  /** With `episode`, the prompt is also cut after the request and after each exchange. */
  build(form: Form, asked: Question, episode = false): Prompt {
    const messages = asked.messages.map(({ role, content }) => ({ role, content: content.trim() }));
    const question = this.vocabulary.shieldAll({ ...asked, messages });
    const text = form.render(question, true);
    const { stem, endings } = this.#names(form, question, text + form.beforeName);
    // A space or a line break marks nothing, and may merge with what follows it.
    const beforeAnswer = form.beforeAnswer?.trim() ? form.beforeAnswer : "";
    const answer = this.vocabulary.encode(text + beforeAnswer);
    const shared = commonLength(answer, stem);
    // A token such as "]\n" that ends the prompt and begins the call is the prompt's: an answer needs it too.
    const straddles = shared < answer.length && !beforeAnswer && /\S$/.test(text) && /^\s/.test(form.beforeName);
    const length = straddles ? shared + 1 : shared;

    const exchanges = question.exchanges ?? [];
    const steps = Array.from({ length: episode ? exchanges.length + 1 : 0 }, (_, count) =>
      this.vocabulary.encode(form.render({ ...question, exchanges: exchanges.slice(0, count) }, false)),
    );
    const segments: Token[][] = [];
    let start = 0;
    for (const earlier of [this.#sharedStart(form, question), ...steps]) {
      const end = Math.min(commonLength(earlier, stem), length - 1);
      if (end > start) segments.push(stem.slice(start, end));
      start = Math.max(start, end);
    }
    return {
      segments,
      paths: endings.map((ending) => stem.slice(start).concat(ending)),
      ...(!form.beforeName.startsWith(beforeAnswer) && { answerPath: answer.slice(start) }),
      length,
      replyStart: length - start,
      longest: stem.length + endings.reduce((most, ending) => Math.max(most, ending.length), 0),
    };
  }

  /** What every request to this offer begins with, wherever the template puts the tools. */
  #sharedStart(form: Form, { offer, messages }: Question): Token[] {
    const system = messages.filter(({ role }) => role === "system");
    const render = (content: string): string =>
      form.render({ offer, messages: [...system, { role: "user", content }] }, true);
    const text = render("One");
    if (this.#toolList?.text !== text) {
      const [one, two] = [this.vocabulary.encode(text), this.vocabulary.encode(render("Two"))];
      this.#toolList = { text, tokens: one.slice(0, commonLength(one, two)) };
    }
    return this.#toolList.tokens;
  }

  /** Each name is tokenised with the text around it, since tokens such as `",` cross its ends. */
  #names(form: Form, { offer }: Question, opening: string): { stem: Token[]; endings: Token[][] } {
    // A space before the arguments belongs to their first token.
    const after = form.takesJson ? form.afterName.replace(/ +$/, "") : form.afterName;
    const names = offer.tools.map(({ name }) => quotedName(name) + after);
    const whole = this.vocabulary.encode(opening + (names[0] ?? ""));
    const split = (encoded: Token[][]): { stem: Token[]; endings: Token[][] } | undefined => {
      const [first = []] = encoded;
      const shared = encoded.reduce((least, each) => Math.min(least, commonLength(first, each)), first.length);
      const stem = whole.slice(0, whole.length - (first.length - shared));
      const fits = commonLength(whole.slice(stem.length), first.slice(shared)) === first.length - shared;
      return fits ? { stem, endings: encoded.map((each) => each.slice(shared)) } : undefined;
    };
    const anchor = opening.slice(-ANCHOR_CHARS);
    const parts = split(names.map((name) => this.vocabulary.encodePart(anchor + name)));
    if (!parts) throw new Error("The model's tokeniser splits a tool's name differently by what comes long before it.");
    return parts;
  }
}
