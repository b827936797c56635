import { statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { parseEnv } from "node:util";
import { cacheFolder } from "../../../files/locations.js";
import { readText } from "../../../files/text.js";
import { type ProviderHost, UserError } from "../../../provider.js";
import { indexSource } from "./duckdb.js";
import { folderSource, listModelFiles } from "./folder.js";
import { type PublishedIndex, publishedSource } from "./published.js";
import type { Source } from "./source.js";

const MANIFEST_URL = "https://findingmodelsdata.t3.storage.dev/manifest.json";

type Setting = (name: string) => string | undefined;

/** The environment, and below it a `.env` file in the current folder. A blank value is absent. */
function readSettings({ cwd, env }: ProviderHost): Setting {
  const file = join(cwd, ".env");
  const saved = statSync(file, { throwIfNoEntry: false })?.isFile() ? parseEnv(readText(file)) : {};
  const settings: NodeJS.ProcessEnv = { ...saved, ...env };
  return (name) => settings[name]?.trim() || undefined;
}

/** The folder that the `findingmodel` Python package uses, so that both can share one index. */
function dataFolder(env: NodeJS.ProcessEnv): string {
  if (process.platform === "win32") {
    return join(env.LOCALAPPDATA || join(homedir(), "AppData", "Local"), "openimagingdata", "findingmodel");
  }
  if (process.platform === "darwin") return join(homedir(), "Library", "Application Support", "findingmodel");
  return join(env.XDG_DATA_HOME || join(homedir(), ".local", "share"), "findingmodel");
}

function namedSource(path: string): Source {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats || (stats.isFile() && /\.(json|gz|zip)$/i.test(path))) {
    const remedy = "Give --finding-models a folder of *.fm.json files, or a DuckDB index.";
    throw new UserError(`${stats ? "this is not an index" : "no such file or folder"}. ${remedy}`, {
      place: { file: path },
    });
  }
  if (!stats.isDirectory()) return indexSource(path, "--finding-models");
  // An empty folder is reported at start-up.
  listModelFiles(path);
  return folderSource(path);
}

function chooseRelease(setting: Setting): PublishedIndex["release"] {
  const url = setting("FINDINGMODEL_REMOTE_DB_URL") ?? setting("REMOTE_INDEX_DB_URL");
  const sha256 = setting("FINDINGMODEL_REMOTE_DB_HASH") ?? setting("REMOTE_INDEX_DB_HASH");
  if (url && sha256) return { url, sha256 };
  if (url || sha256) {
    throw new UserError("Set both FINDINGMODEL_REMOTE_DB_URL and FINDINGMODEL_REMOTE_DB_HASH, or neither.");
  }
  return setting("FINDINGMODEL_MANIFEST_URL") ?? MANIFEST_URL;
}

/** The flag, then `FINDINGMODEL_DB_PATH`, then the published index. */
export function chooseSource(flag: string | undefined, host: ProviderHost): Source {
  if (flag !== undefined) return namedSource(flag);
  const { env, log } = host;
  const setting = readSettings(host);
  for (const variable of ["FINDINGMODEL_DB_PATH", "DUCKDB_INDEX_PATH"]) {
    const path = setting(variable);
    if (path) return indexSource(resolve(dataFolder(env), path), variable);
  }
  const folder = env.TOOLTRIAL_CACHE ? join(cacheFolder(env), "finding-models") : dataFolder(env);
  return publishedSource({ path: join(folder, "finding_models.duckdb"), release: chooseRelease(setting) }, log);
}
