import { lstatSync, type Stats } from "node:fs";
import { sep } from "node:path";
import { createLimit } from "../../base/limit.js";
import { pace } from "../../base/pace.js";
import { holdsCredentials } from "../../files/credentials.js";
import { settledStamp, stampOf } from "../../files/stamp.js";
import type { CallContext } from "../../provider.js";
import type { SearchHit } from "../../retrieval/bm25-index.js";
import { HEAD_BYTES, headText } from "./file-text.js";
import { FileRanking } from "./ranking.js";
import { visibleFiles } from "./walk.js";

const PROGRESS_EVERY_MS = 500;

/** The ranking of a folder's files. Each refresh compares every file's stamp and reads only those that changed. */
export class LiveIndex {
  readonly #root: string;
  readonly #ranking = new FileRanking();
  /** Every file seen, with no stamp if it must be read again. */
  readonly #stamps = new Map<string, string | undefined>();
  readonly #tooLong = new Set<string>();
  readonly #lossy = new Set<string>();
  /** Each waiting call, with the progress that it was last told of: progress may only ever rise. */
  readonly #waiting = new Map<CallContext, number>();
  readonly #inTurn = createLimit(1);
  #freshAsOf = Number.NEGATIVE_INFINITY;

  constructor(root: string) {
    this.#root = root;
  }

  /** How many text files are longer than what is indexed of them. */
  get partlyIndexed(): number {
    return this.#tooLong.size;
  }

  /** The files that are not valid UTF-8, and are indexed only as far as they could be read. */
  get unreadable(): string[] {
    return [...this.#lossy];
  }

  search(query: string): SearchHit[] {
    return this.#ranking.search(query);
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
    const paths = (await visibleFiles(this.#root, signal)).filter((path) => !holdsCredentials(this.#root + sep + path));
    const present = new Set(paths);
    const breathe = pace(signal);
    for (const path of this.#stamps.keys()) {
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
    const file = this.#root + sep + path;
    let stats: Stats;
    let text: string | undefined;
    let lossy: boolean;
    try {
      stats = lstatSync(file);
      if (this.#stamps.get(path) === stampOf(stats)) return false;
      ({ text, lossy } = headText(file));
    } catch {
      // Deleted since the walk, or not ours to read.
      this.#forget(path);
      return true;
    }
    this.#forget(path);
    if (text !== undefined) this.#ranking.set(path, text);
    if (text !== undefined && stats.size > HEAD_BYTES) this.#tooLong.add(path);
    if (lossy) this.#lossy.add(path);
    this.#stamps.set(path, settledStamp(stats));
    return true;
  }

  #forget(path: string): void {
    this.#stamps.delete(path);
    this.#tooLong.delete(path);
    this.#lossy.delete(path);
    this.#ranking.delete(path);
  }
}
