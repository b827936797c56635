// What the serving core knows of another MCP server, beyond what it knows of any provider.
import type { JsonObject } from "../base/values.js";
import type { CallContext, ToolProvider } from "./provider.js";
import type { HostLink, Relay } from "./relay.js";
import type { ToolResult } from "./results.js";

export interface WrappedCallContext extends CallContext {
  /** The request's `params` as a host sent them. */
  params?: JsonObject;
  /** Keeps a wait that is no part of the call, such as a restart, from counting towards the ceiling. */
  offTheClock?<T>(wait: Promise<T>): Promise<T>;
}

/** A server's `tools/list` results as it sent them, and whether it did so under MCP 2026-07-28. */
export type Listing = { pages: JsonObject[]; isStateless: boolean };

/** It validates its own arguments, and has no ceiling unless one is asked for. */
export interface WrappedProvider extends ToolProvider {
  readonly wrapped: true;
  /** What the server calls itself, if it was started with no host. */
  readonly ownName?: string;
  /** True while the tools cannot be listed until a host connects. Filters are then judged on that host's list. */
  readonly awaitsHost?: boolean;
  /** Where a host's other requests and notifications go. Only what `forHost` gives has one. */
  readonly relay?: Relay;
  /** Gives a provider that serves this host alone, and is closed when the host leaves. */
  forHost?(host: HostLink): Promise<WrappedProvider>;
  /** What its tools were last read from. */
  lastListing(): Listing;
  /** The end of what it printed, for the message of a call that timed out. */
  lastWords(): string;
  callTool(name: string, args: JsonObject, context: WrappedCallContext): Promise<ToolResult>;
}

export function isWrapped(provider: ToolProvider): provider is WrappedProvider {
  return "wrapped" in provider;
}
