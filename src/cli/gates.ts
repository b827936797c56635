// The gates of `bench` and `report`: their flags, and what is said of the outcome.

import { UserError } from "../base/errors.js";
import { suggestName } from "../base/suggest.js";
import type { GateResult } from "../score/gate.js";
import { type Gates, parsePoints } from "../score/gate-terms.js";
import { splitList } from "../surface/filter.js";
import { EXIT, type Io, say, textFlag } from "./command.js";

export interface GateFlags {
  "fail-on"?: string[];
  /** These two are shares. */
  "max-loss"?: number;
  min?: number;
}

/** Reads a flag's value, in points, as a share. */
export function pointsFlag(flag: string): (given: string | string[]) => number {
  return (given) => {
    if (Array.isArray(given)) throw new UserError(`--${flag} takes one value. Give it once.`);
    return parsePoints(given, `--${flag}`);
  };
}

/** A flag that takes some of `names`, with commas or by being repeated. */
export function failOnFlag(names: string[], description: string) {
  const coerce = (given: string[]): string[] => {
    const gates = splitList(given);
    const unknown = gates.length ? gates.find((gate) => !names.includes(gate)) : "";
    if (unknown === undefined) return gates;
    throw new UserError(`--fail-on cannot hold "${unknown}". ${suggestName(unknown, names)}`);
  };
  return { ...textFlag(description), array: true, coerce } as const;
}

export const GATE_FLAGS = {
  "fail-on": failOnFlag(
    ["worse", "broken"],
    "Exit with 1 if a set is worse, or always loses a case that the baseline always wins: worse, broken or both",
  ),
  "max-loss": {
    ...textFlag("Exit with 1 unless every set is shown to lose at most this many points"),
    coerce: pointsFlag("max-loss"),
  },
  min: { ...textFlag("Exit with 1 if a set's deciding metric is under this percent"), coerce: pointsFlag("min") },
} as const;

export function gatesOf({ "fail-on": names = [], "max-loss": maxLoss, min }: GateFlags): Gates {
  return { failOnWorse: names.includes("worse"), failOnBroken: names.includes("broken"), maxLoss, min };
}

/** Says why, and gives the exit code. */
export function deliverGate({ status, reasons, sensitivity = [] }: GateResult, io: Io): number {
  const lead = { passed: "the gate passed", failed: "the gate failed", undecided: "no verdict" }[status];
  for (const line of [...reasons, ...sensitivity]) say(io, `tooltrial: ${lead}: ${line}`);
  return { passed: EXIT.done, failed: EXIT.gateFailed, undecided: EXIT.couldNotRun }[status];
}
