import { posix } from "node:path";
import { compareText } from "../../base/values.js";
import { Bm25Index, type SearchHit } from "../../retrieval/bm25-index.js";
import { words } from "../../retrieval/words.js";

/** About a screenful of code, or a few paragraphs. */
const PASSAGE_CHARS = 2000;
const SHOWN_CHARS = 120;
/** An import names many things and says nothing of them, so it is shown only when no other line matches. */
const IMPORT = /^(import|from|using|use|#include) |\brequire\(/;

/** Cuts a text into passages of about equal size, at line ends where it can. Joined, they are the text again. */
export function splitPassages(text: string): string[] {
  const size = Math.ceil(text.length / Math.max(1, Math.round(text.length / PASSAGE_CHARS)));
  const passages: string[] = [];
  for (let start = 0; start < text.length; ) {
    const reach = text.slice(start + size, start + size + PASSAGE_CHARS / 4);
    const end = start + size + (reach.indexOf("\n") + 1 || reach.search(/\W/) + 1);
    passages.push(text.slice(start, end));
    start = end;
  }
  return passages;
}

/** The line of a passage that holds most of the query's words, as `<number>: <text>`; nothing if none holds any. */
export function bestLine(text: string, passage: number, query: ReadonlySet<string>): string | undefined {
  const passages = splitPassages(text);
  const lines = (passages[passage] ?? "").split("\n");
  const shared = lines.map((line) => {
    const count = new Set(words(line).filter((word) => query.has(word))).size;
    return IMPORT.test(line) ? Math.min(count, 0.5) : count;
  });
  const best = shared.indexOf(Math.max(...shared));
  if (!shared[best]) return undefined;
  const characters = [...(lines[best] ?? "").trim()];
  const number = passages.slice(0, passage).join("").split("\n").length + best;
  return `${number}: ${characters.slice(0, SHOWN_CHARS).join("")}${characters.length > SHOWN_CHARS ? "…" : ""}`;
}

/** The best passage finds a short answer in a long file; the whole text finds the file that is about the query. */
const WHOLE_SHARE = 0.5;
// The weights were chosen on questions about fastify, undici and rxjs.
const FILE_NAME_WEIGHT = 0.3;
const DECLARATION_WEIGHT = 0.3;

const PROSE = /\.(mdx?|markdown|rst|adoc|txt)$/i;
const DECLARATION =
  /(?:\b(?:function\*?|class|def|fn|func|interface|struct|enum|trait|type)|^(?:export )?const) ([A-Za-z_$][\w$]*)/gm;

/** Files that repeat the words of the code that they test, copy or explain. A query that asks for them lifts the discount. */
const DISCOUNTS = [
  {
    weight: 0.6,
    paths: /(^|\/)((tests?|__tests__|specs?|fixtures?|examples?|benchmarks?)\/|test_)|[._-](test|spec)\.\w+$/i,
    askedFor: /\b(test|spec\b|specs\b|fixture|example|benchmark)/i,
  },
  {
    weight: 0.6,
    paths: /(^|\/)(dist|build|vendor|node_modules)\/|\.min\.\w+$|\.map$|\.d\.[cm]?ts$|[.-]lock(\.json|\.yaml)?$/i,
    askedFor: /\b(dist|build|bundle[ds]?|vendor(ed)?|generated|minified|typings?|declarations?|lock ?file)\b/i,
  },
  { weight: 0.8, paths: PROSE, askedFor: /\b(docs?|document\w*|readme|guides?|manual|notes?|changelog)\b/i },
];

function declaredNames(text: string): string {
  return [...new Set(Array.from(text.matchAll(DECLARATION), (match) => match[1]))].join(" ");
}

function scoresById(hits: SearchHit[]): Map<string, number> {
  return new Map(hits.map(({ id, score }) => [id, score]));
}

/** Ranks files for a query in plain words, by their text, their names and what they declare. */
export class FileRanking {
  readonly #text = new Bm25Index();
  readonly #fileNames = new Bm25Index();
  readonly #declarations = new Bm25Index();

  set(path: string, text: string): void {
    const passages = splitPassages(text || " ").map((passage) => `${path}\n${passage}`);
    this.#text.set(path, passages);
    this.#fileNames.set(path, posix.parse(path).name);
    if (!PROSE.test(path)) this.#declarations.set(path, declaredNames(text));
  }

  delete(path: string): void {
    for (const index of [this.#text, this.#fileNames, this.#declarations]) index.delete(path);
  }

  search(query: string): SearchHit[] {
    const byFileName = scoresById(this.#fileNames.search(query));
    const byDeclaration = scoresById(this.#declarations.search(query));
    const discounts = DISCOUNTS.filter(({ askedFor }) => !askedFor.test(query));
    const hits = this.#text.search(query, { wholeShare: WHOLE_SHARE });
    for (const hit of hits) {
      hit.score += FILE_NAME_WEIGHT * (byFileName.get(hit.id) ?? 0);
      hit.score += DECLARATION_WEIGHT * (byDeclaration.get(hit.id) ?? 0);
      hit.score *= discounts.find(({ paths }) => paths.test(hit.id))?.weight ?? 1;
    }
    return hits.sort((a, b) => b.score - a.score || compareText(a.id, b.id));
  }
}
