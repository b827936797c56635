import { words } from "../../retrieval/words.js";

/** About a screenful of code, or a few paragraphs. */
const PASSAGE_CHARS = 2000;
const SHOWN_CHARS = 120;
/** An import names many things and says nothing of them, so it is shown only when no other line matches. */
const IMPORT = /^(import|from|using|use|#include) |\brequire\(/;

/** Cuts a text into passages of about equal size, at line ends where it can. Joined, they are the text again. */
export function splitPassages(text: string): string[] {
  const size = Math.ceil(text.length / Math.max(1, Math.round(text.length / PASSAGE_CHARS)));
  const passages: string[] = [];
  for (let start = 0; start < text.length; ) {
    const reach = text.slice(start + size, start + size + PASSAGE_CHARS / 4);
    const end = start + size + (reach.indexOf("\n") + 1 || reach.search(/\W/) + 1);
    passages.push(text.slice(start, end));
    start = end;
  }
  return passages;
}

/** The line of one passage that holds most of the query's words; nothing if none holds any. */
export function bestLine(
  text: string,
  passage: number,
  query: ReadonlySet<string>,
): { number: number; text: string } | undefined {
  const passages = splitPassages(text);
  const lines = (passages[passage] ?? "").split("\n");
  const shared = lines.map((line) => {
    const count = new Set(words(line).filter((word) => query.has(word))).size;
    return IMPORT.test(line) ? Math.min(count, 0.5) : count;
  });
  const best = shared.indexOf(Math.max(...shared));
  if (!shared[best]) return undefined;
  const characters = [...(lines[best] ?? "").trim()];
  return {
    number: passages.slice(0, passage).join("").split("\n").length + best,
    text: characters.slice(0, SHOWN_CHARS).join("") + (characters.length > SHOWN_CHARS ? "…" : ""),
  };
}
