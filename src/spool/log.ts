import { maskSecrets, rememberSecretSettings } from "../base/secrets.js";
import type { ComponentHealth, Logger } from "../catalog/provider.js";
import { secretNamesOf } from "../catalog/tool.js";
import { plainText } from "../files/terminal.js";
import type { CallEvent, Surface } from "../surface/surface.js";
import { openDailyFiles } from "./daily-files.js";

const LEVEL_COLOURS = { debug: 2, info: 36, warn: 33, error: 31 } as const;
const DIM = 2;
const SHOWN_CHARS = 300;

type Level = keyof typeof LEVEL_COLOURS;

interface LogOptions {
  /** By default standard error. */
  stream?: { write(text: string): unknown; isTTY?: boolean };
  /** `--log-dir`. */
  folder?: string;
  env?: NodeJS.ProcessEnv;
}

export interface Log extends Logger {
  /** Goes to the file alone. Absent without one, so that `log.debug?.(…)` does not even build its message. */
  debug?(message: string): void;
  /** The file's state; nothing when there is no file. */
  health(): ComponentHealth | undefined;
}

function wantsColour(isTerminal: boolean, env: NodeJS.ProcessEnv): boolean {
  if (env.NO_COLOR) return false;
  if (env.FORCE_COLOR) return !["0", "false"].includes(env.FORCE_COLOR);
  return isTerminal && env.TERM !== "dumb";
}

/** Later lines are indented, so that text from a client or a wrapped server cannot pass for an entry. */
function entryText(message: string): string {
  return plainText(maskSecrets(message).replaceAll("\r\n", "\n").trimEnd()).replaceAll("\n", "\n    ");
}

export function openLog({ stream = process.stderr, folder, env = process.env }: LogOptions = {}): Log {
  const coloured = wantsColour(stream.isTTY === true, env);
  const paint = (colour: number, text: string): string => (coloured ? `\x1b[${colour}m${text}\x1b[0m` : text);
  const show = (at: Date, level: Level, text: string): unknown =>
    stream.write(
      `${paint(DIM, `${at.toISOString().slice(11, 19)}Z`)} ${paint(LEVEL_COLOURS[level], level.padEnd(5))} ${text}\n`,
    );
  const onFailure = (reason: string): unknown => show(new Date(), "error", entryText(`The log ${reason}.`));
  rememberSecretSettings(env);
  const files = folder === undefined ? undefined : openDailyFiles({ folder, extension: ".log", onFailure });

  function write(level: Level, message: string): void {
    const [at, text] = [new Date(), entryText(message)];
    files?.append(at.getTime(), `${at.toISOString()} ${level.padEnd(5)} ${text}`);
    if (level !== "debug") show(at, level, text);
  }

  return {
    debug: files && ((message) => write("debug", message)),
    info: (message) => write("info", message),
    warn: (message) => write("warn", message),
    error: (message) => write("error", message),
    health: () => files?.health(),
  };
}

/** Masked first, since a secret that is cut short may no longer look like one. */
function shorten(text: string, marked?: ReadonlySet<string>): string {
  return maskSecrets(text, SHOWN_CHARS, marked) + (text.length > SHOWN_CHARS ? "…" : "");
}

/**
 * Logs a call that broke on standard error, and every call in the log file. Arguments and responses are never logged;
 * `reasons: false` also leaves out why a call failed, which may quote them.
 */
export function logCalls(surface: Surface, log: Log, { reasons = true }: { reasons?: boolean } = {}): void {
  const describe = ({ tool, definition, outcome, serverMs, error }: CallEvent): string => {
    const reason = reasons && error ? `: ${shorten(error, secretNamesOf(definition))}` : "";
    // With a colon after a name like `reset_password`, the rest would be masked.
    return `[${shorten(tool)}] ${outcome} in ${serverMs.toFixed(1)} ms${reason}`;
  };
  surface.onCall((event) => {
    if (event.outcome === "error") log.warn(describe(event));
    else log.debug?.(describe(event));
  });
}
