import { readdirSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../../base/errors.js";
import { readText } from "../../../files/text.js";
import { UserError } from "../../../provider.js";
import { fileRevision, type Source } from "./source.js";

const MAX_FILE_BYTES = 4 * 1024 * 1024;

/** The `*.fm.json` files directly in a folder, hidden ones aside. Throws a `UserError` when there are none. */
export function listModelFiles(folder: string): string[] {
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
