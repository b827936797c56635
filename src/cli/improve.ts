// What `cases`, `tune` and `trim` share.

import { UserError } from "../base/errors.js";
import type { JudgeForecast } from "../bench/forecast.js";
import type { Run, Warning } from "../bench/results.js";
import { replaceFiles } from "../files/folder.js";
import type { Improvement } from "../improve/workbench.js";
import { HOST_JUDGES, WRITERS } from "../judges/references.js";
import type { AnswersMissing } from "../judges/sheets/waiting.js";
import { renderForecasts } from "../report/spending.js";
import type { TextOptions } from "../report/text.js";
import { formatJson, OWN_FILES, writeRun } from "../report/write-run.js";
import type { RunOptions } from "../suite/run-suite.js";
import type { Suite, SuiteOverrides } from "../suite/suite.js";
import { EXIT, type Io, listFlag, say, switchFlag, textFlag, widthOf } from "./command.js";
import { progressLine } from "./progress.js";
import { chooseOutput, deliverWaiting, sayUnwritten } from "./results.js";
import { readSuite, runOptions, SUITE_FLAGS, type SuiteFlags } from "./suite-flags.js";

export const WRITER_FLAG = textFlag(`${WRITERS} (default: write a brief for your coding agent)`);

export const OUTPUT_FLAGS = {
  json: switchFlag("Print the result as JSON"),
  verbose: switchFlag("List everything in full"),
} as const;

export const NEW_SET_FLAGS = {
  writer: WRITER_FLAG,
  answer: listFlag("Your agent's answer to the brief, once for each part (default: <set>-answer.json)"),
  ...SUITE_FLAGS,
  model: { ...SUITE_FLAGS.model, description: `${SUITE_FLAGS.model.description}; repeatable` },
  sets: { ...SUITE_FLAGS.sets, description: "The set to start from (default: the suite's first)" },
  confirm: textFlag(`Another judge, such as ${HOST_JUDGES}, that scores the test split too`),
  out: textFlag("The folder for the test split's report"),
  ...OUTPUT_FLAGS,
} as const;

interface Flags extends SuiteFlags {
  json?: boolean;
  verbose?: boolean;
  out?: string;
  "dry-run"?: boolean;
}

export interface Work<Result> {
  command: string;
  overrides: SuiteOverrides;
  forecast(suite: Suite, options: RunOptions): Promise<JudgeForecast[]>;
  run(
    suite: Suite,
    options: RunOptions & { onStep(topic: string, detail: string): void; onUnwritten(error: unknown): void },
  ): Promise<{ result: Result; run?: Run }>;
  render(result: Result, layout: TextOptions): string;
}

/** Runs the work or its forecast, prints what came of it, and stores the run of the test split if there was one. */
export async function improve<Result extends object>(flags: Flags, io: Io, work: Work<Result>): Promise<number> {
  const { command } = work;
  const suite = readSuite(flags, command, work.overrides);
  if (flags.sets && suite.sets.length > 1) throw new UserError(`${command} starts from one set. Give --sets one name.`);
  const resultFile = `${command}.json`;
  const out = await chooseOutput(flags, suite.name, work.overrides.drafting ? [] : [...OWN_FILES, resultFile], io);

  const progress = progressLine(io.stderr, "Preparing");
  const options = { ...runOptions(flags, io, progress), onStep: progress.step };
  const layout = { width: widthOf(io), verbose: flags.verbose };
  if (flags["dry-run"]) {
    let { warnings } = suite;
    const onWarnings = (known: Warning[]): void => {
      warnings = known;
    };
    const forecasts = await work.forecast(suite, { ...options, onWarnings }).finally(progress.clear);
    const { maxRequests } = options;
    io.stdout.write(renderForecasts(forecasts, { ...layout, json: flags.json, maxRequests, warnings }));
    return EXIT.done;
  }
  const unwritten: unknown[] = [];
  const onUnwritten = (error: unknown): void => void unwritten.push(error);
  let outcome: Awaited<ReturnType<typeof work.run>>;
  try {
    outcome = await work.run(suite, { ...options, onUnwritten }).finally(progress.clear);
  } catch (error) {
    const code = deliverWaiting(error, flags, io);
    // To write the first brief is all that a first run of these is asked to do.
    return ["cases", "rewrite"].includes((error as AnswersMissing).waiting?.sheets[0]?.kind ?? "") ? EXIT.done : code;
  }
  const { result, run } = outcome;
  io.stdout.write(flags.json ? formatJson(result) : work.render(result, layout));
  for (const error of unwritten) sayUnwritten(error, io);
  const { summary } = result as Partial<Improvement>;
  if (run && summary) {
    await writeRun(out, run, summary);
    await replaceFiles(out, new Map([[resultFile, formatJson(result)]]));
    say(io, `Results are in ${out}`);
  }
  return unwritten.length ? EXIT.couldNotRun : EXIT.done;
}
