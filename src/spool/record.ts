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

/**
 * One line of the spool. Other programs read and write this format: add no field. Another writer's line needs only
 * `schema`, `at` with an offset, `emitter.pid`, `tool`, `outcome`, `responseChars` and `serverMs`.
 */
export interface SpoolRecord {
  schema: typeof TELEMETRY_SCHEMA;
  /** When the call began. */
  at: string;
  emitter: { app: string; pid: number; machine: string };
  /** The client is the handshake's, and the model is known only on the bridge. The transport is stdio, http or bridge. */
  caller: { clientName: Captured; clientVersion: Captured; model: Captured; transport: string };
  /** From `--correlation`. In an episode, the leg is `<set>:<case>:<order>` and the phase `step-<n>`. */
  correlation: { leg: Captured; phase: Captured };
  /** The name called, even if no tool has it. For a renamed tool, its original name. */
  tool: string;
  /** What the provider is confined to, such as the workspace's root. */
  scope: string;
  /** Here, in `error` and in `responseBody`, `[masked]` stands for a secret. */
  argumentsJson: string;
  /** How many UTF-8 bytes were cut. A cut falls between characters. */
  argumentsTruncatedBytes: number;
  /** A wrapped server's failures are all `error`, as is a call that is still running when its connection ends. */
  outcome: Outcome;
  error: string;
  /** Of the whole response, in UTF-16 code units. */
  responseChars: number;
  responseBody: string;
  responseTruncatedBytes: number;
  /** Captured when the tool itself spends model tokens. */
  tokens: Captured<number>;
  /** Time inside the server, without the transport. */
  serverMs: number;
}
