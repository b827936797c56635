import { homedir } from "node:os";
import { basename, dirname, resolve, sep } from "node:path";
import { parseEnv } from "node:util";
import { type Place, UserError } from "../base/errors.js";
import { suggestName } from "../base/suggest.js";
import { isObject, type JsonObject } from "../base/values.js";
import { parseJson } from "../files/json.js";
import { readText } from "../files/text.js";
import type { ServerTarget } from "../mcp/client/target.js";
import { urlTarget } from "./url-target.js";
import { expandVariables } from "./variables.js";

const MAX_CONFIG_BYTES = 64 * 1024 * 1024;
const STRING_OR_COMMENT = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/g;
const STRING_OR_LAST_COMMA = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|,(?=\s*[}\]])/g;

/** One server in a host's config. */
export interface ConfiguredServer {
  name: string;
  place: Place;
  disabled: boolean;
  /** Whether it is a tooltrial that itself wraps a server from a config. */
  wrapsConfig: boolean;
  /** What we can read but the host may not. */
  cautions: string[];
  /** Fills in variables only now, so that one entry's missing secret does not spoil the others. */
  target(env: NodeJS.ProcessEnv): ServerTarget;
}

/** Blanks out the comments and trailing commas that editors allow, keeping every line where it is. */
function plainJson(text: string): string {
  const blank = (part: string): string => (part.startsWith('"') ? part : part.replace(/[^\n]/g, " "));
  return text.replace(STRING_OR_COMMENT, blank).replace(STRING_OR_LAST_COMMA, blank);
}

function entriesOf(config: JsonObject, cwd: string): JsonObject {
  const inside = (value: unknown, key: string): unknown => (isObject(value) ? value[key] : undefined);
  const project = inside(inside(config.projects, cwd), "mcpServers");
  const lists = [inside(config.mcp, "servers"), config.servers, config.mcpServers, project].filter(isObject);
  if (lists.length) return Object.fromEntries(lists.flatMap(Object.entries));
  // A plugin's file has its servers at the top.
  return Object.fromEntries(
    Object.entries(config).filter(([, each]) => inside(each, "command") ?? inside(each, "url")),
  );
}

function readTarget(entry: unknown, place: Place, folder: string, env: NodeJS.ProcessEnv): ServerTarget {
  const refuse = (message: string): UserError => new UserError(message, { place });
  if (!isObject(entry) || !(entry.command || entry.url || entry.serverUrl)) {
    throw refuse('this server has neither "command" nor "url". Add one.');
  }
  const builtIn = {
    ...{ workspaceFolder: folder, workspaceFolderBasename: basename(folder), CLAUDE_PROJECT_DIR: folder },
    ...{ userHome: homedir(), pathSeparator: sep, "/": sep },
  };
  const text = (value: unknown, key: string): string => {
    if (typeof value === "object") throw refuse(`"${key}" takes text. Put the value in quotes.`);
    return expandVariables(String(value), { env, builtIn, place });
  };
  const mapping = (key: string): Record<string, string> => {
    const given = entry[key] ?? {};
    if (!isObject(given)) throw refuse(`"${key}" must be an object, as in { "NAME": "value" }.`);
    const set = Object.entries(given).filter(([, value]) => value !== null);
    return Object.fromEntries(set.map(([name, value]) => [name, text(value, `${key}.${name}`)]));
  };

  if (!entry.command) {
    const url = text(entry.url ?? entry.serverUrl, "url");
    return { ...urlTarget(url, mapping("headers"), place), sse: entry.type === "sse" };
  }
  const args = entry.args ?? [];
  if (!Array.isArray(args)) throw refuse('"args" must be a list, as in ["server.js", "--flag"].');
  const fromFile = entry.envFile ? parseEnv(readText(resolve(folder, text(entry.envFile, "envFile")))) : {};
  return {
    command: text(entry.command, "command"),
    args: args.map((arg) => text(arg, "args")),
    env: { ...env, ...fromFile, ...mapping("env") },
    cwd: resolve(folder, text(entry.cwd ?? ".", "cwd")),
  };
}

function cautionsFor(entry: unknown, path: string, hasComments: boolean): string[] {
  const name = basename(path);
  const { command, args, url, type } = isObject(entry) ? entry : ({} as JsonObject);
  const relative = [command, args].flat().find((word) => /^\.\.?([\\/]|$)/.test(String(word)));
  return [
    hasComments &&
      name.match(/^\.mcp|claude/) &&
      "Claude's hosts read strict JSON. Remove comments and trailing commas.",
    url && !type && name === ".mcp.json" && 'Claude Code needs "type": "http" or "sse" beside "url".',
    relative &&
      name.includes("desktop") &&
      `"${relative}" is relative, and this host has no project folder. Write it in full.`,
  ].filter((caution) => typeof caution === "string" && caution !== "") as string[];
}

/** The servers in a config of Claude Code, Claude Desktop, Cursor or VS Code. `file` starts at `cwd`. */
export function readHostConfig(file: string, cwd: string): ConfiguredServer[] {
  const path = resolve(cwd, file);
  const written = readText(path, MAX_CONFIG_BYTES);
  const text = plainJson(written);
  const config = parseJson(text, file);
  const entries = Object.entries(isObject(config) ? entriesOf(config, cwd) : {});
  if (entries.length === 0) {
    throw new UserError('there are no servers here. List them under "mcpServers" or "servers".', {
      place: { file, line: 1 },
    });
  }
  // A project's config belongs to the folder that the host has open; the one in the home folder, to whichever is.
  const holder = /^\.(vscode|cursor)$/.test(basename(dirname(path))) ? dirname(dirname(path)) : dirname(path);
  const folder = holder === homedir() && basename(path) !== ".mcp.json" ? cwd : holder;
  const keys = [...text.matchAll(/^(?:.*?[{,])?[ \t]*("[^"\n]*")\s*:\s*\{/gm)];
  return entries.map(([name, entry]) => {
    const offset = keys.find((key) => key[1] === JSON.stringify(name))?.index ?? 0;
    const place = { file, line: text.slice(0, offset).split("\n").length };
    return {
      name,
      place,
      disabled: isObject(entry) && entry.disabled === true,
      wrapsConfig:
        isObject(entry) && /tooltrial|bin\.js/.test(JSON.stringify(entry)) && `${entry.args}`.includes("--mcp-config"),
      cautions: cautionsFor(entry, path, written !== text),
      target: (env) => readTarget(entry, place, folder, env),
    };
  });
}

export function serverNamed(servers: ConfiguredServer[], name: string, file: string): ConfiguredServer {
  const server = servers.find((each) => each.name === name);
  if (server) return server;
  const names = servers.map((each) => each.name);
  throw new UserError(`there is no server "${name}" here. ${suggestName(name, names)}`, { place: { file } });
}
