import { ENCODING_REMEDY } from "../files/text.js";
import { listed } from "./format.js";

/** The line that a tool adds to its result when it has shown or searched files that it could not wholly read. */
export function unreadableNotes(paths: readonly string[]): string[] {
  if (paths.length === 0) return [];
  const effect = "What cannot be read is replaced by \ufffd, and no search finds it.";
  return [`[Not valid UTF-8: ${listed(paths.toSorted())}. ${effect} ${ENCODING_REMEDY}]`];
}
