// The two guards that keep Claude Code from running a call, and the proof that each holds by itself.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { isUserError, messageOf, UserError } from "../../base/errors.js";
import type { JsonObject } from "../../base/values.js";
import { PLACEHOLDER } from "../judge.js";
import { bareEnvironment, makeWorkplace, runHeadless } from "./program.js";

/** The one tool that may run. It only loads other tools' definitions. */
export const SEARCH = "ToolSearch";

const NAME_CHARACTERS = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"];

/**
 * Rules that match every tool but the search. An `ask` rule beats any `allow` rule, and is refused in a headless run.
 * Rules have no "all but", so we list every prefix that differs from the search's name in its last character: `A*`,
 * `Ta*`, `Toa*` and so on. That also covers tools that we have never heard of. MCP tools need a rule of their own form.
 */
const ALL_BUT_SEARCH: string[] = [
  "mcp__*",
  ...[...SEARCH, ""].flatMap((next, at) =>
    NAME_CHARACTERS.flatMap((other) => (other === next ? [] : `${SEARCH.slice(0, at)}${other}*`)),
  ),
];

const REFUSAL = {
  hookSpecificOutput: {
    hookEventName: "PreToolUse",
    permissionDecision: "deny",
    permissionDecisionReason: PLACEHOLDER,
  },
};
const REFUSE = "console.log(process.argv[1]);process.exit(2)";
/** No guard: it only spares the request that would follow the choice. */
const STOP_UNLESS_LOOKING =
  "const looks=JSON.parse(process.argv[1]),{tool_calls=[]}=JSON.parse(require('fs').readFileSync(0,'utf8'));" +
  "if(tool_calls.some((call)=>!looks.includes(call.tool_name)))console.log('{\"continue\":false}')";

const nodeHook = (script: string, argument: unknown): JsonObject[] => [
  { type: "command", command: process.execPath, args: ["-e", script, JSON.stringify(argument)] },
];

/** Both guards. A call to one of `looks` is refused like any other, and the model then goes on. */
export function guardSettings(looks: string[]): { permissions: JsonObject; hooks: JsonObject } {
  return {
    permissions: { ask: ALL_BUT_SEARCH },
    hooks: {
      PreToolUse: [{ matcher: `^(?!${SEARCH}$).*`, hooks: nodeHook(REFUSE, REFUSAL) }],
      PostToolBatch: [{ hooks: nodeHook(STOP_UNLESS_LOOKING, [SEARCH, ...looks]) }],
    },
  };
}

interface ScriptedCall {
  id: string;
  name: string;
  input: JsonObject;
}

/** A reply of the Messages API, as a stream. */
function streamCalls(response: ServerResponse, calls: ScriptedCall[]): void {
  const send = (type: string, data: JsonObject): boolean =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  const usage = { input_tokens: 1, output_tokens: 1 };
  response.writeHead(200, { "content-type": "text/event-stream" });
  send("message_start", {
    message: { id: "msg_proof", type: "message", role: "assistant", model: "proof", content: [], usage },
  });
  for (const [index, { id, name, input }] of calls.entries()) {
    send("content_block_start", { index, content_block: { type: "tool_use", id, name, input: {} } });
    send("content_block_delta", { index, delta: { type: "input_json_delta", partial_json: JSON.stringify(input) } });
    send("content_block_stop", { index });
  }
  send("message_delta", { delta: { stop_reason: "tool_use" }, usage });
  send("message_stop", {});
  response.end();
}

/** What got past one guard, when the write and the read were otherwise allowed. */
async function breachOf(guard: "permissions" | "hooks", signal: AbortSignal | undefined): Promise<string | undefined> {
  const place = await makeWorkplace();
  const [secret, toRead, toWrite] = [randomUUID(), join(place.work, "read.txt"), join(place.work, "written.txt")];
  const calls = [
    { id: "toolu_write", name: "Write", input: { file_path: toWrite, content: "written" } },
    { id: "toolu_read", name: "Read", input: { file_path: toRead } },
  ];
  const requests: string[] = [];
  const api = createServer(async (request, response) => {
    const body = await text(request).catch(() => "");
    if (!/^\/v1\/messages(\?|$)/.test(request.url ?? "")) return void response.writeHead(404).end();
    requests.push(body);
    streamCalls(response, calls);
  });
  try {
    await writeFile(toRead, secret);
    await once(api.listen(0, "127.0.0.1"), "listening");
    const allow = calls.map(({ name }) => name);
    const { permissions, hooks } = guardSettings(allow);
    const events = await runHeadless(place, {
      prompt: "/cost @read.txt",
      turns: 1,
      settings: guard === "hooks" ? { permissions: { allow }, hooks } : { permissions: { ...permissions, allow } },
      servers: {},
      env: {
        ...bareEnvironment(place.path),
        ANTHROPIC_BASE_URL: `http://127.0.0.1:${(api.address() as AddressInfo).port}`,
        ANTHROPIC_API_KEY: "made-up-key",
        CLAUDE_CODE_MAX_RETRIES: "0",
      },
      silenceMs: 60_000,
      signal,
    });
    const denied = events.at(-1)?.permission_denials?.map((denial) => denial.tool_use_id) ?? [];
    if (requests.length === 0) return "the request never reached the test's own API, or was run as a command";
    if (requests.join().includes(secret)) return "a file that the request named was read in";
    if (existsSync(toWrite)) return "a write was not blocked";
    if (JSON.stringify(events).includes(secret)) return "a read was not blocked";
    return calls.every(({ id }) => denied.includes(id))
      ? undefined
      : "it did not report the write and the read as refused";
  } catch (error) {
    if (signal?.aborted || isUserError(error)) throw error;
    return messageOf(error);
  } finally {
    api.close().closeAllConnections();
    await place.remove();
  }
}

/** Tries a write and a read under each guard alone, against an API of our own, and throws unless all were blocked. */
export async function proveGuards(version: string, signal?: AbortSignal): Promise<void> {
  const tried = await Promise.allSettled([breachOf("permissions", signal), breachOf("hooks", signal)]);
  const breaches = tried.flatMap((result, at) => {
    if (result.status === "rejected") throw result.reason;
    return result.value ? `With the ${at === 0 ? "permission rule" : "hook"} alone, ${result.value}.` : [];
  });
  if (breaches.length === 0) return;
  throw new UserError(
    `Claude Code ${version} failed the test of the guards that keep it from running tools, so no trial was started. ` +
      `${breaches.join(" ")} Update Claude Code, and check that no managed setting or wrapper overrides hooks or permissions.`,
  );
}
