import {
  defineTool,
  type JsonObject,
  type JsonSchema,
  Refusal,
  structuredResult,
  type Tool,
  type ToolResult,
  textResult,
} from "../../provider.js";
import { counted, listed } from "../../text/format.js";
import { objectOf, READ_ONLY } from "../common/tools.js";
import { contributorName, type FindingModel, slugOf } from "./corpus.js";
import type { Library, Reading } from "./library.js";
import { SEARCH_MODES } from "./search.js";

const TEXT: JsonSchema = { type: "string" };
const INTEGER: JsonSchema = { type: "integer" };
const TEXTS_OR_NULL: JsonSchema = { type: ["array", "null"], items: TEXT };

const RECORD: JsonSchema = objectOf({
  oifm_id: TEXT,
  name: TEXT,
  slug_name: TEXT,
  filename: TEXT,
  description: TEXT,
  synonyms: TEXTS_OR_NULL,
  tags: TEXTS_OR_NULL,
  contributors: TEXTS_OR_NULL,
  attributes: { type: "array", items: objectOf({ attribute_id: TEXT, name: TEXT, type: TEXT }) },
});

function byCodePoint(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

function listOrNull(items: string[]): string[] | null {
  return items.length > 0 ? items : null;
}

function toRecord(model: FindingModel): JsonObject {
  const sorted = (items: string[]): string[] | null => listOrNull([...new Set(items)].sort(byCodePoint));
  return {
    oifm_id: model.oifm_id,
    name: model.name,
    slug_name: slugOf(model.name),
    filename: model.filename,
    description: model.description,
    synonyms: sorted(model.synonyms),
    tags: sorted(model.tags),
    contributors: listOrNull(model.contributors.map(contributorName)),
    attributes: model.attributes
      .map(({ oifma_id, name, type }) => ({ attribute_id: oifma_id, name, type }))
      .sort((a, b) => byCodePoint(a.name, b.name)),
  };
}

/** An answer from part of the source says so, after its JSON. */
function withLeftOut(result: ToolResult, { leftOut }: Reading): ToolResult {
  if (leftOut.length === 0) return result;
  const text = `[${counted(leftOut.length, "file")} of the source could not be served. ${leftOut[0]}]`;
  return { ...result, content: [...result.content, { type: "text", text }] };
}

const MAX_RESULTS = 100;
const MAX_QUERY_CHARACTERS = 10_000;

export function searchFindingModels(library: Library): Tool {
  return defineTool<{ query: string; limit: number; tags?: string[] | null }>(
    {
      name: "search_finding_models",
      title: "Search finding models",
      description:
        "Search the radiology finding models by words and by meaning, and return the best matches. " +
        "A query that is exactly a model's id, name or synonym returns that model alone.",
      inputSchema: objectOf(
        { query: { ...TEXT, description: "A finding, or a description of one." } },
        {
          limit: { ...INTEGER, default: 10, description: `How many models to return, from 1 to ${MAX_RESULTS}.` },
          tags: {
            ...TEXTS_OR_NULL,
            description: "Only models with all of these tags. Case matters, as in CT or chest.",
          },
        },
      ),
      outputSchema: objectOf(
        {
          query: TEXT,
          limit: INTEGER,
          tags: TEXTS_OR_NULL,
          mode: { ...TEXT, enum: ["exact", ...SEARCH_MODES] },
          result_count: INTEGER,
          results: { type: "array", items: RECORD },
        },
        { note: TEXT },
      ),
      annotations: READ_ONLY,
    },
    async ({ query, ...args }, context) => {
      if (query.trim() === "" || query.length > MAX_QUERY_CHARACTERS) {
        throw new Refusal(`The query must name or describe a finding, in 1 to ${MAX_QUERY_CHARACTERS} characters.`);
      }
      const limit = Math.min(Math.max(args.limit, 1), MAX_RESULTS);
      const tags = args.tags ?? [];
      const reading = await library.read(context);
      const { models, ...how } = await reading.search({ query, limit, tags, signal: context.signal });
      const results = models.map(toRecord);
      const answer = { query, limit, tags: listOrNull(tags), ...how, result_count: results.length, results };
      return withLeftOut(structuredResult(answer), reading);
    },
  );
}

export function getFindingModel(library: Library): Tool {
  return defineTool<{ identifier: string }>(
    {
      name: "get_finding_model",
      title: "Get a finding model",
      description:
        "Get one radiology finding model by its exact id, name or synonym. Returns its description, synonyms, " +
        "tags, contributors and attributes, or null if there is no such model.",
      inputSchema: objectOf({ identifier: { ...TEXT, description: "An OIFM id, a name, a slug or a synonym." } }),
      // Structured content must be an object, so a value that may be null is wrapped.
      outputSchema: objectOf({ result: { ...RECORD, type: ["object", "null"] } }),
      annotations: READ_ONLY,
    },
    async ({ identifier }, context) => {
      const reading = await library.read(context);
      const [model, ...others] = reading.corpus.named(identifier);
      if (model && others.length) {
        const owners = [model, ...others].map(({ oifm_id, name }) => `${oifm_id} (${name})`);
        throw new Refusal(`Several models have this synonym: ${listed(owners, 20)}. Give the id of one.`);
      }
      const result = model ? toRecord(model) : null;
      const answer = { ...textResult(JSON.stringify(result, null, 2)), structuredContent: { result } };
      return model ? answer : withLeftOut(answer, reading);
    },
  );
}

export function countFindingModels(library: Library): Tool {
  return defineTool(
    {
      name: "count_finding_models",
      title: "Count finding models",
      description: "Count all the radiology finding models, and the people and organizations that contributed them.",
      inputSchema: objectOf({}),
      outputSchema: objectOf({ finding_models: INTEGER, people: INTEGER, organizations: INTEGER }),
      annotations: READ_ONLY,
    },
    async (_args, context) => structuredResult((await library.read(context)).corpus.counts()),
  );
}
