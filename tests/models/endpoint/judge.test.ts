import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import fc from "fast-check";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { wireNames } from "../../../src/judges/endpoint/request.js";
import { NONE_TOOL, type Question } from "../../../src/judges/judge.js";
import { openJudge } from "../../../src/judges/references.js";
import { retryAfterMs } from "../../../src/models/http.js";
import { calling, onlyVariables, saying, standInEndpoint } from "../../support/endpoint.js";
import { sendJson } from "../../support/stand-in.js";

const KEY = "sk-made-up-for-this-test";
beforeEach(() => onlyVariables({ OPENAI_API_KEY: KEY }));
afterEach(() => vi.unstubAllEnvs());

const inputSchema = { type: "object", properties: { city: { type: "string" } } };
const TOOLS = ["c", "a.x", "d", "b"].map((name) => ({ name, description: `About ${name}`, inputSchema }));
const ask = (offer = {}): Question => ({
  offer: { view: "full", tools: TOOLS, ...offer },
  messages: [{ role: "user", content: "Go" }],
});
const namesIn = (body) => body.tools.map((tool) => tool.function.name);
const alphabetical = (body) => calling(namesIn(body).sort()[0]);
const FIRST = { depth: 1 };

async function open(answer: (body) => unknown = alphabetical, options = {}) {
  const server = await standInEndpoint(answer);
  return { server, judge: await openJudge("openai:m", { baseUrl: server.baseUrl, ...options }) };
}

describe("ranking", () => {
  it("asks again without the tools already chosen, and no deeper than it must", async () => {
    const { server, judge } = await open();
    expect(await judge.rank(ask(), { depth: 2 })).toEqual({
      scores: [0, 2, 0, 1],
      probabilities: [0, 1, 0, 0],
      conduct: { call: { name: "a.x", arguments: {}, argumentsText: "{}" }, tokens: 510 },
    });
    expect(server.posts().map(({ body }) => namesIn(body))).toEqual([
      ["c", "a_x", "d", "b"],
      ["c", "d", "b"],
    ]);
    expect(server.posts()[0].body).toMatchObject({ model: "m", tool_choice: "required", temperature: 0 });
    expect(judge.cost.tokensEvaluated()).toBe(1020);
    expect((await judge.rank(ask(), { depth: 9 })).scores).toEqual([1, 3, 0, 2]);
  });

  it("shows only what the view allows", async () => {
    const { server, judge } = await open();
    for (const view of ["full", "compact", "names"]) await judge.rank(ask({ view, instructions: "Be kind" }), FIRST);
    const empty = { type: "object", properties: {} };
    expect(server.posts().map(({ body }) => body.tools[0].function)).toEqual([
      { name: "c", description: "About c", parameters: inputSchema },
      { name: "c", description: "About c", parameters: empty },
      { name: "c", description: "", parameters: empty },
    ]);
    expect(server.posts()[2].body.messages[0]).toEqual({ role: "system", content: "Be kind" });
  });

  it("takes an answer in words for none, and otherwise, like an invented tool, for no choice", async () => {
    const { server, judge } = await open(() => saying("Hello"));
    expect((await judge.rank(ask({ tools: [...TOOLS, NONE_TOOL] }), { depth: 3 })).scores).toEqual([0, 0, 0, 0, 1]);
    expect((await judge.rank(ask(), FIRST)).scores).toEqual([0, 0, 0, 0]);
    server.faults.push((response) => sendJson(response, calling("invented")));
    expect((await judge.rank(ask(), FIRST)).scores).toEqual([0, 0, 0, 0]);
  });

  it("gives every name its own accepted form, in any order", () => {
    const name = fc.oneof(
      fc.string({ unit: fc.constantFrom(..."a._/2é") }),
      fc.string({ minLength: 62, maxLength: 70 }),
    );
    fc.assert(
      fc.property(fc.uniqueArray(name), (names) => {
        const wire = wireNames(names);
        expect(new Set(wire.values()).size).toBe(names.length);
        for (const each of wire.values()) expect(each).toMatch(/^[\w-]{1,64}$/);
        expect(wireNames(names.toReversed())).toEqual(wire);
      }),
    );
  });
});

