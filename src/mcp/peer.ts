// JSON-RPC over any SDK transport. The SDK's own Client and Server parse what they carry, which drops unknown fields,
// rounds numbers and rewrites errors (tests/mcp/exact.test.ts); a proxy must do none of that.
import { messageOf } from "../base/errors.js";
import { isObject, type JsonObject, objectAt } from "../base/values.js";
import { CallCutOff } from "../catalog/ceiling.js";
import { type Backlog, type RequestOptions, RPC_CODE, RpcError } from "../catalog/relay.js";
import { type ExactNumber, exactMember, stringifyExact } from "../json/exact.js";
import { LISTEN, META } from "./versions.js";

export type RequestId = string | number | ExactNumber;

export interface Routing extends Pick<RequestOptions, "origin"> {
  /** Over HTTP, the incoming request whose stream carries the message. */
  relatedRequestId?: RequestId;
  /** Over HTTP, for a request to a server. */
  headers?: Record<string, string>;
}

/** What the transports of every SDK version, and ours, have in common. */
export interface Transport {
  start(): Promise<void>;
  send(message: JsonObject, routing?: Routing): Promise<void>;
  close(): Promise<void>;
  onmessage?(message: JsonObject, extra?: unknown): void;
  onclose?(): void;
  onerror?(error: Error): void;
  backlog?: Backlog;
}

export interface IncomingRequest {
  id: RequestId;
  method: string;
  params?: JsonObject;
  /** Aborted when the sender cancels or leaves. */
  signal: AbortSignal;
  /** Sends a notification that belongs to this request. */
  notify(method: string, params?: JsonObject): void;
}

interface PeerHandlers {
  onRequest(request: IncomingRequest): Promise<JsonObject>;
  onNotification(method: string, params?: JsonObject): void;
  onError(error: Error): void;
  /** What requests still unanswered are rejected with when the connection ends. */
  whyClosed?(): Error;
}

interface Waiter {
  method: string;
  resolve(result: JsonObject): void;
  reject(error: unknown): void;
  onNotification: RequestOptions["onNotification"];
}

/** The errors that a peer has received, as they came. */
const receivedBodies = new WeakMap<object, JsonObject>();

function errorOf(body: JsonObject): RpcError {
  const error = new RpcError(Number(body.code), String(body.message), body.data);
  if (Number.isInteger(body.code) && typeof body.message === "string") receivedBodies.set(error, body);
  return error;
}

export function errorBody(error: unknown): JsonObject {
  const received = receivedBodies.get(error as object);
  if (received) return received;
  return error instanceof RpcError
    ? { code: error.code, message: error.message, ...(error.data !== undefined && { data: error.data }) }
    : { code: RPC_CODE.internalError, message: messageOf(error) };
}

/** One end of a JSON-RPC connection. It sends requests and answers them, and either side may cancel its own. */
export class Peer {
  readonly closed: Promise<void>;
  /** By the text of the id, which tells apart two long numbers that a double would not. */
  readonly #incoming = new Map<string, { id: RequestId; controller: AbortController }>();
  /** The keys of those that are subscriptions. They last as long as the connection, so nothing waits for them. */
  readonly #subscriptions = new Set<string>();
  readonly #outgoing = new Map<unknown, Waiter>();
  readonly #idleWaiters: (() => void)[] = [];
  #nextId = 1;
  #ending?: Error;
  #markClosed = (): void => {};

  constructor(
    private readonly transport: Transport,
    private readonly handlers: PeerHandlers,
  ) {
    this.closed = new Promise((resolve) => {
      this.#markClosed = resolve;
    });
    const { onmessage, onclose, onerror } = transport;
    transport.onmessage = (message, extra) => {
      onmessage?.(message, extra);
      this.#receive(message);
    };
    transport.onclose = () => {
      onclose?.();
      this.#end();
    };
    transport.onerror = (error) => {
      onerror?.(error);
      handlers.onError(error);
    };
  }

  get isOpen(): boolean {
    return !this.#ending;
  }

