import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Run } from "../bench/results.js";
import { isBare } from "../bench/results.js";
import { writeAtomic } from "../files/atomic.js";
import type { Summary } from "../score/summary.js";
import { renderHtml } from "./html/render.js";
import { renderMarkdown } from "./markdown.js";
import { formatTrials } from "./trials-csv.js";

export const RUN_FILES = { record: "run.json", trials: "trials.csv", episodes: "episodes.jsonl" } as const;

export function formatJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

/** `reports/<suite>/<UTC time>`, with names that every file system takes. */
export function defaultRunFolder(suite: string, startedAt: string): string {
  const name = suite.replace(/[^\p{L}\p{N}_.-]+/gu, "-").replace(/^[.-]+|[.-]+$/g, "");
  return join("reports", name.slice(0, 60) || "suite", startedAt.replaceAll(":", "-"));
}

/** What can be made again from the stored trials: `summary.json`, `report.md` and `report.html`. */
export async function writeReports(folder: string, run: Run, summary: Summary): Promise<void> {
  await writeAtomic(join(folder, "summary.json"), formatJson(summary));
  await writeAtomic(join(folder, "report.md"), renderMarkdown(summary));
  await writeAtomic(join(folder, "report.html"), renderHtml(run, summary));
}

/** Writes a run's folder. The trials go first: they are what took time. */
export async function writeRun(folder: string, run: Run, summary: Summary): Promise<void> {
  const [record, episodes] = [join(folder, RUN_FILES.record), join(folder, RUN_FILES.episodes)];
  // What an earlier run left here must not be read as this one's.
  await Promise.all([record, episodes].map((file) => rm(file, { force: true })));
  await writeAtomic(join(folder, RUN_FILES.trials), formatTrials(run.trials));
  if (run.episodes.length)
    await writeAtomic(episodes, run.episodes.map((each) => `${JSON.stringify(each)}\n`).join(""));
  if (!isBare(run.record)) await writeAtomic(record, formatJson(run.record));
  await writeReports(folder, run, summary);
}
