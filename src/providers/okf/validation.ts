// Checks a bundle against the Open Knowledge Format.

import { messageOf } from "../../base/errors.js";
import { isObject } from "../../base/values.js";
import { ENCODING_REMEDY } from "../../files/text.js";
import type { JsonObject } from "../../provider.js";
import { type Bundle, brokenLinks, filesNamed } from "./bundle/bundle.js";
import { COMPUTATION_TYPE, type Concept, inlineCode, isStale, parametersOf, STATUSES } from "./bundle/concept.js";
import { mappingOf, mappingsOf, type OkfDocument, parseDocument, textOf } from "./bundle/document.js";
import { type FileText, resolveReference } from "./bundle/files.js";
import { linkedId } from "./bundle/ids.js";
import { parseLog } from "./bundle/log.js";
import { bullets, footnoteLabels, headings } from "./bundle/markdown.js";
import { dayOf, isDay, parseTimestamp } from "./bundle/timestamps.js";

export const OKF_VERSION = "0.2";

/** Only an error makes a bundle non-conformant. */
export type Severity = "error" | "warning" | "info";

export interface Violation {
  severity: Severity;
  /** From the bundle's root. */
  path: string;
  message: string;
}

/** A value from a file, on one line. */
function quoted(value: unknown): string {
  return typeof value === "object" && value !== null ? "(a list or mapping)" : JSON.stringify(value);
}

const ACTOR = /^((human|process):\S.*|[^\s/]+\/\S+)$/;

function isGiven(value: unknown): boolean {
  return value !== undefined && value !== null;
}

/** The mappings under a key, each with the label that a message gives it. */
function entriesOf(data: JsonObject, key: string): [string, JsonObject][] {
  const value = data[key];
  if (!Array.isArray(value)) return isObject(value) ? [[key, value]] : [];
  return value.flatMap((entry, at): [string, JsonObject][] => (isObject(entry) ? [[`${key}[${at}]`, entry]] : []));
}

function* recommendedKeys({ type, title, description, tags, data }: Concept): Generator<string> {
  const resource = type === COMPUTATION_TYPE || textOf(data.resource);
  for (const [key, value] of Object.entries({ title, description, resource })) {
    if (!value) yield `the recommended key "${key}" is missing or empty.`;
  }
  if (tags.length === 0) yield 'the recommended key "tags" is missing, empty or not a list.';
}

function* shapes({ data }: Concept): Generator<string> {
  const { generated, verified, sources, status } = data;
  if (isGiven(generated) && !isObject(generated)) yield '"generated" must be a mapping with "by" and "at".';
  if (isGiven(verified) && ![verified].flat().every(isObject))
    yield '"verified" must list mappings with "by" and "at".';
  if (isGiven(sources) && !(Array.isArray(sources) && sources.every(isObject))) yield '"sources" must list mappings.';
  for (const [label, source] of entriesOf(data, "sources")) {
    if (!textOf(source.resource)) yield `"${label}" has no "resource".`;
  }
  if (isGiven(status) && !STATUSES.some((known) => known === textOf(status))) {
    yield `the status ${quoted(status)} is unknown, and is read as stable. Use one of ${STATUSES.join(", ")}.`;
  }
  if (isGiven(data.timestamp) && !isGiven(generated)) yield '"timestamp" is from v0.1. Use "generated.at".';
}

function* actors({ data }: Concept): Generator<string> {
  for (const [label, { by }] of [...entriesOf(data, "generated"), ...entriesOf(data, "verified")]) {
    const actor = textOf(by);
    if (!actor) yield `"${label}" has no "by".`;
    else if (!ACTOR.test(actor)) {
      yield `"${label}.by" is the malformed actor ${quoted(actor)}. Use human:<id>, process:<id> or <producer>/<version>.`;
    }
  }
}

