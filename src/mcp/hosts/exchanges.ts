import { randomUUID } from "node:crypto";
import { isObject, type JsonObject, objectAt } from "../../base/values.js";
import { methodNotFound, RPC_CODE, RpcError } from "../../catalog/relay.js";
import type { IncomingRequest } from "../peer.js";
import { META, QUESTIONS, STATELESS_CODE } from "../versions.js";

/** The requests that may be answered with a question. */
const ASKING: ReadonlySet<string> = new Set(["tools/call", "prompts/get", "resources/read"]);
/** How long a question waits for others that the server sends with it. */
const GATHER_MS = 20;
/** Marks a `requestState` as ours. It differs by process, since the wrapped server may be another tooltrial. */
const STATE_PREFIX = `tooltrial-${randomUUID()}-`;
const WAITING_MS = 30 * 60_000;
const MAX_WAITING = 1024;

type Work = (exchange: Exchange) => Promise<JsonObject>;

interface Question {
  method: string;
  params?: JsonObject;
  answer(response?: JsonObject): void;
}

/** The capability that `capabilities` lack for this question, in the form in which a host would declare it. */
function lackedFor(capabilities: JsonObject, name: string, params?: JsonObject): JsonObject | undefined {
  if (params?.mode === "url") return objectAt(capabilities, name).url ? undefined : { [name]: { url: {} } };
  const declared = objectAt(capabilities, name);
  // One that names neither mode takes forms.
  if (name === "elicitation" && declared.url && !declared.form) return { [name]: { form: {} } };
  return capabilities[name] ? undefined : { [name]: {} };
}

/**
 * One piece of work for a stateless host. An older server asks its questions in the middle of it, so it may outlast the
 * request that began it: that one is answered with `input_required`, and the host's retry takes it up again.
 */
export class Exchange {
  /** False while the host has been asked something and has not come back. */
  isRunning = true;
  hasEnded = false;
  /** The `params` that went to the wrapped server. A question that this call caused has them as its `origin`. */
  sent?: JsonObject;
  readonly controller = new AbortController();
  readonly #outcome: Promise<JsonObject>;
  readonly #questions = new Map<string, Question>();
  /** The first capability that a question needed and the host had not declared. */
  #lacked?: JsonObject;
  #asked = 0;
  #takesNoQuestions = false;
  #interrupt?: (asking: undefined) => void;

  /** `request` is replaced by each retry. */
  constructor(
    public request: IncomingRequest,
    work: Work,
  ) {
    // The work starts a moment later, since it may ask a question, and this must be among the open exchanges by then.
    this.#outcome = Promise.resolve(this).then((exchange) => exchange.#run(work));
  }

  get meta(): JsonObject {
    return objectAt(this.request.params, "_meta");
  }

  get mayAsk(): boolean {
    return ASKING.has(this.request.method);
  }

  dropQuestions(): void {
    this.#takesNoQuestions = true;
    for (const { answer } of this.#questions.values()) answer();
  }

  notify(method: string, params?: JsonObject): void {
    if (this.isRunning) this.request.notify(method, params);
  }

  /** Takes the host's retry. A question that it leaves unanswered is asked again. */
  resume(retry: IncomingRequest): void {
    this.request = retry;
    this.isRunning = true;
    const responses = objectAt(retry.params, "inputResponses");
    for (const [key, { answer }] of this.#questions) {
      const response = responses[key];
      if (isObject(response)) answer(response);
    }
  }

  /** The work's result, or nothing if the host must first be asked `inputRequests`. */
  next(): Promise<JsonObject | undefined> {
    return new Promise((resolve, reject) => {
      this.#interrupt = resolve;
      this.#outcome.then(resolve, reject);
      if (this.#questions.size > 0) this.#gather();
    });
  }

  inputRequests(): JsonObject {
    return Object.fromEntries([...this.#questions].map(([key, { method, params }]) => [key, { method, params }]));
  }

  /** Resolves with nothing if the server takes the question back, or the exchange is over without an answer. */
  ask(method: string, params?: JsonObject, signal?: AbortSignal): Promise<JsonObject | undefined> {
    if (this.#takesNoQuestions) return Promise.resolve(undefined);
    const capability = QUESTIONS.get(method);
    const lacked = capability ? lackedFor(objectAt(this.meta, META.capabilities), capability, params) : undefined;
    this.#lacked ??= lacked;
    if (!capability || lacked) return Promise.reject(methodNotFound());
    const key = `${capability}-${++this.#asked}`;
    return new Promise((resolve) => {
      const answer = (response?: JsonObject): void => {
        this.#questions.delete(key);
        resolve(response);
      };
      this.#questions.set(key, { method, params, answer });
      signal?.addEventListener("abort", () => answer(), { once: true });
      this.#gather();
    });
  }

  /** If the work failed because the host could not be asked, it gets this revision's error for a missing capability. */
  async #run(work: Work): Promise<JsonObject> {
    try {
      const result = await work(this);
      if (!this.#lacked || result.isError !== true) return result;
    } catch (error) {
      if (!this.#lacked) throw error;
    } finally {
      this.hasEnded = true;
    }
    const message = `The server needs the client capability "${Object.keys(this.#lacked)}".`;
    throw new RpcError(STATELESS_CODE.missingCapability, message, { requiredCapabilities: this.#lacked });
  }

  #gather(): void {
    setTimeout(() => this.#questions.size > 0 && this.#interrupt?.(undefined), GATHER_MS);
  }
}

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
    for (const exchange of this.#open) exchange.controller.abort(reason);
  }

  /** Begins `work`, or takes up the work that `request` is a retry of. */
  async run(request: IncomingRequest, work: Work): Promise<JsonObject> {
    const { signal, params } = request;
    signal.throwIfAborted();
    const state = params?.requestState;
    const exchange = isOurState(state) ? this.#resume(state, request) : new Exchange(request, work);
    this.#open.add(exchange);
    const cancel = (): void => exchange.controller.abort(signal.reason);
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

  #retire(exchange: Exchange): void {
    this.#open.delete(exchange);
    exchange.dropQuestions();
  }

  #suspend(exchange: Exchange): JsonObject {
    const requestState = STATE_PREFIX + randomUUID();
    const [oldest] = this.#waiting.keys();
    if (oldest && this.#waiting.size >= MAX_WAITING) this.#abandon(oldest);
    exchange.isRunning = false;
    const expiry = setTimeout(() => this.#abandon(requestState), WAITING_MS).unref();
    this.#waiting.set(requestState, { exchange, expiry });
    return { resultType: "input_required", inputRequests: exchange.inputRequests(), requestState };
  }

  #resume(state: string, retry: IncomingRequest): Exchange {
    const exchange = this.#waiting.get(state)?.exchange;
    if (!exchange || subjectOf(exchange.request) !== subjectOf(retry)) throw unknownState();
    this.#takeWaiting(state);
    exchange.resume(retry);
    return exchange;
  }

  #takeWaiting(state: string): Exchange | undefined {
    const waiting = this.#waiting.get(state);
    clearTimeout(waiting?.expiry);
    this.#waiting.delete(state);
    return waiting?.exchange;
  }

  /** Refuses its questions without cancelling it, so that the server answers, and we know that it is done with the call. */
  #abandon(state: string): void {
    const exchange = this.#takeWaiting(state);
    if (exchange) this.#retire(exchange);
  }
}
