import { compareText } from "../base/values.js";
import { holdersByWord, words } from "./words.js";

/** Up to this many tools are all compared with each other. More are first split into neighbourhoods. */
const MOST_COMPARED = 200;
const NEIGHBOURHOOD = 100;
/** For each tool: how many holders of its rarest words are looked at, and how many of the nearest are kept. */
const SEARCH = { holders: 200, nearest: 8 };

type Similarity = (a: number, b: number) => number;

/** Texts as TF-IDF vectors. */
interface Corpus {
  bags: Set<string>[];
  /** The texts that have each word, in order. */
  holders: Map<string, number[]>;
  weights: Map<string, number>;
  cosine: Similarity;
}

function readCorpus(texts: string[]): Corpus {
  const bags = texts.map((text) => new Set(words(text)));
  const holders = holdersByWord(bags);
  const weights = new Map([...holders].map(([word, all]) => [word, Math.log(1 + texts.length / all.length) ** 2]));
  const dot = (a: number, b: number): number => {
    let total = 0;
    for (const word of bags[a] ?? []) if (bags[b]?.has(word)) total += weights.get(word) as number;
    return total;
  };
  const norms = bags.map((_bag, index) => Math.sqrt(dot(index, index)) || 1);
  return { bags, holders, weights, cosine: (a, b) => dot(a, b) / ((norms[a] as number) * (norms[b] as number)) };
}

/** The few tools that are most like `tool`, among those that share its rarest words. */
function nearestTo(tool: number, { bags, holders, weights }: Corpus): number[] {
  const shared = new Map<number, number>();
  let left = SEARCH.holders;
  for (const word of [...(bags[tool] ?? [])].sort((a, b) => (weights.get(b) as number) - (weights.get(a) as number))) {
    if (left <= 0) break;
    const all = holders.get(word) as number[];
    // If too many tools have the word, take those whose names sort near this one's.
    const start = all.length > left ? Math.max(0, all.indexOf(tool) - (left >> 1)) : 0;
    for (const other of all.slice(start, start + left)) {
      if (other !== tool) shared.set(other, (shared.get(other) ?? 0) + (weights.get(word) as number));
    }
    left -= all.length;
  }
  return [...shared]
    .sort(([a, ofA], [b, ofB]) => ofB - ofA || Math.abs(a - tool) - Math.abs(b - tool))
    .slice(0, SEARCH.nearest)
    .map(([other]) => other);
}

/** Parts of `size` tools or somewhat more. The closest pairs are put together first. */
function neighbourhoods(corpus: Corpus, size: number): number[][] {
  const clusterOf = corpus.bags.map((_bag, tool) => [tool]);
  const links = corpus.bags
    .flatMap((_bag, a) => nearestTo(a, corpus).map((b) => ({ a, b, score: corpus.cosine(a, b) })))
    .sort((one, other) => other.score - one.score);
  for (const { a, b } of links) {
    const [into, from] = [clusterOf[a] as number[], clusterOf[b] as number[]];
    if (into === from || into.length + from.length > size) continue;
    into.push(...from);
    for (const tool of from) clusterOf[tool] = into;
  }
  const parts: number[][] = [];
  let part: number[] = [];
  for (const cluster of new Set(clusterOf)) {
    part.push(...cluster);
    if (part.length < size) continue;
    parts.push(part);
    part = [];
  }
  parts.at(-1)?.push(...part);
  return (parts.length ? parts : [part]).map((each) => each.sort((a, b) => a - b));
}

function linkage(a: number[], b: number[], similarity: Similarity): number {
  let total = 0;
  for (const i of a) for (const j of b) total += similarity(i, j);
  return total / (a.length * b.length);
}

/** Starts from single tools, and joins the two most alike groups that fit together until none do. */
function joinClosest(count: number, size: number, similarity: Similarity): number[][] {
  const groups = Array.from({ length: count }, (_, tool) => [tool]);
  const scoreOf = (first: number, second: number): number => {
    const [a, b] = [groups[first] as number[], groups[second] as number[]];
    return first < second && a.length && b.length && a.length + b.length <= size ? linkage(a, b, similarity) : -1;
  };
  const scores = new Float64Array(count * count).map((_zero, at) => scoreOf(Math.floor(at / count), at % count));
  for (;;) {
    let best = 0;
    for (let at = 1; at < scores.length; at++) if ((scores[at] as number) > (scores[best] as number)) best = at;
    if ((scores[best] ?? -1) < 0) return groups.filter(({ length }) => length > 0);
    const [into, from] = [Math.floor(best / count), best % count];
    groups[into]?.push(...(groups[from] as number[]).splice(0));
    for (const changed of [into, from]) {
      for (let other = 0; other < count; other++) {
        scores[changed * count + other] = scoreOf(changed, other);
        scores[other * count + changed] = scoreOf(other, changed);
      }
    }
  }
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

function groupPart(part: number[], size: number, { cosine }: Corpus): number[][] {
  const table = part.map((a) => part.map((b) => cosine(a, b)));
  const similarity: Similarity = (a, b) => table[a]?.[b] ?? 0;
  const groups = joinClosest(part.length, size, similarity);
  fillSmallGroups(groups, size, similarity);
  return groups.map((group) => group.sort((a, b) => a - b).map((index) => part[index] as number));
}

/** Splits tools, given as name and text, into groups of at most `size` that read alike (average linkage). */
export function lookAlikeGroups(texts: ReadonlyMap<string, string>, size: number): string[][] {
  const names = [...texts.keys()].sort(compareText);
  if (names.length <= size) return names.length ? [names] : [];
  const corpus = readCorpus(names.map((name) => texts.get(name) ?? ""));
  const parts =
    names.length <= MOST_COMPARED ? [[...names.keys()]] : neighbourhoods(corpus, Math.max(NEIGHBOURHOOD, size));
  return parts.flatMap((part) => groupPart(part, size, corpus)).map((group) => group.map((at) => names[at] as string));
}

/** The `count` pairs that read most alike, among each tool and its nearest. */
export function lookAlikePairs(texts: ReadonlyMap<string, string>, count: number): [string, string][] {
  const names = [...texts.keys()].sort(compareText);
  const corpus = readCorpus(names.map((name) => texts.get(name) ?? ""));
  const pairs = names.flatMap((_name, a) =>
    nearestTo(a, corpus)
      .map((b) => ({ a: Math.min(a, b), b: Math.max(a, b), score: corpus.cosine(a, b) }))
      .sort((one, other) => other.score - one.score)
      .slice(0, 1),
  );
  return [...new Map(pairs.map((pair) => [`${pair.a} ${pair.b}`, pair])).values()]
    .sort((one, other) => other.score - one.score)
    .slice(0, count)
    .map(({ a, b }) => [names[a] as string, names[b] as string]);
}
