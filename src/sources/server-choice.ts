import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { formatPlace, UserError } from "../base/errors.js";
import type { ProviderHost } from "../catalog/provider.js";
import { sha256 } from "../files/json.js";
import type { ServerTarget } from "../mcp/client/target.js";
import { type ConfiguredServer, readHostConfig, serverNamed } from "./host-config.js";
import { urlTarget } from "./url-target.js";
import { expandVariables } from "./variables.js";

/** Lists the config entries that the processes above this one wrap, so that a loop ends at its first turn. */
const WRAPPING = "TOOLTRIAL_WRAPPING";

export interface ServerChoice {
  /** A command with its arguments, or a URL. */
  server?: string[] | string;
  /** Added to our own environment, for a command. */
  env?: Record<string, string>;
  cwd?: string;
  /** Sent with each request, for a URL. `${VAR}` in a value is read from the environment. */
  headers?: Record<string, string>;
  /** A host's `.mcp.json`, and the one of its servers to wrap. */
  mcpConfig?: string;
  serverName?: string;
}

export interface ChosenServer {
  name?: string;
  target: ServerTarget;
  /** Which tools a config's entry allows. */
  allows?(tool: string): boolean;
  /** What a config's entry asks for and does not get. */
  warnings?: string[];
}

type Surroundings = Pick<ProviderHost, "cwd" | "env">;

function expandValues(values: Record<string, string> = {}, env: NodeJS.ProcessEnv): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, expandVariables(`${value}`, { env })]));
}

function onlyServer(servers: ConfiguredServer[], file: string): ConfiguredServer {
  const candidates = servers.filter((server) => !server.disabled && !server.wrapsConfig);
  const [only] = candidates;
  if (only && candidates.length === 1) return only;
  const names = (only ? candidates : servers).map((each) => each.name).join(", ");
  const message = only
    ? `there are several servers here. Choose one with --server: ${names}.`
    : `there is nothing to wrap: each server here (${names}) is disabled or is tooltrial itself. Add the real one.`;
  throw new UserError(message, { place: { file } });
}

function markAsWrapped({ name, place }: ConfiguredServer, { cwd, env }: Surroundings): NodeJS.ProcessEnv {
  const mark = sha256(`${realpathSync(resolve(cwd, place.file))}\n${name}`).slice(0, 16);
  const above = env[WRAPPING] ?? "";
  if (!above.includes(mark)) return { ...env, [WRAPPING]: `${above} ${mark}`.trim() };
  throw new UserError(
    `"${name}" starts a tooltrial that wraps "${name}", in a loop. ` +
      'Keep the real server under another name or in another file, or put its command after "--".',
    { place },
  );
}

function fromConfig(file: string, name: string | undefined, around: Surroundings, wrapping: boolean): ChosenServer {
  const servers = readHostConfig(file, around.cwd);
  const server = name === undefined ? onlyServer(servers, file) : serverNamed(servers, name, file);
  const warnings = server.unread.map((message) => `${formatPlace(server.place)}: ${message}`);
  const target = server.target(wrapping ? markAsWrapped(server, around) : around.env);
  return { name: server.name, target, allows: server.toolFilter(), warnings };
}

function fromFlags(server: string | string[], { cwd, env }: Surroundings): ServerTarget {
  if (typeof server === "string") return urlTarget(expandVariables(server, { env }), {});
  const [command, ...args] = server;
  if (!command) throw new UserError("The server's command is empty. Give a program and its arguments.");
  return { command, args, env, cwd };
}

/** The one server that `choice` names. Its `env`, `cwd` and `headers` go on top of a config's own. */
export function chooseServer(choice: ServerChoice, cwd: string, { wrapping = true } = {}): ChosenServer {
  const added = expandValues(choice.env, process.env);
  const around = { cwd, env: { ...process.env, ...added } };
  const { server, mcpConfig, serverName } = choice;
  if (server !== undefined && mcpConfig !== undefined) {
    throw new UserError("Name one server: a command after --, a URL, or --mcp-config.");
  }
  if (serverName !== undefined && mcpConfig === undefined) {
    throw new UserError("--server names an entry of a host's config. Add --mcp-config <file>.");
  }
  if (choice.headers && server === undefined && mcpConfig === undefined) {
    throw new UserError("Headers are sent to a server's URL. Add --upstream-url.");
  }
  const { target, ...chosen }: ChosenServer =
    mcpConfig === undefined
      ? { target: fromFlags(server ?? [], around) }
      : fromConfig(mcpConfig, serverName, around, wrapping);
  if ("url" in target) {
    const headers = { ...target.headers, ...expandValues(choice.headers, around.env) };
    return { ...chosen, target: { ...target, ...urlTarget(target.url, headers) } };
  }
  if (choice.headers) throw new UserError("Headers are sent to a URL, and this server is a command. Leave them out.");
  // Our own bearer token is none of the child's business.
  const env = { ...target.env, TOOLTRIAL_TOKEN: undefined, ...added };
  return { ...chosen, target: { ...target, env, cwd: choice.cwd ? resolve(cwd, choice.cwd) : target.cwd } };
}
