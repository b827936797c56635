// One reply from either API, or the reason why there is none.

import { UserError } from "../../base/errors.js";
import type { JsonObject } from "../../base/values.js";
import { parseObject } from "../../files/json.js";
import type { EndpointClient } from "../../models/endpoint/client.js";
import { RejectedRequest } from "../../models/endpoint/faults.js";
import { explainRejection } from "../../models/endpoint/served-model.js";
import { addUsage, noUsage, type Usage } from "../../models/spending.js";
import { countTokens } from "../../models/tokens.js";
import type { CallRequestOptions, Written, WrittenCall } from "../judge.js";
import { cutCheck } from "./cut-prompt.js";
import type { Asking, Dialect, Reply, WireCall } from "./dialect.js";
import { isAbout } from "./fields.js";
import type { ChatPrompt } from "./request.js";

export interface Completion {
  /** By the names in the offer. None when the model answered in words. */
  calls: WrittenCall[];
  written: Written;
  promptTokens: number;
  replyTokens: number;
  /** Who the service says answered, which for an alias is the model behind it. */
  model?: string;
}

interface CompletionOptions extends CallRequestOptions {
  leastRoom?: number;
  /** True when a model that has read a real result may have nothing to add. */
  mayBeEmpty?: boolean;
}

export interface Completions {
  complete(prompt: ChatPrompt, options: CompletionOptions): Promise<Completion>;
  usage(): Usage;
}

const FAILURES = {
  withheld: "withheld the answer",
  broken: "reported an error in the middle of its answer",
  garbled: "reported a call, and sent none that can be read",
  void: "disowned its answer, which did not match the schema",
};

/** When this many requests are rejected alike and none is answered, we ask whether their words matter at all. */
const SUSPECT_AFTER = 3;

function writtenCall(prompt: ChatPrompt, { name, argumentsText, cutShort, echo }: WireCall): WrittenCall {
  const args = argumentsText.trim() === "" ? {} : parseObject(argumentsText);
  return { name: prompt.ownName(name), arguments: cutShort ? undefined : args, argumentsText, ...(echo && { echo }) };
}

function toolAtFault({ param = "", reason }: RejectedRequest, { tools, ownName }: ChatPrompt): string | undefined {
  const index = /\btools[.[](\d+)/.exec(`${param} ${reason}`)?.[1];
  const union =
    /\b(any|one|all)Of\b/.test(reason) && tools.find(({ schema }) => schema.anyOf ?? schema.oneOf ?? schema.allOf);
  const tool = index ? tools[Number(index)] : union;
  return tool ? ownName(tool.name) : undefined;
}

/** For a rejection that every trial would meet. */
function remedyFor(rejection: RejectedRequest, prompt: ChatPrompt, fields: JsonObject): string | undefined {
  if (/context (size|length|window)|prompt is too long/i.test(rejection.reason)) {
    return "Give the server a longer context, or offer fewer tools with shortlist or tools.";
  }
  if (/^request too large/i.test(rejection.reason)) {
    return "Raise the account's rate limit, or offer fewer tools with shortlist or tools.";
  }
  const tool = toolAtFault(rejection, prompt);
  if (tool) return `Mend the schema of "${tool}", or leave that tool out with "tools".`;
  const field = Object.keys(fields).find((each) => isAbout(rejection, each));
  return field && `Change or remove the request field "${field}".`;
}

export function openCompletions(
  client: EndpointClient,
  dialect: Dialect,
  model: string,
  fields: JsonObject,
): Completions {
  const checkWholePromptWasRead = cutCheck(client.address);
  const usersRoom = ["max_tokens", "max_completion_tokens"].find((field) => fields[field]);
  let usage = noUsage();
  let answeredBy: string | undefined;
  let thinks = false;
  /** How often each reason was given, until a request is answered. */
  let rejections: Map<string, number> | undefined = new Map();

  /** Stops the run if a greeting is rejected in the same words, since then no case is to blame. */
  async function checkCaseIsAtFault(
    { reason, message }: RejectedRequest,
    prompt: ChatPrompt,
    asking: Asking,
  ): Promise<void> {
    const times = (rejections?.get(reason) ?? 0) + 1;
    rejections?.set(reason, times);
    if (times < SUSPECT_AFTER) return;
    const greeting: ChatPrompt = { ...prompt, system: [], turns: [{ role: "user", content: "Hello" }], exchanges: [] };
    const cause = await dialect.ask(greeting, asking).catch((error: unknown) => error);
    if (!(cause instanceof RejectedRequest && cause.reason === reason)) return;
    const check = `the model's name${prompt.tools.length ? ", that it takes these tools" : ""}, the key and any request fields`;
    throw new UserError(`${message}. It says the same to "Hello", so no case is at fault. Check ${check}.`, { cause });
  }

  async function ask(prompt: ChatPrompt, options: CallRequestOptions, room: number): Promise<Reply> {
    async function post(path: string, body: JsonObject): Promise<JsonObject> {
      const answer = await client.request(path, { model, ...body }, options.signal);
      rejections = undefined;
      usage = addUsage(usage, dialect.usageIn(answer));
      if (typeof answer.model === "string") answeredBy = answer.model;
      return answer;
    }
    const asking = { ...options, room, post };
    try {
      return await dialect.ask(prompt, asking);
    } catch (cause) {
      if (!(cause instanceof RejectedRequest)) throw cause;
      const remedy = remedyFor(cause, prompt, fields);
      if (remedy) throw new UserError(`${cause.message}. ${remedy}`, { cause });
      if (cause.status === 400 || cause.status === 422) await checkCaseIsAtFault(cause, prompt, asking);
      explainRejection(cause);
    }
  }

  async function complete(prompt: ChatPrompt, options: CompletionOptions): Promise<Completion> {
    // The second room holds thoughts as well as the text.
    const rooms = dialect.rooms.map((each, at) => Math.max(each, (options.leastRoom ?? 0) * (at + 1)));
    // Once thoughts have filled the first, it would only waste requests.
    for (const room of rooms.slice(thinks ? -1 : 0)) {
      const { calls, words, cut = false, thought = false, fault, usage: used } = await ask(prompt, options, room);
      thinks ||= cut && thought;
      const mayGrow = cut && room !== rooms.at(-1);
      const tokensRead = async (other: ChatPrompt): Promise<number> =>
        (await ask(other, options, room)).usage.inputTokens;
      await checkWholePromptWasRead(prompt, used.inputTokens, tokensRead);
      if (fault === "unfinished" || (mayGrow && thought)) continue;
      if (fault) throw new Error(`${client.address} ${FAILURES[fault]}`);
      if (calls.length === 0) {
        if (!words.trim() && !options.mayBeEmpty) throw new Error(`${client.address} sent an empty answer`);
        // The words may have been leading up to a call.
        if (mayGrow && prompt.tools.length > 0) continue;
      }
      const written = words + calls.map((call) => call.name + call.argumentsText).join("");
      return {
        calls: calls.map((call) => writtenCall(prompt, call)),
        written: { text: words, cut },
        promptTokens: used.inputTokens || (await prompt.tokens()),
        replyTokens: used.outputTokens || (await countTokens(written)),
        ...(answeredBy && answeredBy !== model && { model: answeredBy }),
      };
    }
    const room = usersRoom ? `the ${fields[usersRoom]} tokens of "${usersRoom}"` : `${rooms.at(-1)} tokens`;
    throw new Error(`${model} was still thinking or talking, and did not finish within ${room}`);
  }

  return { complete, usage: () => ({ ...usage, requests: client.posts() }) };
}
