import type { JsonObject } from "../../catalog/tool.js";
import { canonicalJson } from "../../files/json.js";
import { type Alternative, alternativesOf } from "./alternatives.js";
import { CHILD_KEYWORDS, compareChildren, type Descent } from "./children.js";
import { cannotJudge, type Difference } from "./difference.js";
import { openDocument } from "./document.js";
import { compareLimits, LIMIT_KEYWORDS } from "./limits.js";
import { compareNotes, compareUnknown, NOTES } from "./notes.js";
import { compareUnions } from "./unions.js";

const KNOWN_KEYWORDS = new Set([...NOTES, ...LIMIT_KEYWORDS, ...CHILD_KEYWORDS]);
const MAX_STEPS = 200_000;
const MAX_DEPTH = 150;
const MAX_OF_ONE_EFFECT = 500;

class TooInvolved extends Error {}

/** A definition that is used in many places shows its change in each, so the list is capped. No effect is lost. */
function condense(differences: Difference[]): Difference[] {
  const byText = new Map(differences.map((each) => [JSON.stringify(each), each]));
  const counts: Record<string, number> = {};
  return [...byText.values()].filter(({ effect }) => {
    counts[effect] = (counts[effect] ?? 0) + 1;
    return counts[effect] <= MAX_OF_ONE_EFFECT;
  });
}

/** How two JSON Schemas differ in what they allow and say. Two spellings of one meaning do not differ. */
export function compareSchemas(before: unknown, after: unknown, side: "input" | "output"): Difference[] {
  if (canonicalJson(before) === canonicalJson(after)) return [];
  const [oldDocument, newDocument] = [openDocument(before), openDocument(after)];
  const ids = new Map<JsonObject, number>();
  const keyOf = (nodes: JsonObject[]): string =>
    nodes.map((node) => ids.get(node) ?? ids.set(node, ids.size).size - 1).join();
  const finished = new Map<string, Difference[]>();
  /** The pairs being compared, and whether each has been met again inside itself. */
  const open = new Map<string, boolean>();
  let steps = 0;
  let guessing = 0;

  function spend(): void {
    if (++steps > MAX_STEPS || open.size > MAX_DEPTH) throw new TooInvolved();
  }

  function tentatively(tentative: boolean, work: () => Difference[]): Difference[] {
    guessing += Number(tentative);
    const differences = work();
    guessing -= Number(tentative);
    return differences;
  }

  function compareAlternatives(old: Alternative, now: Alternative, tentative: boolean): Difference[] {
    spend();
    return tentatively(tentative, () => [
      ...compareNotes(old.branch, now.branch, side === "input"),
      ...compareLimits(old, now),
      ...compareChildren(old, now, descent),
      ...compareUnknown(old.nodes, now.nodes, KNOWN_KEYWORDS),
    ]);
  }

  function compareNodes(oldNodes: JsonObject[], newNodes: JsonObject[]): Difference[] {
    const [old, now] = [alternativesOf(oldNodes, oldDocument, spend), alternativesOf(newNodes, newDocument, spend)];
    const limits =
      old.length === 1 && now.length === 1
        ? compareAlternatives(old[0] as Alternative, now[0] as Alternative, false)
        : compareUnions(old, now, compareAlternatives);
    return condense([...compareNotes(oldNodes, newNodes, side === "input"), ...limits]);
  }

  function compare(oldSchemas: unknown[], newSchemas: unknown[], tentative = false): Difference[] {
    const [oldNodes, newNodes] = [oldDocument.expand(oldSchemas), newDocument.expand(newSchemas)];
    if (oldNodes.length + newNodes.length === 0) return [];
    const key = `${keyOf(oldNodes)}>${keyOf(newNodes)}`;
    const known = finished.get(key);
    if (known) return known;
    if (open.has(key)) {
      // Whatever differs in a recursive schema is reported at its first level.
      open.set(key, true);
      return [];
    }
    const finishedBefore = finished.size;
    open.set(key, false);
    const differences = tentatively(tentative, () => compareNodes(oldNodes, newNodes));
    // A guess may be thrown away, and results that left their differences to it must not outlive it.
    if (open.get(key) && differences.length > 0 && (tentative || guessing > 0)) {
      for (const inner of [...finished.keys()].slice(finishedBefore)) finished.delete(inner);
    }
    open.delete(key);
    finished.set(key, differences);
    return differences;
  }

  const descent: Descent = { noun: side === "input" ? "parameter" : "field", compare };
  try {
    return compare([before], [after]).map((each) => ({ ...each, path: each.path.replace(/^\./, "") }));
  } catch (error) {
    if (error instanceof TooInvolved) return [cannotJudge("a very involved schema changed")];
    throw error;
  }
}
