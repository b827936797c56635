// Counts the tokens of `o200k_base` from gpt-tokenizer's vocabulary file and pattern. That package's own counter makes
// a string and a map entry of all 200,000 tokens as it loads, which takes a third of a short run. A test holds ours to it.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { O200K_TOKEN_SPLIT_REGEX } from "gpt-tokenizer/encodingParams/constants";

/** Each line is a token's bytes in base64, a space and its rank. Earlier lines have lower ranks. */
const VOCABULARY = readFileSync(createRequire(import.meta.url).resolve("gpt-tokenizer/data/o200k_base.tiktoken"));
const [SPACE, NEWLINE] = [32, 10];
/** A power of two, and over twice the number of tokens. */
const SLOTS = 2 ** 19;
const MOST_REMEMBERED = 100_000;

const mix = (hash: number, byte: number): number => Math.imul(hash ^ byte, 0x9e3779b1);
/** The top bits are the best mixed. */
const slotOf = (hash: number): number => hash >>> Math.clz32(SLOTS - 1);

/** A hash table of where each token's line begins, or -1. A token whose slot is taken goes in the next free one. */
function indexLines(): Int32Array {
  const starts = new Int32Array(SLOTS).fill(-1);
  for (let at = 0; at < VOCABULARY.length; at++) {
    const start = at;
    let hash = 0;
    while (VOCABULARY[at] !== SPACE) hash = mix(hash, VOCABULARY[at++] as number);
    let slot = slotOf(hash);
    while (starts[slot] !== -1) slot = (slot + 1) % SLOTS;
    starts[slot] = start;
    while (at < VOCABULARY.length && VOCABULARY[at] !== NEWLINE) at++;
  }
  return starts;
}

const STARTS = indexLines();

/** Orders tokens as their ranks do. It is `Infinity` for bytes that are no token. */
function placeOf(bytes: Buffer, from: number, to: number): number {
  const key = bytes.toString("base64", from, to);
  let hash = 0;
  for (let at = 0; at < key.length; at++) hash = mix(hash, key.charCodeAt(at));
  for (let slot = slotOf(hash); STARTS[slot] !== -1; slot = (slot + 1) % SLOTS) {
    const start = STARTS[slot] as number;
    if (VOCABULARY.toString("latin1", start, start + key.length + 1) === `${key} `) return start;
  }
  return Infinity;
}

/** Byte-pair encoding: from single bytes, joins the neighbours that make the lowest token, until none make one. */
function countPiece(bytes: Buffer): number {
  if (placeOf(bytes, 0, bytes.length) < Infinity) return 1;
  const edges = [...bytes.keys(), bytes.length];
  const joined = (part: number): number =>
    part + 2 < edges.length ? placeOf(bytes, edges[part] as number, edges[part + 2] as number) : Infinity;
  const pairs = [...bytes.keys()].map(joined);
  for (let lowest = Math.min(...pairs); lowest < Infinity; lowest = Math.min(...pairs)) {
    const part = pairs.indexOf(lowest);
    edges.splice(part + 1, 1);
    pairs.splice(part, 2, joined(part));
    if (part > 0) pairs[part - 1] = joined(part - 1);
  }
  return pairs.length;
}

const remembered = new Map<string, number>();

/** No text is a special token. Time grows with the square of the longest unbroken run. */
export function countPlainText(text: string): number {
  let total = 0;
  for (const piece of text.match(O200K_TOKEN_SPLIT_REGEX) ?? []) {
    const count = remembered.get(piece) ?? countPiece(Buffer.from(piece));
    if (remembered.size >= MOST_REMEMBERED) remembered.clear();
    remembered.set(piece, count);
    total += count;
  }
  return total;
}
