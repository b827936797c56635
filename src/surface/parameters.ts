import { suggestName } from "../base/suggest.js";
import type { JsonObject } from "../base/values.js";
import type { JsonSchema } from "../catalog/tool.js";
import { findParameter, ownProperty } from "./find-parameter.js";
import { hasChanged, type ParameterWording, type SetProblem, staleOriginal } from "./set.js";

export interface RewordedSchema {
  inputSchema: JsonSchema;
  /** Applied when the caller leaves the argument out. */
  defaults: JsonObject;
  problems: SetProblem[];
}

function hasType(value: unknown, type: string): boolean {
  if (type === "integer") return Number.isInteger(value);
  return type === (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
}

/** The common mistakes only, which keeps a schema compiler out of start-up. The call itself is validated in full. */
function whyDefaultFails({ type, enum: allowed, minimum, maximum }: JsonSchema, value: unknown): string | undefined {
  if (type && ![type].flat().some((each) => hasType(value, each))) return `of type ${[type].flat().join(" or ")}`;
  if (Array.isArray(allowed) && !allowed.some((each) => JSON.stringify(each) === JSON.stringify(value))) {
    return `one of ${JSON.stringify(allowed)}`;
  }
  if (typeof value !== "number") return undefined;
  if (typeof minimum === "number" && value < minimum) return `at least ${minimum}`;
  if (typeof maximum === "number" && value > maximum) return `at most ${maximum}`;
  return undefined;
}

export function rewordParameters(original: JsonSchema, wording: Map<string, ParameterWording>): RewordedSchema {
  // Through JSON, since a provider may use one schema object for two parameters.
  const inputSchema: JsonSchema = wording.size ? JSON.parse(JSON.stringify(original ?? {})) : original;
  const reworded: RewordedSchema = { inputSchema, defaults: {}, problems: [] };
  for (const [name, { description, default: value, original: replaced, place }] of wording) {
    const parameter = findParameter(inputSchema, name);
    if (!parameter) {
      const fix = suggestName(name, Object.keys(inputSchema.properties ?? {}));
      reworded.problems.push({
        rule: "unknown-parameter",
        place,
        message: `the tool has no parameter "${name}".`,
        fix,
      });
      continue;
    }
    if (description !== undefined && hasChanged(replaced, parameter.description)) {
      reworded.problems.push(staleOriginal(place, `the description of "${name}"`, parameter.description));
    }
    if (description !== undefined) parameter.description = description;
    if (value === undefined) continue;

    const demand = ownProperty(inputSchema, name) ? whyDefaultFails(parameter, value) : "on a top-level parameter";
    if (demand) {
      const message = `the default of "${name}" is not applied.`;
      reworded.problems.push({ rule: "invalid-default", place, message, fix: `It must be ${demand}.` });
      continue;
    }
    parameter.default = value;
    reworded.defaults[name] = value;
  }
  return reworded;
}
