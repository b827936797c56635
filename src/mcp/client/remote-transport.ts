import { SSEClientTransport, SseError } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { codeOf, messageOf } from "../../base/errors.js";
import { settlesWithin } from "../../catalog/ceiling.js";
import { RPC_CODE } from "../../catalog/relay.js";
import { parseMessage } from "../lines.js";
import type { RequestId, Transport } from "../peer.js";
import { patientFetch } from "./patient-fetch.js";
import type { ServerTransport, UrlTarget } from "./target.js";

/** How a server that speaks only legacy SSE turns down a Streamable HTTP handshake. */
const LEGACY_STATUSES = [400, 404, 405];
/** How a server says that it does not know our session, as after a restart, when it does not simply send 404. */
const LOST_SESSION = /session|not initiali[sz]ed/i;
/** Time for the last event of a stream that has ended to be parsed. */
const PARSE_MS = 250;

function statusOf(error: unknown): number {
  const code: unknown = codeOf(error);
  return typeof code === "number" ? code : 0;
}

function explain(error: unknown): string {
  const status = statusOf(error);
  if (status === 401 || status === 403) {
    return `refused access (HTTP ${status}). Check the token in the Authorization header; OAuth sign-in is not supported`;
  }
  const reason = (messageOf(error) || String(codeOf(error))).replace(/\s+/g, " ").slice(0, 300);
  if (LEGACY_STATUSES.includes(status))
    return `answered HTTP ${status}. Check the path, often /mcp or /sse (${reason})`;
  if (status > 0) return `answered HTTP ${status} (${reason})`;
  return status < 0 ? `does not speak MCP (${reason})` : `cannot be reached (${reason}). Check that it is running`;
}

function requestIdOf(message: JSONRPCMessage): RequestId | undefined {
  return "method" in message && "id" in message ? message.id : undefined;
}

/** Streamable HTTP or legacy SSE. The SDK's transports leave a request waiting when its stream breaks; this fails it. */
export class RemoteTransport implements ServerTransport {
  kind: ServerTransport["kind"] = "Streamable HTTP";
  ending?: string;
  onmessage?: Transport["onmessage"];
  onclose?: Transport["onclose"];
  readonly #target: UrlTarget;
  /** Requests whose answer can only come on the stream that they opened. */
  readonly #unresumable = new Set<unknown>();
  #inner?: Transport;

  constructor(target: UrlTarget) {
    this.#target = target;
  }

  lastWords(): string {
    return "";
  }

  /** The first message decides which protocol is spoken, so the connection is made then. */
  async start(): Promise<void> {}

  setProtocolVersion(version: string): void {
    this.#inner?.setProtocolVersion?.(version);
  }

  async send(message: JSONRPCMessage): Promise<void> {
    const id = requestIdOf(message);
    const inner = this.#inner;
    if (!inner) return this.#connect(message).catch((error) => this.#end(explain(error)));
    if (id !== undefined) this.#unresumable.add(id);
    try {
      await inner.send(message, { onresumptiontoken: () => this.#unresumable.delete(id) });
    } catch (error) {
      this.#unresumable.delete(id);
      const [status, body] = [statusOf(error), /\{.*\}/s.exec(messageOf(error))?.[0] ?? ""];
      const answer = parseMessage(body);
      const isLost = (status === 400 || status === 404) && LOST_SESSION.test(messageOf(error));
      // Some servers send a JSON-RPC error under an HTTP error status.
      if (!isLost && typeof answer !== "string" && "error" in answer && answer.id === id)
        return this.onmessage?.(answer);
      if (isLost || status === 404) return this.#end(`no longer knows our session (HTTP ${status})`);
      if (status === 0 || this.kind === "SSE") return this.#end(explain(error));
      throw new Error(`The server ${explain(error)}.`);
    }
  }

  async close(): Promise<void> {
    const inner = this.#inner;
    if (!this.ending && inner instanceof StreamableHTTPClientTransport)
      await settlesWithin(1000, inner.terminateSession());
    this.#end("was disconnected");
  }

  async #connect(initialize: JSONRPCMessage): Promise<void> {
    const url = new URL(this.#target.url);
    const requestInit = { headers: this.#target.headers };
    let refusal: unknown;
    if (!this.#target.sse) {
      const fetch = (to: string | URL, init?: RequestInit): Promise<Response> =>
        patientFetch(to, init, () => this.#onStreamEnd(init?.body));
      try {
        return await this.#greet(new StreamableHTTPClientTransport(url, { requestInit, fetch }), initialize);
      } catch (error) {
        if (!LEGACY_STATUSES.includes(statusOf(error))) throw error;
        refusal = error;
      }
    }
    this.kind = "SSE";
    await this.#greet(new SSEClientTransport(url, { requestInit, fetch: patientFetch }), initialize).catch((error) => {
      throw refusal ?? error;
    });
  }

  async #greet(inner: Transport, initialize: JSONRPCMessage): Promise<void> {
    this.#inner = inner;
    inner.onmessage = (message) => {
      if (!("method" in message)) this.#unresumable.delete(message.id);
      this.onmessage?.(message);
    };
    await inner.start();
    inner.onerror = (error) => {
      // A new SSE stream would be a new session, which has had no handshake.
      if (error instanceof SseError || error.message.startsWith("Maximum reconnection"))
        this.#end("dropped the connection");
    };
    await inner.send(initialize);
  }

  #onStreamEnd(sent: unknown): void {
    if (typeof sent !== "string" || this.#unresumable.size === 0) return;
    const id = requestIdOf(JSON.parse(sent));
    if (id === undefined) return;
    setTimeout(() => {
      if (!this.#unresumable.delete(id)) return;
      const message = "The server dropped the connection before it answered. The request was not sent again.";
      this.onmessage?.({ jsonrpc: "2.0", id, error: { code: RPC_CODE.internalError, message } });
    }, PARSE_MS).unref();
  }

  #end(how: string): void {
    if (this.ending) return;
    this.ending = how;
    void this.#inner?.close();
    this.onclose?.();
  }
}
