import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, vi } from "vitest";
import { sendJson, standIn } from "./stand-in.js";

export function calling(name, args: unknown = "{}") {
  const message = { content: null, tool_calls: [{ function: { name, arguments: args } }] };
  return { choices: [{ message, finish_reason: "tool_calls" }], usage: { prompt_tokens: 500, completion_tokens: 10 } };
}

export function saying(content, finish_reason = "stop", prompt_tokens = 500) {
  return { choices: [{ message: { content }, finish_reason }], usage: { prompt_tokens, completion_tokens: 10 } };
}

/** A reply of the Messages API. */
export function message(content, stop_reason = "end_turn", usage = {}) {
  return {
    type: "message",
    role: "assistant",
    content,
    stop_reason,
    usage: { input_tokens: 500, output_tokens: 10, ...usage },
  };
}

export const toolUse = (name, input = {}) => ({ type: "tool_use", id: "toolu_1", name, input });

/** Clears every key, address and proxy that the tests were started with, and sets these. */
export function onlyVariables(variables = {}) {
  for (const name of Object.keys(process.env)) {
    if (/^(ANTHROPIC|OPENAI)_|^(https?|no)_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  }
  for (const [name, value] of Object.entries<string>(variables)) vi.stubEnv(name, value);
}

/** A server of either API that answers with `answer(body)`. Each function pushed to `faults` takes one request. */
export async function standInEndpoint(answer) {
  const faults = [];
  const models = [{ id: "m" }];
  const server = await standIn(async (request, response) => {
    if (/^\/v1\/models(\?|$)/.test(request.url)) return sendJson(response, { data: models });
    if (request.url === "/v1/responses") return sendJson(response, { error: { message: "Not found" } }, 404);
    if (faults.length) return faults.shift()(response, request);
    const answered = await answer(request.body);
    return sendJson(response, answered, answered.error ? 400 : 200);
  });
  return {
    ...server,
    baseUrl: `${server.url}/v1`,
    faults,
    models,
    posts: () => server.requests.filter(({ body }) => body),
  };
}

const children = [];
afterAll(() => {
  for (const child of children.splice(0)) child.kill("SIGKILL");
});

async function freePort() {
  const server = createServer();
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address() as { port: number };
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Starts a real llama-server, and gives its base URL. */
export async function llamaServer(args) {
  const installed = join(homedir(), ".cache/tooltrial-tests/llama.cpp/bin/llama-server");
  const program = process.env.LLAMA_SERVER ?? (existsSync(installed) ? installed : "llama-server");
  const port = await freePort();
  const child = spawn(
    program,
    ["--host", "127.0.0.1", "--port", String(port), "--threads", "1", "--parallel", "1", ...args],
    {
      stdio: "ignore",
    },
  );
  children.push(child);
  const failed = new Promise((_, reject) => {
    child.on("error", () => reject(new Error("No llama-server: run .ci/install-test-tools, or set LLAMA_SERVER.")));
    child.on("exit", (code) => reject(new Error(`llama-server ended with ${code}.`)));
  });
  const healthy = async () => expect((await fetch(`http://127.0.0.1:${port}/health`)).ok).toBe(true);
  await Promise.race([failed, vi.waitFor(healthy, { timeout: 100_000, interval: 200 })]);
  return `http://127.0.0.1:${port}/v1`;
}
