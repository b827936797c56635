import { mkdir, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { writeAtomic } from "../../files/atomic.js";
import { sha256 } from "../../files/json.js";
import { APP_VERSION, cacheFolder } from "../../files/locations.js";
import { readAt } from "../../files/text.js";
import { UnfitModel } from "../convert/converter.js";
import { DEFAULT_EMBEDDING_MODEL } from "../embeddings/embedder.js";
import type { ModelFile, TransferOptions } from "../options.js";
import { explainDiskFault } from "./download.js";
import { fileHash } from "./file-hash.js";
import { withLock } from "./lock.js";
import type { HubReference } from "./reference.js";

const SCHEMA = "tooltrial/model/v1";

/** Written last, so that a model is in the store exactly when its record is. */
interface ModelRecord {
  schema: string;
  files: { name: string; sha256: string }[];
  /** Absent where 0.2.0 or earlier stored it. */
  storedBy?: string;
}

/** One model out of its files. A split model is loaded by its first part, and known by the hashes of all. */
export async function modelFileOf(paths: string[], options: TransferOptions): Promise<ModelFile> {
  const hashes: string[] = [];
  for (const path of paths) hashes.push(await fileHash(path, options));
  return { path: paths[0] as string, sha256: hashes.length > 1 ? sha256(hashes.join()) : hashes.join() };
}

/** Nothing if the model was never fetched, or has been damaged since. */
async function findStored(
  recordFile: string,
  folder: string,
  options: TransferOptions,
): Promise<{ file: ModelFile; storedBy?: string } | undefined> {
  try {
    const { schema, files, storedBy }: ModelRecord = JSON.parse(await readFile(recordFile, "utf8"));
    if (schema !== SCHEMA || files.length === 0) return undefined;
    const paths = files.map(({ name }) => join(folder, name));
    for (const file of files) if ((await fileHash(join(folder, file.name), options)) !== file.sha256) return undefined;
    return { file: await modelFileOf(paths, options), storedBy };
  } catch {
    options.signal?.throwIfAborted();
    return undefined;
  }
}

/** Those releases guessed the pooling of an embedder that they converted. They are known to be right for the default one. */
async function isGuessed(
  repository: string,
  { file, storedBy }: { file: ModelFile; storedBy?: string },
): Promise<boolean> {
  if (storedBy || `hf:${repository}` === DEFAULT_EMBEDDING_MODEL) return false;
  return basename(file.path) === `${basename(repository)}.gguf` && (await readAt(file.path, 0, 96)).includes("bert");
}

/**
 * The stored model, with no use of the network. If it is not there, `obtain` puts its files in the folder that it is
 * given and returns their paths; other processes wait for that, and then find them.
 */
export async function storedModel(
  { repository, choice }: HubReference,
  format: string,
  options: TransferOptions,
  obtain: (folder: string) => Promise<string[]>,
): Promise<ModelFile> {
  const folder = join(cacheFolder(), "models", repository.replace("/", "--"));
  const recordFile = join(folder, `${encodeURIComponent(choice?.toLowerCase() ?? "default")}.${format}.json`);

  const found = await findStored(recordFile, folder, options);
  if (found && !(await isGuessed(repository, found))) return found.file;

  async function record(paths: string[]): Promise<ModelFile> {
    const files = await Promise.all(
      paths.map(async (path) => ({ name: basename(path), sha256: await fileHash(path) })),
    );
    const written: ModelRecord = { schema: SCHEMA, files, storedBy: APP_VERSION };
    await writeAtomic(recordFile, `${JSON.stringify(written, null, 2)}\n`);
    return modelFileOf(paths, options);
  }

  async function fetchUnlessStored(): Promise<ModelFile> {
    const stored = await findStored(recordFile, folder, options);
    if (stored?.storedBy) return stored.file;
    await mkdir(folder, { recursive: true });
    return record(await obtain(folder));
  }

  return withLock(folder, repository, options, fetchUnlessStored).catch((error: unknown) => {
    if (!found || error instanceof UnfitModel || options.signal?.aborted) return explainDiskFault(error);
    // What was stored must open with no hub or a cache that cannot be written, and not wait for either again.
    return record([found.file.path]).catch(() => found.file);
  });
}
