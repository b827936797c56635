import { existsSync } from "node:fs";
import { join } from "node:path";
import { codeOf, messageOf, UserError } from "../base/errors.js";
import { PACKAGE_ROOT } from "./locations.js";
import { shellWord } from "./terminal.js";

export interface OptionalPackage {
  name: string;
  /** The version to suggest: the one that the tests run on. */
  version: string;
  /** What needs it, to begin a sentence: "Reading a DuckDB index". */
  neededFor: string;
}

/** The command that puts a package where this copy finds it, be it a clone, a project's dependency or global. */
export function installCommand(spec: string, packageRoot: string = PACKAGE_ROOT): string {
  const [owner = packageRoot, inside] = packageRoot.split(/[\\/]node_modules[\\/]/);
  if (inside !== undefined && !existsSync(join(owner, "package.json"))) return `npm install -g ${spec}`;
  return `npm install --prefix ${shellWord(owner)} ${spec}`;
}

/**
 * Loads a heavy package that is not installed by default, or throws a `UserError` with the command to run.
 *
 * ```ts
 * await importOptional({ name: "sharp", version: "0.34.0", neededFor: "Resizing" }, () => import("sharp"));
 * ```
 */
export async function importOptional<Module>(wanted: OptionalPackage, load: () => Promise<Module>): Promise<Module> {
  try {
    return await load();
  } catch (cause) {
    const missing = /MODULE_NOT_FOUND$/.test(codeOf(cause) ?? "") && messageOf(cause).includes(`'${wanted.name}'`);
    const state = missing ? "is not installed" : `failed to load (${messageOf(cause).split("\n")[0]})`;
    const command = installCommand(`${wanted.name}@${wanted.version}`);
    throw new UserError(`${wanted.neededFor} needs the package ${wanted.name}, which ${state}. Run: ${command}`, {
      cause,
    });
  }
}
