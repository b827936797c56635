import type { CallEvent } from "../surface/call-event.js";
import type { Surface } from "../surface/surface.js";
import type { Log } from "./log.js";

const SHOWN_CHARS = 300;

function shorten(text: string): string {
  return text.length > SHOWN_CHARS ? `${text.slice(0, SHOWN_CHARS)}…` : text;
}

/**
 * Logs a call that broke on standard error, and every call in the log file. Arguments and responses are never logged;
 * `reasons: false` also leaves out why a call failed, which may quote them. Returns a function that stops it.
 */
export function logCalls(surface: Surface, log: Log, { reasons = true }: { reasons?: boolean } = {}): () => void {
  const describe = ({ tool, outcome, serverMs, error }: CallEvent): string =>
    `${shorten(tool)}: ${outcome} in ${serverMs.toFixed(1)} ms${reasons && error ? `: ${shorten(error)}` : ""}`;
  return surface.onCall((event) => {
    if (event.outcome === "error") log.warn(describe(event));
    else log.debug?.(describe(event));
  });
}
