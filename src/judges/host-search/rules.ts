import type { ToolDefinition } from "../../catalog/tool.js";

/** Tools that the host hides, such as app-only ones, are for the caller to leave out. */
export interface SearchedServer {
  name: string;
  instructions?: string;
  tools: ToolDefinition[];
  /** The names of those that stand for the host's other servers. */
  rivals?: ReadonlySet<string>;
}

export function serverOf({ name, rivals }: SearchedServer, tool: ToolDefinition): string {
  return rivals?.has(tool.name) ? "other" : name;
}

export interface HostIndex {
  /** Parallel to the tools. 0 for a tool that the query does not match, or that the host does not search (alwaysLoad). */
  scores(query: string): number[];
  /** The scores of the host's own tools that match, which compete for places. By name. */
  ownScores(query: string): Map<string, number>;
  /** A lower bound on the score that one tool would have, were it changed to this. */
  scoreAs(query: string, tool: number, changed: ToolDefinition): number;
  /** The query's words as the host reads them, in the query's own spelling, that this tool does not match at all. */
  lacks(query: string, tool: number): string[];
}

/** How one version of a host ranks deferred tools. `benchmarks/hosts/run.ts` checks it against the real program. */
export interface HostSearch {
  id: "claude-code" | "codex";
  label: string;
  version: string;
  /** How many tools a search returns, unless the model asks for more. */
  returns: number;
  /** For a host that shows the model every tool's name, and loads by `select:` and `alwaysLoad`: its own deferred tools. */
  ownNames?: string[];
  /** What the model sees of a server's instructions before it searches, and the gist of what it is told of the search. */
  shownOf(instructions: string): string;
  searchHelp: string;
  /** The name that the host gives a server's tool. */
  nameOf(server: string, tool: string): string;
  /** The tools that the host offers in no way, each with what to do about it. */
  leftOut?(server: SearchedServer): Map<string, string>;
  /** Orders tools of equal score by the names that the host gives them; absent where ties vary between runs. */
  breakTie?(a: string, b: string): number;
  index(server: SearchedServer): HostIndex;
}
