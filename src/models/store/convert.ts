import { createHash, randomBytes } from "node:crypto";
import { open, readdir, rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { isUserError, UserError } from "../../base/errors.js";
import { type Checkpoint, type Converter, requiredJson, UnfitModel } from "../convert/converter.js";
import { byteLength, type Output, outputBytes, readTensors } from "../convert/tensors.js";
import type { TransferOptions } from "../options.js";
import { rememberHash } from "./file-hash.js";
import { chooseSafetensors, type Repository } from "./hub.js";

export interface Conversion {
  /** By the `model_type` of config.json. */
  converters: Record<string, Converter>;
  /** What to do with a model that cannot be converted. */
  remedy: string;
}

async function writeOutput(output: Output, path: string, options: TransferOptions): Promise<void> {
  const part = `${path}.${randomBytes(6).toString("hex")}.converting`;
  const totalBytes = output.reduce((sum, each) => sum + byteLength(each), 0);
  const hash = createHash("sha256");
  let doneBytes = 0;
  const file = await open(part, "wx");
  try {
    for await (const bytes of outputBytes(output)) {
      options.signal?.throwIfAborted();
      await file.writeFile(bytes);
      hash.update(bytes);
      doneBytes += bytes.length;
      options.onDownload?.({ label: `Converting to ${basename(path)}`, doneBytes, totalBytes });
    }
    await file.datasync();
  } finally {
    await file.close();
  }
  await rename(part, path);
  await rememberHash(path, hash.digest("hex"));
}

async function removeHalfConverted(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    if (name.endsWith(".converting")) await rm(join(folder, name), { force: true });
  }
}

/** Fetches a repository's safetensors and converts them to `path`. They are kept until that has succeeded. */
export async function fetchAndConvert(
  repository: Repository,
  { converters, remedy }: Conversion,
  path: string,
  options: TransferOptions,
): Promise<void> {
  const fetchFaults = new Set<unknown>();
  const checkpoint: Checkpoint = {
    name: basename(repository.name),
    async text(name) {
      const file = repository.files.find((each) => each.path === name);
      const bytes = await (file && repository.read(file))?.catch((error: unknown) => {
        fetchFaults.add(error);
        throw error;
      });
      return bytes?.toString();
    },
  };
  const converting = <T>(work: () => Promise<T>): Promise<T> =>
    work().catch((cause: unknown) => {
      if (!isUserError(cause) || fetchFaults.has(cause)) throw cause;
      const said = `Cannot convert ${repository.name}: ${cause.message}`;
      throw cause instanceof UnfitModel
        ? new UnfitModel(said, { cause })
        : new UserError(`${said} ${remedy}`, { cause });
    });

  const weights = chooseSafetensors(repository);
  const convert = await converting(async () => {
    if (weights.length === 0) throw new UserError("it has no safetensors weights.");
    const config = await requiredJson<{ model_type: string; quantization_config?: unknown }>(checkpoint, "config.json");
    const converter = Object.hasOwn(converters, config.model_type) && converters[config.model_type];
    if (!converter) {
      throw new UserError(`its type is "${config.model_type}", not one of ${Object.keys(converters).join(", ")}.`);
    }
    if (config.quantization_config) throw new UserError("its weights are already quantised for another runtime.");
    return converter(checkpoint);
  });

  const folder = dirname(path);
  const sources = join(folder, "source");
  for (const file of weights) await repository.save(file, join(sources, file.path));
  await removeHalfConverted(folder);
  await converting(async () => {
    const tensors = await readTensors(weights.map((file) => join(sources, file.path)));
    await writeOutput(convert(tensors), path, options);
  }).finally(() => removeHalfConverted(folder));
  await rm(sources, { recursive: true, force: true });
}
