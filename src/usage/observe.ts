// What one turn says of a server's tools: which the request led to, and what went wrong on the way.

import { maskSecrets, rememberSecretArguments } from "../base/secrets.js";
import type { JsonObject } from "../base/values.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { isByName } from "../judges/host-search/search.js";
import type { Message } from "../models/chat.js";
import { words } from "../retrieval/words.js";
import { shorten, toJson, visibleText } from "../text/escape.js";
import { type Step, splitName, type Turn } from "./transcripts.js";

const ON_ARGUMENTS =
  /-32602|InputValidationError|validation (error|failed)|invalid (argument|param|input)|\brequired\b/i;
const CHARS = { earlier: 600, step: 300 };
const MOST_SHOWN_STEPS = 12;
/** A request that is this short, and has none of its tool's words, leans on the turn before. */
const FEW_WORDS = 3;
const TELLING_CHARS = 4;

/** With `interrupted`, the person typed more before the call, so that it may answer either request. */
export type Trouble =
  "bad-arguments" | "failed" | "retried" | "rejected" | "switched" | "interrupted" | "search-missed" | "shell";

export interface Observation {
  host: string;
  /** As the host spelt it. Absent when none of the tools was called. */
  server?: string;
  prompt: string;
  earlier?: Message[];
  needsEarlier: boolean;
  /** The original names of the tool that did the job, and of those that looked around first. */
  tool?: string;
  before: string[];
  /** How many calls to other tools came before it. */
  detour: number;
  /** Each search before the last call, with those of the tools that it returned. */
  searches: { query: string; found: string[] }[];
  trouble: Trouble[];
  /** For the one who labels it. */
  steps: JsonObject[];
}

/** By each spelling that a host may have for it. */
export type KnownTools = ReadonlyMap<string, ToolDefinition>;

const wordsIn = (value: unknown): string =>
  [value]
    .flat()
    .filter((each) => typeof each === "string")
    .join(" ");
export const commandOf = ({ input }: Step): string => wordsIn(input.command ?? input.cmd);
export const queryOf = ({ input }: Step): string => wordsIn(input.query);

function troubleIn(steps: Step[], isOurs: (step: Step) => boolean): Set<Trouble> {
  const trouble = new Set<Trouble>();
  const acts = steps.filter(({ kind }) => kind === "mcp" || kind === "shell");
  for (const [at, step] of acts.entries()) {
    if (!isOurs(step) || step.error === undefined || step.refusal === "stopped") continue;
    const next = acts[at + 1];
    if (step.refusal) trouble.add("rejected");
    else if (ON_ARGUMENTS.test(step.error)) trouble.add("bad-arguments");
    if (acts.slice(at + 1).some(({ name }) => name === step.name)) trouble.add("retried");
    else if (next) trouble.add("switched");
    else if (trouble.size === 0) trouble.add("failed");
  }
  const last = steps.findLastIndex(isOurs);
  const ahead = last < 0 ? steps : steps.slice(0, last);
  if (last >= 0 && ahead.some(({ kind }) => kind === "aside")) trouble.add("interrupted");
  // A search missed if nothing that it returned was then called.
  const keyOf = (name: string): string => toJson(splitName(name).tool ? splitName(name) : name);
  const called = new Set(steps.map(({ name }) => keyOf(name)));
  const searches = ahead.filter(({ kind }) => kind === "search");
  if (searches.some(({ found }) => found && !found.some((name) => called.has(keyOf(name)))))
    trouble.add("search-missed");
  if (last < 0 && acts.some(({ kind }) => kind === "shell")) trouble.add("shell");
  return trouble;
}

/**
 * Whether the first call takes a value that only the turn before holds, or the request is too bare to point to its tool. That turn
 * may be private and unrelated. So unless it used the same server, or the request is bare, only a value too long for chance counts.
 */
