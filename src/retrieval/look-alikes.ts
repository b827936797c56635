import { compareText } from "../base/values.js";
import { words } from "./words.js";

type Similarity = (a: number, b: number) => number;

/** The cosine of TF-IDF vectors. */
function similarities(texts: string[]): Similarity {
  const bags = texts.map((text) => new Set(words(text)));
  const holders = new Map<string, number>();
  for (const bag of bags) for (const word of bag) holders.set(word, (holders.get(word) ?? 0) + 1);
  const weight = (word: string): number => Math.log(1 + texts.length / (holders.get(word) ?? 1)) ** 2;
  const dot = (a: Set<string>, b: Set<string>): number =>
    [...a].reduce((sum, word) => (b.has(word) ? sum + weight(word) : sum), 0);
  const norms = bags.map((bag) => Math.sqrt(dot(bag, bag)) || 1);
  const table = bags.map((a, i) => bags.map((b, j) => dot(a, b) / ((norms[i] as number) * (norms[j] as number))));
  return (a, b) => table[a]?.[b] ?? 0;
}

function linkage(a: number[], b: number[], similarity: Similarity): number {
  let total = 0;
  for (const i of a) for (const j of b) total += similarity(i, j);
  return total / (a.length * b.length);
}

/** Joins the two most alike groups that fit together, if any do. */
function joinClosest(groups: number[][], size: number, similarity: Similarity): boolean {
  let best: { into: number[]; from: number; score: number } | undefined;
  for (const [index, a] of groups.entries()) {
    for (let other = index + 1; other < groups.length; other++) {
      const b = groups[other] as number[];
      if (a.length + b.length > size) continue;
      const score = linkage(a, b, similarity);
      if (!best || score > best.score) best = { into: a, from: other, score };
    }
  }
  best?.into.push(...groups.splice(best.from, 1).flat());
  return best !== undefined;
}

/** A group of one or two would make its cases too easy, so it takes its nearest tools from groups that can spare them. */
function fillSmallGroups(groups: number[][], size: number, similarity: Similarity): void {
  const least = Math.max(2, Math.floor(size / 2));
  for (const group of groups) {
    while (group.length < least) {
      const [nearest] = groups
        .filter((donor) => donor.length > least)
        .flatMap((donor) => donor.map((tool) => ({ donor, tool, score: linkage([tool], group, similarity) })))
        .sort((a, b) => b.score - a.score);
      if (!nearest) break;
      group.push(...nearest.donor.splice(nearest.donor.indexOf(nearest.tool), 1));
    }
  }
}

/** Splits tools, given as name and text, into groups of at most `size` that read alike (average linkage). */
export function lookAlikeGroups(texts: ReadonlyMap<string, string>, size: number): string[][] {
  const names = [...texts.keys()].sort(compareText);
  const similarity = similarities(names.map((name) => texts.get(name) ?? ""));
  const groups = names.map((_name, index) => [index]);
  while (joinClosest(groups, size, similarity));
  fillSmallGroups(groups, size, similarity);
  return groups.map((group) => group.sort((a, b) => a - b).map((index) => names[index] as string));
}
