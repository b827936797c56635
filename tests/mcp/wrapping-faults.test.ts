import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { json, text } from "node:stream/consumers";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { RpcError } from "../../src/catalog/relay.js";
import { listPages } from "../../src/mcp/client/pages.js";
import { OutputSifter } from "../../src/mcp/client/stray-output.js";
import { openSurface } from "../../src/sources/open.js";
import { fixture } from "../support/eras.js";
import { folder } from "../support/folder.js";
import { AWKWARD, connectHost, jsonLines, program } from "../support/host.js";
import { callMessage, eventually, INITIALIZE } from "../support/http.js";
import { BIN, tooltrial } from "../support/program.js";

/** A stdio server whose `onCall` runs before each call is answered. It has `line` and `answer`. */
const scripted = (onCall) => [
  process.execPath,
  "-e",
  `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
    const { id, method } = JSON.parse(line);
    const result = { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" },
      tools: [{ name: "t", inputSchema: { type: "object" } }], content: [] };
    let answer = JSON.stringify({ jsonrpc: "2.0", id, result });
    if (method === "tools/call") { ${onCall} }
    if (id !== undefined) console.log(answer);
  })`,
];

describe("text on the line of a message", () => {
  it.each([
    ["before it", 'process.stdout.write("Working...")', "Working..."],
    ["after it", 'answer += " done"', "done"],
    ["that quotes the request", 'process.stdout.write("got " + line + " {50%\\r")', "got {"],
  ])("%s is logged, and the call is answered", async (_name, onCall, logged) => {
    const host = await connectHost(program("--", ...scripted(onCall)));
    expect(await host.call("t")).toMatchObject({ content: [] });
    await eventually(() =>
      expect(host.stderr()).toMatch(new RegExp(`printed to standard output: +${logged.replace("{", ".")}`)),
    );
  });

  it("loses no message and invents none", () => {
    const message = fc.record({
      jsonrpc: fc.constant("2.0"),
      id: fc.nat(),
      result: fc.dictionary(fc.string(), fc.string()),
    });
    const noise = fc.stringMatching(/^[a-z.%{}[\]: ]{0,12}$/);
    fc.assert(
      fc.property(fc.array(fc.tuple(noise, message), { maxLength: 4 }), noise, (parts, last) => {
        const { messages, stray } = new OutputSifter().sift(
          parts.map(([a, b]) => a + JSON.stringify(b)).join("") + last,
        );
        expect(JSON.stringify(messages)).toBe(JSON.stringify(parts.map(([, each]) => each)));
        expect(stray).toBe(parts.map(([each]) => each).join("") + last);
      }),
    );
  });

  it("is not taken for the server's own where it repeats what we sent", () => {
    const sifter = new OutputSifter();
    const ours = { jsonrpc: "2.0", id: 1, result: { roots: [] } };
    sifter.noteSent(ours);
    const quoted = [ours, callMessage(2, "t"), { log: { jsonrpc: "2.0", id: 2, result: {} } }];
    for (const each of quoted) expect(sifter.sift(`Received ${JSON.stringify(each)}`).messages).toEqual([]);
  });
});

describe("an answer that is not valid JSON", () => {
  it("fails its call, and the server goes on", async () => {
    const onCall = `if (line.includes("broken")) answer = answer.replace('"content":[]', '"mean":NaN')`;
    const host = await connectHost(program("--", ...scripted(onCall)));
    await expect(host.call("t", { broken: true })).rejects.toThrow("not valid JSON");
    expect(await host.call("t")).toMatchObject({ content: [] });
    await eventually(() => expect(host.stderr()).toMatch(/printed to standard output: .*serverInfo/));
  });

  it("is known in every order of its members, and not by an id inside it", () => {
    const members = ['"jsonrpc": "2.0"', '"id": 7', '"result": {"mean": NaN, "id": 8}'];
    fc.assert(
      fc.property(fc.shuffledSubarray(members, { minLength: 1 }), (some) => {
        const { messages } = new OutputSifter().sift(`{${some.join(", ")}}`);
        expect(messages.map(({ id }) => id)).toEqual(some.length === members.length ? [7] : []);
      }),
    );
  });

  it("is not a log line that quotes an answer, whole or cut short", () => {
    const start = '{"jsonrpc":"2.0","id":7,"result":{"mean":';
    for (const line of [`Sending ${start}NaN}}`, `${start}1...`])
      expect(new OutputSifter().sift(line)).toEqual({ messages: [], stray: line });
  });
});