function leansBack(
  { request, earlier }: Turn,
  { name: called, input }: Step,
  { name, description }: ToolDefinition,
): boolean {
  const isRelated = earlier?.steps.some((step) => splitName(step.name).server === splitName(called).server) ?? false;
  const own = words(request);
  const isBare = own.length <= FEW_WORDS;
  const [said, told] = [
    new Set(words(`${earlier?.request} ${earlier?.reply.slice(-CHARS.earlier)}`)),
    new Set(words(`${name} ${description}`)),
  ];
  const values = Object.values(input).flatMap((value) =>
    /^(string|number)$/.test(typeof value) ? [words(String(value).slice(0, 200))] : [],
  );
  const isTakenOver = (value: string[]): boolean =>
    (isRelated || isBare || value.join("").length >= TELLING_CHARS) &&
    value.some((word) => !own.includes(word)) &&
    value.every((word) => said.has(word));
  return values.some(isTakenOver) || (isRelated && isBare && !own.some((word) => told.has(word)));
}

/** `server` is the one whose calls count. Every text is masked, also of the secrets that the turn's calls were given. */
export function observe(turn: Turn, tools: KnownTools, server: string | undefined): Observation {
  const { steps, earlier } = turn;
  const forget = [...steps, ...(earlier?.steps ?? [])].map(({ input }) => rememberSecretArguments(input, new Set()));
  const safe = (text: string, length: number): string =>
    shorten(visibleText(maskSecrets(text, length + 1)), length + 1);
  const ours = (name: string): ToolDefinition | undefined => {
    const parts = splitName(name);
    return parts.server === (server ?? parts.server) ? tools.get(parts.tool) : undefined;
  };
  const calls = steps.flatMap((step) =>
    server && ours(step.name) ? { step, tool: ours(step.name) as ToolDefinition } : [],
  );
  // The first call that changes something does the job. Where none does, or the server does not say, it is the last.
  const saysWhichRead = [...tools.values()].some(({ annotations }) => annotations?.readOnlyHint);
  const goal = calls.find(({ tool }) => saysWhichRead && !tool.annotations?.readOnlyHint) ?? calls.at(-1);
  const ahead = steps.slice(0, goal && steps.findIndex(({ name }) => name === goal.step.name));
  const looks = ahead.flatMap(({ name }) => ours(name)?.name ?? []);
  const first = Math.max(0, steps.findIndex(({ name }) => ours(name)) - MOST_SHOWN_STEPS / 2);
  const observation: Observation = {
    host: turn.host,
    server,
    prompt: visibleText(maskSecrets(turn.request)),
    earlier: earlier && [
      { role: "user", content: safe(earlier.request, CHARS.earlier) },
      {
        role: "assistant",
        content: visibleText(maskSecrets(earlier.reply).slice(-CHARS.earlier)),
      },
    ],
    needsEarlier: Boolean(earlier && calls[0] && leansBack(turn, calls[0].step, calls[0].tool)),
    tool: goal?.tool.name,
    before: [...new Set(looks)],
    detour: ahead.filter(({ kind, name }) => kind !== "search" && !ours(name)).length,
    searches: steps.flatMap((step) => {
      const found = step.found?.flatMap((name) => ours(name)?.name ?? []) ?? [];
      // A search by name for some other tool, or one that found only others, was not for these.
      const isForThese = found.length > 0 || (!step.found?.length && !isByName(queryOf(step)));
      return step.kind === "search" && isForThese && queryOf(step)
        ? { query: safe(queryOf(step), CHARS.step), found }
        : [];
    }),
    trouble: [...troubleIn(steps, ({ kind, name }) => kind === "mcp" && splitName(name).server === server)],
    steps: steps.slice(first, first + MOST_SHOWN_STEPS).map((step) => {
      const nameOf = (name: string): string => ours(name)?.name ?? name;
      if (step.kind === "search") return { search: safe(queryOf(step), CHARS.step), returned: step.found?.map(nameOf) };
      if (step.kind === "aside") return { personAdds: safe(step.name, CHARS.step) };
      if (step.kind === "shell") return { shell: safe(commandOf(step), CHARS.step) };
      const input = step.kind === "mcp" ? safe(toJson(step.input), CHARS.step) : undefined;
      return { call: nameOf(step.name), input, [step.refusal ?? "error"]: step.error && safe(step.error, CHARS.step) };
    }),
  };
  for (const each of forget) each();
  return observation;
}
