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
    const { judge } = await open(reasoner, { requestFields: { reasoning_effort } });
    await expect(judge.rank(ask(), FIRST)).rejects.toThrow('Change or remove the request field "reasoning_effort"');
  });

  const outOfRoom = refusal(
    "Could not finish the message because max_tokens or model output limit was reached. Please try again with higher max_tokens.",
  );

  it("gets more room when it reports the limit as a bad request", async () => {
    const { judge, bodies } = await open((body) => (body.max_tokens > 1000 ? calling("b") : outOfRoom));
    expect((await judge.rank(ask(), FIRST)).scores).toEqual([0, 1, 0]);
    expect(bodies().map((body) => body.max_tokens)).toEqual([320, 8192]);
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
