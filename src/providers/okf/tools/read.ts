// The tools that show a concept, a folder or the links between concepts.

import { posix } from "node:path";
import { compareText } from "../../../base/values.js";
import { holdsCredentials } from "../../../files/confine.js";
import { Refusal } from "../../../provider.js";
import { fenceFor } from "../../../text/escape.js";
import { unreadableNotes } from "../../common/tools.js";
import { type Bundle, brokenLinks } from "../bundle/bundle.js";
import { COMPUTATION_TYPE, type Concept, formatContract, inlineCode, isStale, oneLine } from "../bundle/concept.js";
import { formatFrontmatter } from "../bundle/document.js";
import { readFileText, resolveReference } from "../bundle/files.js";
import { nameOf, parentOf } from "../bundle/ids.js";
import type { Code } from "../bundle/markdown.js";
import { bullets, CONCEPT_ID, findConcept, type OkfTool, okfTool, paragraphs } from "./define.js";

function section(heading: string, items: string[]): string {
  return `## ${heading}\n${bullets(items) || "(none)"}`;
}

function linkSections(bundle: Bundle, concept: Concept): string[] {
  const outgoing = concept.links.map(({ id }) => (bundle.concepts.has(id) ? id : `${id} (broken)`));
  const incoming = [...bundle.concepts.values()].filter(({ links }) => links.some(({ id }) => id === concept.id));
  const backlinks = incoming.map(({ id }) => id);
  return [section("Outgoing links", outgoing), section("Backlinks", backlinks)];
}

/** A line on status, trust and staleness, unless all three are the defaults. */
function signals(concept: Concept): string | undefined {
  const { status, trust } = concept;
  const stale = isStale(concept);
  if (status === "stable" && trust === "unverified" && !stale) return undefined;
  return `> status: ${status} | trust: ${trust} | stale: ${stale ? "yes" : "no"}`;
}

export const readConcept: OkfTool = okfTool<{ conceptId: string }>(
  {
    name: "okf_read_concept",
    title: "Read a concept",
    description:
      "Read one concept of the knowledge bundle by its id. Returns its status and trust, YAML frontmatter, " +
      "Markdown body, outgoing links and backlinks.",
    required: { conceptId: CONCEPT_ID },
  },
  async ({ conceptId }, store) => {
    const bundle = await store.read();
    const concept = findConcept(bundle, conceptId);
    const isComputation = concept.type === COMPUTATION_TYPE;
    return paragraphs(
      `# ${concept.title ?? concept.id}`,
      signals(concept),
      formatFrontmatter(concept.yaml ?? ""),
      concept.body.replace(/\n$/, ""),
      ...linkSections(bundle, concept),
      isComputation && formatContract(concept),
      isComputation && `Call okf_get_computation with "${concept.id}" for the code.`,
    );
  },
);

function parseFolder(path: string): string {
  const segments = path.split(/[\\/]/);
  if (/^([\\/]|[A-Za-z]:)/.test(path) || segments.includes("..")) {
    throw new Refusal(`"${path}" is absolute or holds "..". Give a folder inside the bundle, or no path for its root.`);
  }
  return segments.filter((segment) => segment !== "" && segment !== ".").join("/");
}

function listFolder(bundle: Bundle, folder: string): string {
  const prefix = folder && `${folder}/`;
  const subfolders = new Set<string>();
  const concepts: string[] = [];
  for (const { id, title } of bundle.concepts.values()) {
    if (parentOf(id) === folder) concepts.push(`${id} — ${title ?? nameOf(id)}`);
    else if (id.startsWith(prefix)) subfolders.add(id.slice(prefix.length, id.indexOf("/", prefix.length)));
  }
  return paragraphs(
    `# ${folder || "(bundle root)"}`,
    subfolders.size > 0 && section("Subdirectories", [...subfolders].sort(compareText)),
    concepts.length > 0 && section("Concepts", concepts),
    subfolders.size + concepts.length === 0 && "(empty)",
  );
}

