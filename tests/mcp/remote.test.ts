import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { serveHttp } from "../../src/mcp/http/server.js";
import { openSurface } from "../../src/sources/open.js";
import { echoSurface } from "../support/echo-surface.js";
import { AWKWARD, connectHost, program, programOverHttp } from "../support/host.js";
import { eventually, servingHttp } from "../support/http.js";

async function wrap(choice) {
  const { catalog } = await openSurface(choice);
  onTestFinished(() => catalog.close());
  return catalog;
}

describe.each(["/mcp", "/sse"])("a server at %s", (path) => {
  it("is sent headers from the environment, and says when they are wrong", async () => {
    const token = "a-token-that-is-long-enough";
    const server = new URL(`${path}?key=hidden`, (await servingHttp({ token })).url).href;
    vi.stubEnv("UPSTREAM_KEY", token);
    onTestFinished(() => vi.unstubAllEnvs());
    const catalog = await wrap({ server, headers: { Authorization: `Bearer \${UPSTREAM_KEY}` } });
    expect((await catalog.call("echo", { text: "hi" })).result.content).toEqual([{ type: "text", text: "hi" }]);
    await expect(wrap({ server })).rejects.toThrow(`${path}" refused access (HTTP 401). Check the token`);
  });

  it("reaches the host with its own requests and progress", async () => {
    const url = new URL(path, (await programOverHttp(["--", ...AWKWARD])).url).href;
    const host = await connectHost(program("--upstream-url", url), { answer: () => ({ roots: [] }) });
    expect(await host.value("ask", { method: "roots/list" }, { _meta: { progressToken: 4 } })).toEqual({ roots: [] });
    expect(host.heard("notifications/progress")).toEqual([{ progressToken: 4, progress: 1 }]);
    await expect(host.call("reject")).rejects.toMatchObject({ code: -32042, data: { url: "kept" } });
  });

  it("fails the call under way when it dies, and is reached again when it is back", async () => {
    const { url, child } = await programOverHttp(["--", ...AWKWARD]);
    const catalog = await wrap({ server: new URL(path, url).href });
    const kill = () => child.kill("SIGKILL");
    const gone = once(child, "exit");
    const lost = await catalog.call("wait", {}, { meta: { progressToken: 1 }, onProgress: kill });
    expect(lost.error).toMatch(/dropped the connection/);
    await gone;

    const surface = await echoSurface();
    const calls = [];
    surface.onCall(({ tool }) => calls.push(tool));
    const back = await serveHttp({ surface, port: Number(new URL(url).port) });
    onTestFinished(() => back.close());
    await eventually(async () => expect((await catalog.call("pid", {})).error).toMatch(/^Unknown tool "pid"/));
    await eventually(() => expect(catalog.tools()[0].name).toBe("crash"));
    expect(calls).toEqual(["pid"]);
  });
});

it("says what is at an address where no MCP server is", async () => {
  const site = createServer((request, response) => {
    response.writeHead(request.url === "/" ? 200 : 404, { "content-type": "text/html" }).end("<p>Hello</p>");
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  const address = `http://127.0.0.1:${site.address().port}`;
  await expect(wrap({ server: address })).rejects.toThrow(/does not speak MCP.*text\/html/);
  await expect(wrap({ server: `${address}/api` })).rejects.toThrow("answered HTTP 404. Check the path");
  await once(site.close(), "close");
  await expect(wrap({ server: address })).rejects.toThrow(/cannot be reached.*Check that it is running/);
  await expect(wrap({ server: "localhost:3000" })).rejects.toThrow("URL must look like");
});

it("passes on a JSON-RPC error that comes under an HTTP error, and keeps the session", async () => {
  const methods = [];
  const site = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method } = await json(request);
    methods.push(method);
    const result = { protocolVersion: "2025-06-18", capabilities: {}, tools: [{ name: "t" }] };
    const [status, body] =
      method === "tools/call" ? [400, { error: { code: -32602, message: "No", data: 1 } }] : [200, { result }];
    response
      .writeHead(status, { "content-type": "application/json" })
      .end(JSON.stringify({ jsonrpc: "2.0", id, ...body }));
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void site.close());
  const catalog = await wrap({ server: `http://127.0.0.1:${site.address().port}` });
  for (const _ of [1, 2]) expect((await catalog.call("t", {})).cause).toMatchObject({ code: -32602, data: 1 });
  expect(methods.join(" ")).toBe("initialize notifications/initialized tools/list tools/call tools/call");
});
