import { join } from "node:path";
import { pace } from "../../base/pace.js";
import { defineTool, Refusal, type Tool } from "../../provider.js";
import type { SearchHit } from "../../retrieval/bm25-index.js";
import { words } from "../../retrieval/words.js";
import { unreadableNotes } from "../../text/unreadable.js";
import { filesResult, READ_ONLY } from "../common/tools.js";
import { HEAD_BYTES, headText } from "./file-text.js";
import { LiveIndex } from "./live-index.js";
import { bestLine } from "./passages.js";
import { cutAdvice, MAX_ROWS } from "./results.js";

const MAX_QUERY_CHARS = 10_000;

function rowOf(root: string, { id, passage }: SearchHit, query: Set<string>): string {
  try {
    const line = bestLine(headText(join(root, id)).text ?? "", passage, query);
    return line ? `${id}:${line.number}: ${line.text}` : id;
  } catch {
    // The file went away after it was ranked.
    return id;
  }
}

export function searchTool(root: string): Tool {
  const index = new LiveIndex(root);
  return defineTool<{ query: string; limit: number }>(
    {
      name: "rt_search",
      description: "Find the files that deal with a topic or behaviour described in plain words, best match first.",
      inputSchema: {
        type: "object",
        properties: {
          query: { type: "string", description: "What to find, in plain words" },
          limit: { type: "integer", description: "Most files", minimum: 1, default: 20 },
        },
        required: ["query"],
        additionalProperties: false,
      },
      annotations: READ_ONLY,
    },
    async ({ query, limit }, context) => {
      if (!query.trim() || query.length > MAX_QUERY_CHARS) {
        throw new Refusal(`A query says in words what to find, in at most ${MAX_QUERY_CHARS} characters.`);
      }
      await index.refresh(context);
      const hits = index.search(query);
      const shown = hits.slice(0, Math.min(limit, MAX_ROWS));
      const wanted = new Set(words(query));
      const lines = hits.length ? [] : ["No file holds any of these words. Try other words for the same thing."];
      const breathe = pace(context.signal);
      for (const hit of shown) {
        await breathe();
        lines.push(rowOf(root, hit, wanted));
      }
      if (shown.length < hits.length) {
        lines.push(`[Cut: the best ${shown.length} of ${hits.length} files. ${cutAdvice(limit, "the query")}]`);
      }
      if (index.partlyIndexed) {
        lines.push(`[Files searched in their first ${HEAD_BYTES / 2 ** 20} MiB only: ${index.partlyIndexed}]`);
      }
      lines.push(...unreadableNotes(index.unreadable));
      return filesResult(
        lines,
        shown.map((hit) => hit.id),
      );
    },
  );
}
