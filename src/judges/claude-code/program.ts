// Runs the user's `claude` once, headless, and reads its events.

import { mkdir, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { codeOf, messageOf, UserError } from "../../base/errors.js";
import type { JsonObject } from "../../base/values.js";
import { parseObject, sha256 } from "../../files/json.js";
import { makeTemporaryFolder } from "../../files/scratch.js";
import { startProcessTree } from "../../mcp/client/process-tree.js";
import { shorten } from "../../text/escape.js";

export interface ContentBlock {
  type: string;
  id?: string;
  name?: string;
  text?: string;
  input?: JsonObject;
  tool_use_id?: string;
  is_error?: boolean;
  content?: string | { tool_name?: string }[];
}

/** The fields that we read of a line of `--output-format stream-json`. */
export interface HostEvent {
  type: string;
  subtype?: string;
  status?: string | null;
  /** Of a `stream_event`: the API's own, which alone shows an empty reply and why a reply stopped. */
  event?: { type: string; message?: HostEvent["message"]; delta?: { stop_reason?: string | null }; usage?: JsonObject };
  tools?: string[];
  mcp_servers?: { name: string; status: string }[];
  claude_code_version?: string;
  message?: { id?: string; model?: string; content?: string | ContentBlock[]; usage?: JsonObject };
  error?: string;
  rate_limit_info?: { status?: string; resetsAt?: number };
  is_error?: boolean;
  result?: string;
  stop_reason?: string | null;
  api_error_status?: number | null;
  terminal_reason?: string;
  permission_denials?: { tool_use_id?: string }[];
  usage?: JsonObject;
}

export function blocksOf({ message }: HostEvent, type: string): ContentBlock[] {
  return Array.isArray(message?.content) ? message.content.filter((block) => block.type === type) : [];
}

/** Temporary, and ours alone. The host works in `work`, which stays empty. */
export interface Workplace {
  path: string;
  work: string;
  /** The path of a file that holds this text. */
  fileWith(content: string): Promise<string>;
  remove(): Promise<void>;
}

export async function makeWorkplace(): Promise<Workplace> {
  const path = await makeTemporaryFolder();
  const work = join(path, "work");
  await mkdir(work);
  const written = new Map<string, Promise<void>>();
  return {
    path,
    work,
    async fileWith(content) {
      const file = join(path, `${sha256(content).slice(0, 32)}.json`);
      if (!written.has(file)) written.set(file, writeFile(file, content));
      await written.get(file);
      return file;
    },
    remove: () => rm(path, { recursive: true, force: true, maxRetries: 3 }),
  };
}

/** Switches off memory, which would change the prompt; telemetry; and updates, which would replace the program in mid-run. */
const QUIET = {
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  DISABLE_AUTOUPDATER: "1",
};

/** What a program needs in order to start. None is a credential, and none names a provider or a proxy. */
const SYSTEM = /^(PATH|PATHEXT|SYSTEMROOT|COMSPEC|PROGRAMFILES|LANG|CLAUDE_CODE_GIT_BASH_PATH)$/i;
/** Never passed on: some of these switch hooks off, and the proof of the guards, which runs without them, would miss that. */
const CHANGES_THE_HOST = /^(CLAUDE|NODE_OPTIONS$|ENABLE_TOOL_SEARCH$)/i;
const REACHES_A_PROVIDER =
  /^CLAUDE_(CONFIG_DIR|CODE_(OAUTH_\w+|USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_\w+)|SKIP_\w+_AUTH|CLIENT_(CERT|KEY\w*)|CERT_STORE|PROXY_\w+|MAX_RETRIES|EFFORT_LEVEL))$/i;

function variables(keep: (name: string) => boolean): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => SYSTEM.test(name) || keep(name))),
    ...QUIET,
  };
}

/** The user's own environment, in which the host finds its login by itself. */
export function userEnvironment(): NodeJS.ProcessEnv {
  return {
    CLAUDE_CODE_MAX_RETRIES: "4",
    ...variables((name) => !CHANGES_THE_HOST.test(name) || REACHES_A_PROVIDER.test(name)),
  };
}

