import leven from "leven";

/** The known name that `name` is most likely a misspelling of. */
export function nearestName(name: string, known: readonly string[]): string | undefined {
  let nearest: string | undefined;
  let limit = Math.min(3, Math.ceil(name.length / 3));
  for (const candidate of known) {
    if (Math.abs(candidate.length - name.length) > limit) continue;
    const distance = leven(name.toLowerCase(), candidate.toLowerCase());
    if (distance <= limit) [nearest, limit] = [candidate, distance - 1];
  }
  return nearest;
}

/** The remedy for an unknown name: the likely spelling, or else the choices. */
export function suggestName(name: string, known: readonly string[]): string {
  const nearest = nearestName(name, known);
  if (nearest) return `Did you mean "${nearest}"?`;
  if (known.length === 0) return "There are none to choose from.";
  return `Choose from: ${known.slice(0, 40).join(", ")}${known.length > 40 ? `, and ${known.length - 40} more` : ""}.`;
}

/** What was found in a user's file, for a message: the first few names, each in quotes and cut short. */
export function quoteNames(names: readonly string[]): string {
  const shown = names.slice(0, 12).map((name) => JSON.stringify(name.length > 40 ? `${name.slice(0, 39)}…` : name));
  return `${shown.join(", ") || "nothing"}${names.length > 12 ? `, and ${names.length - 12} more` : ""}`;
}
