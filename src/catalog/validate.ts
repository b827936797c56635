import type { Ajv, ErrorObject, ValidateFunction } from "ajv";
import type { JsonSchema } from "./tool.js";

const OLD_DRAFT = /draft-0[467]/;
const compilers = new Map<boolean, Promise<Ajv>>();
const validators = new WeakMap<JsonSchema, ValidateFunction>();

// Loaded on the first call, to keep it out of start-up.
async function loadCompiler(oldDraft: boolean): Promise<Ajv> {
  const Compiler = oldDraft ? (await import("ajv")).Ajv : (await import("ajv/dist/2020.js")).Ajv2020;
  return new Compiler({
    strict: false,
    allErrors: true,
    useDefaults: true,
    validateSchema: false,
    validateFormats: false,
    addUsedSchema: false,
    verbose: true,
  });
}

async function compile(schema: JsonSchema): Promise<ValidateFunction> {
  const oldDraft = OLD_DRAFT.test(String(schema.$schema));
  const compiler = compilers.get(oldDraft) ?? loadCompiler(oldDraft);
  compilers.set(oldDraft, compiler);
  const validator = (await compiler).compile(schema);
  validators.set(schema, validator);
  return validator;
}

function explain({ keyword, instancePath, params, message, parentSchema }: ErrorObject): string {
  const path = instancePath.slice(1).replaceAll("/", ".");
  const child = (name: string): string => `"${path ? `${path}.` : ""}${name}"`;
  if (keyword === "required") return `${child(params.missingProperty)} is required`;
  if (keyword === "additionalProperties") {
    const known = Object.keys(parentSchema?.properties ?? {}).join(", ") || "none";
    return `${child(params.additionalProperty)} is not a parameter (parameters: ${known})`;
  }
  const allowed = keyword === "enum" ? `: ${JSON.stringify(params.allowedValues)}` : "";
  return `${path ? `"${path}"` : "the value"} ${message}${allowed}`;
}

/** Says what is wrong with `value`, or nothing if it fits. The schema's defaults are written into `value`. */
export async function findSchemaFault(schema: JsonSchema, value: unknown): Promise<string | undefined> {
  const validator = validators.get(schema) ?? (await compile(schema));
  return validator(value) ? undefined : (validator.errors ?? []).slice(0, 5).map(explain).join("; ");
}
