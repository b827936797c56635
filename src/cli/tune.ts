import { forecastTuning, type Tuning, tuneSuite } from "../improve/tune.js";
import { renderTuning } from "../report/improvement.js";
import { type Command, parseFlags, textFlag } from "./command.js";
import { improve, NEW_SET_FLAGS } from "./improve.js";
import { parseCount } from "./suite-flags.js";

const USAGE = `tooltrial tune [suite.yaml] --into <set> [flags]

Has a writer mend what the judges miss on the training cases, and a second reader look for lost rules. The rewrite is tried as a whole, and scored once on the test cases.`;

const FLAGS = {
  into: { ...textFlag("The name of the new set"), default: "tuned" },
  "max-tokens": textFlag("The most tokens in a text (default: 100, or as many as the longest description has)"),
  ...NEW_SET_FLAGS,
} as const;

export const run: Command = async (args, io) => {
  const flags = await parseFlags(args, io, USAGE, (parser) => parser.options(FLAGS));
  const own = {
    into: flags.into,
    answers: flags.answer,
    maxTokens: parseCount(flags["max-tokens"], "--max-tokens", 10_000),
  };
  return improve<Tuning>(flags, io, {
    command: "tune",
    overrides: { writer: flags.writer, confirmer: flags.confirm },
    forecast: (suite, options) => forecastTuning(suite, { ...options, ...own }),
    run: (suite, options) => tuneSuite(suite, { ...options, ...own }),
    render: renderTuning,
  });
};
