import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { UserError } from "../base/errors.js";
import { applyToSource } from "../improve/apply.js";
import { WAITING_SCHEMA } from "../judges/sheets/waiting.js";
import { renderApplying } from "../report/improvement.js";
import { formatJson } from "../report/write-run.js";
import { openLog } from "../spool/log.js";
import { loadSuite } from "../suite/load.js";
import { loadSet } from "../surface/load-set.js";
import { type Command, EXIT, parseFlags, switchFlag, textFlag, widthOf } from "./command.js";
import { withProgress } from "./progress.js";
import { DEFAULT_SUITE } from "./suite-flags.js";
import { loadSurfaceFlags, SERVER_FLAGS } from "./surface-flags.js";

const USAGE = `tooltrial apply <set> [suite.yaml] [flags] [-- <server command>]

Lists the server's tools, writes a brief with each old and new text for your coding agent, and exits with 2 until they equal the set. The server is the suite's, unless one is named here. A snapshot beside the suite is refreshed.`;

const FLAGS = {
  descriptions: textFlag("The folder that holds the sets (default: the suite's, or ./descriptions)"),
  ...SERVER_FLAGS,
  json: switchFlag("Print the result as JSON"),
} as const;

export const run: Command = async (args, io) => {
  const flags = await parseFlags(args, io, USAGE, (parser) => parser.options(FLAGS));
  const [name, file = existsSync(DEFAULT_SUITE) ? DEFAULT_SUITE : undefined, ...surplus] = flags.positionals;
  if (!name || surplus.length) throw new UserError('Name one set, as in "tooltrial apply tuned".');
  const suite = file === undefined ? undefined : loadSuite(file, { drafting: true });
  const named = (await loadSurfaceFlags([])).read(flags);
  const source = named.server || named.mcpConfig ? named : suite?.source;
  if (!source)
    throw new UserError(`There is no ${DEFAULT_SUITE} here. Name a suite, or give the server's command after "--".`);
  const set = loadSet({ descriptions: flags.descriptions ?? suite?.descriptions, descriptionSet: name });

  const [home, saved = "surface.json"] = [dirname(file ?? "."), suite?.source.surface];
  const applying = applyToSource(set, {
    source,
    tools: suite?.tools,
    snapshot: isAbsolute(saved) ? saved : join(home, saved),
    scratch: join(home, "tooltrial-sheets"),
    log: openLog({ stream: io.stderr }),
    signal: io.signal,
  });
  const result = await withProgress(io.stderr, "Listing the tools", applying);
  const { brief } = result;
  const waiting = brief && { schema: WAITING_SCHEMA, sheets: [{ kind: "apply", file: brief }] };
  io.stdout.write(flags.json ? formatJson({ ...result, ...waiting }) : renderApplying(result, { width: widthOf(io) }));
  return brief ? EXIT.couldNotRun : EXIT.done;
};
