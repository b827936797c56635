import type { FindingModel } from "../model.js";

export function searchText({ name, description, synonyms, tags, attributes }: FindingModel): string {
  return [name, description, ...synonyms, ...tags, ...attributes.map((attribute) => attribute.name)].join("\n");
}

export function embeddedText({ name, description, synonyms }: FindingModel): string {
  return [name, description, ...(synonyms.length > 0 ? [`Synonyms: ${synonyms.join(", ")}`] : [])].join("\n");
}
