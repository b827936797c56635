import { once } from "node:events";
import { connect, createServer } from "node:net";
import { ResultSchema, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { textResult } from "../../../src/catalog/results.js";
import { takeSnapshot } from "../../../src/surface/snapshot.js";
import { echoSurface } from "../../support/echo-surface.js";
import { callMessage, eventually, httpClient, INITIALIZE, servingHttp } from "../../support/http.js";

describe.each([
  ["Streamable HTTP", false],
  ["legacy SSE", true],
])("%s", (_name, legacy) => {
  test("lists the surface byte for byte, and knows each caller", async () => {
    const { url, surface } = await servingHttp();
    const callers = [];
    surface.onCall((event) => callers.push(event.caller));
    const [one, two] = await Promise.all(["one", "two"].map((name) => httpClient(url, { legacy, name })));
    const { tools } = await one.request({ method: "tools/list" }, ResultSchema);
    expect(JSON.stringify(tools)).toBe(JSON.stringify(surface.definitions()));
    const text = `two\n\ndata: lines ${"😀".repeat(50_000)}`;
    for (const client of [two, one]) {
      expect(await client.callTool({ name: "echo", arguments: { text } })).toEqual(textResult(text));
    }
    expect(callers).toEqual(
      ["two", "one"].map((clientName) => ({ transport: "http", clientName, clientVersion: "1.0" })),
    );
  });

  test("carries progress, and a cancellation that leaves no record", async () => {
    const { url, surface } = await servingHttp();
    const recorded = vi.fn();
    surface.onCall(recorded);
    const client = await httpClient(url, { legacy });
    const stop = new AbortController();
    const onprogress = vi.fn(() => stop.abort());
    await expect(client.callTool({ name: "wait" }, undefined, { onprogress, signal: stop.signal })).rejects.toThrow();
    await client.callTool({ name: "echo" });
    expect(onprogress).toHaveBeenCalledWith({ progress: 1, total: 2 });
    expect(recorded).toHaveBeenCalledOnce();
  });

  test("announces a changed list", async () => {
    const tools = [];
    const { url, surface } = await servingHttp({
      surface: await echoSurface({ provider: { listTools: () => tools } }),
    });
    const client = await httpClient(url, { legacy });
    const changed = vi.fn();
    client.setNotificationHandler(ToolListChangedNotificationSchema, changed);
    await client.listTools();
    tools.push({ name: "late", inputSchema: { type: "object" } });
    await surface.catalog.refresh();
    await eventually(() => expect(changed).toHaveBeenCalledOnce());
  });

  test("lets a call under way finish when it closes", async () => {
    const { url, server } = await servingHttp();
    const client = await httpClient(url, { legacy });
    const call = client.callTool({ name: "wait", arguments: { ms: 300 } }, undefined, {
      onprogress: () => server.close(),
    });
    expect(await call).toEqual(textResult("waited"));
  });
});

test("answers as the client accepts, and a batch as a batch", async () => {
  const send = await (await servingHttp()).session();
  const answer = (id) => ({ jsonrpc: "2.0", id, result: textResult("") });
  const streamed = await send({ body: callMessage(1, "echo"), headers: { accept: "text/event-stream" } });
  expect(await streamed.text()).toBe(`event: message\nid: 2:1\ndata: ${JSON.stringify(answer(1))}\n\n`);
  const batch = await send({ body: [callMessage(2, "echo"), callMessage("2", "echo")] });
  expect(await batch.json()).toEqual(expect.arrayContaining([answer(2), answer("2")]));
});

test("keeps a slow call's response alive, and ends it when the call is cancelled", async () => {
  const send = await (await servingHttp({ limits: { heartbeatMs: 20 } })).session();
  const slow = await send({ body: callMessage(1, "wait") });
  expect((await send({ body: callMessage(1, "echo") })).status).toBe(400);
  const cancelled = await send({
    body: { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } },
  });
  expect(cancelled.status).toBe(202);
  expect(await slow.text()).toMatch(/^(: still here\n\n)+$/);
});

test("a call runs on when its client hangs up", async () => {
  const { surface, session } = await servingHttp({ limits: { heartbeatMs: 20 } });
  const recorded = vi.fn();
  surface.onCall(recorded);
  (await (await session())({ body: callMessage(1, "wait", { ms: 300 }) })).response.destroy();
  await eventually(() => expect(recorded).toHaveBeenCalledWith(expect.objectContaining({ outcome: "answered" })));
});

