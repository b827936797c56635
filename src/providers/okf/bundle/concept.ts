import { mappingsOf, type OkfDocument, textOf, textsOf } from "./document.js";
import { linkedId } from "./ids.js";
import { linkTargets } from "./markdown.js";
import { parseTimestamp } from "./timestamps.js";

export const STATUSES = ["draft", "stable", "deprecated"] as const;
export const TRUST_TIERS = ["human-reviewed", "machine-confirmed", "unverified"] as const;

export type Status = (typeof STATUSES)[number];
export type TrustTier = (typeof TRUST_TIERS)[number];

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
  status: Status;
  trust: TrustTier;
  staleAfter?: number;
  /** In order, duplicates included. */
  links: Link[];
}

function trustOf(verified: unknown): TrustTier {
  const verifiers = mappingsOf(verified);
  if (verifiers.length === 0) return "unverified";
  return verifiers.some(({ by }) => textOf(by)?.startsWith("human:")) ? "human-reviewed" : "machine-confirmed";
}

/** These fields are printed inside headings and bullets, where a line break would forge another entry. */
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
