// Claude Code's ToolSearch: points for each word of the query, by where in a tool it is found.

import { objectAt } from "../../base/values.js";
import { holdersByWord } from "../../retrieval/words.js";
import { loadsUpFront, PARAMETER_NAME, SEARCH_HINT } from "../../surface/host-limits.js";
import { plainName } from "../../text/escape.js";
import { CLAUDE_CODE_DEFERRED, CLAUDE_CODE_LOADED } from "./own-tools.js";
import { type HostIndex, type HostSearch, type SearchedServer, serverOf } from "./rules.js";

/** For being one of a name's words, for being inside one, for being the whole name, and for being inside it. */
const NAME_POINTS = { server: [6, 3, 6, 2], own: [5, 2.5, 5, 1.5] } as const;
const [HINT_POINTS, DESCRIPTION_POINTS] = [2, 1];
const [LONGEST_TEXT, LONGEST_NAME] = [4096, 128];
const MOST_REMEMBERED = 10_000;

const nameOf = (server: string, tool: string): string => `mcp__${plainName(server)}__${plainName(tool)}`;
const termsOf = (query: string): string[] => query.split(/\s+/).filter(Boolean);
const isRequired = (term: string): boolean => term.length > 1 && term.startsWith("+");

function searchedText(text: unknown): string {
  const plain = typeof text === "string" ? text.normalize("NFKC").replace(/[\p{Cf}\p{Co}\p{Cn}]/gu, "") : "";
  return (plain.length > LONGEST_TEXT ? `${plain.slice(0, LONGEST_TEXT)}… [truncated]` : plain).toLowerCase();
}

/** Finds the texts that hold a term between ASCII word boundaries, which `café`, `c++` and `zebra,` seldom have. */
function finderIn(texts: string[]): (term: string) => number[] {
  const holders = holdersByWord(texts.map((text) => new Set(text.match(/\w+/g))));
  return (term) => {
    const [run] = term.match(/\w+/) ?? [];
    const likely = run ? (holders.get(run) ?? []) : [...texts.keys()];
    if (run === term) return likely;
    const pattern = new RegExp(`\\b${term.replace(/\W/g, "\\$&")}\\b`);
    return likely.filter((at) => pattern.test(texts[at] ?? ""));
  };
}

const OWN_TOOLS = [...CLAUDE_CODE_DEFERRED, ...CLAUDE_CODE_LOADED.map((name) => [name])];

function leftOut(searched: SearchedServer): Map<string, string> {
  const taken = new Set<string>();
  const remedies = new Map<string, string>();
  for (const tool of searched.tools) {
    const name = nameOf(serverOf(searched, tool), tool.name);
    const { type, properties } = objectAt(tool, "inputSchema");
    const refused = Object.keys(properties ?? {}).find((each) => !PARAMETER_NAME.test(each));
    const remedy = [
      name.length > LONGEST_NAME && `Shorten ${name} to ${LONGEST_NAME} characters.`,
      taken.has(name) && `Rename it, since another tool is also spelt ${name}.`,
      type !== "object" && 'Give its schema the type "object".',
      refused !== undefined && `Rename its parameter "${refused}".`,
    ].find((each) => each !== false);
    if (remedy) remedies.set(tool.name, remedy);
    taken.add(name);
  }
  return remedies;
}

