import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { codeOf, messageOf, UserError } from "../../base/errors.js";
import { readAt } from "../../files/text.js";

export const NAMED_MODELS: ReadonlyMap<string, string> = new Map([
  ["standard", "hf:Qwen/Qwen3-1.7B-GGUF:Q8_0"],
  ["medium", "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"],
  ["small", "hf:ibm-granite/granite-4.0-350m"],
  ["tiny", "hf:HuggingFaceTB/SmolLM2-135M-Instruct"],
]);

export interface HubReference {
  repository: string;
  /** A quantisation, such as `Q4_K_M`, or a file's path in the repository. */
  choice?: string;
}

const HUB_REFERENCE =
  /^(?:hf:|(?:https:\/\/)?(?:hf|huggingface)\.co\/)(\w[\w.-]*\/\w[\w.-]*)(?:[:/](?:(?:blob|resolve)\/main\/)?(\w[\w./-]*)?)?$/;

export interface EndpointModel {
  api: "openai" | "anthropic";
  model: string;
}

/** What `openai:<model>` or `anthropic:<model>` names; nothing for any other reference. */
export function endpointModel(reference: string): EndpointModel | undefined {
  const api = (["openai", "anthropic"] as const).find((each) => reference.startsWith(`${each}:`));
  if (!api) return undefined;
  const model = reference.slice(api.length + 1).trim();
  if (!model)
    throw new UserError(`"${api}:" names no model. Write ${api}:<model>, with the name that the server uses.`);
  return { api, model };
}

function hubReference(reference: string): HubReference | undefined {
  const [, repository, choice] = HUB_REFERENCE.exec(reference) ?? [];
  if (repository) return { repository, choice };
  if (!reference.startsWith("hf:")) return undefined;
  throw new UserError(`"${reference}" names no repository. Write hf:owner/repo, or hf:owner/repo:Q4_K_M.`);
}

function pathOf(reference: string, baseDir: string): string | undefined {
  const path = resolve(baseDir, reference.replace(/^~(?=[/\\])/, homedir));
  return /\.(gguf|bin)$/i.test(path) || (reference && existsSync(path)) ? path : undefined;
}

export function guessAtHub(reference: string): string {
  return /^\w[\w.-]*\/[\w.:-]+$/.test(reference) ? ` Did you mean "hf:${reference}"?` : "";
}

function modelPath(reference: string, baseDir: string, forms: string): string {
  const path = pathOf(reference, baseDir);
  if (path) return path;
  throw new UserError(`There is no local model "${reference}".${guessAtHub(reference)} Name ${forms}.`);
}

export const LOCAL_FORMS: string = `${[...NAMED_MODELS.keys()].join(", ")}, a .gguf file or hf:owner/repo[:quant]`;

export function namesModel(reference: string, baseDir = "."): boolean {
  return Boolean(NAMED_MODELS.has(reference) || hubReference(reference) || pathOf(reference, baseDir));
}

/** A repository on the hub, or else an absolute path. */
export function parseReference(reference: string, baseDir = "."): HubReference | string {
  return hubReference(NAMED_MODELS.get(reference) ?? reference) ?? modelPath(reference, baseDir, LOCAL_FORMS);
}

export function parseWhisperReference(reference: string, baseDir = "."): HubReference | string {
  return hubReference(reference) ?? modelPath(reference, baseDir, "a ggml file or hf:openai/whisper-tiny");
}

const KINDS = {
  gguf: { magic: "GGUF", format: "GGUF", parse: parseReference },
  // "ggml", written as a little-endian number.
  whisper: { magic: "lmgg", format: "Whisper ggml", parse: parseWhisperReference },
};

export type ModelKind = keyof typeof KINDS;

/** Checks that a user's file is there and is of this kind, before a runtime fails on it less clearly. */
export async function checkModelFile(file: string, kind: ModelKind): Promise<void> {
  const { magic, format } = KINDS[kind];
  const head = await readAt(file, 0, 64).catch((cause: unknown) => {
    const remedies: Record<string, string> = {
      ENOENT: "no such model file. Check the path.",
      EISDIR: `this is a folder. Name a ${format} file.`,
    };
    throw new UserError(remedies[codeOf(cause) ?? ""] ?? messageOf(cause), { place: { file }, cause });
  });
  if (head.toString("latin1").startsWith(magic)) return;
  const message = head.includes("git-lfs")
    ? "this is a Git LFS pointer, not the model. Run `git lfs pull` in its repository."
    : `not a ${format} file. Download it again, or name a model as hf:owner/repo.`;
  throw new UserError(message, { place: { file } });
}

/** Throws a `UserError` for a reference that is malformed or names a missing file. It fetches and loads nothing. */
export async function checkModelReference(reference: string, kind: ModelKind, baseDir?: string): Promise<void> {
  const source = KINDS[kind].parse(reference, baseDir);
  if (typeof source === "string") await checkModelFile(source, kind);
}
