import { basename, join } from "node:path";
import { UserError } from "../../base/errors.js";
import { convertWhisper } from "../convert/whisper.js";
import type { ModelOptions } from "../options.js";
import { type Conversion, fetchAndConvert } from "./convert.js";
import { openRepository } from "./hub.js";
import { checkModelFile } from "./model-file.js";
import { parseWhisperReference } from "./reference.js";
import { storedModel } from "./shelf.js";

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
