import { randomUUID } from "node:crypto";
import type { JsonObject } from "../../base/values.js";
import { RPC_CODE, RpcError } from "../../catalog/relay.js";
import type { IncomingRequest } from "../peer.js";
import { Exchange } from "./exchange.js";

/** Marks a `requestState` as ours. It differs by process, since the wrapped server may be another tooltrial. */
const STATE_PREFIX = `tooltrial-${randomUUID()}-`;
const WAITING_MS = 30 * 60_000;
const MAX_WAITING = 1024;

const subjectOf = ({ method, params }: IncomingRequest): string => `${method} ${params?.name ?? params?.uri}`;

export const isOurState = (state: unknown): state is string => String(state).startsWith(STATE_PREFIX);

export function unknownState(): RpcError {
  return new RpcError(RPC_CODE.invalidParams, "This requestState is unknown or has expired. Send the request anew.");
}

/** The work under way for stateless hosts. */
export class Exchanges {
  readonly #open = new Set<Exchange>();
  readonly #waiting = new Map<string, { exchange: Exchange; expiry: NodeJS.Timeout }>();

  /** Oldest first. */
  underWay(): Exchange[] {
    return [...this.#open].filter(({ hasEnded }) => !hasEnded);
  }

  abortAll(reason: Error): void {
    for (const state of this.#waiting.keys()) this.#takeWaiting(state);
    for (const exchange of this.#open) exchange.cancel(reason);
  }

  /** Begins `work`, or takes up the work that `request` is a retry of. */
  async run(request: IncomingRequest, work: (exchange: Exchange) => Promise<JsonObject>): Promise<JsonObject> {
    const { signal, params } = request;
    signal.throwIfAborted();
    const state = params?.requestState;
    const exchange = isOurState(state) ? this.#resume(state, request) : this.#begin(request, work);
    const cancel = (): void => exchange.cancel(signal.reason);
    signal.addEventListener("abort", cancel);
    let isWaiting = false;
    try {
      const result = await exchange.next();
      isWaiting = !result;
      return result ?? this.#suspend(exchange);
    } finally {
      signal.removeEventListener("abort", cancel);
      if (!isWaiting) this.#retire(exchange);
    }
  }

  #begin(request: IncomingRequest, work: (exchange: Exchange) => Promise<JsonObject>): Exchange {
    const exchange = new Exchange(request, work);
    this.#open.add(exchange);
    return exchange;
  }

  #retire(exchange: Exchange): void {
    this.#open.delete(exchange);
    exchange.dropQuestions();
  }

  #suspend(exchange: Exchange): JsonObject {
    const requestState = STATE_PREFIX + randomUUID();
    const [oldest] = this.#waiting.keys();
    if (oldest && this.#waiting.size >= MAX_WAITING) this.#abandon(oldest);
    exchange.isRunning = false;
    this.#waiting.set(requestState, {
      exchange,
      expiry: setTimeout(() => this.#abandon(requestState), WAITING_MS).unref(),
    });
    return { resultType: "input_required", inputRequests: exchange.inputRequests(), requestState };
  }

  #resume(state: string, retry: IncomingRequest): Exchange {
    const exchange = this.#waiting.get(state)?.exchange;
    if (!exchange || subjectOf(exchange.request) !== subjectOf(retry)) throw unknownState();
    this.#takeWaiting(state);
    exchange.resume(retry);
    return exchange;
  }

  #takeWaiting(state: string): void {
    clearTimeout(this.#waiting.get(state)?.expiry);
    this.#waiting.delete(state);
  }

  /** Its questions are refused, and it is not cancelled: the server then answers, and so is known to be done with it. */
  #abandon(state: string): void {
    const exchange = this.#waiting.get(state)?.exchange;
    this.#takeWaiting(state);
    if (exchange) this.#retire(exchange);
  }
}
