// The keywords that limit a value and hold no schema: types, enums, bounds and patterns.

import { canonicalJson } from "../../files/json.js";
import { digitsOf } from "../../surface/long-numbers.js";
import { cannotJudge, type Difference, difference, type Effect, showAll, transition, verbFor } from "./difference.js";
import { onlySpellsOutFormat, plainPattern } from "./respell.js";
import { bothAllow, describeTypes, distinct, type Shape, valuesOf } from "./shape.js";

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
  /** Signed so that more is tighter. A long whole number is a `bigint`, which compares exactly with any number. */
  tightness: number | bigint;
  exclusive: boolean;
  shown?: string;
  /** Generators write out the range of their integer type, which says no more than "integer" does. */
  isTypeRange?: boolean;
  /** For a number with more digits than `tightness` holds. */
  isRounded?: boolean;
}

const byTightness = (a: Bound, b: Bound): number =>
  Number(a.tightness > b.tightness) - Number(a.tightness < b.tightness) || Number(a.exclusive) - Number(b.exclusive);

/** How far from 0 JavaScript's integers and those of 64 bits go, as near as a double can say. */
const WIDE_RANGES = [2 ** 53 - 1, 2 ** 53, 2 ** 63, 2 ** 64];

/** How far from 0 an integer can go, in JSON or in a format such as `uint8`: downwards for a `sign` of 1, else upwards. */
function reachOf({ nodes }: Shape, sign: 1 | -1): number {
  const [, unsigned, bits] = /^(u?)int(8|16|32|64)$/.exec(`${valuesOf(nodes, "format")}`) ?? [];
  if (bits === undefined) return Number.MAX_SAFE_INTEGER;
  const [down, up] = unsigned ? [0, 2 ** Number(bits) - 1] : [2 ** (Number(bits) - 1), 2 ** (Number(bits) - 1) - 1];
  return Math.min(Number.MAX_SAFE_INTEGER, sign === 1 ? down : up);
}

/** `reach` is given where only whole numbers are compared. */
function boundOf({ nodes }: Shape, keyword: string, sign: 1 | -1, reach: number | undefined): Bound {
  const wholeNumbers = reach !== undefined;
  const twin = EXCLUSIVE[keyword];
  const bounds: Bound[] = [{ tightness: sign === 1 && !twin ? 0 : -Infinity, exclusive: false }];
  const add = (value: unknown, exclusive: boolean): void => {
    const digits = digitsOf(value);
    if (digits === undefined) return;
    const signed = Number(digits) * sign;
    const shown = exclusive ? `${digits} (exclusive)` : digits;
    const isWide = reach === Number.MAX_SAFE_INTEGER ? WIDE_RANGES.includes(-signed) : wholeNumbers && -signed >= reach;
    const bound = { exclusive: exclusive && !wholeNumbers, shown, isTypeRange: Boolean(twin) && !exclusive && isWide };
    if (/^-?\d{16,}$/.test(digits)) {
      bounds.push({ ...bound, tightness: BigInt(digits) * BigInt(sign) + BigInt(exclusive && wholeNumbers) });
    } else {
      const whole = exclusive ? Math.floor(signed) + 1 : Math.ceil(signed);
      bounds.push({ ...bound, tightness: wholeNumbers ? whole : signed, isRounded: typeof value !== "number" });
    }
  };
  for (const node of nodes) {
    // In draft 4 the twin is a flag; later it is the bound itself.
    add(node[keyword], twin !== undefined && node[twin] === true);
    if (twin) add(node[twin], true);
  }
  return bounds.sort(byTightness).at(-1) as Bound;
}

/** Whether the two differ only in that one side, or a later zod, spells out their format as a pattern. */
function patternsFollowFormat(before: Shape, after: Shape): boolean {
  const patterned = [...before.nodes, ...after.nodes].filter((node) => "pattern" in node);
  const sameFormat = distinct(before.nodes, "format").join() === distinct(after.nodes, "format").join();
  // Of zod's patterns for a time, some allow an offset and some do not.
  const offsets = new Set(patterned.map(({ pattern }) => `${pattern}`.includes("[+-]")));
  return sameFormat && patterned.every(onlySpellsOutFormat) && offsets.size === 1;
}

function compareDemand(keyword: string, before: Shape, after: Shape): Difference[] {
  const spell = (value: unknown): string =>
    canonicalJson(keyword === "pattern" && typeof value === "string" ? plainPattern(value) : value);
  const demandsOf = ({ nodes }: Shape): string[] => distinct(nodes, keyword, spell).filter((json) => json !== "false");
  const [old, now] = [demandsOf(before), demandsOf(after)];
  if (old.join() === now.join()) return [];
  if (keyword === "pattern" && patternsFollowFormat(before, after)) {
    const caveat = old.length === 0 && now.join().includes("(?:Z)") ? ", which refuses a time with an offset" : "";
    return [difference("neutral", `zod's pattern for the format ${verbFor(old[0], now[0])}${caveat}`)];
  }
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
      const sign = side === 0 ? 1 : -1;
      const reach = bothAllow(before, after, "number")
        ? undefined
        : Math.max(reachOf(before, sign), reachOf(after, sign));
      const [old, now] = [boundOf(before, keyword, sign, reach), boundOf(after, keyword, sign, reach)];
      if ((old.isTypeRange && !now.shown) || (now.isTypeRange && !old.shown)) continue;
      const [order, message] = [byTightness(now, old), transition(keyword, old.shown, now.shown)];
      if (order) differences.push(difference(effectOf(order > 0, order < 0), message));
      else if ((old.isRounded || now.isRounded) && old.shown !== now.shown) differences.push(cannotJudge(message));
    }
  }
  for (const [keyword, types] of Object.entries(DEMANDS)) {
    if (types.some((type) => bothAllow(before, after, type)))
      differences.push(...compareDemand(keyword, before, after));
  }
  return differences;
}
