import { messageOf, UserError } from "../base/errors.js";
import type { JsonObject } from "../base/values.js";
import { type CallOptions, type CallReport, type CatalogEntry, dispatch, unknownToolReport } from "./dispatch.js";
import { type ComponentHealth, type Logger, silentLogger, type ToolProvider } from "./provider.js";
import type { ToolDefinition } from "./tool.js";
import { isWrapped } from "./wrapped.js";

export interface CatalogOptions {
  /** The ceiling on a call, renewed by progress. By default 2 minutes, and none for a wrapped server. */
  callTimeoutMs?: number;
  log?: Logger;
  /** Gives up waiting for a wrapped server to start. */
  signal?: AbortSignal;
}

/** Every provider's tools behind one dispatch point. */
export interface Catalog {
  readonly providers: readonly ToolProvider[];
  tools(): ToolDefinition[];
  instructions(): string | undefined;
  /** Rejects only when the caller cancels; every other ending is in the report. */
  call(name: string, args: JsonObject, options?: CallOptions): Promise<CallReport>;
  /** Lists every provider's tools again. */
  refresh(): Promise<void>;
  /** A catalog of `providers` under this one's options. */
  withProviders(providers: ToolProvider[]): Promise<Catalog>;
  /** Returns a function that removes the listener. */
  onToolsChanged(listener: () => void): () => void;
  health(): Record<string, ComponentHealth>;
  close(): Promise<void>;
}

async function listEntries(providers: readonly ToolProvider[]): Promise<Map<string, CatalogEntry>> {
  const entries = new Map<string, CatalogEntry>();
  const lists = await Promise.all(providers.map(async (provider) => ({ provider, tools: await provider.listTools() })));
  for (const { provider, tools } of lists) {
    for (const tool of tools) {
      const first = entries.get(tool.name);
      if (first) {
        throw new UserError(
          `The tool "${tool.name}" comes from both "${first.provider.name}" and "${provider.name}". ` +
            "Rename one of them, or leave one provider out.",
        );
      }
      entries.set(tool.name, { tool, provider });
    }
  }
  return entries;
}

/** A wrapped server may answer to a name that it does not list, and has its own words for one that it does not know. */
function unlistedEntry(name: string, providers: readonly ToolProvider[]): CatalogEntry | undefined {
  const provider = providers.find((each) => isWrapped(each) && each.relay);
  return provider && { provider, tool: { name, inputSchema: {} } };
}

export function instructionsOf(providers: readonly ToolProvider[]): string | undefined {
  return providers.flatMap((provider) => provider.instructions || []).join("\n\n") || undefined;
}

export async function closeProviders(providers: readonly ToolProvider[]): Promise<void> {
  await Promise.allSettled(providers.map(async (provider) => provider.close?.()));
}

/** The catalog owns its providers: it closes them when it is closed, or when it cannot open. */
export async function openCatalog(providers: ToolProvider[], options: CatalogOptions = {}): Promise<Catalog> {
  const { callTimeoutMs, log = silentLogger } = options;
  const listeners = new Set<() => void>();
  let entries = new Map<string, CatalogEntry>();
  let listing: Promise<unknown> = Promise.resolve();

  // One listing at a time, so that a slow older answer cannot replace a newer one.
  const refresh = (): Promise<void> => {
    const done = listing.then(async () => {
      entries = await listEntries(providers);
      for (const listener of listeners) listener();
    });
    listing = done.catch(() => {});
    return done;
  };

  for (const provider of providers) {
    provider.onToolsChanged?.(() => {
      refresh().catch((error) => log.warn(`Keeping the earlier tool list: ${messageOf(error)}`));
    });
  }
  try {
    await refresh();
  } catch (error) {
    await closeProviders(providers);
    throw error;
  }

  return {
    providers,
    tools: () => [...entries.values()].map((entry) => entry.tool),
    instructions: () => instructionsOf(providers),
    async call(name, args, callOptions = {}) {
      const entry = entries.get(name) ?? unlistedEntry(name, providers);
      return entry ? dispatch(entry, args, callOptions, callTimeoutMs) : unknownToolReport(name, [...entries.keys()]);
    },
    refresh,
    withProviders: (others) => openCatalog(others, options),
    onToolsChanged(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    health: () => Object.fromEntries(providers.map((each) => [each.name, each.health?.() ?? { status: "ok" }])),
    close: () => closeProviders(providers),
  };
}
