// What `bench` and `report` share: the flags for results, and printing and gating them.

import type { Argv } from "yargs";
import { UserError } from "../base/errors.js";
import type { Run } from "../bench/results.js";
import { renderText } from "../report/text.js";
import { formatJson, writeRun } from "../report/write-run.js";
import { applyGates } from "../score/gate.js";
import type { SummaryOptions } from "../score/summarize.js";
import type { Summary } from "../score/summary.js";
import { oneLine } from "../text/escape.js";
import { EXIT, type Io, widthOf } from "./command.js";
import { sayUnwritten } from "./output.js";

export interface ResultFlags {
  out?: string;
  json?: boolean;
  verbose?: boolean;
  split?: SummaryOptions["split"];
  "fail-on"?: string;
  /** As a share. */
  "max-loss"?: number;
}

/** Reads a flag's value, in points, as a share. */
export function pointsFlag(flag: string): (text: string) => number {
  return (text) => {
    const value = /^\d*\.?\d+%?$/.test(text) ? Number.parseFloat(text) : Number.NaN;
    if (value <= 100) return value / 100;
    throw new UserError(`--${flag} takes points from 0 to 100, such as 3, not "${text}".`);
  };
}

export function declareResultFlags<Flags>(parser: Argv<Flags>): Argv<Flags & ResultFlags> {
  return parser
    .options({
      out: { type: "string", requiresArg: true, description: "The folder for the results" },
      json: { type: "boolean", description: "Print the summary as JSON" },
      verbose: { type: "boolean", description: "Print every finding and metric, and the method" },
      split: {
        type: "string",
        choices: ["test", "train", "all"],
        requiresArg: true,
        description: "The cases to score (default: all, or test if a set was tuned)",
      },
      "fail-on": {
        type: "string",
        choices: ["worse"],
        requiresArg: true,
        description: "Exit with 1 if a set is worse",
      },
      "max-loss": {
        type: "string",
        requiresArg: true,
        coerce: pointsFlag("max-loss"),
        description: "Exit with 1 unless every set is shown to lose at most this many points",
      },
    })
    .group(["out", "json", "verbose", "split", "fail-on", "max-loss"], "Results:") as Argv<Flags & ResultFlags>;
}

/** Prints the summary, writes `flags.out` if it is set, applies the gates, and gives the exit code. */
export async function deliverResults(
  run: Run,
  summary: Summary,
  flags: ResultFlags,
  io: Io,
  write: typeof writeRun = writeRun,
): Promise<number> {
  const say = (line: string): boolean => io.stderr.write(`${oneLine(line)}\n`);
  // Printed first, so that a folder that cannot be written does not cost the verdict.
  io.stdout.write(
    flags.json ? formatJson(summary) : renderText(summary, { verbose: flags.verbose, width: widthOf(io) }),
  );
  let isUnwritten = false;
  if (flags.out) {
    try {
      await write(flags.out, run, summary);
      say(`Results are in ${flags.out}`);
    } catch (error) {
      sayUnwritten(error, io);
      isUnwritten = true;
    }
  }
  const { status, reasons } = applyGates(summary, {
    failOnWorse: flags["fail-on"] === "worse",
    maxLoss: flags["max-loss"],
  });
  for (const reason of reasons) say(`tooltrial: ${status === "failed" ? "the gate failed" : "no verdict"}: ${reason}`);
  if (isUnwritten && status === "passed") return EXIT.couldNotRun;
  return { passed: EXIT.done, failed: EXIT.gateFailed, undecided: EXIT.couldNotRun }[status];
}
