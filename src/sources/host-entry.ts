import { homedir } from "node:os";
import { basename, dirname, resolve, sep } from "node:path";
import { parseEnv } from "node:util";
import { type Place, UserError } from "../base/errors.js";
import { nearestName, quoteNames } from "../base/suggest.js";
import { isObject, type JsonObject } from "../base/values.js";
import { readText } from "../files/text.js";
import type { ServerTarget } from "../mcp/client/target.js";
import { urlTarget } from "./url-target.js";
import { expandVariables } from "./variables.js";

/** Hosts differ in how an entry names a variable. `common` is `${VAR}`, as in Claude's hosts and the editors. */
export type Dialect = "common" | "gemini" | "opencode" | "codex";

/** One server's entry, and where it stands. */
export interface HostEntry {
  entry: JsonObject;
  dialect: Dialect;
  place: Place;
  /** The config, and the project that it belongs to. Both are absolute. */
  path: string;
  folder: string;
}

const URL_KEYS = ["httpUrl", "url", "serverUrl"];
const READ_KEYS = [
  ...["command", "args", "env", "environment", "envFile", "cwd", "type", "disabled", "enabled", ...URL_KEYS],
  ...["headers", "http_headers", "env_http_headers", "bearer_token_env_var"],
];
/** They govern the host, and change nothing in the server. It gets our whole environment, so `env_vars` is met. */
const HOST_KEYS =
  /timeout|^(name|description|trust|alwaysAllow|autoApprove|required|source|transport(Type)?|env_vars|dev|gallery|version)$|^[$_/]/i;
const BARE_VARIABLE = /^(\w+ )?\$[A-Z_][A-Z\d_]*$/;
const FILTER_KEYS = /^(include|exclude|enabled|disabled)?_?tools$/i;

export function namesServer(entry: unknown): entry is JsonObject {
  return isObject(entry) && ["command", ...URL_KEYS].some((key) => entry[key]);
}

/** What an entry asks for and does not get from us. */
export function unreadParts({ entry, dialect }: HostEntry): string[] {
  const keys = Object.keys(entry).filter(
    (key) => !READ_KEYS.includes(key) && !HOST_KEYS.test(key) && !FILTER_KEYS.test(key),
  );
  const parts = keys.map((key) => {
    const meant = nearestName(key, READ_KEYS);
    return `the key ${quoteNames([key])} is ignored.${meant ? ` Did you mean "${meant}"?` : ""}`;
  });
  const values = [entry.env, entry.headers].filter(isObject).flatMap((mapping) => Object.entries(mapping));
  // The value stays out of the message, since it may be a secret that begins with a dollar sign.
  for (const [name, value] of dialect === "common" ? values : []) {
    if (!BARE_VARIABLE.test(String(value))) continue;
    parts.push(`${quoteNames([name])} is passed on as text: only Gemini CLI fills in $NAME. Write \${NAME}.`);
  }
  return parts;
}

/** Whether the entry's own lists of tools let the host offer one. Nothing if it has no such list. */
export function toolFilter({ entry, place }: HostEntry): ((tool: string) => boolean) | undefined {
  const filters = Object.keys(entry).flatMap((key) => {
    if (!FILTER_KEYS.test(key) || entry[key] === null) return [];
    const listed = [entry[key]].flat();
    if (listed.some((name) => typeof name !== "string"))
      throw new UserError(`"${key}" must be a list of names, as in ["search", "fetch"].`, { place });
    // Gemini CLI takes `name(arguments)` too.
    const names = new Set(listed.map((name) => String(name).replace(/\(.*/s, "")));
    const isDenial = /^(exclude|disabled)/i.test(key);
    return (tool: string): boolean => (names.has(tool) || names.has("*")) !== isDenial;
  });
  return filters.length > 0 ? (tool) => filters.every((allows) => allows(tool)) : undefined;
}

function fillIn(
  text: string,
  key: string,
  { dialect, place, path, folder }: HostEntry,
  env: NodeJS.ProcessEnv,
): string {
  if (dialect === "codex") return text;
  if (dialect === "opencode") {
    return text.replace(/\{(env|file):([^{}]+)\}/g, (_whole, kind: string, name: string) =>
      kind === "env"
        ? expandVariables(`\${${name}}`, { env, place })
        : readText(resolve(dirname(path), name.replace(/^~(?=\/)/, homedir()))).trim(),
    );
  }
  const builtIn = {
    ...{ workspaceFolder: folder, workspaceFolderBasename: basename(folder), CLAUDE_PROJECT_DIR: folder },
    ...{ userHome: homedir(), pathSeparator: sep, "/": sep },
  };
  // A dollar sign inside a password names no variable.
  const isVariable = key !== "args" && BARE_VARIABLE.test(text);
  const bare = dialect !== "gemini" ? undefined : isVariable ? "required" : "if set";
  return expandVariables(text, { env, builtIn, place, bare });
}

export function readTarget(server: HostEntry, env: NodeJS.ProcessEnv): ServerTarget {
  const { place, folder } = server;
  // Zed's older form keeps the whole command in an object.
  const nested = server.entry.command;
  const entry = isObject(nested) ? { ...server.entry, ...nested, command: nested.path } : server.entry;
  const refuse = (message: string): UserError => new UserError(message, { place });
  if (!namesServer(entry)) {
    const given = Object.keys(entry).filter((key) => entry[key]);
    throw refuse(`this server has neither "command" nor "url". It fills in ${quoteNames(given)}. Add one of the two.`);
  }
  const text = (value: unknown, key: string): string => {
    if (typeof value === "object") throw refuse(`"${key}" takes text. Put the value in quotes.`);
    return fillIn(String(value), key, server, env);
  };
  const mapping = (key: string, read = text): Record<string, string> => {
    const given = entry[key] ?? {};
    if (!isObject(given)) throw refuse(`"${key}" must be an object, as in { "NAME": "value" }.`);
    const set = Object.entries(given).filter(([, value]) => value !== null);
    return Object.fromEntries(set.map(([name, value]) => [name, read(value, `${key}.${name}`)]));
  };
  const variable = (name: unknown): string => {
    const value = env[String(name)];
    if (value === undefined) throw refuse(`The variable ${name} is not set. Set it.`);
    return value;
  };

  if (!entry.command) {
    const url = text(URL_KEYS.map((key) => entry[key]).find(Boolean), "url");
    const headers = { ...mapping("headers"), ...mapping("http_headers"), ...mapping("env_http_headers", variable) };
    if (entry.bearer_token_env_var) headers.Authorization = `Bearer ${variable(entry.bearer_token_env_var)}`;
    return { ...urlTarget(url, headers, place), sse: entry.type === "sse" };
  }
  const args = entry.args ?? [];
  if (!Array.isArray(args)) throw refuse('"args" must be a list, as in ["server.js", "--flag"].');
  const [command = null, ...leading] = [entry.command].flat();
  const fromFile = entry.envFile ? parseEnv(readText(resolve(folder, text(entry.envFile, "envFile")))) : {};
  return {
    command: text(command, "command"),
    args: [...leading, ...args].map((arg) => text(arg, "args")),
    env: { ...env, ...fromFile, ...mapping("environment"), ...mapping("env") },
    cwd: resolve(folder, text(entry.cwd ?? ".", "cwd")),
  };
}
