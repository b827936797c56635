import type { LocalChat, Message } from "../../../models/chat.js";
import { Refusal } from "../../../provider.js";
import type { Passage } from "./passages.js";

const SYSTEM =
  "Answer the question from the numbered passages alone. After each fact, write the number of its passage in square brackets. If the passages do not hold the answer, say so.";

/** Without it, a small model copies the passages out. */
const CLOSING = "Answer it in your own words.";

function promptOf(question: string, passages: Passage[]): Message[] {
  const numbered = passages.map(({ path, text }, at) => `[${at + 1}] (${path})\n${text}`);
  return [
    { role: "system", content: SYSTEM },
    { role: "user", content: `Passages:\n\n${numbered.join("\n\n")}\n\nQuestion: ${question}\n${CLOSING}` },
  ];
}

/** Drops the lowest-ranked passages until the prompt leaves room for a reply. */
export async function fitPrompt(
  chat: Pick<LocalChat, "contextTokens" | "promptTokens">,
  question: string,
  passages: Passage[],
  maxTokens: number,
): Promise<{ messages: Message[]; count: number }> {
  const context = await chat.contextTokens();
  const room = context - Math.min(maxTokens, Math.floor(context / 4));
  for (let count = passages.length; count > 0; count--) {
    const messages = promptOf(question, passages.slice(0, count));
    if ((await chat.promptTokens(messages)) <= room) return { messages, count };
  }
  throw new Refusal(
    `The question leaves no room for a passage in the model's context of ${context} tokens. Shorten it.`,
  );
}
