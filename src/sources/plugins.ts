import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf, UserError } from "../base/errors.js";
import { suggestName } from "../base/suggest.js";
import { isObject, type JsonObject } from "../base/values.js";
import type { ProviderOption, ProviderOptionValues, ProviderPlugin, ToolProvider } from "../catalog/provider.js";

/** Each is `providers/<name>/plugin.ts`, and none is loaded unless it is switched on. */
export const BUILT_IN_PROVIDERS: readonly string[] = ["workspace", "okf", "finding-models", "local-ai"];

function moduleUrl(reference: string, cwd: string): string {
  if (BUILT_IN_PROVIDERS.includes(reference)) return `../providers/${reference}/plugin.js`;
  const file = resolve(cwd, reference);
  if (existsSync(file)) return pathToFileURL(file).href;
  try {
    return pathToFileURL(createRequire(join(cwd, "index.js")).resolve(reference)).href;
  } catch {
    const remedy = `${suggestName(reference, BUILT_IN_PROVIDERS)} Or give the path of a module.`;
    throw new UserError(`There is no provider "${reference}". ${remedy}`);
  }
}

function isProvider(value: unknown): value is ToolProvider {
  return isObject(value) && typeof value.listTools === "function" && typeof value.callTool === "function";
}

/** `reference` is a built-in name, or a module whose default export is a plugin, a provider, or a function giving one. */
export async function loadPlugin(reference: string, cwd: string): Promise<ProviderPlugin> {
  const url = moduleUrl(reference, cwd);
  const place = { file: reference };
  const { default: exported } = await import(url).catch((cause: unknown) => {
    const remedy = /\.[cm]?ts$/.test(reference) ? "Compile it to JavaScript first." : "Mend the module.";
    throw new UserError(`the provider failed to load (${messageOf(cause)}). ${remedy}`, { place, cause });
  });
  const plugin: ProviderPlugin =
    typeof exported?.create === "function"
      ? exported
      : { name: reference, create: typeof exported === "function" ? exported : () => exported };
  return {
    name: plugin.name ?? reference,
    options: plugin.options,
    async create(options, host) {
      const provider = await plugin.create(options, host);
      if (isProvider(provider)) return provider;
      const remedy = 'Export defineProvider({ name, tools }) from "tooltrial/provider" as its default.';
      throw new UserError(`this module gives no provider. ${remedy}`, { place });
    },
  };
}

function optionValue(key: string, { type }: ProviderOption, value: unknown, cwd: string): string | number | boolean {
  const wanted = type === "number" || type === "boolean" ? type : "string";
  if (typeof value !== wanted || Number.isNaN(value)) throw new UserError(`The option "${key}" takes one ${wanted}.`);
  if (typeof value !== "string") return value as number | boolean;
  const isFile = type === "path" || (type === "model" && /\.(gguf|bin)$/i.test(value) && !value.startsWith("hf:"));
  return isFile ? resolve(cwd, value) : value;
}

/** Checks the values given for a plugin's options. Keys may be written `rag-dir` or `ragDir`; a blank value is absent. */
export function readPluginOptions(plugin: ProviderPlugin, given: JsonObject, cwd: string): ProviderOptionValues {
  const declared = plugin.options ?? {};
  const values: ProviderOptionValues = {};
  for (const [written, value] of Object.entries(given)) {
    const key = Object.hasOwn(declared, written) ? written : kebabCase(written);
    const option = declared[key];
    if (!option) {
      const remedy = suggestName(written, Object.keys(declared));
      throw new UserError(`The provider "${plugin.name}" has no option "${written}". ${remedy}`);
    }
    if (String(value ?? "").trim() !== "") values[key] = optionValue(key, option, value, cwd);
  }
  return values;
}

export function kebabCase(key: string): string {
  return key.replace(/(?<=[a-z0-9])[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}
