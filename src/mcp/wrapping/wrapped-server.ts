import { messageOf, Refusal } from "../../base/errors.js";
import { isObject, type JsonObject } from "../../base/values.js";
import { CallTimeout } from "../../catalog/ceiling.js";
import type { CallContext, Logger, Progress } from "../../catalog/provider.js";
import { type Channel, type Relay, type RequestOptions, RpcError, SessionExpired } from "../../catalog/relay.js";
import type { ToolResult } from "../../catalog/results.js";
import type { ToolDefinition } from "../../catalog/tool.js";
import type { WrappedCallContext, WrappedProvider } from "../../catalog/wrapped.js";
import { merged } from "../../json/exact.js";
import type { Session } from "../client/session.js";
import { Supervisor, type SupervisorOptions } from "./supervisor.js";

/** How long a server may ignore a ping. After a mere cancellation it may still be at work that is best left to end. */
const PATIENCE_MS = { afterTimeout: 2000, afterCancellation: 20_000 };

const AFTER_LOSS = "The call may or may not have taken effect, and was not sent again. The next call reconnects.";

export interface WrappedServerOptions extends Omit<SupervisorOptions, "onRestart" | "host" | "onToolPages"> {
  providerName: string;
  allows?(tool: string): boolean;
  host?: Channel;
  onClose?(): void;
}

function usableTools(entries: unknown[], log: Logger): ToolDefinition[] {
  const tools = new Map<string, ToolDefinition>();
  for (const entry of entries) {
    if (!isObject(entry) || typeof entry.name !== "string") log.warn("Left out a wrapped tool that has no name.");
    else if (tools.has(entry.name)) log.warn(`The wrapped server lists "${entry.name}" twice. Kept the first.`);
    else tools.set(entry.name, entry as ToolDefinition);
  }
  return [...tools.values()];
}

/** One session of another MCP server as a provider, on behalf of one host or of none. */
export class WrappedServer implements WrappedProvider {
  readonly name: string;
  readonly wrapped = true;
  instructions?: string;
  relay?: Relay;
  readonly #options: WrappedServerOptions;
  readonly #supervisor: Supervisor;
  readonly #callsByToken = new Map<unknown, CallContext>();
  readonly #listeners: (() => void)[] = [];
  #tools?: ToolDefinition[];
  #listing: ReturnType<WrappedProvider["lastListing"]> = { pages: [], isStateless: false };
  #openCalls = 0;

  constructor(options: WrappedServerOptions) {
    this.name = options.providerName;
    this.#options = options;
    this.#supervisor = new Supervisor({
      ...options,
      host: { ...options.host, notify: (method, params, more) => this.#hear(method, params, more) },
      onRestart: () => this.#announceChange(),
      onToolPages: (pages, isStateless) => {
        this.#listing = { pages, isStateless };
      },
    });
  }

  /** Shakes hands. The relay that it gives carries whatever a host sends that is not about tools. */
  async start(): Promise<Relay> {
    const { greeting } = await this.#supervisor.session();
    if (typeof greeting.instructions === "string") this.instructions = greeting.instructions;
    const supervisor = this.#supervisor;
    return {
      // After a restart it may be of the other era.
      get greeting() {
        return supervisor.ready?.greeting ?? greeting;
      },
      async request(method, params, options) {
        const result = await supervisor.use((session) => session.request(method, params, options));
        supervisor.remember(method, params);
        return result;
      },
      notify: (method, params) => supervisor.ready?.notify(method, params),
    };
  }

  async listTools(): Promise<ToolDefinition[]> {
    const { log, allows } = this.#options;
    // Only a request restarts a server. A restart asks for the list, so one that dies of listing would never stop.
    if (this.#tools && !this.#supervisor.isRunning) return this.#tools;
    try {
      const listed = usableTools(await this.#supervisor.use((session) => session.listTools()), log);
      this.#tools = allows ? listed.filter(({ name }) => allows(name)) : listed;
    } catch (error) {
      if (!this.#tools) throw error;
      if (this.#supervisor.isRunning) log.warn(`Keeping the earlier tool list. ${messageOf(error)}`);
    }
    return this.#tools;
  }

  lastListing(): ReturnType<WrappedProvider["lastListing"]> {
    return this.#listing;
  }

  async callTool(name: string, args: JsonObject, context: WrappedCallContext): Promise<ToolResult> {
    if (this.#options.allows?.(name) === false) throw new Refusal(`The host's config does not allow "${name}".`);
    const { meta, params: sent, offTheClock } = context;
    const params: JsonObject = merged(sent, { name, _meta: meta });
    if (!sent || Object.keys(args).length > 0) params.arguments = args;
    const token = meta?.progressToken;
    if (token !== undefined) this.#callsByToken.set(token, context);
    this.#openCalls++;
    try {
      return (await this.#supervisor.use((session) => this.#call(session, params, context), offTheClock)) as ToolResult;
    } finally {
      this.#openCalls--;
      this.#callsByToken.delete(token);
    }
  }

  onToolsChanged(listener: () => void): void {
    this.#listeners.push(listener);
  }

  lastWords(): string {
    return this.#supervisor.lastWords();
  }

  /** Stops the server until it is next needed. */
  async restIfIdle(): Promise<void> {
    if (this.#openCalls === 0) await this.#supervisor.stop();
  }

  async close(): Promise<void> {
    await this.#supervisor.close();
    this.#options.onClose?.();
  }

  async #call(
    session: Session,
    params: JsonObject,
    { signal, params: origin }: WrappedCallContext,
  ): Promise<JsonObject> {
    // The check begins at once, so that the caller's next call waits for its outcome.
    const onCancelled = (): void => {
      if (signal.reason instanceof CallTimeout) this.#supervisor.checkPulse(PATIENCE_MS.afterTimeout);
      // It may be deaf because it is busy with another call, which must not be lost for this one's sake.
      else if (this.#openCalls === 1) this.#supervisor.checkPulse(PATIENCE_MS.afterCancellation);
    };
    try {
      return await session.request("tools/call", params, { signal, onCancelled, origin });
    } catch (error) {
      if (session.isOpen || error instanceof SessionExpired || error instanceof RpcError) throw error;
      throw new Error(`${messageOf(error)}\n${AFTER_LOSS}`, { cause: error });
    }
  }

  #hear(method: string, params?: JsonObject, options?: RequestOptions): void {
    const call = method === "notifications/progress" ? this.#callsByToken.get(params?.progressToken) : undefined;
    if (call) call.progress(params as unknown as Progress);
    else if (method === "notifications/tools/list_changed") this.#announceChange();
    else this.#options.host?.notify(method, params, options);
  }

  #announceChange(): void {
    for (const listener of this.#listeners) listener();
  }
}
