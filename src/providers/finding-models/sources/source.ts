import { statSync } from "node:fs";
import { unlessRefused } from "../../../files/scratch.js";
import { stampOf } from "../../../files/stamp.js";
import type { DownloadProgress } from "../../../models/options.js";
import type { CorpusFile } from "../corpus.js";

export interface Transfer {
  signal: AbortSignal;
  onDownload(progress: DownloadProgress): void;
}

/** Where finding models come from. Making one reads and fetches nothing. */
export interface Source {
  readonly path: string;
  /** Differs whenever `files` would. It fetches the source first, if it is one that must be fetched. */
  revision(transfer: Transfer): Promise<string>;
  files(): Promise<CorpusFile[]>;
}

/** Empty for a file that is not there. */
export function fileRevision(path: string): string {
  return unlessRefused(() => stampOf(statSync(path))) ?? "";
}
