// Opens the sets and rivals that a suite names, and says which files they came from.

import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { UserError } from "../base/errors.js";
import { type LiveSet, liveSet, type OpenSet } from "../bench/plan.js";
import type { Origin } from "../bench/record.js";
import type { RunSet } from "../bench/results.js";
import { type Catalog, type CatalogOptions, openCatalog } from "../catalog/catalog.js";
import { readableTool } from "../catalog/readable.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { isInside, relativePosix } from "../files/confine.js";
import { sha256 } from "../files/json.js";
import { openSources, savedSource } from "../sources/open.js";
import { toolFiles } from "../surface/file-names.js";
import { assertPatternsMatch, nameMatcher } from "../surface/filter.js";
import { loadSet } from "../surface/load-set.js";
import { rewordTools, strayWording } from "../surface/reword.js";
import { readSavedSurface } from "../surface/saved.js";
import { FIRST_SET, ORIGINAL, originalSet, type SetProblem } from "../surface/set.js";
import { createSurface, formatProblem } from "../surface/surface.js";
import { keepSurface, usesSheets } from "./base.js";
import type { SetListing } from "./refused-lists.js";
import { chooseRivals } from "./source-keys.js";
import type { RivalEntry, Suite } from "./suite.js";

export interface OpenSets {
  /** The first is the baseline. */
  sets: LiveSet[];
  rivals: ToolDefinition[];
  /** The original name of every tool that any set's sources have, filtered or not. */
  knownTools: string[];
  /** What is wrong in the sets' files. */
  problems: SetProblem[];
  /** Each set's tools as a client would get them. */
  listings: SetListing[];
  close(): Promise<void>;
}

interface OpenOptions extends CatalogOptions {
  /** Whether a live rival that has no snapshot gets one. */
  keepsRivals?: boolean;
}

const namesOf = (tools: ToolDefinition[]): string[] => tools.map(({ name }) => name);

/** Beside answers, a live rival is listed once, so that its next release makes none of them stale. */
async function listRival(entry: RivalEntry, suite: Suite, options: OpenOptions): Promise<ToolDefinition[]> {
  if ("tool" in entry) return [entry.tool];
  const { surface, server, serverName, mcpConfig } = entry.source;
  const snapshot = join(
    suite.answers,
    `rival-${sha256(JSON.stringify([server, serverName, mcpConfig])).slice(0, 8)}.json`,
  );
  const isKept = !surface && usesSheets(suite);
  if (isKept && existsSync(snapshot)) return chooseRivals(readSavedSurface(snapshot).tools, entry);
  const catalog = await openSources(entry.source, options);
  const tools = catalog.tools();
  await catalog.close();
  if (isKept && options.keepsRivals) await keepSurface(snapshot, tools.map(readableTool));
  return chooseRivals(tools, entry);
}

async function listRivals(suite: Suite, sets: LiveSet[], options: OpenOptions): Promise<ToolDefinition[]> {
  const ours = sets.flatMap(({ tools }) => tools);
  const taken = new Set(ours.flatMap((tool) => [tool.originalName, tool.definition.name]));
  const rivals: ToolDefinition[] = [];
  for (const entry of suite.rivals) {
    for (const tool of await listRival(entry, suite, options)) {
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

/** A file for a tool that the sources lack is no problem if a case brings that tool. */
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
export async function openSets(suite: Suite, options: OpenOptions = {}): Promise<OpenSets> {
  const catalogs = new Set<Catalog>();
  const close = async (): Promise<void> => void (await Promise.all([...catalogs].map((catalog) => catalog.close())));
  const loaded = suite.sets.map(({ name, surface, wording, place }) =>
    surface ? wording && loadSet(wording) : loadSet({ descriptions: suite.descriptions, descriptionSet: name }, place),
  );
  try {
    let shared: Catalog | undefined;
    const sets: LiveSet[] = [];
    const listings: SetListing[] = [];
    for (const [index, entry] of suite.sets.entries()) {
      const saved = entry.surface ? readSavedSurface(entry.surface, resolve(suite.source.baseDir ?? ".")) : undefined;
      const catalog = saved
        ? await openCatalog([savedSource(saved, options)], options)
        : (shared ?? (await openSources(suite.source, options)));
      if (!saved) shared = catalog;
      catalogs.add(catalog);
      // A pattern may be for a tool that only another set has.
      const tools = suite.tools?.filter((pattern) => namesOf(catalog.tools()).some(nameMatcher([pattern])));
      const savedSet = saved && (saved.descriptionSet ?? ORIGINAL);
      const set = loaded[index] ?? { ...originalSet(), splitSeed: splitSeedOf(suite, savedSet) };
      const surface = createSurface(catalog, { set, tools });
      const isListed = nameMatcher(suite.tools ?? ["*"]);
      const unlisted = catalog.tools().filter(({ name }) => !isListed(name));
      const outside = unlisted.flatMap((tool) => rewordTools([tool], set).tools);
      sets.push({ ...liveSet(entry.name, surface), savedSet, outside });
      listings.push({ name: entry.name, tools: surface.definitions(), saved });
    }
    const knownTools = [...new Set([...catalogs].flatMap((catalog) => namesOf(catalog.tools())))];
    if (suite.tools)
      assertPatternsMatch(suite.tools, knownTools, { place: suite.placeOf("tools"), sets: sets.map(({ set }) => set) });

    const caseTools = suite.cases.flatMap(({ tools }) => (tools ? [tools] : []));
    const found = sets.flatMap((set) => problemsOf(set, caseTools));
    const problems = [...new Map(found.map((problem) => [JSON.stringify(problem), problem])).values()];
    return { sets, rivals: await listRivals(suite, sets, options), knownTools, problems, listings, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** A path inside the working folder is made relative, so that a shared report does not give away this machine's paths. */
function shownPath(path: string): string {
  return isInside(resolve(), resolve(path)) ? relativePosix(".", path) : path;
}

function filesOf({ name, savedSet }: OpenSet, tools: string[], suite: Suite): RunSet["files"] {
  const tried = suite.sets.find((entry) => entry.name !== ORIGINAL && !entry.surface)?.name;
  const folder = join(suite.descriptions, savedSet ?? (name === ORIGINAL ? (tried ?? FIRST_SET) : name));
  const isFolder = existsSync(folder) && statSync(folder).isDirectory();
  // A saved surface's wording lives in the server's source, unless it was printed with a set that is here.
  if (savedSet !== undefined && (savedSet === ORIGINAL || !isFolder)) return undefined;
  // We name a file in the set's own folder, since editing one of a set that it extends would change both sets.
  const files = toolFiles(tools, isFolder ? readdirSync(folder) : []);
  return Object.fromEntries([...files].map(([tool, file]) => [tool, shownPath(join(folder, file))]));
}

/** Where a run came from, so that a finding can name the file to edit. */
export function originOf(suite: Suite): Origin {
  return {
    filesOf: (set, tools) => filesOf(set, tools, suite),
    placeOf: ({ place }) => ({ ...place, file: shownPath(place.file) }),
  };
}
