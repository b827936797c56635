import { holdsCredentials } from "../../../files/credentials.js";
import { fenceFor } from "../../../text/escape.js";
import { unreadableNotes } from "../../../text/unreadable.js";
import { COMPUTATION_TYPE, formatContract, inlineCode } from "../bundle/computation.js";
import { type Concept, oneLine } from "../bundle/concept.js";
import { readFileText, resolveReference } from "../bundle/files.js";
import type { Code } from "../bundle/markdown.js";
import { CONCEPT_ID, findConcept, type OkfTool, okfTool } from "./define.js";
import { paragraphs } from "./format.js";

const UNRESOLVED = {
  url: "is a URL, which is never fetched.",
  missing: "is missing.",
  unsafe: "is unsafe: it leaves the bundle, passes through a link, or is a Windows path.",
};

function fenced({ language, text }: Code): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language.replaceAll("`", "")}\n${text.replace(/\n$/, "")}\n${fence}`;
}

async function formatSource(root: string, { id, data, body }: Concept): Promise<string> {
  const path = oneLine(data.computation);
  if (!path) {
    const code = inlineCode(body);
    return code ? fenced(code) : "(none)";
  }
  const reference = await resolveReference(root, id, path);
  if (reference.status !== "resolved") return `Error: the computation "${path}" ${UNRESOLVED[reference.status]}`;
  if (holdsCredentials(reference.file))
    return `Error: ${path}: this kind of file holds credentials, so it is not served.`;
  const { text, lossy, fault } = readFileText(reference.file);
  if (text === undefined) return `Error: ${path}: ${fault}`;
  return paragraphs(`File: ${path}\n${fenced({ language: "", text })}`, ...unreadableNotes(lossy ? [path] : []));
}

export const getComputation: OkfTool = okfTool<{ conceptId: string }>(
  {
    name: "okf_get_computation",
    title: "Get a computation",
    description:
      "Get the contract and source code of an Attested Computation concept: its runtime, parameters, executor " +
      "and attester. Runs nothing.",
    required: { conceptId: CONCEPT_ID },
  },
  async ({ conceptId }, store) => {
    const concept = findConcept(await store.read(), conceptId);
    if (concept.type !== COMPUTATION_TYPE) {
      const actual = concept.type ? `has the type "${concept.type}"` : "has no type";
      throw new Error(`Concept "${concept.id}" ${actual}, so it is not an ${COMPUTATION_TYPE}. Use okf_read_concept.`);
    }
    const source = `## Source\n${await formatSource(store.root, concept)}`;
    return paragraphs(`# Computation: ${concept.id}`, formatContract(concept), source);
  },
);
