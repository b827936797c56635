import { UserError } from "../base/errors.js";
import { suggestName } from "../base/suggest.js";
import type { JsonObject } from "../base/values.js";
import type { ProviderHost, ToolProvider } from "../catalog/provider.js";
import { EVERY_HOST_CAPABILITY } from "../mcp/versions.js";
import { splitList } from "../surface/filter.js";
import type { ServerChoice } from "./server-choice.js";

/** Another MCP server's tools. */
export interface UpstreamChoice extends ServerChoice {
  /** What the server is told that its host can do when there is no host: `roots`, `sampling`, `elicitation`. */
  hostCapabilities?: string[];
  /** The limit on the handshake and on listing tools. By default 30 s. */
  startTimeoutMs?: number;
  /** Starts the server only when a host connects. Until then it has no tools. */
  awaitsHost?: boolean;
}

export const HOST_CAPABILITIES: string[] = Object.keys(EVERY_HOST_CAPABILITY);

export function capabilitiesNamed(names: string[] = []): JsonObject {
  const unknown = splitList(names).find((name) => !HOST_CAPABILITIES.includes(name));
  if (unknown) throw new UserError(`A host has no capability "${unknown}". ${suggestName(unknown, HOST_CAPABILITIES)}`);
  return Object.fromEntries(splitList(names).map((name) => [name, EVERY_HOST_CAPABILITY[name]]));
}

export function namesUpstream({ server, mcpConfig, serverName, headers }: UpstreamChoice): boolean {
  return (server ?? mcpConfig ?? serverName ?? headers) !== undefined;
}

export async function openUpstreams(
  choice: UpstreamChoice,
  host: ProviderHost,
  signal?: AbortSignal,
): Promise<ToolProvider[]> {
  if (!namesUpstream(choice)) return [];
  const [{ chooseServer }, { upstreamProvider }] = await Promise.all([
    import("./server-choice.js"),
    import("../mcp/wrapping/provider.js"),
  ]);
  const { awaitsHost, startTimeoutMs } = choice;
  const capabilities = capabilitiesNamed(choice.hostCapabilities);
  const { warnings = [], ...server } = chooseServer(choice, host.cwd);
  for (const warning of warnings) host.log.warn(warning);
  return [await upstreamProvider({ ...server, capabilities, awaitsHost, startTimeoutMs, log: host.log, signal })];
}
