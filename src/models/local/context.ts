import type {
  ControlledEvaluateInputItem,
  LlamaContextSequence,
  LlamaGrammarEvaluationState,
  LlamaModel,
  SequenceEvaluateOptions,
  Token,
  TokenBias,
} from "node-llama-cpp";
import { messageOf, UserError } from "../../base/errors.js";
import { loadLlama, type Runtime } from "./llama.js";
import { commonLength, type Need, type Pass, type PathScores, scorePaths } from "./trie.js";

const CPU_BATCH = 256;
const GPU_BATCH = 512;
const CONTEXT_STEP = 512;
/** Lifts chosen tokens above all others, yet is small enough to keep their differences in single precision. */
const LIFT = 100;

export interface Work {
  tokens: number;
  passes: number;
}

/**
 * A model's context. Arithmetic differs a little with where batches begin, so a prompt comes in segments, each is
 * evaluated by itself, and only whole segments are reused. An answer then never depends on earlier prompts.
 */
export class ModelContext {
  #sequence: LlamaContextSequence | undefined;
  #segments: Token[][] = [];
  /** What has been evaluated after the segments. The next `begin` drops it. */
  #tail: Token[] = [];

  constructor(
    readonly model: LlamaModel,
    private readonly runtime: Runtime,
    private readonly work: Work,
  ) {}

