// Streams hosts' transcripts as turns: a request, and what the agent then did.

import { createReadStream, readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { Decompress } from "fzstd";
import { formatPlace, messageOf, type Place, UserError } from "../base/errors.js";
import { rememberSecretArguments } from "../base/secrets.js";
import { Tally } from "../base/tally.js";
import { compareText, type JsonObject } from "../base/values.js";
import { parseObject } from "../files/json.js";
import { linesIn } from "../files/lines.js";
import { counted, listed, whole } from "../text/format.js";
import { type Call, DIALECTS, type Dialect, type Result, type Said } from "./records.js";

const TRANSCRIPT = /\.jsonl(\.zst)?$/i;
/** A line may hold a whole image. */
const MAX_LINE_CHARS = 64 * 1024 * 1024;
/** A longer turn is given in parts, of which only the first has the request. */
const MOST_STEPS = 500;
const MOST_KINDS = 20;

export type Step = Call & Result;

export interface Turn {
  host: string;
  /** Empty unless a person typed it. */
  request: string;
  /** The turn before, with the agent's last words in it. */
  earlier?: { request: string; reply: string; steps: Step[] };
  steps: Step[];
  /** The names that the host added to those on offer. */
  offered: string[];
}

/** What was read, and what was not. */
export interface Reading {
  files: number;
  requests: number;
  /** Lines and files, by what they were, each with the place of the first. */
  passedOver: { what: string; count: number; first: string }[];
}

export interface ReadOptions {
  signal?: AbortSignal;
  onStep?(topic: string, detail: string): void;
}

/** Links inside a folder are not followed, so that nothing is read but what was named. */
function filesIn(paths: readonly string[]): string[] {
  const found = new Map<string, string>();
  function visit(path: string): void {
    for (const entry of readdirSync(path, { withFileTypes: true }).sort((a, b) => compareText(a.name, b.name))) {
      const inner = join(path, entry.name);
      if (entry.isDirectory() && entry.name !== "node_modules") visit(inner);
      else if (entry.isFile() && TRANSCRIPT.test(entry.name)) found.set(realpathSync(inner), inner);
    }
  }
  for (const file of paths) {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats)
      throw new UserError("no such file or folder. Transcripts are in ~/.claude/projects and ~/.codex/sessions.", {
        place: { file },
      });
    if (stats.isDirectory()) visit(file);
    else found.set(realpathSync(file), file);
  }
  if (found.size === 0)
    throw new UserError(`There is no .jsonl file in ${listed(paths)}. Name a folder of transcripts.`);
  return [...found.values()];
}

/** Codex compresses a transcript after a week. */
async function* chunksOf(file: string, onRead: (bytes: number) => void): AsyncGenerator<Uint8Array> {
  const plain: Uint8Array[] = [];
  const zstd = /\.zst$/i.test(file) ? new Decompress((bytes) => void plain.push(bytes.slice())) : undefined;
  for await (const bytes of createReadStream(file, { highWaterMark: zstd ? 16 * 1024 : 256 * 1024 })) {
    onRead(bytes.length);
    if (zstd) zstd.push(bytes);
    else plain.push(bytes);
    yield* plain.splice(0).filter(({ length }) => length > 0);
  }
  zstd?.push(new Uint8Array(), true);
}

/** One file's turns, from what its lines say. */
class Conversation {
  /** How many of each were understood, and how many results answered no known call. */
  readonly seen = { requests: 0, calls: 0, strays: 0, unknown: 0 };
  #turn: Omit<Turn, "host"> = { request: "", steps: [], offered: [] };
  #steps = new Map<string, Step>();
  #reply = "";
  #hasReply = false;
  #isSubagent = false;

  constructor(
    readonly dialect: Dialect,
    readonly onTurn: (turn: Turn) => void,
  ) {}

