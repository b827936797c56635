import { rememberSecretSettings } from "../../base/secrets.js";
import type { JsonObject } from "../../base/values.js";
import type { ComponentHealth, Logger } from "../../catalog/provider.js";
import type { Channel } from "../../catalog/relay.js";
import type { WrappedProvider } from "../../catalog/wrapped.js";
import type { ServerTarget } from "../client/target.js";
import { WrappedServer } from "./wrapped-server.js";

export interface UpstreamOptions {
  target: ServerTarget;
  /** The server's name in a host's config. */
  name?: string;
  /** Which of its tools that config allows. By default all. */
  allows?(tool: string): boolean;
  /** What the server is told that its host can do, when there is no host. By default nothing. */
  capabilities?: JsonObject;
  /** Starts nothing until a host connects, so that the server runs once and with that host's capabilities. */
  awaitsHost?: boolean;
  startTimeoutMs?: number;
  log: Logger;
  /** Gives up the first start. */
  signal?: AbortSignal;
}

/** Another MCP server's tools. Each host gets a session of its own, so none hears another's requests or progress. */
export async function upstreamProvider(options: UpstreamOptions): Promise<WrappedProvider> {
  const { target, name, allows, log, startTimeoutMs, awaitsHost, capabilities = {}, signal } = options;
  const providerName = name ?? "upstream";
  rememberSecretSettings("url" in target ? target.headers : target.env);
  const servers = new Set<WrappedServer>();
  let health: ComponentHealth = { status: "ok" };

  const create = (greeting: JsonObject, host?: Channel): WrappedServer => {
    const server: WrappedServer = new WrappedServer({
      ...{ providerName, name, allows, target, log, startTimeoutMs, host, greeting },
      onStderr: (line) => log.info(`[${providerName}] ${line}`),
      onStrayOutput: (line) => log.warn(`${providerName} printed to standard output: ${line}`),
      onHealth(latest) {
        health = latest;
      },
      onClose: () => servers.delete(server),
    });
    servers.add(server);
    return server;
  };

  const hostless = create({ capabilities });
  const giveUp = (): void => void hostless.close();
  signal?.throwIfAborted();
  signal?.addEventListener("abort", giveUp);
  try {
    if (!awaitsHost) await hostless.start();
  } finally {
    signal?.removeEventListener("abort", giveUp);
  }
  return {
    name: providerName,
    wrapped: true,
    awaitsHost,
    instructions: hostless.instructions,
    listTools: () => (awaitsHost ? [] : hostless.listTools()),
    lastListing: () => hostless.lastListing(),
    callTool: (tool, args, context) => hostless.callTool(tool, args, context),
    onToolsChanged: (listener) => hostless.onToolsChanged(listener),
    lastWords: () => hostless.lastWords(),
    async forHost(host) {
      const server = create(host.greeting, host);
      try {
        // A server that holds a lock or a port can run only once.
        await hostless.restIfIdle();
        server.relay = await server.start();
      } catch (error) {
        await server.close();
        throw error;
      }
      return server;
    },
    health: () => health,
    close: async () => void (await Promise.all([...servers].map((server) => server.close()))),
  };
}
