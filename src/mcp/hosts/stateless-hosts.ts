import { isObject, type JsonObject, objectAt } from "../../base/values.js";
import { CallCutOff } from "../../catalog/ceiling.js";
import { type Backlog, methodNotFound, type Relay, RPC_CODE, RpcError } from "../../catalog/relay.js";
import { withMissing } from "../../json/exact.js";
import { ORIGINAL } from "../../surface/set.js";
import type { Surface } from "../../surface/surface.js";
import type { IncomingRequest } from "../peer.js";
import { isStateless, LISTEN, META, STATELESS_CODE, STATELESS_VERSION, withMeta } from "../versions.js";
import { type Exchange, Exchanges, isOurState, unknownState } from "./exchanges.js";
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
}

/** Serves the stateless revision: to one host on its own connection, or over HTTP to any, who all get the same tools. */
export class StatelessHosts {
  /** Whether nothing has been asked but `server/discover`, as in the process that a client starts only to ask that. */
  wasOnlyProbed = true;
  readonly #exchanges = new Exchanges();
  readonly #subscriptions = new Subscriptions();
  #service?: Service;
  #opening?: Promise<Open>;
  #relay?: Relay;

  /** Only one host has a `backlog`: among several, a slow one must not hold up the rest. */
  constructor(
    private readonly shared: Surface,
    private readonly audience: "one" | "any",
    private readonly options: ConnectionOptions,
    private readonly backlog?: Backlog,
  ) {}

  async answer(request: IncomingRequest): Promise<JsonObject> {
    const { method, params } = request;
    const fault = envelopeFault(params) ?? (REMOVED.has(method) ? methodNotFound() : undefined);
    if (fault) throw fault;
    const open = await this.#start(objectAt(params, "_meta"));
    if (method !== DISCOVER && this.wasOnlyProbed) {
      const surface = await open.service.surface;
      // Another request may have got here first.
      if (this.wasOnlyProbed) this.options.onSurface?.(surface);
      this.wasOnlyProbed = false;
    }
    const result = await this.#resultOf(request, open);
    if (result.resultType !== undefined) return result;
    const stamp = { resultType: "complete", _meta: { [META.server]: open.greeting.serverInfo } };
    return withMissing(result, CACHEABLE.test(method) ? { ...stamp, ttlMs: 0, cacheScope: "private" } : stamp);
  }

  hear(method: string, params?: JsonObject): void {
    this.#relay?.notify(method, params);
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
    this.#opening ??= this.#open(meta);
    return this.#opening;
  }

  async #open(meta: JsonObject): Promise<Open> {
    const loneHost = this.audience === "one" ? { meta, backlog: this.backlog } : undefined;
    const link = new StatelessLink(this.#exchanges, this.#subscriptions, this.options.log, loneHost);
    const onChange = (): void => link.host.notify("notifications/tools/list_changed");
    const service = new Service(this.shared, link.host, this.options, onChange);
    this.#service = service;
    // After a failed start, the next request starts afresh.
    service.surface.catch(() => {
      this.#opening = this.#relay = undefined;
      return service.close();
    });
    const greeting = await service.greeting();
    this.#relay = (await service.view).relay;
    return { service, link, relay: this.#relay, greeting };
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
      link.withOwnToken(exchange, async (sent) => {
        if (older) await link.prepareOlder(exchange, older);
        return this.#work(exchange, sent, open);
      }),
    );
  }

  #work(exchange: Exchange, params: JsonObject | undefined, { service, link, relay }: Open): Promise<JsonObject> {
    const { id, method } = exchange.request;
    const { signal } = exchange.controller;
    exchange.sent = params;
    if (method === "tools/call" || !relay) {
      const notify = (_method: string, update?: JsonObject): void => link.report(exchange, update);
      return service.call({ params, signal, notify }, callerOf(this.options.transport, exchange.meta[META.client]));
    }
    // An extension's stream names the request that it belongs to, which the host knows by another id.
    const tag = { [META.subscription]: id };
    const onNotification = (news: string, details: JsonObject): void => exchange.notify(news, withMeta(details, tag));
    return relay.request(method, params, { signal, onNotification, origin: params });
  }

  /** A set is swapped between runs, so a host must not keep what it changes. */
  #fresh(result: JsonObject): JsonObject {
    return this.shared.set.name === ORIGINAL ? result : { ...result, ttlMs: 0 };
  }
}

function discoveryOf({ protocolVersion, serverInfo, ...rest }: JsonObject): JsonObject {
  // The older revisions' tasks are not those of today's extension.
  const { tasks: _, ...others } = objectAt(rest, "capabilities");
  const capabilities = protocolVersion === STATELESS_VERSION ? rest.capabilities : others;
  return withMeta({ ...rest, supportedVersions: [STATELESS_VERSION], capabilities }, { [META.server]: serverInfo });
}
