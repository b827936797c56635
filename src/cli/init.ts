import { UserError } from "../base/errors.js";
import { plainText } from "../files/terminal.js";
import { writeStarter } from "../init/init.js";
import { nextSteps } from "../init/next-steps.js";
import { openLog } from "../spool/log.js";
import { FIRST_SET } from "../surface/set.js";
import { type Command, EXIT, parseFlags, textFlag } from "./command.js";
import { withProgress } from "./progress.js";
import { loadSurfaceFlags } from "./surface-flags.js";

const USAGE = `tooltrial init [flags] [-- <server command>]

Writes a snapshot, a blank set, a suite and a brief for drafting cases. No file that exists is changed.`;

export const run: Command = async (args, io) => {
  const surfaceFlags = await loadSurfaceFlags(args);
  const flags = await parseFlags(args, io, USAGE, (parser) =>
    surfaceFlags
      .declare(parser)
      .describe("descriptions", "The folder to write the set into (default <out>/descriptions)")
      .describe("description-set", `The name of the new set (default ${FIRST_SET})`)
      .option("out", textFlag("The folder to write into (default this one)")),
  );
  if (flags.positionals.length) {
    throw new UserError(
      `init does not take "${flags.positionals[0]}". Put a server's command after "--", and a folder after --out.`,
    );
  }
  const writing = writeStarter(surfaceFlags.read(flags), {
    out: flags.out,
    log: openLog({ stream: io.stderr }),
    signal: io.signal,
  });
  const starter = await withProgress(io.stderr, "Listing the tools", writing);
  io.stdout.write(plainText(nextSteps(starter)));
  if (starter.fault) throw starter.fault;
  return EXIT.done;
};
