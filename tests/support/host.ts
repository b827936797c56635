import { spawn, spawnSync } from "node:child_process";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { onTestFinished } from "vitest";
import { eventually } from "./http.js";
import { BIN, REPO } from "./program.js";

export const AWKWARD = [process.execPath, join(REPO, "tests/mcp/fixtures/awkward-server.mjs")];

export const program = (...args) => [process.execPath, BIN, ...args];

export const jsonLines = (...messages) =>
  messages.map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`).join("");

/**
 * The SDK's client on a command, a URL or a transport, until the test ends. `request` and `call` give results as they
 * were sent, where the client's own methods would drop what they do not know.
 */
export async function connectHost(server, { env = {}, cwd = REPO, capabilities = {}, answer = undefined } = {}) {
  const transport = Array.isArray(server)
    ? new StdioClientTransport({ command: server[0], args: server.slice(1), env, cwd, stderr: "pipe" })
    : typeof server === "string"
      ? new StreamableHTTPClientTransport(new URL(server))
      : server;
  let stderr = "";
  transport.stderr?.on("data", (chunk) => {
    stderr += chunk;
  });
  const client = new Client({ name: "test-host", version: "1.2" }, { capabilities });
  const notifications = [];
  client.removeNotificationHandler("notifications/progress");
  client.fallbackNotificationHandler = async ({ method, params }) => void notifications.push({ method, params });
  client.fallbackRequestHandler = answer && (async (request) => answer(request));
  onTestFinished(() => client.close());
  await client.connect(transport);
  const request = (method, params = {}, options = {}) => client.request({ method, params }, ResultSchema, options);
  const call = (name, args = {}, more = {}) => request("tools/call", { name, arguments: args, ...more });
  return {
    client,
    request,
    call,
    pid: transport.pid,
    stderr: () => stderr,
    heard: (method) => notifications.filter((each) => each.method === method).map((each) => each.params),
    tools: async () => (await request("tools/list")).tools,
    /** For a tool that answers in JSON text. */
    value: async (...args) => JSON.parse((await call(...args)).content[0].text),
  };
}

/** The built program over HTTP on a free port, until the test ends. */
export async function programOverHttp(args, env = {}) {
  const child = spawn(process.execPath, [BIN, "--http", "--port", "0", ...args], { env: { ...process.env, ...env } });
  onTestFinished(() => void child.kill());
  let stderr = "";
  child.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  const url = await eventually(() => /Listening at (\S+)\n/.exec(stderr)?.[1] ?? Promise.reject(new Error(stderr)));
  return { url, child, stderr: () => stderr };
}

/** A zombie has ended, whether or not anything has collected it. */
export function isRunning(pid) {
  return /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", `${pid}`], { encoding: "utf8" }).stdout.trim());
}
