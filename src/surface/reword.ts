import { UserError } from "../base/errors.js";
import { suggestName } from "../base/suggest.js";
import { compareText, type JsonObject, objectAt } from "../base/values.js";
import { assertWalkable } from "../catalog/readable.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { merged } from "../json/exact.js";
import { compactSchema } from "./compact.js";
import { hasHashedFiles, hashedStem, wordingFor } from "./file-names.js";
import { nameMatcher } from "./filter.js";
import { requiredParameter, rewordParameters, sharedWordingFor } from "./parameters.js";
import {
  type DescriptionSet,
  isStale,
  mergeParameters,
  ORIGINAL,
  type ParameterWording,
  type SetProblem,
  staleOriginal,
  type ToolWording,
} from "./set.js";

/** Which file or fallback gave a tool's description, and why. */
export interface TextSource {
  kind: "file" | "fallback";
  /** The set's file for this tool, if it has one. */
  file?: string;
  reason: string;
  /** Present when the set renames the tool. */
  originalName?: string;
}

export interface SurfaceTool {
  /** The `tools/list` entry that a model is shown. */
  definition: ToolDefinition;
  /** The name that cases, filters and the spool use. */
  originalName: string;
  source: TextSource;
  /** The set's defaults, applied when the caller leaves the argument out. */
  defaults: JsonObject;
}

export interface Reworded {
  /** Sorted by the name shown. */
  tools: SurfaceTool[];
  problems: SetProblem[];
}

function sourceOf(wording: ToolWording): TextSource {
  return wording.description === undefined
    ? { kind: "fallback", file: wording.label, reason: "the file's body is blank" }
    : { kind: "file", file: wording.label, reason: "the set has a file for this tool" };
}

/** What a set says of one tool's parameters, in the tool's file and in `_set.md`. */
export function parameterWordingFor(tool: ToolDefinition, set: DescriptionSet): Map<string, ParameterWording> {
  const own = wordingFor(set, tool.name)?.parameters;
  if (own?.size || set.parameters?.size || set.compactSchemas) assertWalkable(tool);
  return mergeParameters(sharedWordingFor(tool.inputSchema, set), own);
}

function rewordTool(tool: ToolDefinition, set: DescriptionSet, problems: SetProblem[]): SurfaceTool {
  const wording = wordingFor(set, tool.name);
  const parameters = rewordParameters(tool.inputSchema, parameterWordingFor(tool, set));
  problems.push(...parameters.problems);
  const { defaults } = parameters;
  const inputSchema = set.compactSchemas ? compactSchema(parameters.inputSchema, tool.name) : parameters.inputSchema;
  if (!wording) {
    const reason = set.name === ORIGINAL ? "no set is applied" : "the set has no file for this tool";
    const definition = inputSchema === tool.inputSchema ? tool : merged(tool, { inputSchema });
    return { definition, originalName: tool.name, source: { kind: "fallback", reason }, defaults };
  }
  if (isStale(wording.original, tool.description, wording.description)) {
    problems.push(staleOriginal({ file: wording.file, line: 1 }, "this file", tool.description));
  }

  const definition: ToolDefinition = merged(tool, { name: wording.name ?? tool.name, inputSchema });
  if (wording.title !== undefined) definition.title = wording.title;
  if (wording.meta) definition._meta = merged(objectAt(tool, "_meta"), wording.meta);
  if (wording.description !== undefined) definition.description = wording.description;
  const source = sourceOf(wording);
  if (definition.name !== tool.name) source.originalName = tool.name;
  return { definition, originalName: tool.name, source, defaults };
}

function assertNamesDiffer(sorted: SurfaceTool[], set: DescriptionSet): void {
  for (const [index, tool] of sorted.entries()) {
    const before = sorted[index - 1];
    if (before?.definition.name !== tool.definition.name) continue;
    const renamed = wordingFor(set, (tool.source.originalName ? tool : before).originalName);
    throw new UserError(
      `"${before.originalName}" and "${tool.originalName}" would both be named "${tool.definition.name}". Change "name".`,
      { place: renamed && { file: renamed.file, line: 1 } },
    );
  }
}

/** The entries of `_set.md`'s `parameters` that change none of these tools. */
function strayParameters(set: DescriptionSet, tools: readonly ToolDefinition[]): SetProblem[] {
  // A wrapped server that waits for its host has listed nothing yet.
  if (!set.parameters?.size || tools.length === 0) return [];
  const applied = tools.map(({ inputSchema }) => sharedWordingFor(inputSchema, set));
  return [...set.parameters].flatMap(([name, { hidden, place }]): SetProblem[] => {
    const uses = applied.flatMap((each) => each.get(name) ?? []);
    if (uses.length) return hidden && !uses.some((use) => use.hidden) ? [requiredParameter(name, place)] : [];
    const known = new Set(tools.flatMap(({ inputSchema }) => Object.keys(inputSchema?.properties ?? {})));
    return [
      {
        rule: "unknown-parameter",
        place,
        message: `no tool has a parameter "${name}".`,
        fix: suggestName(name, [...known]),
      },
    ];
  });
}

/** What `set` says that concerns none of these tools. */
export function strayWording(set: DescriptionSet, tools: readonly ToolDefinition[]): SetProblem[] {
  return [...strayFiles(set, [...new Set(tools.map(({ name }) => name))]), ...strayParameters(set, tools)];
}

function strayFiles(set: DescriptionSet, toolNames: readonly string[]): SetProblem[] {
  const known = new Set(hasHashedFiles(set) ? [...toolNames, ...toolNames.map(hashedStem)] : toolNames);
  return [...set.tools]
    .filter(([name]) => !known.has(name))
    .map(([name, { file }]) => ({
      rule: "unknown-tool",
      place: { file, line: 1 },
      message: `no tool is named "${name}", so this file has no effect.`,
      fix: `Rename or remove it. ${suggestName(name, toolNames)}`,
    }));
}

/** `tools` after the filter and one set. Only what the set changes is changed. */
export function applySet(tools: readonly ToolDefinition[], set: DescriptionSet, filter?: readonly string[]): Reworded {
  const { tools: offered, problems } = rewordTools(tools, set, filter);
  return { tools: offered, problems: [...set.problems, ...strayWording(set, tools), ...problems] };
}

/** `applySet` for some of the tools that the set is about. It gives only the problems that these have. */
export function rewordTools(
  tools: readonly ToolDefinition[],
  set: DescriptionSet,
  filter?: readonly string[],
): Reworded {
  const problems: SetProblem[] = [];
  const filters = [filter, set.filter?.patterns].flatMap((patterns) => (patterns ? [nameMatcher(patterns)] : []));
  const offered = tools
    .filter((tool) => filters.every((matches) => matches(tool.name)))
    .map((tool) => rewordTool(tool, set, problems))
    .sort((a, b) => compareText(a.definition.name, b.definition.name));
  assertNamesDiffer(offered, set);
  // Shared wording would report its fault once for each tool.
  const distinct = new Map(problems.map((problem) => [JSON.stringify(problem), problem]));
  return { tools: offered, problems: [...distinct.values()] };
}
