import { isObject, type JsonObject, objectAt } from "../../base/values.js";
import { CallCutOff } from "../../catalog/ceiling.js";
import { silentLogger } from "../../catalog/provider.js";
import { type Backlog, methodNotFound, type Relay, RPC_CODE, RpcError } from "../../catalog/relay.js";
import { withMissing } from "../../json/exact.js";
import { ORIGINAL } from "../../surface/set.js";
import type { Surface } from "../../surface/surface.js";
import type { IncomingRequest } from "../peer.js";
import { isStateless, LISTEN, META, STATELESS_CODE, STATELESS_VERSION, withMeta } from "../versions.js";
import type { Exchange } from "./exchange.js";
import { Exchanges, isOurState, unknownState } from "./exchanges.js";
import { type ConnectionOptions, callerOf, Service } from "./service.js";
import { StatelessLink } from "./stateless-link.js";
import { Subscriptions } from "./subscriptions.js";

const DISCOVER = "server/discover";
const REMOVED = new Set(["initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"]);
const CACHEABLE = /^(server\/discover|(tools|prompts|resources|resources\/templates)\/list|resources\/read)$/;

/** What is wrong with the `_meta` of a request of the stateless revision. */
export function envelopeFault(params?: JsonObject): RpcError | undefined {
  const { [META.version]: requested, [META.capabilities]: capabilities } = objectAt(params, "_meta");
  if (typeof requested !== "string" || !isObject(capabilities)) {
    const message = `The request's _meta needs "${META.version}" as text, and "${META.capabilities}" as an object.`;
    return new RpcError(RPC_CODE.invalidParams, message);
  }
  if (requested === STATELESS_VERSION) return undefined;
  const message = `Unsupported protocol version. Use ${STATELESS_VERSION}, or begin an older one with initialize.`;
  return new RpcError(STATELESS_CODE.unsupportedVersion, message, { supported: [STATELESS_VERSION], requested });
}

/** What is started on the first request. */
interface Open {
  service: Service;
  link: StatelessLink;
  relay?: Relay;
  greeting: JsonObject;
  /** What is added to a result that is not yet in this revision's form. */
  stamp: JsonObject;
}

/** Serves the stateless revision: to one host on its own connection, or over HTTP to any, who all get the same tools. */
export class StatelessHosts {
  /** Whether nothing has been asked but `server/discover`, as in the process that a client starts only to ask that. */
  wasOnlyProbed = true;
  readonly #shared: Surface;
  readonly #audience: "one" | "any";
  readonly #options: ConnectionOptions;
  readonly #backlog?: Backlog;
  readonly #exchanges = new Exchanges();
  readonly #subscriptions = new Subscriptions();
  #service?: Service;
  #opening?: Promise<Open>;
  #open?: Open;
  #logging?: Promise<unknown>;

  /** Only one host has a `backlog`: among several, a slow one must not hold up the rest. */
  constructor(shared: Surface, audience: "one" | "any", options: ConnectionOptions, backlog?: Backlog) {
    this.#shared = shared;
    this.#audience = audience;
    this.#options = options;
    this.#backlog = backlog;
  }

  async answer(request: IncomingRequest): Promise<JsonObject> {
    const { method, params } = request;
    const fault = envelopeFault(params) ?? (REMOVED.has(method) ? methodNotFound() : undefined);
    if (fault) throw fault;
    const open = this.#open ?? (await this.#start(objectAt(params, "_meta")));
    if (method !== DISCOVER && this.wasOnlyProbed) await this.#announce(open);
    const result = await this.#resultOf(request, open);
    if (result.resultType !== undefined) return result;
    return withMissing(
      result,
      CACHEABLE.test(method) ? { ...open.stamp, ttlMs: 0, cacheScope: "private" } : open.stamp,
    );
  }

  hear(method: string, params?: JsonObject): void {
    this.#open?.relay?.notify(method, params);
  }

