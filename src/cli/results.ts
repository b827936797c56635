// Where a command's results go, and the flags, printing and gates that `bench` and `report` share.

import { dirname } from "node:path";
import type { Argv } from "yargs";
import { isUserError } from "../base/errors.js";
import type { Run } from "../bench/results.js";
import { checkWritable, sweepFoldersIn } from "../files/folder.js";
import { AnswersMissing } from "../judges/sheets/waiting.js";
import { renderWaiting } from "../report/improvement.js";
import { renderText } from "../report/text.js";
import { defaultRunFolder, formatJson, writeRun } from "../report/write-run.js";
import { applyGates } from "../score/gate.js";
import type { SummaryOptions } from "../score/summarize.js";
import type { Summary } from "../score/summary.js";
import { oneLine } from "../text/escape.js";
import { EXIT, type Io, say, switchFlag, textFlag, widthOf } from "./command.js";
import { deliverGate, GATE_FLAGS, type GateFlags, gatesOf } from "./gates.js";

/** `--out`, or a new folder in `reports/`, once it is known that `names` may be written there. */
export async function chooseOutput(
  flags: { out?: string; "dry-run"?: boolean },
  suite: string,
  names: readonly string[],
  io: Io,
): Promise<string> {
  const out = flags.out ?? defaultRunFolder(suite, new Date().toISOString());
  if (flags["dry-run"] || names.length === 0) return out;
  // No run comes back to the folder of one that was killed.
  if (flags.out === undefined) sweepFoldersIn(dirname(out));
  if (!(await checkWritable(out, names))) {
    say(io, `Warning: the disk of ${out} is full. Make room, or the result is only printed.`);
  }
  return out;
}

/** Says what could not be written, without ending the command. */
export function sayUnwritten(error: unknown, io: Io): void {
  if (!isUserError(error)) throw error;
  io.stderr.write(`tooltrial: ${oneLine(error.message)}\n`);
}

/** Says what a run waits for, and gives the exit code. Any other error is thrown again. */
export function deliverWaiting(error: unknown, { json }: { json?: boolean }, io: Io): number {
  if (!(error instanceof AnswersMissing && error.waiting)) throw error;
  for (const fault of error.faults) say(io, `Warning: ${fault}`);
  io.stdout.write(json ? formatJson(error.waiting) : renderWaiting(error.waiting, { width: widthOf(io) }));
  return EXIT.couldNotRun;
}

export interface ResultFlags extends GateFlags {
  out?: string;
  json?: boolean;
  verbose?: boolean;
  split?: SummaryOptions["split"];
}

export function declareResultFlags<Flags>(parser: Argv<Flags>): Argv<Flags & ResultFlags> {
  return parser
    .options({
      out: textFlag("The folder for the results"),
      json: switchFlag("Print the summary as JSON"),
      verbose: switchFlag("Print every finding and metric, and the method"),
      split: {
        ...textFlag(
          "The cases to score (default: all, or test if a set was tuned). Test cases are shown only if you ask",
        ),
        choices: ["test", "train", "all"],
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
  // Printed first, so that a folder that cannot be written does not cost the verdict.
  io.stdout.write(
    flags.json ? formatJson(summary) : renderText(summary, { verbose: flags.verbose, width: widthOf(io) }),
  );
  let isUnwritten = false;
  if (flags.out) {
    try {
      await write(flags.out, run, summary);
      say(io, `Results are in ${flags.out}`);
    } catch (error) {
      sayUnwritten(error, io);
      isUnwritten = true;
    }
  }
  const code = deliverGate(applyGates(summary, gatesOf(flags)), io);
  return isUnwritten && code === EXIT.done ? EXIT.couldNotRun : code;
}
