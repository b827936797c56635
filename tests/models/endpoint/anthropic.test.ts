import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { NONE_TOOL, type Question } from "../../../src/judges/judge.js";
import { openJudge } from "../../../src/judges/references.js";
import { message, onlyVariables, standInEndpoint, toolUse } from "../../support/endpoint.js";
import { folder } from "../../support/folder.js";
import { sendJson, standIn } from "../../support/stand-in.js";

const KEY = "sk-ant-made-up-for-this-test";
/** Requests to any host but 127.0.0.1, which are answered here and never sent. */
const kept: string[] = vi.hoisted(() => []);
vi.mock("../../../src/base/network.js", async (original) => {
  const network = await original();
  const fetchUrl = async (url, init) => {
    if (new URL(url).hostname === "127.0.0.1") return network.fetchUrl(url, init);
    kept.push(url);
    return Response.json({ data: [] });
  };
  return { ...network, fetchUrl };
});
beforeEach(() => {
  onlyVariables({ ANTHROPIC_API_KEY: KEY });
  kept.length = 0;
});
afterEach(() => void vi.unstubAllEnvs());

const inputSchema = { type: "object", properties: { city: { type: "string" } } };
const TOOLS = ["a.x", "b", "c", "d"].map((name) => ({ name, description: `About ${name}`, inputSchema }));
const ask = (offer = {}, messages: Question["messages"] = [{ role: "user", content: "Go" }]): Question => ({
  offer: { view: "full", tools: TOOLS, ...offer },
  messages,
});
const FIRST = { depth: 1 };
const firstTool = (body) => message([toolUse(body.tools[0].name)], "tool_use");
const failing =
  (status, type, text, { headers = {}, details = undefined } = {}) =>
  (response) =>
    sendJson(response, { type: "error", error: { type, message: text, details } }, status, headers);

async function open(answer: (body) => unknown = firstTool, options = {}) {
  const server = await standInEndpoint(answer);
  const judge = await openJudge("anthropic:m", { baseUrl: server.url, ...options });
  return { server, judge, bodies: () => server.posts().map(({ body }) => body) };
}

describe("a request", () => {
  it("is never forced, sampled or streamed, and has names of up to 128 characters", async () => {
    const { server, judge, bodies } = await open();
    const long = "n".repeat(128);
    const tools = [TOOLS[0], { name: long, inputSchema }, NONE_TOOL];
    await judge.calls.move(ask({ tools }), { mayStop: false, sampling: { temperature: 0.7, seed: 1 } });
    expect((await judge.rank(ask({ tools }), FIRST)).scores).toEqual([1, 0, 0]);
    const body = {
      model: "m",
      max_tokens: 8192,
      tool_choice: { type: "auto" },
      tools: [
        { name: "a_x", description: "About a.x", input_schema: inputSchema },
        { name: long, input_schema: inputSchema, cache_control: { type: "ephemeral" } },
      ],
      messages: [{ role: "user", content: "Go" }],
    };
    expect(bodies()).toEqual([body, body]);
    expect(server.posts()[0]).toMatchObject({
      url: "/v1/messages",
      headers: { "anthropic-version": "2026-10-21" },
    });
  });

  it("carries earlier thoughts back, but only beside the tools that they were signed with", async () => {
    const thoughts = [
      { type: "thinking", thinking: "Hm", signature: "c2ln" },
      { type: "redacted_thinking", data: "ZGF0YQ" },
      { type: "text", text: "Let me look." },
    ];
    const { judge, bodies } = await open((body) =>
      message([...thoughts, toolUse(body.tools[body.messages.length > 1 ? 1 : 0].name)], "tool_use"),
    );
    const { call } = await judge.calls.move(ask(), { mayStop: true });
    const exchanges = [{ name: call.name, arguments: { city: "Oslo" }, result: "Sunny", echo: call.echo }];
    await judge.calls.move({ ...ask(), exchanges }, { mayStop: true });
    expect(bodies()[1].messages.slice(1)).toEqual([
      { role: "assistant", content: [...thoughts, { ...toolUse("a_x", { city: "Oslo" }), id: "call00000" }] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: "call00000", content: "Sunny" }] },
    ]);
    await judge.rank(ask(), { depth: 2, before: ["a.x"] });
    expect(
      bodies()
        .slice(3)
        .map(({ tools, messages }) => [tools.length, messages[1].content.length]),
    ).toEqual([
      [4, 4],
      [2, 1],
    ]);
  });
});

