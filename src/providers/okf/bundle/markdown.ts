const OPENING_FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})/;
const CODE_SPAN = /(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g;
// One level of brackets in the text, and of parentheses in the target.
const LINK = /\[[^[\]]*(?:\[[^[\]]*\][^[\]]*)*\]\(([^()]*(?:\([^()]*\)[^()]*)*)\)/g;

/** The marks that open a fenced block on this line, if it opens one. */
export function openingFence(line: string): string | undefined {
  return OPENING_FENCE.exec(line)?.[1];
}

export function closesFence(line: string, fence: string): boolean {
  const marks = line.trim();
  return marks.startsWith(fence) && marks.replaceAll(fence.charAt(0), "") === "";
}

/** The body's lines, with those of fenced blocks left blank. */
export function proseLines(body: string): string[] {
  let fence: string | undefined;
  return body.split("\n").map((line) => {
    if (fence === undefined) {
      fence = openingFence(line);
      return fence === undefined ? line : "";
    }
    if (closesFence(line, fence)) fence = undefined;
    return "";
  });
}

/** A line without what Markdown shows literally: code spans and escaped brackets. */
function markupOf(line: string): string {
  return line.replace(CODE_SPAN, " ").replace(/\\[[\]\\]/g, " ");
}

/** The targets of inline links outside code, in order, without their titles. */
export function linkTargets(body: string): string[] {
  return proseLines(body)
    .flatMap((line) => (line.includes("](") ? [...markupOf(line).matchAll(LINK)] : []))
    .map(([, inside = ""]) => {
      const [target = ""] = inside.trim().split(/\s["']/, 1);
      return target.trim().replace(/^<(.*)>$/, "$1");
    });
}

/** What follows the first link on a line; nothing if there is no link. */
export function textAfterLink(line: string): string | undefined {
  const markup = markupOf(line.replaceAll("`", "'"));
  const [link] = markup.matchAll(LINK);
  return link && markup.slice(link.index + link[0].length);
}

export function footnoteLabels(body: string): string[] {
  const notes = proseLines(body).flatMap((line) => [...markupOf(line).matchAll(/\[\^([^[\]\s]+)\]/g)]);
  return [...new Set(notes.map(([, label = ""]) => label))];
}

/** Heading lines outside code, trimmed, with their `#` marks. */
export function headings(body: string): string[] {
  return proseLines(body).flatMap((line) => (/^ {0,3}#{1,6}\s/.test(line) ? line.trim() : []));
}
