import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { describe, expect, it, onTestFinished } from "vitest";
import { z } from "zod";
import { withSet } from "../../src/mcp/with-set.js";
import { loadSet } from "../../src/surface/load-set.js";
import { folder } from "../support/folder.js";
import { connectHost, program } from "../support/host.js";
import { REPO, tooltrial } from "../support/program.js";

const example = (path) => join(REPO, "examples", path);
const SET = ["--descriptions", example("descriptions"), "--description-set", "task-led"];

const EXAMPLES = {
  "sdk-server": () => [process.execPath, "--import", "tsx", example("sdk-server/server.ts")],
  "custom-provider": () => program("--provider", example("custom-provider/notes.mjs"), "--max-notes", "3", ...SET),
  async "python-server"() {
    const command = ["python3", example("python-server/server.py")];
    const { stdout } = await tooltrial(["--print-surface", ...SET, "--", ...command]);
    return [...command, join(folder({ "surface.json": stdout }), "surface.json")];
  },
};

it.each(Object.entries(EXAMPLES))("examples/%s serves the set's names, text and defaults", async (_name, command) => {
  const host = await connectHost(await command());
  expect(host.client.getInstructions()).toMatch(/^These tools keep/);
  const [add, search] = await host.tools();
  expect(add).toMatchObject({ name: "add_note", description: expect.stringMatching(/^Use this when/) });
  expect(search).toMatchObject({ name: "search_notes", inputSchema: { properties: { limit: { default: 2 } } } });
  expect(search).not.toHaveProperty("source");
  for (const text of ["milk 1", "milk 2", "milk 3"]) await host.call("add_note", { text });
  expect((await host.call("search_notes", { query: "milk" })).content[0].text).toBe("milk 3\nmilk 2");
  expect((await host.call("search_notes", { query: "milk", limit: 1 })).content[0].text).toBe("milk 3");
  expect((await host.call("find_notes", { query: "milk" })).isError).toBe(true);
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

  it("answers with the file's name when two tools would share a name", async () => {
    await expect((await serving({ "a.md": "---\nname: b\n---\n" })).tools()).rejects.toThrow(
      /a\.md:1: .*both be named "b"/,
    );
  });
});
