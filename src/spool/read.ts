// Reads the spool: its lines, and which files it has.

import { createReadStream, existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { codeOf, messageOf, type Place, UserError } from "../base/errors.js";
import { compareText, isObject, type JsonObject } from "../base/values.js";
import { type LineBatch, linesIn } from "../files/lines.js";
import { unlessRefused } from "../files/scratch.js";
import { ENCODING_REMEDY, readText } from "../files/text.js";
import { type Captured, NO_LEG, NO_PHASE, type SpoolRecord, SURFACE_SUFFIX, TELEMETRY_SCHEMA } from "./record.js";

const NOT_JSON = "not valid JSON";
const NOT_GIVEN = "the line does not say";
const OUTCOMES: readonly unknown[] = ["answered", "refused", "error"];
// Without an offset, the time would depend on where it is read.
const TIME_WITH_OFFSET = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)$/i;

const isAmount = (value: unknown): value is number =>
  typeof value === "number" && value >= 0 && value <= Number.MAX_SAFE_INTEGER;
const amount = (value: unknown): number => (isAmount(value) ? value : 0);
const text = (value: unknown): string => (typeof value === "string" ? value : "");
const fields = (value: unknown): JsonObject => (isObject(value) ? value : {});

function readCaptured<Value>(given: unknown, read: (value: unknown) => Value, absent = NOT_GIVEN): Captured<Value> {
  if (!isObject(given)) return { captured: false, value: read(undefined), reason: absent };
  return { captured: given.captured === true, value: read(given.value), reason: text(given.reason) };
}

function findFault({ schema, at, emitter, tool, outcome, responseChars, serverMs }: JsonObject): string | undefined {
  if (typeof schema !== "string") return 'there is no "schema"';
  if (schema !== TELEMETRY_SCHEMA) return `unknown schema "${schema.slice(0, 60)}" (known: ${TELEMETRY_SCHEMA})`;
  if (!TIME_WITH_OFFSET.test(text(at)) || Number.isNaN(Date.parse(text(at)))) {
    return '"at" is not an ISO 8601 time with an offset';
  }
  if (!Number.isInteger(fields(emitter).pid)) return '"emitter.pid" is not an integer';
  if (typeof tool !== "string") return '"tool" is not text';
  if (!OUTCOMES.includes(outcome)) return `"outcome" is not one of ${OUTCOMES.join(", ")}`;
  if (!isAmount(responseChars)) return '"responseChars" is not a number of 0 or more';
  if (!isAmount(serverMs)) return '"serverMs" is not a number of 0 or more';
  return undefined;
}

/** A line as a record, or the reason why it is not one. Other writers may leave out fields that no figure needs. */
export function parseRecord(line: string): SpoolRecord | string {
  let json: unknown;
  try {
    json = JSON.parse(line);
  } catch {
    return NOT_JSON;
  }
  if (!isObject(json)) return "not a JSON object";
  const fault = findFault(json);
  if (fault) return fault;
  const [emitter, caller, correlation] = [fields(json.emitter), fields(json.caller), fields(json.correlation)];
  return {
    schema: TELEMETRY_SCHEMA,
    at: text(json.at),
    emitter: { app: text(emitter.app), pid: emitter.pid as number, machine: text(emitter.machine) },
    caller: {
      clientName: readCaptured(caller.clientName, text),
      clientVersion: readCaptured(caller.clientVersion, text),
      model: readCaptured(caller.model, text),
      transport: text(caller.transport),
    },
    correlation: {
      leg: readCaptured(correlation.leg, text, NO_LEG),
      phase: readCaptured(correlation.phase, text, NO_PHASE),
    },
    tool: text(json.tool),
    scope: text(json.scope),
    argumentsJson: text(json.argumentsJson),
    argumentsTruncatedBytes: amount(json.argumentsTruncatedBytes),
    outcome: json.outcome as SpoolRecord["outcome"],
    error: text(json.error),
    responseChars: amount(json.responseChars),
    responseBody: text(json.responseBody),
    responseTruncatedBytes: amount(json.responseTruncatedBytes),
    tokens: readCaptured(json.tokens, amount),
    serverMs: amount(json.serverMs),
  };
}

const CHUNK_BYTES = 256 * 1024;
export const MAX_LINE_CHARS = 4 * 1024 * 1024;

/** A line, or a whole file, that could not be read. */
export interface SpoolFault extends Place {
  reason: string;
}