describe("a filter that names a tool which comes later", () => {
  it.each([
    ["--tools", "grow,grown"],
    ["--descriptions", folder({ "_set.md": "---\ntools: [grow, grown]\n---\n" })],
  ])("in %s draws a warning, and then offers it", async (...flags) => {
    const host = await connectHost(program(...flags, "--", ...AWKWARD));
    const names = async () => (await host.tools()).map(({ name }) => name);
    expect(await names()).toEqual(["grow"]);
    await host.call("grow");
    await eventually(() => expect(host.heard("notifications/tools/list_changed")).toHaveLength(1));
    expect([await names(), await host.value("grown")]).toEqual([["grow", "grown"], "grown"]);
    expect(host.stderr().match(/warn .*"grown" matches no tool/g)).toHaveLength(1);
  });

  it("is an error when nothing matches, or no tool can come later", async () => {
    for (const args of [["grown,other", "--", ...AWKWARD], ["rt_grep,rt_gerp"]]) {
      const { code, stderr } = await tooltrial(["--tools", ...args], { input: jsonLines(INITIALIZE) });
      expect([code, stderr]).toEqual([2, expect.stringContaining("matches no tool")]);
    }
  });
});

describe("pages", () => {
  const page = (names, nextCursor) => ({ tools: [...names].map((name) => ({ name })), nextCursor });

  it.each([
    ["a cursor that sticks", () => page("ab", "2")],
    ["a cursor that is ignored but changes", (cursor) => page("ab", `${cursor}+`)],
    ["an empty cursor", (cursor) => (cursor === "" ? page("b") : page("a", ""))],
    ["an empty cursor that means the end", (cursor) => (cursor ? page("b", "") : page("a", "2"))],
    [
      "an empty cursor that is then refused",
      (cursor) => (cursor === "" ? Promise.reject(new RpcError(-32602, "No")) : page("ab", "")),
    ],
    ["a last page that names itself", (cursor) => page(cursor ? "b" : "a", "2")],
    ["an empty page between", (cursor) => ({ 1: page("", "2"), 2: page("b") })[cursor] ?? page("a", "1")],
  ])("with %s give each tool once", async (_name, answer) => {
    const pages = await listPages(async (_method, { cursor }) => answer(cursor), true);
    expect(pages.flatMap(({ tools }) => tools.map(({ name }) => name))).toEqual(["a", "b"]);
  });

  it("that never end are served, and smoke warns of them", async () => {
    const list = { tools: [{ name: "a", inputSchema: { type: "object" } }], nextCursor: "2" };
    const server = fixture("canned-server.mjs", `${folder({ "a.json": JSON.stringify({ list }) })}/a.json`);
    expect(await (await connectHost(program("--", ...server))).request("tools/list")).toEqual({ tools: list.tools });
    expect((await tooltrial(["smoke", "--", ...server])).stdout).toMatch(
      /warning +tools +Its last page has "nextCursor": "2"/,
    );
  });
});

