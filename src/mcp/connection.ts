import type { Transport as SdkTransport } from "@modelcontextprotocol/client";
import type { JsonObject } from "../base/values.js";
import { methodNotFound } from "../catalog/relay.js";
import type { Surface } from "../surface/surface.js";
import type { ConnectionOptions } from "./hosts/service.js";
import { SessionHost } from "./hosts/session-host.js";
import { StatelessHosts } from "./hosts/stateless-hosts.js";
import { Peer, type Transport } from "./peer.js";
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

/**
 * Serves `surface`, in either era, to the one host at the other end of `transport`, which is any of the SDK's. It is
 * started here.
 */
export async function connectSurface(
  surface: Surface,
  transport: SdkTransport,
  options: ConnectionOptions,
): Promise<Connection> {
  let session: SessionHost | undefined;
  let stateless: StatelessHosts | undefined;

  /** A host that skips the handshake is served as one with no capabilities. */
  function greeted(hello: JsonObject = {}): SessionHost {
    if (session) return session;
    // A host may probe for the stateless revision and then send `initialize`. The server that was started for the
    // probe is stopped first, so that two never run at once.
    const probed = stateless?.wasOnlyProbed ? stateless : undefined;
    if (probed) stateless = undefined;
    session = new SessionHost(surface, peer, hello, options, probed?.close());
    return session;
  }

  const peer: Peer = new Peer(transport as Transport, {
    // Each request goes to the era that it is written in.
    onRequest(request) {
      const { method, params } = request;
      if (isStatelessRequest(params)) {
        if (options.olderOnly) return Promise.reject(methodNotFound());
        stateless ??= new StatelessHosts(surface, "one", options, () => peer.backlog());
        return stateless.answer(request);
      }
      if (method === "ping") return Promise.resolve({});
      if (method === "initialize") return greeted(params).handshake;
      if (method === "tools/call" || method === "tools/list") return greeted().answer(request);
      return session ? session.answer(request) : Promise.reject(methodNotFound());
    },
    onNotification(method, params) {
      const host = method === "notifications/initialized" ? greeted() : (session ?? stateless);
      host?.hear(method, params);
    },
    onError: (error) => options.log?.warn(`Connection to the host: ${error.message}`),
  });
  const closed = peer.closed.then(async () => {
    await Promise.all([session?.close(), stateless?.close()]);
  });
  await transport.start();
  return {
    closed,
    openRequests: () => peer.openCount,
    idle: () => peer.idle(),
    async close() {
      if (stateless?.endSubscriptions()) await new Promise(setImmediate);
      await peer.close();
      await closed;
    },
  };
}
