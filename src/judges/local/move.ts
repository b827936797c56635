import type { ToolDefinition } from "../../catalog/tool.js";
import { parseObject } from "../../files/json.js";
import type { ModelContext } from "../../models/local/context.js";
import type { SequenceEvaluateOptions, Token } from "../../models/local/llama.js";
import { TokenText } from "../../models/local/vocabulary.js";
import { createRandom } from "../../stats/random.js";
import { type CallRequestOptions, MAX_ARGUMENT_TOKENS, type Move, type Question, type WrittenCall } from "../judge.js";
import { argumentsGrammar } from "./grammar/grammar.js";
import type { Prompt } from "./prompt.js";

/** Follows a JSON value as it is written, to know where the writer stands. */
class JsonScanner {
  /** The value so far, and nothing that came after its end. */
  text = "";
  inString = false;
  ended = false;
  #depth = 0;
  #escaped = false;

  add(piece: string): void {
    for (const char of piece) {
      if (this.ended) return;
      this.text += char;
      if (this.#escaped) this.#escaped = false;
      else if (char === '"') this.inString = !this.inString;
      else if (this.inString) this.#escaped = char === "\\";
      else if (char === "{" || char === "[") this.#depth++;
      else if (char === "}" || char === "]") this.ended = --this.#depth === 0;
    }
  }
}

/** A small model can repeat itself for ever. Past these counts it is made to close a string, and then the call. */
const STRING_TOKENS = 96;
const FREE_TOKENS = 176;
/** The most tokens of white space that may come before a call. */
const BLANK_TOKENS = 2;

type Sampling = CallRequestOptions["sampling"];

function samplerOptions(sampling: Sampling): SequenceEvaluateOptions {
  return sampling?.temperature
    ? { temperature: sampling.temperature, seed: sampling.seed >>> 0, topK: 0, topP: 1 }
    : {};
}

function pick(scores: number[], sampling: Sampling): number {
  const random = createRandom(sampling?.seed ?? 0);
  // The largest score after Gumbel noise is a draw from the tempered probabilities.
  const noisy = scores.map((score) => score - (sampling?.temperature ?? 0) * Math.log(-Math.log(random.next() || 0.5)));
  return noisy.indexOf(Math.max(...noisy));
}

/** Left to itself, does the model begin as a call does? Space before either decides nothing. */
async function beginsCall(
  session: ModelContext,
  prompt: Prompt,
  { sampling, signal }: CallRequestOptions,
): Promise<boolean> {
  const textOf = (token: Token): string => session.model.detokenize([token], true).trim();
  const starts = prompt.paths.map((path) => path.slice(prompt.replyStart).map(textOf).find(Boolean));
  const lead = prompt.paths[0]?.slice(0, prompt.replyStart) ?? [];
  let blanks = 0;
  for await (const token of session.write(lead, samplerOptions(sampling), signal)) {
    const text = textOf(token);
    if (text || ++blanks > BLANK_TOKENS) return starts.includes(text);
  }
  return false;
}

/** Would the model rather call a tool than answer in words? The session must have begun with the prompt's segments. */
export async function wantsToCall(
  session: ModelContext,
  prompt: Prompt,
  options: CallRequestOptions,
): Promise<boolean> {
  const { paths, answerPath } = prompt;
  if (!answerPath) return beginsCall(session, prompt, options);
  // The reply is held to a call or an answer, so that the start of a thought is not taken for either.
  const { scores } = await session.score([answerPath, ...paths], options.signal, { isWanted: (path) => path === 0 });
  const answering = scores[0] ?? 0;
  // With the same seed, this draw would bias that of the tool.
  const sampling = options.sampling && { ...options.sampling, seed: ~options.sampling.seed >>> 0 };
  return pick([Math.log1p(-Math.exp(answering)), answering], sampling) === 0;
}

async function writeArguments(
  session: ModelContext,
  lead: Token[],
  tool: ToolDefinition,
  { sampling, signal }: CallRequestOptions,
): Promise<{ call: WrittenCall; tokens: number }> {
  const written = new TokenText(session.model, true);
  const json = new JsonScanner();
  let stringTokens = 0;
  const closers = (): string => {
    const overdue = written.length >= FREE_TOKENS;
    if (json.inString) return overdue || stringTokens >= STRING_TOKENS ? '"' : "";
    return overdue ? "}]" : "";
  };
  const options: SequenceEvaluateOptions = {
    ...samplerOptions(sampling),
    // What follows the object is free and is dropped, so that tokens such as `"}}` stay open to the model.
    grammarEvaluationState: await session.grammar(`root ::= " "? arguments .*\n${argumentsGrammar(tool.inputSchema)}`),
    tokenBias: () =>
      session.lift([...closers()].flatMap((char) => session.model.tokenize(char, false, "trimLeadingSpace"))),
  };
  for await (const token of session.write(lead, options, signal)) {
    json.add(written.add(token));
    stringTokens = json.inString ? stringTokens + 1 : 0;
    if (json.ended || written.length >= MAX_ARGUMENT_TOKENS || session.model.isEogToken(token)) break;
  }
  const argumentsText = json.text.trim();
  const values = json.ended ? parseObject(argumentsText) : undefined;
  return { call: { name: tool.name, ...(values && { arguments: values }), argumentsText }, tokens: written.length };
}

/** The model stops if it may and wants to. Otherwise it picks a tool, and writes arguments that its schema allows. */
export async function makeMove(
  session: ModelContext,
  prompt: Prompt,
  { offer }: Question,
  request: CallRequestOptions,
): Promise<Move> {
  const stopped: Move = { promptTokens: prompt.length, replyTokens: 1 };
  await session.begin(prompt.segments, prompt.longest + MAX_ARGUMENT_TOKENS, request.signal);
  if (request.mayStop && !(await wantsToCall(session, prompt, request))) return stopped;
  const index = pick((await session.score(prompt.paths, request.signal)).scores, request.sampling);
  const [tool, path] = [offer.tools[index], prompt.paths[index]];
  if (!tool || !path) return stopped;
  const { call, tokens } = await writeArguments(session, path, tool, request);
  return { call, promptTokens: prompt.length, replyTokens: path.length - prompt.replyStart + tokens };
}
