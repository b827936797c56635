import { isObject, type JsonObject, objectAt } from "../../base/values.js";
import { methodNotFound, RpcError } from "../../catalog/relay.js";
import type { IncomingRequest } from "../peer.js";
import { META, QUESTIONS, STATELESS_CODE } from "../versions.js";

/** The requests that may be answered with a question. */
const ASKING: ReadonlySet<string> = new Set(["tools/call", "prompts/get", "resources/read"]);
/** How long a question waits for others that the server sends with it. */
const GATHER_MS = 20;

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
  /** The latest request of the host's. */
  request: IncomingRequest;
  /** False while the host has been asked something and has not come back. */
  isRunning = true;
  hasEnded = false;
  /** The `params` that went to the wrapped server. A question that this call caused has them as its `origin`. */
  sent?: JsonObject;
  readonly controller = new AbortController();
  readonly #outcome: Promise<JsonObject>;
  readonly #questions = new Map<string, Question>();
  #lacked?: JsonObject;
  #asked = 0;
  #isOver = false;
  #interrupt?: (asking: undefined) => void;

  constructor(request: IncomingRequest, work: (exchange: Exchange) => Promise<JsonObject>) {
    this.request = request;
    // Not at once: the work may ask, and this must be among the open exchanges by then.
    this.#outcome = Promise.resolve(this)
      .then(work)
      .then(
        (result) => {
          this.#end(result.isError === true);
          return result;
        },
        (error) => {
          this.#end(true);
          throw error;
        },
      );
  }

  get meta(): JsonObject {
    return objectAt(this.request.params, "_meta");
  }

  get mayAsk(): boolean {
    return ASKING.has(this.request.method);
  }

  cancel(reason: unknown): void {
    this.controller.abort(reason);
  }

  dropQuestions(): void {
    this.#isOver = true;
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
    if (this.#isOver) return Promise.resolve(undefined);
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
  #end(hasFailed: boolean): void {
    this.hasEnded = true;
    if (!hasFailed || !this.#lacked) return;
    const message = `The server needs the client capability "${Object.keys(this.#lacked)}".`;
    throw new RpcError(STATELESS_CODE.missingCapability, message, { requiredCapabilities: this.#lacked });
  }

  #gather(): void {
    setTimeout(() => this.#questions.size > 0 && this.#interrupt?.(undefined), GATHER_MS);
  }
}
