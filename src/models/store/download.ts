import { open, rename, rm, stat } from "node:fs/promises";
import { basename } from "node:path";
import { codeOf, messageOf, UserError } from "../../base/errors.js";
import { isHttpUrl, PassingFault, publicUrl, retrying } from "../http.js";
import type { TransferOptions } from "../options.js";
import { digestFile, fileHash, rememberHash } from "./file-hash.js";
import { withLock } from "./lock.js";
import { RefusedRequest, TRIES, transfer } from "./transfer.js";

export interface Download {
  url: string;
  /** Where the file goes. It has this name only once it is whole and checked. */
  path: string;
  /** In hexadecimal, with or without `sha256:` before it. */
  sha256: string;
  size?: number;
  headers?: Record<string, string>;
}

async function sizeOf(path: string): Promise<number> {
  return (await stat(path).catch(() => undefined))?.size ?? 0;
}

/** Adds what is missing to `part`. */
async function fetchRest(
  { url, path, size, headers }: Download,
  part: string,
  options: TransferOptions,
): Promise<void> {
  const had = await sizeOf(part);
  if (size !== undefined && had >= size && had > 0) return;
  const asked = { ...headers, "accept-encoding": "identity", ...(had > 0 && { range: `bytes=${had}-` }) };
  await transfer(url, asked, options, async (response) => {
    let doneBytes = response.status === 206 ? had : 0;
    const length = Number(response.headers.get("content-length"));
    const totalBytes = size ?? (length ? doneBytes + length : undefined);
    const file = await open(part, doneBytes > 0 ? "a" : "w");
    try {
      for await (const chunk of response.body) {
        await file.writeFile(chunk);
        doneBytes += chunk.length;
        if (size !== undefined && doneBytes > size) break;
        options.onDownload?.({ label: `Downloading ${basename(path)}`, doneBytes, totalBytes });
      }
      await file.datasync();
    } finally {
      await file.close();
    }
    if (size !== undefined && doneBytes < size) throw new PassingFault(`it ended after ${doneBytes} of ${size} bytes`);
  }).catch((error: unknown) => {
    // A 416 means that we already have every byte. The check of the hash comes next.
    if (!(error instanceof RefusedRequest && error.status === 416 && had > 0)) throw error;
  });
}

async function fetchChecked(download: Download, options: TransferOptions): Promise<void> {
  const { url, path, sha256 } = download;
  // The hash is in the name, so that a new version never resumes an old one's partial download.
  const part = `${path}.${sha256.slice(0, 12)}.part`;
  // If the hash is wrong, the partial file or the transfer was damaged, so start once more from nothing.
  for (let round = 0; round < 2; round++) {
    let [most, advanced] = [await sizeOf(part), false];
    await retrying({ tries: TRIES, signal: options.signal, advanced: () => advanced }, () =>
      fetchRest(download, part, options).finally(async () => {
        const size = await sizeOf(part);
        [most, advanced] = [Math.max(most, size), size > most];
      }),
    );
    if ((await digestFile(part, basename(path), options)) === sha256) {
      await rename(part, path);
      return rememberHash(path, sha256);
    }
    await rm(part);
  }
  throw new UserError(
    `${publicUrl(url)} does not match its SHA-256, so it was thrown away. Check any proxy or mirror, and try again.`,
  );
}

/** Says what to do about a cache folder that is full or closed. */
export function explainDiskFault(error: unknown): never {
  if (!["ENOSPC", "EDQUOT", "EACCES", "EPERM", "EROFS", "ENOTDIR", "EEXIST"].includes(codeOf(error) ?? "")) throw error;
  const remedy = "Make room there, or set TOOLTRIAL_CACHE to a folder that can be written.";
  throw new UserError(`Cannot write to the cache (${messageOf(error)}). ${remedy}`, { cause: error });
}

/**
 * Makes sure that `path` holds the file with this hash. If it already does, the network is not touched.
 * A download that was broken off goes on where it stopped, and two processes that want one file fetch it once.
 */
export async function downloadFile(wanted: Download, options: TransferOptions = {}): Promise<void> {
  const download = { ...wanted, sha256: wanted.sha256.toLowerCase().replace(/^sha256:/, "") };
  const { url, path, sha256 } = download;
  if (!isHttpUrl(url)) throw new UserError(`Cannot download ${basename(path)}: its address is not an http(s) URL.`);
  if (!/^[0-9a-f]{64}$/.test(sha256)) throw new UserError(`${publicUrl(url)} has no SHA-256 to be checked against.`);
  const isThere = async (): Promise<boolean> => (await fileHash(path, options).catch(() => "")) === sha256;
  if (await isThere()) return;
  await withLock(path, basename(path), options, async () => {
    if (!(await isThere())) await fetchChecked(download, options);
  }).catch((error: unknown) => {
    if (!(error instanceof PassingFault)) explainDiskFault(error);
    const remedy = "Check the connection and run again: the download goes on where it stopped.";
    throw new UserError(`Cannot download ${publicUrl(url)} (${error.message}). ${remedy}`, { cause: error });
  });
}
