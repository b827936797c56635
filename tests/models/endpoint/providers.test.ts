// Each stand-in answers as a provider of chat completions is documented, or reported, to answer.

import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import type { Question } from "../../../src/judges/judge.js";
import { openJudge } from "../../../src/judges/references.js";
import { countTokens } from "../../../src/models/tokens.js";
import { calling, onlyVariables, saying, standInEndpoint } from "../../support/endpoint.js";
import { sendJson } from "../../support/stand-in.js";

beforeEach(() => onlyVariables());
afterEach(() => vi.unstubAllEnvs());

const TOOLS = ["a", "b", "c"].map((name) => ({ name, description: `About ${name}`, inputSchema: { type: "object" } }));
const ask = (tools = TOOLS): Question => ({
  offer: { view: "full", tools },
  messages: [{ role: "user", content: "Go" }],
});
const FIRST = { depth: 1 };
const refusal = (message, param = null) => ({ error: { message, type: "invalid_request_error", param } });

async function open(answer: (body) => unknown, options = {}) {
  const server = await standInEndpoint(answer);
  const judge = await openJudge("openai:m", { baseUrl: server.baseUrl, ...options });
  return { server, judge, bodies: () => server.posts().map(({ body }) => body) };
}

describe("OpenAI", () => {
  function reasoner(body) {
    if (body.chat_template_kwargs) return refusal("Unknown parameter: 'chat_template_kwargs'.", "chat_template_kwargs");
    if (body.max_tokens) {
      return refusal(
        "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        "max_tokens",
      );
    }
    if (body.reasoning_effort === "none") return calling("b");
    return refusal(
      "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
      "reasoning_effort",
    );
  }

  it("gets the reasoning_effort that tools need, in all requests that were under way and at once from then on", async () => {
    const { judge, bodies } = await open(reasoner);
    const rankings = await Promise.all(Array.from({ length: 6 }, () => judge.rank(ask(), FIRST)));
    expect(rankings.map(({ scores }) => scores)).toEqual(Array(6).fill([0, 1, 0]));
    const before = bodies().length;
    await judge.rank(ask(), FIRST);
    expect(bodies().slice(before)).toMatchObject([
      { reasoning_effort: "none", temperature: 0, tool_choice: "required" },
    ]);
  });

  it.each(["low", null])("does not get it in place of a user's %s", async (reasoning_effort) => {
    const { server, judge, bodies } = await open(reasoner, { requestFields: { reasoning_effort } });
    await expect(judge.rank(ask(), FIRST)).rejects.toThrow(/HTTP 404.*remove your reasoning effort/);
    expect(server.posts().at(-1).url).toBe("/v1/responses");
    expect(JSON.stringify(bodies())).not.toContain('"none"');
  });

  it("gets a temperature again once it no longer reasons", async () => {
    const cold = refusal("Unsupported value: 'temperature' does not support 0 with this model.", "temperature");
    const { judge, bodies } = await open((body) =>
      "temperature" in body && !body.reasoning_effort ? cold : reasoner(body),
    );
    await judge.rank(ask(), FIRST);
    expect(bodies().at(-1)).toMatchObject({ reasoning_effort: "none", temperature: 0 });
  });

  const outOfRoom = refusal(
    "Could not finish the message because max_tokens or model output limit was reached. Please try again with higher max_tokens.",
  );

  it("gets more room when it reports the limit as a bad request", async () => {
    const { judge, bodies } = await open((body) => (body.max_tokens > 1000 ? calling("b") : outOfRoom));
    expect((await judge.rank(ask(), FIRST)).scores).toEqual([0, 1, 0]);
    expect(bodies().map((body) => body.max_tokens)).toEqual([320, 8192]);
  });

  it("gets no more room while its thoughts fit, which a short context would refuse", async () => {
    const usage = { prompt_tokens: 500, completion_tokens: 90, completion_tokens_details: { reasoning_tokens: 80 } };
    const { judge, bodies } = await open(() => ({ ...calling("b"), usage }));
    await judge.rank(ask(), { depth: 2 });
    expect(bodies().map((body) => body.max_tokens)).toEqual([320, 320]);
  });

  it("gets no more room than a user gave, and no second limit beside it", async () => {
    const { judge, bodies } = await open(() => outOfRoom, { requestFields: { max_completion_tokens: 50 } });
    await expect(judge.rank(ask(), FIRST)).rejects.toThrow('the 50 tokens of "max_completion_tokens"');
    expect(bodies().map((body) => [body.max_tokens, body.max_completion_tokens])).toEqual([[undefined, 50]]);
  });

  it("stops the run when the quota is spent", async () => {
    const { server, judge } = await open(() => calling("b"));
    const error = { message: "You exceeded your current quota", code: "insufficient_quota" };
    server.faults.push((response) => sendJson(response, { error }, 429));
    await expect(judge.rank(ask(), FIRST)).rejects.toThrow(/Add credit/);
  });

  it("stops the run for a schema that it refuses, and names the tool", async () => {
    const { judge, bodies } = await open(() =>
      refusal("Invalid schema for function 'b': 'seed' is not valid", "tools[1].function.parameters"),
    );
    await expect(judge.rank(ask(), FIRST)).rejects.toThrow('Mend the schema of "b"');
    expect(bodies()).toHaveLength(1);
  });
});

