import { type Bundle, brokenLinks } from "../bundle/bundle.js";
import type { Concept } from "../bundle/concept.js";
import { CONCEPT_ID, findConcept, type OkfTool, okfTool } from "./define.js";
import { bullets, linkSections, paragraphs, section } from "./format.js";

function listBroken(bundle: Bundle, concept: Concept): string[] {
  return brokenLinks(bundle, concept).map(({ target }) => `${concept.id} -> ${target}`);
}

function wholeGraph(bundle: Bundle): string {
  const concepts = [...bundle.concepts.values()];
  const links = concepts.reduce((sum, concept) => sum + concept.links.length, 0);
  const broken = concepts.flatMap((concept) => listBroken(bundle, concept));
  return paragraphs(
    "# Bundle graph",
    bullets([`${concepts.length} concepts`, `${links} links`, `${broken.length} broken links`]),
    broken.length > 0 && section("Broken links", broken),
  );
}

export const graph: OkfTool = okfTool<{ conceptId?: string | null }>(
  {
    name: "okf_graph",
    title: "Show links",
    description:
      "Show the links between concepts. With an id, returns that concept's outgoing links, backlinks and broken " +
      "links. Without one, returns the bundle's link counts and every broken link.",
    optional: { conceptId: CONCEPT_ID },
  },
  async ({ conceptId }, store) => {
    const bundle = await store.read();
    if (!conceptId?.trim()) return wholeGraph(bundle);
    const concept = findConcept(bundle, conceptId);
    const broken = section("Broken links", listBroken(bundle, concept));
    return paragraphs(`# Graph: ${concept.id}`, ...linkSections(bundle, concept), broken);
  },
);
