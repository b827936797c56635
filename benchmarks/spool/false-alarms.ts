import { compareSets, RUN_METRICS, toolMetrics, valuesOf } from "../../src/spool/traffic/compare.js";
import type { ServingRun } from "../../src/spool/traffic/runs.js";
import { noCalls } from "../../src/spool/traffic/runs.js";
import { welch } from "../../src/stats/intervals.js";
import { createRandom, type Random } from "../../src/stats/random.js";
import { describeSample } from "../../src/stats/sample.js";
import { holm } from "../../src/stats/verdict.js";
import { terminalTable } from "../../src/text/tables.js";

/** The share of runs that take up each tool. */
const UPTAKE: Record<string, number> = { search: 0.3, read: 0.7, grep: 0.5, glob: 0.2, list: 0.1, rare: 0.03 };
const RAISED_UPTAKE = { ...UPTAKE, search: 0.6 };
const SIZES = [
  [3, 3],
  [10, 10],
  [30, 30],
  [100, 100],
  [300, 300],
  [5, 50],
  [20, 200],
] as const;

/** Runs differ widely in length, in how often they fail and in what they cost, as real ones do. */
function drawRun(random: Random, uptake: Record<string, number>): ServingRun {
  const skewed = (spread: number): number => Math.exp(spread * random.normal());
  const run: ServingRun = {
    ...noCalls(),
    app: "",
    pid: 0,
    machine: "",
    file: "",
    set: "",
    start: 0,
    end: 0,
    toolCalls: new Map(),
  };
  const length = 3 * skewed(1);
  const [refusalRate, errorRate] = [0.04 * skewed(1), random.next() < 0.1 ? 0.5 : 0];
  for (const [tool, share] of Object.entries(uptake)) {
    if (random.next() >= share) continue;
    const calls = Math.ceil(length * skewed(0.5));
    run.toolCalls.set(tool, calls);
    run.calls += calls;
  }
  for (let call = 0; call < run.calls; call++) {
    const failure = random.next() < refusalRate ? "refused" : random.next() < errorRate ? "errors" : undefined;
    if (failure) run[failure]++;
    if (failure && random.next() < 0.5) run.retries++;
  }
  return Object.assign(run, { responseChars: run.calls * 800 * skewed(1), serverMs: run.calls * 10 * skewed(1.5) });
}

/** The p of each figure by Welch's test with no added caution. */
function plainPs(baseline: ServingRun[], other: ServingRun[]): number[] {
  return [...RUN_METRICS, ...Object.keys(UPTAKE).flatMap(toolMetrics)].flatMap(
    (metric) => welch(describeSample(valuesOf(metric, baseline)), describeSample(valuesOf(metric, other)))?.p ?? [],
  );
}

export interface AlarmRates {
  /** Shares of experiments on equal sets in which anything was called a difference. */
  uncorrected: number;
  plainHolm: number;
  ours: number;
  /** Of experiments in which one tool's uptake rose from 30% to 60%: the share that said so, and whose interval held it. */
  found: number;
  covered: number;
}

export function simulate(baselineRuns: number, otherRuns: number, experiments: number): AlarmRates {
  const random = createRandom(`${baselineRuns}:${otherRuns}`);
  const draw = (count: number, uptake = UPTAKE): ServingRun[] =>
    Array.from({ length: count }, () => drawRun(random, uptake));
  const rates: AlarmRates = { uncorrected: 0, plainHolm: 0, ours: 0, found: 0, covered: 0 };
  const note = (name: keyof AlarmRates, happened: boolean): void => {
    if (happened) rates[name] += 1 / experiments;
  };
  for (let experiment = 0; experiment < experiments; experiment++) {
    const [baseline, equal] = [
      { name: "a", runs: draw(baselineRuns) },
      { name: "b", runs: draw(otherRuns) },
    ];
    const ps = plainPs(baseline.runs, equal.runs);
    note("uncorrected", Math.min(...ps) < 0.05);
    note("plainHolm", Math.min(...holm(ps)) < 0.05);
    note(
      "ours",
      compareSets(baseline, [equal]).some(({ verdict }) => verdict !== "unclear"),
    );
    const raised = compareSets(baseline, [{ name: "b", runs: draw(otherRuns, RAISED_UPTAKE) }]);
    const search = raised.find(({ metric, tool }) => metric === "used" && tool === "search");
    note("found", search?.verdict === "higher");
    note("covered", Number(search?.low) <= 0.3 && Number(search?.high) >= 0.3);
  }
  return rates;
}

export function falseAlarms(): string {
  const header = ["runs", "false alarms: Welch", "Welch and Holm", "tooltrial", "30% to 60%: found", "in the interval"];
  const rows = SIZES.map(([baseline, other]) => [
    `${baseline} and ${other}`,
    ...Object.values(simulate(baseline, other, 2000)).map((rate) => `${(rate * 100).toFixed(1)}%`),
  ]);
  return terminalTable([header, ...rows]);
}
