// Tools of two servers that do the same job, so that a request could go to either.

import { groupBy, tally } from "../base/tally.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { holdersByWord, words } from "../retrieval/words.js";

/** The least mean of two cosines, of names and of descriptions. */
const LEAST_LIKENESS = 0.5;
/** Where two servers have only one such pair, it is mostly a verb that they share, as in `move_file` and `move_page`. */
const LEAST_ALONE = 0.7;
/** What follows tells how to use a tool, and not what it does. */
const OPENING_CHARS = 120;

export interface ToolOf {
  server: string;
  tool: string;
}

export interface Collision {
  a: ToolOf;
  b: ToolOf;
  /** From 0 to 1. */
  likeness: number;
}

/** Gives, for one bag of words, its cosine with each bag that shares a word. Rare words weigh more. */
function cosines(bags: Set<string>[]): (at: number) => Map<number, number> {
  const holders = holdersByWord(bags);
  const weightOf = (word: string): number => Math.log(1 + (bags.length + 100) / (holders.get(word)?.length ?? 1)) ** 2;
  const norms = bags.map((bag) => Math.sqrt([...bag].reduce((total, word) => total + weightOf(word), 0)));
  return (at) => {
    const found = new Map<number, number>();
    for (const word of bags[at] ?? []) {
      const weight = weightOf(word) / (norms[at] as number);
      for (const other of holders.get(word) ?? [])
        found.set(other, (found.get(other) ?? 0) + weight / (norms[other] as number));
    }
    return found;
  };
}

/** Pairs of tools that are each the other's likest in its server, the likest first. */
export function findCollisions(servers: { name: string; tools: ToolDefinition[] }[]): Collision[] {
  const all = servers.flatMap(({ name: server, tools }) => {
    const names = tools.map(
      ({ name }) => new Set(name.split(/[_.-]/).flatMap((part) => words(part.replace(/(?<=[a-z])(?=[A-Z])/g, " ")))),
    );
    // A word that most of a server's names have, such as "browser", is its own name and no tool's.
    const counts = tally(names.flatMap((bag) => [...bag]));
    const isOwn = (word: string): boolean => tools.length < 4 || counts.of(word) < 0.8 * tools.length;
    return tools.map(({ name: tool, description = "" }, at) => {
      const inName = [...(names[at] ?? [])].filter(isOwn);
      const opening = description
        .trim()
        .slice(0, OPENING_CHARS)
        .split(/\.\s|\n/, 1)
        .join();
      return { of: { server, tool }, inName: new Set(inName), inText: new Set([...inName, ...words(opening)]) };
    });
  });
  const [byName, byText] = [cosines(all.map(({ inName }) => inName)), cosines(all.map(({ inText }) => inText))];
  const likest = all.map((_, at) => {
    const [best, texts] = [new Map<string, { other: number; likeness: number }>(), byText(at)];
    for (const [other, ofNames] of byName(at)) {
      const [server, likeness] = [all[other]?.of.server ?? "", (ofNames + (texts.get(other) ?? 0)) / 2];
      if (likeness >= LEAST_LIKENESS && likeness > (best.get(server)?.likeness ?? 0))
        best.set(server, { other, likeness });
    }
    return best;
  });
  const pairs = all.flatMap(({ of: a }, at) =>
    [...(likest[at] ?? [])].flatMap(([server, { other, likeness }]) =>
      other > at && server !== a.server && likest[other]?.get(a.server)?.other === at
        ? { a, b: all[other]?.of as ToolOf, likeness: Math.min(1, likeness) }
        : [],
    ),
  );
  const byServers = groupBy(pairs, ({ a, b }) => JSON.stringify([a.server, b.server]));
  return [...byServers.values()]
    .flatMap((some) => some.filter(({ likeness }) => some.length > 1 || likeness >= LEAST_ALONE))
    .sort((one, other) => other.likeness - one.likeness);
}
