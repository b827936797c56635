// A suite's keys, checked against `schemas/suite.schema.json`.

import { basename, join } from "node:path";
import { Ajv, type ErrorObject } from "ajv";
import { type Place, UserError } from "../base/errors.js";
import { nearestName, quoteNames } from "../base/suggest.js";
import { isObject, type JsonObject } from "../base/values.js";
import { type Warning, warningAt } from "../bench/results.js";
import type { JsonSchema } from "../catalog/tool.js";
import { PACKAGE_ROOT } from "../files/locations.js";
import { readText } from "../files/text.js";
import type { KeyPath, YamlSource } from "../files/yaml.js";
import type { View } from "../judges/judge.js";
import { kebabCase } from "../sources/plugins.js";
import { findTools } from "../surface/tool-list.js";
import { caseListKeys, isPromptfoo, PROMPTFOO_REMEDY } from "./case-files.js";
import type { Suite } from "./suite.js";

export type Names = string | string[];

export interface SourceKeys {
  surface?: string;
  server?: string | (string | number)[];
  "upstream-url"?: string;
  "mcp-config"?: string;
  env?: Record<string, string | number | boolean>;
  cwd?: string;
  headers?: Record<string, string>;
  "host-capabilities"?: Names;
  "start-timeout"?: number;
  tools?: Names;
}

/** A suite as `schemas/suite.schema.json` allows it. */
interface SuiteKeys extends SourceKeys {
  name?: string;
  root?: string;
  provider?: Names;
  providers?: string[] | Record<string, JsonObject | null>;
  descriptions?: string;
  answers?: string;
  reader?: string;
  "description-set"?: string;
  sets?: string | (string | number | { name: string | number; surface?: string })[];
  models?: string | JsonObject | (string | JsonObject)[];
  "base-url"?: string;
  view?: View;
  "tool-choice"?: Suite["toolChoice"];
  k: number | number[];
  orders?: number;
  seed: number;
  metric?: string;
  margin: number;
  shortlist?: number;
  rivals?: string | (string | (SourceKeys & { name?: string; host?: string; prefix?: string }))[];
  steps: number;
  "result-chars": number;
  temperature: number;
  untested?: Names;
  allow?: Names;
  items?: Record<string, { path?: string; pattern?: string }>;
  cases: string | unknown[];
}

export interface CheckedSuite {
  keys: SuiteKeys;
  warnings: Warning[];
  placeOf(path: KeyPath): Place;
}

/** The description nearest to `path`: it says what belongs there. */
function describe(root: JsonSchema, path: KeyPath): string {
  const resolve = (schema: JsonSchema): JsonSchema => {
    const target = (root.definitions as Record<string, JsonSchema>)[String(schema.$ref).replace("#/definitions/", "")];
    return target ? { ...resolve(target), ...schema } : schema;
  };
  let schema = root;
  let description = root.description ?? "";
  for (const key of path) {
    const next = schema.properties?.[key] ?? (/^\d+$/.test(String(key)) ? schema.items : schema.additionalProperties);
    if (!isObject(next)) break;
    schema = resolve(next);
    description = schema.description ?? description;
  }
  return description;
}

function explain({ keyword, params, message }: ErrorObject): string {
  if (keyword === "required") return `needs "${params.missingProperty}"`;
  if (keyword === "additionalProperties") return `cannot hold "${params.additionalProperty}"`;
  return keyword === "type" ? "has a value of the wrong kind" : (message ?? "is wrong");
}

export function casesAreNoSuite(file: string): string {
  return `this is a file of cases, and no suite. Write a suite that holds "cases: ${basename(file)}" and names the tools, as in "surface: tools.json".`;
}

/** What a file with no "cases" is, where it is something that we know. */
function whyNoSuite(value: unknown, file: string): string | undefined {
  const keys = Object.keys(isObject(value) ? value : {});
  if (keys.some((key) => /^cases?$/i.test(key))) return undefined;
  if (isPromptfoo(value)) return `this is a promptfoo config, and no suite. ${PROMPTFOO_REMEDY}`;
  if (caseListKeys({ value }).length) return casesAreNoSuite(file);
  const [listKey] = caseListKeys(value);
  if (listKey)
    return `a suite keeps its cases under "cases". Rename ${quoteNames([listKey])}, or write a suite that holds "cases: ${basename(file)}".`;
  const remedy = (key: string): string => `Write a suite that holds "${key}: ${basename(file)}" and "cases".`;
  if (findTools(value)?.entries.some((entry) => isObject(entry) && (entry.name ?? entry.function))) {
    return `this is a list of tools, and no suite. ${remedy("surface")}`;
  }
  return keys.includes("mcpServers") ? `this is a host's config, and no suite. ${remedy("mcp-config")}` : undefined;
}

/** `baseUrl` and `base_url` are `base-url`. */
export function plainKey(written: string): string {
  return kebabCase(written).toLowerCase().replaceAll("_", "-");
}

/** Holds a suite to the JSON Schema that editors use, so that the two cannot drift apart. */
export function checkSuiteKeys(source: YamlSource): CheckedSuite {
  const top = source.placeOf([]);
  const mistaken = whyNoSuite(source.value, top.file);
  if (mistaken) throw new UserError(mistaken, { place: top });
  const schema: JsonSchema = JSON.parse(readText(join(PACKAGE_ROOT, "schemas", "suite.schema.json")));
  const known = Object.keys(schema.properties ?? {});
  const warnings: Warning[] = [];
  const keys: JsonObject = {};
  const spelling = new Map<string | number, string>();
  const placeOf = ([first, ...rest]: KeyPath): Place =>
    source.placeOf(first === undefined ? [] : [spelling.get(first) ?? first, ...rest]);

  for (const [written, value] of Object.entries(isObject(source.value) ? source.value : {})) {
    const key = written === "model" ? "models" : plainKey(written);
    if (known.includes(key)) {
      if (key in keys && value !== null) {
        const message = `the key "${spelling.get(key)}" is ignored, since "${written}" means the same.`;
        warnings.push(warningAt("unknown-key", placeOf([key]), message));
      }
      spelling.set(key, written);
      if (value !== null) keys[key] = value;
      continue;
    }
    const place = placeOf([written]);
    if (/^(x-|\$)/.test(key)) continue;
    const meant = nearestName(key, known);
    // Other tools' suites have these two keys, which are no slips for `descriptions` and `sets`.
    if (meant && key.length > 2 && !["description", "tests"].includes(key)) {
      throw new UserError(`a suite has no key "${written}". Did you mean "${meant}"?`, { place });
    }
    warnings.push(warningAt("unknown-key", place, `the key "${written}" is ignored.`));
  }

  // The schema is ours and is used once, so checking it and tuning its code would take far longer than they save.
  const quick = { meta: false, validateSchema: false, inlineRefs: false, code: { optimize: false } };
  const validate = new Ajv({ strict: false, useDefaults: true, ...quick }).compile(schema);
  const [fault] = validate(keys) ? [] : (validate.errors ?? []);
  if (fault) {
    const path = fault.instancePath.split("/").slice(1);
    const subject = path.length ? `"${path.filter((key) => !/^\d+$/.test(key)).join(".")}"` : "the suite";
    throw new UserError(`${subject} ${explain(fault)}. ${describe(schema, path)}`, { place: placeOf(path) });
  }
  return { keys: keys as unknown as SuiteKeys, warnings, placeOf };
}
