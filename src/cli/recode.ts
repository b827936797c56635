import { isUserError, UserError } from "../base/errors.js";
import { ENCODING_EXAMPLES, encodingNamed, recodeFile } from "../files/recode.js";
import { oneLine, shorten } from "../text/escape.js";
import { type Command, EXIT, parseFlags, switchFlag, textFlag } from "./command.js";

const USAGE = `tooltrial recode --from <encoding> <file>...

Rewrites files as UTF-8, and shows a line of each, so that you can see whether the encoding was right. If you are unsure of it, try --dry-run first. A file that is UTF-8 already is left alone.`;

const FLAGS = {
  from: textFlag(`What the files were saved as, such as ${ENCODING_EXAMPLES}`),
  "dry-run": switchFlag("Show the lines, and change no file"),
  force: switchFlag("Also convert files that read as UTF-8, as short CJK text can by chance"),
} as const;

const LEFT_ALONE = "already UTF-8, so it was left alone. If this line is garbled, add --force";

/** The first text beyond ASCII, which is where a wrong encoding shows. */
function sample(text: string): string {
  const lines = text.split(/\r\n?|\n/);
  const at = lines.findIndex((line) => /[^\p{ASCII}\ufeff]/u.test(line));
  const line = lines[Math.max(0, at)] ?? "";
  const start = Math.max(0, line.search(/\P{ASCII}/u) - 40);
  return `  line ${Math.max(0, at) + 1}: ${start ? "…" : ""}${oneLine(shorten(line.slice(start), 100))}\n`;
}

export const run: Command = async (args, io) => {
  const flags = await parseFlags(args, io, USAGE, (parser) => parser.options(FLAGS));
  const files = [...flags.positionals, ...flags.afterDashes];
  if (flags.from === undefined || files.length === 0) {
    throw new UserError("Name the encoding and the files, as in: tooltrial recode --from windows-1252 cases.csv");
  }
  const [from, dryRun] = [encodingNamed(flags.from), flags["dry-run"]];
  let code: number = EXIT.done;
  for (const file of files) {
    io.signal.throwIfAborted();
    try {
      const { encoding, text } = await recodeFile(file, from, { dryRun, force: flags.force });
      const change = `${dryRun ? "would be rewritten" : "rewritten"} from ${encoding} as UTF-8`;
      const outcome = encoding === "utf-8" ? LEFT_ALONE : change;
      io.stdout.write(`${oneLine(file)}: ${outcome}\n${sample(text)}`);
    } catch (error) {
      if (!isUserError(error)) throw error;
      io.stderr.write(`tooltrial: ${oneLine(error.message)}\n`);
      code = EXIT.couldNotRun;
    }
  }
  return code;
};
