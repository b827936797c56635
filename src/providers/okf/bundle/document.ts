import { messageOf } from "../../../base/errors.js";
import { isObject } from "../../../base/values.js";
import { loadYaml, MAX_ALIAS_USES, parseYamlDocument } from "../../../files/yaml.js";
import type { JsonObject } from "../../../provider.js";

const MAX_FRONTMATTER_BYTES = 256 * 1024;

export interface OkfDocument {
  /** The text between the fences; absent when the file has none. */
  yaml?: string;
  data: JsonObject;
  body: string;
}

export function isFence(line: string): boolean {
  return /^---[ \t]*$/.test(line);
}

/** Numbers and dates stay as they were typed, so that `007` and `1.10` survive a rewrite. */
function parseYaml(yaml: string): ReturnType<typeof parseYamlDocument> {
  return parseYamlDocument(yaml, { schema: "failsafe", customTags: ["null", "bool"] });
}

/** Throws with the reason, counting lines from `firstLine`. */
export function parseFrontmatter(yaml: string, firstLine = 1): JsonObject {
  if (Buffer.byteLength(yaml) > MAX_FRONTMATTER_BYTES) {
    throw new Error(`the frontmatter is over the limit of ${MAX_FRONTMATTER_BYTES >> 10} KiB. Move some to the body.`);
  }
  const { document, fault } = parseYaml(yaml);
  if (fault) {
    const line = firstLine + yaml.slice(0, fault.offset).split("\n").length - 1;
    const reason = fault.message.replace(/^not valid YAML /, "");
    throw new Error(`the frontmatter is not valid YAML on line ${line}: ${reason}`);
  }
  let data: unknown;
  try {
    data = document.toJS({ maxAliasCount: MAX_ALIAS_USES }) ?? {};
  } catch (cause) {
    const remedy = 'Put quotes around text that begins with "*".';
    throw new Error(`the frontmatter is not valid YAML (${messageOf(cause)}). ${remedy}`, { cause });
  }
  if (!isObject(data)) throw new Error('the frontmatter is not a mapping. Write it as "key: value" lines.');
  return data;
}

/** Splits a file with `\n` line ends. Throws with the reason when its frontmatter cannot be read. */
export function parseDocument(text: string): OkfDocument {
  const lines = text.split("\n");
  if (!isFence(lines[0] ?? "")) return { data: {}, body: text };
  const end = lines.findIndex((line, index) => index > 0 && isFence(line));
  if (end < 0) throw new Error('the frontmatter is never closed. End it with a "---" line.');
  const yaml = `${lines.slice(1, end).join("\n")}\n`;
  const body = lines.slice(lines[end + 1] === "" ? end + 2 : end + 1).join("\n");
  return { yaml, data: parseFrontmatter(yaml, 2), body };
}

/**
 * The same data and comments as one paragraph of YAML: no blank line, no wrapped line, and plain lists as `[a, b]`.
 * A reader can therefore tell where it ends, and hand it back to a write as it is.
 */
export function formatFrontmatter(yaml: string): string {
  const { isMap, isScalar, isSeq, visit } = loadYaml();
  const { document } = parseYaml(yaml);
  if (document.contents === null) return "";
  if (isMap(document.contents)) document.contents.flow = false;
  if (document.directives) document.directives.docEnd = false;
  visit(document, (_key, node) => {
    if (isScalar(node) && typeof node.value === "string") {
      if (node.value.includes("\n") || node.type?.startsWith("BLOCK")) node.type = "QUOTE_DOUBLE";
    } else if (isSeq(node) && !node.commentBefore) {
      node.flow ||= node.items.every(
        (item) => isScalar(item) && item.value !== null && !item.comment && !item.commentBefore && !item.spaceBefore,
      );
    }
  });
  const text = document.toString({ lineWidth: 0, flowCollectionPadding: false, doubleQuotedAsJSON: true });
  return text.replace(/\n+(?=\n)/g, "").trim();
}

/** A scalar as trimmed text; nothing for a blank, a list or a mapping. */
export function textOf(value: unknown): string | undefined {
  return typeof value === "string" || typeof value === "boolean" ? String(value).trim() || undefined : undefined;
}

/** The scalars of a list; anything else has none. */
export function textsOf(value: unknown): string[] {
  return Array.isArray(value) ? value.flatMap((item) => textOf(item) ?? []) : [];
}

export function mappingOf(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

/** The mappings of a list, with a lone mapping read as a list of one. */
export function mappingsOf(value: unknown): JsonObject[] {
  return [value].flat().filter(isObject);
}