function* timestamps(concept: Concept): Generator<string> {
  const { data, staleAfter } = concept;
  const values: JsonObject = {};
  const addWindow = (prefix: string, { usage_window }: JsonObject): void => {
    for (const end of ["from", "to"]) values[`${prefix}usage_window.${end}`] = mappingOf(usage_window)[end];
  };
  for (const [label, { at }] of [...entriesOf(data, "generated"), ...entriesOf(data, "verified")]) {
    values[`${label}.at`] = at;
  }
  values.stale_after = data.stale_after;
  addWindow("", data);
  for (const [label, source] of entriesOf(data, "sources")) {
    values[`${label}.last_modified`] = source.last_modified;
    addWindow(`${label}.`, source);
  }
  for (const [label, value] of Object.entries(values).filter(([, value]) => isGiven(value))) {
    const { flaw } = parseTimestamp(textOf(value)) ?? { flaw: "is not a readable timestamp" };
    if (flaw) yield `"${label}" ${flaw}: ${quoted(value)}. Write it like 2026-06-30T14:00:00Z.`;
  }
  if (staleAfter !== undefined && isStale(concept)) yield `the concept has been stale since ${dayOf(staleAfter)}.`;
}

async function pathWarnings(root: string, { id, data }: Concept): Promise<string[]> {
  const paths: [string, unknown][] = [
    ["resource", data.resource],
    ["computation", data.computation],
    ["executor.resource", mappingOf(data.executor).resource],
    ["attester.resource", mappingOf(data.attester).resource],
    ...entriesOf(data, "sources").map(([label, { resource }]): [string, unknown] => [`${label}.resource`, resource]),
  ];
  const warnings: string[] = [];
  for (const [label, value] of paths) {
    const path = textOf(value);
    // A source may name a scope in free text, such as "all queries of the last year".
    if (!path || (label.startsWith("sources") && /\s/.test(path) && !/\.\w+$/.test(path))) continue;
    const { status } = await resolveReference(root, id, path);
    if (status === "missing" || status === "unsafe")
      warnings.push(`the path in "${label}" is ${status}: ${quoted(path)}.`);
  }
  return warnings;
}

const CUSTOMARY_HEADINGS = { "# Examples": /\bexamples?\b/i, "# Schema": /\bschemas?\b/i };

function* computationWarnings(concept: Concept): Generator<string> {
  if (concept.type !== COMPUTATION_TYPE) return;
  const { runtime, computation, executor, attester } = concept.data;
  if (!textOf(runtime)) yield 'the computation has no "runtime".';
  for (const [index, { name }] of parametersOf(concept).entries()) {
    if (!textOf(name)) yield `"parameters[${index}]" has no "name".`;
  }
  const [inline, file] = [inlineCode(concept.body), textOf(computation)];
  if (!inline && !file) yield 'the computation has no code. Put a block under "# Computation", or name a file.';
  if (inline && file) yield "the computation has both inline code and a file, and the file wins. Remove one.";
  const { receipt } = mappingOf(executor);
  if (isGiven(receipt) && !Array.isArray(receipt)) yield '"executor.receipt" must be a list.';
  if (isGiven(attester) && !textOf(mappingOf(attester).resource)) yield '"attester.resource" is empty.';
}

function* bodyWarnings({ yaml, data, body }: Concept): Generator<string> {
  if (yaml === undefined && /^\s+---[ \t]*\n/.test(body)) {
    yield 'the opening "---" is not at the very top, so the frontmatter is read as text. Remove what precedes it.';
  }
  const found = headings(body);
  if (found.includes("# Citations")) yield 'a "# Citations" list is from v0.1. Use "sources".';
  for (const [customary, mention] of Object.entries(CUSTOMARY_HEADINGS)) {
    const near = found.includes(customary) ? undefined : found.find((heading) => mention.test(heading));
    if (near) yield `the heading ${quoted(near)} is customarily "${customary}".`;
  }
  const ids = new Set(mappingsOf(data.sources).map(({ id }) => textOf(id)));
  for (const label of footnoteLabels(body)) {
    if (!ids.has(label)) yield `the footnote [^${label}] matches no "id" in "sources".`;
  }
}

function* indexErrors(path: string, { yaml, data }: OkfDocument): Generator<string> {
  if (path !== "index.md") {
    if (yaml !== undefined) yield "only the root index may have frontmatter. Remove it.";
    return;
  }
  for (const key of Object.keys(data)) {
    if (key !== "okf_version") yield `the root index may have no key but "okf_version". Remove ${quoted(key)}.`;
  }
}

