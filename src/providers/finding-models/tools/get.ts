import { defineTool, Refusal, type Tool, textResult } from "../../../provider.js";
import { listed } from "../../../text/format.js";
import { objectOf, READ_ONLY } from "../../common/tools.js";
import type { Library } from "../library.js";
import { RECORD, TEXT, toRecord, withLeftOut } from "./record.js";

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
