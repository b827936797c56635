import { defineTool, Refusal, structuredResult, type Tool } from "../../../provider.js";
import { objectOf, READ_ONLY } from "../../common/tools.js";
import type { Library } from "../library.js";
import { SEARCH_MODES } from "../search/search.js";
import { INTEGER, listOrNull, RECORD, TEXT, TEXTS_OR_NULL, toRecord, withLeftOut } from "./record.js";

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
      const { models, ...how } = await reading.search.search({ query, limit, tags, signal: context.signal });
      const results = models.map(toRecord);
      const answer = { query, limit, tags: listOrNull(tags), ...how, result_count: results.length, results };
      return withLeftOut(structuredResult(answer), reading);
    },
  );
}
