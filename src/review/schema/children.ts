// The keywords that hold other schemas.

import { isObject, type JsonObject } from "../../base/values.js";
import { below, cannotJudge, type Difference, difference, namesInEither } from "./difference.js";
import { bothAllow, entriesOf, requiredOf, type Shape, valuesOf } from "./shape.js";
import { pairClosest } from "./unions.js";

export interface Descent {
  /** What a property is called in messages. */
  noun: "parameter" | "field";
  /** Compares what all of `before` allow with what all of `after` do. */
  compare(before: unknown[], after: unknown[], tentative?: boolean): Difference[];
}

const UNIONS = ["anyOf", "oneOf"];
const SINGLE = ["not", "if", "then", "else", "contains", "unevaluatedItems", "unevaluatedProperties"];
const A_STRING = { type: "string" };
const KEYED = ["patternProperties", "dependentSchemas"];
/** Where both sides have one of these, a narrower schema in it makes a narrower whole. */
const KEEPS_DIRECTION = /^(then|else|patternProperties|dependentSchemas|unevaluated)/;

export const CHILD_KEYWORDS: readonly string[] = [
  ...["properties", "required", "additionalProperties", "propertyNames", "items", "prefixItems"],
  ...[...UNIONS, ...SINGLE, ...KEYED],
];

/** A name is a string, whether or not the schema says so. */
function namesOf(nodes: JsonObject[]): unknown[] {
  return [A_STRING, ...valuesOf(nodes, "propertyNames")];
}

function compareProperties(before: JsonObject[], after: JsonObject[], { noun, compare }: Descent): Difference[] {
  const [old, now] = [entriesOf(before, "properties"), entriesOf(after, "properties")];
  const [wasRequired, isRequired] = [requiredOf(before), requiredOf(after)];
  const [oldOthers, newOthers] = [valuesOf(before, "additionalProperties"), valuesOf(after, "additionalProperties")];

  const compareProperty = (name: string): Difference[] => {
    const [was, is] = [old.get(name), now.get(name)];
    const newlyRequired = isRequired.has(name) && !wasRequired.has(name);
    if (was && !is) return [difference("changed", `${noun} removed`)];
    if (is && !was) {
      const added = newlyRequired
        ? difference("narrowed", `required ${noun} added`)
        : difference("neutral", `${isRequired.has(name) ? "" : "optional "}${noun} added`);
      // In a map, the name could already be used, with the values of any other entry.
      const asEntry = oldOthers.some((each) => isObject(each) && Object.keys(each).length)
        ? compare(oldOthers, is)
        : [];
      return [added, ...asEntry.filter((each) => each.effect !== "wording")];
    }
    const found = compare(was ?? [], is ?? []);
    if (newlyRequired) return [difference("narrowed", "now required"), ...found];
    return wasRequired.has(name) && !isRequired.has(name)
      ? [difference("widened", "no longer required"), ...found]
      : found;
  };

  const compareOthers = (): Difference[] => {
    const [wasClosed, isClosed] = [oldOthers.includes(false), newOthers.includes(false)];
    if (wasClosed === isClosed) return below(".*", compare(oldOthers, newOthers));
    if (isClosed) return [difference("narrowed", `unlisted ${noun}s are no longer allowed`)];
    // Allowing unlisted keys breaks nobody, just as adding an optional one does not.
    return [difference("neutral", `unlisted ${noun}s are now allowed`)];
  };

  return [
    ...namesInEither([...old.keys(), ...wasRequired], [...now.keys(), ...isRequired]).flatMap((name) =>
      below(`.${name}`, compareProperty(name)),
    ),
    ...compareOthers(),
    ...below("(names)", compare(namesOf(before), namesOf(after))),
  ];
}

/** The branches of a union that could not be spread out, or one schema alone. */
type Branches = unknown[];

/** What stands under the rarer keywords, by its place. */
function slotsOf(nodes: JsonObject[]): Map<string, Branches[]> {
  const slots = new Map<string, Branches[]>();
  const add = (slot: string, branches: Branches): void => {
    slots.set(slot, [...(slots.get(slot) ?? []), branches]);
  };
  for (const keyword of SINGLE) for (const schema of valuesOf(nodes, keyword)) add(keyword, [schema]);
  for (const keyword of UNIONS) for (const list of valuesOf(nodes, keyword).filter(Array.isArray)) add(keyword, list);
  for (const keyword of KEYED) {
    for (const [key, schemas] of entriesOf(nodes, keyword)) add(`${keyword} ${key}`, schemas);
  }
  return slots;
}

function compareSlot(slot: string, before: Branches[], after: Branches[], { compare }: Descent): Difference[] {
  // Wrapped, since `true` may be listed twice and pairing goes by identity.
  const apart = (branches: Branches): unknown[][] => branches.map((branch) => [branch]);
  const { differences, removed, added } = pairClosest(before, after, (old, now, tentative) => {
    const pairing = pairClosest(apart(old), apart(now), (a, b, unsure) => compare(a, b, tentative || unsure));
    return old.length === now.length ? pairing.differences : [...pairing.differences, cannotJudge(`${slot} changed`)];
  });
  const inside = below(`(${slot})`, differences);
  const judged = KEEPS_DIRECTION.test(slot) ? inside : inside.filter((each) => each.effect === "wording");
  if (judged.length < inside.length) judged.push(cannotJudge(`${slot} changed`));
  const isDemand = slot === "not" || slot === "contains" || UNIONS.includes(slot);
  if (added.length) judged.push(isDemand ? difference("narrowed", `${slot} added`) : cannotJudge(`${slot} added`));
  if (removed.length) judged.push(isDemand ? difference("widened", `${slot} removed`) : cannotJudge(`${slot} removed`));
  return judged;
}

/** Place by place, so that a tuple lines up with a list. A place that one side's length rules out is left to that bound. */
function compareItems(before: JsonObject[], after: JsonObject[], { compare }: Descent): Difference[] {
  const tupleOf = ({ prefixItems }: JsonObject): unknown[] => (Array.isArray(prefixItems) ? prefixItems : []);
  const at = (nodes: JsonObject[], place: number): unknown[] =>
    nodes.flatMap((node) => (place < tupleOf(node).length ? [tupleOf(node)[place]] : valuesOf([node], "items")));
  const both = [...before, ...after];
  const listed = Math.max(0, ...both.map((node) => tupleOf(node).length));
  const places = Math.min(listed + 1, ...valuesOf(both, "maxItems").filter((most) => typeof most === "number"));
  return Array.from({ length: Math.ceil(places) }, (_, place) =>
    below(place < listed ? `[${place}]` : "[]", compare(at(before, place), at(after, place))),
  ).flat();
}

export function compareChildren(before: Shape, after: Shape, descent: Descent): Difference[] {
  const [old, now] = [slotsOf(before.nodes), slotsOf(after.nodes)];
  return [
    ...(bothAllow(before, after, "object") ? compareProperties(before.nodes, after.nodes, descent) : []),
    ...(bothAllow(before, after, "array") ? compareItems(before.nodes, after.nodes, descent) : []),
    ...namesInEither(old.keys(), now.keys()).flatMap((slot) =>
      compareSlot(slot, old.get(slot) ?? [], now.get(slot) ?? [], descent),
    ),
  ];
}
