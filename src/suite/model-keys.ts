// A suite's `models`: each a reference, or a mapping with settings for that judge alone.

import { type Place, UserError } from "../base/errors.js";
import { nearestName, quoteNames } from "../base/suggest.js";
import { isObject, type JsonObject } from "../base/values.js";
import { type Warning, warningAt } from "../bench/results.js";
import { canonicalJson } from "../files/json.js";
import { VIEWS } from "../judges/judge.js";
import { familyOf, reachesEndpoint } from "../judges/references.js";
import { splitList } from "../surface/filter.js";
import { isRemark } from "./case-keys.js";
import { type CheckedSuite, plainKey } from "./schema.js";
import type { ModelEntry, Suite, SuiteOverrides } from "./suite.js";

/** Beside `model`. That one is not offered as a correction, since `models` is a real request field. */
const OWN_KEYS = ["name", "base-url", "view", "tool-choice", "server-name", "request"];
/** What other tools call `request`. */
const REQUEST_KEYS = ["request", "extra-body", "body"];
const CREDENTIAL = /^(api-?)?(key|token)(-|$)|^auth|(^|-)(env|headers?)(-|$)/;

function readEntry(written: JsonObject, baseDir: string, place: Place, warnings: Warning[]): ModelEntry {
  const refuse = (message: string): UserError => new UserError(message, { place });
  const warn = (message: string): void => void warnings.push(warningAt("unknown-key", place, message));
  const own: JsonObject = {};
  let fields: JsonObject = {};
  for (const [key, value] of Object.entries(written).filter(([each]) => !isRemark(each))) {
    const plain = plainKey(key);
    if (CREDENTIAL.test(plain)) {
      const remedy = `Remove "${key}", and set OPENAI_API_KEY or ANTHROPIC_API_KEY.`;
      throw refuse(`a suite cannot say where a key comes from. ${remedy}`);
    }
    const meant = nearestName(plain, OWN_KEYS);
    if (REQUEST_KEYS.includes(plain)) {
      if (!isObject(value)) throw refuse(`"${key}" must be a mapping, as in { reasoning_effort: low }.`);
      fields = { ...fields, ...value };
    } else if (plain === "model" || OWN_KEYS.includes(plain)) own[plain] = value;
    else if (meant) {
      const remedy = 'Put a request field of that name under "request".';
      throw refuse(`a judge has no key "${key}". Did you mean "${meant}"? ${remedy}`);
    } else fields[key] = value;
  }
  if ((fields.tool_choice ?? null) !== null) {
    warn('the request field "tool_choice" is ignored. Give this judge "tool-choice: auto" or "required".');
    delete fields.tool_choice;
  }
  function text<Choice extends string>(key: string, choices?: readonly Choice[]): Choice | undefined {
    const value = own[key] ?? undefined;
    if (value === undefined) return undefined;
    if (typeof value === "string" && value.trim() && (choices?.includes(value as Choice) ?? true))
      return value.trim() as Choice;
    throw refuse(`a judge's "${key}" must be ${choices ? `one of ${choices.join(", ")}` : "text"}.`);
  }

  const reference = text("model");
  if (!reference) throw refuse('this judge needs "model", as in { model: "openai:gpt-5.6", base-url: "https://…" }.');
  const hasFields = Object.keys(fields).length > 0;
  const family = familyOf(reference);
  const isEndpoint = family?.isEndpoint || (family?.hasSheets && reachesEndpoint(reference));
  if (hasFields && !isEndpoint) {
    warn(`${reference} ignores ${quoteNames(Object.keys(fields))}. Only openai: and anthropic: take request fields.`);
  }
  if (own["base-url"] && !reachesEndpoint(reference)) {
    warn(`${reference} ignores "base-url". Only openai: and anthropic: take an address.`);
  }
  return {
    reference,
    baseDir,
    name: text("name"),
    baseUrl: text("base-url"),
    view: text("view", VIEWS),
    toolChoice: text("tool-choice", ["auto", "required"] as const),
    requestFields: hasFields && isEndpoint ? fields : undefined,
    serverName: text("server-name"),
  };
}

const nameOf = ({ name, reference }: ModelEntry): string => name ?? reference;

/** An entry that is repeated counts once, and one model with two settings is numbered. */
function withOwnNames(entries: ModelEntry[]): ModelEntry[] {
  const taken = new Set<string>();
  return [...new Map(entries.map((entry) => [canonicalJson(entry), entry])).values()].map((entry) => {
    let name = nameOf(entry);
    for (let copy = 2; taken.has(name); copy++) name = `${nameOf(entry)} (${copy})`;
    taken.add(name);
    return name === nameOf(entry) ? entry : { ...entry, name };
  });
}

type Judges = Pick<Suite, "models" | "writer" | "confirmer">;

/** A judge that the command line names keeps the settings that the suite gives it. */
export function readModels(checked: CheckedSuite, baseDir: string, given: SuiteOverrides): Judges {
  const written = [checked.keys.models ?? "small"].flat().flatMap((entry, index): ModelEntry[] => {
    if (typeof entry === "string") return splitList([entry]).map((reference) => ({ reference, baseDir }));
    return [readEntry(entry, baseDir, checked.placeOf(["models", index]), checked.warnings)];
  });
  const own = withOwnNames(written);
  const withSettings = own.filter((entry) => Object.keys(entry).length > 2);
  const named = (reference: string): ModelEntry =>
    withSettings.find((entry) => nameOf(entry) === reference) ??
    withSettings.find((entry) => entry.reference === reference) ?? { reference, baseDir: process.cwd() };
  const models = withOwnNames(given.models?.map(named) ?? own);
  if (models.length === 0) throw new UserError('Name at least one model, such as "blend".');
  const [writer, confirmer] = [given.writer, given.confirmer].map((each) => (each ? named(each) : undefined));
  // `--base-url` is for the endpoints that have no address. If all have one, it replaces theirs.
  const needsAddress = (entry?: ModelEntry): boolean => !!entry && !entry.baseUrl && reachesEndpoint(entry.reference);
  const keepsAddresses = !given.baseUrl || [...models, writer, confirmer].some(needsAddress);
  const underFlags = (entry: ModelEntry): ModelEntry => ({
    ...entry,
    baseUrl: keepsAddresses ? entry.baseUrl : undefined,
    view: given.view ? undefined : entry.view,
    toolChoice: given.toolChoice ? undefined : entry.toolChoice,
  });
  return {
    models: models.map(underFlags),
    writer: writer && underFlags(writer),
    confirmer: confirmer && underFlags(confirmer),
  };
}
