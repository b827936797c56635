import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { writeAtomic } from "../../files/atomic.js";
import { sha256 } from "../../files/json.js";
import { cacheFolder } from "../../files/locations.js";
import { dot } from "../../retrieval/vectors.js";

export interface VectorCache {
  get(text: string): Promise<Float32Array | undefined>;
  set(text: string, vector: Float32Array): Promise<void>;
}

/** One file for each vector, named by its model and its text. So processes need no lock, and no text is stored. */
export function vectorCache(fingerprint: string): VectorCache {
  const folder = join(cacheFolder(), "vectors", "v1", sha256(fingerprint).slice(0, 32));
  const fileOf = (text: string): string => join(folder, sha256(text).replace(/^../, "$&/"));
  return {
    async get(text) {
      const bytes = await readFile(fileOf(text)).catch(() => undefined);
      if (!bytes || bytes.length % Float32Array.BYTES_PER_ELEMENT !== 0) return undefined;
      const vector = new Float32Array(new Uint8Array(bytes).buffer);
      // Every stored vector has length 1, so any other length means a damaged file.
      return Math.abs(dot(vector, vector) - 1) < 1e-5 ? vector : undefined;
    },
    // A cache that cannot be written only costs time at the next start.
    set: (text, vector) =>
      writeAtomic(fileOf(text), new Uint8Array(vector.buffer, vector.byteOffset, vector.byteLength)).catch(() => {}),
  };
}
