import type { Transport as SdkTransport } from "@modelcontextprotocol/client";
import type { JsonObject } from "../base/values.js";
import { silentLogger } from "../catalog/provider.js";
import { methodNotFound } from "../catalog/relay.js";
import type { Surface } from "../surface/surface.js";
import type { ConnectionOptions } from "./hosts/service.js";
import { SessionHost } from "./hosts/session-host.js";
import { StatelessHosts } from "./hosts/stateless-hosts.js";
import { type IncomingRequest, Peer, type Transport } from "./peer.js";
import { isStatelessRequest } from "./versions.js";

export type { ConnectionOptions };

/** One host's connection to a surface. */
export interface Connection {
  /** Resolves when the transport has closed and whatever was started for this host has stopped. */
  readonly closed: Promise<void>;
  /** How many of the host's requests are not yet answered, its subscriptions aside. */
  openRequests(): number;
  /** Resolves once there are none. */
  idle(): Promise<void>;
  /** Leaves the surface open. */
  close(): Promise<void>;
}

/** Hands each request to the era that it is written in. */
class HostConnection implements Connection {
  readonly closed: Promise<void>;
  readonly #shared: Surface;
  readonly #options: ConnectionOptions;
  readonly #peer: Peer;
  #session?: SessionHost;
  #stateless?: StatelessHosts;

  constructor(shared: Surface, transport: Transport, options: ConnectionOptions) {
    this.#shared = shared;
    this.#options = options;
    this.#peer = new Peer(transport, {
      onRequest: (request) => this.#answer(request),
      onNotification: (method, params) =>
        (method === "notifications/initialized" ? this.#greeted({}) : (this.#session ?? this.#stateless))?.hear(
          method,
          params,
        ),
      onError: (error) => (options.log ?? silentLogger).warn(`Connection to the host: ${error.message}`),
    });
    this.closed = this.#peer.closed.then(async () => {
      await Promise.all([this.#session?.close(), this.#stateless?.close()]);
    });
  }

  openRequests(): number {
    return this.#peer.openCount;
  }

  idle(): Promise<void> {
    return this.#peer.idle();
  }

  async close(): Promise<void> {
    if (this.#stateless?.endSubscriptions()) await new Promise(setImmediate);
    await this.#peer.close();
    await this.closed;
  }

  /** A host that skips the handshake is served as one with no capabilities. */
  #greeted(hello: JsonObject): SessionHost {
    if (this.#session) return this.#session;
    // A host may probe for the stateless revision and then send `initialize`. The server that was started for the
    // probe is stopped first, so that two never run at once.
    const probed = this.#stateless?.wasOnlyProbed ? this.#stateless : undefined;
    if (probed) this.#stateless = undefined;
    this.#session = new SessionHost(this.#shared, this.#peer, hello, this.#options, probed?.close());
    return this.#session;
  }

  #answer(request: IncomingRequest): Promise<JsonObject> {
    const { method, params } = request;
    if (isStatelessRequest(params)) {
      if (this.#options.olderOnly) return Promise.reject(methodNotFound());
      this.#stateless ??= new StatelessHosts(this.#shared, "one", this.#options, () => this.#peer.backlog());
      return this.#stateless.answer(request);
    }
    if (method === "ping") return Promise.resolve({});
    if (method === "initialize") return this.#greeted(params ?? {}).handshake;
    const session = method === "tools/call" || method === "tools/list" ? this.#greeted({}) : this.#session;
    return session ? session.answer(request) : Promise.reject(methodNotFound());
  }
}

/**
 * Serves `surface`, in either era, to the one host at the other end of `transport`, which is any of the SDK's. It is
 * started here.
 */
export async function connectSurface(
  surface: Surface,
  transport: SdkTransport,
  options: ConnectionOptions,
): Promise<Connection> {
  const connection = new HostConnection(surface, transport as Transport, options);
  await transport.start();
  return connection;
}
