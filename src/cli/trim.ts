import { UserError } from "../base/errors.js";
import { forecastTrimming, type Trimming, trimSuite } from "../improve/trim.js";
import { renderTrimming } from "../report/improvement.js";
import { type Command, parseFlags, textFlag } from "./command.js";
import { improve, NEW_SET_FLAGS } from "./improve.js";

const USAGE = `tooltrial trim [suite.yaml] --into <set> [flags]

Cuts the text that is repeated or says least, lists every cut, and bounds the loss on the test cases. It needs no writer.`;

const FLAGS = {
  into: { ...textFlag("The name of the new set"), default: "trimmed" },
  cut: textFlag("The percentage of the text's tokens to take out (default: a third)"),
  ...NEW_SET_FLAGS,
} as const;

function parseShare(given: string | undefined): number | undefined {
  if (given === undefined) return undefined;
  const percentage = /^\d+(\.\d+)?%?$/.test(given) ? Number.parseFloat(given) : 0;
  if (percentage >= 1 && percentage <= 100) return percentage / 100;
  throw new UserError(`--cut takes a percentage from 1 to 100, such as 33, not "${given}".`);
}

export const run: Command = async (args, io) => {
  const flags = await parseFlags(args, io, USAGE, (parser) => parser.options(FLAGS));
  const own = { into: flags.into, cut: parseShare(flags.cut) };
  return improve<Trimming>(flags, io, {
    command: "trim",
    overrides: { confirmer: flags.confirm },
    forecast: (suite, options) => forecastTrimming(suite, { ...options, ...own }),
    run: (suite, options) => trimSuite(suite, { ...options, ...own }),
    render: renderTrimming,
  });
};
