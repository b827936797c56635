import type { JsonObject } from "../../../provider.js";
import { mappingOf, mappingsOf, type OkfDocument, textOf, textsOf } from "./document.js";
import { linkedId } from "./ids.js";
import { type Code, codeUnder, linkTargets } from "./markdown.js";
import { parseTimestamp } from "./timestamps.js";

export const STATUSES = ["draft", "stable", "deprecated"] as const;
export const TRUST_TIERS = ["human-reviewed", "machine-confirmed", "unverified"] as const;

export interface Link {
  id: string;
  /** As it was written. */
  target: string;
}

export interface Concept extends OkfDocument {
  id: string;
  type?: string;
  title?: string;
  description?: string;
  tags: string[];
  status: (typeof STATUSES)[number];
  trust: (typeof TRUST_TIERS)[number];
  staleAfter?: number;
  /** In order, duplicates included. */
  links: Link[];
}

function trustOf(verified: unknown): Concept["trust"] {
  const verifiers = mappingsOf(verified);
  if (verifiers.length === 0) return "unverified";
  return verifiers.some(({ by }) => textOf(by)?.startsWith("human:")) ? "human-reviewed" : "machine-confirmed";
}

/** A value as text on one line. It is printed in headings and bullets, where a line break would forge another entry. */
export function oneLine(value: unknown): string | undefined {
  return textOf(value)
    ?.split(/[\r\n]+/)
    .map((line) => line.trim())
    .join(" ");
}

export function toConcept(id: string, document: OkfDocument): Concept {
  const { data, body } = document;
  return {
    ...document,
    id,
    type: oneLine(data.type),
    title: oneLine(data.title),
    description: oneLine(data.description),
    tags: textsOf(data.tags),
    status: STATUSES.find((status) => status === textOf(data.status)) ?? "stable",
    trust: trustOf(data.verified),
    staleAfter: parseTimestamp(textOf(data.stale_after))?.time,
    links: linkTargets(body).flatMap((target) => {
      const linked = linkedId(id, target);
      return linked ? { id: linked, target } : [];
    }),
  };
}

export function isStale({ staleAfter }: Concept): boolean {
  return staleAfter !== undefined && Date.now() >= staleAfter;
}

export const COMPUTATION_TYPE = "Attested Computation";

export function parametersOf({ data }: Concept): JsonObject[] {
  return Array.isArray(data.parameters) ? data.parameters.map(mappingOf) : [];
}

export function inlineCode(body: string): Code | undefined {
  return codeUnder(body, "# Computation");
}

function formatParameter({ name, type, required }: JsonObject): string {
  const typed = oneLine(type) ? ` (${oneLine(type)})` : "";
  return `  - ${oneLine(name) ?? "(unnamed)"}${typed}${required === true ? " [required]" : ""}`;
}

export function formatContract(concept: Concept): string {
  const { runtime, computation, executor, attester } = concept.data;
  const parameters = parametersOf(concept).map(formatParameter);
  const receipt = textsOf(mappingOf(executor).receipt).map(oneLine);
  const evidence = receipt.length > 0 ? ` (receipt: ${receipt.join(", ")})` : "";
  return [
    "## Contract",
    `- runtime: ${oneLine(runtime) ?? "(none)"}`,
    parameters.length > 0 ? "- parameters:" : "- parameters: (none)",
    ...parameters,
    `- computation: ${oneLine(computation) ?? "(inline)"}`,
    `- executor: ${oneLine(mappingOf(executor).resource) ?? "(none)"}${evidence}`,
    `- attester: ${oneLine(mappingOf(attester).resource) ?? "(none)"}`,
  ].join("\n");
}
