import type { ProviderHost, ToolProvider } from "../catalog/provider.js";

/** Another MCP server's tools. */
export interface UpstreamChoice {
  /** A command with its arguments, or a URL. */
  server?: string[] | string;
  /** Added to our own environment, for a command. */
  env?: Record<string, string>;
  cwd?: string;
  /** Sent with each request, for a URL. `${VAR}` in a value is read from the environment. */
  headers?: Record<string, string>;
  /** A host's `.mcp.json`, and the one of its servers to wrap. */
  mcpConfig?: string;
  serverName?: string;
}

export async function openUpstreams(_choice: UpstreamChoice, _host: ProviderHost): Promise<ToolProvider[]> {
  return [];
}
