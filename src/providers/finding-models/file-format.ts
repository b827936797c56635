import type { ErrorObject } from "ajv";
import { parseJson } from "../../files/json.js";
import { type JsonSchema, UserError } from "../../provider.js";
import { objectOf } from "../common/tools.js";
import type { FindingModel } from "./model.js";

const text = (minLength = 0, maxLength?: number): JsonSchema => ({ type: "string", minLength, maxLength });
const matching = (pattern: string): JsonSchema => ({ type: "string", pattern });
const list = (items: JsonSchema, minItems = 1): JsonSchema => ({ type: "array", items, minItems });

/** An optional key may be null, and unknown keys are ignored. */
function object(required: Record<string, JsonSchema>, optional: Record<string, JsonSchema> = {}): JsonSchema {
  const nullable = Object.entries(optional).map(([key, schema]) => [key, { ...schema, nullable: true }]);
  return objectOf(required, Object.fromEntries(nullable));
}

function either(condition: JsonSchema, whenMet: JsonSchema, otherwise: JsonSchema): JsonSchema {
  // biome-ignore lint/suspicious/noThenProperty: a keyword of JSON Schema
  return { if: condition, then: whenMet, else: otherwise };
}

const CODES = list(object({ system: text(3), code: text(2) }, { display: text(3) }));
const ORGANIZATION_CODE = matching("^[A-Z]{3,4}$");
const NUMBER = { type: "number" };

const CONTRIBUTOR = either(
  object({ github_username: {} }),
  object({ github_username: text(3), email: text(), name: text(3), organization_code: ORGANIZATION_CODE }),
  object({ name: text(5), code: ORGANIZATION_CODE }),
);

const ATTRIBUTE: JsonSchema = {
  ...object(
    { oifma_id: matching("^OIFMA_[A-Z]{3,4}_[0-9]{6}$"), name: text(3, 100), type: { enum: ["choice", "numeric"] } },
    { description: text(5, 500), required: { type: "boolean" }, index_codes: CODES },
  ),
  ...either(
    object({ type: { const: "choice" } }),
    object({ values: list(object({ name: text() }, { description: text(), index_codes: CODES }), 2) }),
    object({}, { minimum: NUMBER, maximum: NUMBER, unit: text() }),
  ),
};

const FILE = object(
  { oifm_id: matching("^OIFM_[A-Z]{3,4}_[0-9]{6}$"), name: text(5), description: text(5), attributes: list(ATTRIBUTE) },
  {
    synonyms: list(text()),
    tags: list(text()),
    contributors: list(CONTRIBUTOR, 0),
    index_codes: CODES,
    anatomic_locations: CODES,
  },
);

function explain({ instancePath, message, params }: ErrorObject): string {
  const subject = instancePath ? `"${instancePath.slice(1).replaceAll("/", ".")}"` : "the model";
  return `${subject} ${message}${params.allowedValues ? `: ${params.allowedValues.join(", ")}` : ""}`;
}

/** Throws a `UserError` that names `file`, for text that is not a valid finding model. */
export type ModelParser = (json: string, file: string) => Omit<FindingModel, "filename">;

/** Ajv is loaded here, to keep it out of start-up. */
export async function loadModelParser(): Promise<ModelParser> {
  const { Ajv } = await import("ajv");
  const isValid = new Ajv({ strict: false, validateSchema: false }).compile<FindingModel>(FILE);
  return (json, file) => {
    const data = parseJson(json, file);
    if (!isValid(data)) {
      const [reason] = (isValid.errors ?? []).map(explain);
      throw new UserError(`not a valid finding model: ${reason}. Mend it there.`, { place: { file } });
    }
    // Only what the tools use is kept: values and codes are most of a file, and addresses are never served.
    return {
      oifm_id: data.oifm_id,
      name: data.name,
      description: data.description,
      synonyms: data.synonyms ?? [],
      tags: data.tags ?? [],
      contributors: (data.contributors ?? []).map((each) =>
        "github_username" in each ? { github_username: each.github_username } : { code: each.code },
      ),
      attributes: data.attributes.map(({ oifma_id, name, type, description }) => ({
        oifma_id,
        name,
        type,
        description,
      })),
    };
  };
}
