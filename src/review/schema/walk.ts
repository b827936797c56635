import type { JsonObject } from "../../base/values.js";
import type { Difference } from "./difference.js";

const MAX_STEPS = 50_000;
const MAX_DEPTH = 300;

export class TooInvolved extends Error {}

/** Keeps a comparison of two schemas finite and quick, however their references loop and branch. */
export interface Walk {
  /** Counts one step, and throws `TooInvolved` when there have been too many. */
  spend(): void;
  /** Names a list of nodes by their identity. */
  keyOf(nodes: JsonObject[]): string;
  /** Does `work` once for each key. A recursive call with the same key gives nothing, since the outer one reports it. */
  once(key: string, work: () => Difference[]): Difference[];
  /** Runs `work`, whose result may be thrown away if it is `tentative`. */
  attempt(tentative: boolean, work: () => Difference[]): Difference[];
}

export function startWalk(): Walk {
  const ids = new Map<JsonObject, number>();
  const finished = new Map<string, Difference[]>();
  /** The work under way, and whether each has been met again inside itself. */
  const open = new Map<string, boolean>();
  let steps = 0;
  let guesses = 0;

  return {
    spend() {
      if (++steps > MAX_STEPS || open.size > MAX_DEPTH) throw new TooInvolved();
    },
    keyOf: (nodes) => nodes.map((node) => ids.get(node) ?? ids.set(node, ids.size).size - 1).join(),
    once(key, work) {
      const known = finished.get(key);
      if (known) return known;
      if (open.has(key)) {
        open.set(key, true);
        return [];
      }
      const finishedBefore = finished.size;
      open.set(key, false);
      const differences = work();
      // Inner results left their differences for this one to report. It may be thrown away, so they must not stay cached.
      if (guesses > 0 && open.get(key) && differences.length > 0) {
        for (const inner of [...finished.keys()].slice(finishedBefore)) finished.delete(inner);
      }
      open.delete(key);
      finished.set(key, differences);
      return differences;
    },
    attempt(tentative, work) {
      guesses += Number(tentative);
      const differences = work();
      guesses -= Number(tentative);
      return differences;
    },
  };
}
