import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { maskSecrets } from "../../base/secrets.js";
import { type JsonObject, objectAt } from "../../base/values.js";
import { settlesWithin } from "../../catalog/ceiling.js";
import type { Logger } from "../../catalog/provider.js";
import {
  type Backlog,
  type HostLink,
  type Relay,
  type RequestOptions,
  RPC_CODE,
  RpcError,
} from "../../catalog/relay.js";
import { exactMember, merged } from "../../json/exact.js";
import { EVERY_HOST_CAPABILITY, META, STATELESS_VERSION, withMeta } from "../versions.js";
import type { Exchange, Exchanges } from "./exchanges.js";
import type { Subscriptions } from "./subscriptions.js";

const LOG_LEVELS: unknown[] = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];
const ROOTS = "roots/list";
/** How long a server gets to ask for roots that have changed, and then to take them in. */
const [ROOTS_ASKED_MS, ROOTS_TAKEN_MS] = [1000, 100];

const REMEDY =
  "Serve with --older-only, which gives each host a server of its own, or upgrade the server to " +
  `MCP ${STATELESS_VERSION}.`;
const WHOSE_UNKNOWN =
  "Hosts share this server, and this question may come of another host's call, of a cancelled one, or of none.";
const NO_SHARED_ROOTS = "Hosts share this server, and it would keep one host's roots for them all.";

/**
 * Stateless hosts as a wrapped server or a provider sees them: as one host with a session, which can be told and asked
 * things at any time. Each such message reaches a real host as part of the answer to one of its requests.
 */
export class StatelessLink {
  readonly host: HostLink;
  readonly #isShared: boolean;
  /** By the progress token that the server was given. */
  readonly #progress = new Map<unknown, Exchange>();
  /** Whether the server asked for roots when no host could be asked. */
  #missedRoots = false;
  #roots?: JsonObject;
  #onRootsAsked?: () => void;
  #logging?: Promise<unknown>;

  /** A `loneHost` gives its first request's `_meta`. Without one the server is shared, and is told that hosts can do everything. */
  constructor(
    private readonly exchanges: Exchanges,
    private readonly subscriptions: Subscriptions,
    private readonly log?: Logger,
    loneHost?: { meta: JsonObject; backlog?: Backlog },
  ) {
    const { meta, backlog } = loneHost ?? {};
    this.#isShared = !meta;
    const capabilities = meta ? { ...objectAt(meta, META.capabilities) } : EVERY_HOST_CAPABILITY;
    // `deliverRoots` announces the roots as a change, so the server must be listening for changes.
    if (meta && capabilities.roots) Object.assign(capabilities, { roots: EVERY_HOST_CAPABILITY.roots });
    const clientInfo = meta?.[META.client];
    this.host = {
      greeting: { protocolVersion: STATELESS_VERSION, capabilities, ...(clientInfo ? { clientInfo } : {}) },
      request: (method, params, options) =>
        this.#isShared ? this.#askAmongHosts(method, params, options) : this.#askLoneHost(method, params, options),
      notify: (method, params, options) => this.#tell(method, params, options?.origin),
      backlog,
      isShared: this.#isShared,
    };
  }

  /** The exchanges that may carry a message of the server's, oldest first. With one host, any will do. */
  #carriers(origin?: object): Exchange[] {
    return this.exchanges.underWay().filter(({ sent }) => !this.#isShared || (origin && sent === origin));
  }

