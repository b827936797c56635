import { groupBy, shareOf, tally } from "../base/tally.js";
import { compareText } from "../base/values.js";
import type { Episode, EpisodeCall, RunSet } from "../bench/results.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { canonicalJson } from "../files/json.js";
import { sum } from "../stats/sample.js";
import { shorten } from "../text/escape.js";
import type { Behaviour, ParameterUse } from "./summary.js";

const MAX_VALUES = 8;
const MAX_VALUE_LENGTH = 120;

/** Parameters that name a thing rather than search for one. */
const LOCATOR = /(^|_)(path|file|filename|dir|directory|folder|glob|url|uri|id|name|owner|repo)$/;

/** Three words or more in plain language: no regular expression, and not mostly identifiers. */
export function isSentence(query: string): boolean {
  if (/[|\\^]|\.[*+]/.test(query)) return false;
  const parts = query.trim().split(/\s+/);
  const isWord = (part: string): boolean =>
    /^["'(]?\p{L}[\p{L}'’-]*["'),.;:?!]*$/u.test(part) && !/[a-z][A-Z]/.test(part);
  const words = parts.filter(isWord).length;
  return words >= 3 && words * 2 >= parts.length;
}

/** The first text argument, required ones first, that is not a path, a name or a choice from a list. */
function queryOf({ arguments: given = {} }: EpisodeCall, tool: ToolDefinition | undefined): string | undefined {
  const { required, properties } = tool?.inputSchema ?? {};
  const name = [...(Array.isArray(required) ? required : []), ...Object.keys(given)].find(
    (each) =>
      typeof given[each] === "string" &&
      !properties?.[each]?.enum &&
      !LOCATOR.test(each.replace(/(?<=[a-z])(?=[A-Z])|-/g, "_").toLowerCase()),
  );
  return name === undefined ? undefined : (given[name] as string);
}

function parameterUses(name: string, calls: EpisodeCall[], tool: ToolDefinition | undefined): ParameterUse[] {
  const given = groupBy(
    calls.flatMap((call) => Object.entries(call.arguments ?? {})),
    ([parameter]) => parameter,
  );
  // A parameter that is never given is a finding too: its default is all that counts.
  const parameters = new Set([...Object.keys(tool?.inputSchema.properties ?? {}), ...[...given.keys()].sort()]);
  return [...parameters].map((parameter) => {
    const entries = given.get(parameter) ?? [];
    const values = tally(entries.map(([, value]) => canonicalJson(value))).ranked();
    return {
      tool: name,
      parameter,
      calls: calls.length,
      given: entries.length,
      distinct: values.length,
      values: values.slice(0, MAX_VALUES).map(([value, calls]) => ({ value: shorten(value, MAX_VALUE_LENGTH), calls })),
    };
  });
}

export function describeBehaviour(episodes: readonly Episode[], set: RunSet): Behaviour | undefined {
  if (episodes.length === 0) return undefined;
  const tools = new Map(Object.entries(set.tools));
  const calls = episodes.flatMap((episode) => episode.calls);
  const queries = calls.flatMap((call) => queryOf(call, tools.get(call.tool)) ?? []);
  const shareOfCalls = (test: (call: EpisodeCall) => boolean): number | undefined =>
    shareOf(calls.filter(test).length, calls.length);
  return {
    episodes: episodes.length,
    calls: calls.length,
    callsPerCase: calls.length / episodes.length,
    tokensPerCase: sum(episodes.map((episode) => episode.tokens)) / episodes.length,
    valid: shareOfCalls((call) => call.valid),
    refused: shareOfCalls((call) => call.outcome === "refused"),
    errored: shareOfCalls((call) => call.outcome === "error"),
    queries: queries.length,
    sentences: shareOf(queries.filter(isSentence).length, queries.length),
    firstTools: tally(episodes.map((episode) => episode.calls[0]?.tool ?? ""))
      .ranked()
      .map(([tool, count]) => ({ tool, share: count / episodes.length })),
    parameters: [...groupBy(calls, (call) => call.tool)]
      .sort(([a], [b]) => compareText(a, b))
      .flatMap(([name, made]) => parameterUses(name, made, tools.get(name))),
  };
}
