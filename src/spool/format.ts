import { hostname } from "node:os";
import { stringifyExact } from "../base/exact-json.js";
import { maskSecrets } from "../base/secrets.js";
import { resultText } from "../catalog/results.js";
import { secretNamesOf } from "../catalog/tool.js";
import { APP_NAME } from "../files/locations.js";
import type { CallEvent, Caller, Correlation } from "../surface/call-event.js";
import { toJson } from "../text/json.js";
import { type Captured, NO_LEG, NO_PHASE, TELEMETRY_SCHEMA } from "./record.js";

const BODY_LIMIT_BYTES = 4096;
const REASON_WITHHELD = "the reason was not recorded, since it may quote the arguments or the response";
const UNWRITABLE = "[could not be recorded]";

/** `none` keeps sizes, but no arguments, responses or reasons. */
export type SpoolBodies = "full" | "none";

export interface RecordOptions {
  bodies?: SpoolBodies;
  /** Stamped on every call that declares none of its own. */
  correlation?: Correlation;
}

interface Body {
  kept: string;
  cutBytes: number;
}

const json = toJson;
const encoder = new TextEncoder();
const scratch = new Uint8Array(BODY_LIMIT_BYTES);

/** Keeps as many whole characters as fit the limit in UTF-8. */
function cut(text: string): Body {
  if (text.length * 3 <= BODY_LIMIT_BYTES) return { kept: text, cutBytes: 0 };
  const { read, written } = encoder.encodeInto(text, scratch);
  return { kept: text.slice(0, read), cutBytes: Buffer.byteLength(text) - written };
}

function cutAndMask(text: string, marked: ReadonlySet<string>): Body {
  const { kept, cutBytes } = cut(text);
  // A mask can be longer than its secret.
  const masked = cut(maskSecrets(text, kept.length, marked));
  return { kept: masked.kept, cutBytes: cutBytes + masked.cutBytes };
}

function withhold(text: string): Body {
  return { kept: "", cutBytes: Buffer.byteLength(text) };
}

/** A call is recorded even if a part of it is nested too deeply to be written, or is not valid JSON. */
function textOf(write: () => string): string {
  try {
    return write();
  } catch {
    return UNWRITABLE;
  }
}

function captured(value: string | undefined, reason: string): Captured {
  return value ? { captured: true, value: cut(value).kept, reason: "" } : { captured: false, value: "", reason };
}

function callerJson({ transport, clientName, clientVersion, model }: Caller): string {
  const onBridge = transport === "bridge";
  const noHandshake = onBridge ? "the bridge has no handshake" : "the client did not say";
  return json({
    clientName: captured(clientName, noHandshake),
    clientVersion: captured(clientVersion, noHandshake),
    model: captured(model, onBridge ? "the host named no model" : "MCP does not tell a server the model"),
    transport,
  });
}

function correlationJson({ leg, phase }: Correlation = {}): string {
  return json({ leg: captured(leg, NO_LEG), phase: captured(phase, NO_PHASE) });
}

/**
 * Gives a function that writes a call as a `SpoolRecord`'s JSON. Half of a line is the same from call to call, and
 * serialising that half once is much of what keeps recording cheap.
 */
export function createFormatter({ bodies, correlation: stamp }: RecordOptions = {}): (event: CallEvent) => string {
  const keep = bodies === "none" ? withhold : cutAndMask;
  const emitter = json({ app: APP_NAME, pid: process.pid, machine: hostname() });
  const stamped = correlationJson(stamp);
  const noTokens = json({ captured: false, value: 0, reason: "the tool reported no model tokens" });
  const callers = new WeakMap<Caller, string>();
  let [lastAt, time] = [Number.NaN, ""];

  return (event) => {
    const { at, caller, correlation, tool, scope, outcome, error, tokens, serverMs } = event;
    if (at !== lastAt) [lastAt, time] = [at, new Date(at).toISOString()];
    if (!callers.has(caller)) callers.set(caller, callerJson(caller));
    const marked = secretNamesOf(event.definition);
    const responseText = textOf(() => resultText(event.result));
    const response = keep(responseText, marked);
    const args = keep(
      textOf(() => stringifyExact(event.arguments)),
      marked,
    );
    const reason = bodies === "none" ? REASON_WITHHELD : keep(error, marked).kept || "the tool gave no reason";
    const spent = tokens === undefined ? noTokens : json({ captured: true, value: Math.round(tokens), reason: "" });
    return (
      `{"schema":"${TELEMETRY_SCHEMA}","at":"${time}","emitter":${emitter},"caller":${callers.get(caller)},` +
      `"correlation":${correlation ? correlationJson(correlation) : stamped},` +
      `"tool":${json(cut(tool).kept)},"scope":${json(scope)},` +
      `"argumentsJson":${json(args.kept)},"argumentsTruncatedBytes":${args.cutBytes},` +
      `"outcome":"${outcome}","error":${outcome === "answered" ? '""' : json(reason)},` +
      `"responseChars":${responseText.length},"responseBody":${json(response.kept)},` +
      `"responseTruncatedBytes":${response.cutBytes},"tokens":${spent},"serverMs":${Math.round(serverMs * 1000) / 1000}}`
    );
  };
}