/** An environment in which the host can find no login. */
export function bareEnvironment(home: string): NodeJS.ProcessEnv {
  const folders = ["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "CLAUDE_CONFIG_DIR", "TMPDIR", "TEMP"];
  return { ...variables(() => false), ...Object.fromEntries(folders.map((name) => [name, home])) };
}

interface Launch {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** How long it may stay silent. */
  silenceMs: number;
  signal?: AbortSignal;
}

/** Hands each line of output to `onLine` until that gives true or throws. If the program ends first, that is an error. */
async function runClaude(
  args: string[],
  input: string,
  launch: Launch,
  onLine: (line: string) => boolean,
): Promise<void> {
  const { cwd, env, silenceMs, signal } = launch;
  signal?.throwIfAborted();
  const chosen = process.env.TOOLTRIAL_CLAUDE || "claude";
  const command = /[/\\]/.test(chosen) ? resolve(chosen) : chosen;
  const { child, stop } = startProcessTree({ command, args, env, cwd });
  const complaint = text(child.stderr).catch(() => "");
  const halt = new AbortController();
  const interrupt = (): void => halt.abort(signal?.reason);
  const silence = setTimeout(
    () => halt.abort(new Error(`Claude Code was silent for ${silenceMs / 1000} s`)),
    Math.min(silenceMs, 2 ** 31 - 1),
  );
  signal?.addEventListener("abort", interrupt);
  child.on("error", (cause) => {
    const reason = codeOf(cause) === "ENOENT" ? "was not found" : `cannot be started (${messageOf(cause)})`;
    halt.abort(
      new UserError(`"${chosen}" ${reason}. Install Claude Code, or set TOOLTRIAL_CLAUDE to its path.`, { cause }),
    );
  });
  child.stdin.on("error", () => {}).end(input);
  let isDone = false;
  try {
    for await (const line of createInterface({ input: child.stdout, signal: halt.signal })) {
      silence.refresh();
      isDone = onLine(line);
      if (isDone) return;
    }
  } finally {
    clearTimeout(silence);
    signal?.removeEventListener("abort", interrupt);
    // With no time to tidy up, since it may be about to send a request.
    if (!isDone) child.kill("SIGKILL");
    child.stdout.resume();
    await stop();
  }
  halt.signal.throwIfAborted();
  const said = shorten((await complaint).trim(), 400);
  throw new Error(
    `Claude Code ended with no result (exit ${child.exitCode ?? child.signalCode})${said && `: ${said}`}`,
  );
}

export async function installedVersion({ path, work }: Workplace, signal?: AbortSignal): Promise<string> {
  let version: string | undefined;
  await runClaude(["--version"], "", { cwd: work, env: bareEnvironment(path), silenceMs: 60_000, signal }, (line) => {
    version = /^\d+\.\d+\.\d+\S*/.exec(line.trim())?.[0];
    return version !== undefined;
  }).catch((cause) => {
    if (signal?.aborted || cause instanceof UserError) throw cause;
    throw new UserError(`"claude --version" failed: ${messageOf(cause)}. Set TOOLTRIAL_CLAUDE to the program itself.`, {
      cause,
    });
  });
  return version as string;
}

export interface HeadlessRequest extends Omit<Launch, "cwd"> {
  prompt: string;
  system?: string;
  model?: string;
  /** With no tools at all, and `system` in place of its own prompt. */
  bare?: boolean;
  turns: number;
  settings: JsonObject;
  servers: JsonObject;
  /** It may throw, which ends the program at once. */
  onEvent?(event: HostEvent): void;
}

/** Every event of one request, its result last. */
export async function runHeadless({ work, fileWith }: Workplace, asked: HeadlessRequest): Promise<HostEvent[]> {
  const { prompt, system, model, bare, turns, settings, servers, onEvent } = asked;
  const args = [
    ...["-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"],
    "--include-partial-messages",
    ...["--setting-sources", "", "--no-session-persistence", "--permission-mode", "dontAsk", "--strict-mcp-config"],
    ...["--mcp-config", await fileWith(JSON.stringify({ mcpServers: servers }))],
    ...["--settings", await fileWith(JSON.stringify(settings)), "--max-turns", String(turns)],
    ...(model ? ["--model", model] : []),
    ...(bare ? ["--tools", ""] : []),
    ...(system ? [bare ? "--system-prompt-file" : "--append-system-prompt-file", await fileWith(system)] : []),
  ];
  // Without `client_composed`, the host reads in the file of an `@path` and runs a `/name` as a command.
  const request = { type: "user", client_composed: true, message: { role: "user", content: prompt } };
  const events: HostEvent[] = [];
  await runClaude(args, `${JSON.stringify(request)}\n`, { ...asked, cwd: work }, (line) => {
    const event = parseObject(line) as HostEvent | undefined;
    // Each block also comes whole.
    if (!event || event.event?.type.startsWith("content_block")) return false;
    events.push(event);
    onEvent?.(event);
    return event.type === "result";
  });
  return events;
}
