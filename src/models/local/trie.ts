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

/** Evaluates a pass, and gives the model's odds among the children of each of its branches. */
export type ReadPass = (pass: Pass) => Promise<number[][]>;

/** Which scores must be exact. */
export interface Need {
  /** By default every path's. */
  isWanted?(path: number): boolean;
  /** Also those of the best `depth` paths, and of all that outrank the best of `sought`, which must be wanted. */
  head?: { depth: number; sought: number[] };
}

/** One child of a branch, with the log-probability of all its paths together. */
interface Fork {
  group: number[];
  wanted: boolean;
  next?: Branch;
  score: number;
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

export interface PathScores {
  /** Log-probabilities. */
  scores: number[];
  /** The score of the likeliest branch that was left unread. Every path above it has its exact score and place. */
  unread: number;
}

/** Stands in for a share that is zero in single precision, so that every score is finite. */
const SMALLEST_SHARE = 1e-45;

/** The least score in the head of a ranking. With no head, nothing reaches it. */
function headEnd(scores: readonly number[], head: Need["head"]): number {
  if (!head) return Infinity;
  const deepest = scores.toSorted((a, b) => b - a)[head.depth - 1] ?? -Infinity;
  return head.sought.length ? Math.min(deepest, Math.max(...head.sought.map((path) => scores[path] ?? 0))) : deepest;
}

/**
 * Each path's log-probability when nothing but these paths may follow. They must share their first token. No token is
 * evaluated twice, and none after a path's last branch. A path is never likelier than its beginning, so a branch that
 * starts below the head is left unread unless it is wanted. Its paths then share its probability equally.
 */
export async function scorePaths(paths: Token[][], read: ReadPass, need: Need = {}): Promise<PathScores> {
  const { isWanted = () => true, head } = need;
  const scores = paths.map(() => -Math.log(paths.length));
  /** Only the final scores, so that the end of the head can only rise. */
  const settled = paths.map(() => -Infinity);
  let unread = -Infinity;
  const forksOf = ({ members, depth }: Branch): Fork[] =>
    members.map((group) => ({
      group,
      wanted: group.some(isWanted),
      next: nextBranch(paths, group, depth + 1),
      score: 0,
    }));

  async function visit(first: Branch, keep: number, start: number): Promise<void> {
    // A wanted branch is read whatever the odds are, so it joins the pass of the branch above it. Arithmetic differs a
    // little with a batch's length, so a head is read in the very passes of a whole reading, and gets its very scores.
    const steps: { branch: Branch; forks: Fork[]; onward?: Fork }[] = [];
    for (let branch: Branch | undefined = first; branch; branch = steps.at(-1)?.onward?.next) {
      const forks = forksOf(branch);
      steps.push({ branch, forks, onward: forks.find(({ wanted, next }) => next && (wanted || head)) });
    }
    const branches = steps.map(({ branch }) => branch);
    const { members, depth } = branches.at(-1) ?? first;
    const odds = await read({ keep, tokens: paths[members[0]?.[0] ?? 0]?.slice(keep, depth) ?? [], branches });

    let above = start;
    for (const [at, { forks, onward }] of steps.entries()) {
      const shares = odds[at] ?? [];
      const total = sum(shares);
      for (const [child, fork] of forks.entries()) {
        fork.score = above + Math.log(Math.max((shares[child] ?? 0) / total, SMALLEST_SHARE));
        for (const path of fork.group) {
          scores[path] = fork.score - Math.log(fork.group.length);
          if (!fork.next) settled[path] = scores[path];
        }
      }
      above = onward?.score ?? 0;
    }
    // The context holds one path, so the deepest branch is finished first.
    for (const { branch, forks, onward } of steps.toReversed()) {
      for (const fork of forks.toSorted((a, b) => +b.wanted - +a.wanted || b.score - a.score)) {
        const { wanted, next, score } = fork;
        if (!next || fork === onward) continue;
        if (wanted || score >= headEnd(settled, head)) await visit(next, branch.depth, score);
        else unread = Math.max(unread, score);
      }
    }
  }

  const root = nextBranch(paths, [...paths.keys()], 0);
  if (root) await visit(root, 0, 0);
  return { scores, unread };
}
