import { type Logger, type Progress, silentLogger } from "../catalog/provider.js";
import { methodNotFound, RPC_CODE, RpcError } from "../catalog/relay.js";
import { isObject, type JsonObject } from "../catalog/tool.js";
import { APP_NAME, APP_VERSION } from "../files/locations.js";
import type { Caller, Correlation } from "../surface/call-event.js";
import { type HostView, openHostView } from "../surface/host-view.js";
import type { Surface } from "../surface/surface.js";
import { createHostLink, type GatedHostLink } from "./host-link.js";
import { type IncomingRequest, Peer, type Transport } from "./peer.js";
import { agreeVersion } from "./versions.js";

export interface ConnectionOptions {
  /** How the spool names the transport. */
  transport: "stdio" | "http";
  correlation?: Correlation;
  log?: Logger;
  /** Told of the surface that this host is shown, before its first call. */
  onSurface?(surface: Surface): void;
  /** Told when this host cannot be served: a wrapped server does not start, or a filter fits none of its tools. */
  onFailure?(error: unknown): void;
}

/** One host's connection to a surface. */
export interface Connection {
  /** Resolves when the transport has closed and whatever was started for this host has stopped. */
  readonly closed: Promise<void>;
  /** How many of the host's requests are not yet answered. */
  openRequests(): number;
  /** Resolves once there are none. */
  idle(): Promise<void>;
  /** Leaves the surface open. */
  close(): Promise<void>;
}

function initializeResult({ relay, onlyWraps, instructions }: HostView, protocolVersion: string): JsonObject {
  const own = { protocolVersion, serverInfo: { name: APP_NAME, version: APP_VERSION } };
  if (relay && onlyWraps) return { ...own, ...relay.greeting, instructions };
  const capabilities = { ...(relay?.greeting.capabilities as JsonObject | undefined), tools: { listChanged: true } };
  return { ...own, protocolVersion: relay?.greeting.protocolVersion ?? protocolVersion, capabilities, instructions };
}

function callerOf(transport: Caller["transport"], { clientInfo }: JsonObject): Caller {
  const { name, version } = isObject(clientInfo) ? clientInfo : ({} as JsonObject);
  const text = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
  return { transport, clientName: text(name), clientVersion: text(version) };
}

class HostConnection implements Connection {
  readonly closed: Promise<void>;
  readonly #shared: Surface;
  readonly #options: ConnectionOptions;
  readonly #peer: Peer;
  #caller: Caller;
  #link?: GatedHostLink;
  #view?: Promise<HostView>;
  #surface?: Promise<Surface>;
  #stopFollowing?: () => void;
  /** The list as the host last knew it, so that it hears of real changes only. */
  #listed = "";
  #hasListed = false;
  #relisting = 0;

  constructor(shared: Surface, transport: Transport, options: ConnectionOptions) {
    this.#shared = shared;
    this.#options = options;
    this.#caller = { transport: options.transport };
    this.#peer = new Peer(transport, {
      onRequest: (request) => this.#answer(request),
      onNotification: (method, params) => this.#hear(method, params),
      onError: (error) => (options.log ?? silentLogger).warn(`Connection to the host: ${error.message}`),
    });
    this.closed = this.#peer.closed.then(async () => {
      this.#stopFollowing?.();
      await (await this.#view?.catch(() => undefined))?.close();
    });
  }

  openRequests(): number {
    return this.#peer.openRequests().length;
  }

  idle(): Promise<void> {
    return this.#peer.idle();
  }

  async close(): Promise<void> {
    await this.#peer.close();
    await this.closed;
  }

  #greet(params: JsonObject): Promise<HostView> {
    if (this.#view) return this.#view;
    this.#caller = callerOf(this.#options.transport, params);
    const protocolVersion = agreeVersion(params.protocolVersion);
    this.#link = createHostLink(this.#peer, { ...params, protocolVersion });
    this.#view = openHostView(this.#shared, this.#link);
    this.#view.catch((error) => this.#fail(error));
    return this.#view;
  }

  #fail(error: unknown): void {
    if (this.#peer.isOpen) this.#options.onFailure?.(error);
  }

  /** A host that skips the handshake is served as one with no capabilities. */
  #readyView(): Promise<HostView> {
    return this.#greet({}).then((view) => {
      this.#link?.release();
      return view;
    });
  }

  #readySurface(): Promise<Surface> {
    this.#surface ??= this.#readyView()
      .then(async (view) => {
        const surface = await view.surface();
        if (this.#peer.isOpen) this.#stopFollowing = surface.onToolsChanged(() => this.#announceChange(surface));
        this.#listed = JSON.stringify(surface.definitions());
        this.#options.onSurface?.(surface);
        return surface;
      })
      .catch((error) => {
        this.#fail(error);
        throw error;
      });
    return this.#surface;
  }

  #announceChange(surface: Surface): void {
    const listed = JSON.stringify(surface.definitions());
    if (listed !== this.#listed && this.#relisting === 0) this.#peer.notify("notifications/tools/list_changed");
    this.#listed = listed;
  }

  #hear(method: string, params?: JsonObject): void {
    // A failure has been reported already, and is the answer to the host's next request.
    if (method === "notifications/initialized") this.#readySurface().catch(() => {});
    else this.#view?.then((view) => view.relay?.notify(method, params)).catch(() => {});
  }

  async #answer(request: IncomingRequest): Promise<JsonObject> {
    const { method, params, signal } = request;
    if (method === "tools/call") return this.#call(request);
    if (method === "tools/list") return this.#list();
    if (method === "ping") return {};
    if (method === "initialize") {
      return initializeResult(await this.#greet(params ?? {}), agreeVersion(params?.protocolVersion));
    }
    // Some hosts probe for a newer revision before the handshake, which must not start it.
    const relay = this.#view && (await this.#readyView()).relay;
    if (!relay) throw methodNotFound();
    return relay.request(method, params, { signal });
  }

  async #list(): Promise<JsonObject> {
    const surface = await this.#readySurface();
    // A wrapped server need not announce its changes, so it is asked as often as we are.
    if (this.#hasListed && (await this.#view)?.relay) {
      this.#relisting++;
      await surface.catalog.refresh().finally(() => this.#relisting--);
    }
    this.#hasListed = true;
    return { tools: surface.definitions() };
  }

  async #call({ id, params = {}, signal }: IncomingRequest): Promise<JsonObject> {
    const { name } = params;
    const args = params.arguments ?? {};
    if (typeof name !== "string" || !isObject(args)) {
      throw new RpcError(RPC_CODE.invalidParams, 'tools/call takes a "name" as text and "arguments" as an object.');
    }
    const meta = isObject(params._meta) ? params._meta : undefined;
    const progressToken = meta?.progressToken;
    const onProgress = (update: Progress): void =>
      void this.#peer.notify("notifications/progress", { ...update, progressToken }, { relatedRequestId: id });
    const { result, cause } = await (await this.#readySurface()).call(name, args, {
      caller: this.#caller,
      correlation: this.#options.correlation,
      signal,
      meta,
      params,
      onProgress: progressToken === undefined ? undefined : onProgress,
    });
    if (cause instanceof RpcError) throw cause;
    return result;
  }
}

/** Serves `surface` to the one host at the other end of `transport`, which is any of the SDK's. It is started here. */
export async function connectSurface(
  surface: Surface,
  transport: Transport,
  options: ConnectionOptions,
): Promise<Connection> {
  const connection = new HostConnection(surface, transport, options);
  await transport.start();
  return connection;
}
