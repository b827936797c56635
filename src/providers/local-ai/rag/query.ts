import type { LocalChat } from "../../../models/chat.js";
import { defineTool, Refusal, type Tool, type ToolResult } from "../../../provider.js";
import type { FirstUse } from "../../common/first-use.js";
import { filesResult, objectOf, READ_ONLY } from "../../common/tools.js";
import { withHeartbeat } from "../heartbeat.js";
import { MAX_TOKENS, ReplyWriter } from "../reply.js";
import { checkCitations } from "./citations.js";
import type { RankedPassage } from "./library.js";
import { fitPrompt } from "./prompt.js";
import type { Retriever } from "./retriever.js";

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
