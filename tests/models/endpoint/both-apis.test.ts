import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { MOST_LOOKS, NONE_TOOL, PLACEHOLDER, type Question } from "../../../src/judges/judge.js";
import { openJudge } from "../../../src/judges/references.js";
import { openEmbedder } from "../../../src/models/embeddings/open.js";
import { BudgetSpent, RequestBudget } from "../../../src/models/spending.js";
import { calling, message, onlyVariables, saying, standInEndpoint, toolUse } from "../../support/endpoint.js";
import { sendJson } from "../../support/stand-in.js";

beforeEach(() => onlyVariables());
afterEach(() => vi.unstubAllEnvs());

const inputSchema = { type: "object", properties: { city: { type: "string" } } };
const TOOLS = ["ls.dir", "a", "b", "c"].map((name) => ({ name, description: `About ${name}`, inputSchema }));
const ask = (tools = TOOLS as Question["offer"]["tools"]): Question => ({
  offer: { view: "full", tools },
  messages: [{ role: "user", content: "Go" }],
});
const namesIn = (body) => body.tools.map((tool) => (tool.function ?? tool).name);
const FIRST = { depth: 1, mayStop: true };

/** A reply that calls these tools, or else answers in words. */
const REPLIES = {
  openai(names) {
    if (names.length === 0) return saying("Hello");
    const answer = calling(names[0]);
    answer.choices[0].message.tool_calls = names.map((name) => ({ function: { name, arguments: '{"city":"Oslo"}' } }));
    return answer;
  },
  anthropic: (names) =>
    message(names.length ? names.map((name) => toolUse(name, { city: "Oslo" })) : [{ type: "text", text: "Hello" }]),
};
const callTo = (name) => ({ name, arguments: { city: "Oslo" }, argumentsText: '{"city":"Oslo"}' });

