import { formatPlace } from "../../base/errors.js";
import { TOKENIZER } from "../../models/tokens.js";
import { sum } from "../../stats/sample.js";
import { oneLine } from "../../text/escape.js";
import { counted, whole } from "../../text/format.js";
import { terminalTable } from "../../text/tables.js";
import type { LintFinding, LintReport } from "./finding.js";

const COSTLIEST = 15;

function formatFinding({ rule, severity, place, message, fix }: LintFinding): string {
  const where = [place.file && formatPlace({ file: place.file, line: place.line }), place.tool].filter(Boolean);
  return `${oneLine(`${where.join(": ") || "server"}: ${severity}: ${message} [${rule}]`)}\n  ${oneLine(fix)}\n`;
}

/** A row for each of the costliest tools, and a column for each set. */
function formatCosts({ tools: costs, surfaces }: LintReport): string {
  const sets = surfaces.map(({ set }) => set);
  const names = [...new Set(costs.toSorted((a, b) => b.tokens - a.tokens).map(({ tool }) => tool))];
  const row = (label: string, tools: string[]): string[] => {
    const chosen = new Set(tools);
    const totalOf = (set: string): number =>
      sum(costs.filter((cost) => cost.set === set && chosen.has(cost.tool)).map(({ tokens }) => tokens));
    return [label, ...sets.map((set) => whole(totalOf(set)))];
  };
  // One more tool takes no more room than a row that says so.
  const shown = names.length > COSTLIEST + 1 ? COSTLIEST : names.length;
  const rest = names.slice(shown);
  const instructions = surfaces.map(
    ({ set, tokens }) => tokens - sum(costs.map((cost) => (cost.set === set ? cost.tokens : 0))),
  );
  return terminalTable([
    [`tokens (${TOKENIZER})`, ...sets],
    ...names.slice(0, shown).map((name) => row(name, [name])),
    ...(rest.length ? [row(`${whole(rest.length)} more (see --format json)`, rest)] : []),
    ...(instructions.some(Boolean) ? [["the server's instructions", ...instructions.map(whole)]] : []),
    ["whole surface", ...surfaces.map(({ tokens }) => whole(tokens))],
  ]);
}

export function formatLintText(report: LintReport): string {
  const { findings, tools } = report;
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const total = `${counted(errors, "error")}, ${counted(findings.length - errors, "warning")}.\n`;
  return [tools.length ? formatCosts(report) : "", findings.map(formatFinding).join(""), total]
    .filter(Boolean)
    .join("\n");
}
