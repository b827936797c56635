import { resolve } from "node:path";
import type { JsonObject } from "../base/values.js";
import { type Catalog, type CatalogOptions, closeProviders, openCatalog } from "../catalog/catalog.js";
import { type ProviderHost, silentLogger, type ToolProvider } from "../catalog/provider.js";
import { loadSet, type SetChoice } from "../surface/load-set.js";
import { formatSavedWarnings, readSavedSurface, type SavedSurface, savedSurfaceProvider } from "../surface/saved.js";
import { createSurface, type Surface, type SurfaceOptions } from "../surface/surface.js";
import { loadPlugin, readPluginOptions } from "./plugins.js";
import { openUpstreams, type UpstreamChoice } from "./upstream.js";

/** Where tools come from. The workspace is served when nothing else is named, or when `root` is given. */
export interface SourceChoice extends UpstreamChoice {
  /** The folder that relative paths start at. By default the current one. */
  baseDir?: string;
  root?: string;
  /** A saved `tools/list` result or snapshot: a file, or `<git ref>:<path>`. */
  surface?: string;
  /** Each provider's options, by built-in name or module path. */
  providers?: Record<string, JsonObject>;
}

export interface SurfaceChoice extends SourceChoice, SetChoice {
  tools?: string[];
}

/** Logs what was wrong with the file, and provides its tools. */
export function savedSource(saved: SavedSurface, { log }: CatalogOptions): ToolProvider {
  for (const warning of formatSavedWarnings(saved)) log?.warn(warning);
  return savedSurfaceProvider(saved);
}

export async function openSources(choice: SourceChoice, options: CatalogOptions = {}): Promise<Catalog> {
  const cwd = resolve(choice.baseDir ?? ".");
  const root = resolve(cwd, choice.root ?? ".");
  const host: ProviderHost = { root, cwd, env: { ...process.env, ...choice.env }, log: options.log ?? silentLogger };
  const providers: ToolProvider[] = [];
  try {
    if (choice.surface !== undefined) providers.push(savedSource(readSavedSurface(choice.surface, cwd), options));
    providers.push(...(await openUpstreams(choice, host, options.signal)));
    const plugins = { ...choice.providers };
    if (choice.root !== undefined || providers.length + Object.keys(plugins).length === 0) plugins.workspace ??= {};
    for (const [reference, given] of Object.entries(plugins)) {
      const plugin = await loadPlugin(reference, cwd);
      providers.push(await plugin.create(readPluginOptions(plugin, given, cwd), host));
    }
  } catch (error) {
    await closeProviders(providers);
    throw error;
  }
  return openCatalog(providers, options);
}

/** `createSurface` that closes the catalog if it fails. */
export async function surfaceOrClose(catalog: Catalog, options: SurfaceOptions): Promise<Surface> {
  try {
    return createSurface(catalog, options);
  } catch (error) {
    await catalog.close();
    throw error;
  }
}

/** What the command line's surface flags choose. Close `surface.catalog` when done. */
export async function openSurface(choice: SurfaceChoice = {}, options: CatalogOptions = {}): Promise<Surface> {
  const { baseDir, descriptionSet } = choice;
  const folder = choice.descriptions ?? (descriptionSet === undefined ? undefined : "descriptions");
  const set = loadSet({ descriptions: folder && baseDir ? resolve(baseDir, folder) : folder, descriptionSet });
  return surfaceOrClose(await openSources(choice, options), { set, tools: choice.tools });
}
