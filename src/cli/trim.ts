import { UserError } from "../base/errors.js";
import { forecastTrimming, type Trimming, type TrimOptions, trimSuite } from "../improve/trim.js";
import { renderTrimming } from "../report/improvement.js";
import { counted, percent, whole } from "../text/format.js";
import { type Command, parseFlags, say, textFlag } from "./command.js";
import { improve, NEW_SET_FLAGS } from "./improve.js";

const USAGE = `tooltrial trim [suite.yaml] --into <set> [flags]

Compacts the schemas, has a writer shorten the text and a second reader look for lost rules, and bounds the loss on the test cases.`;

const FLAGS = {
  into: { ...textFlag("The name of the new set"), default: "trimmed" },
  cut: textFlag("The percentage of the text's tokens that the writer is asked to take out (default: half)"),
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
  const onCompacted: TrimOptions["onCompacted"] = ({ before, compacted }) => {
    const saving = `${whole(before - compacted)} of ${counted(before, "token")} (${percent(1 - compacted / before, 0)})`;
    if (compacted < before) say(io, `"compact-schemas: true" in a set's _set.md saves ${saving}, and needs no judge.`);
  };
  const own = { into: flags.into, answers: flags.answer, cut: parseShare(flags.cut), onCompacted };
  return improve<Trimming>(flags, io, {
    command: "trim",
    overrides: { writer: flags.writer, confirmer: flags.confirm },
    forecast: (suite, options) => forecastTrimming(suite, { ...options, ...own }),
    run: (suite, options) => trimSuite(suite, { ...options, ...own }),
    render: renderTrimming,
  });
};
