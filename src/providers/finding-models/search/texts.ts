import type { FindingModel } from "../model.js";

/** The name stands twice, to count for more than a mention elsewhere. */
export function searchText({ name, description, synonyms, tags, attributes }: FindingModel): string {
  return [name, name, description, ...synonyms, ...tags, ...attributes.map((attribute) => attribute.name)].join("\n");
}

export function embeddedText({ name, description, synonyms }: FindingModel): string {
  return [name, description, ...(synonyms.length > 0 ? [`Synonyms: ${synonyms.join(", ")}`] : [])].join("\n");
}
