// The set that `tune` or `trim` makes: in memory while it is tried, and then as ordinary files.

import { lstatSync, renameSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UserError } from "../base/errors.js";
import { groupBy } from "../base/tally.js";
import { scratchIn, writeAside } from "../files/folder.js";
import { loadYaml } from "../files/yaml.js";
import { checkSetName, toolFiles, wordingFor } from "../surface/file-names.js";
import { parametersOf } from "../surface/find-parameter.js";
import { SEARCH_HINT } from "../surface/host-limits.js";
import { type DescriptionSet, inherit, ORIGINAL } from "../surface/set.js";
import type { Surface } from "../surface/surface.js";
import { type Edits, INSTRUCTIONS } from "./edits.js";

export interface NewSet {
  name: string;
  folder: string;
  /** What it starts from. */
  base: Surface;
  splitSeed: number;
}

interface ToolEdits {
  description?: string;
  hint?: string;
  parameters: [path: string, text: string][];
  notes?: string[];
}

/** By the tool's original name and its file's. */
function byFile({ texts }: Edits): [tool: string, file: string, edits: ToolEdits][] {
  const byTool = groupBy(
    texts.filter(({ tool }) => tool !== INSTRUCTIONS),
    ({ tool }) => tool,
  );
  return [...toolFiles([...byTool.keys()])].map(([tool, file]) => {
    const own = byTool.get(tool) ?? [];
    const notes = [...new Set(own.flatMap((each) => each.notes ?? []).filter(Boolean))];
    return [
      tool,
      file,
      {
        description: own.find(({ parameter, searchHint }) => parameter === undefined && !searchHint)?.text,
        hint: own.find(({ searchHint }) => searchHint)?.text,
        parameters: own.flatMap(({ parameter, text }) => (parameter === undefined ? [] : [[parameter, text]])),
        notes: notes.length ? notes : undefined,
      },
    ];
  });
}

const instructionsIn = ({ texts }: Edits): Edits["texts"][number] | undefined =>
  texts.find(({ tool }) => tool === INSTRUCTIONS);

/** What loading the written files would give. */
export function setInMemory({ name, folder, base: { set }, splitSeed }: NewSet, edits: Edits): DescriptionSet {
  const tools = new Map(set.tools);
  for (const [tool, fileName, { description, hint, parameters: texts }] of byFile(edits)) {
    const file = join(folder, fileName);
    const parameters = new Map(
      texts.map(([path, text]) => [
        path,
        { ...(text ? { description: text } : { omitDescription: true }), place: { file } },
      ]),
    );
    const meta = hint ? { [SEARCH_HINT]: hint } : undefined;
    tools.set(
      tool,
      inherit(wordingFor(set, tool), { file, label: `${name}/${fileName}`, description, meta, parameters }),
    );
  }
  const instructions = instructionsIn(edits)?.text ?? set.instructions;
  return { ...set, name, tools, instructions, splitSeed, compactSchemas: edits.compactSchemas ?? set.compactSchemas };
}

/** The front matter is always there, so that no body can be taken for it. A file with a NUL would not be read. */
function markdownFile(data: object, body = ""): string {
  return `---\n${loadYaml().stringify(data, { lineWidth: 0, doubleQuotedAsJSON: true })}---\n${body && `${body.replaceAll("\0", "")}\n`}`;
}

function filesOf({ base, splitSeed }: NewSet, edits: Edits): Map<string, string> {
  const provided = new Map(base.catalog.tools().map((tool) => [tool.name, tool]));
  const instructions = instructionsIn(edits);
  const header = {
    extends: base.set.name === ORIGINAL ? undefined : base.set.name,
    "compact-schemas": edits.compactSchemas,
    "split-seed": splitSeed,
    notes: [instructions?.notes ?? [], edits.notes ?? []].flat().filter(Boolean),
    original: instructions && (base.catalog.instructions() ?? ""),
  };
  const files = new Map([["_set.md", markdownFile(header, instructions?.text)]]);
  for (const [name, file, { description, hint, parameters: texts, notes }] of byFile(edits)) {
    const tool = provided.get(name);
    const originals = new Map(parametersOf(tool?.inputSchema).map(([path, each]) => [path, each.description]));
    const entries = texts.map(
      ([path, text]) =>
        [
          path,
          { original: originals.get(path), ...(text ? { description: text } : { "omit-description": true }) },
        ] as const,
    );
    const original = description === undefined ? undefined : (tool?.description ?? "");
    const parameters = entries.length ? new Map(entries) : undefined;
    files.set(file, markdownFile({ notes, original, [SEARCH_HINT]: hint, parameters }, description));
  }
  return files;
}

export function assertNew({ name, folder }: Pick<NewSet, "name" | "folder">): void {
  checkSetName(name);
  if (!lstatSync(folder, { throwIfNoEntry: false })) return;
  throw new UserError("this exists, and no set is ever overwritten. Give --into another name.", {
    place: { file: folder },
  });
}

/** The folder appears whole or not at all, so that a killed run can be started again. */
export async function writeSet(set: NewSet, edits: Edits): Promise<void> {
  const scratch = scratchIn(join(set.folder, ".."));
  try {
    await writeAside(scratch.path, set.folder, filesOf(set, edits));
    assertNew(set);
    renameSync(scratch.path, set.folder);
  } catch (cause) {
    if (cause instanceof UserError) throw cause;
    throw new UserError(
      `The set cannot be written to ${set.folder} (${messageOf(cause)}). Make room there, or check "descriptions" in the suite.`,
      { cause },
    );
  } finally {
    await scratch.remove();
  }
}
