export interface Scale {
  ticks: number[];
  /** From 0 at the lowest tick to 1 at the highest. */
  at(value: number): number;
}

/** A scale of shares with round ticks, at most `mostSteps` apart, that holds all of `values`. */
export function scaleFor(values: readonly number[], mostSteps: number): Scale {
  const least = values.reduce((a, b) => Math.min(a, b), 1);
  const most = values.reduce((a, b) => Math.max(a, b), -1);
  const ends = (step: number): [number, number] => [Math.floor(least / step + 1e-9), Math.ceil(most / step - 1e-9)];
  const step = [0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5].find((each) => ends(each)[1] - ends(each)[0] <= mostSteps) ?? 1;
  let [first, last] = ends(step);
  if (first >= last) [first, last] = last > 0 ? [last - 1, last] : [first, first + 1];
  return {
    ticks: Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step),
    at: (value) => (value / step - first) / (last - first),
  };
}

/** A place along a strip of any width, with room for labels at both ends. */
export function along(scale: Scale, value: number): string {
  return `${(6 + scale.at(value) * 88).toFixed(2)}%`;
}
