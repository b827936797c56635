import { mkdirSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { StatelessServer } from "../../src/mcp/client/eras.js";
import { decodeHeader, encodeHeader } from "../../src/mcp/param-headers.js";
import { Peer } from "../../src/mcp/peer.js";
import { openSurface } from "../../src/sources/open.js";
import { echoSurface } from "../support/echo-surface.js";
import { headersOf, NEW, OLD, pinnedHost, SERVERS, serving, stateless, wrapping } from "../support/eras.js";
import { folder } from "../support/folder.js";
import { AWKWARD, isRunning, jsonLines, program } from "../support/host.js";
import { eventually, INITIALIZE, servingHttp } from "../support/http.js";
import { REPO, tooltrial } from "../support/program.js";
import { runFiles } from "../support/spool.js";

const VERSION = "io.modelcontextprotocol/protocolVersion";
const call = (id, name, args = {}, more = {}, capabilities = {}) =>
  stateless(id, "tools/call", { name, arguments: args, ...more }, capabilities);
const reference = (name) => [
  process.execPath,
  join(REPO, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`),
];

/** Serves `choice` over HTTP in this process, or else the echo surface. */
async function endpoint(choice = undefined, options = {}) {
  const surface = choice ? await openSurface(choice) : await echoSurface(options);
  onTestFinished(() => surface.catalog.close());
  const served = await servingHttp({ surface });
  const post = (body, headers = {}) => served.raw({ body, headers: { ...headersOf(body), ...headers } });
  return { ...served, post, ask: async (body) => (await post(body)).json() };
}

describe("over HTTP", () => {
  const list = stateless(7, "tools/list");
  const future = stateless(7, "tools/list", { _meta: { [VERSION]: "2099-01-01" } });

  it.each([
    [400, -32602, { ...list, params: {} }, {}],
    [400, -32602, stateless(7, "tools/list", {}, null), {}],
    [400, -32020, future, {}],
    [400, -32022, future, { "mcp-protocol-version": "2099-01-01" }],
    [400, -32020, list, { "mcp-method": "tools/call" }],
    [400, -32020, call(7, "echo"), { "mcp-name": "wait" }],
    [400, -32020, call(7, "echo"), { "mcp-name": "=?base64?ZWNobw?=" }],
    [404, -32601, stateless(7, "ping"), {}],
    [404, -32601, stateless(7, "initialize"), {}],
    [404, -32601, stateless(7, "prompts/list"), {}],
    [200, -32602, stateless(7, "tools/call"), {}],
    [200, -32602, stateless(7, "subscriptions/listen"), {}],
  ])("answers %i and %i to bad request %#", async (status, code, body, headers) => {
    const refused = await (await endpoint()).post(body, headers);
    expect([refused.status, await refused.json()]).toMatchObject([status, { id: 7, error: { code } }]);
  });

  it("opens no session, and says what each result must", async () => {
    const { post, health } = await endpoint();
    const listed = await post(list, { "mcp-session-id": "stale" });
    expect(listed.headers).not.toHaveProperty("mcp-session-id");
    expect((await listed.json()).result).toMatchObject({ resultType: "complete", ttlMs: 0, cacheScope: "private" });
    expect((await health()).components.http.detail).toMatch(/^0 of/);
  });

  it("holds a marked argument's header to the body", async () => {
    const properties = { region: { type: "string", "x-mcp-header": "Region" } };
    const listTools = () => [{ name: "echo", inputSchema: { type: "object", properties } }];
    const { post } = await endpoint(undefined, { provider: { listTools } });
    const statusOf = async (region, header) =>
      (await post(call(1, "echo", { region }), header && { "mcp-param-region": header })).status;
    expect([await statusOf("eu", "eu"), await statusOf("Köln", encodeHeader("Köln")), await statusOf()]).toEqual([
      200, 200, 200,
    ]);
    expect([await statusOf("eu", "us"), await statusOf("eu")]).toEqual([400, 400]);
  });

  it("writes any text as a header that reads back the same", () => {
    const text = fc.oneof(fc.string({ unit: "grapheme" }), fc.stringMatching(/^[ \t]?(=\?base64\?)?\w*(\?=)?\n?$/));
    fc.assert(
      fc.property(text, (value) => {
        expect(encodeHeader(value)).toMatch(/^[!-~]([ -~\t]*[!-~])?$/);
        expect(decodeHeader(encodeHeader(value))).toBe(value);
      }),
    );
  });

  it("takes hanging up for a cancellation, and ends subscriptions in good order when it closes", async () => {
    const { post, surface, server } = await endpoint();
    const recorded = vi.fn();
    surface.onCall(recorded);
    const slow = await post(call(1, "wait", { ms: 300 }, { _meta: { progressToken: 1 } }));
    slow.response.destroy();
    await (await post(call(2, "wait", { ms: 600 }))).text();
    expect(recorded).toHaveBeenCalledOnce();

    const stream = await post(stateless("s", "subscriptions/listen", { notifications: { toolsListChanged: true } }));
    const [text] = await Promise.all([stream.text(), server.close()]);
    expect(text).toMatch(/acknowledged.*"toolsListChanged":true.*"id":"s","result":.*"resultType":"complete"/s);
  });

  it("shows every host the same tools, whatever it can do", async () => {
    const { url } = await endpoint({ server: reference("everything") });
    const [plain, able] = await Promise.all([pinnedHost(NEW, url, { capabilities: {} }), pinnedHost(NEW, url)]);
    expect(await plain.names()).toEqual(await able.names());
    expect(await able.text("trigger-sampling-request", { prompt: "hi" })).toContain("Hello");
    await expect(plain.call("trigger-sampling-request", { prompt: "hi" })).rejects.toMatchObject({
      code: -32021,
      data: { requiredCapabilities: { sampling: {} } },
    });
  });

  it("tries again when the wrapped server did not start for the first request", async () => {
    let tries = 0;
    const forHost = async () =>
      tries++ ? { name: "late", listTools: () => [] } : Promise.reject(new Error("not yet"));
    const { ask } = await endpoint(undefined, { provider: { wrapped: true, forHost } });
    expect([(await ask(list)).error.message, (await ask(list)).result.tools]).toEqual(["not yet", []]);
  });
});

describe.each(["old", "new"])("hosts that share an %s server", (era) => {
  it("each get their own questions and progress", async () => {
    const { url } = await endpoint({ server: SERVERS[era] });
    const names = ["Ada", "Bo", "Cy", "Di"];
    const answering = (name) => ({
      "elicitation/create": ({ params }) => ({ action: "accept", content: { name: `${params.message} ${name}` } }),
    });
    const hosts = await Promise.all(names.map((name) => pinnedHost(NEW, url, { answers: answering(name) })));
    const greet = (host, index) => host.text("greet", { who: names[index], afterMs: 60 - 20 * index });
    const together = await Promise.all(hosts.map(greet));
    for (const [index, name] of names.entries()) {
      // Only a new server says whose question it is.
      expect(together[index]).toMatch(RegExp(`^Hello, ${name} ${name}$${era === "old" ? "|--older-only" : ""}`));
      expect(await greet(hosts[index], index)).toBe(`Hello, ${name} ${name}`);
    }
    const heard = names.map(() => []);
    const chatter = (host, index) =>
      host.call("chatter", { text: names[index] }, { onprogress: ({ message }) => heard[index].push(message) });
    await Promise.all(hosts.map(chatter));
    expect(heard).toEqual(names.map((name) => [name]));
  });
});

describe("an older server's question", () => {
  const ABLE = { elicitation: {}, sampling: {} };
  const greet = (id, more = {}, args = {}) => call(id, "greet", { who: "Ada", ...args }, more, ABLE);

  it("is asked again until it is answered, and its state serves once and only for its own call", async () => {
    const { ask } = await endpoint({ server: SERVERS.old });
    const first = (await ask(greet(1))).result;
    const [key] = Object.keys(first.inputRequests);
    const stolen = call(2, "echo", {}, { requestState: first.requestState });
    for (const wrong of [stolen, greet(2, { requestState: `${first.requestState}x` }), greet(2, { requestState: "x" })])
      expect((await ask(wrong)).error.code).toBe(-32602);

    const again = (await ask(greet(3, { requestState: first.requestState, inputResponses: { [key]: 5 } }))).result;
    expect(again.inputRequests).toEqual(first.inputRequests);
    expect((await ask(greet(4, { requestState: first.requestState }))).error.code).toBe(-32602);
    const inputResponses = { [key]: { action: "accept", content: { name: "Ada" } } };
    const next = (await ask(greet(5, { requestState: again.requestState, inputResponses }))).result;
    expect(Object.values(next.inputRequests)).toMatchObject([{ method: "sampling/createMessage" }]);
  });

  it("is not put to another host, when its own has hung up or is still answering", async () => {
    for (const hangsUp of [true, false]) {
      const { ask, url } = await endpoint({ server: SERVERS.old });
      const nap = () => ask(call(2, "nap", { ms: 1200 }, {}, ABLE));
      await nap();
      if (hangsUp) {
        const body = greet(1, {}, { afterMs: 600 });
        const headers = { "content-type": "application/json", ...headersOf(body) };
        await fetch(url, {
          method: "POST",
          headers,
          body: JSON.stringify(body),
          signal: AbortSignal.timeout(200),
        }).catch(() => {});
      } else await ask(call(1, "twice", {}, {}, ABLE));
      expect((await nap()).result).toMatchObject({ resultType: "complete", content: [{ text: "rested" }] });
    }
  });

  it("goes with those sent beside it", async () => {
    const { ask } = await endpoint({ server: SERVERS.old });
    const { result } = await ask(call(1, "twice", { gapMs: 0 }, {}, ABLE));
    expect(Object.keys(result.inputRequests)).toHaveLength(2);
  });

  it.each([10, 600])("is answered though it rode on one host's other call, of %i ms", async (ms) => {
    const answers = { "elicitation/create": () => sleep(900, { action: "accept", content: { name: "Ada" } }) };
    const host = await pinnedHost(NEW, program("--", ...SERVERS.old), { answers });
    await host.names();
    const both = [host.text("greet", { who: "Ada", afterMs: ms / 3 }), host.text("nap", { ms })];
    expect(await Promise.all(both)).toEqual(["Hello, Ada", "rested"]);
  });

  it("passes through two of us", async () => {
    const host = await pinnedHost(NEW, program("--", ...program("--", ...SERVERS.old)));
    expect(await host.text("greet", { who: "Ada" })).toBe("Hello, Ada");
  });

  it("with a form is not put to a host that can only open pages", async () => {
    const { ask } = await endpoint({ server: SERVERS.old });
    const { error } = await ask(call(1, "greet", { who: "Ada" }, {}, { elicitation: { url: {} } }));
    expect(error).toMatchObject({ code: -32021, data: { requiredCapabilities: { elicitation: { form: {} } } } });
  });

  it("for roots, put as it starts, is answered before the first call", async () => {
    const root = join(realpathSync(folder()), "project");
    mkdirSync(root);
    const answers = { "roots/list": vi.fn(() => ({ roots: [{ uri: pathToFileURL(root).href }] })) };
    const host = await pinnedHost(NEW, program("--", ...reference("filesystem")), {
      capabilities: { roots: {} },
      answers,
    });
    await host.names();
    for (const _ of [1, 2]) expect(await host.text("list_allowed_directories")).toContain(root);
    expect(answers["roots/list"]).toHaveBeenCalledOnce();
  });
});

describe("over stdio", () => {
  const discover = stateless("probe", "server/discover");
  const answersTo = async (args, ...messages) => {
    const { stdout, code, stderr } = await tooltrial(args, { input: jsonLines(...messages) });
    expect([code, stderr]).toEqual([0, expect.not.stringMatching(/warn|error/)]);
    return stdout.trimEnd().split("\n").map(JSON.parse);
  };

  it.each([
    ["our own tools", ["--root", folder()]],
    ["a wrapped server", ["--", ...AWKWARD]],
  ])("a process that is only asked for the revision of %s is no run in the spool", async (_name, source) => {
    const spool = folder();
    await answersTo(["--spool", spool, ...source], discover);
    expect(runFiles(spool)).toEqual([]);
    await answersTo(["--spool", spool, ...source], discover, stateless(1, "tools/list"));
    await answersTo(["--spool", spool, ...source], discover, INITIALIZE, { id: 1, method: "tools/list" });
    expect(runFiles(spool)).toHaveLength(2);
  });

  it("a host that probes and then initializes has one server, which is greeted as it greeted us", async () => {
    const pids = join(folder(), "pids");
    const server = [
      "sh",
      "-c",
      'for pid in $(cat "$0" 2>/dev/null); do kill -0 $pid 2>/dev/null && exit 9; done; echo $$ >>"$0"; exec "$@"',
      pids,
      ...AWKWARD,
    ];
    const heard = { id: 1, method: "tools/call", params: { name: "heard" } };
    const answers = await answersTo(["--", ...server], discover, INITIALIZE, heard);
    expect(JSON.parse(answers.at(-1).result.content[0].text)[0]).toMatchObject({ params: INITIALIZE.params });
    expect(readFileSync(pids, "utf8").trim().split("\n").filter(isRunning)).toEqual([]);
  });

  it("an open subscription neither delays the end nor goes unanswered", async () => {
    const listen = stateless(1, "subscriptions/listen", {
      notifications: { toolsListChanged: true, promptsListChanged: true },
    });
    const [acknowledged, ...rest] = await answersTo(["--root", folder()], listen, stateless(2, "tools/list"));
    expect([acknowledged, ...rest].find(({ method }) => method).params.notifications).toEqual({
      toolsListChanged: true,
    });
    expect(rest.at(-1)).toMatchObject({ id: 1, result: { resultType: "complete" } });
  });

  it.each([
    ["ends", "process.exit(1)"],
    ["says nothing", "return"],
  ])("a server that %s at the probe is greeted in the old way", async (_name, reaction) => {
    const script = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
      const { id, method } = JSON.parse(line);
      if (method === "server/discover") ${reaction};
      const result = { protocolVersion: "2025-06-18", capabilities: { tools: {}, tasks: {} }, tools: [{ name: "t" }] };
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
    })`;
    const flags = ["--start-timeout", "6", "--", process.execPath, "-e", script];
    const answers = await answersTo(flags, discover, stateless(1, "tools/list"));
    expect(answers.find(({ id }) => id === "probe").result.capabilities).toEqual({ tools: {} });
    expect(answers.find(({ id }) => id === 1).result.tools).toEqual([{ name: "t" }]);
  });

  it("a server's leave to cache its list is passed on, unless a set changes the list", async () => {
    const ageUnder = async (...flags) =>
      (await answersTo([...flags, "--", ...SERVERS.new, "--cached"], stateless(1, "tools/list")))[0].result.ttlMs;
    expect([await ageUnder(), await ageUnder("--descriptions", folder({ "echo.md": "New." }))]).toEqual([60_000, 0]);
  });
});

