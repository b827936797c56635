// The tools that report on the whole bundle.

import { compareText } from "../../../base/values.js";
import { Refusal } from "../../../provider.js";
import { filesNamed } from "../bundle/bundle.js";
import { type Concept, isStale, oneLine, STATUSES, TRUST_TIERS } from "../bundle/concept.js";
import { formatEntry, parseLog } from "../bundle/log.js";
import { dayOf, isDay } from "../bundle/timestamps.js";
import { checkBundle, OKF_VERSION, type Severity, type Violation } from "../validation.js";
import { bullets, type OkfTool, okfTool, paragraphs } from "./define.js";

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

/** Hosts cut a long result at its end, where the verdict is. The cap is by severity, so warnings never hide an error. */
const MAX_OF_A_SEVERITY = 200;

function formatViolations(violations: Violation[]): string {
  const seen = { error: 0, warning: 0, info: 0 };
  const shown = violations.filter(({ severity }) => seen[severity]++ < MAX_OF_A_SEVERITY);
  const lines = shown.map(({ severity, path, message }) => `[${severity}] ${oneLine(path)}: ${oneLine(message)}`);
  const rest = violations.length - shown.length;
  return [...lines, ...(rest > 0 ? [`… and ${rest} more. Mend these and validate again.`] : [])].join("\n");
}

export const validateBundle: OkfTool = okfTool(
  {
    name: "okf_validate_bundle",
    title: "Validate the bundle",
    description:
      "Check the whole bundle against the Open Knowledge Format v0.2. Returns each error and warning with its " +
      "file, and whether the bundle conforms.",
  },
  async (_args, store) => {
    const bundle = await store.read();
    const violations = await checkBundle(bundle);
    const count = (wanted: Severity): number => violations.filter(({ severity }) => severity === wanted).length;
    const counts = `${count("error")} error(s), ${count("warning")} warning(s), ${count("info")} info.`;
    const verdict = `${count("error") === 0 ? "✓" : "✗ not"} conformant with OKF v${OKF_VERSION}`;
    return paragraphs(formatViolations(violations), `${bundle.concepts.size} concept(s); ${counts}\n${verdict}`);
  },
);

function daysSince(log: string, since: string): string[] {
  return parseLog(log)
    .filter(({ heading, entries }) => isDay(heading) && heading >= since && entries.length > 0)
    .sort((a, b) => compareText(b.heading, a.heading))
    .map(({ heading, entries }) => `### ${heading}\n${bullets(entries.map(formatEntry))}`);
}

export const changesSince: OkfTool = okfTool<{ sinceDate: string }>(
  {
    name: "okf_changes_since",
    title: "List changes",
    description: "List the entries in the bundle's change logs on or after a date, newest first.",
    required: { sinceDate: { type: "string", description: "The first day to include, as YYYY-MM-DD." } },
  },
  async ({ sinceDate }, store) => {
    const since = sinceDate.trim();
    if (!isDay(since)) throw new Refusal("Usage: okf_changes_since takes sinceDate as YYYY-MM-DD, as in 2026-01-31.");
    const logs = filesNamed(await store.read(), "log.md");
    const skipped = logs.flatMap(([path, { fault }]) => (fault ? `> Skipped ${path}: ${fault}` : []));
    const changes = logs.flatMap(([path, { text = "" }]) => {
      const days = daysSince(text, since);
      return days.length > 0 ? `## ${path}\n\n${days.join("\n\n")}` : [];
    });
    const heading = changes.length > 0 ? `# Changes since ${since}` : `No changes since ${since}.`;
    return paragraphs(heading, ...skipped, ...changes);
  },
);
