// Hosts of the stateless revision share one older server, which does not say whose call a message of its comes of.
import { once } from "node:events";
import { createServer } from "node:http";
import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, it, onTestFinished, vi } from "vitest";
import { StatelessHosts } from "../../src/mcp/hosts/stateless-hosts.js";
import { openSurface } from "../../src/sources/open.js";
import { fixture, NEW, pinnedHost, SERVERS, serving, stateless } from "../support/eras.js";
import { eventually } from "../support/http.js";

const ABLE = { elicitation: {}, sampling: {}, roots: {} };
const LOGS = { _meta: { "io.modelcontextprotocol/logLevel": "debug" } };
const REFUSED = { message: expect.stringContaining("--older-only") };

async function sharing(server = fixture("puppet-server.mjs"), options = {}) {
  const surface = await openSurface({ server, awaitsHost: true }, options);
  const hosts = new StatelessHosts(surface, "any", { transport: "http" });
  onTestFinished(() => hosts.close().then(surface.catalog.close));
  const send = (method, params, { signal = new AbortController().signal, notify = () => {} } = {}) =>
    hosts.answer({ ...stateless(1, method, params, ABLE), signal, notify });
  const outcomes = [];
  /** Returns once the server has read all that was sent so far, and we all that it wrote before. */
  const settle = async () => {
    await setImmediate();
    const listed = await send("tools/list");
    outcomes.push(...(listed.outcomes ?? []));
    return listed.held;
  };
  await settle();

  /** A host's call, which notes all that it is asked and told. */
  const call = (who, method = "tools/call") => {
    const leaving = new AbortController();
    const host = { who, asked: [], told: [], leave: () => leaving.abort(new Error("The host hung up.")) };
    const post = (more = {}) => {
      const notify = (_method, { data }) => host.told.push(data);
      host.waiting = undefined;
      host.latest = send(
        method,
        { name: "work", arguments: { who }, ...LOGS, ...more },
        { signal: leaving.signal, notify },
      )
        .then((result) => {
          if (result.inputRequests) host.waiting = result;
          host.asked.push(...Object.values(result.inputRequests ?? {}).map(({ params }) => params.message));
          return result;
        })
        .catch((error) => error);
    };
    host.reply = () => {
      const { requestState, inputRequests } = host.waiting;
      const answers = Object.keys(inputRequests).map((key) => [key, { action: "accept", content: { from: who } }]);
      post({ requestState, inputResponses: Object.fromEntries(answers) });
    };
    post();
    return host;
  };
  const tell = (who, acts, more = {}) => hosts.hear("puppet", { who, acts, ...more });
  const act = async (...order) => {
    await settle();
    tell(...order);
    await settle();
    return settle();
  };
  return { call, act, tell, settle, outcomes };
}

it("a question or log message reaches its own host or nobody, however calls, cancels and questions interleave", async () => {
  const { call, act, settle, outcomes } = await sharing();
  const step = fc.record({
    kind: fc.constantFrom("call", "call", "leave", "reply", "ask", "ask", "ask answer", "log", "answer", "answer"),
    pick: fc.nat(9),
  });
  const seen = { delivered: 0, refused: 0, afterLeaving: 0 };
  let calls = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 24, size: "max" }), async (steps) => {
      const hosts = [];
      /** The calls that the server has not answered. */
      const atWork = new Set();
      outcomes.length = 0;
      try {
        for (const { kind, pick } of steps) {
          const host = [...atWork][pick % atWork.size];
          if (kind === "call" || !host) {
            hosts.push(call(`host ${++calls}`));
            atWork.add(hosts.at(-1));
            // No call waits for another.
            expect(await settle()).toEqual([...atWork].map(({ who }) => who));
          } else if (kind === "reply") {
            if (host.waiting && !host.hasLeft) host.reply();
            await settle();
          } else if (kind === "leave") {
            host.hasLeft = true;
            host.leave();
            await settle();
          } else {
            const before = outcomes.length;
            await act(host.who, kind.split(" "));
            const refusals = outcomes.slice(before).filter(({ error }) => error?.message.includes("--older-only"));
            if (kind === "ask" && atWork.size > 1) {
              expect(refusals).toMatchObject([{ who: host.who }]);
              seen[[...atWork].some(({ hasLeft }) => hasLeft) ? "afterLeaving" : "refused"]++;
            } else if (kind === "ask" && !host.hasLeft) {
              expect(refusals).toEqual([]);
              await host.latest;
              expect(host.asked).not.toEqual([]);
              seen.delivered++;
            }
            if (kind.endsWith("answer")) atWork.delete(host);
          }
        }
      } finally {
        for (const { who } of atWork) await act(who, ["answer"]);
      }
      await Promise.all(hosts.map(({ latest }) => latest));
      for (const { who, asked, told } of hosts) expect([...asked, ...told].filter((each) => each !== who)).toEqual([]);
      for (const { who, result } of outcomes) if (result) expect(result.content.from).toBe(who);
    }),
    { numRuns: 150 },
  );
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(20);
});

