import { compareText } from "../base/values.js";
import { sha256 } from "../files/json.js";

export function factorialUpTo(n: number, limit: number): number {
  let product = 1;
  for (let factor = 2; factor <= n && product < limit; factor++) product *= factor;
  return Math.min(product, limit);
}

/**
 * `count` seeded permutations of `names`, each followed by its reverse and none repeated: fewer if there are not so many.
 * Names are sorted by their hash instead of shuffled, so that adding a tool leaves the others' order as it was.
 */
export function toolOrders(names: readonly string[], count: number, seed: number): string[][] {
  const wanted = factorialUpTo(names.length, count);
  const orders = new Map<string, string[]>();
  for (let draw = 0; orders.size < wanted; draw++) {
    const drawn = names
      .map((name) => ({ name, key: sha256(`${seed}/${draw}/${name}`) }))
      .sort((a, b) => compareText(a.key, b.key))
      .map(({ name }) => name);
    for (const order of [drawn, drawn.toReversed()]) orders.set(JSON.stringify(order), order);
  }
  return [...orders.values()].slice(0, wanted);
}
