import type { LocalChat, Message } from "../../../models/chat.js";
import { defineTool, Refusal, type Tool, type ToolResult } from "../../../provider.js";
import { words } from "../../../retrieval/words.js";
import type { FirstUse } from "../../common/first-use.js";
import { filesResult, objectOf, READ_ONLY } from "../../common/tools.js";
import { withHeartbeat } from "../heartbeat.js";
import { MAX_TOKENS, ReplyWriter } from "../reply.js";
import type { RankedPassage } from "./library.js";
import type { Passage } from "./passages.js";
import type { Retriever } from "./retriever.js";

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

const CODE = /```.*?(?:```|$)|`[^`\n]*`/gs;
/** `[2]`, `[1, 3]` and `[2-4]`. */
const CITATION = /\[(\d+(?:\s*[,;–-]\s*\d+)*)\]/g;
const SENTENCE = /\S.*?(?:[.!?](?=\s|$)|[。！？]|$)/gm;
/** To count as a sentence's source, a passage must hold this share of its words, not counting the question's. */
const LEAST_SHARE = 0.6;

/** The numbers that an answer cites, in order. A range counts by its two ends. */
function citedNumbers(answer: string): number[] {
  const marks = [...answer.replace(CODE, "").matchAll(CITATION)];
  return [...new Set(marks.flatMap(([, numbers = ""]) => numbers.split(/\D+/).map(Number)))].sort((a, b) => a - b);
}

/** Marks each sentence with the passage that holds most of its words. Words that only repeat the question are not enough. */
function citeByWords(answer: string, passages: string[], question: string): string {
  const held = passages.map((passage) => new Set(words(passage)));
  const asked = new Set(words(question));
  return answer.replace(SENTENCE, (sentence) => {
    const said = [...new Set(words(sentence))];
    const added = said.filter((word) => !asked.has(word));
    const counts = held.map((passage) => {
      const found = (some: string[]): number => some.filter((word) => passage.has(word)).length;
      return found(added) >= Math.max(1, LEAST_SHARE * added.length) ? found(said) : 0;
    });
    const most = Math.max(...counts);
    return most > 0 ? `${sentence} [${counts.indexOf(most) + 1}]` : sentence;
  });
}

/** The answer, and a notice if its citations are amiss. Small models often give none, so we add them by shared words. */
export function checkCitations(
  answer: string,
  passages: string[],
  question: string,
): { text: string; notice?: string } {
  const cited = citedNumbers(answer);
  const unknown = cited.filter((number) => number < 1 || number > passages.length).map((number) => `[${number}]`);
  if (unknown.length) {
    const notice = `[The answer cites ${unknown.join(", ")}, but there is no such source. Do not rely on that part.]`;
    return { text: answer, notice };
  }
  if (cited.length) return { text: answer };
  const text = answer.includes("```") ? answer : citeByWords(answer, passages, question);
  const notice =
    text === answer
      ? "[The answer cites no source. Check it against the sources before relying on it.]"
      : "[The model cited nothing, so each mark names the source that shares most words with its sentence.]";
  return { text, notice };
}

const MOST_PASSAGES = 16;
const MOST_QUESTION_CHARS = 10_000;

function resultOf(parts: (string | undefined | false)[], sources: RankedPassage[]): ToolResult {
  const lines = sources.map(
    ({ id, firstLine, lastLine, score }, at) =>
      `[${at + 1}] ${id} (lines ${firstLine}-${lastLine}, score ${score.toFixed(3)})\n`,
  );
  const text = [...parts, lines.length > 0 && `Sources:\n${lines.join("")}`].filter(Boolean).join("\n\n");
  const paths = sources.map(({ path }) => path);
  return filesResult([text], paths);
}

export function ragQueryTool(model: FirstUse<LocalChat>, retriever: Retriever): Tool {
  return defineTool<{ question: string; top_k: number; max_tokens: number }>(
    {
      name: "rag_query",
      description:
        "Answer a question from the user's private folder of text and Markdown documents. A local model reads the best-matching passages and replies with numbered citations and a list of sources.",
      inputSchema: objectOf(
        { question: { type: "string", description: "A whole question, in plain words" } },
        {
          top_k: { type: "integer", description: `How many passages to read, 1 to ${MOST_PASSAGES}`, default: 4 },
          max_tokens: MAX_TOKENS,
        },
      ),
      annotations: READ_ONLY,
    },
    ({ question, top_k, max_tokens }, context) => {
      if (!question.trim() || question.length > MOST_QUESTION_CHARS) {
        throw new Refusal(`"question" must hold a question of at most ${MOST_QUESTION_CHARS} characters.`);
      }
      const writer = new ReplyWriter(context, max_tokens);
      let isRetrieving = true;
      const describe = (): string => (isRetrieving ? retriever.status : (model.status ?? writer.status));
      return withHeartbeat(context, describe, async () => {
        const { sources: found, notices } = await retriever.retrieve(question, context);
        const best = found.slice(0, Math.min(Math.max(top_k, 1), MOST_PASSAGES));
        if (best.length === 0)
          return resultOf(["No passage shares a word with the question. Try other words.", ...notices], []);
        isRetrieving = false;
        const chat = await model.get();
        const { messages, count } = await fitPrompt(chat, question, best, max_tokens);
        const reply = await writer.write(chat, messages);
        const sources = best.slice(0, count);
        const texts = sources.map(({ text }) => text);
        const answer = checkCitations(reply.text, texts, question);
        const dropped =
          count < best.length && `[Only the best ${count} of ${best.length} passages fit the model's context.]`;
        return resultOf([answer.text, writer.cutNotice(reply), answer.notice, dropped, ...notices], sources);
      });
    },
  );
}
