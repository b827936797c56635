// Prints the simulation and the timing of docs/measurements.md. Usage: npm run bench:tune [-- <a suite's folder>]

import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../src/files/locations.js";
import { median } from "../src/stats/sample.js";
import { percent, signedPoints } from "../src/text/format.js";
import { markdownTable } from "../src/text/tables.js";
import { simulateTuning } from "./simulation/tuning.js";

const RUNS = 500;
const REPEATS = 7;
const BIN = join(PACKAGE_ROOT, "dist", "cli", "bin.js");

async function printSimulation(): Promise<void> {
  const rows = [["Writer", "Wrote a set", "Called better", "Training change", "Test change"]];
  for (const helps of [false, true]) {
    const { wroteASet, better, trainingGain, testGain } = await simulateTuning(RUNS, helps);
    const rates = [percent(wroteASet), percent(better), signedPoints(trainingGain), signedPoints(testGain)];
    rows.push([helps ? "Helpful" : "Noise", ...rates]);
  }
  console.log(markdownTable(rows));
}

/** Times the built program on a copy of a suite whose briefs and sheets have all been answered, so that no model is asked. */
function printTiming(folder: string): void {
  const seconds = new Map<string, number[]>(["bench", "tune", "trim"].map((command) => [command, []]));
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    for (const [command, times] of seconds) {
      const cwd = mkdtempSync(join(tmpdir(), "tooltrial-"));
      cpSync(folder, cwd, { recursive: true });
      for (const set of ["tuned", "trimmed"]) rmSync(join(cwd, "descriptions", set), { recursive: true, force: true });
      const start = performance.now();
      const { stdout } = spawnSync(process.execPath, [BIN, command, "--json"], { cwd, maxBuffer: Infinity });
      times.push((performance.now() - start) / 1000);
      rmSync(cwd, { recursive: true });
      const { arms, summary } = JSON.parse(`${stdout}` || "{}");
      if (!(arms ?? summary)) throw new Error(`${command} did not get to its end. Run it in ${folder} until it does.`);
    }
  }
  const rows = [...seconds].map(([command, times]) => [
    command,
    median(times).toFixed(2),
    (median(times) / median(seconds.get("bench") ?? [])).toFixed(1),
  ]);
  console.log(markdownTable([["Command", "Seconds", "In runs of bench"], ...rows]));
}

const [folder] = process.argv.slice(2);
if (folder) printTiming(folder);
else await printSimulation();
