import { whole } from "../../text/format.js";
import { CHANGE_CLASSES, type ChangeClass, type SurfaceChange, type SurfaceDiff, type TokenChange } from "./change.js";

export const HEADINGS: Record<ChangeClass, string> = {
  breaking: "Breaking",
  wording: "Wording",
  compatible: "Compatible",
};

export const WHITE_SPACE_ONLY = "Only white space changed.";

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
