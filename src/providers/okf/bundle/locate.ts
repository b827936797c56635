import { dirname, join, resolve } from "node:path";
import { realFolder } from "../../../files/confine.js";
import { readBytes, showText } from "../../../files/text.js";
import { type ProviderHost, UserError } from "../../../provider.js";
import { parseDocument } from "./document.js";
import { MAX_FILE_BYTES } from "./files.js";

function isMarked(folder: string): boolean {
  try {
    const { text } = showText(readBytes(join(folder, "index.md"), MAX_FILE_BYTES));
    const version = parseDocument(text).data.okf_version;
    return version === null || (version !== undefined && typeof version !== "object");
  } catch {
    return false;
  }
}

function discover(folder: string): string | undefined {
  const found = [folder, join(folder, "knowledge")].find(isMarked);
  return found ?? (dirname(folder) === folder ? undefined : discover(dirname(folder)));
}

/** The bundle's real path: the flag, then the variable, then the nearest folder whose index has `okf_version`. */
export function locateBundle(flag: string | undefined, { cwd, env }: ProviderHost): string {
  for (const [origin, value] of Object.entries({ "--bundle": flag, OKF_BUNDLE_ROOT: env.OKF_BUNDLE_ROOT })) {
    if (value?.trim()) return realFolder(resolve(cwd, value.trim()), origin);
  }
  const found = discover(cwd);
  if (found) return realFolder(found, "--bundle");
  throw new UserError(
    `No OKF bundle was found at or above ${cwd}. Give --bundle <folder>, set OKF_BUNDLE_ROOT, ` +
      `or put okf_version: "0.2" in the front matter of the bundle's index.md.`,
  );
}
