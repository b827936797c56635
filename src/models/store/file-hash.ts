import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { readFile, realpath, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { writeAtomic } from "../../files/atomic.js";
import { sha256 } from "../../files/json.js";
import { cacheFolder } from "../../files/locations.js";
import type { TransferOptions } from "../options.js";

/** Reads a whole file for its SHA-256. Progress is reported under `name`. */
export async function digestFile(path: string, name: string, options: TransferOptions): Promise<string> {
  const { size } = await stat(path);
  const hash = createHash("sha256");
  let doneBytes = 0;
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 22 })) {
    options.signal?.throwIfAborted();
    hash.update(chunk);
    doneBytes += chunk.length;
    options.onDownload?.({ label: `Checking ${name}`, doneBytes, totalBytes: size });
  }
  return hash.digest("hex");
}

/** Where a file's hash is noted, and the stamp that changes whenever the file does. */
async function noteFor(path: string): Promise<{ note: string; stamp: string }> {
  const real = await realpath(path);
  const { size, mtimeNs, ctimeNs, ino } = await stat(real, { bigint: true });
  return { note: join(cacheFolder(), "hashes", "v1", sha256(real)), stamp: `${size} ${mtimeNs} ${ctimeNs} ${ino}` };
}

async function writeNote({ note, stamp }: { note: string; stamp: string }, hash: string): Promise<void> {
  // A cache that cannot be written only costs another reading.
  await writeAtomic(note, `${stamp}\n${hash}`).catch(() => {});
}

export async function rememberHash(path: string, hash: string): Promise<void> {
  await writeNote(await noteFor(path), hash);
}

/** A file's SHA-256. The file is read only if it has changed since it was last asked for. */
export async function fileHash(path: string, options: TransferOptions = {}): Promise<string> {
  const current = await noteFor(path);
  const [stamp, noted] = (await readFile(current.note, "utf8").catch(() => "")).split("\n");
  if (stamp === current.stamp && noted?.length === 64) return noted;
  const hash = await digestFile(path, basename(path), options);
  await writeNote(current, hash);
  return hash;
}
