import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { JsonObject } from "../base/values.js";
import type { ProviderOption, ProviderOptionValues } from "../catalog/provider.js";
import { relativePosix } from "../files/confine.js";
import type { SurfaceChoice } from "../sources/open.js";
import { BUILT_IN_PROVIDERS, loadPlugin, readPluginOptions } from "../sources/plugins.js";

// A secret cannot be told from other text, so these rules list what is known to be none.

// A secret cannot be told from other text, so these rules list what is known to be none.
const COMMON_WORD = /^(api|dlx|exec|http|mcp|run|serve|server|sse|start|stdio|tsx|v\d|x)$/;
const BARE_FLAG = /^(-[A-Za-z]|--[a-z][a-z-]*)$/;
const RUNNER = /^(npx|bunx|uvx|pipx|dlx|run|exec|-m)(\.cmd|\.exe)?$/;
const QUIET_FLAG = /^(-[ysq]|--(yes|silent|quiet))$/;
const PACKAGE = /^(@[\w.-]+\/)?[\w.-]+(@[\w.^~-]+)?$/;
const FROM_ENVIRONMENT = /^((Bearer|Basic|token) )?\$\{\w+\}$/i;

/** Whether the word at `at` names a package, module or script, as in `npx -y name` and `python -m name`. */
function namesPackage(command: readonly string[], at: number): boolean {
  const before = command.slice(0, at).findLast((word) => !QUIET_FLAG.test(word));
  return before !== undefined && RUNNER.test(basename(before)) && PACKAGE.test(command[at] ?? "");
}

export function commandHoldsNoSecret(command: readonly string[], cwd: string): boolean {
  return command.every(
    (word, at) =>
      at === 0 ||
      BARE_FLAG.test(word) ||
      COMMON_WORD.test(word) ||
      namesPackage(command, at) ||
      existsSync(resolve(cwd, word.replace(/^--[a-z-]+=/, ""))),
  );
}

export function urlHoldsNoSecret(given: string): boolean {
  if (!URL.canParse(given)) return false;
  const { username, password, search, hash, pathname } = new URL(given);
  return (
    !(username || password || search || hash) && pathname.split("/").every((part) => !part || COMMON_WORD.test(part))
  );
}

export function headersHoldNoSecret(headers: Record<string, string> = {}): boolean {
  return Object.values(headers).every((value) => FROM_ENVIRONMENT.test(value));
}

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
export interface ToolSource {
  choice: SurfaceChoice;
  cwd: string;
  /** Absolute; present when the workspace is served. */
  root?: string;
  providers: ProviderChoice[];
}

export async function describeSource(choice: SurfaceChoice, cwd: string): Promise<ToolSource> {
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

export function mayHoldSecret({ choice, cwd, providers }: ToolSource): boolean {
  const { server = [], headers } = choice;
  return (
    !(typeof server === "string"
      ? urlHoldsNoSecret(server)
      : commandHoldsNoSecret(server, resolve(cwd, choice.cwd ?? "."))) ||
    !headersHoldNoSecret(headers) ||
    providers.some(({ options }) => options.some(({ type }) => type === "string"))
  );
}

/** The keys by which a suite in `folder` reaches the live source. */
export function suiteKeys({ choice, cwd, root, providers }: ToolSource, folder: string): JsonObject {
  const fromSuite = (path: string): string => relativePosix(folder, resolve(cwd, path)) || ".";
  const providerEntry = ({ reference, isFile, options }: ProviderChoice): [string, JsonObject] => [
    isFile ? fromSuite(reference).replace(/^(?!\.\.\/)/, "./") : reference,
    Object.fromEntries(options.map(({ name, type, value }) => [name, type === "path" ? fromSuite(`${value}`) : value])),
  ];
  return {
    "mcp-config": choice.mcpConfig && fromSuite(choice.mcpConfig),
    server: choice.server ?? choice.serverName,
    cwd: choice.cwd || (Array.isArray(choice.server) && folder !== cwd) ? fromSuite(choice.cwd ?? ".") : undefined,
    headers: choice.headers,
    "host-capabilities": choice.hostCapabilities,
    "start-timeout": choice.startTimeoutMs && choice.startTimeoutMs / 1000,
    root: root && fromSuite(root),
    providers: providers.length ? Object.fromEntries(providers.map(providerEntry)) : undefined,
    tools: choice.tools,
  };
}

/** The arguments of `serve` that reach the source from any folder, with `more` flags before the server's command. */
export function serveArguments({ choice, cwd, root, providers }: ToolSource, more: string[]): string[] {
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
    // Which of a command's words are paths cannot be told, and `npm run` needs its folder anyway.
    ...flag("upstream-cwd", Array.isArray(server) || choice.cwd ? resolve(cwd, choice.cwd ?? ".") : undefined),
    ...more,
    ...(Array.isArray(server) ? ["--", ...server] : []),
  ];
}
