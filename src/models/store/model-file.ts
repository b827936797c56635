import { codeOf, messageOf, UserError } from "../../base/errors.js";
import { readAt } from "../../files/read-at.js";
import { parseReference, parseWhisperReference } from "./reference.js";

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
