import { lstatSync, type Stats } from "node:fs";
import { sep } from "node:path";
import { createLimit } from "../../base/limit.js";
import { holdsCredentials } from "../../files/credentials.js";
import type { CallContext } from "../../provider.js";
import type { SearchHit } from "../../retrieval/bm25-index.js";
import { HEAD_BYTES, headText } from "./file-text.js";
import { FileRanking } from "./ranking.js";
import { inSlices } from "./slices.js";
import { visibleFiles } from "./walk.js";

/** A file this fresh could change again within the same tick of its file system's clock, so it is read again. */
const CLOCK_TICK_MS = 2000;
const PROGRESS_EVERY_MS = 500;

type Stamp = Pick<Stats, "size" | "mtimeMs" | "ctimeMs">;

function isUnchanged(known: Stamp | undefined, now: Stamp): boolean {
  return known?.size === now.size && known.mtimeMs === now.mtimeMs && known.ctimeMs === now.ctimeMs;
}

/** The ranking of a folder's files. Each refresh compares every file's stamp and reads only those that changed. */
export class LiveIndex {
  readonly #root: string;
  readonly #ranking = new FileRanking();
  /** Every file seen, with no stamp if it must be read again. */
  readonly #stamps = new Map<string, Stamp | undefined>();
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

  /** Takes in every change made before this call. Calls that wait together share a pass; a cancelled pass loses no work. */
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
    const gone = [...this.#stamps.keys()].filter((path) => !present.has(path));
    await inSlices(gone, signal, (path) => this.#forget(path));
    let reportedAt = startedAt;
    await inSlices(paths, signal, (path, done) => {
      if (!this.#update(path) || performance.now() - reportedAt < PROGRESS_EVERY_MS) return;
      reportedAt = performance.now();
      this.#report(done, paths.length);
    });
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
      if (isUnchanged(this.#stamps.get(path), stats)) return false;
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
    const { size, mtimeMs, ctimeMs } = stats;
    this.#stamps.set(path, Math.abs(Date.now() - ctimeMs) < CLOCK_TICK_MS ? undefined : { size, mtimeMs, ctimeMs });
    return true;
  }

  #forget(path: string): void {
    this.#stamps.delete(path);
    this.#tooLong.delete(path);
    this.#lossy.delete(path);
    this.#ranking.delete(path);
  }
}
