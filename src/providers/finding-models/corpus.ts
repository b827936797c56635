// Finding models: what a file must hold, and the collection that is read from such files.

import type { ErrorObject, ValidateFunction } from "ajv";
import { messageOf } from "../../base/errors.js";
import { pace } from "../../base/pace.js";
import { compareText } from "../../base/values.js";
import { parseJson } from "../../files/json.js";
import { type JsonSchema, UserError } from "../../provider.js";
import { objectOf } from "../common/tools.js";

type Contributor = { github_username: string } | { code: string };

/** What the tools use of a `*.fm.json` file. */
export interface FindingModel {
  filename: string;
  oifm_id: string;
  name: string;
  description: string;
  synonyms: string[];
  tags: string[];
  contributors: Contributor[];
  attributes: { oifma_id: string; name: string; type: "choice" | "numeric" }[];
}

/** Each character that is no letter or digit becomes "_", so `a (b)` gives `a__b_`. */
export function slugOf(name: string): string {
  return name.replace(/[^A-Za-z0-9]/gu, "_").toLowerCase();
}

export function contributorName(contributor: Contributor): string {
  return "github_username" in contributor ? contributor.github_username : contributor.code;
}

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

/** Throws a `UserError` that names the file, if it is not a valid finding model. */
function readModel({ filename, label, read }: CorpusFile, isValid: ValidateFunction<FindingModel>): FindingModel {
  const data = parseJson(read(), label);
  if (!isValid(data)) {
    const [reason] = (isValid.errors ?? []).map(explain);
    throw new UserError(`not a valid finding model: ${reason}. Mend it there.`, { place: { file: label } });
  }
  // Only what the tools use is kept: values and codes are most of a file, and addresses are never served.
  return {
    filename,
    oifm_id: data.oifm_id,
    name: data.name,
    description: data.description,
    synonyms: data.synonyms ?? [],
    tags: data.tags ?? [],
    contributors: (data.contributors ?? []).map((each) =>
      "github_username" in each ? { github_username: each.github_username } : { code: each.code },
    ),
    attributes: data.attributes.map(({ oifma_id, name, type }) => ({ oifma_id, name, type })),
  };
}

/** One `*.fm.json` file, in a folder or inside an index. */
export interface CorpusFile {
  filename: string;
  /** How a message names it. */
  label: string;
  read(): string;
}

/** Finding models with distinct ids, names and slugs. */
export class Corpus {
  readonly byId = new Map<string, FindingModel>();
  readonly #byName = new Map<string, FindingModel>();
  readonly #bySlug = new Map<string, FindingModel>();
  readonly #bySynonym = new Map<string, FindingModel[]>();
  readonly #byAttribute = new Map<string, FindingModel>();

  /** Adds a model, or else says what it clashes with. */
  add(model: FindingModel): string | undefined {
    const keys: [string, Map<string, FindingModel>, string][] = [
      ["id", this.byId, model.oifm_id],
      ["name", this.#byName, model.name.toLowerCase()],
      ["slug", this.#bySlug, slugOf(model.name)],
    ];
    const attributeIds = new Set<string>();
    for (const { oifma_id } of model.attributes) {
      if (attributeIds.has(oifma_id)) return `the attribute id "${oifma_id}" is used twice`;
      attributeIds.add(oifma_id);
      keys.push(["attribute id", this.#byAttribute, oifma_id]);
    }
    for (const [kind, owners, key] of keys) {
      if (owners.has(key)) return `the ${kind} "${key}" is already that of ${owners.get(key)?.filename}`;
    }
    for (const [, owners, key] of keys) owners.set(key, model);
    for (const synonym of new Set(model.synonyms.map((each) => each.toLowerCase()))) {
      this.#bySynonym.set(synonym, [...(this.#bySynonym.get(synonym) ?? []), model]);
    }
    return undefined;
  }

  /** By id, then name, then slug, then synonym. Only a synonym can name several. */
  named(identifier: string): FindingModel[] {
    const lower = identifier.toLowerCase();
    const one = this.byId.get(identifier) ?? this.#byName.get(lower) ?? this.#bySlug.get(slugOf(identifier));
    return one ? [one] : (this.#bySynonym.get(lower) ?? []);
  }

  counts(): { finding_models: number; people: number; organizations: number } {
    const contributors = [...this.byId.values()].flatMap((model) => model.contributors);
    const distinct = (key: string): number =>
      new Set(contributors.filter((each) => key in each).map(contributorName)).size;
    return { finding_models: this.byId.size, people: distinct("github_username"), organizations: distinct("code") };
  }
}

/** Reads files in order of name. One that is invalid, or clashes with an earlier one, is left out with a reason. */
export async function readCorpus(files: CorpusFile[]): Promise<{ corpus: Corpus; leftOut: string[] }> {
  // Imported here, to keep it out of start-up.
  const { Ajv } = await import("ajv");
  const isValid = new Ajv({ strict: false, validateSchema: false }).compile<FindingModel>(FILE);
  const corpus = new Corpus();
  const leftOut: string[] = [];
  const breathe = pace();
  for (const file of files.toSorted((a, b) => compareText(a.filename, b.filename))) {
    try {
      const clash = corpus.add(readModel(file, isValid));
      if (clash) leftOut.push(`${file.label}: ${clash}. Change one of the two.`);
    } catch (error) {
      leftOut.push(messageOf(error));
    }
    await breathe();
  }
  return { corpus, leftOut };
}
