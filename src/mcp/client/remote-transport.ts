import {
  type JSONRPCMessage,
  SdkError,
  SdkErrorCode,
  type Transport as SdkTransport,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { messageOf } from "../../base/errors.js";
import { networkReason } from "../../base/network.js";
import { isObject, type JsonObject, objectAt } from "../../base/values.js";
import { settlesWithin } from "../../catalog/ceiling.js";
import { type Backlog, RPC_CODE, SessionExpired } from "../../catalog/relay.js";
import { parseMessage } from "../lines.js";
import type { Routing, Transport } from "../peer.js";
import { isStatelessRequest, STATELESS_CODE } from "../versions.js";
import { Courier, StatusError, wrapMessage } from "./courier.js";
import { MADE_UP, type ServerTransport, TurnedAway, type UrlTarget } from "./target.js";

/** How a server that speaks only legacy SSE turns down a Streamable HTTP handshake. */
const LEGACY_STATUSES = [400, 404, 405];
/** How a server says that it does not know our session, as after a restart, when it does not simply send 404. */
const LOST_SESSION = /session|not initiali[sz]ed/i;
const UNTRUSTED = /self.signed|unable to (verify the first|get (local )?issuer) certificate/i;
/** After a session expires, how long we wait for its other requests to be refused too, so that they can be sent again. */
const REFUSALS_MS = 2000;

type Inner = StreamableHTTPClientTransport | SSEClientTransport;

/** 0 when no answer came. */
function statusOf(error: unknown): number {
  const status: unknown = error instanceof SseError ? error.code : (error as { status?: unknown }).status;
  return typeof status === "number" ? status : 0;
}

function explain(error: unknown): string {
  const status = statusOf(error);
  if (status === 401 || status === 403) {
    return `refused access (HTTP ${status}). Check the token in the Authorization header. If it signs users in with OAuth, wrap a bridge in its place: -- npx -y mcp-remote <url>`;
  }
  const reason = networkReason(error).replace(/\s+/g, " ").slice(0, 300);
  if (LEGACY_STATUSES.includes(status))
    return `answered HTTP ${status}. Check the path, often /mcp or /sse (${reason})`;
  if (status > 0) return `answered HTTP ${status} (${reason})`;
  if (UNTRUSTED.test(reason)) {
    return `has a certificate that Node does not trust (${reason}). Set NODE_EXTRA_CA_CERTS to a PEM file that holds it, or its authority's`;
  }
  if (/certificate/i.test(reason))
    return `has a certificate that is not valid (${reason}). Check the address and dates`;
  const isUnreadable =
    error instanceof SyntaxError ||
    (error as Error).name === "ZodError" ||
    (error instanceof SdkError && error.code === SdkErrorCode.ClientHttpUnexpectedContent);
  return isUnreadable ? `does not speak MCP (${reason})` : `cannot be reached (${reason}). Check that it is running`;
}

/** Some servers send a JSON-RPC error under an HTTP error status, and the stateless revision demands it. */
function rpcErrorIn(error: unknown): JsonObject | undefined {
  const answer = error instanceof StatusError && parseMessage(error.message);
  return isObject(answer) && isObject(answer.error) ? answer : undefined;
}

/** Streamable HTTP of either era, or legacy SSE. A request whose stream breaks is failed, not left waiting. */
export class RemoteTransport implements ServerTransport {
  kind: ServerTransport["kind"] = "Streamable HTTP";
  ending?: string;
  onmessage?: Transport["onmessage"];
  onclose?: Transport["onclose"];
  readonly #courier: Courier;
  /** The stateless requests still open. Hanging up is how they are cancelled. */
  readonly #streams = new Map<unknown, AbortController>();
  readonly #posting = new Set<Promise<unknown>>();
  #inner: Inner;
  #ended?: Promise<void>;

  constructor(
    private readonly target: UrlTarget,
    backlog?: Backlog,
  ) {
    this.#courier = new Courier(backlog);
    this.#inner = this.#create(StreamableHTTPClientTransport);
  }

  get isSessionless(): boolean {
    return this.#inner instanceof StreamableHTTPClientTransport && !this.#inner.sessionId;
  }

  start(): Promise<void> {
    return this.#inner.start();
  }

  setProtocolVersion(version: string): void {
    this.#inner.setProtocolVersion(version);
  }

  async send(message: JsonObject, routing?: Routing): Promise<void> {
    const params = objectAt(message, "params");
    const stream = message.method === "notifications/cancelled" && this.#streams.get(params.requestId);
    if (stream) {
      this.#streams.delete(params.requestId);
      return stream.abort();
    }
    if (message.method === "initialize") return this.#greet(message);
    const isStateless = isStatelessRequest(params);
    if (isStateless && this.target.sse) throw new TurnedAway("speaks legacy SSE");
    const controller = isStateless && message.id !== undefined ? new AbortController() : undefined;
    if (controller) this.#streams.set(message.id, controller);
    await this.#post(message, routing?.headers, controller?.signal).catch((error) => {
      this.#streams.delete(message.id);
      if (!controller?.signal.aborted) this.#fail(message, error, isStateless);
    });
  }

  async close(): Promise<void> {
    const inner = this.#inner;
    if (!this.ending && inner instanceof StreamableHTTPClientTransport)
      await settlesWithin(1000, inner.terminateSession());
    await this.#end("was disconnected");
  }

  #create(Kind: typeof StreamableHTTPClientTransport | typeof SSEClientTransport): Inner {
    const { url, headers } = this.target;
    const inner = new Kind(new URL(url), { requestInit: { headers }, fetch: this.#courier.fetch });
    inner.onmessage = (carried: JSONRPCMessage) => {
      for (const message of this.#courier.redeem(carried)) this.#deliver(message);
    };
    inner.onerror = (error) => {
      if (error.message.startsWith("Maximum reconnection")) void this.#end("dropped the connection");
    };
    return inner;
  }

  #deliver(message: JsonObject, extra?: unknown): void {
    if (message.method === undefined) this.#streams.delete(message.id);
    this.onmessage?.(message, extra);
  }

  async #post(message: JsonObject, headers?: Routing["headers"], requestSignal?: AbortSignal): Promise<void> {
    // If the answer has already come, the peer ignores this second one.
    const onRequestStreamEnd = (): void => {
      const reason = "The server dropped the connection before it answered. The request was not sent again.";
      const error = { code: RPC_CODE.internalError, message: reason };
      this.#deliver({ jsonrpc: "2.0", id: message.id, error }, MADE_UP);
    };
    const inner: SdkTransport = this.#inner;
    const posting = inner.send(wrapMessage(message) as JSONRPCMessage, { headers, requestSignal, onRequestStreamEnd });
    this.#posting.add(posting);
    await posting.finally(() => this.#posting.delete(posting));
  }

  /** Tries Streamable HTTP, and legacy SSE if that is turned down. */
  async #greet(initialize: JsonObject): Promise<void> {
    let refusal: unknown;
    try {
      if (!this.target.sse) return await this.#post(initialize);
    } catch (error) {
      if (!LEGACY_STATUSES.includes(statusOf(error))) return this.#end(explain(error));
      const answer = rpcErrorIn(error);
      if (objectAt(answer, "error").code === STATELESS_CODE.unsupportedVersion)
        return this.#deliver({ ...answer, id: initialize.id });
      refusal = error;
    }
    const streamable = this.#inner;
    const legacy = this.#create(SSEClientTransport);
    this.#inner = legacy;
    try {
      await legacy.start();
      this.kind = "SSE";
      // A new stream would be a new session, which has had no handshake.
      legacy.onerror = (error) => error instanceof SseError && void this.#end("dropped the connection");
      await this.#post(initialize);
    } catch (error) {
      if (!refusal || this.kind === "SSE") return this.#end(explain(error));
      // It may yet speak the stateless revision.
      void legacy.close();
      this.#inner = streamable;
      throw new TurnedAway(explain(refusal));
    }
  }

  #fail(message: JsonObject, error: unknown, isStateless: boolean): void {
    const [status, answer] = [statusOf(error), rpcErrorIn(error)];
    const isAnswered = answer && message.method !== undefined && answer.id === message.id;
    const saysLost = (status === 400 || status === 404) && LOST_SESSION.test(messageOf(error));
    if (!this.isSessionless && !isStateless && (saysLost || (status === 404 && !isAnswered))) {
      const how = `no longer knows our session (HTTP ${status})`;
      void this.#end(how, REFUSALS_MS);
      // A 400 that answers this very request may come from a tool that ran, and that speaks of some other session.
      if (status === 404 || !isAnswered) throw new SessionExpired(`The server ${how}.`);
    }
    if (isAnswered) this.#deliver(answer);
    // Stateless requests share nothing, so one that breaks takes no other with it.
    else if (this.kind === "SSE" || (status === 0 && (!isStateless || this.#streams.size === 0)))
      void this.#end(explain(error));
    else throw new TurnedAway(explain(error));
  }

  #end(how: string, graceMs = 0): Promise<void> {
    this.ending ??= how;
    const finish = (): void => {
      void this.#inner.close();
      this.onclose?.();
    };
    // A request that the server turned away unread may be sent again, but one that the closing fails may not. So the
    // refusals get one more turn of the event loop to reach their callers first.
    const refusals = (): Promise<unknown> => Promise.allSettled(this.#posting).then(() => new Promise(setImmediate));
    this.#ended ??= graceMs ? settlesWithin(graceMs, refusals()).then(finish) : Promise.resolve(finish());
    return this.#ended;
  }
}
