import { homedir } from "node:os";
import { basename, dirname, extname, resolve } from "node:path";
import type * as Toml from "smol-toml";
import { type Place, UserError } from "../base/errors.js";
import { quoteNames, suggestName } from "../base/suggest.js";
import { isObject, type JsonObject } from "../base/values.js";
import { entryLines, parseCommentedJson, parseJson, parseObject } from "../files/json.js";
import { lazyPackage } from "../files/lazy.js";
import { MAX_DEPTH, readText, TOO_DEEP, withoutFence } from "../files/text.js";
import type { ServerTarget } from "../mcp/client/target.js";
import { type Dialect, type HostEntry, namesServer, readTarget, toolFilter, unreadParts } from "./host-entry.js";

const MAX_CONFIG_BYTES = 64 * 1024 * 1024;
/** Where hosts keep their servers. Of two servers with one name, the later list's wins. */
const LISTS = [["mcp_servers"], ["context_servers"], ["mcp", "servers"], ["servers"], ["mcpServers"]];
const GEMINI_KEYS = ["httpUrl", "trust", "includeTools", "excludeTools"];

const toml = lazyPackage<typeof Toml>("smol-toml");

/** One server in a host's config. */
export interface ConfiguredServer {
  name: string;
  place: Place;
  disabled: boolean;
  /** Whether it is reached at a URL, and not started. */
  isRemote: boolean;
  /** Whether it is a tooltrial that itself wraps a server from a config. */
  wrapsConfig: boolean;
  /** What the entry asks for and does not get from us. */
  unread: string[];
  /** Those, and what we can read but the host may not. */
  cautions: string[];
  toolFilter(): ReturnType<typeof toolFilter>;
  /** Fills in variables only now, so that one entry's missing secret does not spoil the others. */
  target(env: NodeJS.ProcessEnv): ServerTarget;
}

interface ParsedConfig {
  config: JsonObject;
  hasComments: boolean;
  /** The line of each server in the list at `path`. */
  linesAt(path: string[]): { get(name: string): number | undefined };
}

