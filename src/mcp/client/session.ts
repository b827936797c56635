import { isUserError, messageOf, UserError } from "../../base/errors.js";
import { isObject, type JsonObject } from "../../base/values.js";
import { settlesWithin } from "../../catalog/ceiling.js";
import { type Channel, methodNotFound, type Relay, SessionExpired } from "../../catalog/relay.js";
import { APP_NAME, APP_VERSION } from "../../files/locations.js";
import { Peer } from "../peer.js";
import { isStateless, LATEST_PROTOCOL_VERSION } from "../versions.js";
import { childTransport, type OutputListeners } from "./child-transport.js";
import { shakeHands } from "./handshake.js";
import { listPages } from "./pages.js";
import { sessionServer } from "./session-server.js";
import { StatelessServer } from "./stateless-server.js";
import { describeTarget, IN_SERVERS_PLACE, type ServerTarget, type ServerTransport, TurnedAway } from "./target.js";
import { Unanswered } from "./unanswered.js";

export const START_TIMEOUT_MS = 30_000;

export interface SessionOptions extends OutputListeners {
  /** What messages call the server. By default its command or address. */
  name?: string;
  /**
   * The `params` of `initialize`. By default our own, with no capabilities. Its `protocolVersion` says which era is tried
   * first; the other is spoken if the server knows no better.
   */
  greeting?: JsonObject;
  /** Where the server's own requests and notifications go. Without one, it has no roots and nobody to ask. */
  host?: Partial<Channel>;
  /** The limit on the handshake and on listing tools. Nothing else has one. */
  startTimeoutMs?: number;
  /** Gives up a start that is under way. */
  signal?: AbortSignal;
  /** Hears each message from the server, as it was sent. */
  onMessage?(message: unknown): void;
  /** Hears the results that each listing of the tools was read from, and in which era. */
  onToolPages?(pages: JsonObject[], isStateless: boolean): void;
}

/** A connection to an MCP server, after the handshake. What it carries passes unchanged. */
export interface Session extends Relay {
  readonly transport: ServerTransport["kind"];
  readonly isOpen: boolean;
  /** Gives what became of the server, as soon as the connection ends. */
  readonly closed: Promise<string>;
  /** The entries of every page of `tools/list`, unchecked. */
  listTools(): Promise<unknown[]>;
  /** The end of what the server printed, as lines to append to a message. */
  lastWords(): string;
  /** Resolves once the server's processes have gone. Call it also when the connection has ended by itself. */
  close(): Promise<void>;
}

const NO_HOST: Channel = {
  request: async (method) => (method === "roots/list" ? { roots: [] } : Promise.reject(methodNotFound())),
  notify() {},
};

/** Starts or reaches a server and shakes hands. A failure is a `UserError` with the end of the server's output. */
export async function openSession(target: ServerTarget, options: SessionOptions): Promise<Session> {
  const host = { ...NO_HOST, ...options.host };
  const { signal, name = describeTarget(target), startTimeoutMs = START_TIMEOUT_MS } = options;
  const transport: ServerTransport =
    "url" in target
      ? new (await import("./remote-transport.js")).RemoteTransport(target, host.backlog)
      : childTransport(target, options, host.backlog);
  const unanswered = new Unanswered();
  const lastWords = (): string => (host.isShared && unanswered.hasHadRequests ? "" : transport.lastWords());
  const fault = (what: string): UserError => new UserError(`The server "${name}" ${what}.${lastWords()}`);
  const send = transport.send.bind(transport);
  transport.onmessage = (message, extra) => {
    if (extra !== IN_SERVERS_PLACE) unanswered.noteReceived(message);
    options.onMessage?.(message);
  };
  transport.send = (message, routing) => {
    unanswered.noteSent(message, routing?.origin);
    return send(message, routing);
  };
  const peer = new Peer(transport, {
    onRequest: async ({ method, params, signal }) =>
      method === "ping" ? {} : host.request(method, params, { signal, origin: unanswered.originOf(method) }),
    onNotification: (method, params) => host.notify(method, params, { origin: unanswered.originOf(method) }),
    onError() {},
    whyClosed: () => fault(transport.ending ?? "was stopped"),
  });
  const inTime = async <T>(method: string, work: Promise<T>): Promise<T> => {
    if (!(await settlesWithin(startTimeoutMs, work))) {
      throw fault(
        `did not answer ${method} within ${startTimeoutMs / 1000} s. ` +
          `Check that it speaks MCP over ${transport.kind}; if it is only slow, raise --start-timeout`,
      );
    }
    return work.catch((error) => {
      if (isUserError(error) || error instanceof SessionExpired) throw error;
      throw fault(
        error instanceof TurnedAway ? error.how : `failed at ${method}: ${messageOf(error).replace(/\.$/, "")}`,
      );
    });
  };
  const clientInfo = { name: APP_NAME, version: APP_VERSION };
  const hello = { protocolVersion: LATEST_PROTOCOL_VERSION, capabilities: {}, clientInfo, ...options.greeting };
  const connect = async (): Promise<{ greeting: JsonObject; stateless?: StatelessServer }> => {
    await transport.start();
    const greeting = await shakeHands(peer, transport, hello, startTimeoutMs);
    if (!isStateless(greeting)) return { greeting };
    const stateless = new StatelessServer(peer, hello, host);
    await stateless.followChanges(greeting);
    return { greeting, stateless };
  };

  const giveUp = (): void => void transport.close();
  signal?.throwIfAborted();
  signal?.addEventListener("abort", giveUp);
  const connected = await inTime("initialize", connect())
    .catch(async (error) => {
      // Some older servers end at any first request but `initialize`.
      const endedAtProbe = isStateless(hello) && transport.kind === "stdio" && !peer.isOpen && !signal?.aborted;
      await transport.close();
      if (!endedAtProbe) throw error;
    })
    .finally(() => signal?.removeEventListener("abort", giveUp));
  if (!connected)
    return openSession(target, { ...options, greeting: { ...hello, protocolVersion: LATEST_PROTOCOL_VERSION } });

  const { greeting, stateless } = connected;
  const server = stateless ?? sessionServer(peer, host);
  const request: Channel["request"] = (method, params, more) => server.request(method, params, more);
  const offersTools = isObject(greeting.capabilities) && Boolean(greeting.capabilities.tools);
  return {
    greeting,
    transport: transport.kind,
    get isOpen() {
      return peer.isOpen && !transport.ending;
    },
    closed: peer.closed.then(() => `The server "${name}" ${transport.ending}.`),
    request,
    notify: (method, params) => server.notify(method, params),
    async listTools() {
      const pages = await inTime("tools/list", listPages(request, offersTools));
      options.onToolPages?.(pages, stateless !== undefined);
      const tools = pages.flatMap((page) => page.tools);
      if (transport.kind !== "stdio") stateless?.learnHeaders(tools);
      return tools;
    },
    lastWords,
    close: () => transport.close(),
  };
}
