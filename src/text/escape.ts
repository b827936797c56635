import { stripVTControlCharacters } from "node:util";
import { plainText } from "../files/terminal.js";
import { stringifyExact } from "../json/exact.js";

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

/** Users' text for an HTML element or a quoted attribute. */
export function escapeHtml(text: string): string {
  return plainText(text).replace(/[&<>"']/g, (char) => ENTITIES[char] as string);
}

/** Users' text on one line, with control characters shown as escapes. */
export function oneLine(text: string): string {
  return plainText(text.replace(/[\s\u0085]+/g, " ").trim());
}

/** At most `length` characters, ending in an ellipsis when cut. */
export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/**
 * Users' text for a Markdown line or table cell. It makes no markup, and on GitHub no mention, issue reference, emoji or
 * link: those are found after escapes are read, so a word joiner, which cannot be seen, breaks them up.
 */
export function escapeMarkdown(text: string): string {
  return oneLine(text)
    .replace(/[\\`*[\]|~$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[#=]|^[+-](?!\d)|(?<=^\d+)[.)](?= |$)/gu, "\\$&")
    .replace(/[&<>]/g, (char) => ENTITIES[char] as string)
    .replace(
      /(?<![a-z\d])@(?=\w)|@(?=[\w-]+\.[a-z])|#(?=\d)|(?<![a-z\d])GH-(?=\d)|:(?=\/\/|[\w+-]{1,40}:)|(?<![a-z\d])www(?=\.)/gi,
      "$&&#8288;",
    );
}

/** Users' text as a Markdown code span. In a table's cell, say so: only there must `|` be escaped. */
export function markdownCode(text: string, { inTable = false }: { inTable?: boolean } = {}): string {
  const line = inTable ? oneLine(text).replaceAll("|", "\\|") : oneLine(text);
  const fence = fenceFor(line, 1);
  return /^`|`$|^$/.test(line) ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

/** Users' text as a fenced block that nothing in it can close. */
export function markdownBlock(text: string, language = ""): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${plainText(text)}\n${fence}`;
}

/** More backticks than any run of them in `text`, which therefore cannot close the fence. */
export function fenceFor(text: string, shortest: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), shortest));
}

/** JSON to print or store. `JSON.stringify` leaves DEL, C1 and direction controls raw, and a terminal obeys them. */
export function toJson(value: unknown, indent?: number): string {
  return plainText(stringifyExact(value, indent));
}

/** Characters that a reader cannot see have no place in a description or a request. */
export function visibleText(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(/[^\P{Cc}\n\t]|(?![\u200c\u200d])\p{Cf}|\p{Cs}/gu, "")
    .trim();
}

/** A server's or a tool's name, in the characters that hosts and APIs allow. */
export const plainName = (name: string): string => name.replace(/[^\w-]/g, "_");
