import { posix } from "node:path";
import { compareText } from "../../../base/values.js";

const SEGMENT = /^[A-Za-z0-9_][A-Za-z0-9_.-]*$/;

export const ID_RULE =
  'Each part between slashes takes letters, digits, "_", "." and "-", and begins with neither "." nor "-".';

/** A concept id in its normal form, or nothing if `text` is not one. */
export function parseId(text: string): string | undefined {
  const segments = text.split("/").filter(Boolean);
  return segments.length > 0 && segments.every((segment) => SEGMENT.test(segment)) ? segments.join("/") : undefined;
}

/** Segment by segment, so that `a/b` comes before `a-b`. */
export function compareIds(a: string, b: string): number {
  return compareText(a.replaceAll("/", "\0"), b.replaceAll("/", "\0"));
}

/** The folder of an id or a path; the root is `""`. */
export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function isExternal(target: string): boolean {
  return /:\/\/|^(\/\/|mailto:|tel:|data:)/i.test(target);
}

/** The id that a link in the concept `from` points at, or nothing if it is an anchor, a folder or a URL. */
export function linkedId(from: string, target: string): string | undefined {
  const [path = ""] = target.split("#", 1);
  if (path === "" || path.endsWith("/") || isExternal(target)) return undefined;
  const fromRoot = posix.join("/", path.startsWith("/") ? "" : parentOf(from), path);
  return parseId(fromRoot.replace(/\.md$/, ""));
}
