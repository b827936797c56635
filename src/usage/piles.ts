// Chooses, as the turns stream by, those that are worth a case.

import { Tally } from "../base/tally.js";
import { plainPrompt } from "../bench/split.js";
import { quotesName } from "../bench/warnings.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { sha256 } from "../files/json.js";
import { words } from "../retrieval/words.js";
import { commandOf, type Observation, observe, queryOf } from "./observe.js";
import { splitName, type Turn } from "./transcripts.js";

/** It begins the id of each such case. */
export const OBSERVED = "observed";
/** `troubled` is for one run. `unserved` are the requests, among those that called none of the tools, that share most words with one. */
const MOST = { perTool: 10, troubled: 100, unserved: 30, promptChars: 2000, detour: 3 };

export type LeftOut = "known" | "enough" | "too-long" | "indirect" | "quotes-name" | "skipped" | "later" | "untyped";

export interface Wanted {
  tools: ToolDefinition[];
  /** A tool's own name, by each spelling that a host may have for it. */
  spellings: ReadonlyMap<string, string>;
  /** How many observed cases each tool has, and how many that went smoothly it may have. */
  present: Tally;
  perTool?: number;
  isKnown(id: string, prompt: string): boolean;
  isLabelled(id: string): boolean;
}

export type Candidate = Observation & { id: string; closeness?: number };

/** What is kept of one server's turns, in memory that does not grow with the transcripts. */
export class Pile {
  readonly kept = new Map<string, Candidate>();
  readonly leftOut = new Tally();
  /** Every tool of that server that was seen. */
  readonly tools = new Set<string>();
  /** By tool, and under "" for those that wait for a label. */
  readonly counts = new Tally();
}

/** Sorts each turn into the pile of the server that it called. The pile of "" has those that called none. */
export function sorterFor({ tools, spellings, present, perTool = MOST.perTool, isKnown, isLabelled }: Wanted): {
  piles: Map<string, Pile>;
  sort(turn: Turn): void;
} {
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  const known = new Map(
    [...spellings].flatMap(([spelt, name]) => (byName.has(name) ? [[spelt, byName.get(name) as ToolDefinition]] : [])),
  );
  const bags = tools.map(({ name, description }) => new Set(words(`${name} ${description ?? ""}`.slice(0, 400))));
  const piles = new Map<string, Pile>();
  const pileOf = (server: string): Pile => piles.get(server) ?? (piles.set(server, new Pile()).get(server) as Pile);

  function reasonToLeave(each: Candidate, { kept, counts }: Pile): LeftOut | undefined {
    const { id, prompt, tool = "", trouble, detour } = each;
    // The time that a request went wrong says more than the time that it did not.
    const twin = kept.get(id);
    if (isKnown(id, prompt) || (twin && (twin.trouble.length > 0 || trouble.length === 0))) return "known";
    if (prompt.length > MOST.promptChars) return "too-long";
    if (isLabelled(id)) return undefined;
    if (trouble.length) return counts.of("") < MOST.troubled ? undefined : "later";
    if (detour > MOST.detour) return "indirect";
    if (tools.some(({ name }) => quotesName(prompt, name))) return "quotes-name";
    return present.of(tool) + counts.of(tool) < perTool ? undefined : "enough";
  }
  const candidateOf = (turn: Turn, server?: string): Candidate => {
    const seen = observe(turn, known, server);
    return { ...seen, id: `${OBSERVED}-${sha256(plainPrompt(seen.prompt)).slice(0, 8)}` };
  };

  function sortUnserved(turn: Turn, { kept }: Pile): void {
    const tried = turn.steps.flatMap((step) =>
      step.kind === "shell" ? commandOf(step) : step.kind === "search" ? queryOf(step) : [],
    );
    const text = [turn.request, ...tried.slice(0, MOST.detour)].map((each) => each.slice(0, 500)).join(" ");
    if (tried.length === 0 || turn.request.length > MOST.promptChars || text.includes("tooltrial")) return;
    const own = [...new Set(words(text))];
    const closeness = Math.max(
      ...bags.map((bag) => own.filter((word) => bag.has(word)).length / Math.sqrt(bag.size * own.length || 1)),
    );
    const [last] =
      kept.size < MOST.unserved ? [] : [...kept.values()].sort((a, b) => (a.closeness ?? 0) - (b.closeness ?? 0));
    const each = closeness > (last?.closeness ?? 0) ? { ...candidateOf(turn), closeness } : undefined;
    if (!each?.trouble.length || kept.has(each.id)) return;
    kept.delete(last?.id ?? "");
    kept.set(each.id, each);
  }

  function sort(turn: Turn): void {
    const names = [
      ...turn.offered,
      ...turn.steps.flatMap(({ name, found = [], error }) => (error ? found : [name, ...found])),
    ];
    for (const { server, tool } of names.map(splitName)) if (server) pileOf(server).tools.add(tool);
    const servers = new Set(
      turn.steps.map(({ name }) => splitName(name)).flatMap(({ server, tool }) => (known.has(tool) ? server : [])),
    );
    if (!turn.request) {
      for (const server of servers) pileOf(server).leftOut.add("untyped");
      return;
    }
    if (servers.size === 0) sortUnserved(turn, pileOf(""));
    for (const server of servers) {
      const [each, pile] = [candidateOf(turn, server), pileOf(server)];
      const reason = reasonToLeave(each, pile);
      if (reason) pile.leftOut.add(reason);
      else pile.kept.set(each.id, each);
      if (!reason && !isLabelled(each.id)) pile.counts.add(each.trouble.length ? "" : (each.tool ?? ""));
    }
  }
  return { piles, sort };
}
