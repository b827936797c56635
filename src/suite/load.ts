import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, extname, isAbsolute, join, resolve } from "node:path";
import { messageOf, type Place, UserError } from "../base/errors.js";
import { suggestName } from "../base/suggest.js";
import type { Case } from "../bench/cases.js";
import type { ItemRule } from "../bench/items.js";
import { DEFAULT_ORDERS, DEFAULT_PAIRS, DEFAULT_READINGS } from "../bench/plan.js";
import { warningAt } from "../bench/results.js";
import { relativePosix } from "../files/confine.js";
import { PACKAGE_ROOT } from "../files/locations.js";
import { readText, withoutFence } from "../files/text.js";
import { parseYaml } from "../files/yaml.js";
import { familyOf } from "../judges/references.js";
import { splitList } from "../surface/filter.js";
import { ORIGINAL } from "../surface/set.js";
import { MAX_YAML_BYTES, readCaseFile } from "./case-files.js";
import { type CaseRecord, toCases } from "./cases.js";
import { readModels } from "./model-keys.js";
import { type CheckedSuite, casesAreNoSuite, checkSuiteKeys } from "./schema.js";
import { nameList, readRivals, readSource } from "./source-keys.js";
import type { Suite, SuiteOverrides, SuiteSet } from "./suite.js";

const SHIPPED = join(PACKAGE_ROOT, "benchmarks");

/** A file, or the bare name of a shipped suite. */
function locateSuite(given: string): string {
  if (existsSync(given) || /[./\\]/.test(given)) return given;
  const shipped = readdirSync(SHIPPED).flatMap((file) => (file.endsWith(".yaml") ? basename(file, ".yaml") : []));
  if (shipped.includes(given)) return join(SHIPPED, `${given}.yaml`);
  throw new UserError(`"${given}" is neither a file nor a shipped suite. ${suggestName(given, shipped)}`);
}

function besideSuite(suiteFile: string, path: string): string {
  return isAbsolute(path) ? path : join(dirname(suiteFile), path);
}

function readCases({ keys, placeOf, warnings }: CheckedSuite, file: string, drafting = false): Case[] {
  const records = [keys.cases].flat().flatMap((value, index): CaseRecord[] => {
    const place = placeOf(["cases", index]);
    if (typeof value !== "string") return [{ value, place }];
    const casesFile = besideSuite(file, value);
    if (drafting && !(existsSync(casesFile) && readText(casesFile).trim())) return [];
    if (!existsSync(casesFile)) {
      throw new UserError(`there is no file of cases at ${casesFile}. Paths start at the suite's file.`, { place });
    }
    const read = readCaseFile(casesFile, warnings);
    const message = `there are no cases in ${casesFile}. Add some, or leave the file out.`;
    if (read.length === 0 && !drafting) warnings.push(warningAt("no-cases", place, message));
    return read;
  });
  if (records.length === 0 && !drafting) {
    const remedy = 'Add some, each with "prompt" and "expected", or have "tooltrial cases" draft them.';
    throw new UserError(`there are no cases yet. ${remedy}`, { place: placeOf(["cases"]) });
  }
  return toCases(records, warnings);
}

function readSets({ keys, placeOf }: CheckedSuite, chosen: string[] | undefined): SuiteSet[] {
  const written = keys.sets ?? keys["description-set"] ?? ORIGINAL;
  const own = (typeof written === "string" ? splitList([written]) : written).map((entry, index): SuiteSet => {
    const { name, surface } = typeof entry === "object" ? entry : { name: entry, surface: undefined };
    return { name: String(name), surface, place: placeOf(["sets", index]) };
  });
  const sets = chosen?.map((name) => own.find((entry) => entry.name === name) ?? { name }) ?? own;
  if (sets.length === 0) throw new UserError(`Name at least one set, such as "${ORIGINAL}".`);
  const repeated = sets.find((entry, index) => sets.findIndex(({ name }) => name === entry.name) < index);
  if (repeated) {
    throw new UserError(`the set "${repeated.name}" is named twice. Name each once.`, { place: repeated.place });
  }
  return sets;
}

