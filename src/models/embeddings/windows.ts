import { unitVector } from "../../retrieval/vectors.js";

/** As few pieces as fit `most`, of nearly equal length, so that the last is not tiny. */
export function evenWindows<Item>(items: Item[], most: number): Item[][] {
  const count = Math.ceil(items.length / most);
  const edge = (window: number): number => Math.round((window * items.length) / count);
  return Array.from({ length: count }, (_, window) => items.slice(edge(window), edge(window + 1)));
}

/** One vector for a text that was read in windows. */
export function meanDirection(vectors: ArrayLike<number>[]): Float32Array {
  const units = vectors.map(unitVector);
  return unitVector((units[0] ?? []).map((_, at) => units.reduce((sum, unit) => sum + (unit[at] as number), 0)));
}
