import { defineTool, Refusal, type Tool } from "../../provider.js";
import { closedObjectOf, filesResult, READ_ONLY, unreadableNotes } from "../common/tools.js";
import { type TextPieces, textPieces } from "./file-text.js";
import { locate } from "./paths.js";
import { binaryRefusal } from "./results.js";

const MAX_LINES = 5000;
const MAX_RESULT_BYTES = 1024 * 1024;
/** Room for the heading and for the notes after the last line, apart from the path in each. */
const NOTE_BYTES = 512;

interface Range {
  first: number;
  count: number;
  maxBytes: number;
}

/** Keeps the text of a range of lines, up to a little over `maxBytes`, and counts all the others. */
async function scan(
  { pieces }: TextPieces,
  { first, count, maxBytes }: Range,
  signal: AbortSignal,
): Promise<{ text: string; total: number }> {
  let text = "";
  let line = 1;
  let lineIsOpen = false;
  for await (const piece of pieces) {
    signal.throwIfAborted();
    for (let start = 0; start < piece.length; ) {
      const end = piece.indexOf("\n", start) + 1 || piece.length;
      if (line >= first && line < first + count && text.length <= maxBytes) text += piece.slice(start, end);
      lineIsOpen = piece[end - 1] !== "\n";
      if (!lineIsOpen) line++;
      start = end;
    }
  }
  return { text, total: lineIsOpen ? line : line - 1 };
}

/** As many whole lines as fit or, when not even one does, the start of the first. */
function linesWithin(text: string, maxBytes: number): { lines: string[]; lineIsCut: boolean } {
  const bytes = Buffer.from(text);
  if (bytes.length <= maxBytes) return { lines: text.replace(/\n$/, "").split("\n"), lineIsCut: false };
  // As a stream, the decoder holds back a character that the limit splits.
  const start = new TextDecoder().decode(bytes.subarray(0, maxBytes), { stream: true });
  const lines = start.split("\n").slice(0, -1);
  return lines.length ? { lines, lineIsCut: false } : { lines: [start], lineIsCut: true };
}

export function readFileTool(root: string): Tool {
  return defineTool<{ path: string; startLine?: number; lineCount?: number }>(
    {
      name: "rt_read_local_file",
      description: "Read the text of one file whose path is known, whole or a range of its lines.",
      inputSchema: closedObjectOf(
        { path: { type: "string", description: "File, from the workspace root" } },
        {
          startLine: { type: "integer", description: "First line, from 1", minimum: 1 },
          lineCount: { type: "integer", description: "Most lines", minimum: 1 },
        },
      ),
      annotations: READ_ONLY,
    },
    async ({ path: given, startLine: first = 1, lineCount = Number.POSITIVE_INFINITY }, { signal }) => {
      const { real, path, stats } = await locate(root, given);
      if (stats.isDirectory()) throw new Refusal(`"${given}" is a folder. Name a file, or list the folder.`);
      const content = textPieces(real);
      if (!content) throw binaryRefusal(given, stats.size);

      const maxBytes = MAX_RESULT_BYTES - NOTE_BYTES - 2 * Buffer.byteLength(path);
      const range = { first, count: Math.min(lineCount, MAX_LINES), maxBytes };
      const { text, total } = await scan(content, range, signal);
      if (total === 0) return filesResult([`${path}: the file is empty (0 lines)`], [path]);
      if (first > total) throw new Refusal(`"${given}" ends at line ${total}. Give a startLine from 1 to ${total}.`);

      const { lines, lineIsCut } = linesWithin(text, maxBytes);
      const last = first + lines.length - 1;
      const notes = lineIsCut ? [`[Cut: line ${last} is longer than 1 MiB, and only its start is shown.]`] : [];
      if (last < total) {
        const reason = lines.length < lineCount && !lineIsCut ? `Cut at ${MAX_LINES} lines or 1 MiB. ` : "";
        notes.push(`[${reason}Continue with startLine ${last + 1}.]`);
      }
      if (content.isLossy()) notes.push(...unreadableNotes([path]));
      return filesResult([`${path}: lines ${first}-${last} of ${total}`, ...lines, ...notes], [path]);
    },
  );
}
