import { distinctFindings } from "../score/findings.js";
import type { Summary } from "../score/summary.js";
import { escapeMarkdown } from "../text/escape.js";
import { counted } from "../text/format.js";
import { markdownTable } from "../text/tables.js";
import { changesAsMarkdown, opensWithChanges } from "./changes.js";
import { faultAsMarkdown, findingsTitle } from "./findings.js";
import {
  armRows,
  behaviourRows,
  CONDUCT_LEAD,
  comparisonRows,
  conductRows,
  foundRows,
  hasBody,
  parameterRows,
  type Rows,
  rankRows,
} from "./rows.js";
import {
  agreementSentences,
  controlSentences,
  methodNotes,
  noFindings,
  severalIn,
  sizeSentence,
  verdicts,
} from "./sentences.js";

const MAX_ROWS = 100;
const MAX_FINDINGS = 10;

function table(title: string, content: Rows, lead = ""): string[] {
  if (!hasBody(content)) return [];
  const cut = content.rows.length - 1 - MAX_ROWS;
  const rest = cut > 0 ? `${counted(cut, "more row")} in summary.json.\n` : "";
  return [`## ${title}\n`, lead, markdownTable(content.rows.slice(0, MAX_ROWS + 1), content), rest];
}

function list(title: string, items: string[]): string[] {
  return items.length ? [`## ${title}\n`, items.map((item) => `- ${escapeMarkdown(item)}\n`).join("")] : [];
}

function fixes(summary: Summary): string[] {
  const all = distinctFindings(summary.findings);
  const none = [noFindings(summary) ?? []].flat().map((sentence) => `${escapeMarkdown(sentence)}\n`);
  if (all.length === 0) return none;
  const shown = all.slice(0, MAX_FINDINGS).map((fault, index) => faultAsMarkdown(fault, index, severalIn(summary)));
  return [...none, `## ${findingsTitle(shown.length, all.length)}\n`, ...shown];
}

/** `report.md`, which also suits a pull request's comment or a CI job's summary. */
export function renderMarkdown(summary: Summary): string {
  const headlines = verdicts(summary).map(
    ({ claim, figure, details }) =>
      `${[`**${escapeMarkdown(claim)}**`, ...[figure, ...details].map(escapeMarkdown)].join(" ")}\n`,
  );
  const changes = escapeMarkdown(`In points, against "${summary.baseline}". Gained and lost count cases.`);
  const warnings = summary.warnings.map(({ message }) => message);
  const [verdict, moves] = [[...headlines, ...list("Warnings", warnings)], changesAsMarkdown(summary)];
  const blocks = [
    `# ${escapeMarkdown(summary.suite)}\n`,
    ...(opensWithChanges(summary) ? [...moves, "## Verdict\n", ...verdict] : [...verdict, ...moves]),
    ...fixes(summary),
    ...list("About the judges", [...controlSentences(summary), ...agreementSentences(summary)]),
    ...table("Found, then chosen", foundRows(summary)),
    ...table("Scores", armRows(summary)),
    ...table("Each case", rankRows(summary)),
    ...table("Conduct", conductRows(summary), `${CONDUCT_LEAD}\n`),
    ...table("Differences", comparisonRows(summary), `${changes}\n`),
    ...table("Calls", behaviourRows(summary)),
    ...table("Arguments", parameterRows(summary, 3)),
    ...list("Method", [`${sizeSentence(summary)}.`, ...methodNotes(summary)]),
  ];
  return blocks.filter(Boolean).join("\n");
}
