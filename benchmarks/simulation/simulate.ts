// Prints the simulated figures of docs/measurements.md. Usage: npm run simulate [-- <runs for each row>]

import { percent } from "../../src/text/format.js";
import { markdownTable } from "../../src/text/tables.js";
import { FEW_ORDERS, NO_EFFECT, PAIRS, TEN_POINTS } from "./settings.js";
import { DEFAULT_SHEETS, type SheetRates, type SheetWorld, simulateSheets } from "./sheets.js";
import { type Rates, simulate, type World } from "./world.js";

type Column = [title: string, rate: keyof Rates];

const runs = Number(process.argv[2] ?? 4000);

function printTable(title: string, worlds: Record<string, World>, columns: Column[]): void {
  const rows = Object.entries(worlds).map(([name, world]) => {
    const rates = simulate(world, runs, name);
    return [name, ...columns.map(([, key]) => percent(rates[key]))];
  });
  console.log(markdownTable([[title, ...columns.map(([name]) => name)], ...rows]));
}

const FALSE_ALARMS: Column[] = [
  ["Called better or worse", "called"],
  ["By a plain paired t test", "plainCalled"],
];
printTable("No true effect", NO_EFFECT, FALSE_ALARMS);
printTable("No true effect, few orders", FEW_ORDERS, FALSE_ALARMS);
printTable("No true effect, pairs of orders", PAIRS, FALSE_ALARMS);
printTable("A true gain of 10 points", TEN_POINTS, [
  ["Called better", "better"],
  ["Interval holds the truth", "covered"],
]);

const SHEET_WORLDS: Record<string, Partial<SheetWorld>> = {
  "8 orders, correlation 0": { correlation: 0 },
  "8 orders, correlation 0.1": { correlation: 0.1 },
  "8 orders, correlation 0.25": {},
  "8 orders, correlation 1": { correlation: 1 },
  "8 orders, 3% coin flips": { flips: 0.03 },
  "8 orders, 1,000 cases": { cases: 1000, sheetsPerOrder: 5 },
  "4 orders of 2 sheets": { orders: 4, sheetsPerOrder: 2 },
  "4 orders": { orders: 4 },
  "2 orders": { orders: 2 },
};
const sheetRows = Object.entries(SHEET_WORLDS).map(([name, changes]) => {
  const [none, always, mostly] = [{}, { loss: 0.09 }, { loss: 0.09, misled: 0.75 }].map((truth) =>
    simulateSheets({ ...DEFAULT_SHEETS, ...changes, ...truth }, runs, name),
  ) as [SheetRates, SheetRates, SheetRates];
  const rates = [none.called, none.broken, none.unconfirmed, always.worse, always.either, mostly.either];
  return [name, ...rates.map((rate) => percent(rate))];
});
const SHEET_COLUMNS = [
  "False verdict",
  "False broken",
  "The same, unconfirmed",
  "9 points lost: worse",
  "worse or broken",
  "The same, 3 of 4 readers misled",
];
console.log(markdownTable([["Sheets", ...SHEET_COLUMNS], ...sheetRows]));
console.log(`${runs} runs a row. A rate near 5% is good to ±${percent(1.96 * Math.sqrt((0.05 * 0.95) / runs))}.`);
