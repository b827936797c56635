// A suite's keys that say where tools come from: its own source, and its rivals.

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { type Place, UserError } from "../base/errors.js";
import { nearestName, suggestName } from "../base/suggest.js";
import type { JsonObject } from "../base/values.js";
import { warningAt } from "../bench/results.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { HOST_IDS, hostRivals } from "../judges/hosts.js";
import type { SourceChoice } from "../sources/open.js";
import { assertPatternsMatch, nameMatcher, splitList } from "../surface/filter.js";
import { readTools } from "../surface/tool-list.js";
import { isRemark } from "./case-keys.js";
import type { CheckedSuite, Names, SourceKeys } from "./schema.js";
import type { RivalChoice, RivalEntry, Suite } from "./suite.js";

const RIVAL_SOURCES = ["surface", "server", "mcp-config", "upstream-url"];
const RIVAL_KEYS = [...RIVAL_SOURCES, "env", "cwd", "headers", "host-capabilities", "start-timeout", "tools", "prefix"];

export function nameList(names: Names | undefined): string[] | undefined {
  return names === undefined ? undefined : splitList([names].flat());
}

/** `npm:<package>/<folder>` is looked up as Node would, so it holds wherever the package was hoisted to. */
function resolveRoot(root: string, baseDir: string, place: Place): string {
  const inPackage = root.startsWith("npm:") ? root.slice("npm:".length) : undefined;
  const candidates = inPackage
    ? (createRequire(join(baseDir, "suite.js")).resolve.paths(inPackage) ?? []).map((each) => join(each, inPackage))
    : [resolve(baseDir, root)];
  const found = candidates.find((candidate) => existsSync(candidate));
  if (found) return found;
  const remedy = inPackage ? "Install that package beside the suite." : "Paths start at the suite's file.";
  throw new UserError(`the root "${root}" does not exist. ${remedy}`, { place });
}

function readServer(keys: SourceKeys, place: Place): Pick<SourceChoice, "server" | "serverName"> {
  const server = keys.server ?? keys["upstream-url"];
  if (Array.isArray(server)) return { server: server.map(String) };
  if (server === undefined || /^https?:\/\//i.test(server)) return { server };
  if (keys["mcp-config"] !== undefined) return { serverName: server };
  throw new UserError(`"server" takes a URL, or a command as a list: [${server.split(/\s+/).join(", ")}].`, { place });
}

function readExternalSource(keys: SourceKeys, baseDir: string, place: Place): Suite["source"] {
  return {
    baseDir,
    ...readServer(keys, place),
    surface: keys.surface,
    mcpConfig: keys["mcp-config"],
    env: keys.env && Object.fromEntries(Object.entries(keys.env).map(([name, value]) => [name, String(value)])),
    cwd: keys.cwd,
    headers: keys.headers,
    hostCapabilities: nameList(keys["host-capabilities"]),
    startTimeoutMs: keys["start-timeout"] && keys["start-timeout"] * 1000,
  };
}

export function readSource({ keys, placeOf }: CheckedSuite, baseDir: string): Suite["source"] {
  const { provider = [], providers: given = [] } = keys;
  const [listed, withOptions] = Array.isArray(given) ? [given, {}] : [[], given];
  const providers: Record<string, JsonObject> = {};
  for (const name of [provider, listed].flat()) providers[name] = {};
  for (const [name, options] of Object.entries(withOptions)) providers[name] = options ?? {};
  const root = keys.root === undefined ? undefined : resolveRoot(keys.root, baseDir, placeOf(["root"]));
  return { ...readExternalSource(keys, baseDir, placeOf(["server"])), root, providers };
}

/** Those of a source's tools that an entry of `rivals` asks for, under its prefix. */
export function chooseRivals(
  tools: ToolDefinition[],
  { tools: patterns, prefix, place }: RivalChoice,
): ToolDefinition[] {
  const names = tools.map(({ name }) => name);
  if (patterns) assertPatternsMatch(patterns, names, { place });
  return tools
    .filter((tool) => !patterns || nameMatcher(patterns)(tool.name))
    .map((tool) => ({ ...tool, name: prefix + tool.name }));
}

export function readRivals({ keys, placeOf, warnings }: CheckedSuite, baseDir: string): RivalEntry[] {
  return [keys.rivals ?? []].flat().flatMap((written, index): RivalEntry[] => {
    const place = placeOf(["rivals", index]);
    const entry = typeof written === "string" ? { surface: written } : written;
    const warn = (code: string, message: string): void => void warnings.push(warningAt(code, place, message));
    const ignoreOthers = (known: string[]): void => {
      for (const key of Object.keys(entry).filter((each) => !known.includes(each) && !isRemark(each))) {
        const meant = nearestName(key, known);
        if (meant) throw new UserError(`a rival has no key "${key}". Did you mean "${meant}"?`, { place });
        warn("unknown-key", `the key "${key}" is ignored. ${suggestName(key, known)}`);
      }
    };
    const choice: RivalChoice = { place, tools: nameList(entry.tools), prefix: entry.prefix ?? "" };
    if (RIVAL_SOURCES.some((key) => key in entry)) {
      ignoreOthers(RIVAL_KEYS);
      return [{ ...choice, source: readExternalSource(entry, baseDir, place) }];
    }
    if (entry.host !== undefined && !entry.name) {
      const tools = hostRivals(entry.host);
      const remedy = `Write "host: ${HOST_IDS.join('" or "host: ')}".`;
      if (!tools) throw new UserError(`the tools of the host "${entry.host}" are not known. ${remedy}`, { place });
      ignoreOthers(["host", "tools", "prefix"]);
      return chooseRivals(tools, choice).map((tool) => ({ place, tool }));
    }
    const otherwise = entry.name
      ? ""
      : ' A rival needs "name" and "description", or else "host", "surface", "server" or "mcp-config".';
    const tools = readTools([entry], {
      refuse: (message) => new UserError(`this rival ${message}${otherwise}`, { place }),
      warn: (message) => warn("unread-tool", `this rival ${message}`),
    });
    return tools.map((tool) => ({ place, tool }));
  });
}
