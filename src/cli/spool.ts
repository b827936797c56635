import { createWriteStream, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { codeOf, UserError } from "../base/errors.js";
import { notWritten } from "../files/atomic.js";
import { callsCsv, runsCsv } from "../spool/traffic/csv.js";
import { summarizeTraffic } from "../spool/traffic/summary.js";
import { formatSkipped, formatTraffic } from "../spool/traffic/text.js";
import { Traffic } from "../spool/traffic/traffic.js";
import { toJson } from "../text/escape.js";
import { type Command, EXIT, type Io, parseFlags, switchFlag, textFlag, widthOf } from "./command.js";
import { withProgress } from "./progress.js";

const USAGE = `Usage: tooltrial spool <dir>... [flags]

Report on recorded calls, and compare the sets that were served.
Name files or folders, which are searched at any depth. Name several to join machines.`;

function readTime(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const [, day, clock = "00:00", offset = "Z"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+)(Z|[+-][\d:]+)?)?$/.exec(text) ?? [];
  const time = Date.parse(`${day}T${clock}${offset}`);
  if (day && !Number.isNaN(time)) return time;
  throw new UserError(`${flag} takes a UTC day or time, as in 2026-03-01 or 2026-03-01T14:30.`);
}

const isStandardOutput = (target: string | undefined): boolean => target === "" || target === "-";

function checkTargets(targets: (string | undefined)[], json: boolean): void {
  if (targets.filter(isStandardOutput).length + Number(json) > 1) {
    throw new UserError("Only one of --json, --csv and --runs-csv can go to standard output. Give the CSV a file.");
  }
  const file = targets.find((target) => /\.jsonl?$/i.test(target ?? ""));
  if (file) throw new UserError("a CSV written here could replace a record. Name a .csv file.", { place: { file } });
}

async function writeCsv(target: string, text: AsyncIterable<string> | Iterable<string>, io: Io): Promise<void> {
  if (isStandardOutput(target)) return pipeline(text, io.stdout, { end: false });
  mkdirSync(dirname(target), { recursive: true });
  return pipeline(text, createWriteStream(target, { mode: 0o600 })).catch((error: unknown) => {
    throw codeOf(error) && !io.signal.aborted ? notWritten(target, error) : error;
  });
}

export const run: Command = async (args, io) => {
  const flags = await parseFlags(args, io, USAGE, (parser) =>
    parser.options({
      baseline: textFlag("The set to compare with (default: original, or the first by name)"),
      since: textFlag("Only runs that began at or after this UTC day or time, as in 2026-03-01T14:30"),
      until: textFlag("Only runs that began before it"),
      json: switchFlag("Print the report as JSON"),
      verbose: switchFlag("Also list the tools that were never called, and every failure and switch"),
      csv: {
        type: "string",
        description: "Write a row for each call, without its response, to this file, or with none to standard output",
      },
      "runs-csv": {
        type: "string",
        description: "The same, with a row for each run and a calls:<tool> column for each tool",
      },
    }),
  );
  const paths = [...flags.positionals, ...flags.afterDashes];
  if (paths.length === 0) throw new UserError("Name the spool's folder first, as in: tooltrial spool ./spool");
  const targets = [flags.csv, flags["runs-csv"]];
  checkTargets(targets, flags.json === true);

  const period = { since: readTime("--since", flags.since), until: readTime("--until", flags.until) };
  const traffic = new Traffic(paths, { ...period, signal: io.signal });
  try {
    const reading: Promise<unknown> =
      flags.csv === undefined ? traffic.readAll() : writeCsv(flags.csv, callsCsv(traffic), io);
    // Rows on the terminal are progress enough.
    await (isStandardOutput(flags.csv) ? reading : withProgress(io.stderr, "Reading the spool", reading));
    if (flags["runs-csv"] !== undefined) await writeCsv(flags["runs-csv"], runsCsv(traffic), io);
  } catch (error) {
    // As with `| head`.
    if (codeOf(error) === "EPIPE") return EXIT.done;
    throw error;
  }

  const summary = summarizeTraffic(traffic, { baseline: flags.baseline });
  io.stderr.write(formatSkipped(summary));
  if (flags.json) io.stdout.write(`${toJson(summary, 2)}\n`);
  else if (!targets.some(isStandardOutput))
    io.stdout.write(formatTraffic(summary, { verbose: flags.verbose, width: widthOf(io) }));
  return EXIT.done;
};
