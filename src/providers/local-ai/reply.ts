import type { LocalChat, Message, Reply } from "../../models/chat.js";
import type { CallContext, JsonSchema } from "../../provider.js";

const MOST_REPLY_TOKENS = 8192;

export const MAX_TOKENS: JsonSchema = {
  type: "integer",
  description: "The longest reply, in tokens",
  minimum: 1,
  maximum: MOST_REPLY_TOKENS,
  default: 512,
};

/** One call's reply, and how far it has got. */
export class ReplyWriter {
  #written = 0;

  constructor(
    private readonly context: CallContext,
    private readonly maxTokens: number,
  ) {}

  get status(): string {
    return this.#written ? `Writing: ${this.#written} tokens` : "Waiting for the model";
  }

  async write(chat: LocalChat, messages: Message[]): Promise<Reply> {
    const { signal, spendTokens } = this.context;
    const onToken = (): void => {
      this.#written++;
    };
    const reply = await chat.reply(messages, { maxTokens: this.maxTokens, signal, onToken });
    spendTokens(reply.promptTokens + reply.replyTokens);
    return reply;
  }

  /** Nothing for a whole reply. */
  cutNotice({ cut, replyTokens }: Reply): string | undefined {
    if (!cut) return undefined;
    if (replyTokens < this.maxTokens) {
      return `[Cut after ${replyTokens} tokens, at the end of the model's context. Send less text.]`;
    }
    return `[Cut after ${replyTokens} tokens. ${replyTokens < MOST_REPLY_TOKENS ? "Raise max_tokens, or ask" : "Ask"} for less.]`;
  }
}