it("opens a new session when the last has expired, and sends again each request that it turned away", async () => {
  let [session, ran] = [0, []];
  const site = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = await json(request);
    if (method !== "initialize" && request.headers["mcp-session-id"] !== `${session}`)
      return void setTimeout(() => response.writeHead(404).end(), params?.arguments?.slowMs);
    if (id === undefined) return response.writeHead(202).end();
    if (method !== "tools/list") ran.push(params.arguments?.n ?? method);
    if (params.arguments?.isFull) {
      const error = { code: -1, message: "The yoga session is full." };
      return response.writeHead(400).end(JSON.stringify({ jsonrpc: "2.0", id, error }));
    }
    const greeting = {
      protocolVersion: "2025-11-25",
      capabilities: { tools: {} },
      serverInfo: { name: "s", version: "1" },
    };
    return response
      .writeHead(200, { "content-type": "application/json", "mcp-session-id": `${session}` })
      .end(JSON.stringify({ jsonrpc: "2.0", id, result: { ...greeting, tools: [{ name: "t" }], content: [] } }));
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void site.close().closeAllConnections());
  const host = await connectHost(program("--upstream-url", `http://127.0.0.1:${site.address().port}`));
  await host.request("logging/setLevel", { level: "error" });
  const afterExpiry = async (send) => {
    [session, ran] = [session + 1, []];
    await send();
    return ran;
  };
  const calls = async () => {
    const results = await Promise.all([host.call("t", { n: 1 }), host.call("t", { n: 2, slowMs: 200 })]);
    expect(results.filter(({ isError }) => isError)).toEqual([]);
  };
  const [first, second, ...rest] = await afterExpiry(calls);
  expect([first, second, rest.sort()]).toEqual(["initialize", "logging/setLevel", [1, 2]]);
  expect((await afterExpiry(() => host.request("prompts/list"))).at(-1)).toBe("prompts/list");

  ran = [];
  await expect(host.call("t", { n: 3, isFull: true })).rejects.toThrow("yoga");
  expect(ran).toEqual([3]);
});

it("resumes a stream that the server ends before its answer", async () => {
  let called: unknown;
  const site = createServer(async (request, response) => {
    const stream = (events) => response.writeHead(200, { "content-type": "text/event-stream" }).end(events);
    const answer = (id, result) => stream(`data: ${JSON.stringify({ jsonrpc: "2.0", id, result })}\n\n`);
    if (request.headers["last-event-id"] === "first") return answer(called, { content: [] });
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method } = await json(request);
    if (id === undefined) return response.writeHead(202).end();
    called = id;
    if (method === "tools/call") return stream("id: first\nretry: 10\ndata: \n\n");
    return answer(id, { protocolVersion: "2025-11-25", tools: [{ name: "t" }] });
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void site.close());
  const { catalog } = await openSurface({ server: `http://127.0.0.1:${site.address().port}` });
  onTestFinished(() => catalog.close());
  expect(await catalog.call("t", {})).toMatchObject({ outcome: "answered" });
});

describe("a host that does not read our standard error", () => {
  const FLOOD_BYTES = 20_000_000;

  async function flooded() {
    const server = scripted(`console.error(("x".repeat(9999) + "\\n").repeat(${FLOOD_BYTES / 10_000}));
      return process.stderr.write("", () => console.log(answer))`);
    const child = spawn(process.execPath, [BIN, "--", ...server]);
    onTestFinished(() => void child.kill("SIGKILL"));
    child.stdin.write(jsonLines(INITIALIZE, callMessage(1, "t")));
    let output = "";
    child.stdout.on("data", (chunk) => {
      output += chunk;
    });
    await eventually(() => expect(output).toContain('"id":1'));
    return child;
  }

  it("does not keep us from ending", async () => {
    const child = await flooded();
    child.stdin.end();
    expect(await once(child, "exit")).toEqual([0, null]);
  });

  it("finds only a bounded part kept for it, and is told of the rest", async () => {
    const child = await flooded();
    child.stdin.end();
    const kept = await text(child.stderr);
    expect(kept.length).toBeLessThan(FLOOD_BYTES / 8);
    expect(kept).toMatch(/dropped \d+ writes to standard error/);
  });
});
