import { COMPUTATION_TYPE, formatContract } from "../bundle/computation.js";
import { type Concept, isStale } from "../bundle/concept.js";
import { formatFrontmatter } from "../bundle/document.js";
import { CONCEPT_ID, findConcept, type OkfTool, okfTool } from "./define.js";
import { linkSections, paragraphs } from "./format.js";

function signals(concept: Concept): string | undefined {
  const { status, trust } = concept;
  const stale = isStale(concept);
  if (status === "stable" && trust === "unverified" && !stale) return undefined;
  return `> status: ${status} | trust: ${trust} | stale: ${stale ? "yes" : "no"}`;
}

export const readConcept: OkfTool = okfTool<{ conceptId: string }>(
  {
    name: "okf_read_concept",
    title: "Read a concept",
    description:
      "Read one concept of the knowledge bundle by its id. Returns its status and trust, YAML frontmatter, " +
      "Markdown body, outgoing links and backlinks.",
    required: { conceptId: CONCEPT_ID },
  },
  async ({ conceptId }, store) => {
    const bundle = await store.read();
    const concept = findConcept(bundle, conceptId);
    const isComputation = concept.type === COMPUTATION_TYPE;
    return paragraphs(
      `# ${concept.title ?? concept.id}`,
      signals(concept),
      formatFrontmatter(concept.yaml ?? ""),
      concept.body.replace(/\n$/, ""),
      ...linkSections(bundle, concept),
      isComputation && formatContract(concept),
      isComputation && `Call okf_get_computation with "${concept.id}" for the code.`,
    );
  },
);