  /** Leaves the context holding just these segments, and able to hold `total` tokens. */
  async begin(segments: Token[][], total: number, signal?: AbortSignal): Promise<void> {
    const sequence = await this.#fit(total);
    const changed = this.#segments.findIndex((held, index) => {
      const wanted = segments[index];
      return wanted?.length !== held.length || commonLength(held, wanted) < held.length;
    });
    if (changed >= 0) this.#segments.length = changed;
    await this.#rewind(0);
    for (const segment of segments.slice(this.#segments.length)) {
      await this.#evaluate(segment, signal);
      await sequence.takeCheckpoint();
      this.#segments.push(segment);
    }
  }

  /** The log-probability of each path following the segments, when nothing but these paths may follow. */
  score(paths: Token[][], signal?: AbortSignal, need?: Need): Promise<PathScores> {
    return scorePaths(paths, (pass) => this.#read(pass, signal), need);
  }

  /** The tokens that the model writes when `lead` follows the segments. Stop reading to stop it. */
  async *write(lead: Token[], options: SequenceEvaluateOptions, signal?: AbortSignal): AsyncGenerator<Token> {
    await this.#rewind(Math.min(commonLength(this.#tail, lead), lead.length - 1));
    const last = await this.#evaluateFullBatches(lead.slice(this.#tail.length), signal);
    this.#tail = lead;
    let fed = last.length;
    for await (const token of this.#open().evaluate(last, { ...options, yieldEogToken: true })) {
      this.#count(fed);
      fed = 1;
      signal?.throwIfAborted();
      yield token;
      this.runtime.fitThreads();
    }
  }

  /** A bias under which these tokens outrank all others, and keep their odds among themselves. */
  lift(tokens: Token[]): TokenBias {
    return new this.runtime.library.TokenBias(this.model.tokenizer).set(tokens, { logit: LIFT });
  }

  /** A fresh start in a GBNF grammar. */
  async grammar(gbnf: string): Promise<LlamaGrammarEvaluationState> {
    const grammar = await this.model.llama.createGrammar({ grammar: gbnf });
    return new this.runtime.library.LlamaGrammarEvaluationState({ model: this.model, grammar });
  }

  async #read(pass: Pass, signal?: AbortSignal): Promise<number[][]> {
    await this.#rewind(pass.keep);
    const first = (pass.branches[0]?.depth ?? 0) - pass.keep;
    const before = await this.#evaluateFullBatches(pass.tokens.slice(0, first), signal);
    const input: ControlledEvaluateInputItem[] = [...before, ...pass.tokens.slice(first)];
    const offset = pass.keep + pass.tokens.length - input.length + 1;
    for (const { depth, children } of pass.branches) {
      // Asking for the children alone saves sorting the whole vocabulary, which costs as much as a pass.
      const options = { temperature: 1, topP: 1, topK: children.length, tokenBias: this.lift(children) };
      input[depth - offset] = [input[depth - offset] as Token, { generateNext: { probabilities: true, options } }];
    }
    const output = await this.#open().controlledEvaluate(input);
    this.#count(input.length);
    this.#tail.push(...pass.tokens);
    return pass.branches.map((branch) => {
      const shares = branch.children.map((token) => output[branch.depth - offset]?.next.probabilities?.get(token) ?? 0);
      if (!shares.some((share) => share > 0)) throw new Error("The model gave no probability to any tool's name.");
      return shares;
    });
  }

  /** Goes batch by batch, so that an abort is soon heard, and returns the last batch unevaluated. */
  async #evaluateFullBatches(tokens: Token[], signal?: AbortSignal): Promise<Token[]> {
    const sequence = this.#open();
    const size = sequence.context.batchSize;
    for (let start = 0; ; start += size) {
      signal?.throwIfAborted();
      this.runtime.fitThreads();
      if (tokens.length - start <= size) return tokens.slice(start);
      await sequence.evaluateWithoutGeneratingNewTokens(tokens.slice(start, start + size));
      this.#count(size);
    }
  }

  async #evaluate(tokens: Token[], signal?: AbortSignal): Promise<void> {
    const last = await this.#evaluateFullBatches(tokens, signal);
    await this.#open().evaluateWithoutGeneratingNewTokens(last);
    this.#count(last.length);
  }

  async #rewind(keep: number): Promise<void> {
    const sequence = this.#open();
    const start = this.#segments.reduce((sum, segment) => sum + segment.length, keep);
    this.#tail = this.#tail.slice(0, keep);
    if (start < sequence.nextTokenIndex)
      await sequence.eraseContextTokenRanges([{ start, end: sequence.nextTokenIndex }]);
  }

  /** A context grows only when a prompt needs it, with some to spare, since growing forgets what it held. */
  async #fit(tokens: number): Promise<LlamaContextSequence> {
    if (this.#sequence && tokens < this.#sequence.contextSize) return this.#sequence;
    const limit = this.model.trainContextSize;
    if (tokens >= limit) {
      throw new UserError(
        `The prompt needs ${tokens} tokens, and the model's context holds ${limit - 1}. Shorten it, or use a model with a longer context.`,
      );
    }
    const wanted = Math.max(tokens + CONTEXT_STEP, 1.5 * (this.#sequence?.contextSize ?? 0));
    const contextSize = Math.min(limit, Math.ceil(wanted / CONTEXT_STEP) * CONTEXT_STEP);
    await this.#sequence?.context.dispose();
    this.#sequence = undefined;
    this.#segments = [];
    // A context never uses more threads than were allowed when it was made.
    await loadLlama();
    const onGpu = this.model.gpuLayers > 0;
    const context = await this.model
      .createContext({
        contextSize,
        batchSize: onGpu ? GPU_BATCH : CPU_BATCH,
        // On a CPU, flash attention has no fast path for batches under 64 tokens, which is what a case is.
        flashAttention: onGpu ? "auto" : false,
        swaFullCache: true,
      })
      .catch((cause) => {
        throw new UserError(
          `Cannot make a context of ${contextSize} tokens (${messageOf(cause)}). Free some memory, shorten the prompt or use a smaller model.`,
          { cause },
        );
      });
    this.#sequence = context.getSequence({ contextShift: { strategy: refuseToShift }, checkpoints: { max: 8 } });
    return this.#sequence;
  }

  #open(): LlamaContextSequence {
    if (!this.#sequence) throw new Error("The context is used before `begin`.");
    return this.#sequence;
  }

  #count(tokens: number): void {
    this.work.tokens += tokens;
    this.work.passes++;
  }
}

function refuseToShift(): never {
  throw new Error("The model's context is full.");
}
