import { posix } from "node:path";
import { groupBy } from "../../../base/tally.js";
import { compareText } from "../../../base/values.js";
import type { Bundle } from "./bundle.js";
import { compareIds, nameOf, parentOf } from "./ids.js";

interface Entry {
  group: string;
  title: string;
  /** The file or folder that it stands for. */
  name: string;
  link: string;
  description?: string;
}

function formatEntry({ title, link, description }: Entry): string {
  return `* [${title.replace(/[[\]\\]/g, "\\$&")}](${link})${description ? ` - ${description}` : ""}\n`;
}

function formatIndex(entries: Entry[]): string {
  const byTitle = entries.toSorted((a, b) => compareText(a.title.toLowerCase(), b.title.toLowerCase()));
  return [...groupBy(byTitle, ({ group }) => group)]
    .sort(([a], [b]) => compareText(a, b))
    .map(([group, members]) => `# ${group}\n\n${members.map(formatEntry).join("")}`)
    .join("\n");
}

function summarise(entries: Entry[]): string | undefined {
  if (entries.length === 0) return undefined;
  const only = entries.length === 1 ? entries[0]?.description : undefined;
  return only ?? `Contains ${entries.length}: ${entries.map(({ title }) => title).join(", ")}.`;
}

/** Discovery goes by the root index's `okf_version`, so it is carried over even from frontmatter that is broken. */
function versionHeader(rootIndex = ""): string {
  const frontmatter = /^---[ \t]*\n(.*?)(^---[ \t]*$|(?!.))/ms.exec(rootIndex);
  const yaml = frontmatter?.index === 0 ? (frontmatter[1] ?? "") : "";
  const version = /(?:^|[\s{,])["']?okf_version["']?[ \t]*:[ \t]*("[^"\n]*"|'[^'\n]*'|[^\s,}#]*)/.exec(yaml)?.[1];
  return version === undefined ? "" : `---\nokf_version: ${version}\n---\n\n`;
}

/** The text of each `index.md` by its path, deepest first. A folder with nothing to list gets none. */
export function planIndexes(bundle: Bundle): Map<string, string> {
  const depth = (folder: string): number => (folder ? folder.split("/").length : 0);
  const concepts = groupBy(bundle.concepts.values(), ({ id }) => parentOf(id));
  const children = groupBy(bundle.folders.filter(Boolean), parentOf);
  const listed = new Map<string, Entry[]>();
  const plan = new Map<string, string>();

  for (const folder of bundle.folders.toSorted((a, b) => depth(b) - depth(a) || compareIds(a, b))) {
    const entries = (concepts.get(folder) ?? []).map(({ id, type, title, description }): Entry => {
      const name = `${nameOf(id)}.md`;
      return { group: type ?? "Other", title: title ?? nameOf(id), name, link: name, description };
    });
    for (const child of children.get(folder) ?? []) {
      if (!plan.has(`${child}/index.md`) && !bundle.files.has(`${child}/index.md`)) continue;
      const [name, description] = [nameOf(child), summarise(listed.get(child) ?? [])];
      entries.push({ group: "Subdirectories", title: name, name, link: `${encodeURI(name)}/index.md`, description });
    }
    if (entries.length === 0) continue;
    entries.sort((a, b) => compareText(a.name, b.name));
    listed.set(folder, entries);
    const header = folder === "" ? versionHeader(bundle.files.get("index.md")?.text) : "";
    plan.set(posix.join(folder, "index.md"), header + formatIndex(entries));
  }
  return plan;
}
