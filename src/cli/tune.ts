import { UserError } from "../base/errors.js";
import { forecastTuning, type Tuning, tuneSuite } from "../improve/tune.js";
import { renderTuning } from "../report/improvement.js";
import { type Command, listFlag, parseFlags, textFlag } from "./command.js";
import { improve, NEW_SET_FLAGS, WRITER_FLAG } from "./improve.js";
import { parseCount } from "./suite-flags.js";

const USAGE = `tooltrial tune [suite.yaml] --into <set> [flags]

Has the descriptions that go wrong on the training cases rewritten, keeps what helps, and scores the new set once on the test cases.`;

const FLAGS = {
  into: { ...textFlag("The name of the new set"), default: "tuned" },
  writer: WRITER_FLAG,
  answer: listFlag(
    "Your agent's answer to the brief, with up to five versions for each tool; once for each round (default: <set>-answer.json)",
  ),
  rounds: textFlag("How many times the findings are taken up (default: 3 with a writer, and 1 with a brief)"),
  rewrites: textFlag("The most rewrites to try in all (default: 100 with a writer)"),
  "max-tokens": textFlag("The most tokens in a description (default: 100, or as many as it has)"),
  ...NEW_SET_FLAGS,
} as const;

export const run: Command = async (args, io) => {
  const flags = await parseFlags(args, io, USAGE, (parser) => parser.options(FLAGS));
  if (flags.writer && flags.answer) throw new UserError("Give --writer or --answer, not both.");
  const own = {
    into: flags.into,
    answers: flags.answer,
    rounds: parseCount(flags.rounds, "--rounds", 100),
    rewrites: parseCount(flags.rewrites, "--rewrites", 10_000),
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
