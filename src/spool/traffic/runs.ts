import type { ServedSurface, SpoolFile } from "../find.js";
import type { SpoolRecord } from "../record.js";
import { type CallTotals, noCalls } from "./totals.js";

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

/** Finds the run that a file's lines belong to. Files must come oldest first. */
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
    const set = served?.set ?? UNKNOWN_SET;
    const run = Object.assign(noCalls(), {
      app,
      pid,
      machine,
      file: file.stem,
      set,
      start,
      end: start,
      toolCalls: new Map(),
    });
    namesakes.push({ run, day });
    return { run, isNew: true };
  }
}
