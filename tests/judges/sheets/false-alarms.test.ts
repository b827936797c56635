import fc from "fast-check";
import { expect, it } from "vitest";
import { DEFAULT_SHEETS, simulateSheets } from "../../../benchmarks/simulation/sheets.js";
import { DEFAULT_READINGS } from "../../../src/bench/plan.js";
import { sheetsToConfirm } from "../../../src/stats/verdict.js";

it("asks just enough sheets that a fifth of coin flips break no case one time in twenty", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 100_000 }), fc.integer({ min: 1, max: 49 }), (cases, sets) => {
      const falseAlarms = (sheets) => (cases * sets) / 5 / 4 ** sheets;
      expect(falseAlarms(sheetsToConfirm(cases, sets))).toBeLessThanOrEqual(0.05 + 1e-12);
      expect(falseAlarms(sheetsToConfirm(cases, sets) - 1)).toBeGreaterThan(0.05);
    }),
  );
});

it("keeps false alarms at 5% by default, where a reader's answers go together, and catches 9 points", () => {
  const world = { ...DEFAULT_SHEETS, orders: DEFAULT_READINGS };
  const { called, broken } = simulateSheets(world, 600, "none");
  expect(Math.max(called, broken)).toBeLessThanOrEqual(0.05);
  expect(simulateSheets({ ...world, loss: 0.09 }, 100, "loss").either).toBeGreaterThan(0.9);
  const few = simulateSheets({ ...world, orders: 2 }, 600, "few");
  expect([few.unconfirmed > 0.5, few.broken <= 0.05]).toEqual([true, true]);
});
