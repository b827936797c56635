import { UserError } from "../../base/errors.js";
import { compareText } from "../../base/values.js";
import type { HubFile, Repository } from "./hub.js";

const PART = /-(\d{5})-of-(\d{5})(?=\.gguf$)/i;
/** Rankings read small differences between probabilities, so precision comes before size. */
const PREFERRED_QUANTS = ["Q8_0", "Q6_K", "Q5_K_M", "Q4_K_M", "F16", "BF16"];

/** The names of all parts of a split GGUF, given any one; an ordinary file is its own only part. */
export function ggufParts(path: string): string[] {
  const count = PART.exec(path)?.[2];
  if (!count) return [path];
  return Array.from({ length: Number(count) }, (_, part) =>
    path.replace(PART, `-${String(part + 1).padStart(5, "0")}-of-${count}`),
  );
}

function hasQuant(path: string, quant: string): boolean {
  const name = `/${path.replace(PART, "")}`.toLowerCase();
  return [..."/-._"].some((mark) => name.endsWith(`${mark}${quant.toLowerCase()}.gguf`));
}

/** The files of the GGUF model that `choice` names; none if the repository has no GGUF. */
export function chooseGguf({ name, files }: Repository, choice: string | undefined): HubFile[] {
  const models = files
    .map((file) => file.path)
    .filter((path) => /\.gguf$/i.test(path) && !/mmproj|imatrix/i.test(path) && ggufParts(path)[0] === path)
    .sort((a, b) => a.length - b.length || compareText(a, b));
  if (models.length === 0) return [];
  const chosen =
    (choice ? [choice] : PREFERRED_QUANTS)
      .map((wanted) => models.find((path) => path === wanted || hasQuant(path, wanted)))
      .find(Boolean) ?? (!choice && models.length === 1 ? models[0] : undefined);
  if (!chosen) {
    const fault = choice ? `has no "${choice}"` : "has several models";
    throw new UserError(`${name} ${fault}. Write hf:${name}:<file> with one of: ${models.slice(0, 30).join(", ")}.`);
  }
  return ggufParts(chosen).map((path) => {
    const part = files.find((file) => file.path === path);
    if (!part) throw new UserError(`${name} lacks ${path}, a part of the model. Choose another quantisation.`);
    return part;
  });
}

export function chooseSafetensors({ files }: Repository): HubFile[] {
  const whole = files.filter((file) => file.path === "model.safetensors");
  return whole.length ? whole : files.filter((file) => /^model-\d+-of-\d+\.safetensors$/.test(file.path));
}
