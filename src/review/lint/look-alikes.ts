import type { Pace } from "../../base/pace.js";
import { holdersByWord, words } from "../../retrieval/words.js";
import { sum } from "../../stats/sample.js";
import type { SurfaceTool } from "../../surface/reword.js";
import { listed } from "../../text/format.js";
import type { LintFinding } from "./finding.js";
import type { Subject } from "./subject.js";

/** The share of words that two descriptions have in common (Dice's coefficient). */
const ALIKE = 0.85;

interface Reading {
  tool: SurfaceTool;
  inName: string[];
  inText: Set<string>;
  inFirstSentence: Set<string>;
  /** The words of the name that the description says, each with the word that says it. */
  said: [ofName: string, word: string][];
}

function read(tool: SurfaceTool): Reading {
  const text = tool.definition.description ?? "";
  const inName = tool.definition.name.split(/[_.-]/).flatMap((part) => words(part));
  const inText = new Set(words(text));
  const said = inName.flatMap((ofName) =>
    [...inText].filter((word) => says(word, ofName)).map((word): [string, string] => [ofName, word]),
  );
  return { tool, inName, inText, inFirstSentence: new Set(words(text.split(/\.\s/, 1).join())), said };
}

function areAlike(a: Set<string>, b: Set<string>): boolean {
  let shared = 0;
  for (const word of a) if (b.has(word)) shared++;
  return (2 * shared) / (a.size + b.size) >= ALIKE;
}

/** "org" is said by "organization", and "db" by "database". */
function says(word: string, ofName: string): boolean {
  const begins = (a: string, b: string): boolean => a.length >= 3 && b.startsWith(a);
  if (word === ofName || begins(word, ofName) || begins(ofName, word)) return true;
  return word[0] === ofName[0] && /^[b-df-hj-np-tv-z]{2,4}$/.test(ofName) && RegExp([...ofName].join(".*")).test(word);
}

/** Whether `a`'s description says what sets it apart from `b`: by naming `b`, or by a word of its own name. */
function standsApart(a: Reading, b: Reading): boolean {
  const [own, other] = [a.tool.definition, b.tool.definition];
  if (own.description === other.description) return false;
  if (/[_.-]|.[A-Z]/.test(other.name) && own.description?.includes(other.name)) return true;
  const isOwn = (word: string): boolean =>
    !b.inText.has(word) || (a.inFirstSentence.has(word) && !b.inFirstSentence.has(word));
  return a.said.some(([ofName, word]) => !b.inName.includes(ofName) && isOwn(word));
}

/**
 * Siblings written from one template share most of their words and are still easy to tell apart, as "List keys" and
 * "List secrets" are. So only pairs whose descriptions do not state the difference are reported.
 */
function readAlike(a: Reading, b: Reading): boolean {
  // The first sentences too, or a closing caveat that every tool repeats would make them all alike.
  const shareWords = areAlike(a.inText, b.inText) && areAlike(a.inFirstSentence, b.inFirstSentence);
  return shareWords && !standsApart(a, b) && !standsApart(b, a);
}

/** Finds the few tools that one may read like, by position, so that not every pair is compared. */
function candidateFinder(readings: Reading[]): (reading: Reading) => number[] {
  const holders = holdersByWord(readings.map(({ inName, inText }) => new Set([...inName, ...inText])));
  const holdersOf = (word: string): number[] => holders.get(word) ?? [];
  // A twin can lack only a few of the words, so it must have one of that many plus one. The rarest have fewest holders.
  const rarest = (all: Set<string>): string[] =>
    [...all]
      .sort((a, b) => holdersOf(a).length - holdersOf(b).length)
      .slice(0, all.size - Math.floor((all.size * ALIKE) / (2 - ALIKE)) + 1);
  const countOf = (some: string[]): number => sum(some.map((word) => holdersOf(word).length));
  return ({ inText, inFirstSentence, said }) => {
    // A twin has one word of each of these lists; a tool with neither word of a `said` pair stands apart.
    const [fewest = []] = [rarest(inText), rarest(inFirstSentence), ...said].sort((a, b) => countOf(a) - countOf(b));
    return [...new Set(fewest.flatMap(holdersOf))].sort((a, b) => a - b);
  };
}

export async function checkLookAlikes(subject: Subject, breathe: Pace): Promise<LintFinding[]> {
  const readings = subject.tools.map(read);
  const candidatesOf = candidateFinder(readings);
  const reported = new Set<Reading>();
  const findings: LintFinding[] = [];
  for (const [index, reading] of readings.entries()) {
    await breathe();
    if (reported.has(reading)) continue;
    const later = candidatesOf(reading).flatMap((other) => (other > index ? (readings[other] as Reading) : []));
    const twins = later.filter((other) => readAlike(reading, other));
    if (twins.length === 0) continue;
    for (const twin of twins) reported.add(twin);
    const names = listed(twins.map(({ tool }) => `"${tool.definition.name}"`));
    findings.push({
      rule: "reads-alike",
      severity: "warning",
      place: subject.placeOfWording(reading.tool),
      message: `the description reads like that of ${names}, and none says how they differ.`,
      fix: "Say in each when to use it and not the other, or offer only one.",
    });
  }
  return findings;
}
