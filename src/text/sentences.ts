// Cuts a description into the pieces that its author could take out one at a time. `Intl.Segmenter` will not do: it
// breaks at every wrapped line and inside quoted requests, and never before a sentence that opens with a tool's name.

export interface Sentence {
  text: string;
  /** Its place in the description. Only white space lies between two. */
  start: number;
  end: number;
}

const MARKER = String.raw`(?:[-*+•>|]|#{1,6}|\d{1,3}[.)])`;
/** No sentence ends inside these. Each is bounded, so that a mark which is never closed costs little. */
const UNBROKEN = [
  "```[^]{0,4000}?```",
  "`[^`\\n]{1,300}`",
  String.raw`"[^"\n]{1,300}"|“[^”\n]{1,300}”|(?<![\p{L}\p{N}])'[^'\n]{1,300}'(?!\p{L})|\([^()\n]{1,300}\)`,
  String.raw`\b(?:[eE]\.g|[iI]\.e|vs|cf|approx|incl)\.|\betc\.(?= [\p{Ll}(])`,
  String.raw`(?<=^[ \t]{0,20})\d{1,3}\.|(?<=[.!?)] )\d{1,2}\.(?= )|(?<=: )1\.(?= [^\n]{1,400} 2\. )`,
].join("|");
const STEP = new RegExp(String.raw`(?<unbroken>${UNBROKEN})|(?<!\.\.)[.!?][*_]{0,2}(?=\s)|[。！？]+|\n`, "gmu");
/** A line that opens with a list's mark or a label, or is blank. */
const NEW_ITEM = new RegExp(
  String.raw`^[ \t]*(?:\r?\n|${MARKER}\s|${"`"}{3}|[\p{L}\p{N}_ *-]{1,30}(?:\([^()\n]{1,40}\))?:[\s*])`,
  "u",
);
/** An editor wraps no line that is shorter. */
const WRAPPED_AT = 60;

function isWrapped(line: string, next: string): boolean {
  if (NEW_ITEM.test(next) || /^\s*#|```\s*$/.test(line)) return false;
  return /^\s*\p{Ll}/u.test(next) || /,\s*$/.test(line) || (line.length >= WRAPPED_AT && !/[:"”)]\s*$/.test(line));
}

export function sentencesOf(description: string): Sentence[] {
  const ends: number[] = [];
  let lineStart = 0;
  for (const { 0: found, index, groups } of description.matchAll(STEP)) {
    const end = index + found.length;
    const next = description.slice(end, end + 80);
    if (found === "\n") {
      if (!isWrapped(description.slice(Math.max(lineStart, index - 200), index), next)) ends.push(end);
      lineStart = end;
    } else if (!groups?.unbroken || (/[.!?]["”')]$/.test(found) && /^\s+\p{Lu}/u.test(next))) ends.push(end);
  }
  return [...ends, description.length].flatMap((end, at) => {
    const piece = description.slice(ends[at - 1] ?? 0, end);
    const text = piece.trim();
    const start = end - piece.trimStart().length;
    return text ? { text, start, end: start + text.length } : [];
  });
}

/** Of the two gaps around the sentence, the one with more line breaks stays, so that a list is still a list. */
export function withoutSentence(description: string, { start, end }: Sentence): string {
  const [before, after] = [description.slice(0, start).trimEnd(), description.slice(end).trimStart()];
  const [above, below] = [
    description.slice(before.length, start),
    description.slice(end, description.length - after.length),
  ];
  const gap = above.split("\n").length > below.split("\n").length ? above : below;
  return before && after ? before + gap + after : before + after;
}
