// The keywords that limit no value: wording, defaults and remarks, and those that we do not know.

import type { JsonObject } from "../../catalog/tool.js";
import { canonicalJson } from "../../files/json.js";
import {
  cannotJudge,
  type Difference,
  difference,
  namesInEither,
  reworded,
  showAll,
  transition,
} from "./difference.js";
import { distinct } from "./shape.js";

const WORDING = ["description", "title", "examples", "example", "enumNames", "$comment"];
const REMARKS = ["$schema", "deprecated", "readOnly", "writeOnly"];

export const NOTES: readonly string[] = [...WORDING, ...REMARKS, "default"];

function spellWording(value: unknown): string {
  if (Array.isArray(value)) return value.map(canonicalJson).sort().join(", ");
  return typeof value === "string" ? value : canonicalJson(value);
}

export function compareNotes(before: JsonObject[], after: JsonObject[], defaultsApply: boolean): Difference[] {
  const differences = WORDING.flatMap((keyword) => {
    const textOf = (nodes: JsonObject[]): string => distinct(nodes, keyword, spellWording).join("\n");
    return reworded(keyword, textOf(before), textOf(after));
  });
  for (const keyword of [...REMARKS, "default"]) {
    const [old, now] = [distinct(before, keyword), distinct(after, keyword)];
    if (old.join() === now.join()) continue;
    // A default of null is how some generators write that there is none.
    const matters = keyword === "default" && defaultsApply && [...old, ...now].some((json) => json !== "null");
    differences.push(difference(matters ? "changed" : "neutral", transition(keyword, showAll(old), showAll(now))));
  }
  return differences;
}

/** The lists in `dependentRequired` are sets. Nothing is known of those in any other keyword. */
function spellUnknown(keyword: string): (value: unknown) => string {
  const sortLists = (_key: string, each: unknown): unknown => (Array.isArray(each) ? each.toSorted() : each);
  return (value) =>
    canonicalJson(keyword === "dependentRequired" ? JSON.parse(JSON.stringify(value), sortLists) : value);
}

export function compareUnknown(before: JsonObject[], after: JsonObject[], known: ReadonlySet<string>): Difference[] {
  return namesInEither(before.flatMap(Object.keys), after.flatMap(Object.keys)).flatMap((keyword) => {
    if (known.has(keyword)) return [];
    const [old, now] = [before, after].map((nodes) => distinct(nodes, keyword, spellUnknown(keyword))) as [
      string[],
      string[],
    ];
    return old.join() === now.join() ? [] : [cannotJudge(transition(keyword, showAll(old), showAll(now)))];
  });
}
