import { expect, it } from "vitest";
import { FEW_ORDERS, NO_EFFECT, PAIRS, TEN_POINTS } from "../../benchmarks/simulation/settings.js";
import { simulate } from "../../benchmarks/simulation/world.js";

const RUNS = 300;
const ALLOWED = 0.05 + 2 * Math.sqrt((0.05 * 0.95) / RUNS);

it.each(["10 cases", "300 cases", "45 tasks, 1 to 20 paraphrases", "100 cases, a tenth of trials fail"])(
  "raises few false alarms: %s",
  (name) => {
    expect(simulate(NO_EFFECT[name], RUNS, name).called).toBeLessThan(ALLOWED);
  },
);

it.each(["10 tasks, 10 paraphrases each", "100 cases, five sets and a baseline", "300 cases, effect varies by order"])(
  "raises few false alarms where a plain t test raises many: %s",
  (name) => {
    const { called, plainCalled } = simulate(NO_EFFECT[name], RUNS, name);
    expect(called).toBeLessThan(ALLOWED);
    expect(plainCalled).toBeGreaterThan(0.12);
  },
);

it("raises few false alarms from two pooled pairs of orders", () => {
  expect(simulate(PAIRS["300 cases, a pair moves it 1 point"], RUNS, "pairs").called).toBeLessThan(ALLOWED);
});

it("raises few false alarms from two orders that matter much, and none from one", () => {
  expect(simulate(FEW_ORDERS["300 cases, varies by order, 2 orders"], RUNS, "two").called).toBeLessThan(ALLOWED);
  expect(simulate(FEW_ORDERS["300 cases, varies by order, 1 order"], 20, "one").called).toBe(0);
});

it("finds a gain of 10 points in 200 cases and 4 orders", () => {
  const { better, covered } = simulate(TEN_POINTS["200 cases"], RUNS, "power");
  expect(better).toBeGreaterThan(0.8);
  expect(covered).toBeGreaterThan(1 - ALLOWED);
});
