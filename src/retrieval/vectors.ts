interface Neighbour {
  /** The vector's place in the list that was searched. */
  index: number;
  /** The cosine, from -1 to 1. */
  score: number;
}

/** Only for `Float32Array`: V8 runs this loop ten times slower once it has been given two kinds of array. */
export function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += (a[at] as number) * (b[at] as number);
  return sum;
}

/**
 * `dot` with each of `vectors`, to the last bit, and 0 with an empty one. Four sums are kept at once, which is much
 * faster: in a single sum, each addition waits for the one before.
 */
export function dots(query: Float32Array, vectors: readonly Float32Array[]): number[] {
  const found: number[] = [];
  const zeros = new Float32Array(query.length);
  const vectorAt = (index: number): Float32Array => (vectors[index]?.length ? vectors[index] : zeros);
  for (let index = 0; index < vectors.length; index += 4) {
    const [a, b, c, d] = [vectorAt(index), vectorAt(index + 1), vectorAt(index + 2), vectorAt(index + 3)];
    let [ofA, ofB, ofC, ofD] = [0, 0, 0, 0];
    for (let at = 0; at < query.length; at++) {
      const value = query[at] as number;
      ofA += value * (a[at] as number);
      ofB += value * (b[at] as number);
      ofC += value * (c[at] as number);
      ofD += value * (d[at] as number);
    }
    found.push(ofA, ofB, ofC, ofD);
  }
  return found.slice(0, vectors.length);
}

/** The same direction at length 1. A vector of zeros stays as it is. */
export function unitVector(vector: ArrayLike<number>): Float32Array {
  const length = Math.sqrt(Array.from(vector).reduce((sum, value) => sum + value * value, 0)) || 1;
  return Float32Array.from(vector, (value) => value / length);
}

/**
 * The vectors nearest to `query`, best first, found exactly. All must be of length 1.
 * Missing and empty ones are passed over, and `filter` is applied before the limit.
 */
export function nearest(
  query: Float32Array,
  vectors: readonly (Float32Array | undefined)[],
  { limit, filter }: { limit?: number; filter?(index: number): boolean } = {},
): Neighbour[] {
  const found: Neighbour[] = [];
  for (const [index, vector] of vectors.entries()) {
    if (!vector?.length || !query.length || (filter && !filter(index))) continue;
    if (vector.length !== query.length) {
      throw new Error(`Vectors of ${vector.length} and ${query.length} numbers come from different models.`);
    }
    found.push({ index, score: dot(query, vector) });
  }
  return found.sort((a, b) => b.score - a.score).slice(0, limit);
}
