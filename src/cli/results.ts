// What `bench` and `report` share: the flags for results, and printing and gating them.

import type { Argv } from "yargs";
import type { Run } from "../bench/results.js";
import { renderText } from "../report/text.js";
import { formatJson, writeRun } from "../report/write-run.js";
import { applyGates } from "../score/gate.js";
import type { SummaryOptions } from "../score/summarize.js";
import type { Summary } from "../score/summary.js";
import { oneLine } from "../text/escape.js";
import { EXIT, type Io, widthOf } from "./command.js";
import { deliverGate, GATE_FLAGS, type GateFlags, gatesOf } from "./gates.js";
import { sayUnwritten } from "./output.js";

export interface ResultFlags extends GateFlags {
  out?: string;
  json?: boolean;
  verbose?: boolean;
  split?: SummaryOptions["split"];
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
        description: "The cases to score (default: all, or test if a set was tuned; only test shows its test cases)",
      },
      ...GATE_FLAGS,
    })
    .group(["out", "json", "verbose", "split", ...Object.keys(GATE_FLAGS)], "Results:") as Argv<Flags & ResultFlags>;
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
  const code = deliverGate(applyGates(summary, gatesOf(flags)), io);
  return isUnwritten && code === EXIT.done ? EXIT.couldNotRun : code;
}
