import { isAbsolute, posix } from "node:path";
import { isObject } from "../base/values.js";
import { resultText, type ToolResult } from "../catalog/results.js";
import { isInside, relativePosix } from "../files/confine.js";
import { nameMatcher } from "../surface/filter.js";

/** How to read item ids out of the results of the tools that `tools` matches. */
export interface ItemRule {
  tools: string;
  path?: string;
  pattern?: RegExp;
}

/** Where a tool can list the items that it returned, so that a suite needs no rule for it. */
const ITEMS_META_KEY = "tooltrial/items";

/** Lists are always entered, so `results[].id`, `$.results[*].id` and `results.id` are one path. */
function valuesAt(json: unknown, path: string): unknown[] {
  const keys = path.replace(/^\$|\[\*?\]/g, "").split(".");
  return keys
    .filter(Boolean)
    .reduce(
      (values, key) => values.flatMap((value) => (isObject(value) ? [value[key]].flat(Infinity) : [])),
      [json].flat(Infinity),
    );
}

function jsonOf(result: ToolResult): unknown {
  if (result.structuredContent !== undefined) return result.structuredContent;
  return (result.content ?? []).flatMap(({ text = "" }) => {
    try {
      return [JSON.parse(text)];
    } catch {
      return [];
    }
  });
}

function asIds(values: unknown): string[] {
  return [values].flat().flatMap((value) => (typeof value === "string" || typeof value === "number" ? `${value}` : []));
}

function readByRule(result: ToolResult, { path, pattern }: ItemRule): string[] {
  const texts = path === undefined ? [resultText(result)] : asIds(valuesAt(jsonOf(result), path));
  if (!pattern) return texts;
  return texts.flatMap((text) => [...text.matchAll(pattern)].map((match) => match[1] ?? match[0]));
}

/** One spelling for a path, whether it was given from the root, with `./` or in full. Other ids are left alone. */
export function normaliseItem(item: string, folders: readonly string[]): string {
  const id = item.trim();
  const folder = isAbsolute(id) ? folders.find((each) => isInside(each, id)) : undefined;
  if (folder !== undefined) return relativePosix(folder, id);
  return /^\.[\\/]|^[^:]*\\/.test(id) ? posix.normalize(id.replaceAll("\\", "/")) : id;
}

/** The items in a whole result, in order. */
export function readItems(tool: string, result: ToolResult, rules: readonly ItemRule[]): string[] {
  if (result.isError) return [];
  const rule = rules.find(({ tools }) => tools === tool) ?? rules.find(({ tools }) => nameMatcher([tools])(tool));
  if (rule) return readByRule(result, rule);
  return asIds((isObject(result._meta) ? result._meta[ITEMS_META_KEY] : undefined) ?? result.structuredContent?.files);
}
