import type * as Yaml from "yaml";
import { messageOf, type Place, UserError } from "../base/errors.js";
import { lazyPackage } from "./lazy.js";
import { MAX_DEPTH, TOO_DEEP } from "./text.js";

export type KeyPath = readonly (string | number)[];

export interface YamlSource {
  value: unknown;
  /** The line of the key at `path`, or of its nearest parent that is in the file. */
  placeOf(path: KeyPath): Place;
}

export const loadYaml: () => typeof Yaml = lazyPackage("yaml");

/** Counts aliases inside aliases by their product, which is how a small file grows to gigabytes. */
export const MAX_ALIAS_USES = 10_000;

export interface YamlFault {
  offset: number;
  message: string;
}

function faultOf({ code, message, pos: [offset] }: Yaml.YAMLError, text: string): YamlFault {
  if (code === "DUPLICATE_KEY") return { offset, message: "this key is given twice. Keep one." };
  const remedy = /(^ *|:)\u00a0/m.test(text)
    ? "Replace its no-break spaces, as copied from a web page, with plain ones."
    : 'Check the indentation, and put quotes around text that holds ": " or begins with a symbol.';
  return { offset, message: `not valid YAML (${message}). ${remedy}` };
}

/** The library's `parseDocument` in its steps, so as to stop as soon as the text is too deep. */
export function parseYamlDocument(
  text: string,
  options: Yaml.ParseOptions & Yaml.DocumentOptions & Yaml.SchemaOptions,
): { document: Yaml.Document; fault?: YamlFault } {
  const { Composer, CST, Document, Lexer, Parser, isScalar } = loadYaml();
  options.lineCounter?.addNewLine(0);
  const parser = new Parser(options.lineCounter?.addNewLine);
  const tokens: Yaml.CST.Token[] = [];
  for (const lexeme of new Lexer().lex(text)) {
    tokens.push(...parser.next(lexeme));
    if (parser.stack.length > MAX_DEPTH && parser.stack.filter(CST.isCollection).length > MAX_DEPTH) {
      return { document: new Document(), fault: { offset: parser.offset - lexeme.length, message: TOO_DEEP } };
    }
  }
  // 1 and "1" are one key once they are read.
  const uniqueKeys = (a: Yaml.ParsedNode, b: Yaml.ParsedNode): boolean =>
    isScalar(a) && isScalar(b) && typeof a.value !== "symbol" && String(a.value) === String(b.value);
  const composer = new Composer({ ...options, uniqueKeys, logLevel: "error" });
  const [document = new Document(), second] = composer.compose([...tokens, ...parser.end()], true, text.length);
  const [error] = document.errors;
  const surplus = second && {
    offset: second.range[0],
    message: 'a second YAML document begins here. Remove the "---".',
  };
  return { document, fault: error ? faultOf(error, text) : surplus };
}

/** Parses YAML that begins on `firstLine` of `file`, or throws a `UserError` that names the line. */
export function parseYaml(text: string, file: string, firstLine = 1): YamlSource {
  const { LineCounter, isMap, isNode, isScalar, isSeq } = loadYaml();
  const lineCounter = new LineCounter();
  const { document, fault } = parseYamlDocument(text, { lineCounter, merge: true });
  const placeAt = (offset: number): Place => ({ file, line: firstLine + lineCounter.linePos(offset).line - 1 });
  if (fault) throw new UserError(fault.message, { place: placeAt(fault.offset) });
  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: MAX_ALIAS_USES });
  } catch (cause) {
    const message = messageOf(cause).startsWith("Excessive alias count")
      ? `one anchor is repeated more than ${MAX_ALIAS_USES} times, counting aliases inside aliases. Split the file.`
      : `not valid YAML (${messageOf(cause)}). Put quotes around text that begins with "*".`;
    throw new UserError(message, { place: placeAt(0), cause });
  }

  const placeOf = (path: KeyPath): Place => {
    let node: unknown = document.contents;
    let offset = 0;
    for (const key of path) {
      let marker: unknown;
      if (isMap(node)) {
        const pair = node.items.find((item) => isScalar(item.key) && String(item.key.value) === String(key));
        [marker, node] = [pair?.key, pair?.value];
      } else if (isSeq(node)) {
        marker = node = node.items[Number(key)];
      }
      if (!isNode(marker)) break;
      offset = marker.range?.[0] ?? offset;
    }
    return placeAt(offset);
  };
  return { value, placeOf };
}