function parseToml(text: string, file: string): ParsedConfig {
  const lines = text.split("\n").map((line) => line.replace(/["'\s]/g, ""));
  const get = (name: string): number | undefined =>
    lines.findIndex((line) => line.startsWith(`[mcp_servers.${name.replace(/\s/g, "")}]`)) + 1 || undefined;
  try {
    return { config: toml().parse(text, { maxDepth: MAX_DEPTH }), hasComments: false, linesAt: () => ({ get }) };
  } catch (cause) {
    if (!(cause instanceof toml().TomlError)) throw cause;
    const reason = cause.message
      .split("\n", 1)
      .join()
      .replace(/^Invalid TOML document: /, "");
    throw new UserError(
      /excessively nested/.test(reason) ? TOO_DEEP : `not valid TOML (${reason}). Mend the syntax there.`,
      {
        place: { file, line: cause.line },
        cause,
      },
    );
  }
}

function parseConfig(text: string, file: string): ParsedConfig {
  const extension = extname(file).toLowerCase();
  if (extension === ".toml") return parseToml(text, file);
  const strict = parseObject(text);
  if (!strict && /^\.ya?ml$/.test(extension)) {
    const remedy = 'Put the server\'s command after "--", or give its URL.';
    throw new UserError(`a config in YAML, as Goose and Continue keep it, is not read. ${remedy}`, { place: { file } });
  }
  const value = (strict ? parseJson : parseCommentedJson)(text, file);
  return {
    config: isObject(value) ? value : {},
    hasComments: !strict,
    linesAt: (path) => entryLines(text, path),
  };
}

function mappingAt(config: JsonObject, path: string[]): JsonObject {
  return path.reduce((outer: JsonObject, key) => (isObject(outer[key]) ? outer[key] : {}), config);
}

/** On Windows, Claude Code writes a project's folder with forward slashes, and case does not count. */
function folderKey(folder: string): string {
  return /^([a-z]:|\\\\|\/\/)/i.test(folder) ? folder.replaceAll("\\", "/").toLowerCase() : folder;
}

/** Each server's name, with the path of the list that holds it. */
function findServers(config: JsonObject, file: string, cwd: string): Map<string, string[]> {
  const namesAt = (path: string[]): string[] => Object.keys(mappingAt(config, path));
  const projects = namesAt(["projects"]).filter((folder) => namesAt(["projects", folder, "mcpServers"]).length > 0);
  const ours = projects.filter((folder) => folderKey(folder) === folderKey(cwd));
  const lists = [...LISTS, ...ours.map((folder) => ["projects", folder, "mcpServers"])];
  const listed = lists.flatMap((path) => namesAt(path).map((name) => [name, path] as const));
  // OpenCode has its servers among other settings, and a plugin's file has them at the top.
  const loose = [["mcp"], []].flatMap((path) =>
    namesAt(path).flatMap((name) => (namesServer(mappingAt(config, [...path, name])) ? [[name, path] as const] : [])),
  );
  if (listed.length || loose.length) return new Map(listed.length ? listed : loose);
  const keys = Object.keys(config);
  const message = projects.length
    ? `there are no servers here for ${cwd}. Run this in a folder that has some: ${projects.slice(0, 10).join(", ")}.`
    : `there are no servers here${keys.length ? `, among ${quoteNames(keys)}` : ""}. List them by name under "mcpServers" or "servers".`;
  throw new UserError(message, { place: { file, line: 1 } });
}

function dialectOf(entry: JsonObject, path: string, list: string[]): Dialect {
  if (/\.toml$/i.test(path)) return "codex";
  if (list.join() === "mcp") return "opencode";
  const isGemini = basename(dirname(path)) === ".gemini" || /gemini/i.test(basename(path));
  return isGemini || GEMINI_KEYS.some((key) => key in entry) ? "gemini" : "common";
}

function cautionsFor(entry: JsonObject, path: string, hasComments: boolean): string[] {
  const name = basename(path);
  const { command, args, url, type } = entry;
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

/** The servers in a host's config. `file` starts at `cwd`. */
export function readHostConfig(file: string, cwd: string): ConfiguredServer[] {
  const path = resolve(cwd, file);
  const { config, hasComments, linesAt } = parseConfig(withoutFence(readText(path, MAX_CONFIG_BYTES)), file);
  const servers = findServers(config, file, cwd);
  const lines = new Map([...new Set(servers.values())].map((list) => [list, linesAt(list)]));
  // A project's config belongs to the folder that the host has open; the one in the home folder, to whichever is.
  const isInHostFolder = /^\.(vscode|cursor|gemini|codex|opencode|zed)$/.test(basename(dirname(path)));
  const holder = isInHostFolder ? dirname(dirname(path)) : dirname(path);
  const folder = holder === homedir() && basename(path) !== ".mcp.json" ? cwd : holder;
  return [...servers].map(([name, list]) => {
    const entry = mappingAt(config, [...list, name]);
    const place = { file, line: lines.get(list)?.get(name) ?? 1 };
    const server: HostEntry = { entry, dialect: dialectOf(entry, path, list), place, path, folder };
    const unread = unreadParts(server);
    return {
      name,
      place,
      disabled: entry.disabled === true || entry.enabled === false,
      isRemote: entry.command === undefined,
      wrapsConfig:
        /tooltrial|bin\.js/.test(JSON.stringify(entry)) && `${entry.command},${entry.args}`.includes("--mcp-config"),
      unread,
      cautions: [...unread, ...cautionsFor(entry, path, hasComments)],
      toolFilter: () => toolFilter(server),
      target: (env) => readTarget(server, env),
    };
  });
}

export function serverNamed(servers: ConfiguredServer[], name: string, file: string): ConfiguredServer {
  const server = servers.find((each) => each.name === name);
  if (server) return server;
  const names = servers.map((each) => each.name);
  throw new UserError(`there is no server "${name}" here. ${suggestName(name, names)}`, { place: { file } });
}
