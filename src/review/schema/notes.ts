// The keywords that limit no value: wording, defaults and remarks, and those that we do not know.

import { isObject, type JsonObject } from "../../base/values.js";
import { descriptionsIn } from "../../catalog/readable.js";
import { canonicalJson } from "../../files/json.js";
import { digitsOf, unmarkedJson } from "../../surface/long-numbers.js";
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
const REMARKS = ["$schema", "deprecated", "readOnly", "writeOnly", "discriminator"];

export const NOTES: readonly string[] = [...WORDING, ...REMARKS, "default"];

function spellWording(value: unknown): string {
  if (Array.isArray(value)) return value.map(unmarkedJson).sort().join(", ");
  return digitsOf(value) ?? (typeof value === "string" ? value : unmarkedJson(value));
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

/** Such as `required: true` on a parameter, or `minimum: "1"`. */
function isMalformed(keyword: string, value: unknown): boolean {
  if (["required", "enum", "anyOf", "oneOf", "prefixItems"].includes(keyword)) return !Array.isArray(value);
  if (/^(min|max)/.test(keyword)) return digitsOf(value) === undefined;
  return keyword === "properties" && !isObject(value);
}

/** Compares the keywords that are not `known`, or not written as JSON Schema has them. */
export function compareUnknown(before: JsonObject[], after: JsonObject[], known: ReadonlySet<string>): Difference[] {
  return namesInEither(before.flatMap(Object.keys), after.flatMap(Object.keys)).flatMap((keyword) => {
    const isUnread = ({ [keyword]: value }: JsonObject): boolean =>
      !known.has(keyword) || (value !== null && isMalformed(keyword, value));
    const spell = (nodes: JsonObject[]): string[] => distinct(nodes.filter(isUnread), keyword, spellUnknown(keyword));
    const [old, now] = [spell(before), spell(after)];
    return old.join() === now.join() ? [] : [cannotJudge(transition(keyword, showAll(old), showAll(now)))];
  });
}

/** A model is shown the whole schema, also a definition that nothing refers to. */
export function compareStrayWording(before: unknown, after: unknown): Difference[] {
  const [old, now] = [new Set(descriptionsIn(before)), new Set(descriptionsIn(after))];
  const only = (ours: Set<string>, theirs: Set<string>): string =>
    [...ours]
      .filter((text) => !theirs.has(text))
      .sort()
      .join("\n");
  return reworded("description of an unused part", only(old, now), only(now, old));
}
