import { once } from "node:events";
import { createServer } from "node:http";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import * as v2 from "@modelcontextprotocol/server";
import { describe, expect, it, onTestFinished } from "vitest";
import { z } from "zod";
import { withSet } from "../../src/mcp/with-set.js";
import { loadSet } from "../../src/surface/load-set.js";
import { headersOf, listening, NEW, OLD, pinnedHost, stateless } from "../support/eras.js";
import { folder } from "../support/folder.js";
import { connectHost, program } from "../support/host.js";
import { callMessage } from "../support/http.js";
import { example, expectNotesServer, SET } from "../support/notes-example.js";

const typescript = (path) => [process.execPath, "--import", "tsx", example(path)];

it.each([
  ["sdk-server/sdk-1.ts", typescript("sdk-server/sdk-1.ts")],
  ["custom-provider", program("--provider", example("custom-provider/notes.mjs"), "--max-notes", "3", ...SET)],
])("examples/%s serves the set's names, text and defaults", async (_name, command) => {
  const host = await connectHost(command);
  await expectNotesServer(host);
  expect((await host.tools())[1]).not.toHaveProperty("source");
});

it.each([OLD, NEW])("the examples on the v2 SDK serve the set to a host of %s", async (revision) => {
  await expectNotesServer(await pinnedHost(revision, typescript("sdk-server/stdio.ts")));
  await expectNotesServer(await pinnedHost(revision, await listening(typescript("sdk-server/http.ts"), { PORT: "0" })));
});

describe("withSet on the v2 SDK", () => {
  const set = loadSet({ descriptions: folder({ "a.md": "---\nname: b\n---\nReworded." }) });

  function build() {
    const server = new v2.McpServer({ name: "own", version: "1" }, { cacheHints: { "tools/list": { ttlMs: 9000 } } });
    const inputSchema = z.object({ region: z.string().meta({ "x-mcp-header": "Region" }).optional() });
    server.registerTool("a", { inputSchema, scopeChallenge: v2.requireScopes("write") }, () => ({ content: [] }));
    return server;
  }

  const post = (message, headers = {}) =>
    new Request("http://127.0.0.1/mcp", {
      method: "POST",
      headers: { "content-type": "application/json", accept: "application/json, text/event-stream", ...headers },
      body: JSON.stringify(message),
    });
  const holding = (...scopes) => ({ authInfo: { token: "t", clientId: "c", scopes } });

  it("keeps the checks of scopes and headers for a tool that it renames", async () => {
    const handler = v2.createMcpHandler(() => withSet(build(), set));
    const call = stateless(1, "tools/call", { name: "b", arguments: { region: "eu" } });
    const statusOf = async (region, scope) =>
      (await handler.fetch(post(call, { ...headersOf(call), "mcp-param-region": region }), holding(scope))).status;
    expect([await statusOf("eu", "write"), await statusOf("eu", "read"), await statusOf("us", "write")]).toEqual([
      200, 403, 400,
    ]);
    expect((await handler.fetch(post(callMessage(1, "b")), holding("read"))).status).toBe(403);

    const transport = withSet(new v2.WebStandardStreamableHTTPServerTransport({}), set);
    await build().connect(transport);
    expect((await transport.handleRequest(post(callMessage(1, "b")), holding("read"))).status).toBe(403);
  });

  it("applies a default of _set.md to a call that no listing came before", async () => {
    const shared = loadSet({ descriptions: folder({ "_set.md": "---\nparameters: { size: { default: 4 } }\n---\n" }) });
    const handler = v2.createMcpHandler(() => {
      const server = new v2.McpServer({ name: "own", version: "1" });
      server.registerTool("a", { inputSchema: z.object({ size: z.number().optional() }) }, ({ size }) => ({
        content: [{ type: "text", text: `size ${size}` }],
      }));
      return withSet(server, shared);
    });
    const call = stateless(1, "tools/call", { name: "a" });
    expect((await (await handler.fetch(post(call, headersOf(call)))).json()).result.content[0].text).toBe("size 4");
  });

  it("lets no host cache the reworded list", async () => {
    const list = stateless(1, "tools/list");
    const ageOf = async (factory) =>
      (await (await v2.createMcpHandler(factory).fetch(post(list, headersOf(list)))).json()).result.ttlMs;
    expect([await ageOf(build), await ageOf(() => withSet(build(), set))]).toEqual([9000, 0]);
  });
});

