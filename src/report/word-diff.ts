import type * as Diff from "diff";
import { lazyPackage } from "../files/lazy.js";
import { escapeMarkdown, shorten } from "../text/escape.js";

const diff = lazyPackage<typeof Diff>("diff");

export interface WordSpan {
  kind: "same" | "removed" | "added";
  text: string;
}

/** Past this many edits the search takes seconds, and the result would be unreadable anyway. */
const MAX_EDITS = 1500;
const CONTEXT_WORDS = 12;
const MAX_WORDS_CHARS = 5000;
const TAGS = { same: "", removed: "del", added: "ins" };

export const WHITE_SPACE_ONLY = "Only white space changed.";

const wordsOf = (text: string): string[] => text.split(/\s+/).filter(Boolean);

function withContextOnly(words: string[], isFirst: boolean, isLast: boolean): string[] {
  const [head, tail] = [isFirst ? 0 : CONTEXT_WORDS, isLast ? 0 : CONTEXT_WORDS];
  if (words.length <= head + tail + CONTEXT_WORDS) return words;
  return [...words.slice(0, head), "…", ...words.slice(words.length - tail)];
}

/** A change of text, word by word, with long unchanged stretches cut. It is empty when only white space changed. */
export function diffWords(before: string, after: string): WordSpan[] {
  const { diffArrays } = diff();
  const [old, now] = [wordsOf(before), wordsOf(after)];
  const parts = diffArrays(old, now, { maxEditLength: MAX_EDITS }) ?? [
    { value: old, removed: true, added: false },
    { value: now, removed: false, added: true },
  ];
  if (!parts.some((part) => part.added || part.removed)) return [];

  const spans: WordSpan[] = [];
  const pending = { removed: [] as string[], added: [] as string[] };
  const flush = (): void => {
    for (const kind of ["removed", "added"] as const) {
      const text = pending[kind].splice(0).filter(Boolean).join(" ");
      if (text) spans.push({ kind, text });
    }
  };
  for (const [index, { value, added, removed }] of parts.entries()) {
    const [isFirst, isLast] = [index === 0, index === parts.length - 1];
    const text = value.join(" ");
    // A lone "the" or "of" that both texts happen to share counts as changed, or it would split one edit into many.
    const isChance = !added && !removed && !isFirst && !isLast && text.length <= 3;
    if (removed || isChance) pending.removed.push(text);
    if (added || isChance) pending.added.push(text);
    if (added || removed || isChance) continue;
    flush();
    spans.push({ kind: "same", text: withContextOnly(value, isFirst, isLast).join(" ") });
  }
  flush();
  return spans;
}

/** Each side has its own allowance, so that a long old text cannot crowd out the new one. */
export function wordsAsMarkdown(before: string, after: string): string {
  const room = { same: MAX_WORDS_CHARS, removed: MAX_WORDS_CHARS, added: MAX_WORDS_CHARS };
  const spans = diffWords(before, after).flatMap(({ kind, text }) => {
    if (room[kind] <= 0) return [];
    const shown = escapeMarkdown(shorten(text, room[kind]));
    room[kind] -= text.length + "<del></del> ".length;
    const marked = TAGS[kind] ? `<${TAGS[kind]}>${shown}</${TAGS[kind]}>` : shown;
    return room[kind] > 0 || shown.endsWith("…") ? marked : `${marked} …`;
  });
  return spans.join(" ") || WHITE_SPACE_ONLY;
}