  /** The incoming requests not yet answered, oldest first. */
  openRequests(): RequestId[] {
    return [...this.#incoming].filter(([key]) => !this.#subscriptions.has(key)).map(([, { id }]) => id);
  }

  get openCount(): number {
    return this.#incoming.size - this.#subscriptions.size;
  }

  backlog(): Promise<unknown> | undefined {
    return this.transport.backlog?.();
  }

  /** Resolves once every request received has been answered or cancelled. */
  idle(): Promise<void> {
    return this.openCount ? new Promise((resolve) => this.#idleWaiters.push(resolve)) : Promise.resolve();
  }

  /** Has no time limit of its own. Aborting `signal` tells the other side to stop. */
  request(method: string, params?: JsonObject, options: RequestOptions & Routing = {}): Promise<JsonObject> {
    const { signal, onCancelled, onNotification, relatedRequestId, headers, origin } = options;
    const id = this.#nextId++;
    return new Promise<JsonObject>((resolve, reject) => {
      signal?.throwIfAborted();
      if (this.#ending) throw this.#ending;
      const cancel = (): void => {
        if (method !== "initialize") {
          this.notify("notifications/cancelled", { requestId: id, reason: messageOf(signal?.reason) });
        }
        onCancelled?.();
        waiter.reject(signal?.reason);
      };
      const settleBy =
        <Value>(settle: (value: Value) => void) =>
        (value: Value): void => {
          this.#outgoing.delete(id);
          signal?.removeEventListener("abort", cancel);
          settle(value);
        };
      const waiter: Waiter = { method, resolve: settleBy(resolve), reject: settleBy(reject), onNotification };
      this.#outgoing.set(id, waiter);
      this.#send({ jsonrpc: "2.0", id, method, params }, { relatedRequestId, headers, origin }).catch(waiter.reject);
      signal?.addEventListener("abort", cancel);
    });
  }

  /** Never rejects: a notification that cannot be sent goes to `onError`. */
  async notify(method: string, params?: JsonObject, routing?: Routing): Promise<void> {
    if (this.isOpen) await this.#send({ jsonrpc: "2.0", method, params }, routing).catch(this.handlers.onError);
  }

  async close(): Promise<void> {
    if (this.isOpen) await this.transport.close().finally(() => this.#end());
  }

  /** Rejects, and never throws, even if the transport does. */
  async #send(message: JsonObject, routing?: Routing): Promise<void> {
    await this.transport.send(message, routing);
  }

  #waiterOf(id: unknown): Waiter | undefined {
    return this.#outgoing.get(typeof id === "string" ? Number(id) : id);
  }

  #receive(message: JsonObject): void {
    const { id, method, result, error } = message;
    const params = isObject(message.params) ? message.params : undefined;
    if (typeof method !== "string") {
      const waiter = this.#waiterOf(id);
      if (isObject(error)) waiter?.reject(errorOf(error));
      else if (isObject(result)) waiter?.resolve(result);
      else waiter?.reject(new Error("The answer has neither a result nor an error."));
    } else if (typeof id === "string" || typeof id === "number") {
      void this.#answer(exactMember(message, "id") as RequestId, method, params);
    } else if (method === "notifications/cancelled") {
      const cancelled = stringifyExact(exactMember(params, "requestId"));
      // This is how a server ends a subscription of ours over stdio.
      const subscription = this.#incoming.has(cancelled) ? undefined : this.#waiterOf(params?.requestId);
      if (subscription?.method === LISTEN) subscription.resolve({});
      this.#incoming.get(cancelled)?.controller.abort(new Error(String(params?.reason ?? "Cancelled.")));
      this.#forget(cancelled);
    } else {
      const subscriber = this.#waiterOf(objectAt(params, "_meta")[META.subscription])?.onNotification;
      if (subscriber && params) subscriber(method, params);
      else this.handlers.onNotification(method, params);
    }
  }

  async #answer(id: RequestId, method: string, params?: JsonObject): Promise<void> {
    const [key, controller] = [stringifyExact(id), new AbortController()];
    const { signal } = controller;
    this.#incoming.set(key, { id, controller });
    if (method === LISTEN) this.#subscriptions.add(key);
    const notify = (news: string, details?: JsonObject): void =>
      void this.notify(news, details, { relatedRequestId: id });
    try {
      const result = await this.handlers.onRequest({ id, method, params, signal, notify });
      // Inside the try, since a result that JSON cannot hold fails here.
      if (!signal.aborted) await this.transport.send({ jsonrpc: "2.0", id, result });
    } catch (error) {
      if (!signal.aborted)
        await this.#send({ jsonrpc: "2.0", id, error: errorBody(error) }).catch(this.handlers.onError);
    }
    if (this.#incoming.get(key)?.controller === controller) this.#forget(key);
  }

  #forget(key: string): void {
    this.#incoming.delete(key);
    this.#subscriptions.delete(key);
    if (this.openCount === 0) for (const wake of this.#idleWaiters.splice(0)) wake();
  }

  #end(): void {
    if (this.#ending) return;
    this.#ending = this.handlers.whyClosed?.() ?? new Error("The connection closed.");
    for (const waiter of this.#outgoing.values()) waiter.reject(this.#ending);
    for (const [key, { controller }] of this.#incoming) {
      controller.abort(new CallCutOff("The connection closed before the answer was ready."));
      this.#forget(key);
    }
    this.#markClosed();
  }
}
