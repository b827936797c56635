import type { Token } from "node-llama-cpp";
import { UserError } from "../../base/errors.js";
import type { LocalChat, Message, Reply, ReplyOptions } from "../chat.js";
import type { ModelOptions } from "../options.js";
import { resolveModel } from "../store/resolve.js";
import { LocalModel } from "./model.js";
import { TokenText } from "./vocabulary.js";

/** Fetches the model if need be. It is loaded on first use. */
export async function openChat(reference: string, options: ModelOptions = {}): Promise<LocalChat> {
  return chatWith(new LocalModel(await resolveModel(reference, options), options));
}

export function chatWith(model: LocalModel): LocalChat {
  const encode = async (messages: Message[]): Promise<Token[]> => {
    const { template, vocabulary } = await model.language();
    const turns = messages.map(({ role, content }) => ({ role, content: vocabulary.shield(content) }));
    return vocabulary.encode(template.render(turns, { reply: true }));
  };

  async function reply(messages: Message[], { maxTokens, sampling, signal, onToken }: ReplyOptions): Promise<Reply> {
    const prompt = await encode(messages);
    const { contextTokens } = await model.language();
    if (prompt.length >= contextTokens) {
      throw new UserError(
        `The prompt has ${prompt.length} tokens, and the model's context holds ${contextTokens} with the reply. Shorten it.`,
      );
    }
    const limit = Math.min(maxTokens, contextTokens - prompt.length);
    return model.use(async (context) => {
      await context.begin([], prompt.length + limit, signal);
      const written = new TokenText(context.model, false);
      let cut = false;
      for await (const token of context.write(prompt, { ...sampling }, signal)) {
        if (context.model.isEogToken(token)) break;
        cut = written.length >= limit;
        if (cut) break;
        const added = written.add(token);
        onToken?.(added);
      }
      return { text: written.text.trim(), cut, promptTokens: prompt.length, replyTokens: written.length };
    }, signal);
  }

  return {
    contextTokens: async () => (await model.language()).contextTokens,
    countTokens: async (text) => (await model.language()).vocabulary.count(text),
    promptTokens: async (messages) => (await encode(messages)).length,
    reply,
    close: () => model.close(),
  };
}
