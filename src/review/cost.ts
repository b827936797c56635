import { UserError } from "../base/errors.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { canonicalJson } from "../files/json.js";
import { countTokens } from "../models/tokens.js";

const MAX_NESTING = 200;

/** Refuses a tool that is nested so deeply that walking it would overflow the stack. */
export function assertWalkable(tool: ToolDefinition): void {
  let level: unknown[] = [tool];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > MAX_NESTING) {
      throw new UserError(
        `The tool "${tool.name}" is nested more than ${MAX_NESTING} levels deep. Flatten its schema.`,
      );
    }
    level = [...new Set(level.flatMap((each) => (typeof each === "object" && each ? Object.values(each) : [])))];
  }
}

/** The tokens of what a model is sent of a tool: its name, description and input schema, as compact JSON. */
export function toolTokens({ name, description, inputSchema }: ToolDefinition): Promise<number> {
  return countTokens(canonicalJson({ name, description, inputSchema }));
}
