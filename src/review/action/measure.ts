import { join } from "node:path";
import { shellWord } from "../../files/terminal.js";
import { AnswersMissing } from "../../judges/sheets/waiting.js";
import { sheetsSentence } from "../../report/sentences.js";
import { forecastSentence, usageSentence } from "../../report/spending.js";
import { writeRun } from "../../report/write-run.js";
import { applyGates, type GateResult } from "../../score/gate.js";
import { type Gates, hasGate } from "../../score/gate-terms.js";
import { summarize } from "../../score/summarize.js";
import { decidingComparisons, type Summary } from "../../score/summary.js";
import { atCommit, usesSheets } from "../../suite/base.js";
import { loadSuite } from "../../suite/load.js";
import { runSuite } from "../../suite/run-suite.js";
import type { Suite } from "../../suite/suite.js";
import { splitList } from "../../surface/filter.js";
import { ORIGINAL } from "../../surface/set.js";
import { oneLine } from "../../text/escape.js";
import { listed } from "../../text/format.js";
import { type MeasuredEffect, readMeasuredEffect } from "../diff/effect.js";

const LEAST_FAVOURABLE_FIRST = ["worse", "unclear", "same", "better"];
/** The warnings about no one set that bear on this run's figures. */
const DOUBTS = ["descriptions-unread", "failed-trials", "changed-by-host", "unknown-key", "few-readings"];
const PROGRESS_EVERY_MS = 30_000;

export interface MeasureOptions {
  suite: string;
  model?: string;
  gates: Gates;
  /** The surfaces to run: `base` and `head`, or `head` alone. */
  sides: string[];
  /** The base's commit, and the path of its snapshot if that is committed. */
  commit: string;
  snapshot?: string;
  /** The set that the head's surface was printed with. */
  headSet?: string;
}

export interface Measurement {
  /** Absent when nothing was compared. */
  effect?: MeasuredEffect;
  verdict?: string;
  gate: GateResult;
  /** What a reviewer must know of the answers. */
  notes?: string[];
  /** Where answers are missing: the command that asks for them. */
  command?: string;
}

/** What the base had too is in the report, and would only bury the change. */
function causedByChange({ findings, warnings, leftOut, moved, models }: Summary): Partial<MeasuredEffect> {
  const newCases = new Set(leftOut.find(({ set }) => set === "base")?.cases);
  const agents = models.flatMap(({ name, kind }) => (kind === "agent" ? name : []));
  return {
    moved: agents.length ? moved?.filter(({ model }) => agents.includes(model)) : undefined,
    limits: models.flatMap((model) => sheetsSentence(model) ?? []).join(" "),
    findings: findings.filter(
      ({ set, regressions, cases }) => set === "head" && (regressions || cases.some((id) => newCases.has(id))),
    ),
    warnings: warnings.flatMap(({ set, code, message }) => (set === "head" || DOUBTS.includes(code) ? message : [])),
  };
}

async function measureSuite(results: string, suite: Suite, { gates, sides }: MeasureOptions): Promise<Measurement> {
  let lastSaid = 0;
  const run = await runSuite(suite, {
    gates,
    replayOnly: true,
    onForecast: (forecast) => process.stdout.write(`${oneLine(forecastSentence(forecast, {}))}\n`),
    onUsage: (usage) => process.stdout.write(`${oneLine(usageSentence(usage))}\n`),
    onProgress({ done, total, control, unit = "trials" }) {
      if (Date.now() - lastSaid < PROGRESS_EVERY_MS) return;
      lastSaid = Date.now();
      process.stdout.write(`${done} of ${total} ${unit}${control ? " of the control" : ""}\n`);
    },
  });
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
    notes: summary.warnings.flatMap(({ code, message }) => (code === "baseline-answers-edited" ? message : [])),
  };
}

/** The command that asks for just the answers that this review replays. */
function commandFor(
  { sets }: Suite,
  { suite, model, gates, sides, commit, snapshot, headSet = ORIGINAL }: MeasureOptions,
): string {
  const isImplied = sets.every(({ name, surface }) => surface || name === headSet);
  const flags = {
    base: sides.length > 1 && commit.slice(0, 12) + (snapshot ? `:${snapshot}` : ""),
    sets: !isImplied && headSet,
    model,
    "fail-on": gates.failOnBroken && "broken",
  };
  const words = Object.entries(flags).flatMap(([flag, value]) => (value ? [`--${flag}`, value] : []));
  return ["tooltrial", "bench", suite, ...words].map((word) => shellWord(word, "linux")).join(" ");
}

/** Runs the suite's cases on `base.json` and `head.json` of `results`, in place of its own sets. */
export async function measure(results: string, options: MeasureOptions): Promise<Measurement> {
  const { model, gates, sides, commit } = options;
  const given = loadSuite(options.suite, { models: model === undefined ? undefined : splitList([model]) });
  const suite = { ...given, sets: sides.map((name) => ({ name, surface: join(results, `${name}.json`) })) };
  try {
    return usesSheets(suite) && sides.length > 1
      ? await atCommit(suite, commit, [suite.answers], ([baseAnswers]) =>
          measureSuite(results, { ...suite, baseAnswers }, options),
        )
      : await measureSuite(results, suite, options);
  } catch (error) {
    if (!(error instanceof AnswersMissing)) throw error;
    const models = suite.models.filter(({ name, reference }) => !error.judges.includes(name ?? reference));
    const rest = models.length ? await measureSuite(results, { ...suite, models }, options) : undefined;
    const missing = `There are no answers of ${listed(error.judges)} for ${sides.length > 1 ? "this change" : "these cases"}, so nothing shows what your agent does with it.`;
    const failed = rest?.gate.status === "failed" ? rest.gate : undefined;
    return {
      ...rest,
      gate:
        failed ?? (hasGate(gates) ? { status: "undecided", reasons: [missing] } : { status: "passed", reasons: [] }),
      notes: hasGate(gates) && !failed ? [] : [missing],
      command: commandFor(given, options),
    };
  }
}