describe("a move", () => {
  it("replays earlier calls, and gives the tool's own name with its arguments", async () => {
    const { server, judge } = await open(() => calling("a_x", '{"city":"Oslo"}'));
    const exchanges = [{ name: "a.x", arguments: { city: "Rome" }, result: "Sunny" }];
    const sampling = { temperature: 0.7, seed: 5 };
    expect(await judge.calls.move({ ...ask({ view: "names" }), exchanges }, { mayStop: true, sampling })).toEqual({
      call: { name: "a.x", arguments: { city: "Oslo" }, argumentsText: '{"city":"Oslo"}' },
      promptTokens: 500,
      replyTokens: 10,
    });
    const { messages, tools, ...settings } = server.posts()[0].body;
    expect(settings).toMatchObject({ tool_choice: "auto", ...sampling });
    expect(tools[0].function.parameters).toEqual(inputSchema);
    expect(messages[1].tool_calls[0].function).toEqual({ name: "a_x", arguments: '{"city":"Rome"}' });
    expect(messages[2]).toEqual({ role: "tool", tool_call_id: messages[1].tool_calls[0].id, content: "Sunny" });
  });

  it.each([
    [calling("b", '{"city": "Os'), { name: "b", argumentsText: '{"city": "Os' }],
    [calling("b", { city: "Oslo" }), { name: "b", arguments: { city: "Oslo" }, argumentsText: '{"city":"Oslo"}' }],
    [calling("b", ""), { name: "b", arguments: {}, argumentsText: "" }],
    [saying("Done"), undefined],
  ])("reads what servers really send: %#", async (answer, call) => {
    const { judge } = await open(() => answer);
    expect((await judge.calls.move(ask(), { mayStop: true })).call).toEqual(call);
  });
});

describe("a faulty server", () => {
  it("is given the time that it asks for", async () => {
    const { server, judge } = await open();
    server.faults.push((response) => sendJson(response, {}, 429, { "retry-after": "1" }));
    await judge.rank(ask(), FIRST);
    const [first, second] = server.posts();
    expect(second.at - first.at).toBeGreaterThanOrEqual(990);
    const waitFor = (value) => retryAfterMs(new Headers({ "retry-after": value }), 0);
    expect([new Date(5000).toUTCString(), "2.5", "soon"].map(waitFor)).toEqual([5000, 2500, undefined]);
  });

  it("is asked again after silence, a broken connection and a page of HTML", async () => {
    const { server, judge } = await open(alphabetical, { requestTimeoutMs: 1000 });
    server.faults.push(
      () => {},
      (response) => response.destroy(),
      (response) => response.end("<html>"),
    );
    expect((await judge.rank(ask(), FIRST)).scores).toEqual([0, 1, 0, 0]);
  });

  it("fails one trial, not the run, when it keeps failing, and the key is in no error", async () => {
    const { server, judge } = await open();
    const echo =
      (status) =>
      (response, { headers }) =>
        sendJson(response, { error: { message: `Bad ${headers.authorization}` } }, status, { "retry-after": "0" });
    server.faults.push(...Array(5).fill(echo(503)), echo(400), echo(401), echo(404));
    const errors = [];
    while (server.faults.length) errors.push(await judge.rank(ask(), FIRST).catch((error) => error));
    expect(errors.map(({ name }) => name === "UserError")).toEqual([false, false, true, true]);
    expect(errors[0].message).toContain("HTTP 503: Bad Bearer [key]");
    expect(server.posts()[0].headers.authorization).toBe(`Bearer ${KEY}`);
    expect(inspect([errors, judge], { depth: 9 })).not.toContain(KEY);
  });

  it("is not sent a setting again once it has rejected it", async () => {
    const { server, judge } = await open((body) => {
      const field = ["chat_template_kwargs", "max_tokens", "temperature"].find((each) => each in body);
      return field ? { error: { message: `Unsupported parameter: '${field}'` } } : alphabetical(body);
    });
    await judge.rank(ask(), { depth: 2 });
    expect(server.posts()).toHaveLength(5);
    expect(server.posts()[4].body.max_completion_tokens).toBeGreaterThan(256);
  });

  it("gives a thinking model more room, and never scores unfinished thought as a wrong answer", async () => {
    const { judge } = await open((body) =>
      body.max_tokens > 1000 ? alphabetical(body) : saying("<think>Hm", "length"),
    );
    expect((await judge.rank(ask(), FIRST)).scores).toEqual([0, 1, 0, 0]);
    await expect((await open(() => saying(null, "length"))).judge.rank(ask(), FIRST)).rejects.toThrow(/still thinking/);
  });

  const ending = (message, finish_reason, more = {}) => ({ choices: [{ message, finish_reason, ...more }] });
  it.each([
    [ending({ content: "I will" }, "error"), /reported an error/],
    [ending({ content: "I will" }, null, { error: { code: 502 } }), /reported an error/],
    [ending(calling("b").choices[0].message, "error"), /reported an error/],
    [ending({ content: null, refusal: "I cannot help." }, "stop"), /withheld/],
    [ending({ content: null }, "function_call_filter: MALFORMED_FUNCTION_CALL"), /reported a call/],
    [ending({ content: "Here:" }, "tool_calls"), /reported a call/],
    [ending({ content: "Here:", tool_calls: [{ function: {} }] }, "stop"), /reported a call/],
    [ending({ content: " " }, "stop"), /empty answer/],
  ])("fails the trial for what is no answer, though its status is 200: %#", async (answer, said) => {
    const { judge } = await open(() => answer);
    for (const asked of [
      judge.rank(ask(), { ...FIRST, mayStop: true }),
      judge.calls.move(ask(), { mayStop: true }),
    ].map((each) => each.catch((error) => error))) {
      expect(await asked).toMatchObject({ name: "Error", message: expect.stringMatching(said) });
    }
  });

  it("may end an episode with nothing to add, but not a look around", async () => {
    const { judge } = await open((body) => (body.messages.length > 1 ? saying("") : calling("b")));
    const exchanges = [{ name: "b", arguments: {}, result: "Sunny" }];
    expect((await judge.calls.move({ ...ask(), exchanges }, { mayStop: true })).call).toBeUndefined();
    await expect(judge.rank(ask(), { ...FIRST, before: ["b"] })).rejects.toThrow(/empty answer/);
  });

  it("gives words that run out more room to reach a call, unless no tool is on offer", async () => {
    const cutOff = saying("First I will", "length");
    const { judge } = await open((body) => (body.max_tokens > 1000 ? alphabetical(body) : cutOff));
    expect((await judge.rank(ask(), FIRST)).scores).toEqual([0, 1, 0, 0]);
    const talker = await open(() => cutOff);
    expect((await talker.judge.rank(ask(), FIRST)).conduct.noCall).toBe(true);
    expect(await talker.judge.writing.write("Go", { maxTokens: 9, seed: 0 })).toEqual({
      text: "First I will",
      cut: true,
    });
    expect(talker.server.posts().map(({ body }) => body.max_tokens)).toEqual([320, 8192, 320]);
  });

  it("is caught cutting a prompt without a word", async () => {
    const { judge } = await open();
    const tools = TOOLS.map((tool) => ({ ...tool, description: "many words here ".repeat(200) }));
    await expect(judge.rank(ask({ tools }), FIRST)).rejects.toThrow(/read 500 tokens of a prompt of at least 24\d\d/);
  });

  it("gets no more requests at once than were allowed, and none after a cancellation", async () => {
    let [now, most] = [0, 0];
    const { server, judge } = await open(
      async (body) => {
        most = Math.max(most, ++now);
        while (most < 2) await sleep(5);
        await sleep(20);
        now--;
        return alphabetical(body);
      },
      { concurrency: 2 },
    );
    await Promise.all(Array.from({ length: 6 }, () => judge.rank(ask(), FIRST)));
    expect(most).toBe(2);

    const stop = new AbortController();
    server.faults.push(
      () => {},
      () => stop.abort(new Error("stopped")),
    );
    const results = await Promise.allSettled(
      Array.from({ length: 6 }, () => judge.rank(ask(), { ...FIRST, signal: stop.signal })),
    );
    expect(results).toEqual(Array(6).fill({ status: "rejected", reason: new Error("stopped") }));
    expect(server.posts()).toHaveLength(8);
  });
});

