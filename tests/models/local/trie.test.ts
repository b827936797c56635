import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { scorePaths } from "../../../src/models/local/trie.js";

const END = 9;
const anyPaths = fc
  .array(fc.array(fc.integer({ min: 1, max: 3 }), { maxLength: 5 }), { minLength: 1, maxLength: 20 })
  .map((names) => names.map((name) => [0, ...name, END]));

/** A made-up model's weight for the token that ends `tokens`. */
const weight = (tokens) => 1 + (tokens.reduce((hash, token) => hash * 7 + token, 3) % 11);

/** Plays the passes as a context would, noting every prefix evaluated. */
async function play(paths, need = undefined) {
  let held = [];
  const [evaluated, passes] = [[], []];
  const read = async ({ keep, tokens, branches }) => {
    held = held.slice(0, keep);
    passes.push(`${held} + ${tokens}`);
    for (const token of tokens) {
      held = [...held, token];
      evaluated.push(String(held));
    }
    return branches.map(({ depth, children }) => {
      expect(depth).toBeGreaterThan(keep);
      return children.map((child) => weight([...held.slice(0, depth), child]));
    });
  };
  const { scores, unread } = await scorePaths(paths, read, need);
  return { evaluated, passes, scores, unread };
}

const nextTokens = (paths, prefix) => [
  ...new Set(
    paths.filter((path) => prefix.every((token, at) => path[at] === token)).map((path) => path[prefix.length]),
  ),
];

describe("the trie of names", () => {
  it("gives each path its probability under token-by-token constrained decoding", async () => {
    await fc.assert(
      fc.asyncProperty(anyPaths, async (paths) => {
        const { scores } = await play(paths);
        for (const [index, path] of paths.entries()) {
          let expected = 1 / paths.filter((other) => String(other) === String(path)).length;
          for (let depth = 1; depth < path.length; depth++) {
            const prefix = path.slice(0, depth);
            const total = nextTokens(paths, prefix).reduce((sum, token) => sum + weight([...prefix, token]), 0);
            expected *= weight(path.slice(0, depth + 1)) / total;
          }
          expect(Math.exp(scores[index])).toBeCloseTo(expected, 12);
        }
      }),
    );
  });

  it("evaluates each token before a branch once, no other token, and in the fewest passes", async () => {
    await fc.assert(
      fc.asyncProperty(anyPaths, async (paths) => {
        const prefixes = [...new Set(paths.flatMap((path) => path.map((_, end) => String(path.slice(0, end + 1)))))];
        const branches = prefixes.filter((prefix) => nextTokens(paths, prefix.split(",").map(Number)).length > 1);
        const needed = prefixes.filter((prefix) => branches.some((branch) => branch.startsWith(prefix)));
        const last = branches.filter((one) => !branches.some((other) => other !== one && other.startsWith(one)));
        const { evaluated, passes } = await play(paths);
        expect(evaluated.sort()).toEqual(needed.sort());
        expect(passes).toHaveLength(last.length);
      }),
    );
  });

  it("gives wanted paths the same scores without reading the branches of others", async () => {
    await fc.assert(
      fc.asyncProperty(anyPaths, fc.nat(), async (paths, pick) => {
        const wanted = pick % paths.length;
        const { scores, evaluated } = await play(paths, { isWanted: (path) => path === wanted });
        expect(scores[wanted]).toBe((await play(paths)).scores[wanted]);
        expect(evaluated.filter((prefix) => !String(paths[wanted]).startsWith(prefix))).toEqual([]);
      }),
    );
  });

  it("gives the head of the whole ranking, down to the best sought path, in passes of the whole reading", async () => {
    await fc.assert(
      fc.asyncProperty(
        anyPaths,
        fc.array(fc.nat(), { maxLength: 3 }),
        fc.integer({ min: 1, max: 4 }),
        async (paths, picks, depth) => {
          const head = { depth, sought: picks.map((pick) => pick % paths.length) };
          const { scores, unread, evaluated, passes } = await play(paths, {
            head,
            isWanted: (path) => head.sought.includes(path),
          });
          const { scores: whole, passes: wholePasses } = await play(paths);
          expect(wholePasses).toEqual(expect.arrayContaining(passes));
          const known = (all) => all.map((score, path) => (score > unread || head.sought.includes(path)) && score);
          expect(known(scores)).toEqual(known(whole));
          expect(whole.filter((score) => score > unread).length).toBeGreaterThanOrEqual(Math.min(depth, paths.length));
          expect(picks.length === 0 || head.sought.some((path) => whole[path] > unread)).toBe(true);
          expect(scores.reduce((sum, score) => sum + Math.exp(score), 0)).toBeCloseTo(1, 9);
          expect(new Set(evaluated).size).toBe(evaluated.length);
        },
      ),
      { numRuns: 500 },
    );
  });

  it("leaves a branch unread that starts below the head", async () => {
    const paths = [1, 2].flatMap((first) => [1, 2].map((second) => [0, first, second, END]));
    const passesAt = async (shares) => {
      let passes = 0;
      const read = async () => (passes++ ? [[1, 1]] : [shares, [1, 1]]);
      await scorePaths(paths, read, { head: { depth: 1, sought: [0] }, isWanted: (path) => path === 0 });
      return passes;
    };
    expect([await passesAt([0.7, 0.3]), await passesAt([0.6, 0.4])]).toEqual([1, 2]);
  });

  it("keeps a score finite when a share underflows", async () => {
    const { scores } = await scorePaths(
      [
        [0, 1],
        [0, 2],
      ],
      async () => [[1, 0]],
    );
    expect(scores.every(Number.isFinite)).toBe(true);
  });
});
