import { UserError } from "../../base/errors.js";
import type { JsonObject } from "../../base/values.js";
import { type EndpointClient, RejectedRequest } from "../../models/endpoint/client.js";
import { explainRejection } from "../../models/endpoint/served-model.js";
import { countTokens } from "../../models/tokens.js";
import { type CallRequestOptions, MAX_ARGUMENT_TOKENS } from "../judge.js";
import type { ChatPrompt } from "./request.js";

/** Room for a name and the call's framing beside its arguments. */
const REPLY_TOKENS = MAX_ARGUMENT_TOKENS + 64;
/** For a model whose thinking cannot be switched off. */
const THINKING_REPLY_TOKENS = 8192;

/** Servers differ in which of these they take. One that a server rejects by name is not sent to it again. */
const OPTIONAL_FIELDS = [
  "chat_template_kwargs",
  "parallel_tool_calls",
  "max_tokens",
  "temperature",
  "seed",
  "tool_choice",
];

interface Answer {
  choices?: {
    finish_reason?: string;
    message?: { content?: unknown; tool_calls?: { function?: { name?: string; arguments?: unknown } }[] | null };
  }[];
  usage?: { prompt_tokens?: number; completion_tokens?: number; prompt_tokens_details?: { cached_tokens?: number } };
}

export interface Completion {
  /** Absent when the model answered in words. */
  call?: { name: string; argumentsText: string };
  promptTokens: number;
  replyTokens: number;
}

export interface Completions {
  complete(prompt: ChatPrompt, options: CallRequestOptions): Promise<Completion>;
  tokensEvaluated(): number;
}

export function estimateTokens({ messages, tools }: ChatPrompt): Promise<number> {
  return countTokens(JSON.stringify([messages, tools]));
}

/** Some servers cut a long prompt, or drop tools that a template has no place for, and say nothing. */
async function checkWholePromptWasRead(prompt: ChatPrompt, read: number, address: string): Promise<void> {
  // A token is a character or more, so most prompts pass without being counted.
  if (read === 0 || read * 2 >= prompt.prose.length) return;
  const sent = await countTokens(prompt.prose);
  if (read * 2 >= sent) return;
  throw new UserError(
    `${address} read ${read} tokens of a prompt of at least ${sent}: it cut the prompt or left out the tools. ` +
      "Give the server a longer context and a chat template that takes tools, or offer fewer tools with shortlist.",
  );
}

export function openCompletions(client: EndpointClient, model: string): Completions {
  const rejected = new Set<string>();
  let evaluated = 0;

  async function send(prompt: ChatPrompt, options: CallRequestOptions, maxTokens: number): Promise<Answer> {
    const optional: JsonObject = {
      tool_choice: options.mayStop ? "auto" : "required",
      parallel_tool_calls: false,
      temperature: options.sampling?.temperature ?? 0,
      seed: options.sampling?.seed ?? 0,
      chat_template_kwargs: { enable_thinking: false },
      [rejected.has("max_tokens") ? "max_completion_tokens" : "max_tokens"]: maxTokens,
    };
    for (const field of rejected) delete optional[field];
    const body = { model, messages: prompt.messages, tools: prompt.tools, ...optional };
    try {
      const answer: Answer = await client.request("/chat/completions", body, options.signal);
      const { prompt_tokens = 0, completion_tokens = 0, prompt_tokens_details } = answer.usage ?? {};
      evaluated += prompt_tokens - (prompt_tokens_details?.cached_tokens ?? 0) + completion_tokens;
      return answer;
    } catch (cause) {
      if (!(cause instanceof RejectedRequest)) throw cause;
      if (/context (size|length|window)|prompt is too long/i.test(cause.reason)) {
        const remedy = "Give the server a longer context, or offer fewer tools with shortlist or tools.";
        throw new UserError(`${cause.message}. ${remedy}`, { cause });
      }
      // A fault in a tool's schema may name a parameter that happens to be called "seed".
      const named = /schema/i.test(cause.reason)
        ? []
        : OPTIONAL_FIELDS.filter((field) => field in optional && new RegExp(`\\b${field}\\b`).test(cause.reason));
      if (named.length === 0) explainRejection(cause);
      for (const field of named) rejected.add(field);
      return send(prompt, options, maxTokens);
    }
  }

  async function complete(
    prompt: ChatPrompt,
    options: CallRequestOptions,
    maxTokens = REPLY_TOKENS,
  ): Promise<Completion> {
    const { choices, usage } = await send(prompt, options, maxTokens);
    const { message, finish_reason } = choices?.[0] ?? {};
    if (!message) throw new Error(`${client.address} sent an answer with no message in it`);
    await checkWholePromptWasRead(prompt, usage?.prompt_tokens ?? 0, client.address);
    const { name, arguments: args = "" } = message.tool_calls?.[0]?.function ?? {};
    const words = String(message.content ?? "")
      .replace(/<think>.*?(<\/think>|$)/s, "")
      .trim();
    if (!name && finish_reason === "length" && !words) {
      if (maxTokens < THINKING_REPLY_TOKENS) return complete(prompt, options, THINKING_REPLY_TOKENS);
      throw new Error(`${model} was still thinking after ${maxTokens} tokens`);
    }
    if (!name && finish_reason === "content_filter") throw new Error(`${client.address} withheld the answer`);
    const call = name ? { name, argumentsText: typeof args === "string" ? args : JSON.stringify(args) } : undefined;
    return {
      call,
      promptTokens: usage?.prompt_tokens || (await estimateTokens(prompt)),
      replyTokens: usage?.completion_tokens || (await countTokens(call ? call.name + call.argumentsText : words)),
    };
  }

  return { complete, tokensEvaluated: () => evaluated };
}
