import type { Place } from "../catalog/errors.js";

/** The reserved set with no overrides. */
export const ORIGINAL = "original";

export interface ParameterWording {
  description?: string;
  default?: unknown;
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
  /** The provider's text when this file was written, from the front matter's `original`. */
  original?: string;
  parameters: Map<string, ParameterWording>;
}

/** Something in a set that has no effect, or not the intended one. */
export interface SetProblem {
  rule: "unknown-tool" | "unknown-parameter" | "unknown-key" | "invalid-default" | "stale-original";
  place: Place;
  message: string;
  fix: string;
}

export interface DescriptionSet {
  name: string;
  /** By original tool name. */
  tools: Map<string, ToolWording>;
  instructions?: string;
  filter?: { patterns: string[]; place: Place };
  problems: SetProblem[];
}

export function originalSet(): DescriptionSet {
  return { name: ORIGINAL, tools: new Map(), problems: [] };
}

/** A stale file still does what its author wrote. Every other problem would turn an A/B test into an A/A test. */
export function spoilsComparison(problem: SetProblem): boolean {
  return problem.rule !== "stale-original";
}
