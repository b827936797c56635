// Every server of a host at once: what each costs, what hosts do to it, and what was really used. No tool is called.

import { messageOf, type Place, UserError } from "../base/errors.js";
import { createLimit } from "../base/limit.js";
import { pace } from "../base/pace.js";
import { maskSecrets } from "../base/secrets.js";
import { readableTool } from "../catalog/readable.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { countTokens, toolTokens } from "../models/tokens.js";
import type { LintFinding } from "../review/lint/finding.js";
import { checkHosts, tooManyTools } from "../review/lint/hosts.js";
import { subjectOf } from "../review/lint/subject.js";
import { wasteIn } from "../review/lint/surface.js";
import { type ConfiguredServer, readHostConfig } from "../sources/host-config.js";
import { openSources } from "../sources/open.js";
import type { UpstreamChoice } from "../sources/upstream.js";
import { type Failure, Failures } from "../spool/traffic/failures.js";
import { sum } from "../stats/sample.js";
import { HOSTS, isForModel } from "../surface/host-limits.js";
import { createSurface } from "../surface/surface.js";
import { toJson } from "../text/escape.js";
import {
  bySpelling,
  isServerNamed,
  type Reading,
  type ReadOptions,
  readTranscripts,
  splitName,
} from "../usage/transcripts.js";
import { type Collision, findCollisions } from "./collisions.js";

export const AUDIT_SCHEMA = "tooltrial/audit/v1";

const MOST_AT_ONCE = 32;

export interface AuditedTool {
  tool: string;
  tokens: number;
  waste: number;
  /** With `--from`. A call that a person or a rule refused is no failure. */
  calls?: number;
  failures?: number;
}

export interface AuditedServer {
  name: string;
  /** Its entry in the config. */
  place: Place;
  isRemote: boolean;
  /** How many a model is offered. */
  tools: number;
  /** Of its tools and instructions, and how many of those `compact-schemas` would save. */
  tokens: number;
  waste: number;
  /** The costliest first. */
  byTool: AuditedTool[];
  /** What hosts would cut, drop or refuse, as lint has it. */
  findings: LintFinding[];
  /** Why it could not be listed. Its figures are then 0. */
  error?: string;
}

/** What `audit --json` prints, with `changes`. Fields may be added but never changed. */
export interface Audit {
  schema: typeof AUDIT_SCHEMA;
  config: string;
  tokens: number;
  /** The costliest first. */
  servers: AuditedServer[];
  disabled: string[];
  collisions: Collision[];
  /** What a host does to all the servers together. */
  findings: LintFinding[];
  /** With `--from`. `elsewhere` are the servers that were called and are not in this config. */
  usage?: Reading & { failures: (Failure & { server: string })[]; elsewhere: string[] };
}

export interface AuditOptions extends ReadOptions, Pick<UpstreamChoice, "startTimeoutMs" | "hostCapabilities"> {
  from?: string[];
}

export interface Listed extends AuditedServer {
  definitions: ToolDefinition[];
}

async function listServer(
  { name, place, isRemote }: ConfiguredServer,
  mcpConfig: string,
  options: AuditOptions,
  closing: Promise<void>[],
): Promise<Listed> {
  const { signal, startTimeoutMs, hostCapabilities } = options;
  const server = { name, place, isRemote };
  try {
    const catalog = await openSources({ mcpConfig, serverName: name, startTimeoutMs, hostCapabilities }, { signal });
    const surface = createSurface(catalog);
    closing.push(catalog.close());
    const definitions = surface.definitions().filter(isForModel).map(readableTool);
    const byTool: AuditedTool[] = [];
    for (const tool of definitions)
      byTool.push({ tool: tool.name, tokens: await toolTokens(tool), waste: await wasteIn(tool, tool.name) });
    const tokens = sum(byTool.map((each) => each.tokens)) + (await countTokens(surface.instructions() ?? ""));
    const found = await checkHosts(subjectOf(surface), { serverName: name }, pace(signal));
    const findings = found.filter(({ rule }) => rule !== "too-many-tools");
    byTool.sort((a, b) => b.tokens - a.tokens);
    const waste = sum(byTool.map((each) => each.waste));
    return { ...server, tools: byTool.length, tokens, waste, byTool, findings, definitions };
  } catch (cause) {
    signal?.throwIfAborted();
    const error = maskSecrets(messageOf(cause));
    return { ...server, tools: 0, tokens: 0, waste: 0, byTool: [], findings: [], definitions: [], error };
  }
}

