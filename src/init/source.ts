import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { JsonObject } from "../base/values.js";
import type { ProviderOption, ProviderOptionValues } from "../catalog/provider.js";
import { relativePosix } from "../files/confine.js";
import type { SurfaceChoice } from "../sources/open.js";
import { BUILT_IN_PROVIDERS, loadPlugin, readPluginOptions } from "../sources/plugins.js";
import { commandHoldsNoSecret, headersHoldNoSecret, namesPackage, urlHoldsNoSecret } from "./secrets.js";

interface OptionChoice {
  name: string;
  type: ProviderOption["type"];
  value: ProviderOptionValues[string];
}

interface ProviderChoice {
  /** A name, or the absolute path of a module. */
  reference: string;
  isFile: boolean;
  options: OptionChoice[];
}

/** Where the tools came from, to be said again in a suite and on a command line. */
export interface Source {
  choice: SurfaceChoice;
  cwd: string;
  /** Absolute; present when the workspace is served. */
  root?: string;
  providers: ProviderChoice[];
}

export async function describeSource(choice: SurfaceChoice, cwd: string): Promise<Source> {
  const providers: ProviderChoice[] = [];
  for (const [given, values] of Object.entries(choice.providers ?? {})) {
    const plugin = await loadPlugin(given, cwd);
    const isFile = !BUILT_IN_PROVIDERS.includes(given) && existsSync(resolve(cwd, given));
    const options = Object.entries(readPluginOptions(plugin, values, cwd)).map(([name, value]): OptionChoice => {
      const type = plugin.options?.[name]?.type ?? "string";
      // A provider may take a path as text, to resolve it by rules of its own.
      const mayBePath = type === "string" && (BUILT_IN_PROVIDERS.includes(given) || /[\\/]/.test(`${value}`));
      const path = resolve(cwd, `${value}`);
      return mayBePath && existsSync(path) ? { name, type: "path", value: path } : { name, type, value };
    });
    providers.push({ reference: isFile ? resolve(cwd, given) : given, isFile, options });
  }
  const namesOther = (choice.server ?? choice.mcpConfig ?? choice.surface) !== undefined || providers.length > 0;
  const hasWorkspace = choice.root !== undefined || !namesOther || choice.providers?.workspace !== undefined;
  return { choice, cwd, providers, root: hasWorkspace ? resolve(cwd, choice.root ?? ".") : undefined };
}

export function mayHoldSecret({ choice: { server = [], headers }, cwd, providers }: Source): boolean {
  return (
    !(typeof server === "string" ? urlHoldsNoSecret(server) : commandHoldsNoSecret(server, cwd)) ||
    !headersHoldNoSecret(headers) ||
    providers.some(({ options }) => options.some(({ type }) => type === "string"))
  );
}

/** The keys by which a suite in `folder` reaches the live source. */
export function suiteKeys({ choice, cwd, root, providers }: Source, folder: string): JsonObject {
  const fromSuite = (path: string): string => relativePosix(folder, resolve(cwd, path)) || ".";
  const providerEntry = ({ reference, isFile, options }: ProviderChoice): [string, JsonObject] => [
    isFile ? fromSuite(reference).replace(/^(?!\.\.\/)/, "./") : reference,
    Object.fromEntries(options.map(({ name, type, value }) => [name, type === "path" ? fromSuite(`${value}`) : value])),
  ];
  return {
    "mcp-config": choice.mcpConfig && fromSuite(choice.mcpConfig),
    server: choice.server ?? choice.serverName,
    cwd: Array.isArray(choice.server) && folder !== cwd ? fromSuite(".") : undefined,
    headers: choice.headers,
    "host-capabilities": choice.hostCapabilities,
    "start-timeout": choice.startTimeoutMs && choice.startTimeoutMs / 1000,
    root: root && fromSuite(root),
    providers: providers.length ? Object.fromEntries(providers.map(providerEntry)) : undefined,
    tools: choice.tools,
  };
}

function withAbsolutePaths(command: string[], cwd: string): string[] {
  return command.map((word, at) => {
    const [, flag = "", path = ""] = /^(--[\w-]+=)?(.*)$/s.exec(word) ?? [];
    // A bare program or package name is looked up elsewhere, even when a folder here happens to share it.
    const isName = at === 0 ? !/[\\/]/.test(word) : namesPackage(command, at) && !word.includes(".");
    return path && !isName && existsSync(resolve(cwd, path)) ? flag + resolve(cwd, path) : word;
  });
}

/** The arguments of `serve` that reach the source from any folder, with `more` flags before the server's command. */
export function serveArguments({ choice, cwd, root, providers }: Source, more: string[]): string[] {
  const flag = (name: string, value: unknown): string[] => (value === undefined ? [] : [`--${name}`, `${value}`]);
  const { server, mcpConfig, startTimeoutMs } = choice;
  return [
    ...flag("root", root),
    ...providers.flatMap(({ reference, options }) => [
      ...flag("provider", reference),
      ...options.map(({ name, value }) => `--${name}=${value}`),
    ]),
    ...flag("mcp-config", mcpConfig && resolve(cwd, mcpConfig)),
    ...flag("server", choice.serverName),
    ...flag("upstream-url", typeof server === "string" ? server : undefined),
    ...Object.entries(choice.headers ?? {}).flatMap(([name, value]) => flag("upstream-header", `${name}: ${value}`)),
    ...flag("start-timeout", startTimeoutMs && startTimeoutMs / 1000),
    ...flag("tools", choice.tools?.join(",")),
    ...more,
    ...(Array.isArray(server) ? ["--", ...withAbsolutePaths(server, cwd)] : []),
  ];
}
