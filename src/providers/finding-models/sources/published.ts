import { existsSync } from "node:fs";
import { messageOf } from "../../../base/errors.js";
import { fetchUrl, networkReason } from "../../../base/network.js";
import { downloadFile } from "../../../models/store/download.js";
import { type Logger, UserError } from "../../../provider.js";
import { indexSource, loadDuckDb } from "./duckdb.js";
import type { Source, Transfer } from "./source.js";

const MANIFEST_WAIT_WITH_A_COPY_MS = 2000;
const MANIFEST_WAIT_MS = 20_000;

interface Release {
  url: string;
  sha256: string;
}

export interface PublishedIndex {
  /** Where the copy is kept. */
  path: string;
  /** One file that the user pinned, or the address of a manifest that names the latest. */
  release: Release | string;
}

async function readManifest(url: string, waitMs: number, signal: AbortSignal): Promise<Release> {
  try {
    const response = await fetchUrl(url, { signal: AbortSignal.any([signal, AbortSignal.timeout(waitMs)]) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    const entry = (await response.json())?.databases?.finding_models;
    if (typeof entry?.url !== "string" || typeof entry.hash !== "string") {
      throw new Error('it has no "databases.finding_models" with a url and a hash');
    }
    return { url: entry.url, sha256: entry.hash };
  } catch (cause) {
    const reason = networkReason(cause);
    const remedy = "Check the connection and FINDINGMODEL_MANIFEST_URL, or give --finding-models <path>.";
    throw new UserError(`Cannot read the manifest of the published index (${reason}). ${remedy}`, { cause });
  }
}

async function update({ path, release }: PublishedIndex, transfer: Transfer, log: Logger): Promise<void> {
  // Before the download, which would be of no use without it.
  await loadDuckDb();
  if (typeof release !== "string") return downloadFile({ ...release, path }, transfer);
  const hasCopy = existsSync(path);
  try {
    const waitMs = hasCopy ? MANIFEST_WAIT_WITH_A_COPY_MS : MANIFEST_WAIT_MS;
    await downloadFile({ ...(await readManifest(release, waitMs, transfer.signal)), path }, transfer);
  } catch (error) {
    if (!hasCopy || transfer.signal.aborted) throw error;
    log.warn(`Serving the copy in ${path}, which may be out of date. ${messageOf(error)}`);
  }
}

/** The published index, brought up to date once, at its first use. */
export function publishedSource(index: PublishedIndex, log: Logger): Source {
  const copy = indexSource(index.path, "that folder");
  let updated = false;
  return {
    ...copy,
    async revision(transfer) {
      if (!updated || !existsSync(index.path)) await update(index, transfer, log);
      updated = true;
      return copy.revision(transfer);
    },
  };
}
