// The set that `tune` or `trim` makes: in memory while it is tried, and then as ordinary files.

import { lstatSync, renameSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UserError } from "../base/errors.js";
import { scratchIn, writeAside } from "../files/folder.js";
import { loadYaml } from "../files/yaml.js";
import { checkSetName, toolFiles, wordingFor } from "../surface/file-names.js";
import { parametersOf } from "../surface/find-parameter.js";
import { type DescriptionSet, inherit, mergeParameters, ORIGINAL, type ParameterWording } from "../surface/set.js";
import type { Surface } from "../surface/surface.js";

/** By parameter: its new text, or "" to leave its text out. */
export type ParameterEdits = Map<string, string>;

export interface ToolEdit {
  description?: string;
  parameters?: ParameterEdits;
  notes: string[];
}

/** Changes to the wording of a surface. Nothing but text can be changed. */
export interface Edits {
  /** By original name. */
  tools: Map<string, ToolEdit>;
  /** For every tool that has the parameter. */
  shared?: ParameterEdits;
  notes?: string[];
}

export interface NewSet {
  name: string;
  folder: string;
  /** What it starts from. */
  base: Surface;
  splitSeed: number;
}

function wordingsOf(edits: ParameterEdits | undefined, file: string): Map<string, ParameterWording> {
  return new Map(
    [...(edits ?? [])].map(([name, text]) => [
      name,
      { ...(text ? { description: text } : { omitDescription: true }), place: { file } },
    ]),
  );
}

/** What loading the written files would give. */
export function setInMemory({ name, folder, base: { set }, splitSeed }: NewSet, edits: Edits): DescriptionSet {
  const tools = new Map(set.tools);
  for (const [tool, file] of toolFiles([...edits.tools.keys()])) {
    const { description, parameters } = edits.tools.get(tool) as ToolEdit;
    const path = join(folder, file);
    const own = { file: path, label: `${name}/${file}`, description, parameters: wordingsOf(parameters, path) };
    tools.set(tool, inherit(wordingFor(set, tool), own));
  }
  const parameters = mergeParameters(set.parameters, wordingsOf(edits.shared, join(folder, "_set.md")));
  return { ...set, name, tools, parameters, splitSeed };
}

/** The front matter is always there, so that no body can be taken for it. A file with a NUL would not be read. */
function markdownFile(data: object, body = ""): string {
  return `---\n${loadYaml().stringify(data, { lineWidth: 0, doubleQuotedAsJSON: true })}---\n${body && `${body.replaceAll("\0", "")}\n`}`;
}

function parameterKeys(edits: ParameterEdits | undefined, originals?: Map<string, unknown>): object | undefined {
  const entries = [...(edits ?? [])].map(([name, text]) => {
    const wording = text ? { description: text } : { "omit-description": true };
    return [name, { original: originals?.get(name), ...wording }] as const;
  });
  return entries.length ? new Map(entries) : undefined;
}

function filesOf({ base, splitSeed }: NewSet, edits: Edits): Map<string, string> {
  const provided = new Map(base.catalog.tools().map((tool) => [tool.name, tool]));
  const header = {
    extends: base.set.name === ORIGINAL ? undefined : base.set.name,
    "split-seed": splitSeed,
    notes: edits.notes,
    parameters: parameterKeys(edits.shared),
  };
  const files = new Map([["_set.md", markdownFile(header)]]);
  for (const [name, file] of toolFiles([...edits.tools.keys()])) {
    const { description, parameters, notes } = edits.tools.get(name) as ToolEdit;
    const tool = provided.get(name);
    const originals = new Map(parametersOf(tool?.inputSchema).map(([path, each]) => [path, each.description]));
    const original = description === undefined ? undefined : (tool?.description ?? "");
    files.set(file, markdownFile({ original, notes, parameters: parameterKeys(parameters, originals) }, description));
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
