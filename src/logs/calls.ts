import { maskSecrets } from "../base/secrets.js";
import { secretNamesOf } from "../catalog/tool.js";
import type { CallEvent } from "../surface/call-event.js";
import type { Surface } from "../surface/surface.js";
import type { Log } from "./log.js";

const SHOWN_CHARS = 300;

/** Masked first, since a secret that is cut short may no longer look like one. */
function shorten(text: string, marked?: ReadonlySet<string>): string {
  return maskSecrets(text, SHOWN_CHARS, marked) + (text.length > SHOWN_CHARS ? "…" : "");
}

/**
 * Logs a call that broke on standard error, and every call in the log file. Arguments and responses are never logged;
 * `reasons: false` also leaves out why a call failed, which may quote them. Returns a function that stops it.
 */
export function logCalls(surface: Surface, log: Log, { reasons = true }: { reasons?: boolean } = {}): () => void {
  const describe = ({ tool, definition, outcome, serverMs, error }: CallEvent): string => {
    const reason = reasons && error ? `: ${shorten(error, secretNamesOf(definition))}` : "";
    // With a colon after a name like `reset_password`, the rest would be masked.
    return `[${shorten(tool)}] ${outcome} in ${serverMs.toFixed(1)} ms${reason}`;
  };
  return surface.onCall((event) => {
    if (event.outcome === "error") log.warn(describe(event));
    else log.debug?.(describe(event));
  });
}
