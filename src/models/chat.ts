// `Message` is public, so these types must not reach those of the model runtime, which is optional.

export interface Message {
  role: "system" | "user" | "assistant";
  content: string;
}

export interface ReplyOptions {
  maxTokens: number;
  /** Greedy when absent. */
  sampling?: { temperature: number; seed: number };
  signal?: AbortSignal;
  /** Called for each token with the text that it adds, which is empty in the middle of a character. */
  onToken?(text: string): void;
}

export interface Reply {
  text: string;
  /** Whether the reply ran into `maxTokens` or the end of the context. */
  cut: boolean;
  promptTokens: number;
  replyTokens: number;
}

/** A model that answers in words, with thinking off and no memory. Replies take turns. */
export interface LocalChat {
  /** The most tokens that a prompt and its reply may hold. */
  contextTokens(): Promise<number>;
  countTokens(text: string): Promise<number>;
  promptTokens(messages: Message[]): Promise<number>;
  reply(messages: Message[], options: ReplyOptions): Promise<Reply>;
  close(): Promise<void>;
}
