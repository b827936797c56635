// Writes the spool: one line for each call.

import { hostname } from "node:os";
import { UserError } from "../base/errors.js";
import { maskSecrets, rememberSecretSettings } from "../base/secrets.js";
import { type ComponentHealth, type Logger, silentLogger } from "../catalog/provider.js";
import { resultText } from "../catalog/results.js";
import { secretNamesOf } from "../catalog/tool.js";
import { APP_NAME } from "../files/locations.js";
import { plainText } from "../files/terminal.js";
import { stringifyExact } from "../json/exact.js";
import { formatSnapshot, takeSnapshot } from "../surface/snapshot.js";
import type { CallEvent, Caller, Correlation, Surface } from "../surface/surface.js";
import { openDailyFiles } from "./daily-files.js";
import { type Captured, NO_LEG, NO_PHASE, type SpoolRecord, SURFACE_SUFFIX, TELEMETRY_SCHEMA } from "./record.js";

const BODY_LIMIT_BYTES = 4096;
const REASON_WITHHELD = "the reason was not recorded, since it may quote the arguments or the response";
const UNWRITABLE = "[could not be recorded]";

/** `none` keeps sizes, but no arguments, responses or reasons. */
type SpoolBodies = "full" | "none";

interface RecordOptions {
  bodies?: SpoolBodies;
  /** Stamped on every call that declares none of its own. */
  correlation?: Correlation;
}

interface Body {
  kept: string;
  cutBytes: number;
}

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

function callerOf({ transport, clientName, clientVersion, model }: Caller): SpoolRecord["caller"] {
  const onBridge = transport === "bridge";
  const noHandshake = onBridge ? "the bridge has no handshake" : "the client did not say";
  return {
    clientName: captured(clientName, noHandshake),
    clientVersion: captured(clientVersion, noHandshake),
    model: captured(model, onBridge ? "the host named no model" : "MCP does not tell a server the model"),
    transport,
  };
}

/** Gives a function that writes a call as a line of the spool. */
export function createFormatter({ bodies, correlation: stamp }: RecordOptions = {}): (event: CallEvent) => string {
  const keep = bodies === "none" ? withhold : cutAndMask;
  const emitter = { app: APP_NAME, pid: process.pid, machine: hostname() };
  return (event) => {
    const { correlation = stamp, outcome, tokens } = event;
    const marked = secretNamesOf(event.definition);
    const argumentsText = textOf(() => stringifyExact(event.arguments));
    const responseText = textOf(() => resultText(event.result));
    const [args, response] = [keep(argumentsText, marked), keep(responseText, marked)];
    const reason = (): string =>
      bodies === "none" ? REASON_WITHHELD : keep(event.error, marked).kept || "the tool gave no reason";
    const record: SpoolRecord = {
      schema: TELEMETRY_SCHEMA,
      at: new Date(event.at).toISOString(),
      emitter,
      caller: callerOf(event.caller),
      correlation: { leg: captured(correlation?.leg, NO_LEG), phase: captured(correlation?.phase, NO_PHASE) },
      tool: cut(event.tool).kept,
      scope: event.scope,
      argumentsJson: args.kept,
      argumentsTruncatedBytes: args.cutBytes,
      outcome,
      error: outcome === "answered" ? "" : reason(),
      responseChars: responseText.length,
      responseBody: response.kept,
      responseTruncatedBytes: response.cutBytes,
      tokens:
        tokens === undefined
          ? { captured: false, value: 0, reason: "the tool reported no model tokens" }
          : { captured: true, value: Math.round(tokens), reason: "" },
      serverMs: Math.round(event.serverMs * 1000) / 1000,
    };
    return plainText(JSON.stringify(record));
  };
}

export interface SpoolOptions extends RecordOptions {
  folder: string;
  log?: Logger;
}

export interface Spool {
  counts(): { written: number; dropped: number };
  health(): ComponentHealth;
  /** Stops recording. */
  close(): Promise<void>;
}

/** Reads `--correlation <leg[/phase]>`. */
export function parseCorrelation(text: string): Correlation {
  const [leg = "", ...phase] = text.split("/");
  if (!leg.trim()) throw new UserError(`--correlation takes a leg or leg/phase, as in "nightly/warm-up".`);
  return { leg: leg.trim(), phase: phase.join("/").trim() || undefined };
}

/**
 * Records each of the surface's calls as `telemetry/v0`. The file is made at once, so a run with no call counts too.
 * A folder that cannot be written is logged and shows in health; it fails nothing.
 */
export function openSpool(surface: Surface, options: SpoolOptions): Spool {
  const { folder, log = silentLogger } = options;
  const files = openDailyFiles({
    folder,
    extension: ".jsonl",
    companion: { suffix: SURFACE_SUFFIX, content: () => formatSnapshot(takeSnapshot(surface)) },
    onFailure: (reason) => log.error(`The spool ${reason}. Calls go unrecorded until it can.`),
  });
  rememberSecretSettings(process.env);
  const format = createFormatter(options);
  // A listener runs before the answer leaves, so every answered call is on record.
  const stopListening = surface.onCall((event) => files.append(event.at, format(event)));
  let isClosed = false;
  const close = async (): Promise<void> => {
    const { written, dropped } = files.counts();
    if (dropped > 0 && !isClosed) log.warn(`The spool dropped ${dropped} of ${written + dropped} calls.`);
    isClosed = true;
    stopListening();
    files.close();
  };
  return { counts: files.counts, health: files.health, close };
}
