import { words } from "../../retrieval/words.js";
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
}

function read(tool: SurfaceTool): Reading {
  const text = tool.definition.description ?? "";
  return {
    tool,
    inName: tool.definition.name.split(/[_.-]/).flatMap((part) => words(part)),
    inText: new Set(words(text)),
    inFirstSentence: new Set(words(text.split(/\.\s/, 1).join())),
  };
}

function areAlike(a: Set<string>, b: Set<string>): boolean {
  let shared = 0;
  for (const word of a) if (b.has(word)) shared++;
  return (2 * shared) / (a.size + b.size) >= ALIKE;
}

/** "org" is said by "organization". */
function isAmong(word: string, others: Iterable<string>): boolean {
  const related = (a: string, b: string): boolean => a === b || (a.length >= 3 && b.startsWith(a));
  return [...others].some((other) => related(word, other) || related(other, word));
}

/** Whether `a`'s description says what sets it apart from `b`: by naming `b`, or by a word of its own name. */
function standsApart(a: Reading, b: Reading): boolean {
  const [own, other] = [a.tool.definition, b.tool.definition];
  if (own.description === other.description) return false;
  if (/[_.-]|.[A-Z]/.test(other.name) && own.description?.includes(other.name)) return true;
  const ownWords = [...a.inText].filter((word) => !b.inText.has(word));
  return a.inName.some((word) => !b.inName.includes(word) && isAmong(word, ownWords));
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

export function checkLookAlikes(subject: Subject): LintFinding[] {
  const readings = subject.surface.tools().map(read);
  const reported = new Set<Reading>();
  return readings.flatMap((reading, index) => {
    const twins = reported.has(reading) ? [] : readings.slice(index + 1).filter((other) => readAlike(reading, other));
    if (twins.length === 0) return [];
    for (const twin of twins) reported.add(twin);
    const names = listed(twins.map(({ tool }) => `"${tool.definition.name}"`));
    return {
      rule: "reads-alike",
      severity: "warning",
      place: subject.placeOfWording(reading.tool),
      message: `the description reads like that of ${names}, and none says how they differ.`,
      fix: "Say in each when to use it and not the other, or offer only one.",
    };
  });
}
