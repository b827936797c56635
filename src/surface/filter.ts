import { type Place, UserError } from "../base/errors.js";

/** Each entry may itself be a comma-separated list, as on the command line. */
export function splitList(entries: readonly string[]): string[] {
  return entries.flatMap((entry) => entry.split(",").map((each) => each.trim())).filter(Boolean);
}

function globToRegExp(glob: string): RegExp {
  const source = glob.replace(/\*+|[?.+^${}()|[\]\\]/g, (part) =>
    part.startsWith("*") ? ".*" : part === "?" ? "." : `\\${part}`,
  );
  return new RegExp(`^${source}$`, "s");
}

/** Whether a name is among `patterns`: names, or globs with `*` and `?`. */
export function nameMatcher(patterns: readonly string[]): (name: string) => boolean {
  const globs = splitList(patterns).map(globToRegExp);
  return (name) => globs.some((glob) => glob.test(name));
}

export function assertPatternsMatch(patterns: readonly string[], names: readonly string[], place?: Place): void {
  const idle = splitList(patterns).find((pattern) => !names.some(nameMatcher([pattern])));
  if (idle !== undefined) {
    const listed = [...names].sort().join(", ") || "none";
    throw new UserError(`The tool filter "${idle}" matches no tool. The tools are: ${listed}.`, { place });
  }
}
