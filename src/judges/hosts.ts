// The hosts that bring tools of their own, which compete with a server's.

import type { ToolDefinition } from "../catalog/tool.js";
import { CLAUDE_CODE, OWN_TOOL_NAMES, OWN_TOOLS } from "./claude-code/own-tools.js";

/** By id: the tools that stand in for the host's own as rivals, and every name that its own may have. */
const HOSTS = new Map([[CLAUDE_CODE, { rivals: OWN_TOOLS, names: OWN_TOOL_NAMES }]]);
export const HOST_IDS: string[] = [...HOSTS.keys()];

/** A rival that stands for one of a host's own tools has that host's id and the tool's real name under this key. */
const HOST_TOOL = "tooltrial/host";

/** Nothing for an unknown host. */
export function hostRivals(host: string): ToolDefinition[] | undefined {
  return HOSTS.get(host)?.rivals.map((tool) => ({ ...tool, [HOST_TOOL]: { host, name: tool.name } }));
}

export function hostToolOf(tool: ToolDefinition): { host: string; name: string } | undefined {
  return tool[HOST_TOOL] as ReturnType<typeof hostToolOf>;
}

/** The tools that a case may name under `before` and `forbidden` when this host judges it. */
export function ownToolNames(host: string | undefined): string[] {
  return (host && HOSTS.get(host)?.names) || [];
}
