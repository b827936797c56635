// Expected values are from SciPy 1.17.1 and statsmodels 0.15.0.

import { describe, expect, it } from "vitest";
import { estimateMean } from "../../src/stats/estimate.js";
import { pairedDifference, shareInterval, totalVariance, welch } from "../../src/stats/intervals.js";
import { describeSample } from "../../src/stats/sample.js";
import { criticalT, twoSidedP } from "../../src/stats/student.js";
import { holm } from "../../src/stats/verdict.js";

const estimate = (rows) =>
  estimateMean({ values: Float64Array.from(rows.flat()), orders: [rows[0]].flat().length, groupOf: [...rows.keys()] });
const near = (values, digits = 8) =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [key, expect.closeTo(value, digits)]));
const times = (count, value) => new Array(count).fill(value);

// Student's own data (1908): hours of sleep gained under two drugs.
const FIRST = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2];
const SECOND = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4];

describe("Student's t", () => {
  it.each([
    [0.5, 1, 0.7048327646991335],
    [2, 3.5, 0.12613852257591343],
    [-2.1, 9, 0.06511828241215196],
    [1.96, 300, 0.050921252324538195],
    [6, 40, 4.7264551327881806e-7],
    [12, 2000, 4.3657024952174695e-32],
    [0.01, 50000, 0.9920213272668595],
  ])("gives t.sf at t = %d with %d degrees", (t, degrees, p) => {
    expect(twoSidedP(t, degrees) / p).toBeCloseTo(1, 8);
  });

  it.each([
    [1, 0.05, 12.706204736174705],
    [2.7, 0.05, 3.3921483831737524],
    [9, 0.05, 2.2621571627982053],
    [29, 0.01, 2.7563859036706053],
    [499, 0.05, 1.964729390987689],
  ])("gives t.isf with %d degrees at %d", (degrees, alpha, t) => {
    expect(criticalT(degrees, alpha)).toBeCloseTo(t, 8);
  });
});

describe("differences", () => {
  it("matches ttest_ind(equal_var=False)", () => {
    expect(welch(describeSample(FIRST), describeSample(SECOND))).toEqual(
      near({ delta: 1.58, low: -0.20548323071171137, high: 3.3654832307117104, p: 0.0793941401873583 }),
    );
  });

  it("has no Welch interval for samples that show no spread", () => {
    expect(welch(describeSample([1]), describeSample([1, 2]))).toBeUndefined();
    expect(welch(describeSample([1, 1]), describeSample([2, 2]))).toBeUndefined();
  });

  it("matches ttest_rel with one order and no groups", () => {
    expect(pairedDifference(estimate(times(25, 1).concat(times(11, -1), times(277, 0))))).toEqual(
      near({ delta: 14 / 313, low: 0.007280536540671657, high: 0.08217633246891301, p: 0.019389390497181185 }),
    );
  });

  it("never gives a smaller p than an exact test could: nine pairs differ, so 2 in 512 and not ttest_rel's 0.0028", () => {
    const { delta, p } = pairedDifference(estimate(SECOND.map((hours, index) => (hours - FIRST[index]) / 10)));
    expect(delta).toBeCloseTo(0.158, 10);
    expect(p).toBeGreaterThanOrEqual(2 / 512);
    expect(p).toBeLessThan(0.05);
  });

  it("matches the mean squares of anova_lm on groups and orders, with Satterthwaite's degrees", () => {
    const table = estimate([
      [0.3, 0.1, 0.2, 0.4],
      [0, -0.1, 0.1, 0],
      [0.5, 0.4, 0.2, 0.6],
      [-0.2, 0, -0.1, 0.1],
      [0.1, 0.3, 0, 0.2],
      [0.4, 0.2, 0.3, 0.3],
      [0.2, 0, 0.1, 0.4],
      [0.6, 0.5, 0.7, 0.4],
    ]);
    const [groups, orders, residual] = [0.16357142857142856, 0.02583333333333333, 0.01607142857142857];
    expect(table).toMatchObject(
      near({ groupVariance: groups / 32, orderVariance: orders / 32, residualVariance: residual / 32 }, 12),
    );
    expect(totalVariance({ ...table, residualVariance: table.orderVariance * 2 }).degrees).toBeCloseTo(
      8.869460164441634,
      8,
    );
    // Satterthwaite's degrees reach 0.1744. Each part's own t.isf, with half of the residual set aside, reaches further.
    const reach = 0.1849708394633387;
    expect(pairedDifference(table)).toMatchObject(near({ delta: 0.225, low: 0.225 - reach, high: 0.225 + reach }));
  });

  it("reaches as far as proportion_confint(0, 20, method='beta') when 20 cases all tie", () => {
    expect(pairedDifference(estimate(times(20, 0)))).toEqual(
      near({ delta: 0, low: -0.16843347098308534, high: 0.16843347098308534, p: 1 }),
    );
  });
});

it("matches multipletests(method='holm')", () => {
  expect(holm([0.01, 0.04, 0.03, 0.005, 0.6])).toEqual(
    [0.04, 0.09, 0.09, 0.025, 0.6].map((p) => expect.closeTo(p, 12)),
  );
});

it("is within 0.05 points of proportion_confint(233, 313, method='wilson'), which takes z for t", () => {
  expect(shareInterval(estimate(times(233, 1).concat(times(80, 0))))).toEqual(
    near({ value: 233 / 313, low: 0.6933251104138929, high: 0.7895662402618571 }, 3),
  );
});
