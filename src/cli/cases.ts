import { UserError } from "../base/errors.js";
import { type Drafting, draftCases, forecastDrafting } from "../improve/draft-cases.js";
import { renderDrafting } from "../report/improvement.js";
import { type Command, parseFlags, textFlag } from "./command.js";
import { improve, OUTPUT_FLAGS, WRITER_FLAG } from "./improve.js";
import { parseCount, SUITE_FLAGS } from "./suite-flags.js";

const USAGE = `tooltrial cases [suite.yaml] [flags]

Drafts requests for each tool, for the borders between look-alikes and with the host's own tools, for arguments and for no tool, and adds them to the suite's file of cases. The writer sees no description.`;

const {
  sets: _sets,
  model: _model,
  view: _view,
  orders: _orders,
  "tool-choice": _choice,
  ...MODEL_FLAGS
} = SUITE_FLAGS;
const FLAGS = {
  writer: WRITER_FLAG,
  answer: textFlag("Your agent's answer to the brief (default: cases-answer.csv)"),
  "per-tool": textFlag("Tasks for each tool (default: 4 to 10, by the number of tools)"),
  ...MODEL_FLAGS,
  ...OUTPUT_FLAGS,
} as const;

export const run: Command = async (args, io) => {
  const flags = await parseFlags(args, io, USAGE, (parser) => parser.options(FLAGS));
  if (flags.writer && flags.answer) throw new UserError("Give --writer or --answer, not both.");
  const own = { answer: flags.answer, perTool: parseCount(flags["per-tool"], "--per-tool", 50) };
  return improve<Drafting>(flags, io, {
    command: "cases",
    overrides: { writer: flags.writer, drafting: true },
    forecast: (suite, options) => forecastDrafting(suite, { ...options, ...own }),
    run: async (suite, options) => ({ result: await draftCases(suite, { ...options, ...own }) }),
    render: renderDrafting,
  });
};
