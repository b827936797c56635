import { isObject } from "../../../base/values.js";
import type { JsonObject } from "../../../provider.js";
import { COMPUTATION_TYPE } from "../bundle/computation.js";
import { type Concept, isStale, STATUSES } from "../bundle/concept.js";
import { mappingOf, mappingsOf, textOf } from "../bundle/document.js";
import { resolveReference } from "../bundle/files.js";
import { dayOf, parseTimestamp } from "../bundle/timestamps.js";
import { quoted } from "./violation.js";

const ACTOR = /^((human|process):\S.*|[^\s/]+\/\S+)$/;

export function isGiven(value: unknown): boolean {
  return value !== undefined && value !== null;
}

/** The mappings under a key, each with the label that a message gives it. */
function entriesOf(data: JsonObject, key: string): [string, JsonObject][] {
  const value = data[key];
  if (!Array.isArray(value)) return mappingsOf(value).map((entry) => [key, entry]);
  return value.flatMap((entry, index) =>
    isObject(entry) ? [[`${key}[${index}]`, entry] as [string, JsonObject]] : [],
  );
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
  const windowOf = (prefix: string, { usage_window }: JsonObject): [string, unknown][] =>
    ["from", "to"].map((end) => [`${prefix}usage_window.${end}`, mappingOf(usage_window)[end]]);
  const stamps = [...entriesOf(data, "generated"), ...entriesOf(data, "verified")];
  const values: [string, unknown][] = [
    ...stamps.map(([label, { at }]): [string, unknown] => [`${label}.at`, at]),
    ["stale_after", data.stale_after],
    ...windowOf("", data),
  ];
  for (const [label, source] of entriesOf(data, "sources")) {
    values.push([`${label}.last_modified`, source.last_modified], ...windowOf(`${label}.`, source));
  }
  for (const [label, value] of values.filter(([, value]) => isGiven(value))) {
    const { flaw } = parseTimestamp(textOf(value)) ?? { flaw: "is not a readable timestamp" };
    if (flaw) yield `"${label}" ${flaw}: ${quoted(value)}. Write it like 2026-06-30T14:00:00Z.`;
  }
  if (staleAfter !== undefined && isStale(concept)) yield `the concept has been stale since ${dayOf(staleAfter)}.`;
}

export function frontmatterWarnings(concept: Concept): string[] {
  return [recommendedKeys, shapes, actors, timestamps].flatMap((check) => [...check(concept)]);
}

export async function pathWarnings(root: string, { id, data }: Concept): Promise<string[]> {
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
