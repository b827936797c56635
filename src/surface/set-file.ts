import { UserError } from "../base/errors.js";
import { suggestName } from "../base/suggest.js";
import { isObject, type JsonObject } from "../base/values.js";
import { type MarkdownFile, parseMarkdown } from "../files/front-matter.js";
import { readText } from "../files/text.js";
import type { KeyPath } from "../files/yaml.js";
import { ALWAYS_LOAD, SEARCH_HINT, TOOL_NAME } from "./host-limits.js";
import type { DescriptionSet, ParameterWording, SetProblem, ToolWording } from "./set.js";

const MAX_SET_FILE_BYTES = 1024 * 1024;
const TOOL_KEYS = ["name", "title", "parameters", SEARCH_HINT, ALWAYS_LOAD, "notes", "original"];
const PARAMETER_KEYS = ["description", "default", "hidden", "omit-description", "notes", "original"];
const SET_KEYS = ["extends", "tools", "parameters", "compact-schemas", "split-seed", "notes", "original"];

const MISPLACED = new Map([
  ["description", 'Write the description below the closing "---".'],
  ["_meta", `Write "${SEARCH_HINT}" or "${ALWAYS_LOAD}" at the top of a tool's front matter.`],
]);

function open(file: string): MarkdownFile {
  return parseMarkdown(readText(file, MAX_SET_FILE_BYTES), file);
}

function unknownKeys(source: MarkdownFile, data: JsonObject, at: KeyPath, known: string[]): SetProblem[] {
  return Object.keys(data)
    .filter((key) => !known.includes(key))
    .map((key) => ({
      rule: "unknown-key",
      place: source.placeOf([...at, key]),
      message: `the key "${key}" has no effect.`,
      fix: MISPLACED.get(key) ?? suggestName(key, known),
    }));
}

/** `""` looks like a way to remove text. A key with no value at all, as `init` writes it, does not. */
function blankTexts(source: MarkdownFile, data: JsonObject, at: KeyPath, keys: string[]): SetProblem[] {
  return keys
    .filter((key) => typeof data[key] === "string" && data[key].trim() === "")
    .map((key) => ({
      rule: "blank-text",
      place: source.placeOf([...at, key]),
      message: `"${[...at, key].join(".")}" is blank, and a blank keeps the server's text.`,
      fix: "Write the new text, or remove the key.",
    }));
}

function optionalText(source: MarkdownFile, value: unknown, path: KeyPath): string | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value === "string") return value.trim() || undefined;
  throw new UserError(`"${path.join(".")}" must be text. Put it in quotes.`, { place: source.placeOf(path) });
}

function optionalSwitch(source: MarkdownFile, value: unknown, path: KeyPath): boolean | undefined {
  if (value === undefined || value === null || typeof value === "boolean") return value ?? undefined;
  throw new UserError(`"${path.join(".")}" must be true or false.`, { place: source.placeOf(path) });
}

function optionalMapping(source: MarkdownFile, value: unknown, path: KeyPath, example: string): JsonObject {
  if (value === undefined || value === null) return {};
  if (isObject(value)) return value;
  throw new UserError(`"${path.join(".")}" must be a mapping, as in "${example}".`, { place: source.placeOf(path) });
}

function readParameters(source: MarkdownFile, problems: SetProblem[]): Map<string, ParameterWording> {
  const parameters = new Map<string, ParameterWording>();
  const all = optionalMapping(source, source.data.parameters, ["parameters"], "limit: { description: ... }");
  for (const [name, value] of Object.entries(all)) {
    const at = ["parameters", name];
    const entry = optionalMapping(source, value, at, "description: ...");
    problems.push(...unknownKeys(source, entry, at, PARAMETER_KEYS), ...blankTexts(source, entry, at, ["description"]));
    const description = optionalText(source, entry.description, [...at, "description"]);
    const original = typeof entry.original === "string" ? entry.original : undefined;
    const [hidden, omitDescription] = ["hidden", "omit-description"].map((key) =>
      optionalSwitch(source, entry[key], [...at, key]),
    );
    const place = source.placeOf(at);
    if (omitDescription && description) {
      throw new UserError(`"${name}" has both "description" and "omit-description". Keep one.`, { place });
    }
    parameters.set(name, { description, default: entry.default, hidden, omitDescription, original, place });
  }
  return parameters;
}

/** Reads one `<tool>.md`, adding to `problems` what has no effect in it. */
export function readToolFile(file: string, label: string, problems: SetProblem[]): ToolWording {
  const source = open(file);
  const { data } = source;
  problems.push(
    ...unknownKeys(source, data, [], TOOL_KEYS),
    ...blankTexts(source, data, [], ["name", "title", SEARCH_HINT]),
  );
  const name = optionalText(source, data.name, ["name"]);
  if (name !== undefined && !TOOL_NAME.test(name)) {
    throw new UserError(`"${name}" cannot name a tool. Use 1 to 128 letters, digits, "_", "-" or ".".`, {
      place: source.placeOf(["name"]),
    });
  }
  const marks = Object.entries({
    [SEARCH_HINT]: optionalText(source, data[SEARCH_HINT], [SEARCH_HINT]),
    [ALWAYS_LOAD]: optionalSwitch(source, data[ALWAYS_LOAD], [ALWAYS_LOAD]),
  }).filter(([, value]) => value !== undefined);
  return {
    file,
    label,
    meta: marks.length ? Object.fromEntries(marks) : undefined,
    name,
    description: source.body.trim() || undefined,
    title: optionalText(source, data.title, ["title"]),
    original: typeof data.original === "string" ? data.original : undefined,
    parameters: readParameters(source, problems),
  };
}

export interface SetHeader
  extends Pick<
    DescriptionSet,
    "instructions" | "originalInstructions" | "filter" | "parameters" | "compactSchemas" | "splitSeed"
  > {
  parent?: { name: string; place: SetProblem["place"] };
}

/** Reads `_set.md`, adding to `problems` what has no effect in it. */
export function readSetHeader(file: string, problems: SetProblem[]): SetHeader {
  const source = open(file);
  const { data } = source;
  problems.push(...unknownKeys(source, data, [], SET_KEYS));
  const header: SetHeader = {
    instructions: source.body.trim() || undefined,
    parameters: readParameters(source, problems),
    compactSchemas: optionalSwitch(source, data["compact-schemas"], ["compact-schemas"]),
  };
  const seed = data["split-seed"] ?? undefined;
  if (seed !== undefined && !Number.isInteger(seed)) {
    throw new UserError('"split-seed" must be a whole number. Restore it, or remove it.', {
      place: source.placeOf(["split-seed"]),
    });
  }
  header.splitSeed = seed as number | undefined;
  if (header.instructions && typeof data.original === "string") {
    header.originalInstructions = { text: data.original, place: source.placeOf(["original"]) };
  }
  const parent = optionalText(source, typeof data.extends === "number" ? `${data.extends}` : data.extends, ["extends"]);
  if (parent) header.parent = { name: parent, place: source.placeOf(["extends"]) };
  if (data.tools !== undefined && data.tools !== null) {
    const place = source.placeOf(["tools"]);
    const patterns: unknown[] = [data.tools].flat();
    if (patterns.length === 0 || !patterns.every((pattern) => typeof pattern === "string")) {
      throw new UserError('"tools" must list names or globs, as in "tools: [a, b_*]".', { place });
    }
    header.filter = { patterns, place };
  }
  return header;
}
