import { UserError } from "../base/errors.js";
import { type Drafting, draftCases, forecastDrafting } from "../improve/draft-cases.js";
import { observeCases } from "../improve/observed-cases.js";
import { renderDrafting, renderObserving } from "../report/improvement.js";
import { formatJson } from "../report/write-run.js";
import { counted } from "../text/format.js";
import { type Command, EXIT, listFlag, parseFlags, say, textFlag, widthOf } from "./command.js";
import { improve, OUTPUT_FLAGS, WRITER_FLAG } from "./improve.js";
import { progressLine } from "./progress.js";
import { parseCount, readSuite, runOptions, SUITE_FLAGS } from "./suite-flags.js";

const USAGE = `tooltrial cases [suite.yaml] [flags]

Drafts requests for each tool, for the borders between look-alikes and with the host's own tools, for arguments and for no tool, and adds them to the suite's file of cases. The writer sees no description. With --from, it takes requests from your own transcripts instead.`;

const {
  sets: _sets,
  model: _model,
  view: _view,
  orders: _orders,
  "tool-choice": _choice,
  ...MODEL_FLAGS
} = SUITE_FLAGS;
const FLAGS = {
  from: listFlag("Transcripts of Claude Code or Codex, as files or folders, such as ~/.claude/projects"),
  server: textFlag("The server's name in those transcripts (default: any most of whose tools are the suite's)"),
  writer: WRITER_FLAG,
  answer: textFlag("Your agent's answer to the brief (default: cases-answer.csv)"),
  "per-tool": textFlag(
    "Tasks for each tool (default: 4 to 10, by the number of tools; with --from, 10 that went smoothly)",
  ),
  ...MODEL_FLAGS,
  ...OUTPUT_FLAGS,
} as const;

export const run: Command = async (args, io) => {
  const flags = await parseFlags(args, io, USAGE, (parser) => parser.options(FLAGS));
  if (flags.writer && flags.answer) throw new UserError("Give --writer or --answer, not both.");
  const own = { answer: flags.answer, perTool: parseCount(flags["per-tool"], "--per-tool", 50) };
  if (flags.from) {
    if (flags.answer || flags["dry-run"]) throw new UserError("--from takes no --answer or --dry-run. Leave it out.");
    // As the shell expands a glob, paths may follow the flag's first.
    const isSuite = (word: string): boolean =>
      /\.ya?ml$/i.test(word) || args.indexOf(word) < args.findIndex((each) => each.startsWith("--from"));
    const from = [...flags.from, ...flags.positionals.filter((word) => !isSuite(word))];
    const suite = readSuite({ ...flags, positionals: flags.positionals.filter(isSuite) }, "cases", {
      writer: flags.writer,
      drafting: true,
    });
    const progress = progressLine(io.stderr, "Preparing");
    const onAdding = (count: number, file: string): void => {
      progress.clear();
      say(
        io,
        `About to write ${counted(count, "request")} from your transcripts to ${file}, which may be committed. Known forms of secret are masked, but read them before you share them.`,
      );
    };
    const options = {
      ...runOptions(flags, io, progress),
      ...own,
      from,
      server: flags.server,
      onStep: progress.step,
      onAdding,
    };
    const { waiting, ...result } = await observeCases(suite, options).finally(progress.clear);
    const layout = { width: widthOf(io), verbose: flags.verbose };
    io.stdout.write(
      flags.json ? formatJson({ ...result, ...waiting }) : renderObserving({ ...result, waiting }, layout),
    );
    return EXIT.done;
  }
  if (flags.server) throw new UserError("--server is a name in transcripts. Add --from <path>.");
  return improve<Drafting>(flags, io, {
    command: "cases",
    overrides: { writer: flags.writer, drafting: true },
    forecast: (suite, options) => forecastDrafting(suite, { ...options, ...own }),
    run: async (suite, options) => ({ result: await draftCases(suite, { ...options, ...own }) }),
    render: renderDrafting,
  });
};
