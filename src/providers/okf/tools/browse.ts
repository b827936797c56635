import { posix } from "node:path";
import { compareText } from "../../../base/values.js";
import { Refusal } from "../../../provider.js";
import type { Bundle } from "../bundle/bundle.js";
import { nameOf, parentOf } from "../bundle/ids.js";
import { type OkfTool, okfTool } from "./define.js";
import { paragraphs, section } from "./format.js";

function parseFolder(path: string): string {
  const segments = path.split(/[\\/]/);
  if (/^([\\/]|[A-Za-z]:)/.test(path) || segments.includes("..")) {
    throw new Refusal(`"${path}" is absolute or holds "..". Give a folder inside the bundle, or no path for its root.`);
  }
  return segments.filter((segment) => segment !== "" && segment !== ".").join("/");
}

function listFolder(bundle: Bundle, folder: string): string {
  const prefix = folder && `${folder}/`;
  const subfolders = new Set<string>();
  const concepts: string[] = [];
  for (const { id, title } of bundle.concepts.values()) {
    if (parentOf(id) === folder) concepts.push(`${id} — ${title ?? nameOf(id)}`);
    else if (id.startsWith(prefix)) subfolders.add(id.slice(prefix.length, id.indexOf("/", prefix.length)));
  }
  return paragraphs(
    `# ${folder || "(bundle root)"}`,
    subfolders.size > 0 && section("Subdirectories", [...subfolders].sort(compareText)),
    concepts.length > 0 && section("Concepts", concepts),
    subfolders.size + concepts.length === 0 && "(empty)",
  );
}

export const browse: OkfTool = okfTool<{ path?: string | null }>(
  {
    name: "okf_browse",
    title: "Browse a folder",
    description:
      "List one folder of the knowledge bundle. Returns the folder's index, or else its subfolders and concepts. " +
      "Without a path, lists the root.",
    optional: { path: { type: "string", description: "A folder from the bundle's root, as in tables." } },
  },
  async ({ path }, store) => {
    const folder = parseFolder(path?.trim() ?? "");
    const bundle = await store.read();
    if (!bundle.folders.includes(folder)) {
      throw new Error(`Folder "${folder}" not found. Call okf_browse with no path to list the root.`);
    }
    const file = posix.join(folder, "index.md");
    const index = bundle.indexes.get(file);
    if (index?.fault) throw new Error(`${file}: ${index.fault}`);
    return index?.text ?? listFolder(bundle, folder);
  },
);
