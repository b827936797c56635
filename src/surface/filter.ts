import { type Place, UserError } from "../base/errors.js";
import { wordingFor } from "./file-names.js";
import type { DescriptionSet } from "./set.js";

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

interface FilterContext {
  place?: Place;
  /** Those whose new names may have been taken for the tools' own. */
  sets?: DescriptionSet[];
  /** Takes the fault as a warning, as long as another pattern matches. */
  onIdle?(warning: string): void;
}

function renamedHint(pattern: string, names: readonly string[], sets: DescriptionSet[]): string {
  const matches = nameMatcher([pattern]);
  for (const set of sets) {
    for (const name of names) {
      const shown = wordingFor(set, name)?.name;
      if (shown && matches(shown))
        return ` "${shown}" is the name that the set "${set.name}" gives to "${name}", and a filter takes the original.`;
    }
  }
  return "";
}

/** Throws for a pattern that matches no name. */
export function assertPatternsMatch(
  patterns: readonly string[],
  names: readonly string[],
  { place, sets = [], onIdle }: FilterContext,
): void {
  const idle = splitList(patterns).filter((pattern) => !names.some(nameMatcher([pattern])));
  const listed = (): string => [...names].sort().join(", ") || "none";
  for (const pattern of idle) {
    const hint = renamedHint(pattern, names, sets);
    const fault = new UserError(`The tool filter "${pattern}" matches no tool.${hint} The tools are: ${listed()}.`, {
      place,
    });
    if (!onIdle || !names.some(nameMatcher(patterns))) throw fault;
    onIdle(`${fault.message} One that appears later will be offered.`);
  }
}

export function assertSetFilterMatches(set: DescriptionSet, names: string[], onIdle?: FilterContext["onIdle"]): void {
  if (set.filter) assertPatternsMatch(set.filter.patterns, names, { place: set.filter.place, sets: [set], onIdle });
}
