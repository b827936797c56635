import { isRefusal, messageOf } from "../../../base/errors.js";
import {
  type CallContext,
  defineTool,
  type JsonSchema,
  Refusal,
  type Tool,
  type ToolAnnotations,
} from "../../../provider.js";
import { unreadableNotes } from "../../../text/unreadable.js";
import { objectOf } from "../../common/tools.js";
import { type Bundle, unreadableFiles } from "../bundle/bundle.js";
import type { Concept } from "../bundle/concept.js";
import { parseId } from "../bundle/ids.js";
import type { BundleStore } from "../bundle/store.js";

export type OkfTool = (store: BundleStore) => Tool;

interface OkfDefinition {
  name: string;
  title: string;
  description: string;
  required?: Record<string, JsonSchema>;
  /** Each of these also takes `null`, for absent. */
  optional?: Record<string, JsonSchema>;
  /** A search always names the files that are not valid UTF-8, since it may have missed a match in them. */
  searches?: boolean;
  /** For a tool that writes. */
  writes?: Pick<ToolAnnotations, "destructiveHint" | "idempotentHint">;
}

const LABELLED = /^(Usage: |Concept "|Error: )/;

export const CONCEPT_ID: JsonSchema = {
  type: "string",
  description: "The concept's path from the bundle's root, without .md, as in tables/orders.",
};

function inputSchema({ required = {}, optional = {} }: OkfDefinition): JsonSchema {
  const nullable = Object.entries(optional).map(([name, schema]) => [name, { ...schema, type: [schema.type, "null"] }]);
  return objectOf(required, Object.fromEntries(nullable));
}

/** A tool that answers in Markdown. Its failures begin `Error:` unless they carry another label that clients know. */
export function okfTool<Args extends object = object>(
  definition: OkfDefinition,
  run: (args: Args, store: BundleStore, context: CallContext) => Promise<string>,
): OkfTool {
  const { name, title, description, writes } = definition;
  const annotations = { readOnlyHint: !writes, ...writes, openWorldHint: false };
  return (store) =>
    defineTool<Args>(
      { name, title, description, inputSchema: inputSchema(definition), annotations },
      async (args, context) => {
        try {
          for (const [key, value] of Object.entries(args)) {
            if (typeof value === "string" && value.includes("\0")) throw new Refusal(`${key} holds a NUL character.`);
          }
          const text = await run(args, store, context);
          if (!definition.searches && !text.includes("\ufffd")) return text;
          const unreadable = unreadableFiles(await store.read());
          const own = unreadable.filter((path) => "conceptId" in args && path === `${args.conceptId}.md`);
          return [text, ...unreadableNotes(own.length ? own : unreadable)].join("\n\n");
        } catch (cause) {
          if (LABELLED.test(messageOf(cause))) throw cause;
          throw new (isRefusal(cause) ? Refusal : Error)(`Error: ${messageOf(cause)}`, { cause });
        }
      },
    );
}

export function findConcept(bundle: Bundle, conceptId: string): Concept {
  const id = parseId(conceptId) ?? "";
  const concept = bundle.concepts.get(id);
  if (concept) return concept;
  const fault = bundle.faults.get(`${id}.md`);
  const withoutSuffix = bundle.concepts.get(id.replace(/\.md$/, ""));
  const hint = fault ? ` Its file was left out: ${fault}` : withoutSuffix ? ` Did you mean "${withoutSuffix.id}"?` : "";
  throw new Error(`Concept ${JSON.stringify(conceptId)} not found.${hint} Use okf_browse to list the concepts.`);
}