function readItemRules({ keys, placeOf }: CheckedSuite): ItemRule[] {
  return Object.entries(keys.items ?? {}).map(([tools, { path, pattern }]): ItemRule => {
    try {
      return { tools, path, pattern: pattern === undefined ? undefined : new RegExp(pattern, "gm") };
    } catch (cause) {
      const place = placeOf(["items", tools, "pattern"]);
      throw new UserError(`${messageOf(cause)}. Mend the pattern, and put it in single quotes.`, { place, cause });
    }
  });
}

function answerFolders(
  file: string,
  stem: string,
  named = "answers",
): Pick<Suite, "id" | "answers" | "sheets" | "shippedAnswers"> {
  const answers = besideSuite(file, named);
  if (dirname(resolve(file)) !== SHIPPED) {
    const id = relativePosix(dirname(resolve(answers)), besideSuite(file, stem));
    return { id, answers, sheets: besideSuite(file, join("tooltrial-sheets", stem)) };
  }
  // New answers belong neither in the package, nor among those of the user's own suites.
  const own = `shipped-${stem}`;
  return { id: stem, answers: `${own}-answers`, sheets: join("tooltrial-sheets", own), shippedAnswers: answers };
}

/** Reads a suite and its cases. `given` is a file, or the name of a shipped suite such as `starter`. */
export function loadSuite(given: string, overrides: SuiteOverrides = {}): Suite {
  const file = locateSuite(given);
  const baseDir = dirname(resolve(file));
  if (/\.(csv|tsv|jsonl|ndjson)$/i.test(file)) throw new UserError(casesAreNoSuite(file), { place: { file } });
  const checked = checkSuiteKeys(parseYaml(withoutFence(readText(file, MAX_YAML_BYTES)), file));
  const { keys, warnings } = checked;
  const placeOf = (key: string): Place => checked.placeOf([key]);
  const cases = readCases(checked, file, overrides.drafting);
  const k = [...new Set([keys.k].flat())];
  if (keys.margin > 0 && keys.margin < 0.25) {
    const hint = `"margin" is in points: ${keys.margin} is not ${+(keys.margin * 100).toFixed(2)} points.`;
    warnings.push(warningAt("tiny-margin", placeOf("margin"), hint));
  }
  const givenHost = overrides.baseUrl && URL.canParse(overrides.baseUrl) ? new URL(overrides.baseUrl).host : [];
  const [judges, orders] = [readModels(checked, baseDir, overrides), overrides.orders ?? keys.orders];
  const hasPairs = [...judges.models, judges.confirmer].some((each) => each && familyOf(each.reference)?.pairsOrders);
  const stem = basename(file, extname(file));
  return {
    name: keys.name ?? stem,
    file,
    source: readSource(checked, baseDir),
    tools: nameList(keys.tools),
    untested: nameList(keys.untested),
    descriptions: besideSuite(file, keys.descriptions ?? "descriptions"),
    ...answerFolders(file, stem, keys.answers),
    reader: keys.reader,
    sets: readSets(checked, overrides.sets),
    ...judges,
    baseUrl: overrides.baseUrl ?? keys["base-url"],
    keyHosts: [overrides.keyHosts ?? [], givenHost].flat(),
    view: overrides.view ?? keys.view,
    toolChoice: overrides.toolChoice ?? keys["tool-choice"],
    k,
    orders: orders ?? DEFAULT_ORDERS,
    pairs: orders === undefined && hasPairs ? DEFAULT_PAIRS : undefined,
    readings: orders ?? DEFAULT_READINGS,
    seed: keys.seed,
    metric: keys.metric ?? `recall@${k[0]}`,
    margin: keys.margin / 100,
    shortlist: keys.shortlist,
    rivals: readRivals(checked, baseDir),
    steps: keys.steps,
    resultChars: keys["result-chars"],
    temperature: keys.temperature,
    allow: nameList(keys.allow) ?? [],
    items: readItemRules(checked),
    cases,
    caseFiles: [keys.cases].flat().flatMap((entry) => (typeof entry === "string" ? besideSuite(file, entry) : [])),
    warnings,
    placeOf,
  };
}
