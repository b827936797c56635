import { parseArgs } from "node:util";
import type { Argv, Options } from "yargs";
import { UserError } from "../base/errors.js";
import type { ProviderPlugin } from "../catalog/provider.js";
import type { SurfaceChoice } from "../sources/open.js";
import { loadPlugin } from "../sources/plugins.js";
import { splitList } from "../surface/filter.js";
import { listFlag, parseTimeLimit, textFlag } from "./command.js";

export const PROJECT_CONFIG = ".mcp.json";

/** The flags that reach another server, which `smoke` takes too. */
export const SERVER_FLAGS = {
  "upstream-cwd": textFlag("The folder that the server's command runs in (default this one)"),
  "upstream-url": textFlag("The MCP server at this URL (a command goes after --)"),
  // biome-ignore lint/suspicious/noTemplateCurlyInString: the syntax that users type
  "upstream-header": listFlag("'Name: ${VAR}', sent to that URL with VAR read from the environment"),
  "mcp-config": textFlag("A server from a host's config, such as .mcp.json"),
  server: textFlag("Which server of --mcp-config"),
  "host-capabilities": listFlag("With no host, what the server is told it has: roots, sampling, elicitation"),
  "start-timeout": textFlag("Seconds that the server may take to start or to list its tools (default 30)"),
};

const SURFACE_FLAGS: Record<string, Options> = {
  root: textFlag("The workspace that the rt_ tools may read"),
  ...SERVER_FLAGS,
  surface: textFlag("A saved tools/list result or snapshot; nothing can be called"),
  provider: listFlag("okf, finding-models, local-ai, or the path of a module; repeatable"),
  tools: listFlag("Only these names or globs, as in a,b_*"),
  descriptions: textFlag("The folder that holds the sets (default ./descriptions), or the files of one"),
  "description-set": textFlag("The set to apply"),
};

/** The flags that choose a surface, with those of each `--provider` among them. */
export interface SurfaceFlags {
  declare<Flags>(parser: Argv<Flags>): Argv<Flags>;
  read(flags: { afterDashes: string[] }): SurfaceChoice;
}

export function parseHeaders(lines: string[]): Record<string, string> {
  const names = new Set<string>();
  return Object.fromEntries(
    lines.map((line) => {
      const [, name, value] = /^([\w-]+)\s*[:=]\s*(.*)$/.exec(line) ?? [];
      if (!name || value === undefined) throw new UserError(`--upstream-header takes 'Name: value'.`);
      if (names.has(name.toLowerCase())) throw new UserError(`--upstream-header gives ${name} twice. Give it once.`);
      names.add(name.toLowerCase());
      return [name, value];
    }),
  );
}

function readChoice(flags: { afterDashes: string[] }, plugins: Map<string, ProviderPlugin>): SurfaceChoice {
  const value = <T = string>(name: string): T | undefined => (flags as Record<string, unknown>)[name] as T | undefined;
  const command = flags.afterDashes.length ? flags.afterDashes : undefined;
  if (command && value("upstream-url")) throw new UserError("Give a command after -- or --upstream-url, not both.");
  const optionsOf = (plugin: ProviderPlugin): Record<string, unknown> =>
    Object.fromEntries(Object.keys(plugin.options ?? {}).map((name) => [name, value(name)]));
  const tools = value<string[]>("tools");
  if (tools && splitList(tools).length === 0) {
    throw new UserError("--tools names no tool. Give names or globs, as in a,b_*, or leave the flag out.");
  }
  const headers = value<string[]>("upstream-header");
  return {
    root: value("root"),
    server: command ?? value("upstream-url"),
    cwd: value("upstream-cwd"),
    headers: headers && parseHeaders(headers),
    mcpConfig: value("mcp-config"),
    serverName: value("server"),
    hostCapabilities: value<string[]>("host-capabilities"),
    startTimeoutMs: parseTimeLimit(value("start-timeout"), "--start-timeout"),
    surface: value("surface"),
    providers: Object.fromEntries([...plugins].map(([reference, plugin]) => [reference, optionsOf(plugin)])),
    tools,
    descriptions: value("descriptions"),
    descriptionSet: value("description-set"),
  };
}

/** Loads the providers that `args` name, since their options must be known before the flags are parsed. */
export async function loadSurfaceFlags(args: string[]): Promise<SurfaceFlags> {
  const { values } = parseArgs({ args, strict: false, options: { provider: { type: "string", multiple: true } } });
  const plugins = new Map<string, ProviderPlugin>();
  for (const reference of [values.provider ?? []].flat()) {
    if (typeof reference === "string") plugins.set(reference, await loadPlugin(reference, process.cwd()));
  }
  return {
    declare(parser) {
      parser.options(SURFACE_FLAGS).group(Object.keys(SURFACE_FLAGS), "Surface:");
      for (const plugin of plugins.values()) {
        for (const [name, { type, description }] of Object.entries(plugin.options ?? {})) {
          const flag: Options = type === "number" || type === "boolean" ? { type, description } : textFlag(description);
          parser.option(name, { ...flag, group: `Provider ${plugin.name}:` });
        }
      }
      return parser;
    },
    read: (flags) => readChoice(flags, plugins),
  };
}