/** Counts each call once, though a resumed session copies its history into a new file. */
async function addUsage(servers: Listed[], paths: string[], options: ReadOptions): Promise<Audit["usage"]> {
  const known = servers.map((server) => {
    for (const tool of server.byTool) Object.assign(tool, { calls: 0, failures: 0 });
    return { ...server, failed: new Failures(), spellings: bySpelling(server.byTool.map(({ tool }) => [tool, tool])) };
  });
  const [counted, elsewhere] = [new Set<string>(), new Set<string>()];
  const reading = await readTranscripts(paths, options, ({ steps }) => {
    for (const { id, kind, name, input: args, error, refusal } of steps) {
      if (kind !== "mcp" || counted.size === counted.add(`${name} ${id}`).size) continue;
      const called = splitName(name);
      const server = known.find((each) => isServerNamed(called.server, each.name));
      if (!server) elsewhere.add(called.server);
      const tool = server?.spellings.get(called.tool) ?? called.tool;
      const [row, hasFailed] = [server?.byTool.find((each) => each.tool === tool), error !== undefined && !refusal];
      if (row) Object.assign(row, { calls: (row.calls ?? 0) + 1, failures: (row.failures ?? 0) + Number(hasFailed) });
      const parameters = (): string[] =>
        Object.keys(server?.definitions.find((each) => each.name === tool)?.inputSchema.properties ?? {});
      if (hasFailed)
        server?.failed.add({ tool, error: error ?? "", args, argumentsText: toJson(args), parameters: parameters() });
    }
  });
  const failures = known.flatMap(({ name: server, failed }) => failed.ranked().map((each) => ({ server, ...each })));
  return { ...reading, failures: failures.sort((a, b) => b.calls - a.calls), elsewhere: [...elsewhere].sort() };
}

/** `listed` are the servers with their tools, of which a suite can be made. */
export async function auditHost(
  config: string,
  options: AuditOptions = {},
): Promise<{ audit: Audit; listed: Listed[] }> {
  const entries = readHostConfig(config, process.cwd());
  const enabled = entries.filter(({ disabled }) => !disabled);
  if (enabled.length === 0) throw new UserError("every server is disabled. Enable one.", { place: { file: config } });
  const [limit, closing]: [ReturnType<typeof createLimit>, Promise<void>[]] = [createLimit(MOST_AT_ONCE), []];
  const listings = enabled.map((entry) => limit(() => listServer(entry, config, options, closing)));
  try {
    const listed = (await Promise.all(listings)).sort((a, b) => b.tokens - a.tokens);
    const usage = options.from && (await addUsage(listed, options.from, options));
    const count = sum(listed.map(({ tools }) => tools));
    const audit: Audit = {
      schema: AUDIT_SCHEMA,
      config,
      tokens: sum(listed.map(({ tokens }) => tokens)),
      servers: listed.map(({ definitions: _definitions, ...server }) => server),
      disabled: entries.flatMap(({ name, disabled }) => (disabled ? name : [])),
      collisions: findCollisions(listed.map(({ name, definitions: tools }) => ({ name, tools }))),
      findings: tooManyTools(count, HOSTS, { file: config }).map((fault) => ({ severity: "warning", ...fault })),
      usage,
    };
    return { audit, listed };
  } finally {
    await Promise.allSettled(listings);
    await Promise.allSettled(closing);
  }
}
