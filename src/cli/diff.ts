import { UserError } from "../base/errors.js";
import { plainText } from "../files/terminal.js";
import { diffSurfaces } from "../review/diff/diff.js";
import { readMeasuredEffect } from "../review/diff/effect.js";
import { DIFF_GATES, gateDiff } from "../review/diff/gate.js";
import { formatDiffMarkdown } from "../review/diff/markdown.js";
import { formatDiffText } from "../review/diff/text.js";
import { formatSavedWarnings, readSavedSurface } from "../surface/saved.js";
import { toJson } from "../text/escape.js";
import { type Command, EXIT, parseFlags, textFlag } from "./command.js";
import { deliverGate, failOnFlag } from "./gates.js";

const USAGE = `Usage: tooltrial diff <old.json> <new.json> [flags]

Compare two surfaces. Each is a snapshot or a saved tools/list result: a file, or <git ref>:<path>.`;

export const run: Command = async (args, io) => {
  const flags = await parseFlags(args, io, USAGE, (parser) =>
    parser.options({
      format: { choices: ["text", "md", "json"] as const, default: "text", description: "md fits a GitHub comment" },
      "fail-on": failOnFlag(DIFF_GATES, "Exit with 1 on such a change: breaking, or any"),
      summary: textFlag("A benchmark's summary.json, to show the effect"),
    }),
  );
  const [before, after, ...extra] = [...flags.positionals, ...flags.afterDashes];
  if (before === undefined || after === undefined || extra.length > 0) {
    throw new UserError("Give two surfaces, the old one first: tooltrial diff main:surface.json surface.json");
  }
  const effect = flags.summary === undefined ? undefined : readMeasuredEffect(flags.summary);
  const surfaces = [readSavedSurface(before), readSavedSurface(after)] as const;
  for (const warning of surfaces.flatMap(formatSavedWarnings)) io.stderr.write(`tooltrial: ${plainText(warning)}\n`);
  const diff = await diffSurfaces(...surfaces);

  if (flags.format === "json") io.stdout.write(`${toJson({ ...diff, effect }, 2)}\n`);
  else if (flags.format === "md") io.stdout.write(formatDiffMarkdown(diff, { effect }));
  else io.stdout.write(formatDiffText(diff, { effect, color: io.stdout.isTTY && io.stdout.hasColors() }));

  const gate = gateDiff(diff, flags["fail-on"] ?? []);
  // The diff itself says why it failed.
  return gate.status === "failed" ? EXIT.gateFailed : deliverGate(gate, io);
};
