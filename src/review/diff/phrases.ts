import { whole } from "../../text/format.js";
import { sentencesOf } from "../../text/sentences.js";
import { CHANGE_CLASSES, type ChangeClass, type SurfaceChange, type SurfaceDiff, type TokenChange } from "./change.js";

export const HEADINGS: Record<ChangeClass, string> = {
  breaking: "Breaking",
  wording: "Wording",
  compatible: "Compatible",
};

function tokenPhrase({ before, after }: TokenChange): string {
  if (before === after) return `${whole(after)} tokens, as before`;
  const change = `${after > before ? "+" : "-"}${whole(Math.abs(after - before))}`;
  return before && after ? `${whole(before)} to ${whole(after)} tokens, ${change}` : `${change} tokens`;
}

export function headline({ changes, counts, tokens, unread }: SurfaceDiff): string {
  if (changes.length === 0) return unread ? "No changes in the part that was read." : "No changes.";
  const classes = CHANGE_CLASSES.map((each) => `${counts[each]} ${each}`).join(", ");
  return `${classes}. Whole surface: ${tokenPhrase(tokens)}.`;
}

/** Where a change is: the tool, then the parameter or output field, if any. */
export function placeOf({ tool, kind, path }: SurfaceChange): string {
  if (tool === null) return "server";
  const inside = { inputSchema: path || "input", outputSchema: `output${path && "."}${path}` };
  return kind === "inputSchema" || kind === "outputSchema" ? `${tool} > ${inside[kind]}` : tool;
}

export function messageWithCost({ message, tokens }: SurfaceChange): string {
  return tokens ? `${message} (${tokenPhrase(tokens)})` : message;
}

export interface RemovedSentence {
  place: string;
  text: string;
}

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
const sentencesIn = (text: string): string[] => sentencesOf(text).map((each) => each.text.replace(/\s+/g, " "));

/**
 * A sentence that is gone may have been a rule, such as "Confirm first", and no cheap judge would miss it. Those of which
 * the least is left in the new text come first, so a deletion goes before a rewording.
 */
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
