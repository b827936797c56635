import { basename, join } from "node:path";
import { isUserError, UserError } from "../../base/errors.js";
import { convertBert } from "../convert/bert.js";
import { convertLlama } from "../convert/llama.js";
import type { ModelFile, ModelOptions, TransferOptions } from "../options.js";
import { chooseGguf, ggufParts } from "./choose.js";
import { type Conversion, fetchAndConvert } from "./convert.js";
import { openRepository } from "./hub.js";
import { checkModelFile } from "./model-file.js";
import { type HubReference, parseReference } from "./reference.js";
import { modelFileOf, storedModel } from "./shelf.js";

const TO_GGUF: Conversion = {
  converters: { llama: convertLlama, mistral: convertLlama, bert: convertBert },
  remedy: "Name a repository that has it as GGUF (their names often end in -GGUF), or a .gguf file.",
};

async function fetchGguf(
  { repository: name, choice }: HubReference,
  folder: string,
  options: TransferOptions,
): Promise<string[]> {
  const repository = await openRepository(name, options);
  const parts = chooseGguf(repository, choice);
  const paths = parts.map((part) => join(folder, part.path.replace(/[/\\]/g, "--")));
  for (const [index, part] of parts.entries()) await repository.save(part, paths[index] as string);
  if (parts.length > 0) return paths;
  if (choice)
    throw new UserError(`${name} has no GGUF files to choose "${choice}" from. Write hf:${name} to convert it.`);
  const path = join(folder, `${basename(name)}.gguf`);
  await fetchAndConvert(repository, TO_GGUF, path, options);
  return [path];
}

/** The GGUF file for a model reference. It is fetched, and converted if need be, the first time only. */
export async function resolveModel(reference: string, options: ModelOptions = {}): Promise<ModelFile> {
  const source = parseReference(reference, options.baseDir);
  // An endpoint's time limit is no measure of a download.
  const transfer = { signal: options.signal, onDownload: options.onDownload };
  if (typeof source === "string") {
    const parts = ggufParts(source);
    for (const part of parts) await checkModelFile(part, "gguf");
    return modelFileOf(parts, transfer);
  }
  try {
    return await storedModel(source, "gguf", transfer, (folder) => fetchGguf(source, folder, transfer));
  } catch (cause) {
    if (reference !== "standard" || !isUserError(cause)) throw cause;
    throw new UserError(`${cause.message}\nThat is the model "standard". Try --model small instead.`, { cause });
  }
}
