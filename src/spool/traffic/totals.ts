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

export function addCall(totals: CallTotals, { outcome, responseChars, serverMs }: SpoolRecord, isRetry: boolean): void {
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

const RETRY_WINDOW_MS = 60_000;
const FAILURES_REMEMBERED = 10_000;

/**
 * Tells, for each call in the order written, whether it is a retry: the same caller's next call to a tool, begun within
 * a minute after a call to that tool failed.
 */
export function watchRetries(): (record: SpoolRecord, at: number) => boolean {
  const failedAt = new Map<string, number>();
  return ({ emitter, caller, correlation, tool, outcome, serverMs }, at) => {
    if (failedAt.size === 0 && outcome === "answered") return false;
    const key = `${emitter.machine}\n${emitter.pid}\n${caller.clientName.value}\n${correlation.leg.value}\n${tool}`;
    const since = at - (failedAt.get(key) ?? Number.NaN);
    // A call sent alongside the failed one cannot be an answer to it.
    if (since < 0) return false;
    failedAt.delete(key);
    if (failedAt.size >= FAILURES_REMEMBERED) failedAt.clear();
    if (outcome !== "answered") failedAt.set(key, Math.floor(at + serverMs));
    return since <= RETRY_WINDOW_MS;
  };
}
