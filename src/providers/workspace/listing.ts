// The two tools that list files: by a glob, and by folder.

import type { Dirent } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { compareText } from "../../base/values.js";
import { defineTool, Refusal, type Tool } from "../../provider.js";
import { closedObjectOf, filesResult, READ_ONLY } from "../common/tools.js";
import { locate } from "./paths.js";
import { cutAdvice, MAX_ROWS } from "./results.js";
import { matchingFiles, visibleFiles } from "./ripgrep.js";

export function globTool(root: string): Tool {
  return defineTool<{ pattern: string; limit: number }>(
    {
      name: "rt_glob",
      description: "Find files by name or extension, in any folder, with a glob pattern.",
      inputSchema: closedObjectOf(
        { pattern: { type: "string", description: "Glob, such as *.md or src/**/*.ts", minLength: 1 } },
        { limit: { type: "integer", description: "Most files", minimum: 1, default: 200 } },
      ),
      annotations: READ_ONLY,
    },
    async ({ pattern, limit }, { signal }) => {
      const all = (await matchingFiles(root, pattern, signal)).sort();
      if (all.length === 0) return filesResult(["No file matches. Files that .gitignore excludes are left out."], []);
      const shown = all.slice(0, Math.min(limit, MAX_ROWS));
      const cut = `[Cut: ${shown.length} of ${all.length} files. ${cutAdvice(limit, "the pattern")}]`;
      return filesResult(shown.length < all.length ? [...shown, cut] : shown, shown);
    },
  );
}

async function holdsNoFile(folder: string): Promise<boolean> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => undefined);
  if (!entries?.every((entry) => entry.isDirectory())) return false;
  for (const { name } of entries) if (!(await holdsNoFile(join(folder, name)))) return false;
  return true;
}

/** The names directly in `folder` that are, or hold, a visible file. */
async function visibleNames(root: string, folder: string, signal: AbortSignal): Promise<Set<string>> {
  const prefix = folder ? `${folder}/` : "";
  const inside = (await visibleFiles(root, signal)).filter((path) => path.startsWith(prefix));
  return new Set(inside.map((path) => path.slice(prefix.length).split("/", 1).join()));
}

/** An entry's row, or nothing if it is left out. */
async function rowOf(root: string, folder: string, entry: Dirent, visible: Set<string>): Promise<string | undefined> {
  const { name } = entry;
  if (visible.has(name)) return entry.isDirectory() ? `${name}/` : name;
  if (entry.isFile() || /\p{Cc}/u.test(name)) return undefined;
  const target = await locate(root, join(folder, name)).catch(() => undefined);
  if (!target) return undefined;
  if (entry.isSymbolicLink()) return `${name} -> ${target.path || "."}${target.stats.isDirectory() ? "/" : ""}`;
  return (await holdsNoFile(target.real)) ? `${name}/` : undefined;
}

export function listDirectoryTool(root: string): Tool {
  return defineTool<{ path: string }>(
    {
      name: "rt_list_directory",
      description: "List the files and subfolders directly inside one folder.",
      inputSchema: closedObjectOf(
        {},
        { path: { type: "string", description: "Folder, from the workspace root", default: "." } },
      ),
      annotations: READ_ONLY,
    },
    async ({ path }, { signal }) => {
      const folder = await locate(root, path);
      if (!folder.stats.isDirectory()) throw new Refusal(`"${path}" is a file. Name a folder, or read the file.`);
      const visible = await visibleNames(root, folder.path, signal);
      const entries = (await readdir(folder.real, { withFileTypes: true })).sort((a, b) => compareText(a.name, b.name));
      const rows: string[] = [];
      for (const entry of entries) {
        signal.throwIfAborted();
        const row = await rowOf(root, folder.path, entry, visible);
        if (row) rows.push(row);
      }
      const lines = rows.slice(0, MAX_ROWS);
      if (rows.length > MAX_ROWS) lines.push(`[Cut: ${MAX_ROWS} of ${rows.length} entries. Find the rest by glob.]`);
      if (rows.length < entries.length)
        lines.push(`[Left out as ignored or not served: ${entries.length - rows.length}]`);
      return lines.join("\n") || "The folder is empty.";
    },
  );
}
