import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const APP_NAME = "tooltrial";

/** The installed package, with its shipped `descriptions/` and `benchmarks/`. */
export const PACKAGE_ROOT: string = fileURLToPath(new URL("../..", import.meta.url));

export const APP_VERSION: string = JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8")).version;

/** Where models, finished trials and indexes are kept. */
export function cacheFolder(env: NodeJS.ProcessEnv = process.env): string {
  if (env.TOOLTRIAL_CACHE) return resolve(env.TOOLTRIAL_CACHE);
  if (process.platform === "win32") return join(env.LOCALAPPDATA || join(homedir(), "AppData", "Local"), APP_NAME);
  if (process.platform === "darwin") return join(homedir(), "Library", "Caches", APP_NAME);
  return join(env.XDG_CACHE_HOME || join(homedir(), ".cache"), APP_NAME);
}
