import type { JsonSchema } from "../../../catalog/tool.js";

/** Fifteen digits are exact in a double, and stop a model that would write digits for ever. */
const LARGEST = 10 ** 15 - 1;
const FRACTION = '"." [0-9]{1,15}';

const digits = (count: number): string => (count > 0 ? ` [0-9]{${count}}` : "");

/** The digit strings from `low` to `high`, which have the same length. */
function sameLength(low: string, high: string): string {
  if (low === high) return `"${low}"`;
  const [first, last] = [Number(low[0]), Number(high[0])];
  const [lowRest, highRest, rest] = [low.slice(1), high.slice(1), low.length - 1];
  if (first === last) return `"${first}" (${sameLength(lowRest, highRest)})`;
  const [zeros, nines] = ["0".repeat(rest), "9".repeat(rest)];
  const [from, to] = [lowRest === zeros ? first : first + 1, highRest === nines ? last : last - 1];
  return [
    from > first && `"${first}" (${sameLength(lowRest, nines)})`,
    from <= to && `[${from}-${to}]${digits(rest)}`,
    to < last && `"${last}" (${sameLength(zeros, highRest)})`,
  ]
    .filter(Boolean)
    .join(" | ");
}

/** Whole numbers from `low` to `high`, neither below zero, as a list of one choice or none. */
function naturals(low: number, high: number, before = "", after = ""): string[] {
  const choices: string[] = [];
  for (let from = low; from <= high; from = 10 ** String(from).length) {
    choices.push(sameLength(String(from), String(Math.min(high, 10 ** String(from).length - 1))));
  }
  return choices.length > 0 ? [`${before} (${choices.join(" | ")}) ${after}`] : [];
}

interface Bound {
  value: number;
  open: boolean;
}

/** The tighter of a closed and an open bound. Draft 4 writes the open one as a flag. */
function tighter(closed: unknown, open: unknown, sign: 1 | -1): Bound {
  const bound = { value: typeof closed === "number" ? closed : -sign * LARGEST, open: open === true };
  return typeof open === "number" && sign * open >= sign * bound.value ? { value: open, open: true } : bound;
}

/** Numbers with a fraction whose size lies between two bounds, neither below zero. */
function fractions(low: number, high: number, sign: string): string[] {
  if (low >= high) return [];
  // One digit at least is not zero, so a value is never a whole number that an open bound excludes.
  const inner = naturals(Math.ceil(low), Math.floor(high) - 1, sign, '"." "0"{0,8} [1-9] [0-9]{0,6}');
  // Beside a bound that is not whole, hundredths are listed.
  const edges = new Set([low, high].filter((bound) => !Number.isInteger(bound)).map(Math.floor));
  const listed = [...edges]
    .flatMap((whole) => Array.from({ length: 99 }, (_, index) => Number((whole + (index + 1) / 100).toFixed(2))))
    .filter((value) => value > low && value < high);
  return [...inner, ...listed.map((value) => `${sign} "${value}"`)];
}

/** GBNF for the numbers within a schema's bounds. */
export function numberGrammar(schema: JsonSchema, wholeOnly: boolean): string {
  const low = tighter(schema.minimum, schema.exclusiveMinimum, 1);
  const high = tighter(schema.maximum, schema.exclusiveMaximum, -1);
  const least = Math.max(-LARGEST, low.open ? Math.floor(low.value) + 1 : Math.ceil(low.value));
  const most = Math.min(LARGEST, high.open ? Math.ceil(high.value) - 1 : Math.floor(high.value));
  if (least === -LARGEST && most === LARGEST) {
    const whole = '"-"? ("0" | [1-9] [0-9]{0,14})';
    return wholeOnly ? whole : `${whole} (${FRACTION})? ([eE] [-+]? [0-9]{1,2})?`;
  }
  const point = wholeOnly ? "" : '".0"?';
  const choices = [
    ...naturals(Math.max(0, least), most, "", point),
    ...naturals(Math.max(1, -most), -least, '"-"', point),
  ];
  if (!wholeOnly) {
    const [from, to] = [Math.max(low.value, -LARGEST), Math.min(high.value, LARGEST)];
    choices.push(...fractions(Math.max(0, from), to, ""), ...fractions(Math.max(0, -to), -from, '"-"'));
    for (const { value, open } of [low, high]) if (!open && !Number.isInteger(value)) choices.push(`"${value}"`);
  }
  return choices.length > 0 ? choices.join(" | ") : `"${(low.value + high.value) / 2}"`;
}
