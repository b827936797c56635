import { isObject, type JsonObject } from "../../base/values.js";
import { closeProviders, instructionsOf } from "../../catalog/catalog.js";
import { settlesWithin } from "../../catalog/ceiling.js";
import type { Logger, Progress, ToolProvider } from "../../catalog/provider.js";
import { assertWalkable } from "../../catalog/readable.js";
import { type HostLink, type Relay, RPC_CODE, RpcError } from "../../catalog/relay.js";
import type { ToolDefinition } from "../../catalog/tool.js";
import { isWrapped } from "../../catalog/wrapped.js";
import { APP_NAME, APP_VERSION } from "../../files/locations.js";
import { exactMember, merged } from "../../json/exact.js";
import type { Caller, Surface } from "../../surface/surface.js";
import type { IncomingRequest } from "../peer.js";

/** How long a greeting waits for a wrapped server's tools, which may themselves be waiting for the host's roots. */
const EARLY_LISTING_MS = 1000;

export interface ConnectionOptions {
  /** How the spool names the transport. */
  transport: "stdio" | "http";
  log?: Logger;
  /** Turns down MCP 2026-07-28, so that a host which speaks both eras uses the older. */
  olderOnly?: boolean;
  /** Told of the surface that this host is shown, before its first call. */
  onSurface?(surface: Surface): void;
  /** Told when this host cannot be served: a wrapped server does not start, or a filter fits none of its tools. */
  onFailure?(error: unknown): void;
}

/** What one host is served. A wrapped server's tools can depend on the host, so each host has its own. */
interface HostView {
  instructions?: string;
  relay?: Relay;
  /** Whether a wrapped server is all there is, so that it may speak under its own name. */
  onlyWraps: boolean;
  /** May come after the greeting: a wrapped server may ask the host for its roots before it lists its tools. */
  surface: Promise<Surface>;
  close(): Promise<void>;
}

/** A shared provider as one host's catalog holds it. The shared catalog closes it and follows its changes. */
function borrow(provider: ToolProvider): ToolProvider {
  return {
    name: provider.name,
    scope: provider.scope,
    instructions: provider.instructions,
    listTools: () => provider.listTools(),
    callTool: (name, args, context) => provider.callTool(name, args, context),
  };
}

async function openHostView(shared: Surface, host: HostLink): Promise<HostView> {
  const wrapped = shared.catalog.providers.find(isWrapped);
  const own = await wrapped?.forHost?.(host);
  if (!own) {
    const surface = Promise.resolve(shared);
    return { instructions: shared.instructions(), onlyWraps: false, surface, close: async () => {} };
  }
  const providers = shared.catalog.providers.map((provider) => (provider === wrapped ? own : borrow(provider)));
  const surface = shared.catalog.withProviders(providers).then((catalog) => shared.over(catalog));
  const stopFollowing = shared.onToolsChanged(() => surface.then(({ catalog }) => catalog.refresh()).catch(() => {}));
  return {
    instructions: shared.set.instructions ?? instructionsOf(providers),
    relay: own.relay,
    onlyWraps: providers.length === 1,
    surface,
    close() {
      stopFollowing();
      return closeProviders(providers);
    },
  };
}

export function callerOf(transport: Caller["transport"], clientInfo: unknown): Caller {
  const { name, version } = isObject(clientInfo) ? clientInfo : ({} as JsonObject);
  const text = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
  return { transport, clientName: text(name), clientVersion: text(version) };
}

/** The list as text, to notice changes by. If it is too deeply nested to write, the error names the tool. */
function listing(surface: Surface): string {
  try {
    return JSON.stringify(surface.definitions());
  } catch (error) {
    for (const tool of surface.definitions()) assertWalkable(tool);
    throw error;
  }
}

/** Greeting, listing and calling, which are the same for hosts of both eras. It starts what `host` needs at once. */
export class Service {
  readonly view: Promise<HostView>;
  readonly surface: Promise<Surface>;
  #stopFollowing?: () => void;
  #hasListed = false;
  #isClosed = false;
  #relisting = 0;

  /** `onChange` hears of real changes to the list only, and whether a request for the list is what found one. */
  constructor(shared: Surface, host: HostLink, options: ConnectionOptions, onChange: (wasAsked: boolean) => void) {
    this.view = openHostView(shared, host);
    this.surface = this.view.then(async (view) => this.#follow(await view.surface, onChange));
    this.surface.catch((error) => this.#isClosed || options.onFailure?.(error));
  }

  /** Our name, capabilities and instructions, as in an `initialize` result. The caller settles the protocol version. */
  async greeting(): Promise<JsonObject> {
    const { relay, onlyWraps, instructions } = await this.view;
    // Hosts show a failed handshake more plainly than a failed list.
    if (relay && (await settlesWithin(EARLY_LISTING_MS, this.surface))) await this.surface;
    const serverInfo = { name: APP_NAME, version: APP_VERSION };
    if (relay && onlyWraps)
      return { ...relay.greeting, serverInfo: relay.greeting.serverInfo ?? serverInfo, instructions };
    const capabilities = { ...(relay?.greeting.capabilities as JsonObject | undefined), tools: { listChanged: true } };
    return { protocolVersion: relay?.greeting.protocolVersion, serverInfo, capabilities, instructions };
  }

  /** All on one page, with what else a wrapped server's first page said. */
  async list(): Promise<JsonObject & { tools: ToolDefinition[] }> {
    const [{ relay, onlyWraps }, surface] = [await this.view, await this.surface];
    // A wrapped server need not announce its changes, so each list request of the host's is passed on to it.
    if (this.#hasListed && relay) {
      this.#relisting++;
      await surface.catalog.refresh().finally(() => this.#relisting--);
    }
    this.#hasListed = true;
    const { nextCursor: _, ...page } =
      (onlyWraps && surface.catalog.providers.find(isWrapped)?.lastListing().pages[0]) || {};
    return { ...page, tools: surface.definitions() };
  }

  async call(
    { params = {}, signal, notify }: Pick<IncomingRequest, "params" | "signal" | "notify">,
    caller: Caller,
  ): Promise<JsonObject> {
    const { name } = params;
    const args = params.arguments ?? {};
    if (typeof name !== "string" || !isObject(args)) {
      throw new RpcError(RPC_CODE.invalidParams, 'tools/call takes a "name" as text and "arguments" as an object.');
    }
    const meta = isObject(params._meta) ? params._meta : undefined;
    const progressToken = exactMember(meta, "progressToken");
    const onProgress = (update: Progress): void =>
      notify("notifications/progress", merged(update as object, { progressToken }));
    const { result, cause } = await (await this.surface).call(name, args, {
      caller,
      signal,
      meta,
      params,
      onProgress: progressToken === undefined ? undefined : onProgress,
    });
    if (cause instanceof RpcError) throw cause;
    return result;
  }

  /** Resolves once whatever was started for the host has stopped. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.#stopFollowing?.();
    await (await this.view.catch(() => undefined))?.close();
  }

  #follow(surface: Surface, onChange: (wasAsked: boolean) => void): Surface {
    if (this.#isClosed) return surface;
    let listed = listing(surface);
    this.#stopFollowing = surface.onToolsChanged(() => {
      const before = listed;
      listed = listing(surface);
      if (listed !== before) onChange(this.#relisting > 0);
    });
    return surface;
  }
}
