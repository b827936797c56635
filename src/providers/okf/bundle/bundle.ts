import { lstatSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../../base/errors.js";
import { pace } from "../../../base/pace.js";
import { unlessRefused } from "../../../files/scratch.js";
import { settledStamp } from "../../../files/stamp.js";
import { type Concept, type Link, toConcept } from "./concept.js";
import { parseDocument } from "./document.js";
import { type FileText, listTree, readFileText } from "./files.js";
import { ID_RULE, nameOf, parseId } from "./ids.js";

/** A bundle as it was at one moment. Maps are in id order, and keyed by path from the root unless they say otherwise. */
export interface Bundle {
  root: string;
  /** The root is `""`. */
  folders: string[];
  files: Map<string, FileText>;
  /** By id. */
  concepts: Map<string, Concept>;
  indexes: Map<string, FileText>;
  logs: Map<string, FileText>;
  /** Why a concept file or a folder was left out. */
  faults: Map<string, string>;
}

interface Loaded {
  stamp?: string;
  content: FileText;
  concept?: Concept;
  fault?: string;
}

function loadFile(root: string, path: string): Loaded {
  const content = readFileText(join(root, path));
  if (["index.md", "log.md"].includes(nameOf(path))) return { content };
  if (content.text === undefined) return { content, fault: content.fault };
  const id = parseId(path.slice(0, -".md".length));
  if (!id) return { content, fault: `this path makes no concept id, so rename it. ${ID_RULE}` };
  try {
    return { content, concept: toConcept(id, parseDocument(content.text)) };
  } catch (error) {
    return { content, fault: messageOf(error) };
  }
}

/** Returns a function that gives the bundle as it is now, parsing only the files that have changed. */
export function bundleLoader(root: string): () => Promise<Bundle> {
  let cache = new Map<string, Loaded>();
  return async () => {
    const { folders, markdown, unreadable } = listTree(root);
    const loaded = new Map<string, Loaded>();
    const breathe = pace();
    for (const path of markdown) {
      const stamp = unlessRefused(() => settledStamp(lstatSync(join(root, path))));
      const earlier = cache.get(path);
      loaded.set(path, stamp && earlier?.stamp === stamp ? earlier : { ...loadFile(root, path), stamp });
      await breathe();
    }
    cache = loaded;

    const files = new Map([...loaded].map(([path, { content }]) => [path, content]));
    const named = (name: string): Map<string, FileText> =>
      new Map([...files].filter(([path]) => nameOf(path) === name));
    const concepts = new Map<string, Concept>();
    const faults = new Map(unreadable);
    for (const [path, { concept, fault }] of loaded) {
      if (concept) concepts.set(concept.id, concept);
      if (fault) faults.set(path, fault);
    }
    return { root, folders, files, concepts, indexes: named("index.md"), logs: named("log.md"), faults };
  };
}

/** The paths of the files whose text is shown with replacements. */
export function unreadableFiles(bundle: Bundle): string[] {
  return [...bundle.files].flatMap(([path, { lossy }]) => (lossy ? path : []));
}

export function backlinks(bundle: Bundle, id: string): string[] {
  return [...bundle.concepts.values()].filter(({ links }) => links.some((link) => link.id === id)).map(({ id }) => id);
}

export function brokenLinks(bundle: Bundle, concept: Concept): Link[] {
  return concept.links.filter((link) => !bundle.concepts.has(link.id));
}
