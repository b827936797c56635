// The pages that show the source's own types and doc comments.

import { join } from "node:path";
import { PACKAGE_ROOT } from "../../src/files/locations.js";
import { TRIAL_COLUMNS } from "../../src/report/trials-csv.js";
import {
  bindingsIn,
  commentText,
  type Declaration,
  declarationOf,
  declarationsUsedBy,
  sourceOf,
} from "./declarations.js";
import { code, codes, fenced, page, table } from "./markdown.js";

const inSource = (file: string): string => join(PACKAGE_ROOT, "src", file);

/** Each format's heading, and the file and name of its type. */
const FORMATS: [string, string, string][] = [
  ["summary.json", "score/summary.ts", "Summary"],
  ["trials.csv", "bench/results.ts", "Trial"],
  ["A line of episodes.jsonl", "bench/results.ts", "Episode"],
  ["explain.json", "improve/explain.ts", "Explanation"],
  ["tune.json", "improve/tune.ts", "Tuning"],
  ["trim.json", "improve/trim.ts", "Trimming"],
  ["apply --json", "improve/apply.ts", "Applying"],
  ["answers/*.jsonl, first line", "judges/sheets/answers.ts", "AnswersHead"],
  ["answers/*.jsonl, other lines", "judges/sheets/answers.ts", "AnswersLine"],
  ["--json while waiting", "judges/sheets/waiting.ts", "Waiting"],
  ["cases --json", "improve/draft-cases.ts", "Drafting"],
  ["cases --from --json", "improve/observed-cases.ts", "Observing"],
  ["audit --json", "audit/audit.ts", "Audit"],
  ["An entry of its `changes`", "audit/changes.ts", "Change"],
  ["An entry of `models` in --dry-run --json", "bench/forecast.ts", "JudgeForecast"],
  ["Snapshots", "surface/snapshot.ts", "Snapshot"],
  ["diff --format json", "review/diff/change.ts", "SurfaceDiff"],
  ["Its `effect`, with --summary", "review/diff/effect.ts", "MeasuredEffect"],
  ["lint --format json", "review/lint/finding.ts", "LintReport"],
  ["An entry of `servers` in smoke --json", "cli/smoke.ts", "Smoked"],
  ["A line of the spool", "spool/record.ts", "SpoolRecord"],
  ["spool --json", "spool/traffic/summary.ts", "TrafficSummary"],
];

export async function formatReference(): Promise<string> {
  const shown = new Set<string>();
  const withParts = (declaration: Declaration): string[] => {
    const id = `${declaration.file}#${declaration.name}`;
    if (shown.has(id)) return [];
    shown.add(id);
    return [sourceOf(declaration), ...declarationsUsedBy(declaration).flatMap(withParts)];
  };
  const { required, all } = TRIAL_COLUMNS;
  const optional = all.filter((column) => !required.includes(column));
  const columns = `The columns ${codes(required)} are required, and ${codes(optional)} are optional.`;
  // Each format's own type stands under its own heading, even if an earlier format uses it.
  const roots = FORMATS.map(([title, file, name]) => ({ title, root: declarationOf(inSource(file), name) }));
  for (const { root } of roots) shown.add(`${root.file}#${root.name}`);
  const parts = roots.flatMap(({ title, root }) => [
    `## ${title}`,
    ...(root.name === "Trial" ? [columns] : []),
    fenced("ts", [sourceOf(root), ...declarationsUsedBy(root).flatMap(withParts)].join("\n\n")),
  ]);
  return page("Formats", "the types that write them. A shared type is shown where it is first used", parts);
}

export async function apiReference(): Promise<string> {
  const shown = new Set<string>();
  const parts = Object.entries({ tooltrial: "index.ts", "tooltrial/provider": "provider.ts" }).flatMap(
    ([entry, file]) => {
      const exported = bindingsIn(inSource(file), "export").map(({ name }) => declarationOf(inSource(file), name));
      const values = exported.filter(({ isType }) => !isType).sort((a, b) => a.name.localeCompare(b.name, "en"));
      const types = exported.filter(({ isType, name }) => isType && !shown.has(name));
      for (const { name } of types) shown.add(name);
      const rows = values.map(({ name, comment }) => [code(name), commentText(comment).replaceAll("|", "\\|")]);
      return [`## ${entry}`, table(["Export", "Comment"], rows), fenced("ts", types.map(sourceOf).join("\n\n"))];
    },
  );
  return page("Exports", "the source's declarations and doc comments. The package's types have the signatures", parts);
}
