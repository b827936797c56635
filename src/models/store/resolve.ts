// From a model's reference to a file on this machine.

import { basename, join } from "node:path";
import { isUserError, UserError } from "../../base/errors.js";
import { convertBert } from "../convert/bert.js";
import { convertGranite } from "../convert/granite.js";
import { convertLlama } from "../convert/llama.js";
import { convertWhisper } from "../convert/whisper.js";
import type { ModelFile, ModelOptions, TransferOptions } from "../options.js";
import { type Conversion, fetchAndConvert } from "./convert.js";
import { chooseGguf, ggufParts, openRepository } from "./hub.js";
import { checkModelFile, type HubReference, parseReference, parseWhisperReference } from "./reference.js";
import { modelFileOf, storedModel } from "./shelf.js";

const TO_GGUF: Conversion = {
  converters: { llama: convertLlama, mistral: convertLlama, granitemoehybrid: convertGranite, bert: convertBert },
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
  // `requestTimeoutMs` is left out: it is meant for an endpoint's answers, not for downloads.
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

const TO_GGML: Conversion = {
  converters: { whisper: convertWhisper },
  remedy: "Name a Whisper model, such as hf:openai/whisper-tiny, or a ggml file as hf:owner/repo:file.bin.",
};

/** The path of a whisper.cpp model: a ggml file, `hf:owner/repo:file.bin`, or safetensors to be converted. */
export async function resolveWhisperModel(reference: string, options: ModelOptions = {}): Promise<string> {
  const source = parseWhisperReference(reference, options.baseDir);
  if (typeof source === "string") {
    await checkModelFile(source, "whisper");
    return source;
  }
  const stored = await storedModel(source, "ggml", options, async (folder) => {
    const repository = await openRepository(source.repository, options);
    const file = repository.files.find((each) => each.path === source.choice);
    if (source.choice && !file)
      throw new UserError(`${repository.name} has no file "${source.choice}". Check its name.`);
    const path = join(folder, basename(file?.path ?? `${repository.name}.bin`));
    await (file ? repository.save(file, path) : fetchAndConvert(repository, TO_GGML, path, options));
    await checkModelFile(path, "whisper");
    return [path];
  });
  return stored.path;
}
