import type { GateResult } from "../../score/gate.js";
import { counted } from "../../text/format.js";
import type { SurfaceDiff } from "./change.js";

export const DIFF_GATES = ["breaking", "any"];

/**
 * Applies the gates `breaking` and `any`. If a list of tools was not read whole, they are undecided and do not pass.
 * `isGated` says that a benchmark's gate is set, to which that applies too, as does a list that clients newly refuse.
 */
export function gateDiff(
  { counts, changes, unread = [] }: SurfaceDiff,
  gates: readonly string[],
  isGated = false,
): GateResult {
  const found =
    (gates.includes("breaking") && counts.breaking > 0 && counted(counts.breaking, "breaking change")) ||
    (gates.includes("any") && changes.length > 0 && counted(changes.length, "change"));
  if (found) return { status: "failed", reasons: [`The surface has ${found}.`] };
  const refused = changes.find(({ kind }) => kind === "refused");
  if (isGated && refused) {
    return { status: "undecided", reasons: [`Clients may refuse the list, whatever it scores: ${refused.message}`] };
  }
  return unread[0] && (isGated || gates.some((gate) => DIFF_GATES.includes(gate)))
    ? { status: "undecided", reasons: [`A list was not read whole, so a change could go unseen. ${unread[0]}`] }
    : { status: "passed", reasons: [] };
}
