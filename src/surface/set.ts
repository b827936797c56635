import type { Place } from "../base/errors.js";
import type { JsonObject } from "../base/values.js";

/** The reserved set with no overrides. */
export const ORIGINAL = "original";

/** The set that `init` starts, and that a finding suggests when only the original was tried. */
export const FIRST_SET = "candidate";

export interface ParameterWording {
  description?: string;
  default?: unknown;
  hidden?: boolean;
  omitDescription?: boolean;
  /** The provider's text when `description` was written. */
  original?: string;
  place: Place;
}

/** One `<tool>.md`. */
export interface ToolWording {
  /** The file as it was opened, for messages. */
  file: string;
  /** `<set>/<tool>.md`: the same on every machine, for snapshots. */
  label: string;
  /** Absent when the body is blank. */
  description?: string;
  name?: string;
  title?: string;
  /** Keys of the tool's `_meta` that steer a host's search. */
  meta?: JsonObject;
  /** The provider's text when this file was written, from the front matter's `original`. */
  original?: string;
  parameters: Map<string, ParameterWording>;
}

/** Something in a set that has no effect, or not the intended one. */
export interface SetProblem {
  rule:
    | "unknown-tool"
    | "unknown-parameter"
    | "required-parameter"
    | "unknown-key"
    | "invalid-default"
    | "stale-original"
    | "already-applied"
    | "blank-text";
  place: Place;
  message: string;
  fix: string;
}

export interface DescriptionSet {
  name: string;
  /** By original tool name. */
  tools: Map<string, ToolWording>;
  /** For a parameter of this name in any tool. A tool's own file goes first. */
  parameters?: Map<string, ParameterWording>;
  /** Whether input schemas lose what cannot change which calls they accept, and tells a model nothing. */
  compactSchemas?: boolean;
  /** In a set that was fitted to the training cases: the seed that drew them. */
  splitSeed?: number;
  instructions?: string;
  /** The `_set.md` that gives them. */
  instructionsFile?: string;
  /** The provider's instructions when the set's own were written. */
  originalInstructions?: { text: string; place: Place };
  filter?: { patterns: string[]; place: Place };
  problems: SetProblem[];
}

export function originalSet(): DescriptionSet {
  return { name: ORIGINAL, tools: new Map(), problems: [] };
}

/** `own` over `base`, key by key. */
export function mergeParameters(
  base: ReadonlyMap<string, ParameterWording> | undefined,
  own: ReadonlyMap<string, ParameterWording> | undefined,
): Map<string, ParameterWording> {
  const merged = new Map(base);
  for (const [name, parameter] of own ?? []) {
    const earlier = merged.get(name);
    const text = parameter.description !== undefined || parameter.omitDescription || !earlier ? parameter : earlier;
    merged.set(name, {
      place: parameter.place,
      description: text.description,
      original: text.original,
      omitDescription: parameter.omitDescription ?? text.omitDescription,
      hidden: parameter.hidden ?? earlier?.hidden,
      default: parameter.default === undefined ? earlier?.default : parameter.default,
    });
  }
  return merged;
}

/** One tool's wording over that of the set which its own extends. */
export function inherit(base: ToolWording | undefined, own: ToolWording): ToolWording {
  if (!base) return own;
  const textSource = own.description === undefined && base.description !== undefined ? base : own;
  const parameters = mergeParameters(base.parameters, own.parameters);
  const meta = (own.meta || base.meta) && { ...base.meta, ...own.meta };
  return { ...textSource, name: own.name ?? base.name, title: own.title ?? base.title, meta, parameters };
}

export function isEmptySet(set: DescriptionSet): boolean {
  return set.tools.size === 0 && !set.parameters?.size && !set.instructions && !set.filter && !set.compactSchemas;
}

export const EMPTY_SET_FIX = "Add <tool>.md files. If this folder holds sets, choose one with --description-set.";

/** Whether the provider's text is neither the `original` that a set's file recorded, nor the set's `own` by now. */
export function isStale(original: string | undefined, present: unknown, own: string | undefined): boolean {
  const words = (text: unknown): string => `${text ?? ""}`.replace(/\s+/g, " ").trim();
  return original !== undefined && own !== undefined && ![original, own].map(words).includes(words(present));
}

export function staleOriginal(place: Place, replacer: string, present: unknown): SetProblem {
  return {
    rule: "stale-original",
    place,
    message: `the text that ${replacer} replaces has changed since it was written.`,
    fix: `Check that your text still holds, then set "original" to the new text: ${JSON.stringify(present ?? "")}`,
  };
}

/** Whether some of the set's wording is not applied, so that a benchmark would not test it. The others are harmless. */
export function spoilsComparison({ rule }: SetProblem): boolean {
  return !["stale-original", "already-applied", "blank-text"].includes(rule);
}
