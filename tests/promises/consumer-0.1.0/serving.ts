// A program written against 0.1.0: providers, sets, serving, the spool and review. Never edit it to suit a later API.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import * as api from "tooltrial";

const said: string[] = [];
const say = (message: string): void => void said.push(message);
const log: api.Logger = { info: say, warn: say, error: say };

const inputSchema: api.JsonSchema = { type: "object", properties: { text: { type: "string" } }, required: ["text"] };
const definition: api.ToolDefinition = {
  name: "echo",
  title: "Echo",
  inputSchema,
  annotations: { readOnlyHint: true },
};
const echo: api.Tool = api.defineTool<{ text: string }>(
  { ...definition, description: "Echo." },
  ({ text }, context: api.CallContext): api.ToolResult => {
    context.progress({ progress: 1, total: 1 });
    context.spendTokens(3);
    if (text === "no") throw new api.Refusal("Not that.");
    if (text === "error") return api.errorResult("Broken.");
    return text === "json" ? api.structuredResult({ text }) : api.textResult(text);
  },
);
const plugin: api.ProviderPlugin = {
  name: "mine",
  options: { loud: { type: "boolean", description: "Shout." } },
  create: () => api.defineProvider({ name: "mine", instructions: "Be brief.", tools: [echo] }),
};
const provider: api.ToolProvider = await plugin.create({}, { root: ".", cwd: ".", env: {}, log });
const workspace: api.WorkspaceOptions = { root: "." };
const catalogOptions: api.CatalogOptions = { callTimeoutMs: 60_000, log };
const catalog: api.Catalog = await api.openCatalog([provider, api.workspaceProvider(workspace)], catalogOptions);
const callOptions: api.CallOptions = { signal: new AbortController().signal, meta: {}, onProgress: () => say("step") };
const reports: api.CallReport[] = [];
for (const text of ["json", "no", "error"]) reports.push(await catalog.call("echo", { text }, callOptions));
const outcomes: api.Outcome[] = reports.map(({ outcome }) => outcome);
assert.deepEqual(outcomes.slice(0, 2), ["answered", "refused"]);
assert.deepEqual([reports[0].result.structuredContent, reports[0].tokens], [{ text: "json" }, 3]);
assert.ok(reports[2].result.isError && said.includes("step") && catalog.instructions()?.includes("Be brief."));

const choice: api.SetChoice = { descriptions: "descriptions", descriptionSet: "short" };
assert.throws(() => api.loadSet({ ...choice, descriptionSet: "absent" }), api.UserError);
assert.equal(new api.UserError("Wrong.", { place: { file: "f", line: 2 }, cause: 1 }).place?.line, 2);
const set: api.DescriptionSet = {
  name: "by-hand",
  tools: new Map([["echo", { file: "echo.md", label: "echo.md", description: "Say it back.", parameters: new Map() }]]),
  problems: [],
};
const reworded: { tools: api.SurfaceTool[]; problems: api.SetProblem[] } = api.applySet([definition], set, ["echo"]);
assert.deepEqual(
  [reworded.tools[0].source.kind, reworded.tools[0].originalName, reworded.problems],
  ["file", "echo", []],
);
const surfaceOptions: api.SurfaceOptions = { set, tools: ["echo"] };
const surface: api.Surface = api.createSurface(catalog, surfaceOptions);
assert.equal(surface.definitions()[0].description, "Say it back.");

const spoolOptions: api.SpoolOptions = { folder: "new-spool", log };
const spool: api.Spool = api.openSpool(surface, spoolOptions);
const correlation: api.Correlation = { leg: "a", phase: "b" };
const bridge: api.Bridge = api.createBridge(surface, { model: "m" });
const event: api.CallEvent = await bridge.call(bridge.functions()[0].name, { text: "hi" }, { correlation });
const caller: api.Caller = event.caller;
assert.deepEqual([caller.transport, caller.model, event.result.content[0].text], ["bridge", "m", "hi"]);

async function firstDescription(transport: Parameters<Client["connect"]>[0]): Promise<string | undefined> {
  const client = new Client({ name: "consumer", version: "1" });
  await client.connect(transport);
  const { tools } = await client.listTools();
  await client.close();
  return tools[0].description;
}

const [near, far] = InMemoryTransport.createLinkedPair();
const connectionOptions: api.ConnectionOptions = { transport: "stdio", correlation, log };
const connection: api.Connection = await api.connectSurface(surface, far, connectionOptions);
assert.equal(await firstDescription(near), "Say it back.");
await connection.close();

const httpOptions: api.HttpOptions = { surface, host: "127.0.0.1", port: 0, log };
const http: api.HttpServer = await api.serveHttp(httpOptions);
assert.equal(await firstDescription(new StreamableHTTPClientTransport(new URL("/mcp", http.url))), "Say it back.");
await http.close();

const pageOptions: api.SurfacePageOptions = {};
const page = createServer(api.createSurfacePage(surface, pageOptions)).listen(0, "127.0.0.1");
await once(page, "listening");
assert.match(await (await fetch(`http://127.0.0.1:${(page.address() as AddressInfo).port}/`)).text(), /Say it back/);
page.close().closeAllConnections();

const [clientSide, serverSide] = InMemoryTransport.createLinkedPair();
const own = new McpServer({ name: "own", version: "1" });
own.registerTool("echo", { description: "Echo." }, () => ({ content: [] }));
const withSetOptions: api.WithSetOptions = { log };
await own.connect(api.withSet(serverSide, set, withSetOptions));
assert.equal(await firstDescription(clientSide), "Say it back.");

assert.equal(spool.health().status, "ok");
await spool.close();
const traffic: api.TrafficSummary = await api.summarizeSpool(["new-spool"], { baseline: "by-hand" });
assert.deepEqual([traffic.calls, traffic.sets[0].tools[0].tool], [1, "echo"]);
const legOf = (record: api.SpoolRecord): string => record.correlation.leg.value;
const spooled = readdirSync("new-spool", { recursive: true, encoding: "utf8" }).find((file) => file.endsWith(".jsonl"));
assert.equal(legOf(JSON.parse(readFileSync(`new-spool/${spooled}`, "utf8"))), "a");

const snapshot: api.Snapshot = api.takeSnapshot(surface);
writeFileSync("echo.json", api.formatSnapshot(snapshot));
const saved: api.SavedSurface = api.readSavedSurface("echo.json", ".");
assert.equal((await api.savedSurfaceProvider(saved).listTools())[0].description, "Say it back.");
const diff: api.SurfaceDiff = await api.diffSurfaces(snapshot, { tools: [], instructions: snapshot.instructions });
const changes: api.SurfaceChange[] = diff.changes;
assert.deepEqual([diff.counts.breaking, changes[0].tool, changes[0].class], [1, "echo", "breaking"]);
await catalog.close();

const surfaceChoice: api.SurfaceChoice = { ...choice, baseDir: ".", surface: "surface.json", tools: ["rt_*"] };
const opened = await api.openSurface(surfaceChoice, catalogOptions);
assert.deepEqual([opened.set.name, opened.tools().length, api.loadSet(choice).tools.size], ["short", 3, 1]);
await opened.catalog.close();
const lintOptions: api.LintOptions = { serverName: "s", ignore: [] };
const linted: api.LintReport[] = [
  await api.lintSurface(surfaceChoice, lintOptions),
  await api.lintSuite("suite.yaml", lintOptions),
];
const findings: api.LintFinding[] = linted.flatMap((report) => report.findings);
assert.deepEqual([linted[0].tools.length, findings.filter(({ severity }) => severity === "error")], [3, []]);
