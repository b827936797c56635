import { compareText } from "../../../base/values.js";
import { Refusal } from "../../../provider.js";
import { type Concept, isStale } from "../bundle/concept.js";
import { type OkfTool, okfTool, paragraphs } from "./define.js";

const MAX_HITS = 20;
const MAX_TERMS = 200;

interface Hit {
  concept: Concept;
  score: number;
}

function scoreOf({ title = "", description = "", tags, body }: Concept, terms: string[]): number {
  const fields: [string, number][] = [
    [title, 3],
    [[description, ...tags].join("\n"), 2],
    [body, 1],
  ];
  return fields.reduce((score, [text, weight]) => {
    const lower = text.toLowerCase();
    return score + weight * terms.filter((term) => lower.includes(term)).length;
  }, 0);
}

/** Each top-level folder gives its next-best hit in turn, so that a large one cannot fill the list. */
function takeInTurns(ranked: Hit[]): Hit[] {
  const families = new Map<string, { best: number; count: number }>();
  const placed = ranked.map((hit) => {
    const [name = ""] = hit.concept.id.split("/", 1);
    const family = families.get(name) ?? { best: hit.score, count: 0 };
    families.set(name, family);
    return { hit, name, best: family.best, round: family.count++ };
  });
  placed.sort((a, b) => a.round - b.round || b.best - a.best || compareText(a.name, b.name));
  return placed.slice(0, MAX_HITS).map(({ hit }) => hit);
}

function formatHit({ concept, score }: Hit, terms: string[]): string {
  const flags = (concept.status === "deprecated" ? " [deprecated]" : "") + (isStale(concept) ? " [stale]" : "");
  const excerpt = concept.body.split("\n").find((line) => terms.some((term) => line.toLowerCase().includes(term)));
  return `* ${concept.id} — ${concept.title ?? concept.id} (${score})${flags}${excerpt ? `\n  ${excerpt.trim()}` : ""}`;
}

export const search: OkfTool = okfTool<{ query: string; tag?: string | null }>(
  {
    name: "okf_search",
    searches: true,
    title: "Search concepts",
    description:
      "Search the knowledge bundle's concepts by keyword, in titles, tags, descriptions and bodies. " +
      "Returns up to 20 concept ids, each with a matching line.",
    required: { query: { type: "string", description: "Keywords. A concept matches if it holds any of them." } },
    optional: { tag: { type: "string", description: "Only concepts with this tag." } },
  },
  async (args, store) => {
    const terms = args.query.toLowerCase().split(/\s+/).filter(Boolean);
    if (terms.length === 0 || terms.length > MAX_TERMS) {
      throw new Refusal(`Usage: okf_search takes a query of 1 to ${MAX_TERMS} words, and an optional tag.`);
    }
    const tag = args.tag?.trim();
    const hits = [...(await store.read()).concepts.values()]
      .filter(({ tags }) => !tag || tags.some((each) => each.toLowerCase() === tag.toLowerCase()))
      .map((concept) => ({ concept, score: scoreOf(concept, terms) }))
      .filter(({ score }) => score > 0)
      .sort((a, b) => b.score - a.score);

    const asked = `"${args.query}"${tag ? ` (tag: ${tag})` : ""}`;
    if (hits.length === 0) return `No results for ${asked}.`;
    const shown = takeInTurns(hits);
    return paragraphs(
      `# Search: ${asked}`,
      `Showing ${shown.length} of ${hits.length} result(s).`,
      shown.map((hit) => formatHit(hit, terms)).join("\n"),
    );
  },
);
