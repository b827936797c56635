import { request } from "node:http";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { onTestFinished, vi } from "vitest";
import { serveHttp } from "../../src/mcp/http/server.js";
import { echoSurface } from "./echo-surface.js";

export const INITIALIZE = {
  jsonrpc: "2.0",
  id: 0,
  method: "initialize",
  params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "raw", version: "1" } },
};

export const callMessage = (id, name, args = {}) => ({
  jsonrpc: "2.0",
  id,
  method: "tools/call",
  params: { name, arguments: args },
});

export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 20 });

/** The SDK's client on a server's `/mcp` address, by either transport, closed when the test ends. */
export async function httpClient(url, { legacy = false, name = "test", headers = {} } = {}) {
  const client = new Client({ name, version: "1.0" });
  const Transport = legacy ? SSEClientTransport : StreamableHTTPClientTransport;
  onTestFinished(() => client.close());
  await client.connect(new Transport(new URL(legacy ? "/sse" : "/mcp", url), { requestInit: { headers } }));
  return client;
}

/** One request, with headers that `fetch` would not send. It resolves when the response's headers arrive. */
function send(url, { path = "/mcp", body = undefined, method = body ? "POST" : "GET", headers = {} } = {}) {
  const usual = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  return new Promise((resolve, reject) => {
    const sent = request(
      new URL(path, url),
      { method, headers: { ...usual, ...headers }, agent: false },
      (response) => {
        onTestFinished(() => void sent.destroy());
        const text = async () => (await response.setEncoding("utf8").toArray()).join("");
        const json = async () => JSON.parse(await text());
        resolve({ status: response.statusCode, headers: response.headers, response, text, json });
      },
    );
    sent.on("error", reject).end(typeof body === "object" ? JSON.stringify(body) : body);
  });
}

/** The echo surface on a free port until the test ends. */
export async function servingHttp(options = {}) {
  const surface = options.surface ?? (await echoSurface());
  const server = await serveHttp({ port: 0, ...options, surface });
  onTestFinished(() => server.close());
  const raw = (details) => send(server.url, details);
  const health = async () => (await raw({ path: "/api/mcp/health" })).json();
  /** Shakes hands, and gives a sender for that session. */
  const session = async () => {
    const greeted = await raw({ body: INITIALIZE });
    await greeted.text();
    const id = greeted.headers["mcp-session-id"];
    return (details = {}) => raw({ ...details, headers: { "mcp-session-id": id, ...details.headers } });
  };
  return { surface, server, url: server.url, raw, health, session };
}
