// JSON-RPC over any SDK transport. The SDK's own Client and Server parse what they carry, which drops unknown fields,
// reorders schema keys and rewrites error messages; a proxy must do none of that.
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage, RequestId } from "@modelcontextprotocol/sdk/types.js";
import { messageOf } from "../base/errors.js";
import { isObject, type JsonObject } from "../base/values.js";
import { CallCutOff } from "../catalog/ceiling.js";
import { RPC_CODE, RpcError } from "../catalog/relay.js";

export type { RequestId, Transport };

const SPARE_CONTROLLERS = 64;

export interface IncomingRequest {
  id: RequestId;
  method: string;
  params?: JsonObject;
  /** Aborted when the sender cancels or leaves. */
  signal: AbortSignal;
}

export interface PeerHandlers {
  onRequest(request: IncomingRequest): Promise<JsonObject>;
  onNotification(method: string, params?: JsonObject): void;
  onError(error: Error): void;
  /** What requests still unanswered are rejected with when the connection ends. */
  whyClosed?(): Error;
}

export interface SendOptions {
  signal?: AbortSignal;
  /** Over HTTP, the incoming request whose stream carries the message. */
  relatedRequestId?: RequestId;
}

interface Waiter {
  resolve(result: JsonObject): void;
  reject(error: unknown): void;
}

function errorBody(error: unknown): JsonObject {
  return error instanceof RpcError
    ? { code: error.code, message: error.message, ...(error.data !== undefined && { data: error.data }) }
    : { code: RPC_CODE.internalError, message: messageOf(error) };
}

export class Peer {
  readonly closed: Promise<void>;
  readonly #transport: Transport;
  readonly #handlers: PeerHandlers;
  readonly #incoming = new Map<RequestId, AbortController>();
  readonly #spareControllers: AbortController[] = [];
  readonly #outgoing = new Map<unknown, Waiter>();
  readonly #idleWaiters: (() => void)[] = [];
  #nextId = 1;
  #ending?: Error;
  #markClosed = (): void => {};

  constructor(transport: Transport, handlers: PeerHandlers) {
    this.#transport = transport;
    this.#handlers = handlers;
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
    return [...this.#incoming.keys()];
  }

  /** Resolves once every request received has been answered or cancelled. */
  idle(): Promise<void> {
    return this.#incoming.size ? new Promise((resolve) => this.#idleWaiters.push(resolve)) : Promise.resolve();
  }

  /** Has no time limit of its own. Aborting `signal` tells the other side to stop. */
  request(method: string, params?: JsonObject, { signal, relatedRequestId }: SendOptions = {}): Promise<JsonObject> {
    const id = this.#nextId++;
    const cancel = (): void => {
      if (method !== "initialize") {
        this.notify("notifications/cancelled", { requestId: id, reason: messageOf(signal?.reason) });
      }
      this.#outgoing.get(id)?.reject(signal?.reason);
    };
    return new Promise<JsonObject>((resolve, reject) => {
      signal?.throwIfAborted();
      if (this.#ending) throw this.#ending;
      this.#outgoing.set(id, { resolve, reject });
      signal?.addEventListener("abort", cancel);
      this.#send({ id, method, params }, relatedRequestId).catch(reject);
    }).finally(() => {
      this.#outgoing.delete(id);
      signal?.removeEventListener("abort", cancel);
    });
  }

  /** Never rejects: a notification that cannot be sent goes to `onError`. */
  async notify(method: string, params?: JsonObject, { relatedRequestId }: SendOptions = {}): Promise<void> {
    if (this.isOpen) await this.#send({ method, params }, relatedRequestId).catch(this.#handlers.onError);
  }

  async close(): Promise<void> {
    if (this.isOpen) await this.#transport.close().finally(() => this.#end());
  }

  async #send(body: JsonObject, relatedRequestId?: RequestId): Promise<void> {
    await this.#transport.send({ jsonrpc: "2.0", ...body } as JSONRPCMessage, { relatedRequestId });
  }

  #receive({ id, method, params: given, result, error }: JsonObject): void {
    const params = isObject(given) ? given : undefined;
    if (typeof method !== "string") {
      const waiter = this.#outgoing.get(typeof id === "string" ? Number(id) : id);
      if (isObject(error)) waiter?.reject(new RpcError(Number(error.code), String(error.message), error.data));
      else if (isObject(result)) waiter?.resolve(result);
      else waiter?.reject(new Error("The answer has neither a result nor an error."));
    } else if (typeof id === "string" || typeof id === "number") {
      void this.#answer(id, method, params);
    } else if (method === "notifications/cancelled") {
      this.#incoming.get(params?.requestId as RequestId)?.abort(new Error(String(params?.reason ?? "Cancelled.")));
      this.#forget(params?.requestId as RequestId);
    } else {
      this.#handlers.onNotification(method, params);
    }
  }

  async #answer(id: RequestId, method: string, params?: JsonObject): Promise<void> {
    const controller = this.#spareControllers.pop() ?? new AbortController();
    const { signal } = controller;
    this.#incoming.set(id, controller);
    try {
      const result = await this.#handlers.onRequest({ id, method, params, signal });
      // Inside the try, since a result that JSON cannot hold fails here.
      if (!signal.aborted) await this.#send({ id, result });
    } catch (error) {
      if (!signal.aborted) await this.#send({ id, error: errorBody(error) }).catch(this.#handlers.onError);
    }
    if (this.#incoming.get(id) === controller) this.#forget(id);
    // A signal is slow to make. A call's is safe to use again: only its ceiling listens, and has let go by now.
    if (method === "tools/call" && !signal.aborted && this.#spareControllers.length < SPARE_CONTROLLERS) {
      this.#spareControllers.push(controller);
    }
  }

  #forget(id: RequestId): void {
    this.#incoming.delete(id);
    if (this.#incoming.size === 0) for (const wake of this.#idleWaiters.splice(0)) wake();
  }

  #end(): void {
    if (this.#ending) return;
    this.#ending = this.#handlers.whyClosed?.() ?? new Error("The connection closed.");
    for (const waiter of this.#outgoing.values()) waiter.reject(this.#ending);
    for (const [id, controller] of this.#incoming) {
      controller.abort(new CallCutOff("The connection closed before the answer was ready."));
      this.#forget(id);
    }
    this.#markClosed();
  }
}