test.each([100, 2500])("the SDK's client gets the answer to a call of %i ms whose stream broke", async (ms) => {
  const { url } = await servingHttp();
  let cuts = 0;
  const relay = createServer((near) => {
    const far = connect(Number(new URL(url).port), "127.0.0.1");
    for (const socket of [near, far]) socket.on("error", () => {});
    near.pipe(far).on("data", (chunk) => {
      near.write(chunk);
      if (!chunk.includes("notifications/progress") || cuts++) return;
      near.end();
      far.destroy();
    });
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void relay.close());
  const client = await httpClient(`http://127.0.0.1:${relay.address().port}`);
  const { content } = await client.callTool({ name: "wait", arguments: { ms } }, undefined, { onprogress() {} });
  expect([cuts, content]).toEqual([1, [{ type: "text", text: "waited" }]]);
});

test("DELETE ends the session and answers its open requests", async () => {
  const send = await (await servingHttp({ limits: { heartbeatMs: 20 } })).session();
  const slow = await send({ body: callMessage(1, "wait") });
  expect((await send({ method: "DELETE" })).status).toBe(200);
  expect(await slow.text()).toContain("The session ended");
  expect((await send({ body: callMessage(2, "echo") })).status).toBe(404);
});

test("a server's request reaches a host that opens no stream, and the answer comes back", async () => {
  let roots: Promise<unknown>;
  const forHost = (host) => {
    roots = host.request("roots/list");
    return { name: "asker", listTools: () => [] };
  };
  const send = await (
    await servingHttp({ surface: await echoSurface({ provider: { wrapped: true, forHost } }) })
  ).session();
  await send({ body: { jsonrpc: "2.0", method: "notifications/initialized" } });
  const carrier = await send({ body: { jsonrpc: "2.0", id: 1, method: "ping" } });
  const asked = JSON.parse(/^data: (.*)$/m.exec(await carrier.text())[1]);
  await send({ body: { jsonrpc: "2.0", id: asked.id, result: { roots: [] } } });
  expect(await roots).toEqual({ roots: [] });
});

test("a handshake that fails is logged and leaves no session", async () => {
  const forHost = () => Promise.reject(new Error("it would not start"));
  const log = { info() {}, warn() {}, error: vi.fn() };
  const { raw, health } = await servingHttp({
    surface: await echoSurface({ provider: { wrapped: true, forHost } }),
    log,
  });
  expect((await (await raw({ body: INITIALIZE })).json()).error.message).toBe("it would not start");
  expect(log.error).toHaveBeenCalledWith("it would not start");
  expect((await health()).components.http.detail).toMatch(/^0 of/);
});

test.each([
  [400, { body: "{" }],
  [400, { body: [] }],
  [400, { body: { id: 1, method: "ping" } }],
  [400, { body: [INITIALIZE, callMessage(1, "echo")] }],
  [400, { body: callMessage(1, "echo"), headers: { "mcp-session-id": "" } }],
  [400, { body: callMessage(1, "echo"), headers: { "mcp-protocol-version": "1999-01-01" } }],
  [404, { body: callMessage(1, "echo"), headers: { "mcp-session-id": "other" } }],
  [404, { body: callMessage(1, "echo"), path: "/messages?sessionId=other" }],
  [404, { path: "/" }],
  [405, { method: "PUT" }],
  [406, { headers: { accept: "text/html" } }],
  [415, { body: callMessage(1, "echo"), headers: { "content-type": "text/plain; application/json" } }],
])("answers %i with a reason to %j", async (status, request) => {
  const refused = await (await (await servingHttp()).session())(request);
  expect(refused.status).toBe(status);
  expect((await refused.json()).error.message).toMatch(/\w\.$/);
});

test("no body makes it fail or hang", async () => {
  const send = await (await servingHttp()).session();
  const method = fc.constantFrom("tools/call", "tools/list", "ping", "notifications/cancelled", "other", 1);
  const field = fc.jsonValue({ maxDepth: 2 });
  const message = fc.record(
    { jsonrpc: fc.constant("2.0"), method, id: field, params: field, result: field },
    { requiredKeys: ["jsonrpc"] },
  );
  await fc.assert(
    fc.asyncProperty(fc.oneof(message, fc.array(message, { maxLength: 3 }), field), async (body) => {
      const answer = await send({ body: JSON.stringify(body) });
      await answer.text();
      expect([200, 202, 400]).toContain(answer.status);
    }),
  );
});

test("serves the snapshot with its process and time", async () => {
  const { raw, surface } = await servingHttp();
  const { pid, takenAt, ...snapshot } = await (await raw({ path: "/api/mcp/surface" })).json();
  expect(snapshot).toEqual(takeSnapshot(surface));
  expect([pid, new Date(takenAt).toISOString()]).toEqual([process.pid, takenAt]);
});

test("health follows its components", async () => {
  let state = { status: "ok" };
  const surface = await echoSurface({ provider: { health: () => state } });
  const { health } = await servingHttp({ surface, components: () => ({ spool: { status: "ok" }, log: undefined }) });
  expect(await health()).toEqual({
    status: "ok",
    components: { echoes: state, spool: { status: "ok" }, http: { status: "ok", detail: "0 of 256 sessions" } },
  });
  state = { status: "degraded", detail: "the index is gone" };
  expect(await health()).toMatchObject({ status: "degraded", components: { echoes: state } });
});
