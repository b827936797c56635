// The keywords that limit a value and hold no schema: types, enums, bounds and patterns.

import { cannotJudge, type Difference, difference, type Effect, showAll, transition } from "./difference.js";
import { bothAllow, describeTypes, distinct, type Shape } from "./shape.js";

/** By the type that they limit. */
const BOUNDS: Record<string, [lower: string, upper: string]> = {
  integer: ["minimum", "maximum"],
  string: ["minLength", "maxLength"],
  array: ["minItems", "maxItems"],
  object: ["minProperties", "maxProperties"],
};
const EXCLUSIVE: Record<string, string> = { minimum: "exclusiveMinimum", maximum: "exclusiveMaximum" };

/** Each of these is a demand: a new one narrows, and a dropped one widens. */
const DEMANDS: Record<string, string[]> = {
  pattern: ["string"],
  format: ["string", "integer"],
  multipleOf: ["integer"],
  uniqueItems: ["array"],
};

export const LIMIT_KEYWORDS: readonly string[] = [
  ...["type", "nullable", "enum", "const"],
  ...Object.values(BOUNDS).flat(),
  ...Object.values(EXCLUSIVE),
  ...Object.keys(DEMANDS),
];

function effectOf(narrows: boolean, widens: boolean): Effect {
  return narrows ? (widens ? "changed" : "narrowed") : widens ? "widened" : "neutral";
}

export function compareValues(before: Iterable<string>, after: Iterable<string>): Difference[] {
  const [old, now] = [new Set(before), new Set(after)];
  const lost = showAll([...old].filter((json) => !now.has(json)));
  const gained = showAll([...now].filter((json) => !old.has(json)));
  return [
    ...(lost ? [difference("narrowed", `no longer allows ${lost}`)] : []),
    ...(gained ? [difference("widened", `now allows ${gained}`)] : []),
  ];
}

function compareTypes(before: Shape, after: Shape): Difference[] {
  const lost = [...before.types].some((type) => !after.types.has(type));
  const gained = [...after.types].some((type) => !before.types.has(type));
  const typeChange = transition("type", describeTypes(before.types), describeTypes(after.types));
  if (before.values && after.values) return compareValues(before.values, after.values);
  const differences = lost || gained ? [difference(effectOf(lost, gained), typeChange)] : [];
  const isOpen = (type: string): boolean =>
    type !== "null" && before.types.has(type) && after.types.has(type) && (type !== "boolean" || !bothTruths);
  const { values } = before.values ? before : after;
  const bothTruths = values?.has("true") && values.has("false");
  if (values && [...before.types].some(isOpen)) {
    differences.push(
      before.values
        ? difference("widened", `no longer limited to ${showAll(values)}`)
        : difference("narrowed", `now limited to ${showAll(values)}`),
    );
  }
  return differences;
}

interface Bound {
  /** Signed so that more is tighter. */
  tightness: number;
  exclusive: boolean;
  shown?: string;
}

const byTightness = (a: Bound, b: Bound): number =>
  a.tightness === b.tightness ? Number(a.exclusive) - Number(b.exclusive) : a.tightness - b.tightness;

function boundOf({ nodes }: Shape, keyword: string, sign: 1 | -1, wholeNumbers: boolean): Bound {
  const twin = EXCLUSIVE[keyword];
  const bounds: Bound[] = [{ tightness: sign === 1 && !twin ? 0 : -Infinity, exclusive: false }];
  const add = (value: unknown, exclusive: boolean): void => {
    if (typeof value !== "number") return;
    const shown = exclusive ? `${value} (exclusive)` : String(value);
    const whole = exclusive ? Math.floor(value * sign) + 1 : Math.ceil(value * sign);
    bounds.push(
      wholeNumbers ? { tightness: whole, exclusive: false, shown } : { tightness: value * sign, exclusive, shown },
    );
  };
  for (const node of nodes) {
    // In draft 4 the twin is a flag; later it is the bound itself.
    add(node[keyword], twin !== undefined && node[twin] === true);
    if (twin) add(node[twin], true);
  }
  return bounds.sort(byTightness).at(-1) as Bound;
}

function compareDemand(keyword: string, before: Shape, after: Shape): Difference[] {
  const demandsOf = ({ nodes }: Shape): string[] => distinct(nodes, keyword).filter((json) => json !== "false");
  const [old, now] = [demandsOf(before), demandsOf(after)];
  if (old.join() === now.join()) return [];
  const implies = (a: string, b: string): boolean =>
    a === b || (keyword === "multipleOf" && Number.isInteger(Number(a) / Number(b)));
  const adds = (from: string[], to: string[]): boolean => to.some((b) => !from.some((a) => implies(a, b)));
  const effect = effectOf(adds(old, now), adds(now, old));
  const message = transition(keyword, showAll(old), showAll(now));
  return [effect === "changed" ? cannotJudge(message) : difference(effect, message)];
}

/** A limit on a type that only one side allows is left out: the change of type says it all. */
export function compareLimits(before: Shape, after: Shape): Difference[] {
  const differences = compareTypes(before, after);
  for (const [type, keywords] of Object.entries(BOUNDS)) {
    if (!bothAllow(before, after, type)) continue;
    for (const [side, keyword] of keywords.entries()) {
      const bound = (shape: Shape): Bound =>
        boundOf(shape, keyword, side === 0 ? 1 : -1, !bothAllow(before, after, "number"));
      const [old, now] = [bound(before), bound(after)];
      const order = byTightness(now, old);
      if (order)
        differences.push(difference(effectOf(order > 0, order < 0), transition(keyword, old.shown, now.shown)));
    }
  }
  for (const [keyword, types] of Object.entries(DEMANDS)) {
    if (types.some((type) => bothAllow(before, after, type)))
      differences.push(...compareDemand(keyword, before, after));
  }
  return differences;
}
