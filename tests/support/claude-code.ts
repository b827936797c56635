import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { homedir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll } from "vitest";
import { folder } from "./folder.js";
import { BIN, REPO } from "./program.js";

export const CLAUDE = join(homedir(), ".cache/tooltrial-tests/claude-code/node_modules/.bin/claude");
const PORT = 8471;

const servers = [];
afterAll(() => {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
});

export const call = (name, input: unknown = {}) => ({ type: "tool_use", name, input });
export const say = (words) => ({ type: "text", text: words });
export const fail = (status, type, message, headers = {}) => ({ status, headers, error: { type, message } });

/** A reply that stops for this reason. With "error", its stream breaks off. */
export const ending = (stop, ...blocks) => ({ stop, blocks });

async function stream(response, id, model, { blocks, stop }) {
  const send = (type, data) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  const usage = { input_tokens: 100, cache_read_input_tokens: 900, output_tokens: 1 };
  response.writeHead(200, { "content-type": "text/event-stream" });
  send("message_start", {
    message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage },
  });
  for (const [index, { type, name, input, text: words }] of blocks.entries()) {
    const [content_block, delta] = name
      ? [
          { type, id: `toolu_${id}_${index}`, name, input: {} },
          { type: "input_json_delta", partial_json: typeof input === "string" ? input : JSON.stringify(input) },
        ]
      : [
          { type, text: "" },
          { type: "text_delta", text: words },
        ];
    send("content_block_start", { index, content_block });
    send("content_block_delta", { index, delta });
    send("content_block_stop", { index });
  }
  if (stop === "error") {
    send("error", { error: { type: "overloaded_error", message: "Overloaded" } });
    return void response.end();
  }
  const stop_reason = stop ?? (blocks.some(({ name }) => name) ? "tool_use" : "end_turn");
  send("message_delta", { delta: { stop_reason }, usage: { output_tokens: 20 } });
  // Stopping the host races with its retry (docs/reference/judging.md). The pause keeps a busy machine from deciding that race.
  if (stop) await Promise.race([once(response, "close"), sleep(500)]);
  send("message_stop", {});
  response.end();
}

/** What a scripted model goes by. */
function readRequest(body) {
  const blocks = body.messages.flatMap(({ role, content }) =>
    (typeof content === "string" ? [say(content)] : content).map((block) => ({ ...block, role })),
  );
  return {
    body,
    prompt: blocks.findLast(
      ({ role, type, text: words }) => role === "user" && type === "text" && !/^(<system|Tool loaded)/.test(words),
    ).text,
    results: blocks.filter(({ type }) => type === "tool_result"),
    tools: (body.tools ?? []).filter(({ name }) => name.startsWith("mcp__")),
  };
}

/**
 * A project, and the real Claude Code as its `claude`, which sees an empty home, a made-up key and no network but the
 * API that `script` plays. `wrapper` is the body of a program that stands in front of it, and may change `args`.
 */
export async function claudeCode(files, script, { wrapper = "" } = {}) {
  if (!existsSync(CLAUDE)) throw new Error("No Claude Code for the tests: run .ci/install-test-tools.");
  const [cwd, home, bin] = [folder(files), folder(), folder()];
  symlinkSync(process.execPath, join(bin, "node"));
  if (wrapper) {
    const start = `const fs = require("fs"), args = process.argv.slice(2);
      const edit = (flag, change) => {
        const at = args.indexOf(flag) + 1;
        if (at) args[at] = JSON.stringify(change(JSON.parse(fs.readFileSync(args[at], "utf8"))));
      };
      let input = fs.readFileSync(0, "utf8");`;
    const end = `process.exitCode = require("child_process").spawnSync(${JSON.stringify(CLAUDE)}, args, { input, stdio: ["pipe", 1, 2] }).status;`;
    writeFileSync(join(bin, "claude"), `#!/usr/bin/env node\n${start}\n${wrapper}\n${end}`);
    chmodSync(join(bin, "claude"), 0o755);
  } else symlinkSync(CLAUDE, join(bin, "claude"));

  const requests = [];
  const api = createServer(async (request, response) => {
    const body = await text(request);
    if (!request.url.startsWith("/v1/messages?")) return response.writeHead(404).end();
    const seen = { ...readRequest(JSON.parse(body)), headers: request.headers };
    const id = requests.push(seen);
    const reply = await script(seen);
    if (!reply.error) return stream(response, id, seen.body.model, reply.blocks ? reply : { blocks: [reply].flat() });
    response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
    return response.end(JSON.stringify({ type: "error", error: reply.error }));
  });
  const socket = join(bin, "api.sock");
  servers.push(api);
  await once(api.listen(socket), "listening");

  function start(args, changes = {}, program = BIN) {
    const env = {
      PATH: `${bin}:/usr/sbin:/usr/bin:/bin`,
      HOME: home,
      TMPDIR: folder(),
      TOOLTRIAL_CACHE: join(cwd, ".cache"),
      TOOLTRIAL_CLAUDE: join(bin, "claude"),
      ANTHROPIC_API_KEY: "made-up-for-this-test",
      ANTHROPIC_BASE_URL: `http://127.0.0.1:${PORT}`,
      CLAUDE_CODE_MAX_RETRIES: "0",
      ...changes,
    };
    const inside = [join(REPO, "tests/support/loopback-only.mjs"), PORT, socket, process.execPath, program, ...args];
    const namespace = process.getuid() === 0 ? "-n" : "-rn";
    const child = spawn(
      "unshare",
      [namespace, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", process.execPath, ...inside],
      { cwd, env },
    );
    const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return {
      child,
      temporary: env.TMPDIR,
      ended: ended.then(([stdout, stderr, [code]]) => ({ stdout, stderr, code })),
    };
  }
  return { cwd, home, requests, start, tooltrial: (args, changes = {}) => start(args, changes).ended };
}
