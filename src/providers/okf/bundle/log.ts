import { isFence } from "./document.js";
import { isDay } from "./timestamps.js";

interface LogEntry {
  kind?: string;
  text: string;
}

interface LogDay {
  /** A date, in a log that conforms. */
  heading: string;
  /** The heading's index among the lines. */
  line: number;
  entries: LogEntry[];
}

function parseEntry(bullet: string): LogEntry {
  const [, kind, text = ""] = /^\*\*(.+?):?\*\*:?(.*)$/s.exec(bullet) ?? [];
  return kind ? { kind: kind.trim(), text: text.trim() } : { text: bullet };
}

/** Every `##` section of a log, in file order. */
function parseLines(lines: string[]): LogDay[] {
  const trimmed = lines.map((line) => line.trim());
  const frontmatterEnd = isFence(trimmed[0] ?? "")
    ? lines.findIndex((line, at) => at > 0 && isFence(line.trimEnd()))
    : -1;
  const days: LogDay[] = [];
  for (const [line, text] of trimmed.entries()) {
    if (line <= frontmatterEnd) continue;
    if (/^##\s/.test(text)) days.push({ heading: text.slice(3).trim(), line, entries: [] });
    else if (/^[*-]\s/.test(text)) days.at(-1)?.entries.push(parseEntry(text.slice(2).trim()));
  }
  return days;
}

export function parseLog(text: string): LogDay[] {
  return parseLines(text.split("\n"));
}

export function formatEntry({ kind, text }: LogEntry): string {
  return kind ? `**${kind}**: ${text}` : text;
}

/** The log with one more entry under `day`. It only inserts, so every other character stays as it was. */
export function insertEntry(log: string, day: string, entry: LogEntry): string {
  const mark = log.startsWith("\ufeff") ? "\ufeff" : "";
  const newline = /\r\n|\n|\r/.exec(log)?.[0] ?? "\n";
  const lines = log.slice(mark.length).match(/[^\r\n]*(?:\r\n|\n|\r)|[^\r\n]+/g) ?? [];
  const isBlank = (at: number): boolean => !lines[at]?.trim();
  const insert = (at: number, added: string[]): string => {
    const unended = at > 0 && !/[\r\n]$/.test(lines[at - 1] ?? "");
    const text = (unended ? newline : "") + added.map((line) => line + newline).join("");
    return mark + lines.toSpliced(at, 0, text).join("");
  };

  const days = parseLines(lines);
  const bullet = `* ${formatEntry(entry)}`;
  const today = days.findIndex(({ heading }) => heading === day);
  if (today >= 0) {
    let end = days[today + 1]?.line ?? lines.length;
    while (isBlank(end - 1)) end--;
    return insert(end, /^([*-] |\s)/.test(lines[end - 1] ?? "") ? [bullet] : ["", bullet]);
  }
  const at = days.find(({ heading }) => isDay(heading))?.line ?? lines.length;
  return insert(at, [...(isBlank(at - 1) ? [] : [""]), `## ${day}`, "", bullet, ...(at < lines.length ? [""] : [])]);
}
