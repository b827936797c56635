import type { Place } from "../base/errors.js";
import { suggestName } from "../base/suggest.js";
import type { JsonObject } from "../base/values.js";
import type { JsonSchema } from "../catalog/tool.js";
import { copyExact } from "../json/exact.js";
import { unusedDefinitions } from "./compact.js";
import { adoptCopy, isRequired, locateParameter, ownProperty, removeParameter, resolveRef } from "./find-parameter.js";
import { type DescriptionSet, isStale, type ParameterWording, type SetProblem, staleOriginal } from "./set.js";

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
export function whyValueFails(
  { type, enum: allowed, minimum, maximum }: JsonSchema,
  value: unknown,
): string | undefined {
  if (type && ![type].flat().some((each) => hasType(value, each))) return `of type ${[type].flat().join(" or ")}`;
  if (Array.isArray(allowed) && !allowed.some((each) => JSON.stringify(each) === JSON.stringify(value))) {
    return `one of ${JSON.stringify(allowed)}`;
  }
  if (typeof value !== "number") return undefined;
  if (typeof minimum === "number" && value < minimum) return `at least ${minimum}`;
  if (typeof maximum === "number" && value > maximum) return `at most ${maximum}`;
  return undefined;
}

/** If the description is in a shared definition, that is first copied in, so that other parameters keep theirs. */
function omitText(parameter: JsonSchema, root: JsonSchema): void {
  const target = typeof parameter.$ref === "string" ? resolveRef(root, parameter.$ref) : undefined;
  delete parameter.description;
  if (target?.description !== undefined) delete adoptCopy(root, parameter, copyExact(target)).description;
}

/** Some generators have one parameter refer to another. What is still referred to becomes a definition. */
function hide(root: JsonSchema, paths: string[]): void {
  const before = copyExact(root);
  for (const path of paths) removeParameter(root, path);
  if (Array.isArray(root.required)) root.required = root.required.filter((name) => !paths.includes(name));
  const moved = new Map<string, string>();
  function mend(node: unknown): void {
    if (typeof node !== "object" || node === null) return;
    Object.values(node).forEach(mend);
    const { $ref: ref } = node as JsonSchema;
    const target = typeof ref === "string" && !resolveRef(root, ref) && resolveRef(before, ref);
    if (!target) return;
    const isNew = !moved.has(ref);
    if (isNew) moved.set(ref, `shared${moved.size + 1}`);
    Object.assign(node, { $ref: `#/$defs/${moved.get(ref)}` });
    if (!isNew) return;
    root.$defs = { ...(root.$defs as object), [moved.get(ref) as string]: target };
    mend(target);
  }
  mend(root);
}

/** Definitions that only hidden parameters used would still cost their tokens. */
function dropOrphans(schema: JsonSchema, before: JsonSchema): void {
  const unusedBefore = new Set(unusedDefinitions(before).map(String));
  for (const [keyword, name] of unusedDefinitions(schema))
    if (!unusedBefore.has(String([keyword, name]))) delete (schema[keyword] as JsonObject)[name];
}

/** Through JSON, since a provider may use one schema object for two parameters. */
const copyOf = (schema: JsonSchema | undefined): JsonSchema => copyExact(schema ?? {});

/** A required parameter may go only if the set's default is sent in its place, and no other rule demands it. */
function mayHide(schema: JsonSchema, name: string, { default: value }: ParameterWording): boolean {
  const parameter = ownProperty(schema, name);
  const isPinned = value !== undefined && parameter && !whyValueFails(parameter, value);
  return !isRequired(isPinned ? { ...schema, required: [] } : schema, name);
}

/** The part of a set's shared wording that concerns this schema. A parameter that the model must give is not hidden. */
export function sharedWordingFor(schema: JsonSchema, { parameters }: DescriptionSet): Map<string, ParameterWording> {
  const copy = parameters?.size ? copyOf(schema) : {};
  const shared = new Map<string, ParameterWording>();
  for (const [name, wording] of parameters ?? []) {
    if (!locateParameter(copy, name)) continue;
    shared.set(name, wording.hidden && !mayHide(copy, name, wording) ? { ...wording, hidden: undefined } : wording);
  }
  return shared;
}

export function requiredParameter(name: string, place: Place): SetProblem {
  const fix = 'Give it a "default", which is then sent. "omit-description" hides just its text.';
  return { rule: "required-parameter", place, message: `"${name}" is required, so it is not hidden.`, fix };
}

export function rewordParameters(original: JsonSchema, wording: Map<string, ParameterWording>): RewordedSchema {
  const inputSchema = wording.size ? copyOf(original) : original;
  const reworded: RewordedSchema = { inputSchema, defaults: {}, problems: [] };
  const toHide: string[] = [];
  for (const [name, own] of wording) {
    const { description, default: value, original: replaced, hidden, omitDescription, place } = own;
    const found = locateParameter(inputSchema, name);
    if (!found) {
      const fix = suggestName(name, Object.keys(inputSchema.properties ?? {}));
      reworded.problems.push({
        rule: "unknown-parameter",
        place,
        message: `the tool has no parameter "${name}".`,
        fix,
      });
      continue;
    }
    const { parameter } = found;
    if ((description !== undefined || omitDescription) && isStale(replaced, parameter.description, description ?? "")) {
      reworded.problems.push(staleOriginal(place, `the description of "${name}"`, parameter.description));
    }
    if (description !== undefined) parameter.description = description;
    if (omitDescription) omitText(parameter, inputSchema);
    if (hidden && !mayHide(inputSchema, name, own)) reworded.problems.push(requiredParameter(name, place));
    else if (hidden) toHide.push(name);
    if (value === undefined) continue;

    const demand = ownProperty(inputSchema, name) ? whyValueFails(parameter, value) : "on a top-level parameter";
    if (demand) {
      const message = `the default of "${name}" is not applied.`;
      reworded.problems.push({ rule: "invalid-default", place, message, fix: `It must be ${demand}.` });
      continue;
    }
    parameter.default = value;
    reworded.defaults[name] = value;
  }
  // Hidden last, so that wording for a parameter nested in a hidden one is not reported as unknown.
  if (toHide.length) hide(inputSchema, toHide);
  if ([...wording.values()].some((each) => each.hidden || each.omitDescription)) dropOrphans(inputSchema, original);
  return reworded;
}
