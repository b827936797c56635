// What is counted of calls, and the runs that they belong to.

import type { ServedSurface, SpoolFile } from "../read.js";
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

export function addCall(totals: CallTotals, record: SpoolRecord, isRetry?: boolean): void {
  totals.calls++;
  if (record.outcome === "refused") totals.refused++;
  if (record.outcome === "error") totals.errors++;
  if (isRetry) totals.retries++;
  totals.responseChars += record.responseChars;
  totals.serverMs += record.serverMs;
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

/** How a call relates to its caller's failed calls of the last minute. */
export interface FollowUp {
  /** It is the next call to a tool that failed. Unknown over HTTP, where a line does not say which host called. */
  isRetry?: boolean;
  /** It is the very next call after one to this other tool failed. */
  switchedFrom?: string;
}

/** Gives a function that spots retries and switches. It must see each call, in the order written. */
export function watchFailures(): (record: SpoolRecord, at: number) => FollowUp {
  // Each failure is kept under two keys: the caller with the tool, for retries, and the caller alone, for switches.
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

/** The set of a run with no `.surface.json`, such as another writer's. */
export const UNKNOWN_SET = "(unknown)";
const DAY_MS = 86_400_000;
/** A writer that finds `00-00-00` taken goes on under one of the next few seconds. */
const MIDNIGHT_SLACK_MS = 10_000;

export type Emitter = SpoolRecord["emitter"];

/** One process. */
export interface ServingRun extends CallTotals, Emitter {
  /** Its first file, without the extension. */
  file: string;
  set: string;
  start: number;
  /** Its last call, or its start. */
  end: number;
  toolCalls: Map<string, number>;
  /** Whether it had calls over HTTP, whose retries cannot be told from other hosts' calls. */
  isShared?: boolean;
}

/** Finds the run that a file's lines belong to: one that goes on past midnight has a file a day. Files come oldest first. */
export class RunIndex {
  /** By app and pid, oldest first, each with the day of its latest file. */
  readonly #namesakes = new Map<string, { run: ServingRun; day: number }[]>();

  /** `firstCall` is when the emitter's first call in this file began, if there is one. */
  runFor(
    file: SpoolFile,
    served: ServedSurface | undefined,
    emitter: Emitter,
    firstCall?: number,
  ): { run: ServingRun; isNew: boolean } {
    const start = file.named?.time ?? firstCall ?? 0;
    const day = Math.floor(start / DAY_MS);
    const key = `${emitter.app}\n${emitter.pid}`;
    const namesakes = this.#namesakes.get(key) ?? [];
    this.#namesakes.set(key, namesakes);

    const sinceMidnight = file.named ? start % DAY_MS : Number.POSITIVE_INFINITY;
    if (sinceMidnight < MIDNIGHT_SLACK_MS) {
      const earlier = namesakes.filter((each) => each.day < day && (!served || served.set === each.run.set));
      // A run that has made no call has not said its machine.
      const continued =
        earlier.findLast(({ run }) => run.machine && run.machine === emitter.machine) ??
        earlier.findLast(({ run }) => sinceMidnight === 0 && !(run.machine && emitter.machine));
      if (continued) {
        continued.day = day;
        continued.run.machine ||= emitter.machine;
        return { run: continued.run, isNew: false };
      }
    }
    const { app, pid, machine } = emitter;
    const identity = { app, pid, machine, file: file.stem, set: served?.set ?? UNKNOWN_SET };
    const run = Object.assign(noCalls(), identity, { start, end: start, toolCalls: new Map() });
    namesakes.push({ run, day });
    return { run, isNew: true };
  }
}
