import { isRefusal, messageOf } from "../../../base/errors.js";
import { type CallContext, defineTool, type JsonSchema, Refusal, type Tool } from "../../../provider.js";
import { objectOf, unreadableNotes } from "../../common/tools.js";
import { type Bundle, type BundleStore, unreadableFiles } from "../bundle/bundle.js";
import type { Concept } from "../bundle/concept.js";
import { parseId } from "../bundle/ids.js";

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
  writes?: { destructiveHint: boolean; idempotentHint: boolean };
}

const LABELLED = /^(Usage: |Concept "|Error: )/;

export const CONCEPT_ID: JsonSchema = {
  type: "string",
  description: "The concept's path from the bundle's root, without .md, as in tables/orders.",
};

/** A tool that answers in Markdown. Its failures begin `Error:` unless they carry another label that clients know. */
export function okfTool<Args extends object = object>(
  definition: OkfDefinition,
  run: (args: Args, store: BundleStore, context: CallContext) => Promise<string>,
): OkfTool {
  const { name, title, description, required = {}, optional = {}, searches, writes } = definition;
  const nullable = Object.entries(optional).map(([key, schema]) => [key, { ...schema, type: [schema.type, "null"] }]);
  const inputSchema = objectOf(required, Object.fromEntries(nullable));
  const annotations = { readOnlyHint: !writes, ...writes, openWorldHint: false };
  return (store) =>
    defineTool<Args>({ name, title, description, inputSchema, annotations }, async (args, context) => {
      try {
        for (const [key, value] of Object.entries(args)) {
          if (typeof value === "string" && value.includes("\0")) throw new Refusal(`${key} holds a NUL character.`);
        }
        const text = await run(args, store, context);
        if (!searches && !text.includes("\ufffd")) return text;
        // Name the asked concept's file alone if it is not valid UTF-8, and otherwise every such file.
        const unreadable = unreadableFiles(await store.read());
        const own = unreadable.filter((path) => "conceptId" in args && path === `${args.conceptId}.md`);
        return [text, ...unreadableNotes(own.length ? own : unreadable)].join("\n\n");
      } catch (cause) {
        if (LABELLED.test(messageOf(cause))) throw cause;
        throw new (isRefusal(cause) ? Refusal : Error)(`Error: ${messageOf(cause)}`, { cause });
      }
    });
}

export function findConcept(bundle: Bundle, conceptId: string): Concept {
  const id = parseId(conceptId) ?? "";
  const concept = bundle.concepts.get(id);
  if (concept) return concept;
  const fault = bundle.faults.get(`${id}.md`);
  const withoutSuffix = bundle.concepts.get(id.replace(/\.md$/, ""));
  const suggestion = withoutSuffix ? ` Did you mean "${withoutSuffix.id}"?` : "";
  const hint = fault ? ` Its file was left out: ${fault}` : suggestion;
  throw new Error(`Concept ${JSON.stringify(conceptId)} not found.${hint} Use okf_browse to list the concepts.`);
}

/** Joins the blocks that are present, with a blank line between. */
export function paragraphs(...blocks: (string | false | undefined)[]): string {
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

export function bullets(items: string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}
