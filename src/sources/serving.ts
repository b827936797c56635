import { UserError } from "../base/errors.js";
import type { Catalog, CatalogOptions } from "../catalog/catalog.js";
import type { Logger } from "../catalog/provider.js";
import { assertSetFilterMatches, nameMatcher, splitList } from "../surface/filter.js";
import { loadSet } from "../surface/load-set.js";
import { applySet } from "../surface/reword.js";
import type { DescriptionSet, SetProblem } from "../surface/set.js";
import type { Surface } from "../surface/surface.js";
import { openSources, type SurfaceChoice, surfaceOrClose } from "./open.js";
import { HOST_CAPABILITIES, namesUpstream } from "./upstream.js";

/** What one process serves: the set that it drew, among those being compared. */
export interface Serving {
  choice: SurfaceChoice;
  set: DescriptionSet;
  sets: DescriptionSet[];
}

function refuseRenames(set: DescriptionSet): void {
  for (const [tool, { name = tool, file }] of set.tools) {
    if (name === tool) continue;
    throw new UserError(
      `the set "${set.name}" renames "${tool}", so it cannot be drawn at random: hosts grant permission by name. ` +
        'Remove "name", or serve this set alone.',
      { place: { file, line: 1 } },
    );
  }
}

/** Reads every set that `descriptionSet` lists, so that a fault in any shows on every start, and draws one evenly. */
export function drawSet(choice: SurfaceChoice, compactSchemas?: boolean): Serving {
  const { descriptions, descriptionSet } = choice;
  const names = [...new Set(splitList([descriptionSet ?? ""]))];
  if (names.length === 0 && descriptionSet !== undefined) {
    throw new UserError("--description-set takes a name, or several to draw from, as in a,b.");
  }
  const sets = (names.length ? names : [undefined]).map((name) => loadSet({ descriptions, descriptionSet: name }));
  for (const set of sets) set.compactSchemas = compactSchemas ?? set.compactSchemas;
  if (sets.length > 1) sets.forEach(refuseRenames);
  return { choice, sets, set: sets[Math.floor(Math.random() * sets.length)] as DescriptionSet };
}

/** Where tools can appear later, a filter may name one that is not there yet. */
function idleFilterWarner({ providers }: Catalog, log?: Logger): ((warning: string) => void) | undefined {
  return providers.some((provider) => provider.onToolsChanged) ? (warning) => log?.warn(warning) : undefined;
}

/** What has no effect in any of the sets, drawn or not. Throws if a set's filter fits no tool. */
export function problemsOfSets({ choice, sets, set: drawn }: Serving, catalog: Catalog, log?: Logger): SetProblem[] {
  const tools = catalog.tools();
  const names = tools.map((tool) => tool.name);
  return sets.flatMap((set) => {
    // The surface has checked the filter of the one that it serves.
    if (set !== drawn) assertSetFilterMatches(set, names, idleFilterWarner(catalog, log));
    return applySet(tools, set, choice.tools).problems;
  });
}

function lacksNamedTools({ choice, sets }: Serving, catalog: Catalog): boolean {
  const names = catalog.tools().map((tool) => tool.name);
  const named = sets.flatMap((set) => [...set.tools.keys(), ...(set.filter?.patterns ?? [])]);
  return splitList([...named, ...(choice.tools ?? [])]).some((pattern) => !names.some(nameMatcher([pattern])));
}

/** Who will be shown the surface: nobody, the one host that is about to connect, or hosts not yet known. */
export type Audience = "none" | "one host" | "any host";

export async function openServing(serving: Serving, audience: Audience, options: CatalogOptions): Promise<Surface> {
  const { choice, set } = serving;
  let catalog = await openSources({ ...choice, awaitsHost: audience === "one host" }, options);
  // A tool that is missing may be one that the wrapped server offers only to abler hosts.
  if (audience === "any host" && namesUpstream(choice) && lacksNamedTools(serving, catalog)) {
    await catalog.close();
    catalog = await openSources({ ...choice, hostCapabilities: HOST_CAPABILITIES }, options);
  }
  return surfaceOrClose(catalog, { set, tools: choice.tools, onIdleFilter: idleFilterWarner(catalog, options.log) });
}
