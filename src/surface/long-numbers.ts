// Comparing schemas copies them, and a copy rounds each number to a double. So a number that a double cannot hold is
// first turned into a marked text.

import { randomUUID } from "node:crypto";
import { canonicalJson } from "../files/json.js";
import { stringifyExact } from "../json/exact.js";

const MARK = `long ${randomUUID()} `;
const MARKED = new RegExp(`"${MARK}([^"]*)"`, "g");
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const MOST_ZEROS = 40;

/** One spelling for each value, as in `15` for `1.50e1`. */
function plainDigits(number: string): string {
  const [, sign, whole = "", fraction = "", exponent = 0] = /^(-?)(\d*)\.?(\d*)(?:e(.*))?$/i.exec(number) ?? [];
  const significant = (whole + fraction).replace(/^0+/, "");
  const digits = significant.replace(/(?<!0)0+$/, "");
  const zeros = Number(exponent) - fraction.length + significant.length - digits.length;
  if (!digits) return "0";
  if (Math.abs(zeros) > MOST_ZEROS) return `${sign}${digits}e${zeros}`;
  if (zeros >= 0) return sign + digits + "0".repeat(zeros);
  const padded = digits.padStart(1 - zeros, "0");
  return `${sign}${padded.slice(0, zeros)}.${padded.slice(zeros)}`;
}

/** A copy of `value`, with those of its numbers marked that were read with more digits than a double prints. */
export function markLongNumbers<Value>(value: Value): Value {
  const text = stringifyExact(value).replace(TOKEN, (token) => {
    if (token.startsWith('"')) return token;
    const digits = plainDigits(token);
    return Number.isFinite(Number(token)) && digits === plainDigits(String(Number(token)))
      ? token
      : `"${MARK}${digits}"`;
  });
  return JSON.parse(text);
}

/** The digits of a number, marked or not. Nothing for any other value. */
export function digitsOf(value: unknown): string | undefined {
  if (typeof value === "number") return String(value);
  return typeof value === "string" && value.startsWith(MARK) ? value.slice(MARK.length) : undefined;
}

/** `canonicalJson` that writes marked numbers as numbers. */
export function unmarkedJson(value: unknown): string {
  return canonicalJson(value)?.replace(MARKED, "$1");
}
