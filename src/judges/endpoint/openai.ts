// What an OpenAI-compatible server needs, as learnt from its answers.

import { UserError } from "../../base/errors.js";
import { createLimit } from "../../base/limit.js";
import { type JsonObject, objectAt } from "../../base/values.js";
import { RejectedRequest } from "../../models/endpoint/faults.js";
import { countIn } from "../../models/spending.js";
import { MAX_ARGUMENT_TOKENS } from "../judge.js";
import { CHAT } from "./chat-form.js";
import { type Asking, type Dialect, type OpenAiForm, type Reply, THINKING_ROOM } from "./dialect.js";
import { fieldsForResponses, isAbout, withFields } from "./fields.js";
import { toolForOllama } from "./ollama.js";
import type { ChatPrompt } from "./request.js";
import { RESPONSES } from "./responses-form.js";

/** Room for a name and the call's framing beside its arguments. */
const CALL_ROOM = MAX_ARGUMENT_TOKENS + 64;

const OUT_OF_ROOM = /max_tokens or model output limit was reached/i;
const NO_TOOLS_WHILE_REASONING = /tools with reasoning_effort/i;
const USE_RESPONSES = /\b(use|only supported in) (the )?(\/?v1\/responses|responses api)/i;
const UNKNOWN_FIELD = /unsupported|not support|unknown|unrecogni[sz]ed|unexpected|not (permitted|allowed)|deprecated/i;
const WRONG_VALUE = /invalid|incompatible|\b(only|supports?|requires|must|should|cannot)\b/i;
/** How Ollama refuses an effort, in versions that know no "none". */
const WRONG_EFFORT = /invalid (think|reasoning) value/i;

/** How a server is asked. */
interface Setup {
  form: OpenAiForm;
  /** To our own settings. A null takes one away. */
  changes: JsonObject;
  isOllama?: boolean;
}

/** What to try next. It is `sure` when the server named the field at fault apart from its words. */
interface Lesson {
  setup: Setup;
  sure?: boolean;
}

function usageIn(answer: JsonObject): Reply["usage"] {
  const usage = objectAt(answer, "usage");
  const details = { ...objectAt(usage, "input_tokens_details"), ...objectAt(usage, "prompt_tokens_details") };
  const cacheReadTokens = countIn(details.cached_tokens) || countIn(usage.cache_read_input_tokens);
  const cacheWriteTokens = countIn(details.cache_write_tokens) || countIn(usage.cache_creation_input_tokens);
  const [prompt, cached] = [countIn(usage.prompt_tokens ?? usage.input_tokens), cacheReadTokens + cacheWriteTokens];
  // Some gateways count cached tokens apart from the prompt's.
  const inputTokens = cached > prompt ? prompt + cached : prompt;
  const outputTokens = countIn(usage.completion_tokens ?? usage.output_tokens);
  return { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens };
}

function replyIn(answer: JsonObject, { saidIn }: OpenAiForm): Reply {
  const [said, usage, counts] = [saidIn(answer), usageIn(answer), objectAt(answer, "usage")];
  const details = { ...objectAt(counts, "output_tokens_details"), ...objectAt(counts, "completion_tokens_details") };
  // Gemini counts its thoughts only in the total.
  const hidden =
    countIn(details.reasoning_tokens) || countIn(counts.total_tokens) - usage.inputTokens - usage.outputTokens;
  return { ...said, usage, thought: said.thought || hidden > 0 };
}

