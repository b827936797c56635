import { lstatSync } from "node:fs";
import { join, sep } from "node:path";
import { createLimit } from "../../base/limit.js";
import { pace } from "../../base/pace.js";
import { holdsCredentials } from "../../files/confine.js";
import { unlessRefused } from "../../files/scratch.js";
import { settledStamp, stampOf } from "../../files/stamp.js";
import { type CallContext, defineTool, Refusal, type Tool } from "../../provider.js";
import type { SearchHit } from "../../retrieval/bm25-index.js";
import { words } from "../../retrieval/words.js";
import { closedObjectOf, filesResult, READ_ONLY, unreadableNotes } from "../common/tools.js";
import { HEAD_BYTES, headText } from "./file-text.js";
import { bestLine, FileRanking } from "./ranking.js";
import { cutAdvice, MAX_ROWS } from "./results.js";
import { visibleFiles } from "./ripgrep.js";

const PROGRESS_EVERY_MS = 500;

/** The ranking of a folder's files. Each refresh compares every file's stamp and reads only those that changed. */
class LiveIndex {
  readonly ranking = new FileRanking();
  /** Every file seen. One with no stamp must be read again. */
  readonly #files = new Map<string, { stamp?: string; isTooLong: boolean; lossy: boolean }>();
  /** Each waiting call, with the progress that it was last told of: progress may only ever rise. */
  readonly #waiting = new Map<CallContext, number>();
  readonly #inTurn = createLimit(1);
  #freshAsOf = Number.NEGATIVE_INFINITY;

  constructor(private readonly root: string) {}

  /** How many text files are longer than what is indexed of them. */
  get partlyIndexed(): number {
    return [...this.#files.values()].filter(({ isTooLong }) => isTooLong).length;
  }

  /** The files that are not valid UTF-8, and are indexed only as far as they could be read. */
  get unreadable(): string[] {
    return [...this.#files].flatMap(([path, { lossy }]) => (lossy ? path : []));
  }

  /** Indexes every change made before this call. Waiting calls share one pass, and a cancelled pass keeps what it read. */
  async refresh(context: CallContext): Promise<void> {
    const askedAt = performance.now();
    this.#waiting.set(context, 0);
    await this.#inTurn(async () => {
      if (this.#freshAsOf <= askedAt) await this.#pass(context.signal);
    }).finally(() => this.#waiting.delete(context));
  }

  async #pass(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const startedAt = performance.now();
    const paths = (await visibleFiles(this.root, signal)).filter((path) => !holdsCredentials(this.root + sep + path));
    const present = new Set(paths);
    const breathe = pace(signal);
    for (const path of this.#files.keys()) {
      if (present.has(path)) continue;
      this.#forget(path);
      await breathe();
    }
    let reportedAt = startedAt;
    // For many small files, synchronous reads are several times as fast as a promise for each.
    for (const [done, path] of paths.entries()) {
      await breathe();
      if (!this.#update(path) || performance.now() - reportedAt < PROGRESS_EVERY_MS) continue;
      reportedAt = performance.now();
      this.#report(done, paths.length);
    }
    this.#freshAsOf = startedAt;
  }

  #report(progress: number, total: number): void {
    for (const [context, told] of this.#waiting) {
      if (progress <= told || context.signal.aborted) continue;
      this.#waiting.set(context, progress);
      context.progress({ progress, total, message: "Indexing files" });
    }
  }

  /** Says whether the file had changed. */
  #update(path: string): boolean {
    const file = this.root + sep + path;
    const stats = unlessRefused(() => lstatSync(file));
    if (stats && this.#files.get(path)?.stamp === stampOf(stats)) return false;
    this.#forget(path);
    const head = unlessRefused(() => headText(file));
    // Deleted since the walk, or not ours to read.
    if (!stats || !head) return true;
    if (head.text !== undefined) this.ranking.set(path, head.text);
    const isTooLong = head.text !== undefined && stats.size > HEAD_BYTES;
    this.#files.set(path, { stamp: settledStamp(stats), isTooLong, lossy: head.lossy });
    return true;
  }

  #forget(path: string): void {
    this.#files.delete(path);
    this.ranking.delete(path);
  }
}

const MAX_QUERY_CHARS = 10_000;

function rowOf(root: string, { id, passage }: SearchHit, query: Set<string>): string {
  // The file may have gone since it was ranked.
  const text = unlessRefused(() => headText(join(root, id)).text);
  const line = bestLine(text ?? "", passage, query);
  return line ? `${id}:${line}` : id;
}

export function searchTool(root: string): Tool {
  const index = new LiveIndex(root);
  return defineTool<{ query: string; limit: number }>(
    {
      name: "rt_search",
      description: "Find the files that deal with a topic or behaviour described in plain words, best match first.",
      inputSchema: closedObjectOf(
        { query: { type: "string", description: "What to find, in plain words" } },
        { limit: { type: "integer", description: "Most files", minimum: 1, default: 20 } },
      ),
      annotations: READ_ONLY,
    },
    async ({ query, limit }, context) => {
      if (!query.trim() || query.length > MAX_QUERY_CHARS) {
        throw new Refusal(`A query says in words what to find, in at most ${MAX_QUERY_CHARS} characters.`);
      }
      await index.refresh(context);
      const hits = index.ranking.search(query);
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
      const paths = shown.map((hit) => hit.id);
      return filesResult(lines, paths);
    },
  );
}
