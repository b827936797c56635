import type { JsonObject } from "../base/values.js";
import type { CallReport } from "../catalog/dispatch.js";

export interface Caller {
  transport: "stdio" | "http" | "bridge";
  clientName?: string;
  clientVersion?: string;
  /** Known only on the bridge. */
  model?: string;
}

/** What the caller declared, never inferred. */
export interface Correlation {
  leg?: string;
  phase?: string;
}

/** A finished call, as the spool and the log hear of it. A call that the caller cancelled has none. */
export interface CallEvent extends CallReport {
  /** When the call began, in milliseconds since the epoch. */
  at: number;
  serverMs: number;
  /** The original name, also for a tool that the set renames. */
  tool: string;
  /** As the caller sent them. */
  arguments: JsonObject;
  caller: Caller;
  correlation?: Correlation;
}