export function openAiDialect(fields: JsonObject): Dialect {
  const usersRoom = "max_tokens" in fields || "max_completion_tokens" in fields;
  const usersEffort = "reasoning_effort" in fields || "reasoning" in fields;
  const mayStopThinking = ({ changes }: Setup): boolean => !usersEffort && !("reasoning_effort" in changes);
  const learning = createLimit(1);
  let learned: Setup = { form: CHAT, changes: {} };

  function settingsFor(
    { tools }: ChatPrompt,
    { mayStop, sampling, room }: Asking,
    { form, changes }: Setup,
  ): JsonObject {
    const chatLimit = "max_tokens" in changes ? "max_completion_tokens" : "max_tokens";
    const settings = {
      ...(tools.length > 0 && { tool_choice: mayStop ? "auto" : "required", parallel_tool_calls: false }),
      temperature: sampling?.temperature ?? 0,
      ...(form === CHAT
        ? { seed: sampling?.seed ?? 0, chat_template_kwargs: { enable_thinking: false } }
        : { store: false, include: ["reasoning.encrypted_content"] }),
      ...(!usersRoom && { [form === CHAT ? chatLimit : "max_output_tokens"]: room }),
    };
    return withFields(settings, changes);
  }

  function refuses(rejection: RejectedRequest, field: string): boolean {
    const { reason, param } = rejection;
    if (field in fields || field === "max_completion_tokens" || field === "max_output_tokens") return false;
    if (field === "reasoning_effort" && WRONG_EFFORT.test(reason)) return true;
    // A limit that is too high stays so under its other name.
    const badValue = field !== "max_tokens" && (param !== undefined || WRONG_VALUE.test(reason));
    return isAbout(rejection, field) && (badValue || UNKNOWN_FIELD.test(reason));
  }

  /** Throws when nothing that we could change would help. */
  function setupAfter(rejection: RejectedRequest, setup: Setup, settings: JsonObject): Setup {
    const { form, changes } = setup;
    if (form === CHAT && mayStopThinking(setup) && NO_TOOLS_WHILE_REASONING.test(rejection.reason)) {
      // A temperature may have been refused only because the model was reasoning.
      const { temperature: _refused, ...others } = changes;
      return { ...setup, changes: { ...others, reasoning_effort: "none" } };
    }
    if (form === CHAT && USE_RESPONSES.test(rejection.reason)) {
      return { form: RESPONSES, changes: { ...changes, reasoning_effort: null } };
    }
    if (form === RESPONSES && !rejection.param && [404, 405, 501].includes(rejection.status)) {
      const other = usersEffort ? "remove your reasoning effort if the model can do without" : "use another model";
      const remedy = `It asked for ${form.path}, and does not answer there. Give --base-url a server that does, or ${other}.`;
      throw new UserError(`${rejection.message}. ${remedy}`, { cause: rejection });
    }
    const refused = Object.keys(settings).filter((field) => refuses(rejection, field));
    if (refused.length === 0) throw rejection;
    return { ...setup, changes: { ...changes, ...Object.fromEntries(refused.map((field) => [field, null])) } };
  }

  async function attempt(prompt: ChatPrompt, asking: Asking, setup: Setup): Promise<Reply | Lesson> {
    const { form, changes, isOllama } = setup;
    const settings = settingsFor(prompt, asking, setup);
    const body = form.bodyOf(isOllama ? { ...prompt, tools: prompt.tools.map(toolForOllama) } : prompt);
    const theirs = form === CHAT ? fields : fieldsForResponses(fields);
    let answer: JsonObject;
    try {
      answer = await asking.post(form.path, withFields({ ...body, ...settings }, theirs));
    } catch (error) {
      if (!(error instanceof RejectedRequest)) throw error;
      if (OUT_OF_ROOM.test(error.reason)) return { calls: [], words: "", fault: "unfinished", usage: usageIn({}) };
      return { setup: setupAfter(error, setup, settings), sure: error.param !== undefined };
    }
    if (isOllama || answer.system_fingerprint !== "fp_ollama") return replyIn(answer, form);
    // Ollama ignores chat_template_kwargs, and thinks unless it is told this way not to.
    const effort = mayStopThinking(setup) && { reasoning_effort: "none" };
    return { setup: { form, changes: { ...changes, ...effort }, isOllama: true } };
  }

  /** One request learns for all. What was read from words alone is kept only once it has worked, as it may be misread. */
  async function ask(prompt: ChatPrompt, asking: Asking): Promise<Reply> {
    const began = learned;
    let outcome = await attempt(prompt, asking, began);
    if (!("setup" in outcome)) return outcome;
    const reply = await learning(async () => {
      if (learned !== began) return undefined;
      for (let sure = true; "setup" in outcome; ) {
        const { setup } = outcome;
        sure &&= outcome.sure === true;
        if (sure) learned = setup;
        outcome = await attempt(prompt, asking, setup);
        if (!("setup" in outcome)) learned = setup;
      }
      return outcome;
    }, asking.signal);
    return reply ?? ask(prompt, asking);
  }

  return {
    version: 5,
    longestName: 64,
    alwaysMayStop: false,
    temperature: "at temperature 0 where the server allows it",
    rooms: usersRoom ? [THINKING_ROOM] : [CALL_ROOM, THINKING_ROOM],
    ask,
    usageIn,
  };
}
