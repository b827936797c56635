import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { UserError } from "../base/errors.js";
import { type Catalog, type CatalogOptions, openCatalog } from "../catalog/catalog.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { openSources, savedSource } from "../sources/open.js";
import { assertPatternsMatch, nameMatcher } from "../surface/filter.js";
import { loadSet } from "../surface/load-set.js";
import { rewordTools, type SurfaceTool, strayWording } from "../surface/reword.js";
import { readSavedSurface } from "../surface/saved.js";
import { ORIGINAL, originalSet, type SetProblem } from "../surface/set.js";
import { createSurface, formatProblem, type Surface } from "../surface/surface.js";
import { chooseRivals } from "./source-keys.js";
import type { RivalEntry, Suite } from "./suite.js";

/** One entry of a suite's `sets`, as a surface. With a model it makes an arm. */
export interface ArmSurface {
  name: string;
  surface: Surface;
  /** For a saved surface: the set that it was printed with, or `original`. */
  savedSet?: string;
  /** The tools that the suite's `tools` leaves out, as this set words them. */
  outside?: SurfaceTool[];
}

export interface OpenArms {
  /** The first is the baseline. */
  arms: ArmSurface[];
  rivals: ToolDefinition[];
  /** The original name of every tool that any arm's sources have, filtered or not. */
  knownTools: string[];
  /** The sets' problems. A file for a tool that only a case brings is none. */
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

async function listRivals(suite: Suite, arms: ArmSurface[], options: CatalogOptions): Promise<ToolDefinition[]> {
  const ours = arms.flatMap(({ surface }) => surface.tools());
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

function problemsOf({ surface }: ArmSurface, caseTools: ToolDefinition[][]): SetProblem[] {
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
export async function openArms(suite: Suite, options: CatalogOptions = {}): Promise<OpenArms> {
  const catalogs: Catalog[] = [];
  const close = async (): Promise<void> => void (await Promise.all(catalogs.map((catalog) => catalog.close())));
  const sets = suite.sets.map(({ name, surface, place }) =>
    surface ? undefined : loadSet({ descriptions: suite.descriptions, descriptionSet: name }, place),
  );
  try {
    let shared: Catalog | undefined;
    const arms: ArmSurface[] = [];
    for (const [index, entry] of suite.sets.entries()) {
      const saved = entry.surface ? readSavedSurface(entry.surface, resolve(suite.source.baseDir ?? ".")) : undefined;
      const catalog = saved
        ? await openCatalog([savedSource(saved, options)], options)
        : (shared ?? (await openSources(suite.source, options)));
      if (!saved) shared = catalog;
      if (!catalogs.includes(catalog)) catalogs.push(catalog);
      // A pattern may be for a tool that only another arm has.
      const tools = suite.tools?.filter((pattern) => namesOf(catalog.tools()).some(nameMatcher([pattern])));
      const savedSet = saved && (saved.descriptionSet ?? ORIGINAL);
      const set = sets[index] ?? { ...originalSet(), splitSeed: splitSeedOf(suite, savedSet) };
      const surface = createSurface(catalog, { set, tools });
      const isListed = nameMatcher(suite.tools ?? ["*"]);
      const unlisted = catalog.tools().filter(({ name }) => !isListed(name));
      const outside = unlisted.flatMap((tool) => rewordTools([tool], set).tools);
      arms.push({ name: entry.name, surface, savedSet, outside });
    }
    const knownTools = [...new Set(catalogs.flatMap((catalog) => namesOf(catalog.tools())))];
    if (suite.tools) assertPatternsMatch(suite.tools, knownTools, suite.placeOf("tools"));

    const caseTools = suite.cases.flatMap(({ tools }) => (tools ? [tools] : []));
    const problems = arms.flatMap((arm) => problemsOf(arm, caseTools));
    return {
      arms,
      rivals: await listRivals(suite, arms, options),
      knownTools,
      problems: [...new Map(problems.map((problem) => [JSON.stringify(problem), problem])).values()],
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
