import { isUserError, messageOf, UserError } from "../../base/errors.js";
import { isObject, type JsonObject, objectAt } from "../../base/values.js";
import { settlesWithin } from "../../catalog/ceiling.js";
import { type Channel, methodNotFound, type Relay, RpcError, SessionExpired } from "../../catalog/relay.js";
import type { Listing } from "../../catalog/wrapped.js";
import { APP_NAME, APP_VERSION } from "../../files/locations.js";
import { Peer } from "../peer.js";
import { isStateless, LATEST_PROTOCOL_VERSION, META, QUESTIONS, STATELESS_VERSION } from "../versions.js";
import { childTransport, type OutputListeners } from "./child-transport.js";
import { envelopeOf, StatelessServer, sessionServer } from "./eras.js";
import { listPages } from "./pages.js";
import { describeTarget, MADE_UP, type ServerTarget, type ServerTransport, TurnedAway } from "./target.js";
import { Unanswered } from "./unanswered.js";

/** An older server may never answer `server/discover`. One that is only slow to start is then greeted in the old way. */
const PROBE_MS = 5000;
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
}

/** A connection to an MCP server, after the handshake. What it carries passes unchanged. */
export interface Session extends Relay {
  readonly transport: ServerTransport["kind"];
  readonly isOpen: boolean;
  /** Gives what became of the server, as soon as the connection ends. */
  readonly closed: Promise<string>;
  /** Every page of `tools/list`, unchecked. */
  listTools(): Promise<Listing>;
  /** The end of what the server printed, as lines to append to a message. */
  lastWords(): string;
  /** Resolves once the server's processes have gone. Call it also when the connection has ended by itself. */
  close(): Promise<void>;
}

const NO_HOST: Channel = {
  request: async (method) => (method === "roots/list" ? { roots: [] } : Promise.reject(methodNotFound())),
  notify() {},
};

const wasTurnedDown = (error: unknown): boolean => error instanceof RpcError || error instanceof TurnedAway;

/** The server's greeting, or nothing if it does not speak the stateless revision. */
async function discover(peer: Peer, hello: JsonObject): Promise<JsonObject | undefined> {
  try {
    const found = await peer.request("server/discover", { _meta: envelopeOf(hello) });
    if (!Array.isArray(found.supportedVersions) || !found.supportedVersions.includes(STATELESS_VERSION))
      return undefined;
    return { ...found, protocolVersion: STATELESS_VERSION, serverInfo: objectAt(found, "_meta")[META.server] };
  } catch (error) {
    if (wasTurnedDown(error)) return undefined;
    throw error;
  }
}

/**
 * Finds out which era a server speaks. It tries the host's own first, so that as little as possible needs translating.
 * Gives the result of `initialize`, or that of `server/discover` in the same form.
 */
async function shakeHands(
  peer: Peer,
  transport: ServerTransport,
  hello: JsonObject,
  limitMs: number,
): Promise<JsonObject> {
  let probe: Promise<JsonObject | undefined> | undefined;
  const discovered = async (): Promise<JsonObject | undefined> => {
    probe ??= discover(peer, hello);
    return (await settlesWithin(Math.min(PROBE_MS, limitMs / 3), probe)) ? probe : undefined;
  };
  const first = isStateless(hello) && (await discovered());
  if (first) return first;

  let greeting: JsonObject;
  try {
    const protocolVersion = isStateless(hello) ? LATEST_PROTOCOL_VERSION : hello.protocolVersion;
    greeting = await peer.request("initialize", { ...hello, protocolVersion });
  } catch (error) {
    const second = wasTurnedDown(error) && (await discovered().catch(() => undefined));
    if (second) return second;
    throw error;
  }
  if (typeof greeting.protocolVersion !== "string") throw new Error('the result has no "protocolVersion"');
  // With no session, only the stateless revision lets a server ask its host anything.
  const canBeAsked = [...QUESTIONS.values()].some((name) => name in objectAt(hello, "capabilities"));
  const better = transport.isSessionless && canBeAsked && (await discovered());
  if (better) return better;
  transport.setProtocolVersion?.(greeting.protocolVersion);
  await peer.notify("notifications/initialized");
  return greeting;
}

/** Starts or reaches a server and shakes hands. A failure is a `UserError` with the end of the server's output. */
export async function openSession(target: ServerTarget, options: SessionOptions): Promise<Session> {
  const host = { ...NO_HOST, ...options.host };
  const { signal, name = describeTarget(target), startTimeoutMs = START_TIMEOUT_MS } = options;
  const transport: ServerTransport =
    "url" in target
      ? new (await import("./remote-transport.js")).RemoteTransport(target, host.backlog)
      : childTransport(target, options, host.backlog);
  const unanswered = new Unanswered();
  // What a shared server printed may be about another host's request.
  const lastWords = (): string => (host.isShared && unanswered.hasHadRequests ? "" : (transport.lastWords?.() ?? ""));
  const fault = (what: string): UserError => new UserError(`The server "${name}" ${what}.${lastWords()}`);
  const send = transport.send.bind(transport);
  transport.onmessage = (message, extra) => {
    if (extra !== MADE_UP) unanswered.noteReceived(message);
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
      if (error instanceof TurnedAway) throw fault(error.how);
      throw fault(`failed at ${method}: ${messageOf(error).replace(/\.$/, "")}`);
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
      if (transport.kind !== "stdio") stateless?.learnHeaders(pages.flatMap((page) => page.tools));
      return { pages, isStateless: stateless !== undefined };
    },
    lastWords,
    close: () => transport.close(),
  };
}
