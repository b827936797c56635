import type { HostSearch } from "../../src/judges/host-search/rules.js";
import type { Sample } from "./generate.js";
import { searchIn } from "./programs.js";

export interface Comparison {
  query: string;
  real: string[];
  ours: string[];
  /** The same tools, the host's own among them. */
  sameTools: boolean;
  /** And in the same order. */
  sameOrder: boolean;
}

/** Codex adds up in single precision, so scores this close may fall either way. */
const TIE = 1e-5;

/** Where the host's ties vary between runs, a tool may stand in for another of equal score. Elsewhere it may not. */
export async function compare(host: HostSearch, { server, queries }: Sample): Promise<Comparison[]> {
  const { found } = await searchIn(host.id, server, queries);
  const index = host.index(server);
  const names = server.tools.map(({ name }) => host.nameOf(server.name, name));
  return queries.map((query, n) => {
    const scores = index.ownScores(query);
    for (const [at, score] of index.scores(query).entries()) if (score > 0) scores.set(names[at] as string, score);
    const scoreOf = (name = "") => scores.get(name) ?? 0;
    const byScore = (a: string, b: string) => scoreOf(b) - scoreOf(a) || (host.breakTie?.(a, b) ?? 0);
    const ours = [...scores.keys()].sort(byScore).slice(0, host.returns);
    const equal = (a: string, b?: string) => a === b || (!host.breakTie && Math.abs(scoreOf(a) - scoreOf(b)) < TIE);
    const same = (a: string[], b: string[]) => a.length === b.length && a.every((name, at) => equal(name, b[at]));

    // Codex groups what it returns by server, so that only the order within each group can be seen.
    const real = (found[n] ?? []).map((name) => (name.startsWith("mcp__") ? name : name.replace(/.*__/, "")));
    const seen = real.filter((name) => host.id !== "codex" || name.startsWith("mcp__"));
    const sameTools = same(real.toSorted(byScore), ours);
    return { query, real, ours, sameTools, sameOrder: sameTools && same(seen, seen.toSorted(byScore)) };
  });
}
