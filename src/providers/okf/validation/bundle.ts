import { ENCODING_REMEDY } from "../../../files/text.js";
import { type Bundle, brokenLinks } from "../bundle/bundle.js";
import type { Concept } from "../bundle/concept.js";
import type { FileText } from "../bundle/files.js";
import { bodyWarnings, computationWarnings } from "./body.js";
import { frontmatterWarnings, pathWarnings } from "./frontmatter.js";
import { checkIndex, checkLog } from "./reserved.js";
import { quoted, type Violation, violations } from "./violation.js";

const WINDOWS_DEVICE = /(^|\/)(con|prn|aux|nul|com\d|lpt\d)([./]|$)/i;

/** A file in another encoding is still served, but the format asks for UTF-8 and other readers insist. */
function checkFile(path: string, file: FileText | undefined, checkText?: (text: string) => Violation[]): Violation[] {
  if (file?.text === undefined) return violations("error", path, file ? [file.fault] : []);
  const encoding = file.utf8 ? [] : [`the file is not valid UTF-8. ${ENCODING_REMEDY}`];
  return [...violations("error", path, encoding), ...(checkText?.(file.text) ?? [])];
}

function* nameWarnings(id: string, firstSpellings: Map<string, string>): Generator<string> {
  if (WINDOWS_DEVICE.test(id) || id.includes("./")) yield "the name is not portable: Windows cannot store it.";
  const twin = /(^|\/)(index|log)$/i.test(id) ? id.toLowerCase() : firstSpellings.get(id.toLowerCase());
  if (twin) yield `the name is not portable: it differs from ${twin}.md only in case.`;
  else firstSpellings.set(id.toLowerCase(), id);
}

async function checkConcept(
  bundle: Bundle,
  concept: Concept,
  firstSpellings: Map<string, string>,
): Promise<Violation[]> {
  const path = `${concept.id}.md`;
  return [
    ...checkFile(path, bundle.files.get(path)),
    ...violations("error", path, concept.type ? [] : ['the frontmatter has no "type". Add one, as in "type: Metric".']),
    ...violations("warning", path, [
      ...frontmatterWarnings(concept),
      ...computationWarnings(concept),
      ...(await pathWarnings(bundle.root, concept)),
      ...bodyWarnings(concept),
      ...nameWarnings(concept.id, firstSpellings),
    ]),
  ];
}

/** In the order: files left out, each concept, indexes, logs, broken links. */
export async function checkBundle(bundle: Bundle): Promise<Violation[]> {
  const groups = [...bundle.faults].map(([path, fault]) => violations("error", path, [fault]));
  const firstSpellings = new Map<string, string>();
  for (const concept of bundle.concepts.values()) groups.push(await checkConcept(bundle, concept, firstSpellings));
  for (const [path, file] of bundle.indexes)
    groups.push(checkFile(path, file, (text) => checkIndex(bundle, path, text)));
  for (const [path, file] of bundle.logs) groups.push(checkFile(path, file, (text) => checkLog(path, text)));
  for (const concept of bundle.concepts.values()) {
    const broken = brokenLinks(bundle, concept).map(({ target }) => `broken link to ${quoted(target)}.`);
    groups.push(violations("info", `${concept.id}.md`, broken));
  }
  return groups.flat();
}
