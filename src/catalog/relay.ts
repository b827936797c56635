import type { JsonObject } from "../base/values.js";

export interface RequestOptions {
  signal?: AbortSignal;
  /** Called as the other side is told to stop. */
  onCancelled?(): void;
  /** Hears the notifications that the other side tags as this request's, as it does for `subscriptions/listen`. */
  onNotification?(method: string, params: JsonObject): void;
  /**
   * Identifies the host's request that caused this one, by its `params` object. A request from the server has an origin
   * only if no other request can have caused it.
   */
  origin?: object;
}

/** While a reader is far behind: a promise that settles once it has caught up or left. */
export type Backlog = () => Promise<unknown> | undefined;

/** One side of an MCP connection, as the other side uses it. */
export interface Channel {
  /** Rejects with an `RpcError` when the answer is a JSON-RPC error. */
  request(method: string, params?: JsonObject, options?: RequestOptions): Promise<JsonObject>;
  notify(method: string, params?: JsonObject, options?: Pick<RequestOptions, "origin">): void;
  backlog?: Backlog;
  /** True when several hosts are behind it, so that none may be told what the server printed. */
  readonly isShared?: boolean;
}

/** A connected host. What is sent to it waits until its handshake is over. */
export interface HostLink extends Channel {
  /** The `params` of its `initialize` request, or the like for a host that sends none. */
  readonly greeting: JsonObject;
}

/** A wrapped server, for everything but its tools. */
export interface Relay extends Channel {
  /** The `result` of its `initialize` response, or that of `server/discover` in the same form. */
  readonly greeting: JsonObject;
}

/** A JSON-RPC error. Thrown by a tool, it reaches the host as that error and not as an `isError` result. */
export class RpcError extends Error {
  override name = "RpcError";

  constructor(
    readonly code: number,
    message: string,
    readonly data?: unknown,
  ) {
    super(message);
  }
}

/** A request that the server turned away unread, because it no longer knows our session. It is safe to send again. */
export class SessionExpired extends Error {
  override name = "SessionExpired";
}

export const RPC_CODE = {
  parseError: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internalError: -32603,
} as const;

export function methodNotFound(): RpcError {
  return new RpcError(RPC_CODE.methodNotFound, "Method not found");
}
