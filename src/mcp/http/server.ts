import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { codeOf, messageOf, UserError } from "../../base/errors.js";
import { type Logger, silentLogger } from "../../catalog/provider.js";
import { isWrapped } from "../../catalog/wrapped.js";
import type { Surface } from "../../surface/surface.js";
import { type ConnectionOptions, connectSurface } from "../connection.js";
import { StatelessHosts } from "../hosts/stateless-hosts.js";
import { createGuard, type Guard, type GuardOptions } from "./guard.js";
import { legacySseRoutes } from "./legacy-sse.js";
import { defaultLimits, type HttpLimits } from "./limits.js";
import { Sessions } from "./sessions.js";
import { StatelessEndpoint } from "./stateless.js";
import { type Components, statusRoutes } from "./status.js";
import { MCP_PATH, streamableRoutes } from "./streamable.js";
import { HttpError, type Routes, sendError } from "./wire.js";

const DEFAULT_PORT = 5000;
const DEFAULT_HOST = "127.0.0.1";
const SHUTDOWN_GRACE_MS = 2000;
/** Longer than a load balancer's usual minute, so that it never sends on a socket that we are closing. */
const KEEP_ALIVE_MS = 65_000;

export interface HttpOptions extends GuardOptions, Pick<ConnectionOptions, "olderOnly"> {
  surface: Surface;
  /** By default 127.0.0.1. */
  host?: string;
  /** By default 5000; 0 takes any free port. */
  port?: number;
  components?: Components;
  limits?: Partial<HttpLimits>;
  log?: Logger;
}

export interface HttpServer {
  /** Of the Streamable HTTP endpoint, as in `http://127.0.0.1:5000/mcp`. */
  readonly url: string;
  /** Gives calls under way two seconds, then ends every session. Leaves the surface open. */
  close(): Promise<void>;
}

const LISTEN_REMEDIES: Record<string, string> = {
  EADDRINUSE: "the port is in use. Choose another with --port, or --port 0 for any free one.",
  EACCES: "permission denied. Choose a --port above 1023.",
  EADDRNOTAVAIL: "this machine has no such address. Check --host.",
};

async function addressOf(host: string): Promise<string> {
  try {
    return (await lookup(host.replace(/^\[(.*)\]$/, "$1"))).address;
  } catch (cause) {
    throw new UserError(`"${host}" has no address. Give --host an address of this machine, without a port.`, { cause });
  }
}

async function listen(server: Server, address: string, port: number): Promise<string> {
  if (!Number.isInteger(port) || port < 0 || port > 65_535)
    throw new UserError("--port takes a number from 0 to 65535.");
  try {
    await once(server.listen(port, address), "listening");
  } catch (cause) {
    const remedy = LISTEN_REMEDIES[codeOf(cause) ?? ""] ?? messageOf(cause);
    throw new UserError(`Cannot listen on ${address} port ${port}: ${remedy}`, { cause });
  }
  const name = address === "0.0.0.0" || address === "::" ? DEFAULT_HOST : address;
  return `http://${name.includes(":") ? `[${name}]` : name}:${(server.address() as AddressInfo).port}${MCP_PATH}`;
}

function createListener(
  routes: Routes,
  guard: Guard,
  log: Logger,
): (...args: [IncomingMessage, ServerResponse]) => void {
  return async (request, response) => {
    try {
      if (!guard(request, response)) return;
      const path = (request.url ?? "").replace(/\/?(\?.*)?$/, "");
      const methods = Object.hasOwn(routes, path) ? routes[path] : undefined;
      if (!methods) throw new HttpError(404, `Nothing is here. Paths: ${Object.keys(routes).join(", ")}.`);
      const route = methods[request.method ?? ""];
      if (route) return await route(request, response);
      const allow = Object.keys(methods).join(", ");
      throw new HttpError(405, `${path} takes ${allow}.`, { headers: { allow } });
    } catch (error) {
      if (!(error instanceof HttpError)) log.error(`An HTTP request failed: ${messageOf(error)}`);
      if (response.headersSent) response.destroy();
      else sendError(response, error instanceof HttpError ? error : new HttpError(500, "Internal error. See the log."));
    }
  };
}

/** Serves a surface over Streamable HTTP of both eras and legacy SSE, with its health and its snapshot. */
export async function serveHttp(options: HttpOptions): Promise<HttpServer> {
  const { surface, olderOnly, log = silentLogger } = options;
  const wrapping = surface.catalog.providers.some(isWrapped);
  const limits = { ...defaultLimits({ wrapping }), ...options.limits };
  const address = await addressOf(options.host || DEFAULT_HOST);
  const guard = createGuard(address, options);

  const onFailure = (error: unknown): void => log.error(messageOf(error));
  const serving = { transport: "http", log, onFailure, olderOnly } as const;
  const sessions = new Sessions((each) => connectSurface(surface, each, serving), limits);
  const stateless = olderOnly ? undefined : new StatelessEndpoint(new StatelessHosts(surface, "any", serving), limits);
  const routes = {
    ...streamableRoutes(sessions, stateless, limits),
    ...legacySseRoutes(sessions, limits),
    ...statusRoutes(surface, () => ({ ...options.components?.(), http: sessions.health() })),
  };
  const server = createServer(
    {
      requestTimeout: limits.requestMs,
      connectionsCheckingInterval: Math.ceil(limits.requestMs / 6),
      keepAliveTimeout: KEEP_ALIVE_MS,
    },
    createListener(routes, guard, log),
  );
  server.maxConnections = limits.connections;
  server.timeout = limits.idleMs;
  server.on("drop", () => sessions.noteRefusal());
  const url = await listen(server, address, options.port ?? DEFAULT_PORT);
  server.on("error", onFailure);

  return {
    url,
    async close() {
      const stopped = new Promise((done) => server.close(done));
      await Promise.all([sessions.close(SHUTDOWN_GRACE_MS), stateless?.close(SHUTDOWN_GRACE_MS)]);
      // One turn for the last answers to leave.
      await new Promise(setImmediate);
      server.closeAllConnections();
      await stopped;
    },
  };
}
