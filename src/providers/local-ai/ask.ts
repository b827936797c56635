import type { LocalChat } from "../../models/chat.js";
import { defineTool, Refusal, type Tool } from "../../provider.js";
import type { FirstUse } from "../common/first-use.js";
import { objectOf, READ_ONLY } from "../common/tools.js";
import { withHeartbeat } from "./heartbeat.js";
import { MAX_TOKENS, ReplyWriter } from "./reply.js";

const SYSTEM = "You are a helpful assistant. Answer briefly.";
/** More than any local model's context holds, so there is no point in counting its tokens. */
const MOST_PROMPT_CHARS = 1_000_000;

export function askTool(model: FirstUse<LocalChat>): Tool {
  return defineTool<{ prompt: string; max_tokens: number }>(
    {
      name: "ask",
      description:
        "Put a prompt to a language model that runs on this machine, and get its reply. It sees only the prompt: no files, and nothing from earlier calls.",
      inputSchema: objectOf(
        { prompt: { type: "string", description: "The question or task, with any text that it is about" } },
        { max_tokens: MAX_TOKENS },
      ),
      annotations: READ_ONLY,
    },
    ({ prompt, max_tokens }, context) => {
      if (!prompt.trim()) throw new Refusal('"prompt" is blank. Give a question or a task.');
      if (prompt.length > MOST_PROMPT_CHARS)
        throw new Refusal(`"prompt" is over ${MOST_PROMPT_CHARS} characters. Shorten it.`);
      const writer = new ReplyWriter(context, max_tokens);
      const describe = (): string => model.status ?? writer.status;
      return withHeartbeat(context, describe, async () => {
        const reply = await writer.write(await model.get(), [
          { role: "system", content: SYSTEM },
          { role: "user", content: prompt },
        ]);
        return [reply.text || "[The model wrote nothing. Reword the prompt.]", writer.cutNotice(reply)]
          .filter(Boolean)
          .join("\n\n");
      });
    },
  );
}
