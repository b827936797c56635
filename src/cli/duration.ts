import { UserError } from "../base/errors.js";

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** Reads a time limit in milliseconds. A bare number is seconds, and zero is no limit. */
export function parseTimeLimit(text: string | undefined, flag: string): number | undefined {
  if (text === undefined) return undefined;
  const [, amount, unit = "s"] = /^(\d+\.?\d*|\.\d+) ?(ms|s|m|h)?$/.exec(text.trim()) ?? [];
  if (amount === undefined) throw new UserError(`${flag} takes seconds, or a time such as 500ms or 5m; 0 is no limit.`);
  return Number(amount) * (UNIT_MS[unit] as number) || Number.POSITIVE_INFINITY;
}
