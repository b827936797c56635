import { messageOf } from "../../base/errors.js";
import { createLimit } from "../../base/limit.js";
import type { DownloadProgress } from "../../models/options.js";
import { type CallContext, type ComponentHealth, type Logger, UserError } from "../../provider.js";
import { type Corpus, readCorpus } from "./corpus.js";
import { createSearch, type ModelSearch, type SearchMode, type VectorSearch } from "./search.js";
import type { Source } from "./sources.js";

const PROGRESS_EVERY_MS = 500;

export interface Reading {
  corpus: Corpus;
  search: ModelSearch;
  /** Each file that is not served, with the reason. */
  leftOut: string[];
}

/** The models that the tools serve. Nothing is read or fetched before the first call. */
export interface Library {
  /** The source as it is now: it is read again when it has changed. */
  read(context: CallContext): Promise<Reading>;
  health(): ComponentHealth;
  close(): Promise<void>;
}

export function openLibrary(source: Source, vectors: VectorSearch, mode: SearchMode, log: Logger): Library {
  const inTurn = createLimit(1);
  const closing = new AbortController();
  const waiting = new Set<CallContext>();
  let current: (Reading & { revision: string }) | undefined;
  let failure: string | undefined;

  // Progress keeps each waiting call alive. The download itself outlives a call that gives up.
  let reportedAt = 0;
  const onDownload = ({ label, doneBytes, totalBytes }: DownloadProgress): void => {
    if (Date.now() - reportedAt < PROGRESS_EVERY_MS) return;
    reportedAt = Date.now();
    for (const call of waiting) call.progress({ progress: doneBytes, total: totalBytes, message: label });
  };

  async function refresh(): Promise<Reading> {
    const revision = await source.revision({ signal: closing.signal, onDownload });
    if (current?.revision === revision) return current;
    const { corpus, leftOut } = await readCorpus(await source.files());
    if (corpus.byId.size === 0) {
      const reason = leftOut[0] ?? "Name another source.";
      throw new UserError(`it holds no valid finding model. ${reason}`, { place: { file: source.path } });
    }
    for (const reason of leftOut) if (!current?.leftOut.includes(reason)) log.warn(`Left out ${reason}`);
    current = { revision, leftOut, corpus, search: createSearch(corpus, vectors, mode) };
    return current;
  }

  return {
    async read(context) {
      waiting.add(context);
      try {
        const reading = await inTurn(refresh);
        failure = undefined;
        return reading;
      } catch (error) {
        failure = messageOf(error);
        throw error;
      } finally {
        waiting.delete(context);
      }
    },
    health() {
      const [first, ...more] = current?.leftOut ?? [];
      const leftOut = first && `Left out ${first}${more.length > 0 ? ` The log names ${more.length} more.` : ""}`;
      const detail = [failure, leftOut, vectors.failure].filter(Boolean).join(" ");
      return detail ? { status: "degraded", detail } : { status: "ok" };
    },
    close() {
      closing.abort();
      return vectors.close();
    },
  };
}
