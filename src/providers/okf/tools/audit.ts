import { Refusal } from "../../../provider.js";
import { type Concept, isStale, STATUSES, TRUST_TIERS } from "../bundle/concept.js";
import { dayOf } from "../bundle/timestamps.js";
import { type OkfTool, okfTool } from "./define.js";
import { paragraphs } from "./format.js";

const MAX_ROWS = 20;
const USAGE =
  `Usage: okf_audit takes stale (true or false), trust (any of ${TRUST_TIERS.join(", ")}, separated by commas), ` +
  `status (one of ${STATUSES.join(", ")}) and type. All are optional.`;

interface AuditArguments {
  stale?: boolean | null;
  trust?: string | null;
  status?: string | null;
  type?: string | null;
}

function totals(concepts: Concept[]): string {
  const tally = (key: "trust" | "status", names: readonly string[]): string =>
    names.map((name) => `${concepts.filter((concept) => concept[key] === name).length} ${name}`).join(", ");
  return [
    `as of: ${dayOf(Date.now())}`,
    `concepts: ${concepts.length}`,
    `trust: ${tally("trust", TRUST_TIERS)}`,
    `status: ${tally("status", STATUSES)}`,
    `stale: ${concepts.filter(isStale).length} of ${concepts.length} past stale_after`,
  ].join("\n");
}

function formatRow(concept: Concept): string {
  const { id, staleAfter, trust, status } = concept;
  const state = isStale(concept) ? "stale" : "fresh";
  const freshness = staleAfter === undefined ? "no-stale-after" : `${state} ${dayOf(staleAfter)}`;
  return `  ${[id, freshness, trust, status].join("  ")}`;
}

function formatRows(heading: string, selected: Concept[]): string {
  if (selected.length === 0) return `${heading}: none`;
  const rest = selected.length > MAX_ROWS ? [`  … and ${selected.length - MAX_ROWS} more. Narrow the filters.`] : [];
  return [`${heading} (${selected.length}):`, ...selected.slice(0, MAX_ROWS).map(formatRow), ...rest].join("\n");
}

export const audit: OkfTool = okfTool<AuditArguments>(
  {
    name: "okf_audit",
    title: "Audit freshness and trust",
    description:
      "Count the bundle's concepts by trust, status and staleness, and list those that match the filters. " +
      "With no filter, lists the stale ones.",
    optional: {
      stale: { type: "boolean", description: "True keeps only stale concepts. False does not filter by staleness." },
      trust: { type: "string", description: `Any of ${TRUST_TIERS.join(", ")}, separated by commas.` },
      status: { type: "string", description: `One of ${STATUSES.join(", ")}.` },
      type: { type: "string", description: "A concept type, spelled exactly, as in Metric." },
    },
  },
  async (args, store) => {
    const [trust, status, type] = [args.trust, args.status, args.type].map((value) => value?.trim() || undefined);
    const tiers = trust?.split(",").map((tier) => tier.trim());
    if (tiers?.some((tier) => !TRUST_TIERS.some((known) => known === tier))) throw new Refusal(USAGE);
    if (status && !STATUSES.some((known) => known === status)) throw new Refusal(USAGE);

    const filtered = Boolean(trust || status || type);
    const stale = args.stale ?? !filtered;
    const concepts = [...(await store.read()).concepts.values()];
    const selected = concepts.filter(
      (concept) =>
        (!stale || isStale(concept)) &&
        (!tiers || tiers.includes(concept.trust)) &&
        (!status || concept.status === status) &&
        (!type || concept.type === type),
    );
    return paragraphs(totals(concepts), formatRows(stale && !filtered ? "needs attention" : "selected", selected));
  },
);