describe.each(["openai", "anthropic"])("%s:", (api) => {
  /** The model makes the calls in `script`, a list for each reply, and then always calls the first tool. */
  async function open(script = [], options = {}) {
    const server = await standInEndpoint((body) => REPLIES[api](script.shift() ?? namesIn(body).slice(0, 1)));
    const reopen = (more) => openJudge(`${api}:m`, { baseUrl: server.baseUrl, ...more });
    return {
      server,
      reopen,
      judge: await reopen(options),
      offered: () => server.posts().map(({ body }) => namesIn(body)),
    };
  }

  it("answers a look with the placeholder, and ranks the rest without the tools for looking", async () => {
    const { server, judge, offered } = await open([["ls_dir"], ["b", "c", "a"], ["a", "c"]]);
    expect(await judge.rank(ask(), { depth: 2, before: ["ls.dir"] })).toEqual({
      scores: [0, 1, 2, 0],
      probabilities: [0, 0, 1, 0],
      conduct: { looks: ["ls.dir"], call: callTo("b"), alongside: ["c", "a"], tokens: 520 },
    });
    expect(offered()).toEqual([
      ["ls_dir", "a", "b", "c"],
      ["ls_dir", "a", "b", "c"],
      ["a", "c"],
    ]);
    expect(server.posts().map(({ body }) => JSON.stringify(body).includes(PLACEHOLDER))).toEqual([false, true, true]);
    expect(judge.kind).toBe("agent");
  });

  it("takes the first call that is no look for the choice, at every rank", async () => {
    const { judge, offered } = await open([
      ["ls_dir", "ls_dir", "ls_dir"],
      ["ls_dir", "c", "a"],
      ["ls_dir", "b"],
    ]);
    expect(await judge.rank(ask(), { depth: 2, before: ["ls.dir"] })).toMatchObject({
      scores: [0, 0, 1, 2],
      conduct: { looks: Array(4).fill("ls.dir"), call: callTo("c"), alongside: ["a"] },
    });
    expect(offered().map(({ length }) => length)).toEqual([4, 4, 2]);
  });

  it("withholds those tools from a model that only looks, within its forecast", async () => {
    const { judge, offered } = await open();
    const options = { depth: 9, before: ["ls.dir"] };
    const { scores, conduct } = await judge.rank(ask(), options);
    expect(scores).toEqual([0, 2, 1, 0]);
    expect(conduct.looks).toEqual(Array(MOST_LOOKS).fill("ls.dir"));
    expect(offered().slice(MOST_LOOKS)).toEqual([
      ["a", "b", "c"],
      ["b", "c"],
    ]);
    expect(await judge.cost.forecast(ask(), options)).toMatchObject({ requests: 2, mostRequests: offered().length });
  });

  it("takes words for the choice of none, which is not sent and ends the ranking", async () => {
    const { server, judge, offered } = await open([[], ["b"], [], []]);
    const [question, options] = [ask([...TOOLS, NONE_TOOL]), { depth: 4, mayStop: true }];
    expect(await judge.rank(question, options)).toEqual({
      scores: [0, 0, 0, 0, 1],
      probabilities: [0, 0, 0, 0, 1],
      conduct: { noCall: true, tokens: 510 },
    });
    expect((await judge.rank(question, options)).scores).toEqual([0, 0, 2, 0, 1]);
    expect((await judge.rank(ask(), options)).scores).toEqual([0, 0, 0, 0]);
    expect(offered().map((names) => names.length)).toEqual([4, 4, 3, 4]);
    expect(server.posts()[0].body.tool_choice).toEqual(api === "openai" ? "auto" : { type: "auto" });
  });

  it("still sends a server's own tool that is named none", async () => {
    const { judge } = await open();
    const { conduct } = await judge.rank(ask([{ ...TOOLS[1], name: "none" }, TOOLS[2]]), FIRST);
    expect(conduct.call.name).toBe("none");
  });

  it("asks even about one tool, and tells of an invented one", async () => {
    const { judge } = await open([[], ["made_up"]]);
    expect((await judge.rank(ask([TOOLS[1]]), FIRST)).conduct.noCall).toBe(true);
    expect(await judge.rank(ask(), FIRST)).toMatchObject({
      scores: [0, 0, 0, 0],
      conduct: { call: callTo("made_up") },
    });
  });

  it.each([
    [1, TOOLS, 1],
    [3, TOOLS, 3],
    [9, TOOLS, 3],
    [9, [...TOOLS, NONE_TOOL], 4],
    [9, [TOOLS[0]], 1],
    [9, [NONE_TOOL], 0],
  ])("forecasts the requests that it then makes: %#", async (depth, tools, requests) => {
    const { judge } = await open();
    const forecast = await judge.cost.forecast(ask(tools), { depth, mayStop: true });
    expect([forecast.requests, forecast.mostRequests, judge.cost.usage().requests]).toEqual([requests, requests, 0]);
    await judge.rank(ask(tools), { depth, mayStop: true });
    expect(judge.cost.usage()).toMatchObject({ requests, inputTokens: 500 * requests, outputTokens: 10 * requests });
  });

  it("forecasts the tokens of each shorter list, and of a move with the schemas in view", async () => {
    const { judge } = await open();
    const tools = TOOLS.slice(1);
    const [three, two] = [
      await judge.cost.promptTokens(ask(tools)),
      await judge.cost.promptTokens(ask(tools.slice(1))),
    ];
    expect((await judge.cost.forecast(ask(tools), { depth: 2 })).tokens).toBe(three + two);
    const named: Question = { ...ask(), offer: { view: "names", tools } };
    expect(await judge.cost.forecast(named, { mayStop: false })).toEqual({
      requests: 1,
      mostRequests: 1,
      tokens: three,
    });
  });

  it("takes each try from the budget, and stops when it is spent", async () => {
    const { server, judge } = await open([], { budget: new RequestBudget(3) });
    const busy = (response) => sendJson(response, {}, 503, { "retry-after": "0" });
    server.faults.push(busy);
    await judge.rank(ask(), FIRST);
    server.faults.push(busy);
    await expect(judge.rank(ask(), FIRST)).rejects.toBeInstanceOf(BudgetSpent);
    expect([server.posts().length, judge.cost.usage().requests]).toEqual([3, 3]);
  });

  it("merges a user's fields last and as they are, and tells them apart in the fingerprint", async () => {
    const requestFields = { max_tokens: 99, tool_choice: null, temperature: 1, metadata: { user_id: "$" + "{HOME}" } };
    const { server, judge, reopen } = await open([], { requestFields });
    await judge.rank(ask(), FIRST);
    const { tool_choice, ...sent } = requestFields;
    expect(server.posts()[0].body).toMatchObject(sent);
    expect(server.posts()[0].body).not.toHaveProperty("tool_choice");
    expect(judge.traits.method).not.toMatch(/temperature 0|own temperature/);
    expect((await reopen({ requestFields: { tool_choice, ...sent } })).traits.fingerprint).toBe(
      judge.traits.fingerprint,
    );
    expect((await reopen({ requestFields: sent })).traits.fingerprint).not.toBe(judge.traits.fingerprint);
  });

  it("stops for a user's field that the server rejects, and does not drop it", async () => {
    const { server, judge } = await open([], { requestFields: { temperature: 1 } });
    server.faults.push((response) => sendJson(response, { error: { message: "`temperature` is deprecated" } }, 400));
    await expect(judge.rank(ask(), FIRST)).rejects.toMatchObject({
      name: "UserError",
      message: expect.stringContaining('Change or remove the request field "temperature"'),
    });
    expect(server.posts()).toHaveLength(1);
  });

  it("refuses a field that would change the trial", async () => {
    const { reopen } = await open();
    for (const field of ["model", "messages", "system", "tools", "mcp_servers", "stream", "tool_choice"]) {
      await expect(reopen({ requestFields: { [field]: "x" } })).rejects.toThrow(`request field "${field}"`);
    }
    await expect(reopen({ requestFields: { tools: null } })).rejects.toThrow('request field "tools"');
  });

  it("is known by its model list, and opens for a dry run when it is down", async () => {
    const { server, judge, reopen } = await open();
    expect((await reopen({ dryRun: true })).traits.fingerprint).toBe(judge.traits.fingerprint);
    server.models[0] = { id: "other.gguf" };
    expect((await reopen({})).traits.fingerprint).not.toBe(judge.traits.fingerprint);
    server.stop();
    const dry = await reopen({ dryRun: true });
    expect([dry.traits.fingerprint, (await dry.cost.forecast(ask(), FIRST)).requests]).toEqual([undefined, 1]);
    await expect(reopen({})).rejects.toThrow(/ECONNREFUSED.*Check that the server is running/);
  });
});

it("takes requests for embeddings from the budget too", async () => {
  const server = await standInEndpoint(() => ({ data: [{ embedding: [1, 0] }] }));
  const embedder = await openEmbedder("openai:m", {
    baseUrl: server.baseUrl,
    budget: new RequestBudget(1),
    cache: false,
  });
  await embedder.embed(["one"]);
  await expect(embedder.embed(["two"])).rejects.toBeInstanceOf(BudgetSpent);
  expect(server.posts()).toHaveLength(1);
});
