import { existsSync } from "node:fs";
import { auditHost } from "../audit/audit.js";
import { changesFor } from "../audit/changes.js";
import { renderAudit } from "../audit/text.js";
import { UserError } from "../base/errors.js";
import { plainText } from "../files/terminal.js";
import { readHostConfig, serverNamed } from "../sources/host-config.js";
import { toolFileStem } from "../surface/file-names.js";
import { toJson } from "../text/escape.js";
import { type Command, EXIT, listFlag, parseFlags, parseTimeLimit, switchFlag, textFlag, widthOf } from "./command.js";
import { progressLine } from "./progress.js";
import { PROJECT_CONFIG, SERVER_FLAGS } from "./surface-flags.js";

const USAGE = `tooltrial audit [--mcp-config <file>] [--from <path>...] [flags]

Lists every enabled server of a host, and says what each costs, what hosts cut, which tools collide, and what to change. It calls no tool, and needs no suite or model.`;

const FLAGS = {
  "mcp-config": textFlag(`The host's config (default ./${PROJECT_CONFIG})`),
  from: listFlag("Transcripts of Claude Code or Codex, as files or folders, which show what was used and what failed"),
  "suite-for": textFlag("Write what init does for this server, with the others as its rivals"),
  out: textFlag("The folder for that (default: the server's name, and -trial)"),
  "host-capabilities": SERVER_FLAGS["host-capabilities"],
  "start-timeout": SERVER_FLAGS["start-timeout"],
  json: switchFlag("Print the result as JSON"),
  verbose: switchFlag("List every tool, collision, failure and change"),
} as const;

export const run: Command = async (args, io) => {
  const flags = await parseFlags(args, io, USAGE, (parser) => parser.options(FLAGS));
  const { "mcp-config": config = PROJECT_CONFIG, "suite-for": serverName, positionals, afterDashes } = flags;
  if (afterDashes.length || (positionals.length && !flags.from))
    throw new UserError("audit takes a host's config after --mcp-config, and transcripts after --from.");
  if (!flags["mcp-config"] && !existsSync(config))
    throw new UserError(
      `There is no ${config} here. Give --mcp-config <file>, such as ~/.claude.json or ~/.codex/config.toml.`,
    );
  if (flags.out && !serverName) throw new UserError("--out is the folder of a suite. Add --suite-for <server>.");
  if (serverName) serverNamed(readHostConfig(config, process.cwd()), serverName, config);
  const reach = {
    hostCapabilities: flags["host-capabilities"],
    startTimeoutMs: parseTimeLimit(flags["start-timeout"], "--start-timeout"),
  };

  const progress = progressLine(io.stderr, "Listing the servers");
  const options = {
    ...reach,
    from: flags.from && [...flags.from, ...positionals],
    signal: io.signal,
    onStep: progress.step,
  };
  const { audit, listed } = await auditHost(config, options).finally(progress.clear);
  const changes = changesFor(audit);
  const layout = { width: widthOf(io), verbose: flags.verbose };
  io.stdout.write(
    flags.json ? `${toJson({ ...audit, changes }, 2)}\n` : renderAudit(audit, serverName ? [] : changes, layout),
  );
  if (serverName) {
    const [{ writeStarter }, { nextSteps }] = await Promise.all([
      import("../init/init.js"),
      import("../init/next-steps.js"),
    ]);
    const rivals = new Map(
      listed.flatMap(({ name, definitions }) =>
        name !== serverName && definitions.length ? [[name, definitions]] : [],
      ),
    );
    const out = flags.out ?? `${toolFileStem(serverName)}-trial`;
    const starter = await writeStarter({ ...reach, mcpConfig: config, serverName }, { out, rivals, signal: io.signal });
    io[flags.json ? "stderr" : "stdout"].write(plainText(`\n${nextSteps(starter)}`));
    if (starter.fault) throw starter.fault;
  }
  return audit.servers.every(({ error }) => error) ? EXIT.couldNotRun : EXIT.done;
};
