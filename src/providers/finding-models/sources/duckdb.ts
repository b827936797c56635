import type * as DuckDb from "@duckdb/node-api";
import { messageOf } from "../../../base/errors.js";
import { importOptional } from "../../../files/optional.js";
import { UserError } from "../../../provider.js";
import type { CorpusFile } from "../corpus.js";
import { fileRevision, type Source } from "./source.js";

const PACKAGE = { name: "@duckdb/node-api", version: "1.5.6-r.1", neededFor: "Reading a DuckDB index" };

// Each model's own JSON is all that is read, so the index's search extensions and stored vectors are not needed.
const QUERY = "SELECT filename, model_json FROM finding_models JOIN finding_model_json USING (oifm_id)";
const SETTINGS = {
  access_mode: "READ_ONLY",
  autoinstall_known_extensions: "false",
  autoload_known_extensions: "false",
  enable_external_access: "false",
};

export function loadDuckDb(): Promise<typeof DuckDb> {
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
export function indexSource(path: string, origin: string): Source {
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