/** One file's records, a batch at a time, in memory that does not grow with the file. A bad line is skipped. */
export async function* readRecords(file: string, onFault: (fault: SpoolFault) => void): AsyncGenerator<SpoolRecord[]> {
  let line = 0;

  function parse({ lines, lossy, isLast }: LineBatch): SpoolRecord[] {
    const records: SpoolRecord[] = [];
    for (const text of lines) {
      line++;
      // Also drops the byte order mark that a file joined from others has on later lines.
      const trimmed = text.trim();
      const damage = lossy && /[\0\ufffd]/.test(text) && `not valid UTF-8. ${ENCODING_REMEDY}`;
      const read =
        text.length > MAX_LINE_CHARS ? "longer than any record" : damage || (trimmed && parseRecord(trimmed));
      if (typeof read !== "string") records.push(read);
      else if (read) onFault({ file, line, reason: isLast && read === NOT_JSON ? "a half-written last line" : read });
    }
    return records;
  }

  try {
    for await (const batch of linesIn(createReadStream(file, { highWaterMark: CHUNK_BYTES }), MAX_LINE_CHARS))
      yield parse(batch);
  } catch (error) {
    if (!codeOf(error)) throw error;
    onFault({ file, reason: `cannot be read (${messageOf(error)})` });
  }
}

const RECORDS_SUFFIX = /\.jsonl$/i;
const RUN_NAME = /^(\d{4}-\d\d-\d\d)\/(.+)-(\d\d)-(\d\d)-(\d\d)-(\d+)$/;

/** A run's files for one day. Either may be missing. */
export interface SpoolFile {
  stem: string;
  records?: string;
  surface?: string;
  /** What the name says, if it has the format's form. */
  named?: { app: string; pid: number; time: number };
}

/** What a `.surface.json` says of a run. */
export interface ServedSurface {
  set: string;
  /** Equal for runs that showed the same text and schemas; empty if unknown. */
  wording: string;
  /** By original name. `file` is the set's, if it has one for the tool. */
  tools: Map<string, { parameters: string[]; file?: string }>;
}

function readName(stem: string): SpoolFile["named"] {
  const [, day, app = "", hour, minute, second, pid] =
    RUN_NAME.exec(`${basename(dirname(resolve(stem)))}/${basename(stem)}`) ?? [];
  const time = Date.parse(`${day}T${hour}:${minute}:${second}Z`);
  return Number.isNaN(time) ? undefined : { app, pid: Number(pid), time };
}

/** The spool files in or among `paths`, each once, oldest first. */
export function findSpoolFiles(paths: readonly string[], onFault: (fault: SpoolFault) => void): SpoolFile[] {
  const found = new Map<string, SpoolFile>();
  const visited = new Set<string>();

  function add(path: string, realPath: string): void {
    const isSurface = path.endsWith(SURFACE_SUFFIX);
    const stemOf = (name: string): string =>
      isSurface ? name.slice(0, -SURFACE_SUFFIX.length) : name.replace(RECORDS_SUFFIX, "");
    const stem = stemOf(path);
    const file = found.get(stemOf(realPath)) ?? { stem, named: readName(stem) };
    file[isSurface ? "surface" : "records"] = path;
    found.set(stemOf(realPath), file);
  }

  function visit(path: string, isGiven: boolean): void {
    const realPath = realpathSync(path);
    if (!statSync(realPath).isDirectory()) {
      if (isGiven || RECORDS_SUFFIX.test(path) || path.endsWith(SURFACE_SUFFIX)) add(path, realPath);
      const surface = path.replace(RECORDS_SUFFIX, "") + SURFACE_SUFFIX;
      if (isGiven && existsSync(surface)) add(surface, realpathSync(surface));
      return;
    }
    if (visited.has(realPath)) return;
    visited.add(realPath);
    for (const name of readdirSync(path)) {
      try {
        if (!name.startsWith(".") && name !== "node_modules") visit(join(path, name), false);
      } catch (error) {
        onFault({ file: join(path, name), reason: `cannot be read (${messageOf(error)})` });
      }
    }
  }

  for (const path of paths) {
    if (!existsSync(path)) {
      throw new UserError("no such folder. Name the one that was given to --spool.", { place: { file: path } });
    }
    visit(path, true);
  }
  // A snapshot by itself is a run with no call only if it is named like one.
  return [...found.values()]
    .filter((file) => file.records || file.named)
    .sort((a, b) => (a.named?.time ?? 0) - (b.named?.time ?? 0) || compareText(a.stem, b.stem));
}

export function readServedSurface(file: string, onFault: (fault: SpoolFault) => void): ServedSurface | undefined {
  const snapshot: unknown = unlessRefused(() => JSON.parse(readText(file)));
  if (!isObject(snapshot) || typeof snapshot.descriptionSet !== "string") {
    onFault({ file, reason: "not a snapshot that names its set" });
    return undefined;
  }
  const tools = (Array.isArray(snapshot.tools) ? snapshot.tools : []).filter(isObject);
  return {
    set: snapshot.descriptionSet,
    wording: [snapshot.descriptionsHash, snapshot.toolsHash].join(""),
    tools: new Map(
      tools.map(({ name, source, inputSchema }) => [
        String(fields(source).originalName || name),
        {
          parameters: Object.keys(fields(fields(inputSchema).properties)),
          file: text(fields(source).file) || undefined,
        },
      ]),
    ),
  };
}