function index(searched: SearchedServer, ownTools = OWN_TOOLS): HostIndex {
  const { tools } = searched;
  const dropped = leftOut(searched);
  const entries = [
    ...tools.map((tool) => {
      const server = serverOf(searched, tool);
      const [name, wholes] = [nameOf(server, tool.name), [server.toLowerCase(), tool.name.toLowerCase()]];
      const offered = !dropped.has(tool.name);
      // Neither a hyphen nor a change of case ends a word of a server's tool's name.
      const words = wholes.flatMap((whole) => whole.split(/[\s_.]+/));
      return {
        name,
        wholes,
        words,
        hint: objectAt(tool, "_meta")[SEARCH_HINT],
        description: tool.description,
        offered,
        deferred: offered && !loadsUpFront(tool),
      };
    }),
    ...ownTools.map(([name = "", hint, description]) => {
      const [wholes, words] = [[name.toLowerCase()], name.split(/(?=[A-Z])/).map((word) => word.toLowerCase())];
      return { name, wholes, words, hint, description, offered: true, deferred: hint !== undefined };
    }),
  ];
  const names = entries.map(({ name, offered }) => (offered ? name.toLowerCase() : undefined));
  const places = new Map(names.map((name, at) => [name, at] as const).reverse());
  const deferred = [...entries.keys()].filter((at) => entries[at]?.deferred);
  const inHints = finderIn(entries.map(({ hint }) => searchedText(hint)));
  const inDescriptions = finderIn(entries.map(({ description }) => searchedText(description)));
  const wholeNames = entries.map(({ wholes }) => wholes.join("\n"));

  const known = new Map<string, Map<number, number>>();
  function pointsFor(written: string): Map<number, number> {
    const term = (isRequired(written) ? written.slice(1) : written).toLowerCase();
    const remembered = known.get(term);
    if (remembered) return remembered;
    const points = new Map<number, number>();
    const add = (at: number, more: number) => entries[at]?.deferred && points.set(at, (points.get(at) ?? 0) + more);
    entries.forEach(({ wholes, words }, at) => {
      if (!wholeNames[at]?.includes(term)) return;
      const [isWord, inWord, isWhole, inWhole] = NAME_POINTS[at < tools.length ? "server" : "own"];
      add(at, words.includes(term) ? isWord : words.some((word) => word.includes(term)) ? inWord : 0);
      add(at, wholes.includes(term) ? isWhole : inWhole);
    });
    for (const at of inHints(term)) add(at, HINT_POINTS);
    for (const at of inDescriptions(term)) add(at, DESCRIPTION_POINTS);
    if (known.size >= MOST_REMEMBERED) known.clear();
    known.set(term, points);
    return points;
  }

  /** A query that is a tool's full name, or the start of some, finds only those. */
  function named(query: string): number[] {
    const name = query.trim().toLowerCase();
    const exact = places.get(name);
    if (exact !== undefined) return [exact];
    return /^mcp__\S+$/.test(name) ? deferred.filter((at) => names[at]?.startsWith(name)) : [];
  }

  function scoresOf(query: string): number[] {
    const scores = new Array<number>(entries.length).fill(0);
    const byName = named(query);
    for (const at of byName) scores[at] = 1;
    const terms = byName.length ? [] : termsOf(query);
    const required = terms.filter(isRequired).map(pointsFor);
    // A word that the query repeats counts each time.
    for (const term of terms) {
      pointsFor(term).forEach((points, at) => {
        if (required.every((each) => each.has(at))) scores[at] = (scores[at] ?? 0) + points;
      });
    }
    return scores;
  }
  const own = entries.slice(tools.length);
  return {
    scores: (query) => scoresOf(query).slice(0, tools.length),
    ownScores(query) {
      const scores = scoresOf(query).slice(tools.length);
      return new Map(own.map(({ name }, at) => [name, scores[at] ?? 0] as const).filter(([, score]) => score > 0));
    },
    scoreAs: (query, _tool, changed) =>
      named(query).length ? 0 : (index({ ...searched, tools: [changed] }, []).scores(query)[0] ?? 0),
    lacks: (query, tool) =>
      named(query).includes(tool) ? [] : [...new Set(termsOf(query))].filter((term) => !pointsFor(term).has(tool)),
  };
}

const { compare } = new Intl.Collator("en");

export const CLAUDE_CODE_SEARCH: HostSearch = {
  id: "claude-code",
  label: "Claude Code",
  version: "2.1.358",
  returns: 5,
  ownNames: CLAUDE_CODE_DEFERRED.map(([name = ""]) => name),
  shownOf: (instructions) => instructions.slice(0, LONGEST_TEXT),
  searchHelp:
    'A query is either "select:" and exact names with commas between them, which loads those tools, or keywords, which return the five best matches. A keyword that begins with "+" must match.',
  nameOf,
  leftOut,
  // Its own tools come first.
  breakTie: (a, b) => Number(a.startsWith("mcp__")) - Number(b.startsWith("mcp__")) || compare(a, b),
  index,
};
