import { hostname } from "node:os";
import type { Outcome } from "../catalog/dispatch.js";
import { resultText } from "../catalog/results.js";
import { APP_NAME } from "../files/locations.js";
import type { CallEvent, Correlation } from "../surface/call-event.js";

export const TELEMETRY_SCHEMA = "telemetry/v0";
export const SURFACE_SUFFIX = ".surface.json";
export const BODY_LIMIT_BYTES = 4096;
export const NO_LEG = "the caller declared no leg";
export const NO_PHASE = "the caller declared no phase";
const REASON_WITHHELD = "the reason was not recorded, since it may quote the arguments or the response";

/** A known value has an empty reason; an unknown one has an empty value and says why. */
export interface Captured<Value = string> {
  captured: boolean;
  value: Value;
  reason: string;
}

/** One line of the spool. Other programs read and write this format: add no field. */
export interface SpoolRecord {
  schema: typeof TELEMETRY_SCHEMA;
  at: string;
  emitter: { app: string; pid: number; machine: string };
  caller: { clientName: Captured; clientVersion: Captured; model: Captured; transport: string };
  correlation: { leg: Captured; phase: Captured };
  tool: string;
  scope: string;
  argumentsJson: string;
  argumentsTruncatedBytes: number;
  outcome: Outcome;
  error: string;
  responseChars: number;
  responseBody: string;
  responseTruncatedBytes: number;
  tokens: Captured<number>;
  serverMs: number;
}

/** `none` keeps sizes, but no arguments, responses or reasons. */
export type SpoolBodies = "full" | "none";

export interface RecordOptions {
  bodies?: SpoolBodies;
  /** Stamped on every call that declares none of its own. */
  correlation?: Correlation;
}

export function captured(value: string | undefined, reason: string): Captured {
  return value ? { captured: true, value: cut(value).kept, reason: "" } : { captured: false, value: "", reason };
}

const encoder = new TextEncoder();
const scratch = new Uint8Array(BODY_LIMIT_BYTES);
const emitter = { app: APP_NAME, pid: process.pid, machine: hostname() };

/** Keeps as many whole characters as fit the limit in UTF-8. */
function cut(text: string): { kept: string; cutBytes: number } {
  if (text.length * 3 <= BODY_LIMIT_BYTES) return { kept: text, cutBytes: 0 };
  const { read, written } = encoder.encodeInto(text, scratch);
  return { kept: text.slice(0, read), cutBytes: Buffer.byteLength(text) - written };
}

function withhold(text: string): { kept: string; cutBytes: number } {
  return { kept: "", cutBytes: Buffer.byteLength(text) };
}

export function toRecord(event: CallEvent, { bodies, correlation: stamp }: RecordOptions = {}): SpoolRecord {
  const { caller, outcome, tokens } = event;
  const keep = bodies === "none" ? withhold : cut;
  const responseText = resultText(event.result);
  const response = keep(responseText);
  const args = keep(JSON.stringify(event.arguments));
  const reason = bodies === "none" ? REASON_WITHHELD : cut(event.error).kept || "the tool gave no reason";
  const onBridge = caller.transport === "bridge";
  const noHandshake = onBridge ? "the bridge has no handshake" : "the client did not say in its handshake";
  const correlation = event.correlation ?? stamp;
  return {
    schema: TELEMETRY_SCHEMA,
    at: new Date(event.at).toISOString(),
    emitter,
    caller: {
      clientName: captured(caller.clientName, noHandshake),
      clientVersion: captured(caller.clientVersion, noHandshake),
      model: captured(caller.model, onBridge ? "the host named no model" : "MCP does not tell a server the model"),
      transport: caller.transport,
    },
    correlation: { leg: captured(correlation?.leg, NO_LEG), phase: captured(correlation?.phase, NO_PHASE) },
    tool: cut(event.tool).kept,
    scope: event.scope,
    argumentsJson: args.kept,
    argumentsTruncatedBytes: args.cutBytes,
    outcome,
    error: outcome === "answered" ? "" : reason,
    responseChars: responseText.length,
    responseBody: response.kept,
    responseTruncatedBytes: response.cutBytes,
    tokens:
      tokens === undefined
        ? { captured: false, value: 0, reason: "the tool reported no model tokens" }
        : { captured: true, value: Math.round(tokens), reason: "" },
    serverMs: Math.round(event.serverMs * 1000) / 1000,
  };
}