describe.each(["stdio", "http"])("a server of the new revision alone, over %s", (transport) => {
  it("is smoked, linted and given to init", async () => {
    const source = await wrapping(SERVERS.new, transport);
    const smoked = await tooltrial(["smoke", "--call", "echo", "--args", '{"text":"ü"}', ...source]);
    expect([smoked.code, smoked.stdout]).toEqual([
      0,
      expect.stringMatching(/revision 2026-07-28.*ok +ping.*ok +call +echo: ü\n {2}warning +older +It speaks only/s),
    ]);
    const { findings } = JSON.parse((await tooltrial(["lint", "--format", "json", ...source])).stdout);
    expect(findings.filter(({ severity }) => severity === "error")).toEqual([]);
    const cwd = folder();
    expect(await tooltrial(["init", "--out", "trial", ...source], { cwd })).toMatchObject({ code: 0 });
    expect(readFileSync(join(cwd, "trial/descriptions/candidate/trees.md"), "utf8")).toContain("trees");
  });
});

it.each(["stdio", "http"])("--older-only over %s makes a host of both eras use the older", async (near) => {
  const revisionWith = async (...flags) =>
    (await pinnedHost("auto", await serving([...flags, "--", ...AWKWARD], near))).client.getNegotiatedProtocolVersion();
  expect([await revisionWith(), await revisionWith("--older-only")]).toEqual([NEW, OLD]);
});

