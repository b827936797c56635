// Reads a reader's reply to a sheet. It is untrusted and often imperfect, so each fault costs only its own request.

import { groupBy } from "../../base/tally.js";
import { isObject, type JsonObject } from "../../base/values.js";
import { canonicalJson, parseObject } from "../../files/json.js";
import { MAX_DEPTH } from "../../files/text.js";
import { endOfValue } from "../../json/exact.js";
import { oneLine, shorten } from "../../text/escape.js";
import { counted, listed } from "../../text/format.js";
import { selectedIn } from "../host-search/search.js";
import { NONE_TOOL } from "../judge.js";
import type { SheetKey } from "./sheet.js";

/** These bound the work on a reply that is no answer at all. */
const LONGEST_OBJECT = 50_000;
const MOST_OBJECTS = 2000;
const LONGEST_REASON = 300;
const LONGEST_QUERY = 1000;

export interface Answer {
  /** On a sheet of the kind `choose`. One of the kind `query` has `query` alone. */
  tool?: string;
  query?: string;
  /** The other tool, for a reader that was torn. */
  second?: string;
  why?: string;
  arguments?: JsonObject;
  /** In place of all those: why the answer could not be used, and how many readers in turn gave none that could. */
  fault?: string;
  tries?: number;
}

export interface Reply {
  model?: string;
  /** As `--model agent:<writer>` named it. */
  writer?: string;
  /** By the hash of the request. */
  answers: Map<string, Answer>;
  unusable: Map<string, Answer>;
  /** Each in a phrase, which quotes no request. */
  faults: string[];
}

interface Found {
  value: JsonObject;
  line: number;
}

/** The objects that have an id or a model, wherever they stand, and the lines that hold something else. */
function objectsIn(text: string): { found: Found[]; otherLines: number[] } {
  const found: Found[] = [];
  const otherLines = new Set<number>();
  let [read, line] = [0, 1];
  function passTo(end: number, isTaken: boolean): void {
    for (const [at, part] of text.slice(read, end).split("\n").entries()) {
      if (at > 0) line++;
      if (!isTaken && /[^\s,[\]]/.test(part)) otherLines.add(line);
    }
    read = end;
  }
  const opening = /\{\s{0,200}"/g;
  for (let tries = 0, start = opening.exec(text); start && tries < MOST_OBJECTS; tries++, start = opening.exec(text)) {
    const rest = text.slice(start.index, start.index + LONGEST_OBJECT);
    const length = endOfValue(rest, 0);
    const value = length > 0 ? parseObject(rest.slice(0, length)) : undefined;
    if (!value || !("id" in value || "model" in value)) continue;
    passTo(start.index, false);
    found.push({ value, line });
    // An object around all the answers is looked into.
    if (!("id" in value) && Object.values(value).some(Array.isArray)) continue;
    passTo(start.index + length, true);
    opening.lastIndex = read;
  }
  passTo(text.length, false);
  return { found, otherLines: [...otherLines] };
}

const textOf = (value: unknown): string | undefined => (typeof value === "string" && value.trim()) || undefined;

const noSuchTool = (name: string): string => `no such tool as "${shorten(oneLine(name), 64)}"`;

function isShallow(value: unknown, room = MAX_DEPTH / 2): boolean {
  return (
    typeof value !== "object" || !value || (room > 0 && Object.values(value).every((each) => isShallow(each, room - 1)))
  );
}

function queryIn(value: JsonObject, { choices }: SheetKey): Answer | string {
  const query = textOf(value.query);
  if (!query || query.length > LONGEST_QUERY) return `no "query" of up to ${LONGEST_QUERY} characters`;
  const unknown = choices.length ? selectedIn(query)?.find((name) => !choices.includes(name)) : undefined;
  return unknown ? noSuchTool(unknown) : { query };
}

/** The answer, or what is wrong with it. */
function answerIn(value: JsonObject, { choices }: SheetKey, needsArguments = false): Answer | string {
  const choice = (name: unknown): string | undefined =>
    choices.find((each) => each === textOf(name)) ?? (/^none$/i.test(textOf(name) ?? "") ? NONE_TOOL.name : undefined);
  const [tool, second] = [value.tool === null ? NONE_TOOL.name : choice(value.tool), choice(value.second)];
  const unknown = !tool && textOf(value.tool);
  if (unknown) return noSuchTool(unknown);
  if (!tool) return 'no "tool"';
  const given = typeof value.arguments === "string" ? parseObject(value.arguments) : value.arguments;
  const args = needsArguments && tool !== NONE_TOOL.name ? given : undefined;
  if (needsArguments && tool !== NONE_TOOL.name && !(isObject(args) && isShallow(args)))
    return 'no object of "arguments"';
  const why = textOf(value.why);
  return {
    tool,
    second: second === tool ? undefined : second,
    why: why && shorten(why, LONGEST_REASON),
    arguments: args as JsonObject | undefined,
  };
}

export function readReply(text: string, key: SheetKey): Reply {
  const { found, otherLines } = objectsIn(text);
  const head = found.find(({ value }) => textOf(value.model))?.value;
  const given = groupBy(
    found.filter(({ value }) => "id" in value),
    ({ value: { id } }) => (typeof id === "number" ? String(id) : textOf(id)),
  );
  const faults = otherLines.map((line) => ({ fault: "a fence or other text that is no answer", line }));
  const answers = new Map<string, Answer>();
  const unusable = new Map<string, Answer>();
  const missing: string[] = [];
  for (const { id, asked, arguments: needsArguments } of key.requests) {
    const lines = given.get(id) ?? [];
    given.delete(id);
    if (lines.length === 0) missing.push(id);
    const read = lines.flatMap(({ value, line }) => {
      const answer = key.kind === "query" ? queryIn(value, key) : answerIn(value, key, needsArguments);
      if (typeof answer === "string") faults.push({ fault: answer, line });
      else if (textOf(value.second) && !answer.second && value.second !== answer.tool)
        faults.push({ fault: '"second" left out, since it names no tool', line });
      return typeof answer === "string" ? [] : answer;
    });
    const agree = new Set(read.map((each) => canonicalJson([each.tool, each.arguments, each.query]))).size <= 1;
    const repeat = `the id ${id} again${agree ? "" : ", with another answer"}`;
    for (const { line } of lines.slice(1)) faults.push({ fault: repeat, line });
    if (agree && read[0]) answers.set(asked, read[0]);
    else if (lines.length === 1) unusable.set(asked, { fault: faults.at(-1)?.fault });
  }
  for (const { line } of [...given.values()].flat()) faults.push({ fault: "an id that is not on the sheet", line });
  const told = [...groupBy(faults, ({ fault }) => fault)].map(
    ([fault, some]) => `${fault} (line${some.length > 1 ? "s" : ""} ${listed(some.map(({ line }) => String(line)))})`,
  );
  if (missing.length) told.unshift(`no answer to ${counted(missing.length, "id")} (${listed(missing)})`);
  return { model: textOf(head?.model), writer: textOf(head?.writer), answers, unusable, faults: told };
}
