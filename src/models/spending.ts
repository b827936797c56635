// What requests to a paid model cost, and the limit on them.

import { UserError } from "../base/errors.js";
import type { JsonObject } from "../base/values.js";

/** What a service says that it has used. Stored with a run, so fields may be added but never changed. */
export interface Usage {
  /** Retries included. */
  requests: number;
  /** All that the model read, from its cache or not. */
  inputTokens: number;
  /** The parts of `inputTokens` that came from the service's cache, and that went into it. */
  cacheReadTokens: number;
  cacheWriteTokens: number;
  outputTokens: number;
}

export function noUsage(): Usage {
  return { requests: 0, inputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens: 0 };
}

/** A figure that a server may leave out, or give as null. */
export function countIn(value: unknown): number {
  return typeof value === "number" && value > 0 ? value : 0;
}

/** Reads the `usage` of Anthropic's Messages API, which counts cached tokens apart from the other input. */
export function tokensIn(usage: JsonObject = {}): Omit<Usage, "requests"> {
  const cacheReadTokens = countIn(usage.cache_read_input_tokens);
  const cacheWriteTokens = countIn(usage.cache_creation_input_tokens);
  const inputTokens = countIn(usage.input_tokens) + cacheReadTokens + cacheWriteTokens;
  return { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens: countIn(usage.output_tokens) };
}

/** `total` with `times` of `part` added. */
export function addUsage(total: Usage, part: Partial<Usage>, times = 1): Usage {
  const keys = Object.keys(noUsage()) as (keyof Usage)[];
  return { ...total, ...Object.fromEntries(keys.map((key) => [key, total[key] + times * (part[key] ?? 0)])) };
}

/** The tokens that a model really worked on. */
export function evaluatedIn({ inputTokens, cacheReadTokens, outputTokens }: Usage): number {
  return inputTokens - cacheReadTokens + outputTokens;
}

/** What an answer would take, with no failure. */
export interface Forecast {
  requests: number;
  /** The worst case: the model makes every preliminary call that is allowed, and names the right tool last. */
  mostRequests: number;
  /** Read by the model over `requests`, in a common vocabulary. */
  tokens: number;
}

export class BudgetSpent extends UserError {}

/** A limit on requests that all of a run's judges share. */
export class RequestBudget {
  #spent = 0;
  #held = 0;
  readonly #running = new Set<Promise<unknown>>();

  constructor(readonly limit: number) {}

  get left(): number {
    return Math.max(0, this.limit - this.#spent);
  }

  refusal(): BudgetSpent {
    return new BudgetSpent(`The run stopped at its limit, --max-requests ${this.limit}.`);
  }

  assertLeft(): void {
    if (this.left === 0) throw this.refusal();
  }

  /** Counts a request that is about to be sent, or throws if none is left. */
  take(): void {
    this.assertLeft();
    this.#spent++;
  }

  /** Counts requests that another program has sent. */
  add(requests: number): void {
    this.#spent += requests;
  }

  /**
   * Reserves `most` requests for `work`. When too few are left, jobs run one at a time, so that the last requests finish
   * some trials instead of starting many.
   */
  async hold<T>(most: number, work: () => Promise<T>): Promise<T> {
    while (this.#running.size > 0 && this.#held + most > this.left) await Promise.race(this.#running);
    this.#held += most;
    const result = work();
    const ended: Promise<unknown> = Promise.allSettled([result]).then(() => {
      this.#held -= most;
      this.#running.delete(ended);
    });
    this.#running.add(ended);
    return result;
  }
}
