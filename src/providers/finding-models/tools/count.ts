import { defineTool, structuredResult, type Tool } from "../../../provider.js";
import { objectOf, READ_ONLY } from "../../common/tools.js";
import type { Library } from "../library.js";
import { INTEGER } from "./record.js";

export function countFindingModels(library: Library): Tool {
  return defineTool(
    {
      name: "count_finding_models",
      title: "Count finding models",
      description: "Count all the radiology finding models, and the people and organizations that contributed them.",
      inputSchema: { type: "object", properties: {} },
      outputSchema: objectOf({ finding_models: INTEGER, people: INTEGER, organizations: INTEGER }),
      annotations: READ_ONLY,
    },
    async (_args, context) => structuredResult({ ...(await library.read(context)).corpus.counts() }),
  );
}
