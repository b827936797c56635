import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { containsArguments } from "../../src/bench/arguments.js";
import { toolOrders } from "../../src/bench/orders.js";
import { scoreEvidence, scoreRanking } from "../../src/bench/trial.js";
import { lookAlikeGroups } from "../../src/retrieval/look-alikes.js";

const names = (minLength) => fc.uniqueArray(fc.string({ minLength: 1 }), { minLength, maxLength: 30 });

describe("tool orders", () => {
  it("are distinct permutations, each followed by its reverse, however the names were listed", () => {
    fc.assert(
      fc.property(names(1), fc.integer({ min: 1, max: 12 }), fc.integer(), (tools, count, seed) => {
        const orders = toolOrders(tools, count, seed);
        expect(orders).toHaveLength(Math.min(count, [1, 2, 6][tools.length - 1] ?? count));
        expect(new Set(orders.map((order) => JSON.stringify(order))).size).toBe(orders.length);
        for (const [index, order] of orders.entries()) {
          expect(order.toSorted()).toEqual(tools.toSorted());
          if (index % 2) expect(order).toEqual(orders[index - 1].toReversed());
        }
        expect(toolOrders(tools.toReversed(), count + 2, seed).slice(0, orders.length)).toEqual(orders);
      }),
    );
  });

  it("keep the other tools' places when one is added", () => {
    fc.assert(
      fc.property(names(10), ([added, ...tools]) => {
        const without = toolOrders([added, ...tools], 4, 0).map((order) => order.filter((name) => name !== added));
        expect(without).toEqual(toolOrders(tools, 4, 0));
      }),
    );
  });
});

describe("a shortlist", () => {
  it("puts look-alike tools together", () => {
    const tools = ["vault secret", "sql table", "blob container"].flatMap((topic) =>
      ["list", "get", "create"].map((verb) => [`${verb}_${topic.replace(" ", "_")}`, `${verb} a ${topic}`]),
    );
    const topics = lookAlikeGroups(new Map(tools), 3).map((group) => new Set(group.map((name) => name.split("_")[1])));
    expect(topics.map((each) => each.size)).toEqual([1, 1, 1]);
  });

  it("keeps each family together on a surface too large to compare whole, wherever its names sort", () => {
    const tools = Array.from({ length: 120 }, (_, family) =>
      ["add", "find", "move", "wipe"].map((verb) => [`${verb}_${family}`, `${verb} a record of kind ${family}`]),
    ).flat();
    const groups = lookAlikeGroups(new Map(tools), 4);
    expect(groups.map((group) => new Set(group.map((name) => name.split("_")[1])).size)).toEqual(Array(120).fill(1));
  });

  it("holds each tool of a large surface once, also when the texts are all alike or all unlike", () => {
    fc.assert(
      fc.property(
        fc.integer({ min: 201, max: 420 }),
        fc.constantFrom(3, 8, 150),
        fc.constantFrom(1, 7, 1000),
        (count, size, kinds) => {
          const tools = new Map(Array.from({ length: count }, (_, at) => [`t${at}`, `${at % kinds}`]));
          const groups = lookAlikeGroups(tools, size);
          expect(groups.flat().sort()).toEqual([...tools.keys()].sort());
          expect(groups.filter(({ length }) => length < 2 || length > size)).toEqual([]);
        },
      ),
      { numRuns: 8 },
    );
  });

  it("holds each tool once, in a group that is neither too large nor a single tool", () => {
    fc.assert(
      fc.property(names(2), fc.integer({ min: 3, max: 10 }), (tools, size) => {
        const groups = lookAlikeGroups(new Map(tools.map((name) => [name, name])), size);
        expect(groups.flat().sort()).toEqual(tools.toSorted());
        expect(groups.filter(({ length }) => length < 2 || length > size)).toEqual([]);
      }),
    );
  });
});

describe("scoring", () => {
  const ranking = { scores: [5, 5, 1, 0], probabilities: [0.375, 0.375, 0.25, 0] };
  it.each([
    [["a"], { rank: 2, probability: 0.375, chosen: "b", ranked: ["b", "a", "c", "d"] }],
    [["b"], { rank: 2, probability: 0.375, chosen: "a", ranked: ["a", "b", "c", "d"] }],
    [["a", "b"], { rank: 1, probability: 0.75, chosen: "a", ranked: ["a", "b", "c", "d"] }],
    [["c", "d"], { rank: 3, probability: 0.25, chosen: "a", ranked: ["a", "b", "c", "d"] }],
  ])("never lets a tie favour %j", (expected, score) => {
    expect(scoreRanking(["a", "b", "c", "d"], ranking, expected)).toEqual(score);
  });

  it("finds the rank and the first five that a whole sort finds", () => {
    const tool = fc.record({ score: fc.nat(4), right: fc.boolean(), forbidden: fc.boolean() });
    fc.assert(
      fc.property(fc.array(tool, { minLength: 1, maxLength: 10 }), (given) => {
        const tools = [...given, { score: -1, right: true, forbidden: false }].map((each, at) => ({
          ...each,
          name: "kbjcideghfa"[at],
        }));
        const named = (some) => some.map(({ name }) => name);
        const sorted = tools.toSorted(
          (a, b) =>
            b.score - a.score || +a.right - +b.right || +b.forbidden - +a.forbidden || a.name.localeCompare(b.name),
        );
        const scores = tools.map(({ score }) => score);
        const [expected, forbidden] = ["right", "forbidden"].map((key) => named(tools.filter((each) => each[key])));
        expect(scoreRanking(named(tools), { scores, probabilities: scores }, expected, { forbidden })).toMatchObject({
          rank: sorted.findIndex(({ right }) => right) + 1,
          ranked: named(sorted.slice(0, 5)),
        });
      }),
    );
  });

  it("ranks evidence among distinct items", () => {
    expect(scoreEvidence(["x", "x", "a", "y", "a", "b"], ["a", "b", "c"])).toEqual({
      rank: 2,
      evidence: { relevant: 3, hits: [2, 4] },
    });
  });

  it.each([
    [{ a: 1, b: { c: 2, d: 3 } }, { b: { c: 2 } }, true],
    [{ a: "1" }, { a: 1 }, false],
    [{ a: [1, 2] }, { a: [1] }, false],
    [undefined, {}, false],
  ])("finds whether %j contains %j", (written, wanted, contains) => {
    expect(containsArguments(written, wanted)).toBe(contains);
  });
});
