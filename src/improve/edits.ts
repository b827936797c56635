// The texts that `tune` and `trim` change, and what became of each.

import type { LiveSet } from "../bench/plan.js";
import { readableTool } from "../catalog/readable.js";
import type { SurfaceTool } from "../surface/reword.js";

/** Stands for the server's instructions where a tool's name would. No tool may be named so. */
export const INSTRUCTIONS = "(instructions)";

/** A new text: a tool's description, unless a parameter or its search hint is named. */
export interface Edit {
  /** The original name, or "(instructions)" for the server's. */
  tool: string;
  parameter?: string;
  searchHint?: true;
  /** Empty to leave a parameter's text out. */
  text: string;
}

/** Changes to a surface, none of which changes the calls that it accepts. */
export interface Edits {
  texts: (Edit & { notes?: string[] })[];
  compactSchemas?: boolean;
  notes?: string[];
}

export function partName({ parameter, searchHint }: Omit<Edit, "tool" | "text">): string {
  return searchHint ? "search hint" : parameter === undefined ? "description" : `parameter ${parameter}`;
}

/** One text that the writer changed, and what became of it. */
export interface Attempt extends Edit {
  was: string;
  outcome: "kept" | "no-gain" | "rejected";
  rule?: "empty" | "quotes-case" | "host-limit" | "token-budget" | "loses-rule" | "invents" | "loses-cases";
  /** Why it was not kept, or else the writer's reason, if it gave one. */
  reason: string;
}

export const keptIn = (attempts: Attempt[]): Attempt[] => attempts.filter(({ outcome }) => outcome === "kept");

export function refuse(attempts: Attempt[], rule: Attempt["rule"], reason: string): void {
  for (const attempt of keptIn(attempts))
    Object.assign(attempt, { outcome: rule ? "rejected" : "no-gain", rule, reason });
}

/** A set's tools, after its instructions as one more with only a description. */
export function withInstructions({ tools, instructions: description }: LiveSet): SurfaceTool[] {
  const first = { originalName: INSTRUCTIONS, definition: { name: INSTRUCTIONS, description } } as SurfaceTool;
  const others = tools.map((tool) => ({ ...tool, definition: readableTool(tool.definition) }));
  return description === undefined ? others : [first, ...others];
}

/** It begins the note, in a set's file, on a rule that `tune` dropped. */
export const TO_APPROVE = "To approve, since it drops: ";
