import type { Outcome } from "../catalog/dispatch.js";

export const TELEMETRY_SCHEMA = "telemetry/v0";
export const SURFACE_SUFFIX = ".surface.json";
export const NO_LEG = "the caller declared no leg";
export const NO_PHASE = "the caller declared no phase";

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
