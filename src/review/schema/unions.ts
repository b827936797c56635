import { type Alternative, groupAlternatives, groupOfType } from "./alternatives.js";
import { type Difference, difference, type Effect, namesInEither } from "./difference.js";
import { compareValues } from "./limits.js";
import { describeTypes, requiredOf, typeOfValue } from "./shape.js";

/** `tentative` is true when the two may well not belong together. */
export type ComparePair<Item> = (before: Item, after: Item, tentative: boolean) => Difference[];

export interface Pairing<Item> {
  differences: Difference[];
  removed: Item[];
  added: Item[];
}

const DISTANCE: Record<Effect, number> = { wording: 1, neutral: 10, narrowed: 100, widened: 100, changed: 150 };

/** Pairs the items of two lists whose order means nothing, the closest first. */
export function pairClosest<Item>(before: Item[], after: Item[], compare: ComparePair<Item>): Pairing<Item> {
  const tentative = before.length > 1 || after.length > 1;
  const [removed, added] = [new Set(before), new Set(after)];
  const candidates: { old: Item; now: Item; found: Difference[]; distance: number }[] = [];
  for (const old of before) {
    for (const now of added) {
      const found = compare(old, now, tentative);
      candidates.push({ old, now, found, distance: found.reduce((sum, each) => sum + DISTANCE[each.effect], 0) });
      if (found.length > 0) continue;
      removed.delete(old);
      added.delete(now);
      break;
    }
  }
  const differences: Difference[] = [];
  for (const { old, now, found } of candidates.sort((a, b) => a.distance - b.distance)) {
    if (!removed.has(old) || !added.has(now)) continue;
    removed.delete(old);
    added.delete(now);
    differences.push(...found);
  }
  return { differences, removed: [...removed], added: [...added] };
}

function describeAlternative({ types, nodes }: Alternative): string {
  const required = types.has("object") ? [...requiredOf(nodes)].sort() : [];
  return describeTypes(types) + (required.length ? ` with ${required.join(", ")}` : "");
}

export function compareUnions(
  before: Alternative[],
  after: Alternative[],
  compare: ComparePair<Alternative>,
): Difference[] {
  const [old, now] = [groupAlternatives(before), groupAlternatives(after)];
  const differences: Difference[] = [];
  const values = { narrowed: [] as string[], widened: [] as string[] };
  for (const key of namesInEither(old.keys(), now.keys())) {
    const pairing = pairClosest(old.get(key) ?? [], now.get(key) ?? [], compare);
    differences.push(...pairing.differences);
    const value = key.startsWith("=") ? key.slice(1) : undefined;
    const widerKeys = value === undefined ? [key] : [key, groupOfType(typeOfValue(value))];

    // An alternative with no partner changes nothing if one on the other side allows all that it does.
    const report = (lone: Alternative, effect: "narrowed" | "widened"): void => {
      const isGone = effect === "narrowed";
      const isCovered = widerKeys
        .flatMap((each) => (isGone ? now : old).get(each) ?? [])
        .map((other) => (isGone ? compare(lone, other, true) : compare(other, lone, true)))
        .some((found) => !found.some((each) => each.effect === effect || each.effect === "changed"));
      const message = `alternative ${isGone ? "removed" : "added"}: ${describeAlternative(lone)}`;
      if (value === undefined) differences.push(difference(isCovered ? "neutral" : effect, message));
      else if (!isCovered) values[effect].push(value);
    };
    for (const lone of pairing.removed) report(lone, "narrowed");
    for (const lone of pairing.added) report(lone, "widened");
  }
  return [...differences, ...compareValues(values.narrowed, values.widened)];
}