  /** What every host is shown. */
  async surface(): Promise<Surface> {
    return (await this.#start({})).service.surface;
  }

  /** Answers the open `subscriptions/listen` requests, which tells hosts that they end in good order. Gives whether there were any. */
  endSubscriptions(): boolean {
    return this.#subscriptions.endAll();
  }

  async close(): Promise<void> {
    this.#exchanges.abortAll(new CallCutOff("The connection closed before the answer was ready."));
    await this.#service?.close();
  }

  #start(meta: JsonObject): Promise<Open> {
    const open = async (): Promise<Open> => {
      const [exchanges, subscriptions] = [this.#exchanges, this.#subscriptions];
      const parts = { exchanges, subscriptions, log: this.#options.log ?? silentLogger, backlog: this.#backlog };
      const link = new StatelessLink(parts, this.#audience === "one" ? meta : undefined);
      const service = new Service(this.#shared, link.host, this.#options, () =>
        link.host.notify("notifications/tools/list_changed"),
      );
      this.#service = service;
      // After a failed start, the next request starts afresh.
      service.surface.catch(() => {
        this.#opening = this.#open = undefined;
        return service.close();
      });
      const [greeting, { relay }] = [await service.greeting(), await service.view];
      const stamp = { resultType: "complete", _meta: { [META.server]: greeting.serverInfo } };
      this.#open = { service, link, relay, greeting, stamp };
      return this.#open;
    };
    this.#opening ??= open();
    return this.#opening;
  }

  async #announce({ service }: Open): Promise<void> {
    const surface = await service.surface;
    if (this.wasOnlyProbed) this.#options.onSurface?.(surface);
    this.wasOnlyProbed = false;
  }

  #resultOf(request: IncomingRequest, open: Open): Promise<JsonObject> {
    const { method, params } = request;
    const { service, link, relay, greeting } = open;
    if (method === DISCOVER) return Promise.resolve(this.#fresh(discoveryOf(greeting)));
    if (method === "tools/list") return service.list().then((page) => this.#fresh(page));
    if (method === LISTEN) return this.#subscriptions.listen(request, objectAt(greeting, "capabilities"), relay);
    if (method !== "tools/call" && !relay) return Promise.reject(methodNotFound());

    const older = relay && !isStateless(relay.greeting) ? relay : undefined;
    const state = params?.requestState;
    if (older && state !== undefined && !isOurState(state)) return Promise.reject(unknownState());
    return this.#exchanges.run(request, (exchange) =>
      link.withOwnToken(exchange, (own) => {
        const work = (): Promise<JsonObject> => this.#work(exchange, own, open);
        return older ? this.#askOlder(exchange, older, link, work) : work();
      }),
    );
  }

  #work(exchange: Exchange, params: JsonObject | undefined, { service, link, relay }: Open): Promise<JsonObject> {
    const { id, method } = exchange.request;
    const { signal } = exchange.controller;
    exchange.sent = params;
    if (method === "tools/call" || !relay) {
      const notify = (_method: string, update?: JsonObject): void => link.report(exchange, update);
      return service.call({ params, signal, notify }, callerOf(this.#options.transport, exchange.meta[META.client]));
    }
    // An extension's stream names the request that it belongs to, which the host knows by another id.
    const tag = { [META.subscription]: id };
    const onNotification = (news: string, details: JsonObject): void => exchange.notify(news, withMeta(details, tag));
    return relay.request(method, params, { signal, onNotification, origin: params });
  }

  /** Runs `work` on a server of the older revisions, which first needs the log level and the roots. */
  async #askOlder(
    exchange: Exchange,
    relay: Relay,
    link: StatelessLink,
    work: () => Promise<JsonObject>,
  ): Promise<JsonObject> {
    if (exchange.meta[META.logLevel] !== undefined && objectAt(relay.greeting, "capabilities").logging) {
      // The server has one log level for all requests, so we ask for every message and filter them by request.
      this.#logging ??= relay.request("logging/setLevel", { level: "debug" }).catch(() => {});
      await this.#logging;
    }
    if (link.lacksRoots && exchange.mayAsk) await link.deliverRoots(exchange, relay);
    return work();
  }

  /** A set is swapped between runs, so a host must not keep what it changes. */
  #fresh(result: JsonObject): JsonObject {
    return this.#shared.set.name === ORIGINAL ? result : { ...result, ttlMs: 0 };
  }
}

function discoveryOf({ protocolVersion, serverInfo, ...rest }: JsonObject): JsonObject {
  // The older revisions' tasks are not those of today's extension.
  const { tasks: _, ...others } = objectAt(rest, "capabilities");
  const capabilities = protocolVersion === STATELESS_VERSION ? rest.capabilities : others;
  return withMeta({ ...rest, supportedVersions: [STATELESS_VERSION], capabilities }, { [META.server]: serverInfo });
}
