export interface Random {
  /** Uniform in [0, 1). */
  next(): number;
  /** A whole number from 0 to `count - 1`. */
  int(count: number): number;
  /** Standard normal. */
  normal(): number;
  /** A shuffled copy. */
  shuffle<T>(items: readonly T[]): T[];
}

function hashSeed(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash;
}

/**
 * Doty-Humphrey's sfc32 generator: the same numbers for the same seed on every machine. A local model's sampled calls come
 * from it, so a change here would spoil cached ones.
 */
export function createRandom(seed: number | string): Random {
  let [a, b, c, counter] = [0x9e3779b9 | 0, hashSeed(String(seed)), hashSeed(`:${seed}:`), 1];
  const next = (): number => {
    const sum = (a + b + counter) | 0;
    counter = (counter + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + sum) | 0;
    return (sum >>> 0) / 2 ** 32;
  };
  // Mixes the state, so that close seeds give unrelated numbers.
  for (let round = 0; round < 15; round++) next();

  const int = (count: number): number => Math.floor(next() * count);
  return {
    next,
    int,
    normal: () => Math.sqrt(-2 * Math.log(1 - next())) * Math.cos(2 * Math.PI * next()),
    shuffle<T>(items: readonly T[]): T[] {
      const shuffled = [...items];
      for (let last = shuffled.length - 1; last > 0; last--) {
        const other = int(last + 1);
        [shuffled[last], shuffled[other]] = [shuffled[other] as T, shuffled[last] as T];
      }
      return shuffled;
    },
  };
}