describe("the cache of prompts", () => {
  /** Holds what comes before a breakpoint, once the request that wrote it has been answered. */
  function caching() {
    const held = new Set();
    return async (body) => {
      const parts = [...body.tools, ...(body.system ?? [])];
      const prefix = JSON.stringify(parts.slice(0, parts.findLastIndex((part) => part.cache_control) + 1));
      const field = held.has(prefix) ? "cache_read_input_tokens" : "cache_creation_input_tokens";
      await sleep(20);
      held.add(prefix);
      return { ...firstTool(body), usage: { input_tokens: 10, output_tokens: 1, [field]: prefix === "[]" ? 0 : 100 } };
    };
  }

  it("is written once for all cases of an offer, with its instructions, and not for lower ranks", async () => {
    const { judge, bodies } = await open(caching());
    const question = (at) =>
      ask({ instructions: "Be kind" }, [
        { role: "system", content: `Case ${at}` },
        { role: "user", content: "Go" },
      ]);
    await Promise.all([0, 1, 2, 3, 4].map((at) => judge.rank(question(at), { depth: 2 })));
    expect(judge.cost.usage()).toEqual({
      requests: 10,
      inputTokens: 600,
      cacheWriteTokens: 100,
      cacheReadTokens: 400,
      outputTokens: 10,
    });
    expect(bodies()[0].system).toEqual([
      { type: "text", text: "Be kind", cache_control: { type: "ephemeral" } },
      { type: "text", text: "Case 0" },
    ]);
  });

  it("is written by the next request when the first one fails", async () => {
    const { server, judge } = await open(caching());
    server.faults.push(failing(400, "invalid_request_error", "No"));
    await Promise.allSettled([0, 1, 2, 3].map(() => judge.rank(ask(), FIRST)));
    expect(judge.cost.usage()).toMatchObject({ cacheWriteTokens: 100, cacheReadTokens: 200 });
  });

  it("is no longer written once each case has shown a list of its own, until one comes again", async () => {
    const { judge } = await open(caching());
    const rank = (at) => judge.rank(ask({ tools: [{ ...TOOLS[0], name: `t${at}` }] }), FIRST);
    for (let at = 0; at < 12; at++) await rank(at);
    expect(judge.cost.usage().cacheWriteTokens).toBe(800);
    for (const at of [11, 11]) await rank(at);
    expect(judge.cost.usage()).toMatchObject({ cacheWriteTokens: 900, cacheReadTokens: 100 });
  });
});

