import { compareText } from "../../../base/values.js";
import { Refusal } from "../../../provider.js";
import { formatEntry, parseLog } from "../bundle/log.js";
import { isDay } from "../bundle/timestamps.js";
import { type OkfTool, okfTool } from "./define.js";
import { bullets, paragraphs } from "./format.js";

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
    const logs = [...(await store.read()).logs];
    const skipped = logs.flatMap(([path, { fault }]) => (fault ? `> Skipped ${path}: ${fault}` : []));
    const changes = logs.flatMap(([path, { text = "" }]) => {
      const days = daysSince(text, since);
      return days.length > 0 ? `## ${path}\n\n${days.join("\n\n")}` : [];
    });
    const heading = changes.length > 0 ? `# Changes since ${since}` : `No changes since ${since}.`;
    return paragraphs(heading, ...skipped, ...changes);
  },
);
