import fc from "fast-check";
import { expect, test } from "vitest";
import { simulate } from "../../../benchmarks/spool/false-alarms.js";
import { estimateDifference, estimateMean } from "../../../src/spool/traffic/compare.js";
import { Percentiles } from "../../../src/spool/traffic/runs.js";

const sample = fc.array(fc.nat(1000), { minLength: 2, maxLength: 30 });

test("an interval has width, holds its difference, agrees with p and mirrors when the sides swap", () => {
  fc.assert(
    fc.property(sample, sample, (a, b) => {
      const [forward, back] = [estimateDifference(a, b, "ms"), estimateDifference(b, a, "ms")];
      expect(forward.low).toBeLessThan(forward.delta);
      expect(forward.high).toBeGreaterThan(forward.delta);
      expect(forward.p < 0.05).toBe(forward.low > 0 || forward.high < 0);
      expect(back.low).toBeCloseTo(-forward.high, 6);
    }),
  );
});

test("a few runs that agree prove little, and one proves nothing", () => {
  expect(estimateMean([0, 0, 0], "share").high).toBeGreaterThan(0.5);
  expect(estimateDifference([0, 0, 0], [1, 1, 1], "share").p).toBeGreaterThan(0.05);
  expect(estimateDifference([1], [5, 6], "ms")).toBeUndefined();
  expect(estimateMean([], "ms")).toEqual({ value: null, low: null, high: null });
});

test("does not cry wolf where Welch's test with Holm's correction does", () => {
  const rates = simulate(10, 60, 200);
  expect(rates.plainHolm).toBeGreaterThan(0.2);
  expect(rates.ours).toBeLessThan(0.05);
});

test("percentiles are within a percent", () => {
  fc.assert(
    fc.property(sample, fc.constantFrom(0.5, 0.95), (values, share) => {
      const percentiles = new Percentiles();
      for (const value of values) percentiles.add(value);
      const exact = values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
      expect(Math.abs(percentiles.at(share) - exact)).toBeLessThanOrEqual(exact * 0.01);
    }),
  );
});