function* indexWarnings(bundle: Bundle, path: string, { data, body }: OkfDocument): Generator<string> {
  if (path === "index.md" && data.okf_version !== undefined && textOf(data.okf_version) !== OKF_VERSION) {
    yield `"okf_version" is ${quoted(data.okf_version)}. The bundle is read as ${OKF_VERSION}.`;
  }
  for (const { line, link } of bullets(body)) {
    const concept = bundle.concepts.get(linkedId(path, link?.target ?? "") ?? "");
    if (!link) yield `the entry ${quoted(line)} has no link.`;
    else if (concept?.description && !/[^\s:–—-]/.test(link.after))
      yield `the entry for ${concept.id} omits its description.`;
  }
}

function logErrors(text: string): string[] {
  return parseLog(text)
    .filter(({ heading }) => !isDay(heading))
    .map(({ heading, line }) => `the heading ${quoted(heading)} on line ${line + 1} is not a date. Use YYYY-MM-DD.`);
}

const FRONTMATTER_CHECKS = [recommendedKeys, shapes, actors, timestamps, computationWarnings];
const WINDOWS_DEVICE = /(^|\/)(con|prn|aux|nul|com\d|lpt\d)([./]|$)/i;

/** A file in another encoding is still served, but the format asks for UTF-8 and other readers insist. */
function* fileErrors(file: FileText): Generator<string> {
  if (file.text === undefined) yield file.fault;
  else if (!file.utf8) yield `the file is not valid UTF-8. ${ENCODING_REMEDY}`;
}

/** `firstSpellings` holds the ids seen so far, by their lower case. This one is added to it. */
function* nameWarnings(id: string, firstSpellings: Map<string, string>): Generator<string> {
  if (WINDOWS_DEVICE.test(id) || id.includes("./")) yield "the name is not portable: Windows cannot store it.";
  const twin = /(^|\/)(index|log)$/i.test(id) ? id.toLowerCase() : firstSpellings.get(id.toLowerCase());
  if (twin) yield `the name is not portable: it differs from ${twin}.md only in case.`;
  else firstSpellings.set(id.toLowerCase(), id);
}

/** In the order: files left out, each concept, indexes, logs, broken links. */
export async function checkBundle(bundle: Bundle): Promise<Violation[]> {
  const violations: Violation[] = [];
  const report = (severity: Severity, path: string, messages: Iterable<string>): void => {
    for (const message of messages) violations.push({ severity, path, message });
  };
  for (const [path, fault] of bundle.faults) report("error", path, [fault]);

  const firstSpellings = new Map<string, string>();
  for (const concept of bundle.concepts.values()) {
    const path = `${concept.id}.md`;
    report("error", path, fileErrors(bundle.files.get(path) as FileText));
    if (!concept.type) report("error", path, ['the frontmatter has no "type". Add one, as in "type: Metric".']);
    for (const check of FRONTMATTER_CHECKS) report("warning", path, check(concept));
    report("warning", path, await pathWarnings(bundle.root, concept));
    report("warning", path, bodyWarnings(concept));
    report("warning", path, nameWarnings(concept.id, firstSpellings));
  }
  for (const [path, file] of filesNamed(bundle, "index.md")) {
    report("error", path, fileErrors(file));
    try {
      const document = parseDocument(file.text ?? "");
      report("error", path, indexErrors(path, document));
      report("warning", path, indexWarnings(bundle, path, document));
    } catch (error) {
      report("error", path, [messageOf(error)]);
    }
  }
  for (const [path, file] of filesNamed(bundle, "log.md")) {
    report("error", path, [...fileErrors(file), ...logErrors(file.text ?? "")]);
  }
  for (const concept of bundle.concepts.values()) {
    const broken = brokenLinks(bundle, concept).map(({ target }) => `broken link to ${quoted(target)}.`);
    report("info", `${concept.id}.md`, broken);
  }
  return violations;
}
