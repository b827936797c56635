import { readdirSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { type Place, UserError } from "../base/errors.js";
import { suggestName } from "../base/suggest.js";
import { isToolFile, toolFileStem, toolNameOf } from "./file-names.js";
import { type DescriptionSet, inherit, mergeParameters, ORIGINAL, originalSet, type SetProblem } from "./set.js";
import { readSetHeader, readToolFile, type SetHeader } from "./set-file.js";

export interface SetChoice {
  /** The folder that holds the sets or, without `descriptionSet`, the files of one. By default `./descriptions`. */
  descriptions?: string;
  descriptionSet?: string;
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** Of `a.md` and `a.MD`, only one could count. */
function refuseTwins(folder: string, files: string[], subjectOf: (file: string) => string): void {
  const seen = new Map<string, string>();
  for (const file of files) {
    const twin = seen.get(subjectOf(file));
    if (twin) throw new UserError(`${twin} words the same thing. Keep one.`, { place: { file: join(folder, file) } });
    seen.set(subjectOf(file), file);
  }
}

function readFolder(folder: string, name: string, setsFolder: string, chain: string[]): DescriptionSet {
  const problems: SetProblem[] = [];
  const files = readdirSync(folder).sort();
  const isHeader = (file: string): boolean => file.toLowerCase() === "_set.md";
  refuseTwins(folder, files.filter(isHeader), () => "");
  refuseTwins(folder, files.filter(isToolFile), (file) => toolFileStem(toolNameOf(file)));
  const headerFile = files.find(isHeader);
  const header: SetHeader = headerFile ? readSetHeader(join(folder, headerFile), problems) : {};
  const base = header.parent
    ? readNamedSet(setsFolder, header.parent.name, [...chain, name], header.parent.place)
    : originalSet();

  const tools = new Map(base.tools);
  const keys = new Map([...tools.keys()].map((tool) => [toolFileStem(tool), tool]));
  for (const file of files.filter(isToolFile)) {
    // A long name may be whole in one set's file name, and shortened in another's.
    const tool = keys.get(toolFileStem(toolNameOf(file))) ?? toolNameOf(file);
    tools.set(tool, inherit(tools.get(tool), readToolFile(join(folder, file), `${name}/${file}`, problems)));
  }
  return {
    name,
    tools,
    parameters: mergeParameters(base.parameters, header.parameters),
    compactSchemas: header.compactSchemas ?? base.compactSchemas,
    splitSeed: header.splitSeed ?? base.splitSeed,
    instructions: header.instructions ?? base.instructions,
    instructionsFile: header.instructions && headerFile ? join(folder, headerFile) : base.instructionsFile,
    originalInstructions: (header.instructions ? header : base).originalInstructions,
    filter: header.filter ?? base.filter,
    problems: [...base.problems, ...problems],
  };
}

function readNamedSet(setsFolder: string, name: string, chain: string[], place?: Place): DescriptionSet {
  if (name === ORIGINAL) return originalSet();
  if (chain.includes(name)) {
    throw new UserError(`sets extend each other in a circle (${[...chain, name].join(" > ")}). Remove one "extends".`, {
      place,
    });
  }
  const known = isFolder(setsFolder) ? readdirSync(setsFolder).filter((each) => isFolder(join(setsFolder, each))) : [];
  if (!known.includes(name)) {
    const remedy = known.length
      ? suggestName(name, [ORIGINAL, ...known.sort()])
      : 'Create it, or name the folder that holds your sets with "--descriptions" ("descriptions" in a suite).';
    throw new UserError(`There is no set "${name}" in ${setsFolder}. ${remedy}`, { place });
  }
  return readFolder(join(setsFolder, name), name, setsFolder, chain);
}

/** Reads a set's files, once. With neither choice made, it is the original wording. */
export function loadSet({ descriptions, descriptionSet }: SetChoice, place?: Place): DescriptionSet {
  if (descriptionSet !== undefined) return readNamedSet(descriptions ?? "descriptions", descriptionSet, [], place);
  if (descriptions === undefined) return originalSet();
  if (!isFolder(descriptions)) {
    throw new UserError('no such folder. Give "--descriptions" a folder of Markdown files, or of sets.', {
      place: { file: descriptions },
    });
  }
  return readFolder(descriptions, basename(resolve(descriptions)), join(descriptions, ".."), []);
}
