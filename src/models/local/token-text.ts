import type { LlamaModel, Token } from "node-llama-cpp";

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
