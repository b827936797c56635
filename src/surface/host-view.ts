import { closeProviders, instructionsOf } from "../catalog/catalog.js";
import type { ToolProvider } from "../catalog/provider.js";
import type { HostLink, Relay } from "../catalog/relay.js";
import { isWrapped } from "../catalog/wrapped.js";
import type { Surface } from "./surface.js";

/** What one host is served. A wrapped server's tools can depend on the host, so each host has its own. */
export interface HostView {
  instructions?: string;
  relay?: Relay;
  /** Whether a wrapped server is all there is, so that it may speak under its own name. */
  onlyWraps: boolean;
  /** Lists the tools on first use, not sooner: a wrapped server may first want to ask the host for its roots. */
  surface(): Promise<Surface>;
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

export async function openHostView(shared: Surface, host: HostLink): Promise<HostView> {
  const wrapped = shared.catalog.providers.find(isWrapped);
  const own = await wrapped?.forHost?.(host);
  if (!own) {
    const surface = Promise.resolve(shared);
    return { instructions: shared.instructions(), onlyWraps: false, surface: () => surface, close: async () => {} };
  }
  const providers = shared.catalog.providers.map((provider) => (provider === wrapped ? own : borrow(provider)));
  let opened: Promise<Surface> | undefined;
  const stopFollowing = shared.onToolsChanged(
    () => void opened?.then(({ catalog }) => catalog.refresh()).catch(() => {}),
  );
  return {
    instructions: shared.set.instructions ?? instructionsOf(providers),
    relay: own.relay,
    onlyWraps: providers.length === 1,
    surface() {
      opened ??= shared.catalog.withProviders(providers).then((catalog) => shared.over(catalog));
      return opened;
    },
    close() {
      stopFollowing();
      return closeProviders(providers);
    },
  };
}
