import { nameMatcher } from "../../surface/filter.js";
import type { SurfaceTool } from "../../surface/reword.js";

/** A model that is being measured may call only what is marked read-only, or what the suite allows by name. */
export function mayCall({ definition, originalName }: SurfaceTool, allow: readonly string[]): boolean {
  return definition.annotations?.readOnlyHint === true || nameMatcher(allow)(originalName);
}
