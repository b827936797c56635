import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { UserError } from "../base/errors.js";
import { type LiveSet, liveSet } from "../bench/plan.js";
import { type Catalog, type CatalogOptions, openCatalog } from "../catalog/catalog.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { openSources, savedSource } from "../sources/open.js";
import { assertPatternsMatch, nameMatcher } from "../surface/filter.js";
import { loadSet } from "../surface/load-set.js";
import { rewordTools, strayWording } from "../surface/reword.js";
import { readSavedSurface } from "../surface/saved.js";
import { ORIGINAL, originalSet, type SetProblem } from "../surface/set.js";
import { createSurface, formatProblem } from "../surface/surface.js";
import { chooseRivals } from "./source-keys.js";
import type { RivalEntry, Suite } from "./suite.js";

export interface OpenSets {
  /** The first is the baseline. */
  sets: LiveSet[];
  rivals: ToolDefinition[];
  /** The original name of every tool that any set's sources have, filtered or not. */
  knownTools: string[];
  /** What is wrong in the sets' files. A file may word a tool that only a case brings. */
  problems: SetProblem[];
  close(): Promise<void>;
}

async function listRival(entry: RivalEntry, options: CatalogOptions): Promise<ToolDefinition[]> {
  if ("tool" in entry) return [entry.tool];
  const catalog = await openSources(entry.source, options);
  const tools = catalog.tools();
  await catalog.close();
  return chooseRivals(tools, entry.tools, entry.prefix, entry.place);
}

function namesOf(tools: ToolDefinition[]): string[] {
  return tools.map((tool) => tool.name);
}

async function listRivals(suite: Suite, sets: LiveSet[], options: CatalogOptions): Promise<ToolDefinition[]> {
  const ours = sets.flatMap(({ tools }) => tools);
  const taken = new Set(ours.flatMap((tool) => [tool.originalName, tool.definition.name]));
  const rivals: ToolDefinition[] = [];
  for (const entry of suite.rivals) {
    for (const tool of await listRival(entry, options)) {
      if (taken.has(tool.name)) {
        const message = `the rival "${tool.name}" has the name of another tool. Give it a "prefix", or leave it out.`;
        throw new UserError(message, { place: entry.place });
      }
      taken.add(tool.name);
      rivals.push(tool);
    }
  }
  return rivals;
}

function problemsOf({ surface }: LiveSet, caseTools: ToolDefinition[][]): SetProblem[] {
  const { set, catalog } = surface;
  const strays = new Set(strayWording(set, catalog.tools()).map(formatProblem));
  return [
    ...surface.problems().filter((problem) => !strays.has(formatProblem(problem))),
    ...caseTools.flatMap((tools) => rewordTools(tools, set).problems),
    ...strayWording(set, [catalog.tools(), ...caseTools].flat()),
  ];
}

/** A snapshot that was printed with a tuned set is fitted to the same cases, if that set is here. */
function splitSeedOf({ descriptions }: Suite, descriptionSet = ORIGINAL): number | undefined {
  const isHere = descriptionSet !== ORIGINAL && existsSync(join(descriptions, descriptionSet, "_set.md"));
  return isHere ? loadSet({ descriptions, descriptionSet }).splitSeed : undefined;
}

/** Starts a suite's sources, once, and applies each of its sets. */
export async function openSets(suite: Suite, options: CatalogOptions = {}): Promise<OpenSets> {
  const catalogs: Catalog[] = [];
  const close = async (): Promise<void> => void (await Promise.all(catalogs.map((catalog) => catalog.close())));
  const loaded = suite.sets.map(({ name, surface, place }) =>
    surface ? undefined : loadSet({ descriptions: suite.descriptions, descriptionSet: name }, place),
  );
  try {
    let shared: Catalog | undefined;
    const sets: LiveSet[] = [];
    for (const [index, entry] of suite.sets.entries()) {
      const saved = entry.surface ? readSavedSurface(entry.surface, resolve(suite.source.baseDir ?? ".")) : undefined;
      const catalog = saved
        ? await openCatalog([savedSource(saved, options)], options)
        : (shared ?? (await openSources(suite.source, options)));
      if (!saved) shared = catalog;
      if (!catalogs.includes(catalog)) catalogs.push(catalog);
      // A pattern may be for a tool that only another set has.
      const tools = suite.tools?.filter((pattern) => namesOf(catalog.tools()).some(nameMatcher([pattern])));
      const savedSet = saved && (saved.descriptionSet ?? ORIGINAL);
      const set = loaded[index] ?? { ...originalSet(), splitSeed: splitSeedOf(suite, savedSet) };
      const surface = createSurface(catalog, { set, tools });
      const isListed = nameMatcher(suite.tools ?? ["*"]);
      const unlisted = catalog.tools().filter(({ name }) => !isListed(name));
      const outside = unlisted.flatMap((tool) => rewordTools([tool], set).tools);
      sets.push({ ...liveSet(entry.name, surface), savedSet, outside });
    }
    const knownTools = [...new Set(catalogs.flatMap((catalog) => namesOf(catalog.tools())))];
    if (suite.tools) assertPatternsMatch(suite.tools, knownTools, suite.placeOf("tools"));

    const caseTools = suite.cases.flatMap(({ tools }) => (tools ? [tools] : []));
    const problems = sets.flatMap((set) => problemsOf(set, caseTools));
    return {
      sets,
      rivals: await listRivals(suite, sets, options),
      knownTools,
      problems: [...new Map(problems.map((problem) => [JSON.stringify(problem), problem])).values()],
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
