/** Holm's step-down correction. Each adjusted p, in the order given, is compared with the level of the whole family. */
export function holm(ps: readonly number[]): number[] {
  const ascending = ps.map((p, index) => ({ p, index })).sort((a, b) => a.p - b.p);
  const adjusted = [...ps];
  let floor = 0;
  for (const [step, { p, index }] of ascending.entries()) {
    floor = Math.max(floor, Math.min(1, p * (ps.length - step)));
    adjusted[index] = floor;
  }
  return adjusted;
}
