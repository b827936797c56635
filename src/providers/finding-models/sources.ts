// Where finding models come from: a folder, a DuckDB index, or the published index.

import { existsSync, readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { parseEnv } from "node:util";
import type * as DuckDb from "@duckdb/node-api";
import { codeOf, messageOf } from "../../base/errors.js";
import { fetchUrl, networkReason } from "../../base/network.js";
import { underCeiling } from "../../catalog/ceiling.js";
import { cacheFolder } from "../../files/locations.js";
import { importOptional } from "../../files/optional.js";
import { unlessRefused } from "../../files/scratch.js";
import { stampOf } from "../../files/stamp.js";
import { readText } from "../../files/text.js";
import type { DownloadProgress } from "../../models/options.js";
import { downloadFile } from "../../models/store/download.js";
import { type Logger, type ProviderHost, UserError } from "../../provider.js";
import type { CorpusFile } from "./corpus.js";

interface Transfer {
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
function fileRevision(path: string): string {
  return unlessRefused(() => stampOf(statSync(path))) ?? "";
}

const MAX_FILE_BYTES = 4 * 1024 * 1024;

/** The `*.fm.json` files directly in a folder, hidden ones aside. Throws a `UserError` when there are none. */
function listModelFiles(folder: string): string[] {
  const place = { file: folder };
  let names: string[];
  try {
    names = readdirSync(folder).filter((name) => /^[^.].*\.fm\.json$/i.test(name));
  } catch (cause) {
    throw new UserError(`the folder cannot be read (${codeOf(cause)}). Check --finding-models.`, { place, cause });
  }
  if (names.length > 0) return names;
  throw new UserError("no *.fm.json file is directly in this folder. Name the folder that holds them.", { place });
}

export function folderSource(folder: string): Source {
  return {
    path: folder,
    revision: async () =>
      JSON.stringify(listModelFiles(folder).map((name) => [name, fileRevision(join(folder, name))])),
    files: async () =>
      listModelFiles(folder).map((filename) => {
        const file = join(folder, filename);
        return { filename, label: file, read: () => readText(file, MAX_FILE_BYTES) };
      }),
  };
}

const PACKAGE = { name: "@duckdb/node-api", version: "1.5.6-r.1", neededFor: "Reading a DuckDB index" };

// Each model's own JSON is all that is read, so the index's search extensions and stored vectors are not needed.
const QUERY = "SELECT filename, model_json FROM finding_models JOIN finding_model_json USING (oifm_id)";
const SETTINGS = {
  access_mode: "READ_ONLY",
  autoinstall_known_extensions: "false",
  autoload_known_extensions: "false",
  enable_external_access: "false",
};

function loadDuckDb(): Promise<typeof DuckDb> {
  return importOptional(PACKAGE, () => import("@duckdb/node-api"));
}

async function readIndex(path: string): Promise<CorpusFile[]> {
  const { DuckDBInstance } = await loadDuckDb();
  let instance: DuckDb.DuckDBInstance | undefined;
  let connection: DuckDb.DuckDBConnection | undefined;
  try {
    instance = await DuckDBInstance.create(path, SETTINGS);
    connection = await instance.connect();
    const rows = (await connection.runAndReadAll(QUERY)).getRows();
    return rows.map(([filename, json]) => ({
      filename: String(filename),
      label: `${path} (${filename})`,
      read: () => String(json).replace(/^\ufeff/, ""),
    }));
  } catch (cause) {
    const [reason] = messageOf(cause).split("\n");
    const remedy = "Name a DuckDB index of finding models that no program is writing, or a folder of *.fm.json files.";
    throw new UserError(`the index cannot be read (${reason}). ${remedy}`, { place: { file: path }, cause });
  } finally {
    connection?.closeSync();
    instance?.closeSync();
  }
}

/** `origin` is the flag or variable that named the file. */
function indexSource(path: string, origin: string): Source {
  return {
    path,
    async revision() {
      const revision = fileRevision(path);
      if (!revision) throw new UserError(`no such index. Check ${origin}.`, { place: { file: path } });
      return revision;
    },
    files: () => readIndex(path),
  };
}

const MANIFEST_WAIT_WITH_A_COPY_MS = 2000;
const MANIFEST_WAIT_MS = 20_000;

interface Release {
  url: string;
  sha256: string;
}

async function readManifest(url: string, waitMs: number, signal: AbortSignal): Promise<Release> {
  try {
    const entry = await underCeiling(waitMs, signal, async (inTime) => {
      const response = await fetchUrl(url, { signal: inTime.signal });
      if (!response.ok) throw new Error(`HTTP ${response.status}`);
      return (await response.json())?.databases?.finding_models;
    });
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

/**
 * The published index, whose copy at `path` is brought up to date once, at its first use. `release` is one file that
 * the user pinned, or the address of a manifest that names the latest.
 */
function publishedSource(path: string, release: Release | string, log: Logger): Source {
  const copy = indexSource(path, "that folder");
  let updated = false;

  async function update(transfer: Transfer): Promise<void> {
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

  return {
    ...copy,
    async revision(transfer) {
      if (!updated || !existsSync(path)) await update(transfer);
      updated = true;
      return copy.revision(transfer);
    },
  };
}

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
    const reason = stats ? "this is not an index" : "no such file or folder";
    throw new UserError(`${reason}. ${remedy}`, { place: { file: path } });
  }
  if (!stats.isDirectory()) return indexSource(path, "--finding-models");
  // An empty folder is reported at start-up.
  listModelFiles(path);
  return folderSource(path);
}

function chooseRelease(setting: Setting): Release | string {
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
  return publishedSource(join(folder, "finding_models.duckdb"), chooseRelease(setting), log);
}
