import { existsSync, lstatSync, readdirSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { UserError } from "../base/errors.js";
import type { CatalogOptions } from "../catalog/catalog.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { isWrapped } from "../catalog/wrapped.js";
import { notWritten, writeAtomic } from "../files/atomic.js";
import { isInside, relativePosix } from "../files/confine.js";
import { unlessRefused } from "../files/scratch.js";
import { openSources, type SurfaceChoice } from "../sources/open.js";
import { checkSetName, toolFileStem, toolFiles } from "../surface/file-names.js";
import { readSavedSurface } from "../surface/saved.js";
import { FIRST_SET } from "../surface/set.js";
import { formatSnapshot, type Snapshot, takeSnapshot } from "../surface/snapshot.js";
import { createSurface } from "../surface/surface.js";
import { plainName, toJson } from "../text/escape.js";
import { CASES_BRIEF, casesBrief } from "./brief.js";
import { describeSource, mayHoldSecret, serveArguments, suiteKeys } from "./source.js";
import { setHeaderFile, suiteFile, toolFile } from "./templates.js";

const FILES = { snapshot: "surface.json", suite: "suite.yaml", cases: "cases.csv", brief: `${CASES_BRIEF}.md` };
const SCRATCH = "/reports/\n/*-brief*.md\n/*-answer*.*\n";

/** The files that a user starts from, as `writeStarter` left them. Every path is absolute. */
export interface Starter {
  name: string;
  suite: string;
  brief: string;
  cases: string;
  set: string;
  setFolder: string;
  written: string[];
  /** Files that were there already, and were left as they were. */
  kept: string[];
  /** Why the rest is missing. Another run adds it. */
  fault?: UserError;
  /** Whether the suite reads the snapshot because the way to the server may hold a secret. */
  withheldSource: boolean;
  /** The arguments that serve the set; absent for a saved surface, which cannot be called. */
  serve?: string[];
}

async function listServer(
  choice: SurfaceChoice,
  options: CatalogOptions,
): Promise<{ snapshot: Snapshot; ownName?: string }> {
  const catalog = await openSources(choice, options);
  try {
    const snapshot = takeSnapshot(createSurface(catalog, { tools: choice.tools }));
    if (snapshot.tools.length > 0) return { snapshot, ownName: catalog.providers.find(isWrapped)?.ownName };
    throw new UserError("The server lists no tools, so there is nothing to reword. Check its settings.");
  } finally {
    await catalog.close();
  }
}

/** Files for two servers in one set would each be an error in the other's suite. */
function assertSameServer(file: string, { tools }: Snapshot): void {
  if (!existsSync(file)) return;
  const earlier = new Set(readSavedSurface(file).tools.map((tool) => tool.name));
  if (tools.some((tool) => earlier.has(tool.name))) return;
  throw new UserError("this folder holds the trial of other tools. Give --out another folder.", { place: { file } });
}

/** Writes into `out` whatever it lacks of a snapshot, a blank set, a suite, and a brief for drafting cases. */
export async function writeStarter(
  choice: SurfaceChoice,
  {
    out,
    rivals: others = new Map(),
    ...options
  }: { out?: string; rivals?: Map<string, ToolDefinition[]> } & CatalogOptions,
): Promise<Starter> {
  const cwd = resolve(choice.baseDir ?? ".");
  const folder = resolve(cwd, out ?? ".");
  const set = checkSetName(choice.descriptionSet ?? FIRST_SET);
  const setsFolder = resolve(cwd, choice.descriptions ?? join(folder, "descriptions"));
  const setFolder = join(setsFolder, set);

  const { snapshot, ownName } = await listServer(choice, options);
  // Hosts' searches read this name, and one such as "evals" would say nothing of the server.
  const known = choice.serverName || ownName || basename(isInside(cwd, folder) ? cwd : folder);
  const name = known.replace(/[^A-Za-z0-9_]+/g, "-").replace(/^-|-$/g, "") || "tools";
  assertSameServer(join(folder, FILES.snapshot), snapshot);
  const source = await describeSource(choice, cwd);
  const withheldSource = mayHoldSecret(source);
  const isSaved = choice.surface !== undefined;
  const live = withheldSource || isSaved ? undefined : suiteKeys(source, folder);
  const descriptions = relativePosix(folder, setsFolder) || ".";
  const closed = [`${descriptions}/`, FILES.snapshot];

  const files = toolFiles(
    snapshot.tools.map((tool) => tool.name),
    existsSync(setFolder) && statSync(setFolder).isDirectory() ? readdirSync(setFolder) : [],
  );
  // Snapshots, since the way to another server may hold a secret, and its next release would make every answer stale.
  const rivals = [...others].map(([server, tools]) => ({
    surface: `rivals/${toolFileStem(server)}.json`,
    prefix: `${plainName(server)}__`,
    tools,
  }));
  const contents = new Map([
    ...rivals.map(({ surface, tools }) => [join(folder, surface), `${toJson({ tools }, 2)}\n`] as const),
    [join(folder, FILES.snapshot), formatSnapshot(snapshot)],
    [
      join(folder, FILES.suite),
      suiteFile({
        ...FILES,
        name,
        folder,
        cwd,
        live,
        descriptions,
        set,
        tools: snapshot.tools,
        rivals: rivals.map(({ surface, prefix }) => ({ surface, prefix })),
      }),
    ],
    // Only in a folder of its own, where these names can mean nothing else.
    ...(existsSync(folder) ? [] : [[join(folder, ".gitignore"), SCRATCH] as const]),
    [join(folder, FILES.cases), "id,group,prompt,expected\n"],
    [join(folder, FILES.brief), casesBrief(snapshot.tools, { closed })],
    [join(setFolder, "_set.md"), setHeaderFile(snapshot.instructions ?? undefined)],
    ...snapshot.tools.map((tool) => [join(setFolder, files.get(tool.name) as string), toolFile(tool)] as const),
  ]);
  const written: string[] = [];
  const kept: string[] = [];
  let fault: UserError | undefined;
  for (const [file, content] of contents) {
    try {
      // Nothing that exists is touched, be it a link that leads nowhere. So half a file would be kept for good.
      const exists = unlessRefused(() => lstatSync(file));
      if (!exists) await writeAtomic(file, content);
      (exists ? kept : written).push(file);
    } catch (error) {
      fault = notWritten(file, error, "Give --out or --descriptions another folder.");
      break;
    }
  }

  return {
    name,
    suite: join(folder, FILES.suite),
    brief: join(folder, FILES.brief),
    cases: join(folder, FILES.cases),
    set,
    setFolder,
    written,
    kept,
    fault,
    withheldSource,
    serve: isSaved ? undefined : serveArguments(source, ["--descriptions", setsFolder, "--description-set", set]),
  };
}
