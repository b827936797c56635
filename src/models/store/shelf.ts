import { mkdir, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { writeAtomic } from "../../files/atomic.js";
import { sha256 } from "../../files/json.js";
import { cacheFolder } from "../../files/locations.js";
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
): Promise<ModelFile | undefined> {
  try {
    const { schema, files }: ModelRecord = JSON.parse(await readFile(recordFile, "utf8"));
    if (schema !== SCHEMA || files.length === 0) return undefined;
    const paths = files.map(({ name }) => join(folder, name));
    for (const file of files) if ((await fileHash(join(folder, file.name), options)) !== file.sha256) return undefined;
    return await modelFileOf(paths, options);
  } catch {
    options.signal?.throwIfAborted();
    return undefined;
  }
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
  const onWait = (): void =>
    options.onDownload?.({ label: `Waiting for another download of ${repository}`, doneBytes: 0 });

  async function fetchUnlessStored(): Promise<ModelFile> {
    const stored = await findStored(recordFile, folder, options);
    if (stored) return stored;
    await mkdir(folder, { recursive: true });
    const paths = await obtain(folder);
    const files = await Promise.all(
      paths.map(async (path) => ({ name: basename(path), sha256: await fileHash(path) })),
    );
    await writeAtomic(recordFile, `${JSON.stringify({ schema: SCHEMA, files } satisfies ModelRecord, null, 2)}\n`);
    return modelFileOf(paths, options);
  }

  return (
    (await findStored(recordFile, folder, options)) ??
    withLock(folder, { signal: options.signal, onWait }, fetchUnlessStored).catch(explainDiskFault)
  );
}