  /** Among hosts that share a server, a question goes to the only call that can have asked it, or to nobody. */
  async #askAmongHosts(
    method: string,
    params?: JsonObject,
    { signal, origin }: RequestOptions = {},
  ): Promise<JsonObject> {
    if (method === ROOTS && this.exchanges.underWay().length === 0) return { roots: [] };
    const asker = method === ROOTS ? undefined : this.#carriers(origin).find(({ mayAsk }) => mayAsk);
    if (!asker) {
      const reason = `${method === ROOTS ? NO_SHARED_ROOTS : WHOSE_UNKNOWN} ${REMEDY}`;
      this.log?.warn(`Refused the wrapped server's ${method}. ${reason}`);
      throw new RpcError(RPC_CODE.invalidRequest, reason);
    }
    const answer = await asker.ask(method, params, signal);
    if (answer) return answer;
    throw new RpcError(RPC_CODE.invalidRequest, "The call that asked is over, and its host gave no answer.");
  }

  async #askLoneHost(method: string, params?: JsonObject, { signal }: RequestOptions = {}): Promise<JsonObject> {
    if (method === ROOTS && this.#roots) {
      this.#onRootsAsked?.();
      return this.#roots;
    }
    // Any open call can carry the question. If that call ends before the host answers, another one carries it.
    do {
      const calls = this.#carriers().filter(({ mayAsk }) => mayAsk);
      const asker = calls.findLast(({ isRunning }) => isRunning) ?? calls.at(-1);
      if (!asker || (method === ROOTS && !objectAt(asker.meta, META.capabilities).roots)) break;
      const answer = await asker.ask(method, params, signal);
      if (answer) return answer;
    } while (!signal?.aborted);
    if (method !== ROOTS) {
      const reason = `A host of MCP ${STATELESS_VERSION} can be asked only during a call.`;
      throw new RpcError(RPC_CODE.invalidRequest, reason);
    }
    this.#missedRoots = true;
    return { roots: [] };
  }

  /** A server of the older revisions needs the log level and the roots before it is sent the request. */
  async prepareOlder(exchange: Exchange, relay: Relay): Promise<void> {
    if (exchange.meta[META.logLevel] !== undefined && objectAt(relay.greeting, "capabilities").logging) {
      // The server has one log level for all requests, so we ask for every message and filter them by request.
      this.#logging ??= relay.request("logging/setLevel", { level: "debug" }).catch(() => {});
      await this.#logging;
    }
    if (this.#missedRoots && !this.#roots && exchange.mayAsk) await this.#deliverRoots(exchange, relay);
  }

  /** Older servers often ask for roots as they start. The first call asks the host, and the server is told to ask again. */
  async #deliverRoots(exchange: Exchange, relay: Relay): Promise<void> {
    if (!objectAt(exchange.meta, META.capabilities).roots) return;
    const roots = await exchange.ask(ROOTS, {}, exchange.controller.signal);
    if (!roots) return;
    const isFirst = !this.#roots;
    this.#roots = roots;
    if (isFirst) {
      const asked = new Promise<void>((resolve) => {
        this.#onRootsAsked = resolve;
      });
      relay.notify("notifications/roots/list_changed");
      if (!(await settlesWithin(ROOTS_ASKED_MS, asked))) return;
    }
    await sleep(ROOTS_TAKEN_MS);
  }

  #tell(method: string, params?: JsonObject, origin?: object): void {
    if (this.subscriptions.publish(method, params)) return;
    if (method === "notifications/progress") {
      const exchange = this.#progress.get(params?.progressToken);
      if (exchange) this.report(exchange, params);
      return;
    }
    const wants = ({ meta, isRunning }: Exchange): boolean => {
      if (!isRunning) return false;
      const floor = LOG_LEVELS.indexOf(meta[META.logLevel]);
      return method !== "notifications/message" || (floor >= 0 && LOG_LEVELS.indexOf(params?.level) >= floor);
    };
    const carrier = this.#carriers(origin).findLast(wants);
    const shown = (): string => maskSecrets(JSON.stringify(params ?? {}), 300);
    if (carrier) carrier.notify(method, params);
    else this.log?.info(`No host took the wrapped server's ${method}: ${shown()}`);
  }

  /** Sends progress under the token of the host's latest request, which a retry may have changed. */
  report(exchange: Exchange, update?: JsonObject): void {
    const progressToken = exactMember(exchange.meta, "progressToken");
    if (progressToken !== undefined) exchange.notify("notifications/progress", merged(update, { progressToken }));
  }

  /** Runs `work` with a progress token that no other request has or had: two hosts may well choose the same. */
  withOwnToken(exchange: Exchange, work: (params?: JsonObject) => Promise<JsonObject>): Promise<JsonObject> {
    const { params } = exchange.request;
    const given = exchange.meta.progressToken;
    if (given === undefined) return work(params);
    const token = this.#isShared || this.#progress.has(given) ? `tooltrial-${randomUUID()}` : given;
    this.#progress.set(token, exchange);
    const own = token === given ? params : withMeta(params, { progressToken: token });
    return work(own).finally(() => this.#progress.delete(token));
  }
}
