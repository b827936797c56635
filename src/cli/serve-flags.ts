import { Socket } from "node:net";
import { UserError } from "../base/errors.js";
import type { SurfaceChoice } from "../sources/open.js";
import { type Io, listFlag, parseFlags, parseTimeLimit, switchFlag, textFlag } from "./command.js";
import { loadSurfaceFlags } from "./surface-flags.js";

const USAGE = `tooltrial [serve] [flags] [-- <command> <args>]

Serves the surface over stdio when standard input is a pipe or socket, and over HTTP otherwise.
With --description-set a,b each process draws one of the sets.`;

const FLAGS = {
  stdio: switchFlag("Speak on standard input and output"),
  http: switchFlag("Speak Streamable HTTP at /mcp, and legacy SSE at /sse"),
  port: { type: "number", requiresArg: true, description: "The HTTP port (default 5000; 0 takes a free one)" },
  host: textFlag("The HTTP address (default loopback); any other needs TOOLTRIAL_TOKEN"),
  "allow-host": listFlag("Another Host header to accept; repeatable"),
  "allow-origin": listFlag("Another Origin header to accept; repeatable"),
  "older-only": switchFlag("Turn down MCP 2026-07-28, so that hosts use an older revision"),
  "compact-schemas": switchFlag("Drop what tells a model nothing from input schemas, as that key of _set.md does"),
  "print-surface": switchFlag("Print the surface as JSON, and exit"),
  spool: textFlag("Record calls in this folder"),
  "spool-bodies": {
    ...textFlag("none records no arguments, responses or reasons for a failure"),
    choices: ["full", "none"],
  },
  correlation: textFlag("leg[/phase], stamped on every recorded call, so that a script can find its own; stdio only"),
  "call-timeout": textFlag(
    "Seconds that a call may go without progress (default 120, but no limit for a wrapped server)",
  ),
  "log-dir": textFlag("Also write the log to a file in this folder"),
} as const;

export interface ServeSettings {
  choice: SurfaceChoice;
  printSurface: boolean;
  compactSchemas?: boolean;
  stdio: boolean;
  olderOnly?: boolean;
  http?: { host?: string; port?: number; allowedHosts?: string[]; allowedOrigins?: string[] };
  spool?: string;
  spoolBodies?: "full" | "none";
  correlation?: string;
  callTimeoutMs?: number;
  logDir?: string;
  /** About flags that have no effect. */
  warnings: string[];
}

export async function readServeFlags(args: string[], io: Io): Promise<ServeSettings> {
  const surfaceFlags = await loadSurfaceFlags(args);
  const flags = await parseFlags(args, io, USAGE, (parser) =>
    surfaceFlags.declare(parser).options(FLAGS).group(Object.keys(FLAGS), "Serving:"),
  );
  const [stray] = flags.positionals;
  if (stray !== undefined) {
    throw new UserError(`"${stray}" belongs to no flag. To wrap a server, put "--" before its command.`);
  }
  // Node makes a socket of a pipe, a socket or a terminal, on Windows too.
  const stdio = flags.stdio ?? (!flags.http && io.stdin instanceof Socket && !io.stdin.isTTY);
  const http = flags.http ?? !stdio;
  const printSurface = flags["print-surface"] ?? false;
  if (!(stdio || http || printSurface)) throw new UserError("There is nothing to speak on. Give --stdio or --http.");
  if (http && !printSurface && flags.correlation !== undefined) {
    throw new UserError("--correlation is refused over HTTP, where it would be pinned on every caller. Use --stdio.");
  }
  const idle = (needed: string, names: (keyof typeof FLAGS)[]): string[] =>
    names.filter((name) => flags[name] !== undefined).map((name) => `--${name} has no effect without --${needed}.`);
  const { host, port, "allow-host": allowedHosts, "allow-origin": allowedOrigins } = flags;
  return {
    choice: surfaceFlags.read(flags),
    printSurface,
    compactSchemas: flags["compact-schemas"],
    stdio,
    olderOnly: flags["older-only"],
    http: http ? { host, port, allowedHosts, allowedOrigins } : undefined,
    spool: flags.spool,
    spoolBodies: flags["spool-bodies"],
    correlation: flags.correlation,
    callTimeoutMs: parseTimeLimit(flags["call-timeout"], "--call-timeout"),
    logDir: flags["log-dir"],
    warnings: [
      ...(http ? [] : idle("http", ["port", "host", "allow-host", "allow-origin"])),
      ...(flags.spool === undefined ? idle("spool", ["correlation"]) : []),
    ],
  };
}