describe("a field that an error names", () => {
  it.each([
    refusal("The request (seed 0, temperature 0) was flagged"),
    refusal("tool call validation failed: missing properties: 'temperature' must be given"),
    refusal("Invalid value for 'user', which is sent beside seed", "user"),
    refusal("max_tokens is too large: 320. This model supports at most 100 completion tokens", "max_tokens"),
  ])("is kept when the error is about something else: %#", async (answer) => {
    const { judge, bodies } = await open(() => answer);
    await expect(judge.rank(ask(), FIRST)).rejects.toThrow(/HTTP 400/);
    expect(bodies()).toHaveLength(1);
  });

  it("is sent again when leaving it out did not help", async () => {
    const answers = [refusal("Invalid request with seed 0"), refusal("Invalid request"), calling("b")];
    const { judge, bodies } = await open(() => answers.shift());
    await expect(judge.rank(ask(), FIRST)).rejects.toThrow(/HTTP 400/);
    await judge.rank(ask(), FIRST);
    expect(bodies().map(({ seed }) => seed)).toEqual([0, undefined, 0]);
  });
});

describe("a rejection with no known remedy", () => {
  const about = (content): Question => ({ ...ask(), messages: [{ role: "user", content }] });
  async function outcomes(judge, prompts) {
    const seen = [];
    for (const prompt of prompts) seen.push(await judge.rank(about(prompt), FIRST).catch((error) => error));
    return seen;
  }

  it("stops the run at the third, when a greeting gets it too", async () => {
    const { judge, bodies } = await open(() => refusal("registry.ollama.ai/library/m:latest does not support tools"));
    const errors = await outcomes(judge, ["One", "Two", "Three"]);
    expect(errors.map(({ name }) => name)).toEqual(["RejectedRequest", "RejectedRequest", "UserError"]);
    expect(errors[2].message).toMatch(/does not support tools.*no case is at fault.*that it takes these tools/);
    expect(bodies()).toHaveLength(4);
  });

  it("fails only its trials when their words are to blame, at the cost of one request", async () => {
    const { judge, bodies } = await open((body) =>
      body.messages[0].content === "Bad" ? refusal("Flagged") : calling("b"),
    );
    const errors = await outcomes(judge, Array(5).fill("Bad"));
    expect(errors.map(({ name }) => name)).toEqual(Array(5).fill("RejectedRequest"));
    expect(bodies()).toHaveLength(6);
  });
});

describe("thoughts beside a message", () => {
  /** Calls the first tool, then the second, and refuses a history that `isWhole` does not accept. */
  const thinker = (thoughts, isWhole) => (body) => {
    const earlier = body.messages.filter((each) => each.tool_calls);
    const results = body.messages.filter((each) => each.role === "tool");
    if (!earlier.every((each, at) => isWhole(each, body) && each.tool_calls[0].id === results[at].tool_call_id)) {
      return { error: { message: "Provider returned error", code: 400, metadata: { raw: "Thoughts must be kept." } } };
    }
    const answer = calling(body.tools[earlier.length ? 1 : 0].function.name);
    Object.assign(answer.choices[0].message, thoughts);
    Object.assign(answer.choices[0].message.tool_calls[0], { id: "tool_a_x7" });
    return answer;
  };
  const detail = (format) => ({ type: "reasoning.encrypted", data: "c2ln", id: "tool_a_x7", format, index: 0 });
  const FOUR = [...TOOLS, { ...TOOLS[0], name: "d" }];

  it.each([
    [
      "Gemini's through OpenRouter, with the id of their call",
      { reasoning_details: [detail("google-gemini-v1")] },
      (each) => each.reasoning_details?.[0].data === "c2ln" && each.reasoning_details[0].id === each.tool_calls[0].id,
    ],
    [
      "Claude's through OpenRouter, only beside the same tools",
      { reasoning_details: [detail("anthropic-claude-v1")] },
      (each, { tools }) => Boolean(each.reasoning_details) === (tools.length === 4),
    ],
    ["DeepSeek's", { reasoning_content: "Hm" }, (each) => each.reasoning_content === "Hm"],
  ])("go back in an episode and after a look: %s", async (_whose, thoughts, isWhole) => {
    const { judge } = await open(thinker(thoughts, isWhole));
    const { call } = await judge.calls.move(ask(FOUR), { mayStop: false });
    const exchange = { name: call.name, arguments: {}, result: "Done" };
    const next = (each) => judge.calls.move({ ...ask(FOUR), exchanges: [each] }, { mayStop: true });
    expect((await next({ ...exchange, echo: call.echo })).call.name).toBe("b");
    await expect(next(exchange)).rejects.toThrow("Provider returned error: Thoughts must be kept.");
    expect((await judge.rank(ask(FOUR), { depth: 2, before: ["a"] })).scores).toEqual([0, 2, 0, 1]);
  });
});

