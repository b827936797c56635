import { UserError } from "../base/errors.js";
import type { LintOptions, LintReport } from "../review/lint/finding.js";
import { chooseHosts, DEFAULT_SERVER_NAME } from "../review/lint/hosts.js";
import { lintSuite } from "../review/lint/suite.js";
import { lintSurface } from "../review/lint/surface.js";
import { formatLintText } from "../review/lint/text.js";
import type { SurfaceChoice } from "../sources/open.js";
import { splitList } from "../surface/filter.js";
import { HOSTS, LIMITS_AS_OF } from "../surface/host-limits.js";
import { toJson } from "../text/escape.js";
import { type Command, EXIT, listFlag, parseFlags, textFlag } from "./command.js";
import { withProgress } from "./progress.js";
import { loadSurfaceFlags } from "./surface-flags.js";

const USAGE = `Usage: tooltrial lint [suite.yaml] [flags] [-- <server command>]

Check a surface and its set, or a suite and each of its sets. No tool is called and no model is loaded.`;

function lint([suite, ...extra]: string[], choice: SurfaceChoice, options: LintOptions): Promise<LintReport> {
  if (suite === undefined) return lintSurface(choice, options);
  if (extra.length > 0) throw new UserError("Give one suite. A server's command goes after --.");
  const { providers = {}, ...flags } = choice;
  if ([...Object.values(flags), ...Object.keys(providers)].some((value) => value !== undefined)) {
    throw new UserError("A suite chooses its own surface. Give a suite or the surface flags, not both.");
  }
  return lintSuite(suite, options);
}

export const run: Command = async (args, io) => {
  const surfaceFlags = await loadSurfaceFlags(args);
  const flags = await parseFlags(args, io, USAGE, (parser) =>
    surfaceFlags.declare(parser).options({
      format: { choices: ["text", "json"] as const, default: "text", description: "How to print the findings" },
      host: listFlag(
        `Make this host's limits (as of ${LIMITS_AS_OF}) errors, and ignore others': ${HOSTS.map(({ id }) => id).join(", ")}`,
      ),
      "server-name": textFlag(`The name that hosts know the server by (default "${DEFAULT_SERVER_NAME}")`),
      ignore: listFlag("Leave out these rules, or rule:tool"),
      "fail-on": {
        choices: ["error", "warning"] as const,
        default: "error",
        description: "Exit with 1 on such a finding",
      },
    }),
  );
  const choice = surfaceFlags.read(flags);
  const hosts = splitList(flags.host ?? []);
  // Before a server is started for nothing.
  chooseHosts(hosts);
  const options = {
    hosts,
    serverName: flags["server-name"] ?? choice.serverName,
    ignore: splitList(flags.ignore ?? []),
    signal: io.signal,
  };
  const report = await withProgress(io.stderr, "Checking", lint(flags.positionals, choice, options));

  io.stdout.write(flags.format === "json" ? `${toJson(report, 2)}\n` : formatLintText(report));
  const failed = report.findings.some(({ severity }) => severity === "error" || flags["fail-on"] === "warning");
  return failed ? EXIT.gateFailed : EXIT.done;
};
