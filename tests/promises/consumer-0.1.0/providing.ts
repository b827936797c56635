// A program written against 0.1.0's "tooltrial/provider". Never edit it to suit a later API.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import * as kit from "tooltrial/provider";

const log: kit.Logger = console;
const host: kit.ProviderHost = { root: ".", cwd: ".", env: process.env, log };
const option: kit.ProviderOption = { type: "string", description: "What to say." };
const annotations: kit.ToolAnnotations = { readOnlyHint: true };
const inputSchema: kit.JsonSchema = { type: "object" };
const definition: kit.ToolDefinition = { name: "say", inputSchema, annotations };
const health: kit.ComponentHealth = { status: "ok" };
const plugin: kit.ProviderPlugin = {
  name: "mine",
  options: { word: option },
  create(values: kit.ProviderOptionValues): kit.ToolProvider {
    const tool: kit.Tool = kit.defineTool({ ...definition, description: "Say." }, () => String(values.word));
    return kit.defineProvider({ name: "mine", tools: [tool], health: () => health });
  },
};
const steps: kit.Progress[] = [];
const context: kit.CallContext = { signal: new AbortController().signal, progress: steps.push, spendTokens() {} };
const result: kit.ToolResult = await (await plugin.create({ word: "hi" }, host)).callTool("say", {}, context);
const block: kit.ContentBlock = result.content[0];
assert.deepEqual([block.text, kit.textResult("hi").content], ["hi", result.content]);
assert.deepEqual([kit.errorResult("no").isError, kit.structuredResult({ a: 1 }).structuredContent], [true, { a: 1 }]);

const place: kit.Place = { file: "f", line: 1 };
assert.equal(kit.messageOf(new kit.UserError("Wrong.", { place })), "f:1: Wrong.");
assert.deepEqual([kit.isRefusal(new kit.Refusal("No.")), kit.isRefusal(new kit.CallTimeout("Late."))], [true, false]);
assert.equal(kit.codeOf(Object.assign(new Error(), { code: "ENOENT" })), "ENOENT");
assert.equal(new kit.RpcError(-1, "Bad.", { a: 1 }).code, -1);
assert.match(kit.suggestName("serch", ["search"]), /search/);
const limit: kit.Limit = kit.createLimit(1);
assert.equal(
  await kit.settlesWithin(
    60_000,
    limit(async () => 1, context.signal),
  ),
  true,
);

const root = kit.realFolder(".", "--root");
const file = join(root, "kit", "a.json");
await kit.writeAtomic(file, '{"a":1}');
assert.equal(await kit.confine(root, "kit/a.json", { followLinks: true }), file);
assert.deepEqual([kit.isInside(root, file), kit.relativePosix(root, file)], [true, "kit/a.json"]);
const json = kit.parseJson(kit.readText(file, 100), file, 1);
const object: kit.JsonObject = kit.isObject(json) ? json : {};
assert.deepEqual([object, kit.loadYaml().parse("a: 1")], [{ a: 1 }, { a: 1 }]);
const wide = Buffer.from("\ufeffé", "utf16le");
const encoding: "utf-8" | "utf-16le" | "utf-16be" = kit.detectEncoding(wide);
assert.deepEqual([encoding, kit.decodeText(wide), kit.compareText("a", "b") < 0], ["utf-16le", "é", true]);
assert.match(kit.APP_VERSION, /^\d+\./);
assert.equal(kit.cacheFolder({ TOOLTRIAL_CACHE: root }), root);
const wanted: kit.OptionalPackage = { name: "node:os", version: "1", neededFor: "This" };
assert.ok((await kit.importOptional(wanted, () => import("node:os"))).EOL);

const wordOptions: kit.WordOptions = { exactForms: false };
assert.deepEqual(kit.words("redirects", wordOptions), ["redirect"]);
const index = new kit.Bm25Index(wordOptions);
index.set("a", ["nothing", "redirects"]);
index.set("b", "redirects");
index.delete("b");
const searchOptions: kit.SearchOptions = { limit: 1, filter: (id) => id === "a", wholeShare: 0.5 };
const hits: kit.SearchHit[] = index.search("redirect", searchOptions);
assert.deepEqual([index.size, hits[0].id, hits[0].passage], [1, "a", 1]);
const fusion: kit.FusionOptions = { k: 60, weights: [1, 2], absent: "nothing" };
assert.equal(kit.fuseRankings([["a"], ["b"]], fusion)[0].id, "b");

const origin = createServer((_request, response) => response.end("bytes")).listen(0, "127.0.0.1");
await once(origin, "listening");
const url = `http://127.0.0.1:${(origin.address() as AddressInfo).port}/file`;
const download: kit.Download = { url, path: join(root, "kit", "file"), sha256: kit.sha256("bytes"), size: 5 };
const downloads: kit.DownloadProgress[] = [];
await kit.downloadFile(download, { onDownload: (progress) => downloads.push(progress) });
assert.equal(kit.readText(download.path), "bytes");
origin.close().closeAllConnections();

const channel: kit.Channel = { request: async () => ({}), notify() {} };
const link: kit.HostLink = { ...channel, greeting: {} };
const target: kit.ServerTarget = { command: process.execPath, args: [process.argv[2]], env: process.env, cwd: root };
const sessionOptions: kit.SessionOptions = { name: "self", host: link, startTimeoutMs: 60_000 };
const session: kit.Session = await (await kit.loadMcpClient()).openSession(target, sessionOptions);
const relay: kit.Relay = session;
assert.deepEqual([(await session.listTools()).length, await relay.request("ping")], [5, {}]);
await session.close();

const modelOptions: kit.ModelOptions = { baseDir: root, threads: await kit.modelThreads() };
await kit.checkModelReference("tiny", "gguf", root);
await assert.rejects(kit.resolveWhisperModel("absent.bin", modelOptions), kit.UserError);
assert.equal(await kit.countTokens("one two"), 2);

const embedderOptions: kit.EmbedderOptions = { ...modelOptions, dimensions: undefined };
const embedder: kit.Embedder = await kit.openEmbedder(undefined, embedderOptions);
const embedOptions: kit.EmbedOptions = { onProgress: (done, total) => assert.ok(done <= total) };
const vectors = await embedder.embed(["He drove to the stadium.", "It is sunny outside."], embedOptions);
const near: kit.Neighbour[] = kit.nearest(await embedder.embedQuery("Lovely weather"), vectors, { limit: 1 });
assert.deepEqual([near[0].index, await embedder.countTokens("one two")], [1, 2]);
await embedder.close();

const chat: kit.LocalChat = await kit.openChat("tiny", modelOptions);
const messages: kit.Message[] = [{ role: "user", content: "Say hello." }];
const reply: kit.Reply = await chat.reply(messages, { maxTokens: 3 });
assert.equal(reply.promptTokens, await chat.promptTokens(messages));
assert.ok(reply.text && reply.replyTokens <= 3 && (await chat.contextTokens()) > (await chat.countTokens("one")));
await chat.close();