  /** Ends the turn, and begins one with this request. */
  next(request = ""): void {
    const turn = { ...this.#turn, steps: [...this.#steps.values()], host: this.dialect.label };
    this.onTurn(turn);
    const earlier = turn.request ? { request: turn.request, reply: this.#reply, steps: turn.steps } : turn.earlier;
    this.#turn = { request: this.#isSubagent ? "" : request, earlier, steps: [], offered: [] };
    [this.#steps, this.#reply] = [new Map(), ""];
  }

  hear(said: Said): void {
    if ("subagent" in said) this.#isSubagent = true;
    else if ("reply" in said) [this.#reply, this.#hasReply] = [said.reply, true];
    else if ("offered" in said) this.#turn.offered = [...new Set([...this.#turn.offered, ...said.offered])];
    else if ("request" in said) {
      this.seen.requests++;
      this.next(said.request);
    } else if ("aside" in said) {
      const id = `aside ${++this.seen.requests}`;
      if (said.aside && this.#steps.size === 0) this.next(said.aside);
      else if (said.aside) this.#steps.set(id, { id, kind: "aside", name: said.aside, input: {} });
    } else if ("call" in said) {
      // A secret may be repeated under no name, many turns later.
      if (said.call.kind === "mcp") rememberSecretArguments(said.call.input, new Set())();
      if (this.#steps.size >= MOST_STEPS && !this.#steps.has(said.call.id)) this.next();
      this.seen.calls++;
      this.#steps.set(said.call.id, { ...this.#steps.get(said.call.id), ...said.call });
    } else if ("result" in said) {
      const { id, found, error, refusal } = said.result;
      const step = this.#steps.get(id);
      if (!step) this.seen.strays++;
      else
        this.#steps.set(id, {
          ...step,
          found: found ?? step.found,
          error: step.error ?? error,
          refusal: refusal ?? step.refusal,
        });
    } else if (!said.unknown.startsWith("the record")) this.seen.unknown++;
  }

  /** False when its lines are the host's, and yet no request or no call can be made out where there must have been some. */
  get isUnderstood(): boolean {
    const { requests, calls, strays, unknown } = this.seen;
    return requests > 0 && (calls > 0 || strays + unknown === 0);
  }

  /** As a session is that was opened and closed. */
  get isEmpty(): boolean {
    return !this.#hasReply && Object.values(this.seen).every((count) => count === 0);
  }
}

/** A field that was text may be anything. */
function saidIn(record: JsonObject, { read }: Dialect): Said[] {
  try {
    return read(record);
  } catch {
    return [{ unknown: "a record with fields of another kind" }];
  }
}

/** Gives each turn to `onTurn`. It throws if what it finds is no transcript, or of a format that has changed. */
export async function readTranscripts(
  paths: readonly string[],
  { signal, onStep }: ReadOptions,
  onTurn: (turn: Turn) => void,
): Promise<Reading> {
  const files = filesIn(paths);
  const megabytes = (bytes: number): string => whole(bytes / 1e6);
  const total = files.reduce((bytes, file) => bytes + statSync(file).size, 0);
  const [passed, firsts] = [new Tally(), new Map<string, string>()];
  function passOver(given: string, place: Place): void {
    const what = passed.has(given) || passed.size < MOST_KINDS ? given : "other kinds";
    passed.add(what);
    if (!firsts.has(what)) firsts.set(what, formatPlace(place));
  }
  const [understood, changed]: [string[], string[]] = [[], []];
  let [done, requests] = [0, 0];
  const count = (turn: Turn): void => {
    requests += Number(turn.request !== "");
    onTurn(turn);
  };
  const onRead = (bytes: number): void => {
    done += bytes;
    onStep?.("Reading transcripts", `${megabytes(done)} of ${megabytes(total)} MB`);
  };

  for (const file of files) {
    let [line, conversation]: [number, Conversation | undefined] = [0, undefined];
    const batches = linesIn(chunksOf(file, onRead), MAX_LINE_CHARS);
    const nextBatch = (): ReturnType<typeof batches.next> =>
      batches.next().catch((error) => {
        passOver(`a file that cannot be read to its end (${messageOf(error).split(",")[0]})`, { file });
        return { done: true, value: undefined };
      });
    for (let batch = await nextBatch(); !batch.done; batch = await nextBatch()) {
      signal?.throwIfAborted();
      for (const text of batch.value.lines) {
        line++;
        const record = text.length > MAX_LINE_CHARS ? undefined : parseObject(text.trim());
        if (!record && text.trim()) passOver("a line that is cut off, or no JSON", { file, line });
        const dialect = record && !conversation && DIALECTS.find(({ marks }) => marks(record));
        if (dialect) conversation = new Conversation(dialect, count);
        for (const said of record && conversation ? saidIn(record, conversation.dialect) : []) {
          if ("unknown" in said) passOver(said.unknown.slice(0, 80), { file, line });
          conversation?.hear(said);
        }
      }
    }
    conversation?.next();
    (conversation?.isUnderstood ? understood : conversation?.isEmpty === false ? changed : []).push(file);
    if (!conversation?.isUnderstood) passOver("a file with no conversation that can be made out", { file });
  }
  if (understood.length < Math.max(1, changed.length)) {
    const fault = changed.length
      ? `this is a host's transcript, but its requests or calls cannot be made out, as in ${whole(changed.length)} of ${counted(files.length, "file")}. Its format may have changed: upgrade tooltrial, or name older transcripts.`
      : "this is no transcript of Claude Code or Codex, or their format has changed. Name ~/.claude/projects or ~/.codex/sessions, or upgrade tooltrial.";
    throw new UserError(fault, { place: { file: changed[0] ?? (files[0] as string) } });
  }
  if (requests === 0)
    throw new UserError(
      `Nothing that a person typed can be made out in ${listed(paths)}. Name more transcripts or, if their format has changed, upgrade tooltrial.`,
    );
  const passedOver = passed
    .ranked()
    .map(([what, times]) => ({ what, count: times, first: firsts.get(what) as string }));
  return { files: understood.length, requests, passedOver };
}

const plain = (name: string): string => name.replace(/[^A-Za-z0-9]/g, "_");

/** A host's name for a tool, in the spelling that both hosts' come to. A plugin's or a connector's server has a prefix. */
export function splitName(name: string): { server: string; tool: string } {
  const [, server = "", tool = ""] = /^mcp__(.+?)__(.+)$/s.exec(name) ?? [];
  return { server: plain(server), tool: plain(tool) };
}

export function isServerNamed(server: string, name: string): boolean {
  return server === plain(name) || (/^(plugin|claude_ai)_/.test(server) && server.endsWith(`_${plain(name)}`));
}

/** Finds a tool's own name by a host's spelling of it. Each entry is a name that a host may have seen, and the tool's own. */
export function bySpelling(names: [shown: string, own: string][]): Map<string, string> {
  return new Map(names.map(([shown, own]) => [plain(shown), own]));
}