export const browse: OkfTool = okfTool<{ path?: string | null }>(
  {
    name: "okf_browse",
    title: "Browse a folder",
    description:
      "List one folder of the knowledge bundle. Returns the folder's index, or else its subfolders and concepts. " +
      "Without a path, lists the root.",
    optional: { path: { type: "string", description: "A folder from the bundle's root, as in tables." } },
  },
  async ({ path }, store) => {
    const folder = parseFolder(path?.trim() ?? "");
    const bundle = await store.read();
    if (!bundle.folders.includes(folder)) {
      throw new Error(`Folder "${folder}" not found. Call okf_browse with no path to list the root.`);
    }
    const file = posix.join(folder, "index.md");
    const index = bundle.files.get(file);
    if (index?.fault) throw new Error(`${file}: ${index.fault}`);
    return index?.text ?? listFolder(bundle, folder);
  },
);

function listBroken(bundle: Bundle, concept: Concept): string[] {
  return brokenLinks(bundle, concept).map(({ target }) => `${concept.id} -> ${target}`);
}

function wholeGraph(bundle: Bundle): string {
  const concepts = [...bundle.concepts.values()];
  const links = concepts.reduce((sum, concept) => sum + concept.links.length, 0);
  const broken = concepts.flatMap((concept) => listBroken(bundle, concept));
  return paragraphs(
    "# Bundle graph",
    bullets([`${concepts.length} concepts`, `${links} links`, `${broken.length} broken links`]),
    broken.length > 0 && section("Broken links", broken),
  );
}

export const graph: OkfTool = okfTool<{ conceptId?: string | null }>(
  {
    name: "okf_graph",
    title: "Show links",
    description:
      "Show the links between concepts. With an id, returns that concept's outgoing links, backlinks and broken " +
      "links. Without one, returns the bundle's link counts and every broken link.",
    optional: { conceptId: CONCEPT_ID },
  },
  async ({ conceptId }, store) => {
    const bundle = await store.read();
    if (!conceptId?.trim()) return wholeGraph(bundle);
    const concept = findConcept(bundle, conceptId);
    const broken = section("Broken links", listBroken(bundle, concept));
    return paragraphs(`# Graph: ${concept.id}`, ...linkSections(bundle, concept), broken);
  },
);

const UNRESOLVED = {
  url: "is a URL, which is never fetched.",
  missing: "is missing.",
  unsafe: "is unsafe: it leaves the bundle, passes through a link, or is a Windows path.",
};

function fenced({ language, text }: Code): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language.replaceAll("`", "")}\n${text.replace(/\n$/, "")}\n${fence}`;
}

async function formatSource(root: string, { id, data, body }: Concept): Promise<string> {
  const path = oneLine(data.computation);
  if (!path) {
    const code = inlineCode(body);
    return code ? fenced(code) : "(none)";
  }
  const reference = await resolveReference(root, id, path);
  if (reference.status !== "resolved") return `Error: the computation "${path}" ${UNRESOLVED[reference.status]}`;
  if (holdsCredentials(reference.file))
    return `Error: ${path}: this kind of file holds credentials, so it is not served.`;
  const { text, lossy, fault } = readFileText(reference.file);
  if (text === undefined) return `Error: ${path}: ${fault}`;
  return paragraphs(`File: ${path}\n${fenced({ language: "", text })}`, ...unreadableNotes(lossy ? [path] : []));
}

export const getComputation: OkfTool = okfTool<{ conceptId: string }>(
  {
    name: "okf_get_computation",
    title: "Get a computation",
    description:
      "Get the contract and source code of an Attested Computation concept: its runtime, parameters, executor " +
      "and attester. Runs nothing.",
    required: { conceptId: CONCEPT_ID },
  },
  async ({ conceptId }, store) => {
    const concept = findConcept(await store.read(), conceptId);
    if (concept.type !== COMPUTATION_TYPE) {
      const actual = concept.type ? `has the type "${concept.type}"` : "has no type";
      throw new Error(`Concept "${concept.id}" ${actual}, so it is not an ${COMPUTATION_TYPE}. Use okf_read_concept.`);
    }
    const source = `## Source\n${await formatSource(store.root, concept)}`;
    return paragraphs(`# Computation: ${concept.id}`, formatContract(concept), source);
  },
);
