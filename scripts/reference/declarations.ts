// Reads top-level declarations out of our own source. It relies on the formatter's layout, in which only the first and
// last lines of a declaration are not indented. TypeScript 7 has no compiler API to ask instead.

import { dirname, join } from "node:path";
import { readText } from "../../src/files/text.js";

export interface Declaration {
  file: string;
  name: string;
  isType: boolean;
  /** Its doc comment, with the marks. */
  comment: string;
  text: string;
}

export interface Binding {
  name: string;
  file: string;
}

const COMMENT = String.raw`/\*\*(?:(?!\*/)[^])*\*/`;

/** The names that `file` imports from our other files, or exports from them. */
export function bindingsIn(file: string, keyword: "import" | "export"): Binding[] {
  const statement = new RegExp(String.raw`^${keyword} (?:type )?\{([^}]*)\} from "(\.[^"]*)\.js";`, "gm");
  return [...readText(file).matchAll(statement)].flatMap(([, names = "", from]) =>
    [...names.matchAll(/(?:type )?(\w+)/g)].map(([, name = ""]) => ({ name, file: join(dirname(file), `${from}.ts`) })),
  );
}

/** What `name` means in `file`, be it declared there or elsewhere. Nothing for a name that is not ours. */
export function findDeclaration(file: string, name: string): Declaration | undefined {
  const opening = String.raw`(?:export )?(?:async )?((interface|type|function|class|const) ${name}\b`;
  const pattern = new RegExp(String.raw`^(?:(${COMMENT})\n)?${opening}.*(?:\n+[ })>\]{].*)*)`, "m");
  const [, comment = "", text, kind] = pattern.exec(readText(file)) ?? [];
  if (text) return { file, name, comment, text, isType: kind === "interface" || kind === "type" };
  const binding = [...bindingsIn(file, "import"), ...bindingsIn(file, "export")].find((each) => each.name === name);
  return binding && findDeclaration(binding.file, name);
}

export function declarationOf(file: string, name: string): Declaration {
  const found = findDeclaration(file, name);
  if (!found) throw new Error(`${file} does not declare ${name}.`);
  return found;
}

/** The types and constants that a declaration names. */
export function declarationsUsedBy({ file, text }: Declaration): Declaration[] {
  const names = text.replace(new RegExp(`${COMMENT}|"[^"]*"`, "g"), "").match(/\b[A-Z]\w+/g) ?? [];
  return [...new Set(names)].flatMap((name) => findDeclaration(file, name) ?? []);
}

export const sourceOf = ({ comment, text }: Declaration): string => `${comment}\n${text}`.trim();

/** A doc comment as one line of Markdown, without any example. */
export function commentText(comment: string): string {
  return comment
    .replace(/```[\s\S]*```|^\/\*\*|\*\/$|^ \*(?!\/)/gm, "")
    .replace(/\s+/g, " ")
    .trim();
}
