import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { expect, it, onTestFinished, vi } from "vitest";
import { connectSurface } from "../../src/mcp/connection.js";
import { openSurface } from "../../src/sources/open.js";
import { folder } from "../support/folder.js";
import { AWKWARD, connectHost, isRunning, jsonLines, program, programOverHttp } from "../support/host.js";
import { callMessage, eventually, INITIALIZE } from "../support/http.js";
import { tooltrial } from "../support/program.js";
import { spooledRecords } from "../support/spool.js";

async function wrapping(choice = {}, hostOptions = {}, catalogOptions = {}) {
  const surface = await openSurface({ server: AWKWARD, awaitsHost: true, ...choice }, catalogOptions);
  onTestFinished(() => surface.catalog.close());
  const [near, far] = InMemoryTransport.createLinkedPair();
  await connectSurface(surface, far, { transport: "stdio" });
  return connectHost(near, hostOptions);
}

it("passes the handshake, every page, unknown fields and unknown methods both ways", async () => {
  const capabilities = { sampling: {}, experimental: { acme: { on: true } } };
  const host = await wrapping({}, { capabilities });
  expect(host.client.getServerVersion()).toEqual({ name: "awkward", version: "9" });
  expect(host.client.getServerCapabilities().experimental).toEqual({ x: {} });
  expect(host.client.getInstructions()).toBe("Mind the gap.");
  const tools = await host.tools();
  expect(tools).toHaveLength(12);
  expect(JSON.stringify(tools[0])).toMatch(/^{"novel":true,"inputSchema":{"required":\[\],"x-odd":1,/);

  const params = { name: "mirror", arguments: { size: "not a number" }, _meta: { trace: 1 }, task: { ttl: 5 } };
  const result = await host.request("tools/call", params);
  expect(JSON.parse(result.content[0].text)).toEqual(params);
  expect(result).toMatchObject({ structuredContent: { z: 1, a: 2 }, _meta: { kept: true }, novel: [1] });
  expect(await host.value("secret")).toBe("unlisted secret");
  expect(await host.request("acme/anything", { a: 1 })).toEqual({ got: { a: 1 } });
  await host.client.notification({ method: "notifications/acme", params: { b: 2 } });
  await host.request("resources/subscribe", { uri: "a://b" });
  expect(host.heard("notifications/resources/updated")).toEqual([{ uri: "a://b" }]);

  const heard = await host.value("heard");
  expect(heard[0].params).toMatchObject({ capabilities, clientInfo: { name: "test-host" } });
  expect(heard).toContainEqual({ method: "notifications/acme", params: { b: 2 } });
  expect(heard.filter(({ method }) => /initialize/.test(method))).toHaveLength(2);
});

it("passes JSON-RPC errors both ways with their code and data, and spools them", async () => {
  const spool = folder();
  const answer = () => Promise.reject(Object.assign(new Error("User said no"), { code: -1, data: [1] }));
  const host = await connectHost(program("--spool", spool, "--", ...AWKWARD), { answer });
  const sent = { code: -32042, message: "MCP error -32042: As it was written", data: { url: "kept" } };
  await expect(host.call("reject")).rejects.toMatchObject(sent);
  await expect(host.request("prompts/list")).rejects.toThrow("MCP error -32601: No such method here");
  expect(await host.value("ask", { method: "acme/question" })).toEqual({
    code: -1,
    message: "User said no",
    data: [1],
  });
  await host.client.close();
  expect(spooledRecords(spool)).toMatchObject([{ tool: "reject", outcome: "error" }, { outcome: "answered" }]);
});

it("passes a cancellation on under the id that the server knows", async () => {
  const host = await wrapping();
  const cancel = new AbortController();
  const waiting = host.request("tools/call", { name: "wait" }, { signal: cancel.signal }).catch(() => {});
  const { id } = await eventually(
    async () => (await host.value("heard")).find(({ params }) => params?.name === "wait") ?? Promise.reject(),
  );
  cancel.abort("changed my mind");
  await waiting;
  const cancelled = { method: "notifications/cancelled", params: { requestId: id, reason: "changed my mind" } };
  expect(await host.value("heard")).toContainEqual(cancelled);
});

it("carries a large message each way, and answers a script in the order that it asked", async () => {
  const text = "é".repeat(6_000_000);
  const input = jsonLines(INITIALIZE, { id: 1, method: "tools/list" }, callMessage(2, "mirror", { text }));
  const { stdout } = await tooltrial(["--", ...AWKWARD], { input });
  const answers = stdout.trimEnd().split("\n").map(JSON.parse);
  expect(answers.map(({ id }) => id)).toEqual([0, 1, 2]);
  expect(JSON.parse(answers[2].result.content[0].text).arguments.text === text).toBe(true);
});

it("sets no time limit of its own", async () => {
  const surface = await openSurface({ server: AWKWARD });
  onTestFinished(() => surface.catalog.close());
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const ended = vi.fn();
  surface.catalog.call("wait", {}).then(ended);
  await vi.advanceTimersByTimeAsync(86_400_000).finally(() => vi.useRealTimers());
  expect(ended).not.toHaveBeenCalled();
});

it("passes progress on, and lets it renew a ceiling", async () => {
  const host = await wrapping({}, {}, { callTimeoutMs: 1200 });
  expect(await host.value("slow", {}, { _meta: { progressToken: "t" } })).toBe("done");
  expect(host.heard("notifications/progress")).toHaveLength(15);
  expect(host.heard("notifications/progress")[0]).toEqual({ progressToken: "t", progress: 1 });
});

it("follows list changes through the filter and the set, and hides what they hide", async () => {
  const descriptions = folder({
    "grown.md": "Newly reworded.",
    "mirror.md": "---\nname: reflect\nparameters:\n  size:\n    default: 3\n---\n",
    "_set.md": "Our instructions.",
  });
  const host = await wrapping({ descriptions, tools: ["grow*", "mirror", "heard"] });
  expect(host.client.getInstructions()).toBe("Our instructions.");
  expect(await host.value("reflect")).toEqual({ name: "mirror", arguments: { size: 3 } });
  for (const hidden of ["mirror", "pid", "secret"])
    expect((await host.call(hidden)).content[0].text).toMatch(/^Unknown tool/);
  await host.call("grow");
  await eventually(() => expect(host.heard("notifications/tools/list_changed")).toHaveLength(1));
  expect(await host.tools()).toContainEqual(expect.objectContaining({ name: "grown", description: "Newly reworded." }));
  const called = (await host.value("heard")).filter(({ method }) => method === "tools/call");
  expect(called.map(({ params }) => params.name)).toEqual(["mirror", "grow", "heard"]);
});

it("lists a server that first asks for roots, with a host or without", async () => {
  const server = [...AWKWARD, "--needs-roots"];
  const host = await wrapping({ server }, { capabilities: { roots: {} }, answer: () => ({ roots: [] }) });
  expect(await host.tools()).toHaveLength(12);
  const surface = await openSurface({ server });
  await surface.catalog.close();
  expect(surface.tools()).toHaveLength(12);
});

it("serves a wrapped server beside the workspace", async () => {
  const host = await wrapping({ root: folder({ "a.txt": "" }) });
  expect(host.client.getServerVersion().name).toBe("tooltrial");
  expect(await host.tools()).toHaveLength(17);
  expect((await host.call("rt_glob", { pattern: "*" })).content[0].text).toContain("a.txt");
  expect(await host.request("acme/anything", {})).toEqual({ got: {} });
});

it("keeps HTTP hosts' sampling, roots, elicitation and progress apart, and stops a server when its host leaves", async () => {
  const { url } = await programOverHttp(["--", ...AWKWARD]);
  const names = ["first", "second", "third"];
  const connect = (name) =>
    connectHost(url, { answer: ({ params }) => ({ answeredBy: name, askedFor: params.message }) });
  const hosts = await Promise.all(names.map(connect));
  for (const method of ["sampling/createMessage", "roots/list", "elicitation/create"]) {
    const ask = (host, index) =>
      host.value("ask", { method, params: { message: names[index] } }, { _meta: { progressToken: 1 } });
    expect(await Promise.all(hosts.map(ask))).toEqual(names.map((name) => ({ answeredBy: name, askedFor: name })));
  }
  const progress = hosts.map((host) => host.heard("notifications/progress").map(({ message }) => message));
  expect(progress).toEqual(names.map((name) => [name, name, name]));

  const pids = await Promise.all(hosts.map((host) => host.value("pid")));
  await hosts[0].client.transport.terminateSession();
  await eventually(() => expect(pids.map(isRunning)).toEqual([false, true, true]));
});
