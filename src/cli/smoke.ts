import { existsSync } from "node:fs";
import { isUserError, UserError } from "../base/errors.js";
import { maskSecrets } from "../base/secrets.js";
import { isObject } from "../base/values.js";
import { parseJson } from "../files/json.js";
import { plainText } from "../files/terminal.js";
import { type Check, type SmokeOptions, smokeTest } from "../mcp/client/smoke.js";
import { describeTarget } from "../mcp/client/target.js";
import { type ConfiguredServer, readHostConfig, serverNamed } from "../sources/host-config.js";
import { chooseServer, type ServerChoice } from "../sources/server-choice.js";
import { capabilitiesNamed } from "../sources/upstream.js";
import { toJson } from "../text/escape.js";
import { type Command, EXIT, parseFlags, parseTimeLimit, switchFlag, textFlag } from "./command.js";
import { PROJECT_CONFIG, parseHeaders, SERVER_FLAGS } from "./surface-flags.js";

const USAGE = `tooltrial smoke -- <command> <args>
tooltrial smoke <url>
tooltrial smoke [--mcp-config <file>] [--server <name>]

Connects as a host does and says what is wrong. By default it checks every server in ./.mcp.json.`;

/** One server's part of `smoke --json`, which prints `{ schema, ok, servers }`. */
interface Smoked {
  name: string;
  ok: boolean;
  checks: Check[];
}

function verdict(name: string, found: Check[]): Smoked {
  const checks = found.map((each) => (each.status === "failed" ? { ...each, detail: maskSecrets(each.detail) } : each));
  return { name, ok: checks.every(({ status }) => status !== "failed"), checks };
}

function render({ name, ok, checks }: Smoked): string {
  const rows = checks.map(({ check, status, detail }) => {
    return `  ${status.padEnd(9)}${check.padEnd(11)}${detail.replaceAll("\n", `\n${" ".repeat(22)}`)}\n`;
  });
  return plainText(`${name}: ${ok ? "works" : "does not work"}\n${rows.join("")}`);
}

async function smokeEntry(server: ConfiguredServer, choice: ServerChoice, options: SmokeOptions): Promise<Smoked> {
  const { name } = server;
  const checks = server.cautions.map((detail): Check => ({ check: "config", status: "warning", detail }));
  try {
    const { target } = chooseServer({ ...choice, serverName: name }, process.cwd(), { wrapping: false });
    checks.push(...(await smokeTest(target, { ...options, name })));
  } catch (error) {
    if (!isUserError(error)) throw error;
    checks.push({ check: "config", status: "failed", detail: error.message });
  }
  return verdict(name, checks);
}

async function* smokeChosen(choice: ServerChoice, options: SmokeOptions): AsyncGenerator<Smoked> {
  const { server, serverName, mcpConfig = PROJECT_CONFIG } = choice;
  if (server !== undefined) {
    const { target } = chooseServer(choice, process.cwd(), { wrapping: false });
    return yield verdict(describeTarget(target), await smokeTest(target, options));
  }
  if (choice.mcpConfig === undefined && !existsSync(mcpConfig)) {
    throw new UserError(`There is no ${PROJECT_CONFIG} here. Give a command after --, a URL, or --mcp-config <file>.`);
  }
  const all = readHostConfig(mcpConfig, process.cwd());
  const chosen =
    serverName === undefined ? all.filter((each) => !each.disabled) : [serverNamed(all, serverName, mcpConfig)];
  if (chosen.length === 0)
    throw new UserError("every server is disabled. Name one with --server.", { place: { file: mcpConfig } });
  if (chosen.length > 1 && (choice.headers || options.call)) {
    throw new UserError("--call and --upstream-header are for one server. Name it with --server.");
  }
  for (const each of chosen) yield smokeEntry(each, { ...choice, mcpConfig }, options);
}

function readCall(name: string | undefined, json: string | undefined): SmokeOptions["call"] {
  if (name === undefined && json !== undefined) throw new UserError("--args belongs to a call. Add --call <tool>.");
  const args = parseJson(json ?? "{}", "--args");
  if (!isObject(args)) throw new UserError(`--args takes a JSON object, as in '{"path": "README.md"}'.`);
  return name === undefined ? undefined : { name, arguments: args };
}

export const run: Command = async (args, io) => {
  const flags = await parseFlags(args, io, USAGE, (parser) =>
    parser.options(SERVER_FLAGS).options({
      call: textFlag("Also call this tool"),
      args: textFlag("That call's arguments, as JSON"),
      json: switchFlag("Print the checks as JSON"),
    }),
  );
  const urls = [...flags.positionals, ...(flags["upstream-url"] === undefined ? [] : [flags["upstream-url"]])];
  const [server, ...others] = [...urls, ...(flags.afterDashes.length ? [flags.afterDashes] : [])];
  if (others.length || flags.positionals.some((word) => !word.includes("://"))) {
    throw new UserError('Name one server: a URL, a command after "--", or --mcp-config <file>.');
  }
  const headers = flags["upstream-header"] && parseHeaders(flags["upstream-header"]);
  const choice = {
    server,
    headers,
    cwd: flags["upstream-cwd"],
    mcpConfig: flags["mcp-config"],
    serverName: flags.server,
  };
  const results: Smoked[] = [];
  for await (const result of smokeChosen(choice, {
    call: readCall(flags.call, flags.args),
    greeting: { capabilities: capabilitiesNamed(flags["host-capabilities"]) },
    startTimeoutMs: parseTimeLimit(flags["start-timeout"], "--start-timeout"),
    signal: io.signal,
  })) {
    results.push(result);
    if (!flags.json) io.stdout.write(render(result));
  }
  const ok = results.every((result) => result.ok);
  if (flags.json) io.stdout.write(`${toJson({ schema: "tooltrial/smoke/v1", ok, servers: results }, 2)}\n`);
  return ok ? EXIT.done : EXIT.gateFailed;
};
