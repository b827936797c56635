import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, posix, resolve, sep } from "node:path";
import type { JsonObject } from "../base/values.js";
import { isBare, type Run } from "../bench/results.js";
import { isInside } from "../files/confine.js";
import { replaceFiles } from "../files/folder.js";
import { parseObject } from "../files/json.js";
import { showText } from "../files/text.js";
import type { Summary } from "../score/summary.js";
import { toJson } from "../text/escape.js";
import { renderHtml } from "./html/render.js";
import { renderMarkdown } from "./markdown.js";
import { formatTrials } from "./trials-csv.js";

export const RUN_FILES = { record: "run.json", trials: "trials.csv", episodes: "episodes.jsonl" } as const;
/** The names in a folder that belong to whichever run is written there. */
export const OWN_FILES: readonly string[] = [...Object.values(RUN_FILES), "summary.json", "report.md", "report.html"];
const SPOOL = "spool";

export function formatJson(value: unknown): string {
  return `${toJson(value, 2)}\n`;
}

/** `reports/<suite>/<UTC time>`, with names that every file system takes. */
export function defaultRunFolder(suite: string, startedAt: string): string {
  const name = suite.replace(/[^\p{L}\p{N}_.-]+/gu, "-").replace(/^[.-]+|[.-]+$/g, "");
  return join("reports", name.slice(0, 60) || "suite", startedAt.replaceAll(":", "-"));
}

function reportsOf(run: Run, summary: Summary): [string, string][] {
  return [
    ["summary.json", formatJson(summary)],
    ["report.md", renderMarkdown(summary)],
    ["report.html", renderHtml(run, summary)],
  ];
}

/** What can be made again from the stored trials: `summary.json`, `report.md` and `report.html`. */
export async function writeReports(folder: string, run: Run, summary: Summary): Promise<void> {
  await replaceFiles(folder, new Map(reportsOf(run, summary)), () => {
    const { startedAt = run.record.startedAt } = earlierRecord(folder);
    if (startedAt !== run.record.startedAt) throw new Error("another run was written there meanwhile");
    return [];
  });
}

function earlierRecord(folder: string): JsonObject {
  const file = join(folder, RUN_FILES.record);
  return (existsSync(file) && parseObject(showText(readFileSync(file)).text)) || {};
}

/** The spool may hold a server's own calls too, so only the files that the earlier run listed are its own. */
function earlierSpool(folder: string): string[] {
  const spool = resolve(folder, SPOOL);
  const listed = [earlierRecord(folder).spoolFiles ?? []].flat().map(String);
  return listed.filter((name) => isInside(spool, resolve(folder, name)));
}

function filesIn(spool: string | undefined): [string, Buffer][] {
  if (!spool || !existsSync(spool)) return [];
  return readdirSync(spool, { recursive: true, encoding: "utf8" })
    .filter((name) => statSync(join(spool, name)).isFile())
    .map((name) => [posix.join(SPOOL, ...name.split(sep)), readFileSync(join(spool, name))]);
}

/** Writes a run's folder in place of an earlier run's, whole or not at all. `spool` holds the calls that it recorded. */
export async function writeRun(folder: string, run: Run, summary: Summary, spool?: string): Promise<void> {
  const { record, trials, episodes } = run;
  const calls = filesIn(spool);
  const files = new Map<string, string | Buffer>([
    [RUN_FILES.trials, formatTrials(trials, record.cases)],
    ...calls,
    ...reportsOf(run, summary),
  ]);
  if (episodes.length) files.set(RUN_FILES.episodes, episodes.map((each) => `${toJson(each)}\n`).join(""));
  const spoolFiles = calls.length ? calls.map(([name]) => name) : undefined;
  if (!isBare(record)) files.set(RUN_FILES.record, formatJson({ ...record, spoolFiles }));
  await replaceFiles(folder, files, () => [...OWN_FILES, ...earlierSpool(folder)]);
}
