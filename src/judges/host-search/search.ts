// What a host returns for a query, and at which rank the tool that is sought.

import type { ToolDefinition } from "../../catalog/tool.js";
import { loadsUpFront } from "../../surface/host-limits.js";
import { CLAUDE_CODE_SEARCH } from "./claude-code.js";
import { CODEX_SEARCH } from "./codex.js";
import { type HostIndex, type HostSearch, type SearchedServer, serverOf } from "./rules.js";

export const HOST_SEARCHES = new Map<string, HostSearch>(
  [CLAUDE_CODE_SEARCH, CODEX_SEARCH].map((host) => [host.id, host]),
);

export interface Found {
  /** Best first. Ours go by the names in the offer, and the host's own as `host:name`. */
  returned: string[];
  /** Of the best tool that is sought, or 1 if that is loaded anyway. Nothing if the query does not match it. */
  rank?: number;
}

export interface OpenSearch {
  index: HostIndex;
  /** The tools that the host offers in no way, each with what to do about it. */
  leftOut: Map<string, string>;
  find(query: string, sought: readonly string[], rescored?: { at: number; score: number }): Found;
}

/** The names in a query such as `select:a,b`. Nothing for a query of words. */
export function selectedIn(query: string): string[] | undefined {
  return /^\s*select:(.*)/is
    .exec(query)?.[1]
    ?.split(",")
    .flatMap((name) => name.trim() || []);
}

/** Whether a query asks for tools by name, so that no description can move its result. */
export const isByName = (query: string): boolean => /^\s*(select:|mcp__\S+\s*$)/i.test(query);

export function isLoaded({ ownNames }: HostSearch, tool: ToolDefinition): boolean {
  return ownNames !== undefined && loadsUpFront(tool);
}

export function openSearch(host: HostSearch, server: SearchedServer): OpenSearch {
  const { tools } = server;
  const index = host.index(server);
  const wireNames = tools.map((tool) => host.nameOf(serverOf(server, tool), tool.name));
  const leftOut = host.leftOut?.(server) ?? new Map<string, string>();
  const offered = tools.flatMap((tool, at) => (leftOut.has(tool.name) ? [] : { tool, wire: wireNames[at] as string }));
  const loaded = new Set(offered.flatMap(({ tool }) => (isLoaded(host, tool) ? tool.name : [])));
  // A query from a transcript has the server's name as that user registered it.
  const onAnyServer = (wire: string): string => wire.replace(/^mcp__.+?__/, "mcp____");
  const byWireName = new Map([
    ...(host.ownNames ?? []).map((name) => [name, `${host.id}:${name}`] as const),
    ...offered.map(({ tool, wire }) => [wire, tool.name] as const),
    ...offered.flatMap(({ tool, wire }) =>
      server.rivals?.has(tool.name) ? [] : [[onAnyServer(wire), tool.name] as const],
    ),
  ]);
  const toolCalled = (wire: string): string | undefined => byWireName.get(wire) ?? byWireName.get(onAnyServer(wire));

  function find(query: string, sought: readonly string[], rescored?: { at: number; score: number }): Found {
    const isThere = sought.some((name) => loaded.has(name));
    const whole = isByName(query) && toolCalled(query.trim()) ? [query.trim()] : undefined;
    const selected = host.ownNames && (selectedIn(query) ?? whole);
    if (selected) {
      const returned = selected.flatMap((name) => toolCalled(name) ?? []);
      return { returned, rank: isThere || returned.some((name) => sought.includes(name)) ? 1 : undefined };
    }
    const scores = index.scores(query);
    if (rescored) scores[rescored.at] = rescored.score;
    const matches = [...index.ownScores(query)].map(([wire, score]) => ({ name: `${host.id}:${wire}`, wire, score }));
    for (const [at, score] of scores.entries())
      if (score > 0) matches.push({ name: (tools[at] as ToolDefinition).name, wire: wireNames[at] as string, score });
    // Where a host's ties vary between runs, they never favour the tool that is sought.
    const isSought = ({ name }: { name: string }): number => Number(sought.includes(name));
    matches.sort((a, b) => b.score - a.score || (host.breakTie?.(a.wire, b.wire) ?? isSought(a) - isSought(b)));
    const returned = matches.slice(0, host.returns).map(({ name }) => name);
    return { returned, rank: isThere ? 1 : matches.findIndex(isSought) + 1 || undefined };
  }
  return { index, leftOut, find };
}