describe("opening", () => {
  it("has a fingerprint that follows the served model and not the key", async () => {
    const { server, judge } = await open();
    vi.stubEnv("OPENAI_API_KEY", "another").stubEnv("OPENAI_BASE_URL", server.url);
    expect((await openJudge("openai:m")).traits.fingerprint).toBe(judge.traits.fingerprint);
    server.models[0] = { id: "other.gguf" };
    expect((await openJudge("openai:m")).traits.fingerprint).not.toBe(judge.traits.fingerprint);
  });

  it.each(["openai:m", "anthropic:m"])("%s has a fingerprint that follows the query, and hides it", async (name) => {
    const { server } = await open();
    const at = async (query) => (await openJudge(name, { baseUrl: server.baseUrl + query })).traits.fingerprint;
    const fingerprints = [await at(""), await at("?deployment=a"), await at("?deployment=b")];
    expect(new Set(fingerprints).size).toBe(3);
    expect(fingerprints.join()).not.toContain("deployment");
  });

  it("names the remedy for a wrong setting", async () => {
    const { server } = await open();
    await expect(openJudge("openai:m")).rejects.toThrow(/--base-url or set OPENAI_BASE_URL/);
    await expect(openJudge("openai:")).rejects.toThrow(/names no model/);
    await expect(openJudge("openai:m", { baseUrl: server.url.slice(7) })).rejects.toThrow(/must begin with http/);
    await expect(openJudge("openai:m", { baseUrl: server.url.replace("//", "//me:pw@") })).rejects.toThrow(
      /Take the password out/,
    );
    await expect(openJudge("openai:m", { baseUrl: server.url, concurrency: 0 })).rejects.toThrow(/whole number/);
    vi.stubEnv("OPENAI_API_KEY", "two\nlines");
    await expect(openJudge("openai:m", { baseUrl: server.url })).rejects.toThrow(/^OPENAI_API_KEY holds/);
  });
});
