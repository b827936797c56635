import { UserError } from "../../base/errors.js";
import { Tally } from "../../base/tally.js";
import { parseObject } from "../../files/json.js";
import {
  findSpoolFiles,
  readRecords,
  readServedSurface,
  type ServedSurface,
  type SpoolFault,
  type SpoolFile,
} from "../read.js";
import type { SpoolRecord } from "../record.js";
import { Failures } from "./failures.js";
import {
  addCall,
  type CallTotals,
  type Emitter,
  type FollowUp,
  noCalls,
  Percentiles,
  RunIndex,
  type ServingRun,
  watchFailures,
} from "./runs.js";

const FAULTS_KEPT = 1000;
/** A client may call any name, so only this many that no surface lists are told apart. */
const UNLISTED_TOOLS_KEPT = 200;
export const OTHER_TOOLS = "(other tools)";

export interface TrafficOptions {
  /** Only runs that began at or after this time, in milliseconds since the epoch. */
  since?: number;
  /** Only runs that began before this time. */
  until?: number;
  signal?: AbortSignal;
}

/** The runs that served one set. */
export class SetTraffic {
  readonly runs: ServingRun[] = [];
  /** Every tool that was offered or called. */
  readonly tools = new Map<string, CallTotals>();
  /** When each wording served under this name was first seen. */
  readonly wordings = new Map<string, number>();
  /** By the tool whose call failed: the other tools that were called next. */
  readonly switches = new Map<string, Tally>();
  readonly failures = new Failures();
  /** The tools as they were last served. */
  readonly served: ServedSurface["tools"] = new Map();
  readonly responseChars = new Percentiles();
  readonly serverMs = new Percentiles();

  constructor(readonly name: string) {}
}

export interface Call extends FollowUp {
  run: ServingRun;
  record: SpoolRecord;
}

/** What spools hold, by set and by run. Its memory grows with the runs, and not with the calls. */
export class Traffic {
  readonly sets = new Map<string, SetTraffic>();
  /** The first thousand. */
  readonly faults: SpoolFault[] = [];
  faultCount = 0;
  readonly #files: SpoolFile[];
  readonly #options: TrafficOptions;
  readonly #index = new RunIndex();
  readonly #toolNames = new Set<string>();
  #unlistedTools = 0;

  constructor(paths: readonly string[], options: TrafficOptions = {}) {
    this.#options = options;
    this.#files = findSpoolFiles(paths, this.#noteFault);
    if (this.#files.length === 0) {
      throw new UserError(`There is no .jsonl file in ${paths.join(", ")}. Serve with --spool <dir> to record calls.`);
    }
  }

  /** Reads the files, giving their calls a batch at a time. Use this or `readAll`, once. */
  async *read(): AsyncGenerator<Call[]> {
    for (const file of this.#files) yield* this.#readFile(file);
  }

  async readAll(): Promise<this> {
    for await (const _calls of this.read());
    return this;
  }

  readonly #noteFault = (fault: SpoolFault): void => {
    if (++this.faultCount <= FAULTS_KEPT) this.faults.push(fault);
  };

  async *#readFile(file: SpoolFile): AsyncGenerator<Call[]> {
    const served = file.surface ? readServedSurface(file.surface, this.#noteFault) : undefined;
    const faultsBefore = this.faultCount;
    const followUp = watchFailures();
    // A file nearly always holds one run, but files may have been joined.
    const runs = new Map<string, ServingRun | undefined>();
    for await (const records of file.records ? readRecords(file.records, this.#noteFault) : []) {
      this.#options.signal?.throwIfAborted();
      const calls: Call[] = [];
      for (const record of records) {
        const { emitter } = record;
        const at = Date.parse(record.at);
        const key = `${emitter.machine}\n${emitter.app}\n${emitter.pid}`;
        if (!runs.has(key)) runs.set(key, this.#addRun(file, served, emitter, at));
        const run = runs.get(key);
        if (run) calls.push(this.#count({ run, record, ...followUp(record, at) }, at));
      }
      yield calls;
    }
    // A file of which nothing could be read is not evidence that nothing was called.
    if (runs.size === 0 && file.named && this.faultCount === faultsBefore) {
      this.#addRun(file, served, { ...file.named, machine: "" });
    }
  }

  /** Finds or begins the emitter's run, and adds it to its set. Gives nothing for a run outside the period asked for. */
  #addRun(
    file: SpoolFile,
    served: ServedSurface | undefined,
    emitter: Emitter,
    firstCall?: number,
  ): ServingRun | undefined {
    const { run, isNew } = this.#index.runFor(file, served, emitter, firstCall);
    const { since = Number.NEGATIVE_INFINITY, until = Number.POSITIVE_INFINITY } = this.#options;
    if (run.start < since || run.start >= until) return undefined;
    const set = this.sets.get(run.set) ?? new SetTraffic(run.set);
    this.sets.set(run.set, set);
    if (isNew) set.runs.push(run);
    if (served?.wording && !set.wordings.has(served.wording)) set.wordings.set(served.wording, run.start);
    for (const [name, tool] of served?.tools ?? []) {
      set.served.set(name, tool);
      this.#toolNames.add(name);
      if (!set.tools.has(name)) set.tools.set(name, noCalls());
    }
    return run;
  }

  #nameFor(tool: string): string {
    if (this.#toolNames.has(tool)) return tool;
    if (++this.#unlistedTools > UNLISTED_TOOLS_KEPT) return OTHER_TOOLS;
    this.#toolNames.add(tool);
    return tool;
  }

  #count(call: Call, at: number): Call {
    const { run, record, isRetry, switchedFrom } = call;
    const set = this.sets.get(run.set) as SetTraffic;
    const name = this.#nameFor(record.tool);
    const tool = set.tools.get(name) ?? noCalls();
    set.tools.set(name, tool);
    addCall(tool, record, isRetry);
    addCall(run, record, isRetry);
    run.toolCalls.set(name, (run.toolCalls.get(name) ?? 0) + 1);
    if (record.outcome !== "answered") {
      const { error, responseBody, argumentsJson: argumentsText } = record;
      const call = { tool: name, error: error || responseBody, argumentsText, args: parseObject(argumentsText) ?? {} };
      set.failures.add({ ...call, parameters: set.served.get(name)?.parameters });
    }
    if (switchedFrom !== undefined) {
      const failed = this.#toolNames.has(switchedFrom) ? switchedFrom : OTHER_TOOLS;
      const next = set.switches.get(failed) ?? new Tally();
      set.switches.set(failed, next);
      next.add(name);
    }
    if (isRetry === undefined) run.isShared = true;
    run.end = Math.max(run.end, at);
    set.responseChars.add(record.responseChars);
    set.serverMs.add(record.serverMs);
    return call;
  }
}
