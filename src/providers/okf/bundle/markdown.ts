import type { default as MarkdownIt, Token } from "markdown-it";
import { lazyPackage } from "../../../files/lazy.js";

export interface Code {
  language: string;
  text: string;
}

const markdownIt = lazyPackage<typeof MarkdownIt>("markdown-it");
let parser: ReturnType<typeof MarkdownIt> | undefined;

function parse(body: string): Token[] {
  if (!parser) {
    // Only `[text](target)` is a link in a bundle, and its target is kept as it was written.
    parser = markdownIt()("commonmark", { html: false }).disable(["reference", "autolink", "text_join"]);
    parser.normalizeLink = (target) => target;
    parser.validateLink = () => true;
  }
  return parser.parse(body, {});
}

function inlineTokens(body: string): Token[] {
  return parse(body).flatMap((block) => block.children ?? []);
}

function targetsOf({ type, attrs }: Token): string[] {
  return type === "link_open" || type === "image" ? [String(attrs?.[0]?.[1] ?? "")] : [];
}

/** The targets of inline links outside code, in order, without their titles. */
export function linkTargets(body: string): string[] {
  return body.includes("](") ? inlineTokens(body).flatMap(targetsOf) : [];
}

interface Bullet {
  /** Its first line, as it was written. */
  line: string;
  /** Its first link, and the text that follows that. */
  link?: { target: string; after: string };
}

/** The entries of the body's outermost bulleted lists. */
export function bullets(body: string): Bullet[] {
  const [blocks, lines] = [parse(body), body.split("\n")];
  return blocks.flatMap(({ type, level, markup, map }, at): Bullet[] => {
    if (type !== "list_item_open" || level !== 1 || !"*-".includes(markup)) return [];
    const line = lines[map?.[0] ?? 0] ?? "";
    const tokens = (blocks[at + 1]?.nesting === 1 && blocks[at + 2]?.children) || [];
    const [target] = tokens.flatMap(targetsOf);
    if (target === undefined) return [{ line }];
    const rest = tokens.slice(tokens.findIndex((token) => token.type === "link_close") + 1);
    return [{ line, link: { target, after: rest.map((token) => token.content).join("") } }];
  });
}

export function footnoteLabels(body: string): string[] {
  if (!body.includes("[^")) return [];
  const texts = inlineTokens(body).map(({ type, content }) => (type === "text" ? content : " "));
  return [...new Set([...texts.join("").matchAll(/\[\^([^[\]\s]+)\]/g)].map(([, label = ""]) => label))];
}

function headingAt(blocks: Token[], at: number): string | undefined {
  const block = blocks[at];
  return block?.type === "heading_open" && block.level === 0 ? `${block.markup} ${blocks[at + 1]?.content}` : undefined;
}

/** The headings that begin with `#` marks, with those marks. */
export function headings(body: string): string[] {
  const blocks = parse(body);
  return blocks.flatMap((_block, at) => headingAt(blocks, at) ?? []).filter((heading) => heading.startsWith("#"));
}

/** The fenced or indented block that is the first thing under `heading`. */
export function codeUnder(body: string, heading: string): Code | undefined {
  const blocks = parse(body);
  const at = blocks.findIndex((_block, each) => headingAt(blocks, each) === heading);
  // A heading is three tokens: its opening, its text and its end.
  const next = at < 0 ? undefined : blocks[at + 3];
  if (next?.type !== "fence" && next?.type !== "code_block") return undefined;
  return { language: next.info.trim(), text: next.content.replace(/\n$/, "") };
}
