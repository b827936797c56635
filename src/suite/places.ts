// Which files a run came from, so that a finding can name the one to edit.

import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { OpenSet } from "../bench/plan.js";
import type { Origin } from "../bench/record.js";
import type { RunSet } from "../bench/results.js";
import { isInside, relativePosix } from "../files/confine.js";
import { toolFiles } from "../surface/file-names.js";
import { FIRST_SET, ORIGINAL } from "../surface/set.js";
import type { Suite } from "./suite.js";

/** A path inside the working folder is made relative, so that a shared report does not give away this machine's paths. */
function shown(path: string): string {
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
  return Object.fromEntries([...files].map(([tool, file]) => [tool, shown(join(folder, file))]));
}

export function originOf(suite: Suite): Origin {
  return {
    filesOf: (set, tools) => filesOf(set, tools, suite),
    placeOf: ({ place }) => ({ ...place, file: shown(place.file) }),
  };
}
