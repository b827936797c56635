// Codex's tool_search: BM25 over one text for each deferred tool, its own among them.

import { stem } from "porter2";
import { objectAt } from "../../base/values.js";
import type { ToolDefinition } from "../../catalog/tool.js";
import { CODEX_TOOLS } from "./own-tools.js";
import { type HostIndex, type HostSearch, type SearchedServer, serverOf } from "./rules.js";

const [K1, B] = [1.2, 0.75];
const SHOWN_CHARS = 250;
const STOP_WORDS = new Set(
  `a about above after again against ain all am an and any are aren aren't as at be because been before being below
  between both but by can couldn couldn't d did didn didn't do does doesn doesn't doing don don't down during each few
  for from further had hadn hadn't has hasn hasn't have haven haven't having he her here hers herself him himself his
  how i if in into is isn isn't it it's its itself just ll m ma me mightn mightn't more most mustn mustn't my myself
  needn needn't no nor not now o of off on once only or other our ours ourselves out over own re s same shan shan't she
  she's should should've shouldn shouldn't so some such t than that that'll the their theirs them themselves then there
  these they this those through to too under until up ve very was wasn wasn't we were weren weren't what when where
  which while who whom why will with won won't wouldn wouldn't y you you'd you'll you're you've your yours yourself
  yourselves`.split(/\s+/),
);
/**
 * Unicode's word boundaries: `get_zebra`, `a.b`, `it's` and `1,000` are each one word, and so is a Chinese character.
 * Codex first spells everything in ASCII, and we only take off accents: there, `privet` also finds its Cyrillic form.
 */
const WORD = /\p{sc=Han}|(?:(?!\p{sc=Han})[\p{L}\p{N}\p{M}_]|(?<=[\p{L}\p{M}])[:.'’](?=\p{L})|(?<=\d)[,;.'’](?=\d))+/gu;
const ASCII_WORD = /(?:\w|(?<=[a-z])[:.'](?=[a-z])|(?<=\d)[,;.'](?=\d))+/gi;
const NOT_ASCII = /[\u0080-\uffff]/;

/** From the first character outside ASCII on, Codex loses tabs and line breaks, and so joins the words around them. */
function wordsOf(text: string): string[] {
  const at = text.search(NOT_ASCII);
  return (
    (at < 0 ? text.match(ASCII_WORD) : (text.slice(0, at) + text.slice(at).replace(/\p{Cc}/gu, "")).match(WORD)) ?? []
  );
}

const safe = (name: string): string => name.replace(/\W/gu, "_");

/** Empty for a word that counts for nothing. */
function termOf(word: string): string {
  const plain = word.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").replaceAll("’", "'").replaceAll("ß", "ss");
  return STOP_WORDS.has(plain) || /^_+$/.test(plain) ? "" : stem(plain);
}

function index(searched: SearchedServer): HostIndex {
  const { instructions = "", tools, rivals } = searched;
  const known = new Map<string, string>();
  const termsOf = (text: string): string[] =>
    wordsOf(text)
      .map((word) => known.get(word) ?? (known.set(word, termOf(word)).get(word) as string))
      .filter(Boolean);
  const [shared, sharedJoined] = [termsOf(instructions), termsOf(`— ${instructions}`)];
  function textOf(tool: ToolDefinition): { terms: string[]; length: number } {
    const [{ name, title = "", description = "", inputSchema }, server] = [tool, serverOf(searched, tool)];
    const parameters = Object.keys(objectAt(inputSchema, "properties"));
    // The first is the whole name with nothing between its halves, so the name as the model calls it finds nothing.
    const text = [`mcp__${safe(server)}${safe(name)}`, safe(name), name, server, title, description].join(" ");
    const told = rivals?.has(name) ? [] : NOT_ASCII.test(text) ? sharedJoined : shared;
    const terms = termsOf(text).concat(told, termsOf(parameters.join(" ")));
    return { terms, length: terms.length };
  }
  const texts = tools.map(textOf);
  texts.push(...CODEX_TOOLS.map(([, length, terms = ""]) => ({ terms: terms.split(/\s+/), length: Number(length) })));
  const meanLength = texts.reduce((sum, { length }) => sum + length, 0) / texts.length;

  const weights = new Map<string, Map<number, number>>();
  for (const [at, { terms }] of texts.entries()) {
    for (const entry of terms) {
      const [term = "", times = 1] = entry.split("*");
      const counts = weights.get(term) ?? new Map<number, number>();
      weights.set(term, counts.set(at, (counts.get(at) ?? 0) + Number(times)));
    }
  }
  function weightOf(count: number, holders: number, length: number): number {
    const rarity = Math.log(1 + (texts.length - holders + 0.5) / (holders + 0.5));
    return (rarity * count * (K1 + 1)) / (count + K1 * (1 - B + (B * length) / meanLength));
  }
  for (const counts of weights.values()) {
    for (const [at, count] of counts) counts.set(at, weightOf(count, counts.size, texts[at]?.length ?? 0));
  }
  // A word that the query repeats counts each time.
  const weightsOf = (query: string) => termsOf(query).flatMap((term) => weights.get(term) ?? []);
  return {
    scores(query) {
      const scores = new Array<number>(texts.length).fill(0);
      for (const each of weightsOf(query)) for (const [at, weight] of each) scores[at] = (scores[at] ?? 0) + weight;
      scores.length = tools.length;
      return scores;
    },
    ownScores(query) {
      const found = weightsOf(query);
      const scoreAt = (at: number) => found.reduce((sum, each) => sum + (each.get(tools.length + at) ?? 0), 0);
      return new Map(
        CODEX_TOOLS.map(([name = ""], at) => [name, scoreAt(at)] as const).filter(([, score]) => score > 0),
      );
    },
    // A word that one more tool holds is worth less to the others, so leaving their scores as they are errs on the safe side.
    scoreAs(query, tool, changed) {
      const { terms, length } = textOf(changed);
      const holders = (term: string): number => (weights.get(term)?.size ?? 0) + Number(!weights.get(term)?.has(tool));
      return termsOf(query).reduce(
        (sum, term) => sum + weightOf(terms.filter((each) => each === term).length, holders(term), length),
        0,
      );
    },
    lacks: (query, tool) =>
      [...new Set(wordsOf(query))].filter((word) => termsOf(word).some((term) => !weights.get(term)?.has(tool))),
  };
}

export const CODEX_SEARCH: HostSearch = {
  id: "codex",
  label: "Codex",
  version: "0.177.3",
  returns: 8,
  shownOf(instructions) {
    const [line = ""] = instructions.trim().split(/\r?\n/);
    return line.length > SHOWN_CHARS ? `${line.slice(0, SHOWN_CHARS - 3)}...` : line;
  },
  searchHelp:
    "You see no tool's name. A query is ranked against the tools' text by BM25, and the eight best matches are returned.",
  nameOf: (server, tool) => `mcp__${safe(server)}__${safe(tool)}`,
  index,
};
