import { UserError } from "../../base/errors.js";
import type { Output, Tensor } from "./tensors.js";

/** The small files of a Hugging Face repository. */
export interface Checkpoint {
  name: string;
  /** Nothing when the repository has no such file. */
  text(file: string): Promise<string | undefined>;
}

/**
 * Converts in two steps, so that a model which cannot be converted is refused before its weights are fetched.
 * Its errors say what is wrong; the model store adds the remedy.
 */
export type Converter = (checkpoint: Checkpoint) => Promise<(tensors: Tensor[]) => Output>;

/** A fault that a GGUF of the same model would have too. Its message holds its own remedy. */
export class UnfitModel extends UserError {}

export async function optionalJson<T>(checkpoint: Checkpoint, file: string): Promise<T | undefined> {
  const text = await checkpoint.text(file);
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch (cause) {
    throw new UserError(`its ${file} is not valid JSON.`, { cause });
  }
}

export async function requiredJson<T>(checkpoint: Checkpoint, file: string): Promise<T> {
  const value = await optionalJson<T>(checkpoint, file);
  if (!value) throw new UserError(`it has no ${file}.`);
  return value;
}

/** Refuses a setting of config.json under which llama.cpp would compute something else than the model does. */
export function requireSetting(key: string, value: unknown, ...known: unknown[]): void {
  if (known.includes(value)) return;
  const wanted = known.map((each) => JSON.stringify(each)).join(" or ");
  throw new UserError(
    `its config.json has ${JSON.stringify(value ?? null)} in "${key}", where only ${wanted} is converted.`,
  );
}

/** Renames by a table of names without `.weight` or `.bias`, in which `#` stands for the layer's number. */
export function renameTensor(name: string, table: Record<string, string>): string {
  const [, stem = name, suffix = ""] = /^(.*)(\.weight|\.bias)$/.exec(name) ?? [];
  const layer = /\.(\d+)\./.exec(stem)?.[1] ?? "";
  const renamed = table[stem.replace(/\.\d+\./, ".#.")];
  if (!renamed) throw new UserError(`it has a tensor that is not known here, ${name}.`);
  return renamed.replace("#", layer) + suffix;
}
