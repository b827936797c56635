import { once } from "node:events";
import { messageOf, UserError } from "../base/errors.js";
import { settlesWithin } from "../catalog/ceiling.js";
import { isWrapped } from "../catalog/wrapped.js";
import type { Components } from "../mcp/http/status.js";
import { boundStderr, guardStdout } from "../mcp/standard-streams.js";
import { serveStdio } from "../mcp/stdio.js";
import { type Audience, drawSet, openServing, problemsOfSets, type Serving } from "../sources/serving.js";
import { type Log, logCalls, openLog } from "../spool/log.js";
import { openSpool, parseCorrelation, type Spool } from "../spool/spool.js";
import { EMPTY_SET_FIX, isEmptySet, ORIGINAL } from "../surface/set.js";
import { formatSnapshot, takeSnapshot } from "../surface/snapshot.js";
import { formatProblem, type Surface } from "../surface/surface.js";
import { type Command, EXIT, type Io } from "./command.js";
import { readServeFlags, type ServeSettings } from "./serve-flags.js";

/** A provider that will not close must not keep the process alive. */
const CLOSE_DEADLINE_MS = 4000;

interface ServeContext {
  settings: ServeSettings;
  serving: Serving;
  io: Io;
  log: Log;
  /** Opens the surface, which is closed when the run ends. */
  open(audience: Audience): Promise<Surface>;
  spool?: Spool;
}

function warnOfProblems({ serving, log }: ServeContext, { catalog }: Surface): void {
  for (const warning of new Set(problemsOfSets(serving, catalog, log).map(formatProblem))) log.warn(warning);
  for (const set of serving.sets) {
    if (set.name !== ORIGINAL && isEmptySet(set)) log.warn(`The set "${set.name}" changes nothing. ${EMPTY_SET_FIX}`);
  }
}

async function printSurface(context: ServeContext): Promise<void> {
  if (context.serving.sets.length > 1)
    throw new UserError("--print-surface prints one set. Name one in --description-set.");
  const surface = await context.open("none");
  warnOfProblems(context, surface);
  context.io.stdout.write(formatSnapshot(takeSnapshot(surface)));
}

async function serve(context: ServeContext): Promise<void> {
  const { settings, serving, io, log } = context;
  const { spool: folder, spoolBodies: bodies, olderOnly } = settings;
  const correlation = settings.correlation === undefined ? undefined : parseCorrelation(settings.correlation);
  const surface = await context.open(settings.http ? "any host" : "one host");
  const announce = (shown: Surface): void => {
    warnOfProblems(context, shown);
    const drawn = serving.sets.length > 1 ? `, drawn from ${serving.sets.map((set) => set.name).join(", ")}` : "";
    log.info(`Serving ${shown.tools().length} tool(s) with the set "${serving.set.name}"${drawn}.`);
  };
  // The snapshot is of what the first host is shown; the calls are everyone's.
  const record = (shown: Surface): void => {
    if (folder !== undefined)
      context.spool ??= openSpool({ ...shown, onCall: surface.onCall }, { folder, bodies, correlation, log });
  };

  logCalls(surface, log, { reasons: bodies !== "none" });
  const awaitsHost = surface.catalog.providers.find(isWrapped)?.awaitsHost;
  if (!awaitsHost && !settings.http) announce(surface);
  // Not sooner: a client may start a process only to ask for its revision, and that is no run.
  const onSurface = (shown: Surface): void => {
    if (awaitsHost) announce(shown);
    record(shown);
  };
  const onSilence = async (): Promise<void> => {
    if (!awaitsHost) return record(surface);
    // With no host to start a wrapped server for, it is tried alone, so that a mistake still shows.
    const alone = await context.open("any host");
    warnOfProblems(context, alone);
    await alone.catalog.close();
  };
  const overStdio = (): Promise<void> =>
    serveStdio(surface, {
      input: io.stdin,
      output: io.stdout,
      signal: io.signal,
      log,
      olderOnly,
      onSurface,
      onSilence,
    });
  if (!settings.http) return overStdio();

  const { serveHttp } = await import("../mcp/http/server.js");
  const components: Components = () => ({ spool: context.spool?.health(), log: log.health() });
  const server = await serveHttp({
    ...settings.http,
    surface,
    token: process.env.TOOLTRIAL_TOKEN,
    components,
    log,
    olderOnly,
  });
  try {
    // Only now, or a start that fails would leave a run in the spool.
    announce(surface);
    record(surface);
    log.info(`Listening at ${server.url}`);
    if (settings.stdio) await overStdio();
    else if (!io.signal.aborted) await once(io.signal, "abort");
  } finally {
    await server.close();
  }
}

export const run: Command = async (args, given) => {
  // First of all, since reading the flags imports the providers that they name.
  boundStderr();
  const crash = new AbortController();
  const io = { ...given, stdout: guardStdout(given.stdout), signal: AbortSignal.any([given.signal, crash.signal]) };
  const settings = await readServeFlags(args, io);
  const serving = drawSet(settings.choice, settings.compactSchemas);
  const log = openLog({ stream: io.stderr, folder: settings.logDir });
  for (const warning of settings.warnings) log.warn(warning);
  process.on("unhandledRejection", (reason) => log.error(`A promise failed unheeded: ${messageOf(reason)}`));
  // A provider's stray exception ends the run as a signal would, so that children are stopped.
  process.once("uncaughtException", (error) => {
    log.error(`Stopping after an uncaught exception: ${error instanceof Error ? error.stack : messageOf(error)}`);
    crash.abort(error);
  });

  const opened: Surface[] = [];
  const interrupted = once(io.signal, "abort");
  const open = async (audience: Audience): Promise<Surface> => {
    const opening = openServing(serving, audience, { log, callTimeoutMs: settings.callTimeoutMs });
    await Promise.race([opening, interrupted]);
    io.signal.throwIfAborted();
    opened.push(await opening);
    return opening;
  };
  const current: ServeContext = { settings, serving, io, log, open };
  try {
    await (settings.printSurface ? printSurface(current) : serve(current));
  } catch (error) {
    log.debug?.(`Stopped: ${messageOf(error)}`);
    throw error;
  } finally {
    const closing = settlesWithin(CLOSE_DEADLINE_MS, Promise.all(opened.map(({ catalog }) => catalog.close())));
    await Promise.all([current.spool?.close(), closing]);
  }
  if (crash.signal.aborted) return EXIT.couldNotRun;
  return io.signal.aborted ? EXIT.interrupted : EXIT.done;
};