it("smoke tries a server of both eras as a host of each", async () => {
  const { stdout } = await tooltrial(["smoke", await serving(["--root", folder()], "http")]);
  expect(stdout).toMatch(/ok +protocol +revision 2026-07-28.*ok +older +revision 2025-11-25/s);
});

describe("a new server's subscription", () => {
  it.each([
    ["fails", (id) => ({ id, error: { code: -32603, message: "Busy" } })],
    ["is cancelled", (requestId) => ({ method: "notifications/cancelled", params: { requestId } })],
  ])("is opened again after it %s, even if that takes two tries", async (_name, ending) => {
    const [listens, notify] = [[], vi.fn()];
    const transport = {
      async send({ id }) {
        const params = { _meta: { "io.modelcontextprotocol/subscriptionId": id } };
        if (listens.push(id) !== 2) transport.onmessage({ method: "notifications/subscriptions/acknowledged", params });
        if (listens.length < 3) transport.onmessage(ending(id));
      },
    };
    const server = new StatelessServer(new Peer(transport, {}), {}, { notify });
    await server.followChanges({ capabilities: { tools: { listChanged: true } } });
    await eventually(() => expect(notify).toHaveBeenCalledWith("notifications/tools/list_changed"));
    expect(listens).toHaveLength(3);
  });
});
