import type { Token } from "node-llama-cpp";
import { sum } from "../../stats/sample.js";

/** A place where the offered names part ways: after `depth` tokens, one of `children` comes next. */
export interface Branch {
  depth: number;
  children: Token[];
  /** For each child, the paths that go through it. */
  members: number[][];
}

/** One batch: keep the first `keep` tokens of the batch before, evaluate `tokens`, and read each branch on the way. */
export interface Pass {
  keep: number;
  tokens: Token[];
  branches: Branch[];
}

/** The model's odds among a branch's children. */
export interface Reading {
  branch: Branch;
  shares: number[];
}

export function commonLength(a: readonly Token[], b: readonly Token[]): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** The first place at or after `from` where these paths differ. Paths that never do are one leaf. */
function nextBranch(paths: Token[][], group: number[], from: number): Branch | undefined {
  for (let depth = from; group.length > 1; depth++) {
    const byToken = new Map<Token, number[]>();
    for (const index of group) {
      const token = paths[index]?.[depth];
      if (token === undefined) return undefined;
      byToken.set(token, [...(byToken.get(token) ?? []), index]);
    }
    if (byToken.size === 1) continue;
    const children = [...byToken.keys()].sort((a, b) => a - b);
    return { depth, children, members: children.map((token) => byToken.get(token) ?? []) };
  }
  return undefined;
}

/**
 * The fewest batches that reach every branch of the paths' trie. No token is evaluated twice, and none after a path's
 * last branch. The paths must share their first token. A branch that leads to no wanted path is left unread.
 */
export function planPasses(paths: Token[][], isWanted: (path: number) => boolean = () => true): Pass[] {
  const passes: Pass[] = [];
  const visit = (branch: Branch, pass: Pass): void => {
    const path = paths[branch.members[0]?.[0] ?? 0] ?? [];
    pass.tokens = path.slice(pass.keep, branch.depth);
    pass.branches.push(branch);
    const below = branch.members
      .filter((group) => group.some(isWanted))
      .flatMap((group) => nextBranch(paths, group, branch.depth + 1) ?? []);
    for (const [index, next] of below.entries()) visit(next, index === 0 ? pass : begin(branch.depth));
  };
  const begin = (keep: number): Pass => {
    const pass: Pass = { keep, tokens: [], branches: [] };
    passes.push(pass);
    return pass;
  };
  const root = nextBranch(paths, [...paths.keys()], 0);
  if (root) visit(root, begin(0));
  return passes;
}

/** Stands in for a share that is zero in single precision, so that every score is finite. */
const SMALLEST_SHARE = 1e-45;

/** Each path's log-probability, given every branch's shares. Paths that share a leaf share its probability. */
export function scorePaths(count: number, readings: Reading[]): number[] {
  const scores = new Array<number>(count).fill(0);
  const leafSizes = new Array<number>(count).fill(count);
  for (const { branch, shares } of readings) {
    const total = sum(shares);
    for (const [child, group] of branch.members.entries()) {
      const step = Math.log(Math.max((shares[child] ?? 0) / total, SMALLEST_SHARE));
      for (const index of group) {
        scores[index] = (scores[index] ?? 0) + step;
        leafSizes[index] = Math.min(leafSizes[index] ?? count, group.length);
      }
    }
  }
  return scores.map((score, index) => score - Math.log(leafSizes[index] ?? 1));
}
