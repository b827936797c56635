const TIMESTAMP = /^(\d{4}-\d\d-\d\d)(?:([Tt ])(\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?([Zz]|[+-]\d\d(?::?\d\d)?)?)?$/;

/** The UTC day, as `YYYY-MM-DD`. */
export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

/** The format's own check of a day, which does not know the length of months. */
export function isDay(text: string): boolean {
  return /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/.test(text);
}

/** `flaw` says how it departs from ISO 8601. A plain date is midnight UTC, and a time without an offset is UTC. */
export function parseTimestamp(text: string | undefined): { time: number; flaw?: string } | undefined {
  const [, day, separator, clock, zone] = TIMESTAMP.exec(text ?? "") ?? [];
  if (!day || !isDay(day) || dayOf(Date.parse(day)) !== day) return undefined;
  const digits = zone?.slice(1).replace(":", "").padEnd(4, "0");
  const offset = zone && zone.length > 1 ? `${zone[0]}${digits?.slice(0, 2)}:${digits?.slice(2)}` : "Z";
  const time = Date.parse(`${day}T${clock ?? "00:00"}${offset}`);
  if (Number.isNaN(time)) return undefined;
  if (!clock) return { time, flaw: "has no time of day" };
  if (!zone) return { time, flaw: "has no offset" };
  const spelledRight = separator === "T" && !/[ z]|[+-]\d{4}$/.test(text ?? "");
  return spelledRight ? { time } : { time, flaw: "is not spelled as ISO 8601" };
}
