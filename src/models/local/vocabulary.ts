import type { LlamaModel, Token } from "node-llama-cpp";
import { commonLength } from "./trie.js";

/** A Unicode noncharacter. No token spans one, and it never reaches the model. */
const BREAK = "\ufdd0";
/** In a GGUF file's `token_type`: unknown, control and user-defined. */
const SPECIAL_TYPES = new Set([2, 3, 4]);
const BRACKETED = /^[<[].+[>\]]$/su;
/** Every prompt of a run repeats a few long texts, such as the tool list. */
const REMEMBERED = { leastChars: 2000, most: 4 };

/** The texts that llama.cpp would read as one special token, grouped by first character, longest first. */
function findSpecialTexts(model: LlamaModel): Map<string, string[]> {
  const { tokens = [], token_type: types = [] } = model.fileInfo.metadata.tokenizer?.ggml ?? {};
  const found = new Map<string, string[]>();
  for (const [id, text] of tokens.entries()) {
    const bracketed = BRACKETED.test(text);
    if (text.length < 2 || !(bracketed || SPECIAL_TYPES.has(types[id] ?? 0))) continue;
    const { control, userDefined, unknown } = model.getTokenAttributes(id as Token);
    // Some vocabularies list plain runs of spaces as user-defined.
    if (!(control || unknown || (userDefined && bracketed))) continue;
    const group = found.get(text.charAt(0)) ?? [];
    group.push(text);
    found.set(text.charAt(0), group);
  }
  for (const group of found.values()) group.sort((a, b) => b.length - a.length);
  return found;
}

/** Turns prompts into tokens. Only the template's own text can become a special token, once the rest is shielded. */
export class Vocabulary {
  readonly #specialTexts: Map<string, string[]>;
  readonly #remembered = new Map<string, Token[]>();

  constructor(private readonly model: LlamaModel) {
    this.#specialTexts = findSpecialTexts(model);
  }

  /** Marks text so that `encode` spells out anything in it that looks like a special token. */
  shield(text: string): string {
    let shielded = "";
    let done = 0;
    for (let at = 0; at < text.length; at++) {
      if (!this.#specialAt(text, at)) continue;
      const end = at + String.fromCodePoint(text.codePointAt(at) ?? 0).length;
      shielded += text.slice(done, end) + BREAK;
      done = end;
    }
    return shielded + text.slice(done);
  }

  /** Shields every string and key of a JSON value. */
  shieldAll<Value>(value: Value): Value {
    if (typeof value === "string") return this.shield(value) as Value;
    if (Array.isArray(value)) return value.map((each) => this.shieldAll(each)) as Value;
    if (typeof value !== "object" || value === null) return value;
    const entries = Object.entries(value).filter(([, each]) => each !== undefined);
    return Object.fromEntries(entries.map(([key, each]) => [this.shield(key), this.shieldAll(each)])) as Value;
  }

  /** The tokens of text from the middle of a prompt. */
  encodePart(text: string): Token[] {
    // SentencePiece adds a space before any text. So tokenize it behind a line break, and drop the tokens of that.
    const lead = this.model.tokenize("\n");
    return text.split(BREAK).flatMap((piece) => {
      const led = lead.length > 1 ? this.model.tokenize(`\n${piece}`, true) : [];
      return commonLength(led, lead) === lead.length ? led.slice(lead.length) : this.model.tokenize(piece, true);
    });
  }

  /** The tokens of a whole prompt, with one opening token if the model wants it. */
  encode(text: string): Token[] {
    const [first = ""] = text.split(BREAK, 1);
    const pieces = this.#cutAtSpecials(first).map((piece) => this.#encodePiece(piece));
    const tokens = ([] as Token[]).concat(...pieces, this.encodePart(text.slice(first.length)));
    const { bos, shouldPrependBosToken } = this.model.tokens;
    return shouldPrependBosToken && bos !== null && tokens[0] !== bos ? [bos, ...tokens] : tokens;
  }

  count(text: string): number {
    return this.encodePart(this.shield(text)).length;
  }

  #specialAt(text: string, at: number): string | undefined {
    return this.#specialTexts.get(text.charAt(at))?.find((special) => text.startsWith(special, at));
  }

  /** No token reaches into a special one, so the pieces have the same tokens as the whole. */
  #cutAtSpecials(text: string): string[] {
    const starts = [0];
    for (let at = 0; at < text.length; ) {
      const special = this.#specialAt(text, at);
      if (special && at > 0) starts.push(at);
      at += special?.length ?? 1;
    }
    return starts.map((start, index) => text.slice(start, starts[index + 1]));
  }

  #encodePiece(piece: string): Token[] {
    const known = this.#remembered.get(piece);
    if (known) return known;
    const tokens = this.model.tokenize(piece, true);
    if (piece.length < REMEMBERED.leastChars) return tokens;
    if (this.#remembered.size >= REMEMBERED.most) this.#remembered.clear();
    this.#remembered.set(piece, tokens);
    return tokens;
  }
}

/** The most bytes, and so tokens, in one character. */
const LONGEST_CHARACTER = 4;

/** The text of a reply as its tokens arrive. A character that spans tokens is held back until it is whole. */
export class TokenText {
  text = "";
  readonly #tokens: Token[] = [];
  #settled = 0;

  constructor(
    private readonly model: LlamaModel,
    private readonly spellSpecialTokens: boolean,
  ) {}

  get length(): number {
    return this.#tokens.length;
  }

  /** Returns the text that the token adds. */
  add(token: Token): string {
    this.#tokens.push(token);
    const pending = this.#tokens.slice(this.#settled);
    const before = this.#tokens.slice(Math.max(0, this.#settled - LONGEST_CHARACTER), this.#settled);
    const added = this.model.detokenize(pending, this.spellSpecialTokens, before);
    if (added.endsWith("\ufffd") && pending.length < LONGEST_CHARACTER) return "";
    this.#settled = this.#tokens.length;
    this.text += added;
    return added;
  }
}
