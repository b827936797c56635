export interface Sample {
  count: number;
  mean: number;
  /** Unbiased; 0 for fewer than two values. */
  variance: number;
}

export function sum(values: ArrayLike<number>): number {
  let total = 0;
  for (let index = 0; index < values.length; index++) total += values[index] as number;
  return total;
}

/** `values` must not be empty. */
export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

/** The middle value, or the higher of the middle two. `values` must not be empty. */
export function median(values: readonly number[]): number {
  return Float64Array.from(values).sort()[values.length >> 1] as number;
}

export function describeSample(values: readonly number[]): Sample {
  const count = values.length;
  const centre = count ? mean(values) : 0;
  const squares = sum(values.map((value) => (value - centre) ** 2));
  return { count, mean: centre, variance: count > 1 ? squares / (count - 1) : 0 };
}

/** One of the independent parts of a variance. */
export interface VariancePart {
  variance: number;
  degrees: number;
}

/** The sum of the parts, with Satterthwaite's degrees of freedom. At least one must be above 0. */
export function combineVariances(parts: readonly VariancePart[]): VariancePart {
  const variance = sum(parts.map((part) => part.variance));
  const spread = sum(parts.map((part) => (part.variance > 0 ? (part.variance / variance) ** 2 / part.degrees : 0)));
  return { variance, degrees: 1 / spread };
}
