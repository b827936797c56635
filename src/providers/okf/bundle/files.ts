import { type Dirent, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { codeOf, isRefusal, messageOf } from "../../../base/errors.js";
import { confine } from "../../../files/confine.js";
import { detectEncoding, type ShownText, showText } from "../../../files/text.js";
import { compareIds, isExternal, parentOf } from "./ids.js";

export const MAX_FILE_BYTES = 16 * 1024 * 1024;

/**
 * A bundle's folders and Markdown files, as paths from the root in id order, and why any folder could not be listed.
 * Links are never followed. Hidden entries, such as `.git` and a write's temporary file, are no part of a bundle.
 */
export function listTree(root: string): { folders: string[]; markdown: string[]; faults: Map<string, string> } {
  const tree = { folders: [""], markdown: [] as string[], faults: new Map<string, string>() };
  for (const folder of tree.folders) {
    let entries: Dirent[] = [];
    try {
      entries = readdirSync(join(root, folder), { withFileTypes: true });
    } catch (error) {
      if (folder === "") throw new Error(`The bundle's folder ${root} cannot be read (${codeOf(error)}).`);
      tree.faults.set(folder, `the folder cannot be read (${codeOf(error)}).`);
    }
    for (const entry of entries) {
      if (entry.name.startsWith(".")) continue;
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      if (entry.isDirectory()) tree.folders.push(path);
      else if (entry.isFile() && entry.name.endsWith(".md")) tree.markdown.push(path);
    }
  }
  tree.folders.sort(compareIds);
  tree.markdown.sort((a, b) => compareIds(a.slice(0, -3), b.slice(0, -3)));
  return tree;
}

/** Throws with the reason, for a file that is too large or is not an ordinary one. */
export function readBytes(file: string): Buffer {
  const stats = lstatSync(file);
  if (!stats.isFile()) throw new Error("this is not a file.");
  if (stats.size > MAX_FILE_BYTES) throw new Error(`larger than the limit of ${MAX_FILE_BYTES >> 20} MiB. Split it.`);
  return readFileSync(file);
}

export type FileText =
  (ShownText & { utf8: boolean; fault?: undefined }) | { text?: undefined; lossy?: undefined; fault: string };

export function readFileText(file: string): FileText {
  try {
    const bytes = readBytes(file);
    const { text, lossy } = showText(bytes);
    return { text: text.replaceAll("\0", "\ufffd"), lossy, utf8: !lossy && detectEncoding(bytes) === "utf-8" };
  } catch (error) {
    return { fault: codeOf(error) ? `the file cannot be read (${codeOf(error)}).` : messageOf(error) };
  }
}

type Reference = { status: "url" | "missing" | "unsafe" } | { status: "resolved"; file: string };

/** Where a path in the frontmatter of the concept `id` leads. Only `./` and `../` start at the concept's folder. */
export async function resolveReference(root: string, id: string, written: string): Promise<Reference> {
  if (/\\|^[A-Za-z]:(?!\/\/)/.test(written)) return { status: "unsafe" };
  if (isExternal(written) || /^urn:/i.test(written)) return { status: "url" };
  const path = posix.join(".", /^\.\.?\//.test(written) ? parentOf(id) : "", written);
  if (path.split("/")[0] === "..") return { status: "unsafe" };
  try {
    const file = await confine(root, path, { followLinks: false });
    lstatSync(file);
    return { status: "resolved", file };
  } catch (error) {
    return { status: isRefusal(error) ? "unsafe" : "missing" };
  }
}