describe("Gemini", () => {
  const extra_content = { google: { thought_signature: "c2lnbmVk" } };
  function gemini(body) {
    const earlier = body.messages.flatMap((each) => each.tool_calls ?? []);
    if (earlier.some((call) => call.extra_content?.google.thought_signature !== "c2lnbmVk")) {
      return refusal("Function call is missing a thought_signature in functionCall parts.");
    }
    const answer = calling(body.tools[earlier.length ? 1 : 0].function.name);
    Object.assign(answer.choices[0].message.tool_calls[0], { extra_content });
    return answer;
  }

  it("gets its thought signature back, in an episode and after a look", async () => {
    const { judge } = await open(gemini);
    const { call } = await judge.calls.move(ask(), { mayStop: false });
    const exchanges = [{ name: call.name, arguments: {}, result: "Done", echo: call.echo }];
    expect((await judge.calls.move({ ...ask(), exchanges }, { mayStop: true })).call.name).toBe("b");
    const tools = [...TOOLS, { ...TOOLS[0], name: "d" }];
    expect((await judge.rank(ask(tools), { depth: 2, before: ["a"] })).scores).toEqual([0, 2, 0, 1]);
  });

  it("gets more room for a text that its thoughts, which show only in the total, cut short", async () => {
    const thinking = (answer) => ({ ...answer, usage: { ...answer.usage, total_tokens: 1400 } });
    const { judge } = await open((body) => thinking(body.max_tokens > 1000 ? saying("Whole") : saying("Wh", "length")));
    expect(await judge.writing.write("Go", { maxTokens: 900, seed: 0 })).toEqual({ text: "Whole", cut: false });
  });

  it("is understood when it lists the fields that it does not know", async () => {
    const { server, judge, bodies } = await open(gemini);
    const message = ["seed", "chat_template_kwargs"]
      .map((name) => `Invalid JSON payload received. Unknown name "${name}": Cannot find field.`)
      .join("\n");
    server.faults.push((response) => sendJson(response, [{ error: { code: 400, message } }], 400));
    await judge.rank(ask(), FIRST);
    expect(Object.keys(bodies()[0]).filter((field) => !(field in bodies()[1]))).toEqual([
      "seed",
      "chat_template_kwargs",
    ]);
  });
});