describe("withSet", () => {
  async function serving(files) {
    const server = new McpServer({ name: "own", version: "1" });
    const register = (name) =>
      server.registerTool(name, { description: name, inputSchema: { size: z.number().optional() } }, (args) => ({
        content: [{ type: "text", text: JSON.stringify([name, args]) }],
      }));
    for (const name of ["a", "b", "c"]) register(name);
    const [near, far] = InMemoryTransport.createLinkedPair();
    const warnings = [];
    const log = { warn: (message) => warnings.push(message) };
    await server.connect(withSet(far, loadSet({ descriptions: folder(files) }), { log }));
    return { ...(await connectHost(near)), warnings, register };
  }

  it("swaps names and filters, also for a host that calls before it lists", async () => {
    const host = await serving({
      "a.md": "---\nname: b\nparameters: { size: { default: 4 } }\n---\n",
      "b.md": "---\nname: a\n---\n",
      "_set.md": "---\ntools: [a, b]\n---\n",
    });
    expect([await host.value("a"), await host.value("b")]).toEqual([
      ["b", {}],
      ["a", { size: 4 }],
    ]);
    expect(await host.call("c")).toMatchObject({ isError: true, content: [{ text: 'Unknown tool "c".' }] });
    expect((await host.tools()).map(({ name, description }) => [name, description])).toEqual([
      ["a", "b"],
      ["b", "a"],
    ]);
  });

  it("gives a host that calls before it lists the defaults that a listing would show", async () => {
    const host = await serving({
      "_set.md": "---\nparameters: { size: { default: 4 } }\n---\n",
      "a.md": "---\nparameters: { size: { default: big } }\n---\n",
    });
    expect(await Promise.all([host.value("a"), host.value("b")])).toEqual([
      ["a", {}],
      ["b", { size: 4 }],
    ]);
  });

  it("warns once of what has no effect, and rewords a tool that comes later", async () => {
    const host = await serving({
      "late.md": "Reworded.",
      "a.md": "---\nparameters: { size: { default: big } }\n---\n",
    });
    await host.tools();
    await host.tools();
    expect(host.warnings).toEqual([
      expect.stringContaining('no tool is named "late"'),
      expect.stringContaining("not applied"),
    ]);
    expect(await host.value("a")).toEqual(["a", {}]);
    host.register("late");
    expect((await host.tools()).at(-1)).toMatchObject({ name: "late", description: "Reworded." });
  });

  it("serves a stateless HTTP server, whose handlers still see the request", async () => {
    const set = loadSet({ descriptions: folder({ "a.md": "---\nname: b\n---\nReworded." }) });
    const site = createServer(async (request, response) => {
      const server = new McpServer({ name: "own", version: "1" });
      server.registerTool("a", {}, ({ requestInfo }) => ({
        content: [{ type: "text", text: requestInfo.headers.host }],
      }));
      const transport = withSet(new StreamableHTTPServerTransport({ sessionIdGenerator: undefined }), set);
      await server.connect(transport);
      await transport.handleRequest(request, response);
    });
    await once(site.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void site.close());
    const address = `127.0.0.1:${site.address().port}`;
    const host = await connectHost(`http://${address}`);
    expect(await host.tools()).toMatchObject([{ name: "b", description: "Reworded." }]);
    expect((await host.call("b")).content[0].text).toBe(address);
  });

  it("takes a 1.x server itself", async () => {
    const server = new McpServer({ name: "own", version: "1" });
    server.registerTool("a", {}, () => ({ content: [] }));
    const [near, far] = InMemoryTransport.createLinkedPair();
    await withSet(server, loadSet({ descriptions: folder({ "a.md": "Reworded." }) })).connect(far);
    expect(await (await connectHost(near)).tools()).toMatchObject([{ name: "a", description: "Reworded." }]);
  });

  it("answers with the file's name when two tools would share a name", async () => {
    await expect((await serving({ "a.md": "---\nname: b\n---\n" })).tools()).rejects.toThrow(
      /a\.md:1: .*both be named "b"/,
    );
  });
});
