import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { planPasses, scorePaths } from "../../../src/models/local/trie.js";

const END = 9;
const anyPaths = fc
  .array(fc.array(fc.integer({ min: 1, max: 3 }), { maxLength: 5 }), { minLength: 1, maxLength: 20 })
  .map((names) => names.map((name) => [0, ...name, END]));

/** A made-up model's weight for the token that ends `tokens`. */
const weight = (tokens) => 1 + (tokens.reduce((hash, token) => hash * 7 + token, 3) % 11);

/** Plays the passes as a context would, noting every prefix evaluated. */
function play(paths, isWanted = undefined) {
  let held = [];
  const evaluated = [];
  const readings = planPasses(paths, isWanted).flatMap(({ keep, tokens, branches }) => {
    held = held.slice(0, keep);
    for (const token of tokens) {
      held = [...held, token];
      evaluated.push(String(held));
    }
    return branches.map((branch) => {
      expect(branch.depth).toBeGreaterThan(keep);
      return { branch, shares: branch.children.map((child) => weight([...held.slice(0, branch.depth), child])) };
    });
  });
  return { evaluated, scores: scorePaths(paths.length, readings) };
}

const nextTokens = (paths, prefix) => [
  ...new Set(
    paths.filter((path) => prefix.every((token, at) => path[at] === token)).map((path) => path[prefix.length]),
  ),
];

describe("the trie of names", () => {
  it("gives each path its probability under token-by-token constrained decoding", () => {
    fc.assert(
      fc.property(anyPaths, (paths) => {
        const { scores } = play(paths);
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

  it("evaluates each token before a branch once, no other token, and in the fewest passes", () => {
    fc.assert(
      fc.property(anyPaths, (paths) => {
        const prefixes = [...new Set(paths.flatMap((path) => path.map((_, end) => String(path.slice(0, end + 1)))))];
        const branches = prefixes.filter((prefix) => nextTokens(paths, prefix.split(",").map(Number)).length > 1);
        const needed = prefixes.filter((prefix) => branches.some((branch) => branch.startsWith(prefix)));
        const last = branches.filter((one) => !branches.some((other) => other !== one && other.startsWith(one)));
        expect(play(paths).evaluated.sort()).toEqual(needed.sort());
        expect(planPasses(paths)).toHaveLength(last.length);
      }),
    );
  });

  it("gives wanted paths the same scores without reading the branches of others", () => {
    fc.assert(
      fc.property(anyPaths, fc.nat(), (paths, pick) => {
        const wanted = pick % paths.length;
        const { scores, evaluated } = play(paths, (path) => path === wanted);
        expect(scores[wanted]).toBe(play(paths).scores[wanted]);
        expect(evaluated.filter((prefix) => !String(paths[wanted]).startsWith(prefix))).toEqual([]);
      }),
    );
  });

  it("keeps a score finite when a share underflows", () => {
    const [{ branches }] = planPasses([
      [0, 1],
      [0, 2],
    ]);
    expect(scorePaths(2, [{ branch: branches[0], shares: [1, 0] }]).every(Number.isFinite)).toBe(true);
  });
});
