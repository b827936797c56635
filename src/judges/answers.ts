import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../base/errors.js";
import type { Logger } from "../catalog/provider.js";
import { writeAtomic } from "../files/atomic.js";
import { sha256 } from "../files/json.js";

/** A model's answers by the hash of all that they depend on. */
export interface AnswerCache {
  has(key: string): boolean;
  read<T>(key: string): Promise<T | undefined>;
  write(key: string, answer: unknown): Promise<void>;
}

export const noCache: AnswerCache = { has: () => false, read: async () => undefined, write: async () => {} };

/** One file an answer, written whole or not at all, so that neither a killed run nor two at once can hurt it. */
export function openAnswerCache(cacheFolder: string, log: Logger): AnswerCache {
  const fileOf = (key: string): string => join(cacheFolder, "answers", "v1", key.slice(0, 2), `${key.slice(2)}.json`);
  let writable = true;
  return {
    has: (key) => existsSync(fileOf(key)),
    async read(key) {
      try {
        const { answer, check } = JSON.parse(await readFile(fileOf(key), "utf8"));
        return check === sha256(key + JSON.stringify(answer)) ? answer : undefined;
      } catch {
        // Missing or damaged: the model is asked again.
        return undefined;
      }
    },
    async write(key, answer) {
      if (!writable) return;
      const entry = JSON.stringify({ answer, check: sha256(key + JSON.stringify(answer)) });
      await writeAtomic(fileOf(key), entry).catch((error) => {
        if (writable)
          log.warn(`Answers are not being cached (${messageOf(error)}). Set TOOLTRIAL_CACHE to a writable folder.`);
        writable = false;
      });
    },
  };
}