it("a call that timed out may still ask, until the server answers it", async () => {
  const { call, act, outcomes } = await sharing(undefined, { callTimeoutMs: 1500 });
  expect(await call("Ada").latest).toMatchObject({ isError: true });
  const bo = call("Bo");
  await act("Ada", ["ask", "log", "answer"]);
  expect([outcomes, bo.told]).toMatchObject([[{ who: "Ada", error: REFUSED }], []]);
  await act("Bo", ["log", "ask"]);
  await bo.latest;
  expect([bo.asked, bo.told]).toEqual([["Bo"], ["Bo"]]);
});

it.each(["prompts/get", "completion/complete", "vendor/own"])("another host's %s may be what asks", async (method) => {
  const { call, act, outcomes } = await sharing();
  call("Ada", method);
  call("Bo");
  await act("Ada", ["ask"], { method: "sampling/createMessage" });
  expect(outcomes).toMatchObject([{ who: "Ada", error: REFUSED }]);
});

it("a server that asks and logs after it has answered gets neither through again", async () => {
  const { call, act, outcomes } = await sharing();
  call("Ada");
  await act("Ada", ["answer", "ask", "log"]);
  const bo = call("Bo");
  await act("Ada", ["ask", "log"]);
  expect([outcomes, bo.told]).toMatchObject([[{ error: REFUSED }, { error: REFUSED }], []]);
});

it("a question that its host never answers is refused in the end, and others' pass again", async () => {
  const { call, act, outcomes, settle } = await sharing();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const ada = call("Ada");
  await act("Ada", ["ask"]);
  await ada.latest;
  await vi.advanceTimersByTimeAsync(30 * 60_000);
  await settle();
  expect(outcomes).toMatchObject([{ who: "Ada", error: { message: expect.stringContaining("gave no answer") } }]);
  await act("Ada", ["answer"]);
  const bo = call("Bo");
  await act("Bo", ["ask"]);
  await bo.latest;
  expect(bo.asked).toEqual(["Bo"]);
});

it("what the server printed before it died is told to no host", async () => {
  const { call, settle, tell } = await sharing();
  const [, bo] = [call("Ada"), call("Bo")];
  await settle();
  tell("Ada", ["die"]);
  const [{ text }] = (await bo.latest).content;
  expect([text.includes("exited with code 3"), text.includes("Ada")]).toEqual([true, false]);
});

it("a call that has become a task may still ask", async () => {
  const { call, act, outcomes } = await sharing();
  call("Ada");
  await act("Ada", ["answer"], { task: { taskId: "1", status: "working" } });
  call("Bo");
  await act("Ada", ["ask"]);
  expect(outcomes).toMatchObject([{ who: "Ada", error: REFUSED }]);
});

it("no host's roots are given to the server, which would keep them for the others", async () => {
  const { call, act, outcomes } = await sharing();
  await act("nobody", ["ask"], { method: "roots/list" });
  call("Ada");
  await act("Ada", ["ask"], { method: "roots/list" });
  expect(outcomes).toMatchObject([{ result: { roots: [] } }, { error: REFUSED }]);
});

it("a call whose connection to a remote server broke may still ask", async () => {
  const event = (message) => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`;
  const answers = [];
  const site = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params, error } = JSON.parse(Buffer.concat(await request.toArray()));
    if (!method) answers.push(error);
    if (!method || id === undefined) return response.writeHead(202).end();
    response.writeHead(200, { "content-type": "text/event-stream", "mcp-session-id": "one" });
    const result = { protocolVersion: "2025-11-25", capabilities: { tools: {} }, tools: [{ name: "work" }] };
    if (method !== "tools/call") response.end(event({ id, result }));
    else if (params.arguments.who === "Ada") response.end();
    else response.write(event({ id: "q", method: "elicitation/create", params: { message: "Ada" } }));
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void site.close().closeAllConnections());
  const { call } = await sharing(`http://127.0.0.1:${site.address().port}/mcp`);
  expect((await call("Ada").latest).message).toContain("dropped the connection");
  call("Bo");
  await eventually(() => expect(answers).toMatchObject([REFUSED]));
});

it("over HTTP, a real server's refused question names the remedy, and the remedy works", async () => {
  const greetBesideAnother = async (revision, ...flags) => {
    const url = await serving([...flags, "--", ...SERVERS.old], "http");
    const [ada, bo] = [await pinnedHost(revision, url), await pinnedHost(revision, url)];
    await new Promise((onprogress) => bo.call("wait", {}, { onprogress }).catch(() => {}));
    return ada.text("greet", { who: "Ada" });
  };
  expect(await greetBesideAnother(NEW)).toContain("Serve with --older-only");
  expect(await greetBesideAnother("auto", "--older-only")).toBe("Hello, Ada");
});
