import type { SpoolRecord } from "../record.js";

/** Totals over some calls. */
export interface CallTotals {
  calls: number;
  refused: number;
  errors: number;
  retries: number;
  responseChars: number;
  serverMs: number;
}

export function noCalls(): CallTotals {
  return { calls: 0, refused: 0, errors: 0, retries: 0, responseChars: 0, serverMs: 0 };
}

export function addCall(
  totals: CallTotals,
  { outcome, responseChars, serverMs }: SpoolRecord,
  isRetry?: boolean,
): void {
  totals.calls++;
  if (outcome === "refused") totals.refused++;
  if (outcome === "error") totals.errors++;
  if (isRetry) totals.retries++;
  totals.responseChars += responseChars;
  totals.serverMs += serverMs;
}

const BUCKET_RATIO = 1.01;

/** Percentiles to within a percent, in memory that grows with the values' range and not their number. */
export class Percentiles {
  readonly #buckets = new Map<number, number>();
  #count = 0;

  add(value: number): void {
    const bucket = Math.round(Math.log(value) / Math.log(BUCKET_RATIO));
    this.#buckets.set(bucket, (this.#buckets.get(bucket) ?? 0) + 1);
    this.#count++;
  }

  /** The least value that `share` of all do not exceed. */
  at(share: number): number | null {
    let seen = 0;
    for (const [bucket, count] of [...this.#buckets].sort(([a], [b]) => a - b)) {
      seen += count;
      if (seen >= share * this.#count) return Number((BUCKET_RATIO ** bucket).toPrecision(3));
    }
    return null;
  }
}

const FOLLOW_WINDOW_MS = 60_000;
const FAILURES_REMEMBERED = 10_000;

/** How a call answers its caller's failures of the last minute. */
export interface FollowUp {
  /** It is the next call to a tool that failed. Unknown over HTTP, where a line does not say which host called. */
  isRetry?: boolean;
  /** It is the very next call after one to this other tool failed. */
  switchedFrom?: string;
}

/** Give it each call in the order written. */
export function watchFailures(): (record: SpoolRecord, at: number) => FollowUp {
  // By caller and tool; and by caller alone, for the latest.
  const failures = new Map<string, { tool: string; endedAt: number }>();
  return ({ emitter, caller, correlation, tool, outcome, serverMs }, at) => {
    if (caller.transport === "http") return {};
    if (failures.size === 0 && outcome === "answered") return { isRetry: false };
    if (failures.size >= FAILURES_REMEMBERED) failures.clear();
    const follow = (key: string): string | undefined => {
      const failure = failures.get(key);
      // A call sent alongside the failed one cannot be an answer to it.
      if (failure && at < failure.endedAt) return undefined;
      failures.delete(key);
      if (outcome !== "answered") failures.set(key, { tool, endedAt: Math.floor(at + serverMs) });
      return failure && at - failure.endedAt <= FOLLOW_WINDOW_MS ? failure.tool : undefined;
    };
    const who = JSON.stringify([emitter.machine, emitter.pid, caller.clientName.value, correlation.leg.value]);
    const [sameTool, anyTool] = [follow(`${who} ${tool}`), follow(who)];
    return { isRetry: sameTool !== undefined, switchedFrom: anyTool === tool ? undefined : anyTool };
  };
}
