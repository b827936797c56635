import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { estimateMean } from "../../src/stats/estimate.js";
import { pairedDifference, shareInterval } from "../../src/stats/intervals.js";
import { createRandom } from "../../src/stats/random.js";
import { whatWouldSettle } from "../../src/stats/settle.js";
import { judgeFamily } from "../../src/stats/verdict.js";

const estimate = (rows, groupOf = [...rows.keys()]) =>
  estimateMean({ values: Float64Array.from(rows.flat()), orders: [rows[0]].flat().length, groupOf });
const times = (count, value) => new Array(count).fill(value);
const counts = (gained, lost, level) => estimate([...times(gained, 1), ...times(lost, -1), ...times(level, 0)]);
const verdict = (each) => judgeFamily([each], 0.02)[0].verdict;

const tables = (cell) =>
  fc
    .integer({ min: 1, max: 5 })
    .chain((orders) =>
      fc.array(fc.tuple(fc.nat(8), fc.array(cell, { minLength: orders, maxLength: orders })), {
        minLength: 1,
        maxLength: 30,
      }),
    )
    .filter((rows) => rows.some(([, cells]) => cells.some((value) => !Number.isNaN(value))))
    .map((rows) => ({ rows: rows.map(([, cells]) => cells), groups: rows.map(([group]) => group) }));

describe("any table, holes and uneven groups included", () => {
  const differences = tables(fc.constantFrom(-1, -0.3, 0, 0, 0.5, 1, 1, Number.NaN));

  it("has an interval of some width around its mean, which leaves out 0 exactly when p is under 0.05", () => {
    fc.assert(
      fc.property(differences, ({ rows, groups }) => {
        const { delta, low, high, p } = pairedDifference(estimate(rows, groups));
        expect(-1 <= low && low <= delta + 1e-12 && delta - 1e-12 <= high && high <= 1).toBe(true);
        expect(high - low).toBeGreaterThan(0.001);
        expect(low > 0 || high < 0).toBe(p < 0.05);
      }),
    );
  });

  it("gives the same p when the baseline and the set change places", () => {
    fc.assert(
      fc.property(differences, ({ rows, groups }) => {
        const mirrored = rows.map((cells) => cells.map((value) => -value));
        expect(pairedDifference(estimate(mirrored, groups)).p).toBeCloseTo(
          pairedDifference(estimate(rows, groups)).p,
          8,
        );
      }),
    );
  });

  it("learns nothing from paraphrases that only repeat", () => {
    fc.assert(
      fc.property(differences, ({ rows, groups }) => {
        const doubled = pairedDifference(estimate([...rows, ...rows], [...groups, ...groups]));
        expect(doubled.high).toBeCloseTo(pairedDifference(estimate(rows, groups)).high, 6);
      }),
    );
  });

  it("keeps a score's interval within 0 and 1, around the score", () => {
    fc.assert(
      fc.property(tables(fc.constantFrom(0, 1 / 3, 1, 1, 1, Number.NaN)), ({ rows, groups }) => {
        const { value, low, high } = shareInterval(estimate(rows, groups));
        expect(0 <= low && low <= value && value <= high && high <= 1 && low < high).toBe(true);
      }),
    );
  });
});

describe("verdicts", () => {
  it("counts every case once, however many of its orders were scored", () => {
    expect(
      estimate([
        [1, Number.NaN],
        [0, 0],
        [Number.NaN, Number.NaN],
      ]),
    ).toMatchObject({ mean: 0.5, cases: 2, scores: 3 });
  });

  it("needs six cases that differ before it calls a winner", () => {
    expect([1, 3, 5, 6].map((gained) => verdict(counts(gained, 0, 0)))).toEqual([
      "unclear",
      "unclear",
      "unclear",
      "better",
    ]);
    expect([5, 6].map((lost) => verdict(counts(0, lost, 54)))).toEqual(["unclear", "worse"]);
  });

  it("needs many cases that tie before it calls two sets the same", () => {
    expect([10, 100, 200].map((level) => verdict(counts(0, 0, level)))).toEqual(["unclear", "unclear", "same"]);
  });

  it("puts worse before same", () => {
    expect(judgeFamily([counts(0, 20, 4000)], 0.02)[0]).toMatchObject({
      verdict: "worse",
      low: expect.closeTo(-0.007, 3),
    });
  });

  it("does not believe a gain that one order of four brings", () => {
    expect(verdict(estimate(times(300, 0).map((_, row) => [row % 2, 0, 0, 0])))).toBe("unclear");
  });

  it("withdraws a narrow win when it is the best of five", () => {
    const narrow = counts(25, 11, 277);
    expect(verdict(narrow)).toBe("better");
    const [first] = judgeFamily([narrow, ...times(4, counts(10, 10, 293))], 0.02);
    expect(first).toMatchObject({ verdict: "unclear", p: expect.closeTo(first.pUnadjusted * 5, 10) });
  });
});

describe("what would settle it", () => {
  it("asks for the cases that give 80% power", () => {
    // A gain of 0.06 with a standard deviation of 0.42 needs (2.8 × 0.42 / 0.06)² = 388.
    expect(whatWouldSettle(counts(12, 6, 82), 0.02)).toEqual({
      more: "cases",
      cases: 400,
      orders: 1,
      verdict: "better",
    });
  });

  it("asks for orders when they are what varies", () => {
    const byOrder = estimate(times(300, 0).map((_, row) => [row % 2, 0, row % 5 ? 0 : 1, 0]));
    expect(whatWouldSettle(byOrder, 0.02)).toMatchObject({ more: "orders", cases: 300, verdict: "better" });
  });

  it("aims at same when nothing differs, and gives up when no margin is allowed", () => {
    expect(whatWouldSettle(counts(0, 0, 20), 0.02)).toMatchObject({ cases: 200, verdict: "same" });
    expect(whatWouldSettle(counts(3, 3, 20), 0)).toBeUndefined();
  });
});

describe("random numbers", () => {
  it("stay the same for a seed, since cached trials depend on them", () => {
    expect(
      createRandom(1)
        .shuffle([..."abcdefgh"])
        .join(""),
    ).toMatchInlineSnapshot(`"dacbhfeg"`);
  });

  it("shuffle evenly", () => {
    const [random, seen] = [createRandom("even"), new Map()];
    for (let draw = 0; draw < 6000; draw++) {
      const order = random.shuffle(["a", "b", "c"]).join("");
      seen.set(order, (seen.get(order) ?? 0) + 1);
    }
    expect([...seen.values()].map((count) => Math.abs(count - 1000) < 100)).toEqual(times(6, true));
  });
});
