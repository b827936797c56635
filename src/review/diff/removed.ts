// A sentence that is gone may have been a rule, such as "Confirm first", and no cheap judge would miss it.

import { sentencesOf } from "../../improve/sentences.js";
import type { SurfaceChange } from "./change.js";
import { placeOf } from "./phrases.js";

export interface RemovedSentence {
  place: string;
  text: string;
}

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
const sentencesIn = (text: string): string[] => sentencesOf(text).map((each) => each.text.replace(/\s+/g, " "));

/** Those of which the least is left in the new text come first, so a deletion goes before a rewording. */
export function removedSentences(changes: readonly SurfaceChange[]): RemovedSentence[] {
  const removed = changes.flatMap((change) => {
    const { before = "", after = "" } = change.text ?? {};
    const [old, now] = [new Set(sentencesIn(before)), new Set(sentencesIn(after))];
    const newWords = new Set([...now].flatMap((text) => (old.has(text) ? [] : wordsOf(text))));
    return [...old].flatMap((text) => {
      const words = wordsOf(text);
      const left = words.filter((word) => newWords.has(word)).length / words.length;
      return now.has(text) || words.length === 0
        ? []
        : { place: placeOf(change), text, left, isReplaced: newWords.size > 0 };
    });
  });
  return removed.sort((a, b) => Number(a.isReplaced) - Number(b.isReplaced) || a.left - b.left);
}
