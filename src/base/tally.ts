import { compareText } from "./values.js";

/** Counts by name. */
export class Tally extends Map<string, number> {
  add(name: string, amount = 1): void {
    this.set(name, this.of(name) + amount);
  }

  of(name: string): number {
    return this.get(name) ?? 0;
  }

  /** The largest first, and equal ones by name. */
  ranked(): [name: string, count: number][] {
    return [...this].sort(([a, x], [b, y]) => y - x || compareText(a, b));
  }
}

export function tally(names: Iterable<string>): Tally {
  const counts = new Tally();
  for (const name of names) counts.add(name);
  return counts;
}

export function groupBy<T, Key = string>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Nothing, rather than NaN, for a share of nothing. */
export function shareOf(part: number, whole: number): number | undefined {
  return whole > 0 ? part / whole : undefined;
}