describe("a failure", () => {
  it.each([
    ["max_tokens", /did not finish within 8192 tokens/],
    ["model_context_window_exceeded", /did not finish/],
    ["refusal", /withheld the answer/],
  ])("to finish with %s fails the trial, and is no choice of none", async (reason, said) => {
    const { judge } = await open(() => message([{ type: "text", text: "Well" }], reason));
    const error = await judge.rank(ask({ tools: [...TOOLS, NONE_TOOL] }), FIRST).catch((thrown) => thrown);
    expect([error.name, error.message]).toEqual(["Error", expect.stringMatching(said)]);
  });

  it("to keep to a schema fails the trial, and its call is not used", async () => {
    const { judge } = await open(() => message([toolUse("b")], "schema_enforcement_failed"));
    const failure = { name: "Error", message: expect.stringContaining("did not match the schema") };
    await expect(judge.rank(ask(), FIRST)).rejects.toMatchObject(failure);
    await expect(judge.calls.move(ask(), { mayStop: true })).rejects.toMatchObject(failure);
    await expect(judge.writing.write("Go", { maxTokens: 9, seed: 0 })).rejects.toMatchObject(failure);
  });

  it("to finish a call leaves its tool, but no arguments", async () => {
    const { judge } = await open(() => message([toolUse("b")], "max_tokens"));
    expect((await judge.calls.move(ask(), { mayStop: true })).call).toEqual({ name: "b", argumentsText: "{}" });
  });

  it("is tried again after a rate limit, an overload, silence and a broken connection", async () => {
    const { server, judge } = await open(firstTool, { requestTimeoutMs: 1500 });
    server.faults.push(
      failing(429, "rate_limit_error", "Slow down", { headers: { "retry-after": "1" } }),
      failing(529, "overloaded_error", "Overloaded"),
      () => {},
      (response) => response.destroy(),
    );
    expect((await judge.rank(ask(), FIRST)).scores).toEqual([1, 0, 0, 0]);
    expect(server.posts()).toHaveLength(5);
    expect(server.posts()[1].at - server.posts()[0].at).toBeGreaterThanOrEqual(990);
  });

  it("that lasts fails one trial if it is an overload, and the run if it is a limit with no wait", async () => {
    const { server, judge } = await open();
    server.faults.push(
      ...Array(5).fill(failing(529, "overloaded_error", "Overloaded", { headers: { "retry-after": "0" } })),
    );
    await expect(judge.rank(ask(), FIRST)).rejects.toMatchObject({
      name: "Error",
      message: expect.stringContaining("HTTP 529: Overloaded"),
    });
    server.faults.push(...Array(5).fill(failing(429, "rate_limit_error", "No")));
    await expect(judge.rank(ask(), FIRST)).rejects.toMatchObject({
      name: "UserError",
      message: expect.stringContaining("spend limit"),
    });
  });

  const union = "input_schema does not support oneOf, allOf, or anyOf at the top level";
  it.each([
    ...["enforced", "contract", "linked_organization"].map((whose) => [
      failing(429, "rate_limit_error", "Capped", { details: { error_code: `${whose}_spend_limit_reached` } }),
      /raise the account's spend limit/,
    ]),
    [
      failing(400, "invalid_request_error", "You have reached your specified workspace API usage limits."),
      /raise the account's spend limit/,
    ],
    [
      failing(400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
      /Add credit/,
    ],
    [failing(402, "billing_error", "Check your payment details"), /Add credit/],
    [failing(401, "authentication_error", `invalid key ${KEY}`), /wants another key.*Set ANTHROPIC_API_KEY/],
    [failing(403, "permission_error", `${KEY} may not`), /\[key\] may not.*your access/],
    [failing(404, "not_found_error", "model: m"), /Check the model's name/],
    [failing(400, "invalid_request_error", "prompt is too long: 300000 tokens > 200000 maximum"), /offer fewer tools/],
    [
      failing(400, "invalid_request_error", `tools.0.custom.input_schema: ${union}`),
      /anyOf.*Mend the schema of "a\.x"/,
    ],
    [failing(400, "invalid_request_error", union), /Mend the schema of "e"/],
  ])(
    "that every trial would meet stops the run at once, with the remedy and without the key: %#",
    async (fault, remedy) => {
      const { server, judge } = await open();
      server.faults.push(fault);
      const tools = [...TOOLS, { name: "e", inputSchema: { anyOf: [inputSchema] } }];
      const error = await judge.rank(ask({ tools }), FIRST).catch((thrown) => thrown);
      expect([error.name, error.message]).toEqual(["UserError", expect.stringMatching(remedy)]);
      expect(server.posts()).toHaveLength(1);
      expect(inspect([error, judge], { depth: 9 })).not.toContain(KEY);
    },
  );

  it("is not reported in place of a cancellation", async () => {
    const { server, judge } = await open();
    const stop = new AbortController();
    server.faults.push(() => stop.abort(new Error("stopped")));
    const results = await Promise.allSettled([1, 2].map(() => judge.rank(ask(), { ...FIRST, signal: stop.signal })));
    expect(results).toEqual(Array(2).fill({ status: "rejected", reason: new Error("stopped") }));
  });
});

describe("the address and the key", () => {
  it("takes the address with or without /v1, and from the environment", async () => {
    const { server, judge } = await open();
    for (const path of ["/", "/v1", "/v1/", "/v1/messages"]) {
      expect((await openJudge("anthropic:m", { baseUrl: server.url + path })).traits.fingerprint).toBe(
        judge.traits.fingerprint,
      );
    }
    vi.stubEnv("ANTHROPIC_BASE_URL", server.url);
    expect((await openJudge("anthropic:m")).traits.fingerprint).toBe(judge.traits.fingerprint);
  });

  it("opens Anthropic's own with no key and no request, and is refused only when it must ask", async () => {
    await (await openJudge("anthropic:m")).cost.prepare();
    vi.stubEnv("ANTHROPIC_API_KEY", undefined);
    const judge = await openJudge("anthropic:m");
    expect(judge.traits.fingerprint).toMatch(/^anthropic\//);
    expect((await judge.cost.forecast(ask(), FIRST)).requests).toBe(1);
    await expect(judge.cost.prepare()).rejects.toThrow(/Set ANTHROPIC_API_KEY/);
    await expect(judge.rank(ask(), FIRST)).rejects.toThrow(/Set ANTHROPIC_API_KEY/);
    expect(kept).toEqual([]);
  });

  it.each([KEY, ""])("sends no credential but ANTHROPIC_API_KEY, here %j, and logs nothing", async (key) => {
    const logged = [vi.spyOn(console, "debug"), vi.spyOn(console, "info"), vi.spyOn(console, "warn")];
    onlyVariables({
      ANTHROPIC_API_KEY: key,
      ANTHROPIC_AUTH_TOKEN: "other-token",
      ANTHROPIC_CUSTOM_HEADERS: "x-gateway: other-header\nauthorization: other-bearer",
      ANTHROPIC_LOG: "debug",
      ANTHROPIC_PROFILE: "work",
      ANTHROPIC_CONFIG_DIR: folder({
        "configs/work.json": JSON.stringify({ authentication: { type: "user_oauth" } }),
        "credentials/work.json": JSON.stringify({ type: "oauth_token", access_token: "other-profile" }),
      }),
    });
    const { server, judge } = await open();
    await judge.cost.prepare();
    await judge.rank(ask(), FIRST);
    for (const { headers } of server.requests) {
      expect(JSON.stringify(headers)).not.toContain("other-");
      expect((headers["x-api-key"] ?? headers.authorization ?? "").replace("Bearer ", "")).toBe(key);
    }
    expect(logged.flatMap((spy) => spy.mock.calls)).toEqual([]);
    expect(process.env.ANTHROPIC_CUSTOM_HEADERS).toContain("x-gateway");
  });

  it("names the workspace of ANTHROPIC_WORKSPACE_ID, and stops for want of the right one", async () => {
    const server = await standIn(({ headers, body }, response) => {
      const id = headers["anthropic-workspace-id"];
      if (!body) return sendJson(response, { data: [] });
      if (!id) return failing(400, "invalid_request_error", "anthropic-workspace-id is required")(response);
      if (id !== "wrkspc_1") return failing(404, "not_found_error", `Workspace \`${id}\` not found.`)(response);
      return sendJson(response, message([{ type: "text", text: "Hi" }]));
    });
    const write = async (id, key = KEY) => {
      onlyVariables({ ANTHROPIC_API_KEY: key, ANTHROPIC_WORKSPACE_ID: id });
      return (await openJudge("anthropic:m", { baseUrl: server.url })).writing.write("Go", { maxTokens: 9, seed: 0 });
    };
    expect((await write(" wrkspc_1\n")).text).toBe("Hi");
    const stop = { name: "UserError", message: expect.stringContaining("Set ANTHROPIC_WORKSPACE_ID") };
    for (const id of ["", "wrkspc_2"]) await expect(write(id)).rejects.toMatchObject(stop);
    await expect(write("two\nlines")).rejects.toThrow(/^ANTHROPIC_WORKSPACE_ID holds/);
    await expect(write("wrkspc_1", "")).rejects.toThrow(/is required/);
  });

  it("follows no redirect", async () => {
    const elsewhere = await standIn((_request, response) => response.end("{}"));
    const { server, judge } = await open();
    server.faults.push((response) => response.writeHead(307, { location: elsewhere.url }).end());
    await expect(judge.rank(ask(), FIRST)).rejects.toThrow(/has moved/);
    expect(elsewhere.requests).toEqual([]);
  });

  it.each([
    ["https://models.test", [], "models.test"],
    ["http://localhost.models.test", [], "localhost.models.test"],
    ["http://127.0.0.1.models.test", [], "127.0.0.1.models.test"],
    ["https://api.anthropic.com.models.test", [], "api.anthropic.com.models.test"],
    ["http://api.anthropic.com", [], "api.anthropic.com"],
    ["https://a.models.test", ["models.test"], "a.models.test"],
    ["https://models.test:8443", ["models.test:443"], "models.test:8443"],
    ["https://models.test:8443", ["models.test"], "models.test:8443"],
    ["http://models.test:443", ["models.test"], "models.test:443"],
  ])("does not send the key to a stranger's %s", async (baseUrl, keyHosts, host) => {
    await expect(openJudge("anthropic:m", { baseUrl, keyHosts })).rejects.toThrow(`--send-key-to ${host};`);
    expect(kept).toEqual([]);
  });

  it.each([
    ["http://localhost:8080", []],
    ["http://127.8.9.1:8080", []],
    ["http://[::1]:8080", []],
    ["https://api.anthropic.com/v1", []],
    ["https://models.test:8443", ["Models.test:8443"]],
    ["https://models.test:443", ["Models.test"]],
    ["http://models.test", ["models.test"]],
    ["https://models.test", ["models.test:443"]],
    ["https://models.test", undefined],
  ])("lets the key go to %s with %j", async (baseUrl, keyHosts) => {
    expect((await openJudge("anthropic:m", { baseUrl, keyHosts })).traits.fingerprint).toBeDefined();
  });

  it("holds OpenAI's key to the same rule", async () => {
    vi.stubEnv("OPENAI_API_KEY", "made-up");
    const open = (reference, baseUrl, keyHosts = []) => openJudge(reference, { baseUrl, keyHosts }).catch(String);
    for (const reference of ["openai:m", "search:openai:m"])
      expect(await open(reference, "https://models.test")).toContain(
        "OPENAI_API_KEY would be sent to https://models.test",
      );
    expect(kept).toEqual([]);
    await open("openai:m", "https://api.openai.com/v1");
    await open("openai:m", "https://models.test", ["models.test"]);
    expect([...new Set(kept.map((url) => new URL(url).host))]).toEqual(["api.openai.com", "models.test"]);
  });

  it("needs no leave for the user's own variable, or when there is no key", async () => {
    vi.stubEnv("ANTHROPIC_BASE_URL", "https://models.test");
    await openJudge("anthropic:m", { keyHosts: [] });
    vi.stubEnv("ANTHROPIC_API_KEY", undefined);
    await openJudge("anthropic:m", { baseUrl: "https://other.test", keyHosts: [] });
    expect(kept).toEqual(["https://models.test/v1/models", "https://other.test/v1/models"]);
  });
});

it.each([
  ["anthropic:", /names no model/],
  ["blend:anthropic:m", /needs the probabilities of a local model/],
  ["search:anthropic:m", /gives no embeddings/],
])("refuses %s", async (reference, said) => {
  await expect(openJudge(reference)).rejects.toThrow(said);
});
