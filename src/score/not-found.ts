// Why a host's search misses a tool, and the smallest change that would find it. Each change is tried by the host's own rules.

import { groupBy, tally } from "../base/tally.js";
import { objectAt } from "../base/values.js";
import type { RunModel, RunRecord, RunSet, Trial } from "../bench/results.js";
import type { ToolDefinition } from "../catalog/tool.js";
import type { HostSearch } from "../judges/host-search/rules.js";
import { HOST_SEARCHES, isByName, type OpenSearch, openSearch } from "../judges/host-search/search.js";
import { ALWAYS_LOAD, SEARCH_HINT, TOOL_NAME } from "../surface/host-limits.js";
import { listed, whole } from "../text/format.js";
import { type Cause, type Miss, toolIn } from "./choices.js";
import type { Finding } from "./summary.js";

const MOST_WORDS_TRIED = 6;
/** A longer list would be fitted to the queries at hand. */
const MOST_WORDS_ADVISED = 3;
const MOST_OUTRANKING = 3;

interface Searched {
  host: HostSearch;
  search: OpenSearch;
  tools: ToolDefinition[];
}

const searches = new WeakMap<RunSet, Map<RunModel, Searched>>();

function searchOf(model: RunModel, set: RunSet, { rivalTools = [] }: RunRecord): Searched {
  const { host: id = "", serverName = "" } = model.search ?? {};
  const known = searches.get(set) ?? new Map<RunModel, Searched>();
  searches.set(set, known);
  if (!known.has(model)) {
    const [host, tools] = [HOST_SEARCHES.get(id) as HostSearch, [...Object.values(set.tools), ...rivalTools]];
    const server = {
      name: serverName,
      tools,
      instructions: set.instructions,
      rivals: new Set(rivalTools.map(({ name }) => name)),
    };
    known.set(model, { host, tools, search: openSearch(host, server) });
  }
  return known.get(model) as Searched;
}

/** The commonest of a case's searches that missed. */
function missedSearch({ trials }: Miss, returns: number): Trial {
  const missed = trials.filter(({ rank = 0 }) => rank > returns);
  return [...groupBy(missed, ({ query }) => query).values()].sort((a, b) => b.length - a.length)[0]?.[0] as Trial;
}

const quoted = (words: string[]): string =>
  listed(
    words.map((word) => `"${word}"`),
    MOST_WORDS_TRIED,
  );

/** Of the changes that find the most, the first: one word, then several, then a new name. */
function smallestChange({ host, search, tools }: Searched, at: number, queries: string[]): string {
  const tool = tools[at] as ToolDefinition;
  const commonest = (words: string[][]): string[] =>
    tally(words.flat())
      .ranked()
      .map(([word]) => word)
      .slice(0, MOST_WORDS_TRIED);
  const lacking = commonest(
    queries.map((query) => search.index.lacks(query, at).map((word) => word.replace(/^\+/, ""))),
  );
  const asked = commonest(queries.map((query) => query.split(/[\s+]+/).filter(Boolean)));
  const meta = objectAt(tool, "_meta");
  const described = (words: string[]): [string, ToolDefinition] => [
    `Put ${quoted(words)} into the description of ${tool.name}${words.some((word) => !lacking.includes(word)) ? " once more" : ""}`,
    { ...tool, description: `${words.join(" ")} ${tool.description ?? ""}` },
  ];
  const hinted = (words: string[]): [string, ToolDefinition] => [
    `Put ${quoted(words)} into "${SEARCH_HINT}" for ${tool.name}`,
    { ...tool, _meta: { ...meta, [SEARCH_HINT]: [meta[SEARCH_HINT] ?? [], words].flat().join(" ") } },
  ];
  const named = (word: string): [string, ToolDefinition] => [
    `Put "${word}" into the name of ${tool.name}`,
    { ...tool, name: `${tool.name}_${word}` },
  ];
  const singly = (words: string[]): string[][] => words.map((word) => [word]);
  const together = (words: string[]): string[][] =>
    words.slice(1, MOST_WORDS_ADVISED).map((_, more) => words.slice(0, more + 2));
  const changes = host.ownNames
    ? [
        ...singly(lacking).map(described),
        ...singly(asked).map(hinted),
        ...together(lacking).map(described),
        ...together(asked).map(hinted),
        ...asked.filter((word) => TOOL_NAME.test(`${tool.name}_${word}`)).map(named),
      ]
    : [...singly(lacking), ...singly(asked), ...together(lacking)].map(described);
  const isFound = (query: string, changed: ToolDefinition): boolean =>
    (search.find(query, [tool.name], { at, score: search.index.scoreAs(query, at, changed) }).rank ?? Infinity) <=
    host.returns;
  let best = { advice: "", found: 0 };
  for (const [advice, changed] of changes) {
    const found = best.found === queries.length ? 0 : queries.filter((query) => isFound(query, changed)).length;
    if (found > best.found) best = { advice, found };
  }
  const lastResort = host.ownNames
    ? `Set "${ALWAYS_LOAD}" for it`
    : "Shorten its description, or take those words out of the others";
  if (best.found === 0) return `No few words would find ${tool.name}. ${lastResort}.`;
  const all = ["that search", "both searches"][queries.length - 1] ?? `all ${whole(queries.length)} searches`;
  const finds = best.found === queries.length ? all : `${whole(best.found)} of the ${whole(queries.length)} searches`;
  return `${best.advice}, and ${finds} would find it.`;
}

/** The advice for a `not-found`, and what each of its searches did. */
export function explainNotFound(
  { model, set, tool, misses }: Cause,
  record: RunRecord,
): { fix: string; searchOf(miss: Miss): Finding["requests"][number]["search"] } {
  const returns = model.search?.returns ?? 0;
  // Bare trials, and cases that bring their own tools, leave no text to search.
  const definition = toolIn(set, tool);
  const searched = definition && searchOf(model, set, record);
  const at = searched?.tools.indexOf(definition as ToolDefinition) ?? -1;
  const missed = misses.map((miss) => missedSearch(miss, returns));
  const queries = missed.flatMap(({ query }) => query ?? []).filter((query) => !isByName(query));
  const remedy = searched?.search.leftOut.get(definition?.name ?? "");
  function fix(): string {
    if (remedy) return `${searched?.host.label} leaves ${tool} out, so no search can find it. ${remedy}`;
    if (queries.length)
      return searched
        ? smallestChange(searched, at, queries)
        : `Put the queries' words into the description of ${tool}.`;
    return missed.some(({ loaded }) => loaded?.length)
      ? `The model asked for another tool by name, which no description can move. Rename ${tool}, or say in the server's instructions what it is for.`
      : 'The query names no tool that is offered. If it is a "search-query", mend or remove it.';
  }
  return {
    fix: fix(),
    searchOf(miss) {
      const { query = "", loaded = [] } = missedSearch(miss, returns);
      const lacks = searched && !remedy && !isByName(query) ? searched.search.index.lacks(query, at) : [];
      return { query, lacks, outrankedBy: loaded.slice(0, MOST_OUTRANKING) };
    },
  };
}
