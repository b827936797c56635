import { type Bundle, backlinks } from "../bundle/bundle.js";
import type { Concept } from "../bundle/concept.js";

/** Joins the blocks that are present, with a blank line between. */
export function paragraphs(...blocks: (string | false | undefined)[]): string {
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

export function bullets(items: string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}

export function section(heading: string, items: string[]): string {
  return `## ${heading}\n${bullets(items) || "(none)"}`;
}

export function linkSections(bundle: Bundle, concept: Concept): string[] {
  const outgoing = concept.links.map(({ id }) => (bundle.concepts.has(id) ? id : `${id} (broken)`));
  return [section("Outgoing links", outgoing), section("Backlinks", backlinks(bundle, concept.id))];
}
