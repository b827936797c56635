import { join } from "node:path";
import { UserError } from "../base/errors.js";
import { replaceFiles } from "../files/folder.js";
import { explainSuite, forecastExplanation } from "../improve/explain.js";
import { AGENT } from "../judges/references.js";
import { renderExplanationText } from "../report/explanation.js";
import { renderExplanationHtml } from "../report/html/explanation.js";
import { renderForecasts } from "../report/spending.js";
import { formatJson } from "../report/write-run.js";
import type { ModelEntry } from "../suite/suite.js";
import { splitList } from "../surface/filter.js";
import { counted } from "../text/format.js";
import { type Command, EXIT, listFlag, parseFlags, say, switchFlag, textFlag, widthOf } from "./command.js";
import { progressLine } from "./progress.js";
import { chooseOutput, deliverWaiting } from "./results.js";
import { readSuite, runOptions, SUITE_FLAGS } from "./suite-flags.js";

const USAGE = `tooltrial explain [suite.yaml] [flags]

Takes each sentence of a description out in turn, and says what it earns, what it steals and what it costs in tokens.`;

const FLAGS = {
  tool: listFlag("Names or globs, as in a,b (default: the tools in the top findings)"),
  ...SUITE_FLAGS,
  split: { ...textFlag("The cases to use (default: all but the test cases)"), choices: ["train", "test"] },
  out: textFlag("The folder for explain.html and explain.json (default: a new one in reports/)"),
  json: switchFlag("Print the result as JSON"),
  verbose: switchFlag("List every case that a sentence moves"),
} as const;
const FILES = { html: "explain.html", json: "explain.json" };

export const run: Command = async (args, io) => {
  const flags = await parseFlags(args, io, USAGE, (parser) => parser.options(FLAGS));
  const given = readSuite(flags, "explain");
  // An agent would need new sheets for each sentence, so any other judge goes first.
  const needsSheets = ({ reference }: ModelEntry): number => Number(reference.split(":")[0] === AGENT);
  const suite = {
    ...given,
    split: flags.split,
    models: given.models.toSorted((a, b) => needsSheets(a) - needsSheets(b)),
  };
  if (suite.models.length > 1) {
    if (flags.model) throw new UserError("explain asks one judge. Give --model once.");
    say(io, `explain asks ${suite.models[0]?.reference}. --model names another judge.`);
  }
  const out = await chooseOutput(flags, suite.name, Object.values(FILES), io);

  const progress = progressLine(io.stderr, "Preparing the trials");
  const options = { ...runOptions(flags, io, progress), tools: flags.tool && splitList(flags.tool) };
  if (flags["dry-run"]) {
    const forecast = await forecastExplanation(suite, options).finally(progress.clear);
    io.stdout.write(
      renderForecasts([forecast], {
        json: flags.json,
        maxRequests: options.maxRequests,
        width: widthOf(io),
        warnings: suite.warnings,
      }),
    );
    if (!flags.tool)
      say(
        io,
        "That finds the tools to explain. Each of their sentences then costs a run of one set: --tool counts those too.",
      );
    return EXIT.done;
  }
  const explanation = await explainSuite(suite, {
    ...options,
    onPlan({ sentences, trials }) {
      progress.clear();
      if (sentences) say(io, `Taking out ${counted(sentences, "sentence")}, in ${counted(trials, "trial")}.`);
    },
  })
    .finally(progress.clear)
    .catch((error) => deliverWaiting(error, flags, io));
  if (typeof explanation === "number") return explanation;
  const json = formatJson(explanation);
  io.stdout.write(
    flags.json ? json : renderExplanationText(explanation, { verbose: flags.verbose, width: widthOf(io) }),
  );
  await replaceFiles(
    out,
    new Map([
      [FILES.json, json],
      [FILES.html, renderExplanationHtml(explanation)],
    ]),
  );
  say(io, `Each sentence is shaded in ${join(out, FILES.html)}`);
  return EXIT.done;
};