describe("Ollama", () => {
  const signed = (answer) => ({ ...answer, system_fingerprint: "fp_ollama" });
  const thinker = (body) => signed(body.reasoning_effort === "none" ? calling("b") : calling("c"));

  it("is told not to think, and its answer with thought is not used", async () => {
    const { judge, bodies } = await open(thinker);
    for (const _ of [1, 2]) expect((await judge.rank(ask(), FIRST)).scores).toEqual([0, 1, 0]);
    expect(bodies().map((body) => body.reasoning_effort)).toEqual([undefined, "none", "none"]);
    expect(judge.cost.usage()).toMatchObject({ requests: 3, inputTokens: 1500 });
  });

  it("thinks when a user says so, or when it knows no way not to", async () => {
    const asked = await open(thinker, { requestFields: { reasoning_effort: "high" } });
    expect((await asked.judge.rank(ask(), FIRST)).scores).toEqual([0, 0, 1]);
    const old = await open((body) => (body.reasoning_effort ? refusal('invalid think value: "none"') : thinker(body)));
    for (const _ of [1, 2]) expect((await old.judge.rank(ask(), FIRST)).scores).toEqual([0, 0, 1]);
    expect(old.bodies()).toHaveLength(4);
  });

  /** What is left of a parameter once Ollama has read it. */
  const read = ({ anyOf, type, items, description, enum: allowed, properties, required }) => ({
    anyOf: anyOf?.map(read),
    type,
    items,
    description,
    enum: allowed,
    properties:
      properties && Object.fromEntries(Object.entries(properties).map(([name, each]) => [name, read(each as never)])),
    required,
  });
  async function sentFor(inputSchema, answer = thinker, options = {}) {
    const { judge, bodies } = await open(answer, options);
    await judge.calls.move(ask([{ name: "b", description: "Book.", inputSchema }]), { mayStop: false });
    return bodies().at(-1).tools[0].function;
  }
  const BOOKING = {
    type: "object",
    additionalProperties: false,
    $defs: { Guest: { type: "object", description: "A guest", properties: { age: { type: "integer", minimum: 0 } } } },
    properties: {
      host: { $ref: "#/$defs/Guest", description: "Who pays" },
      others: { type: "array", items: { allOf: [{ $ref: "#/$defs/Guest" }] }, maxItems: 3 },
      oneOf: { oneOf: [{ const: "any" }, { type: "integer" }], description: "Floor.", default: "any" },
      note: true,
    },
    anyOf: [{ required: ["host"] }, { required: ["others"] }],
  };

  it.each([{}, { reasoning_effort: "high" }])(
    "loses nothing of a schema, with the fields %j",
    async (requestFields) => {
      const { description, parameters } = await sentFor(BOOKING, thinker, { requestFields });
      const guest = { type: "object", properties: { age: { type: "integer", description: '{"minimum":0}' } } };
      expect(read(parameters)).toEqual(parameters);
      expect(parameters.properties).toEqual({
        host: { ...guest, description: "Who pays" },
        others: { type: "array", items: { ...guest, description: "A guest" }, description: '{"maxItems":3}' },
        oneOf: {
          anyOf: [{ description: '{"const":"any"}' }, { type: "integer" }],
          description: 'Floor. {"default":"any"}',
        },
        note: {},
      });
      expect(description).toBe('Book. {"anyOf":[{"required":["host"]},{"required":["others"]}]}');
    },
  );

  it("is the only server whose schemas are respelled", async () => {
    expect(await sentFor(BOOKING, () => calling("b"))).toEqual({
      name: "b",
      description: "Book.",
      parameters: BOOKING,
    });
  });

  it("gets a bounded schema, and the definitions, when they hold themselves or double at each step", async () => {
    const pair = (to) => ({
      type: "object",
      properties: { l: { $ref: `#/$defs/${to}` }, r: { $ref: `#/$defs/${to}` } },
    });
    const looped = await sentFor({ ...pair("n"), $defs: { n: pair("n") } });
    expect(looped.parameters.properties.l.properties.r).toEqual({ description: '{"$ref":"#/$defs/n"}' });
    expect(looped.parameters.$defs).toEqual({ n: pair("n") });
    const $defs = Object.fromEntries(Array.from({ length: 40 }, (_, at) => [at, pair(at + 1)]));
    expect(JSON.stringify(await sentFor({ ...pair(0), $defs })).length).toBeLessThan(20_000);
  });

  it("may answer in words though a call was required", async () => {
    const { judge } = await open(() => signed(saying("Hello")));
    expect(await judge.rank(ask(), FIRST)).toMatchObject({ scores: [0, 0, 0], conduct: { noCall: true } });
  });
});

describe("a prompt that is mostly schemas", () => {
  const properties = Object.fromEntries(
    ["path", "owner", "repo", "branch", "title", "body", "page"].map((name) => [
      name,
      { type: "string", minLength: 1 },
    ]),
  );
  const tools = Array.from({ length: 49 }, (_, at) => ({
    name: `t${at}`,
    description: "Do it",
    inputSchema: { type: "object", properties },
  }));
  const reading = (usage) => ({ ...calling("t1"), usage: { completion_tokens: 10, ...usage } });

  it.each([2050, 2048, 2502])("is caught being cut to %i tokens", async (prompt_tokens) => {
    const { judge } = await open(() => reading({ prompt_tokens }));
    await expect(judge.rank(ask(tools), FIRST)).rejects.toMatchObject({
      name: "UserError",
      message: expect.stringMatching(`read ${prompt_tokens} tokens of a prompt of about \\d{4}.*OLLAMA_CONTEXT_LENGTH`),
    });
  });

  it.each([
    [1300, 2],
    [2049, 3],
  ])("passes when it is rendered in only %i tokens, even if that looks like a limit", async (rendered, requests) => {
    const { judge, bodies } = await open(async (body) =>
      reading({ prompt_tokens: rendered + (await countTokens(body.messages[0].content)) }),
    );
    for (const _ of [1, 2]) expect((await judge.rank(ask(tools), FIRST)).conduct.call.name).toBe("t1");
    expect(bodies()).toHaveLength(requests);
  });

  it.each([
    { prompt_tokens: 12, prompt_tokens_details: { cached_tokens: 4342 } },
    { prompt_tokens: 12, cache_read_input_tokens: 4342 },
    { prompt_tokens: 4354, prompt_tokens_details: { cached_tokens: 4342 } },
  ])("passes wherever its cached tokens are counted: %j", async (usage) => {
    const { judge } = await open(() => reading(usage));
    await judge.rank(ask(tools), FIRST);
    expect(judge.cost.usage()).toEqual({
      requests: 1,
      inputTokens: 4354,
      cacheReadTokens: 4342,
      cacheWriteTokens: 0,
      outputTokens: 10,
    });
  });
});
