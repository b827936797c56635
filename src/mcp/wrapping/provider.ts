import { messageOf, Refusal } from "../../base/errors.js";
import { rememberSecretSettings } from "../../base/secrets.js";
import { isObject, type JsonObject, objectAt } from "../../base/values.js";
import { CallTimeout } from "../../catalog/ceiling.js";
import type { CallContext, ComponentHealth, Logger, Progress } from "../../catalog/provider.js";
import { type HostLink, type Relay, type RequestOptions, RpcError, SessionExpired } from "../../catalog/relay.js";
import type { ToolResult } from "../../catalog/results.js";
import type { ToolDefinition } from "../../catalog/tool.js";
import type { Listing, WrappedCallContext, WrappedProvider } from "../../catalog/wrapped.js";
import { merged } from "../../json/exact.js";
import type { Session } from "../client/session.js";
import type { ServerTarget } from "../client/target.js";
import { Supervisor } from "./supervisor.js";

/** How long a server may ignore a ping. After a mere cancellation it may still be at work that is best left to end. */
const PATIENCE_MS = { afterTimeout: 2000, afterCancellation: 20_000 };

const AFTER_LOSS = "The call may or may not have taken effect, and was not sent again. The next call reconnects.";

interface UpstreamOptions {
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

function usableTools({ pages }: Listing, log: Logger): ToolDefinition[] {
  const tools = new Map<string, ToolDefinition>();
  for (const entry of pages.flatMap((page) => page.tools)) {
    if (!isObject(entry) || typeof entry.name !== "string") log.warn("Left out a wrapped tool that has no name.");
    else if (tools.has(entry.name)) log.warn(`The wrapped server lists "${entry.name}" twice. Kept the first.`);
    else tools.set(entry.name, entry as ToolDefinition);
  }
  return [...tools.values()];
}

/** One session of the server as a provider, on behalf of one host or of none. Nothing is started yet. */
function createServer(
  options: UpstreamOptions & { onHealth(health: ComponentHealth): void },
  greeting: JsonObject,
  host?: HostLink,
): { provider: WrappedProvider; supervisor: Supervisor; isIdle(): boolean } {
  const { name = "upstream", allows, log } = options;
  const callsByToken = new Map<unknown, CallContext>();
  const listeners: (() => void)[] = [];
  let tools: ToolDefinition[] | undefined;
  let listing: Listing = { pages: [], isStateless: false };
  let openCalls = 0;

  function announceChange(): void {
    for (const listener of listeners) listener();
  }

  function notify(method: string, params?: JsonObject, more?: RequestOptions): void {
    const call = method === "notifications/progress" ? callsByToken.get(params?.progressToken) : undefined;
    if (call) call.progress(params as unknown as Progress);
    else if (method === "notifications/tools/list_changed") announceChange();
    else host?.notify(method, params, more);
  }

  const supervisor = new Supervisor({
    ...options,
    greeting,
    host: { ...host, notify },
    onRestart: announceChange,
    onStderr: (line) => log.info(`[${name}] ${line}`),
    onStrayOutput: (line) => log.warn(`${name} printed to standard output: ${line}`),
  });

  async function sendCall(session: Session, params: JsonObject, context: WrappedCallContext): Promise<ToolResult> {
    const { signal, params: origin } = context;
    // The check begins at once, so that the caller's next call waits for its outcome.
    const onCancelled = (): void => {
      if (signal.reason instanceof CallTimeout) supervisor.checkPulse(PATIENCE_MS.afterTimeout);
      // With another call open, it may ignore a ping because it is busy, and a restart would lose that call.
      else if (openCalls === 1) supervisor.checkPulse(PATIENCE_MS.afterCancellation);
    };
    try {
      return (await session.request("tools/call", params, { signal, onCancelled, origin })) as ToolResult;
    } catch (error) {
      if (session.isOpen || error instanceof SessionExpired || error instanceof RpcError) throw error;
      throw new Error(`${messageOf(error)}\n${AFTER_LOSS}`, { cause: error });
    }
  }

  const provider: WrappedProvider = {
    name,
    wrapped: true,
    async listTools() {
      // Only a request restarts a server. A restart asks for the list, so one that dies of listing would never stop.
      if (tools && !supervisor.isRunning) return tools;
      try {
        listing = await supervisor.use((session) => session.listTools());
        tools = usableTools(listing, log).filter((tool) => allows?.(tool.name) !== false);
      } catch (error) {
        if (!tools) throw error;
        if (supervisor.isRunning) log.warn(`Keeping the earlier tool list. ${messageOf(error)}`);
      }
      return tools;
    },
    async callTool(tool, args, context) {
      if (allows?.(tool) === false) throw new Refusal(`The host's config does not allow "${tool}".`);
      const { meta, params: sent, offTheClock } = context;
      const params: JsonObject = merged(sent, { name: tool, _meta: meta });
      if (!sent || Object.keys(args).length > 0) params.arguments = args;
      const token = meta?.progressToken;
      if (token !== undefined) callsByToken.set(token, context);
      openCalls++;
      try {
        return await supervisor.use((session) => sendCall(session, params, context), offTheClock);
      } finally {
        openCalls--;
        callsByToken.delete(token);
      }
    },
    onToolsChanged: (listener) => listeners.push(listener),
    lastListing: () => listing,
    lastWords: () => supervisor.lastWords(),
  };
  return { provider, supervisor, isIdle: () => openCalls === 0 };
}

function instructionsIn({ greeting }: Relay): string | undefined {
  return typeof greeting.instructions === "string" ? greeting.instructions : undefined;
}

/** Another MCP server's tools. Each host gets a session of its own, so none hears another's requests or progress. */
export async function upstreamProvider(options: UpstreamOptions): Promise<WrappedProvider> {
  const { target, awaitsHost, capabilities = {}, signal } = options;
  rememberSecretSettings("url" in target ? target.headers : target.env);
  let health: ComponentHealth = { status: "ok" };
  const onHealth = (latest: ComponentHealth): void => {
    health = latest;
  };

  const hostless = createServer({ ...options, onHealth }, { capabilities });
  const supervisors = new Set([hostless.supervisor]);
  const giveUp = (): void => void hostless.supervisor.close();
  signal?.throwIfAborted();
  signal?.addEventListener("abort", giveUp);
  const starting = awaitsHost ? Promise.resolve(undefined) : hostless.supervisor.connect();
  const started = await starting.finally(() => signal?.removeEventListener("abort", giveUp));
  const { name: ownName } = objectAt(started?.greeting, "serverInfo");
  return {
    ...hostless.provider,
    ownName: typeof ownName === "string" ? ownName : undefined,
    awaitsHost,
    instructions: started && instructionsIn(started),
    listTools: () => (awaitsHost ? [] : hostless.provider.listTools()),
    async forHost(host) {
      const { provider, supervisor } = createServer({ ...options, onHealth }, host.greeting, host);
      const close = async (): Promise<void> => {
        await supervisor.close();
        supervisors.delete(supervisor);
      };
      supervisors.add(supervisor);
      try {
        // A server that holds a lock or a port can run only once.
        if (hostless.isIdle()) await hostless.supervisor.stop();
        const relay = await supervisor.connect();
        return { ...provider, instructions: instructionsIn(relay), relay, close };
      } catch (error) {
        await close();
        throw error;
      }
    },
    health: () => health,
    close: async () => void (await Promise.all([...supervisors].map((supervisor) => supervisor.close()))),
  };
}
