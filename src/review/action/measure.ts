import { join } from "node:path";
import { forecastSentence, usageSentence } from "../../report/spending.js";
import { writeRun } from "../../report/write-run.js";
import { applyGates, type GateResult } from "../../score/gate.js";
import type { Gates } from "../../score/gate-terms.js";
import { summarize } from "../../score/summarize.js";
import { decidingComparisons, type Summary } from "../../score/summary.js";
import { loadSuite } from "../../suite/load.js";
import { runSuite } from "../../suite/run-suite.js";
import { splitList } from "../../surface/filter.js";
import { oneLine } from "../../text/escape.js";
import { type MeasuredEffect, readMeasuredEffect } from "../diff/effect.js";

const LEAST_FAVOURABLE_FIRST = ["worse", "unclear", "same", "better"];
/** The warnings about no one set that bear on this run's figures. */
const DOUBTS = ["descriptions-unread", "failed-trials", "changed-by-host", "unknown-key"];
const PROGRESS_EVERY_MS = 30_000;

export interface MeasureOptions {
  suite: string;
  model?: string;
  gates: Gates;
  /** The surfaces to run: `base` and `head`, or `head` alone. */
  sides: string[];
}

export interface Measurement {
  /** Absent when nothing was compared. */
  effect?: MeasuredEffect;
  verdict?: string;
  gate: GateResult;
}

/** What the base had too is in the report, and would only bury the change. */
function causedByChange({ findings, warnings, leftOut }: Summary): Pick<MeasuredEffect, "findings" | "warnings"> {
  const newCases = new Set(leftOut.find(({ set }) => set === "base")?.cases);
  return {
    findings: findings.filter(
      ({ set, regressions, cases }) => set === "head" && (regressions || cases.some((id) => newCases.has(id))),
    ),
    warnings: warnings.flatMap(({ set, code, message }) => (set === "head" || DOUBTS.includes(code) ? message : [])),
  };
}

/** Runs the suite's cases on `base.json` and `head.json` of `results`, in place of its own sets. */
export async function measure(
  results: string,
  { suite: file, model, gates, sides }: MeasureOptions,
): Promise<Measurement> {
  const suite = loadSuite(file, { models: model === undefined ? undefined : splitList([model]) });
  const sets = sides.map((name) => ({ name, surface: join(results, `${name}.json`) }));
  let lastSaid = 0;
  const run = await runSuite(
    { ...suite, sets },
    {
      gates,
      onForecast: (forecast) => process.stdout.write(`${oneLine(forecastSentence(forecast, {}))}\n`),
      onUsage: (usage) => process.stdout.write(`${oneLine(usageSentence(usage))}\n`),
      onProgress({ done, total, control }) {
        if (Date.now() - lastSaid < PROGRESS_EVERY_MS) return;
        lastSaid = Date.now();
        process.stdout.write(`${done} of ${total} trials${control ? " of the control" : ""}\n`);
      },
    },
  );
  const summary = summarize(run);
  await writeRun(results, run, summary);
  const verdicts: string[] = decidingComparisons(summary).map(({ verdict }) => verdict);
  return {
    effect:
      sides.length > 1
        ? { ...readMeasuredEffect(join(results, "summary.json")), ...causedByChange(summary) }
        : undefined,
    verdict: LEAST_FAVOURABLE_FIRST.find((each) => verdicts.includes(each)),
    gate: applyGates(summary, gates),
  };
}
