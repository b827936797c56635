import { once } from "node:events";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { callMessage, eventually, httpClient, INITIALIZE, servingHttp } from "../../support/http.js";

const PING = { body: { jsonrpc: "2.0", id: "ping", method: "ping" } };

async function socketTo(url) {
  const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  return socket.resume();
}

test.each([{}, { "transfer-encoding": "chunked" }])("refuses a large body, with headers %j", async (headers) => {
  const send = await (await servingHttp({ limits: { bodyBytes: 1000 } })).session();
  expect((await send({ body: callMessage(1, "echo", { text: "x".repeat(1000) }), headers })).status).toBe(413);
  expect((await send({ body: callMessage(1, "echo", { text: "x".repeat(800) }), headers })).status).toBe(200);
});

test("the SDK's client hears that its body is too large, and goes on", async () => {
  const client = await httpClient((await servingHttp()).url);
  await expect(client.callTool({ name: "echo", arguments: { text: "x".repeat(9e6) } })).rejects.toThrow(/limit of/);
  expect(await client.ping()).toEqual({});
});

test("the session idle for longest gives way, but none that is in use", async () => {
  const { session, raw, health } = await servingHttp({ limits: { sessions: 2 } });
  const [first, second] = [await session(), await session()];
  await first(PING);
  const third = await session();
  expect((await second(PING)).status).toBe(404);
  expect([(await first()).status, (await third()).status]).toEqual([200, 200]);
  expect((await raw({ body: INITIALIZE })).status).toBe(503);
  expect((await raw({ path: "/sse" })).status).toBe(503);
  expect((await health()).components.http.status).toBe("degraded");
});

test("an idle session expires, and one with a stream open does not", async () => {
  const { session, health } = await servingHttp({ limits: { idleMs: 1500, heartbeatMs: 50 } });
  const listening = await session();
  await listening();
  const idle = await session();
  await eventually(async () => expect((await health()).components.http.detail).toMatch(/^1 of/));
  expect([(await idle(PING)).status, (await listening(PING)).status]).toEqual([404, 200]);
});

test.each([false, true])("a client that quits frees its session (legacy: %s)", async (legacy) => {
  const { raw, session, health } = await servingHttp({ limits: { abandonedMs: 10 } });
  const stream = await (legacy ? raw({ path: "/sse" }) : (await session())());
  expect((await health()).components.http.detail).toMatch(/^1 of/);
  stream.response.destroy();
  await eventually(async () => expect((await health()).components.http.detail).toMatch(/^0 of/));
});

test("bounds a session's open requests", async () => {
  const send = await (await servingHttp({ limits: { openRequests: 2, heartbeatMs: 20 } })).session();
  await send({ body: [callMessage(1, "wait"), callMessage(2, "wait")] });
  expect((await send(PING)).status).toBe(429);
  await send({ body: { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } } });
  expect((await send(PING)).status).toBe(200);
  await send({ method: "DELETE" });
});

test("bounds sockets, and closes one that never finishes a request", async () => {
  const { url, health } = await servingHttp({ limits: { connections: 2, requestMs: 1500 } });
  const [silent, slow] = [await socketTo(url), await socketTo(url)];
  slow.write("POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 9\r\n\r\n{");
  const closed = Promise.all([once(silent, "close"), once(slow, "close")]);
  await expect(health()).rejects.toThrow();
  await closed;
  await eventually(async () => expect((await health()).components.http.status).toBe("degraded"));
});

test("drops a client that does not read its stream", async () => {
  const { raw } = await servingHttp({ limits: { unreadBytes: 1000 } });
  const { response } = await raw({ path: "/sse" });
  await once(
    response.on("error", () => {}),
    "readable",
  );
  const path = /data: (.*)/.exec(String(response.read()))[1];
  const body = callMessage(1, "echo", { text: "x".repeat(3e6) });
  await eventually(async () => expect((await raw({ path, body })).status).toBe(404));
});
