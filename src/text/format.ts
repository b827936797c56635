export const NO_VALUE = "-";

export function percent(share: number | undefined, digits = 1): string {
  return share === undefined ? NO_VALUE : `${(share * 100).toFixed(digits)}%`;
}

export function points(share: number): string {
  return Math.abs(share * 100).toFixed(1);
}

export function signedPoints(share: number): string {
  return points(share) === "0.0" ? "0.0" : `${share > 0 ? "+" : "-"}${points(share)}`;
}

/** Rounded up, so that a bound is never understated. */
export function boundInPoints(share: number): string {
  return (Math.max(0, Math.ceil(share * 1000 - 1e-6)) / 10).toFixed(1);
}

export function range({ low, high }: { low: number; high: number }): string {
  return `${signedPoints(low)} to ${signedPoints(high)}`;
}

export function pValue(p: number): string {
  return p < 0.001 ? "<0.001" : p.toFixed(3);
}

export function whole(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function counted(count: number, noun: string): string {
  return `${whole(count)} ${noun}${Math.round(count) === 1 ? "" : "s"}`;
}

/** "a, b and c", or "a, b and 7 more". */
export function listed(items: readonly string[], most = 5): string {
  const shown = items.length > most ? [...items.slice(0, most), `${whole(items.length - most)} more`] : items;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : shown.join("");
}
