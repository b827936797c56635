// Prints the simulated figures of docs/measurements.md. Usage: npm run simulate [-- <runs for each row>]

import { percent } from "../../src/text/format.js";
import { markdownTable } from "../../src/text/tables.js";
import { FEW_ORDERS, NO_EFFECT, PAIRS, TEN_POINTS } from "./settings.js";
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
console.log(`${runs} runs a row. A rate near 5% is good to ±${percent(1.96 * Math.sqrt((0.05 * 0.95) / runs))}.`);
