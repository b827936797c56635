import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { NONE_TOOL, type Question } from "../../../src/judges/judge.js";
import { openJudge } from "../../../src/judges/references.js";
import { onlyVariables } from "../../support/endpoint.js";
import { flagship } from "../../support/flagship.js";
import { sendJson, standIn } from "../../support/stand-in.js";

beforeEach(() => onlyVariables());
afterEach(() => vi.unstubAllEnvs());

const inputSchema = { type: "object", properties: { city: { type: "string" }, unit: { type: "string" } } };
const TOOLS = ["a.x", "b", "c", "d"].map((name) => ({ name, description: `About ${name}`, inputSchema }));
const ask = (tools: Question["offer"]["tools"] = TOOLS): Question => ({
  offer: { view: "full", tools, instructions: "Be kind" },
  messages: [{ role: "user", content: "Go" }],
});
const FIRST = { depth: 1 };
/** The first tool, or the second once it has seen a result. */
const inTurn = ({ tools, input }) => ({ name: tools[input.length > 2 ? 1 : 0].name, args: { city: "Oslo" } });

/** `replace` may answer in the flagship's place. */
async function open(decide: (body) => unknown = inTurn, options = {}, replace = (_request) => undefined) {
  const server = await standIn((request, response) => {
    const { status, body } = replace(request) ?? flagship(request, decide);
    sendJson(response, body, status);
  });
  const judge = await openJudge("openai:m", { baseUrl: server.url, ...options });
  return { judge, posts: () => server.requests.filter(({ body }) => body) };
}

describe("a model that takes tools only at /responses", () => {
  it("is found there by one request for all, and then asked once for each rank, with nothing stored", async () => {
    const { judge, posts } = await open();
    const rankings = await Promise.all(Array.from({ length: 4 }, () => judge.rank(ask(), FIRST)));
    expect(rankings.map(({ scores }) => scores)).toEqual(Array(4).fill([1, 0, 0, 0]));
    expect(posts().filter(({ body }) => body.reasoning_effort === "none")).toHaveLength(1);
    const [before, spent] = [posts().length, judge.cost.usage()];
    const { scores, conduct } = await judge.rank(ask(), { depth: 2 });
    expect([scores, conduct.call.name, conduct.call.arguments]).toEqual([[2, 1, 0, 0], "a.x", { city: "Oslo" }]);
    const input = [
      { role: "system", content: "Be kind" },
      { role: "user", content: "Go" },
    ];
    expect(posts().slice(before)).toMatchObject(
      Array(2).fill({ url: "/v1/responses", body: { input, tool_choice: "required", store: false } }),
    );
    expect(judge.cost.usage()).toMatchObject({
      cacheReadTokens: spent.cacheReadTokens + 128,
      cacheWriteTokens: spent.cacheWriteTokens + 16,
      outputTokens: spent.outputTokens + 630,
    });
  });

  it("gets its thoughts back after a look and in an episode, and a bare call where it had none", async () => {
    const { judge, posts } = await open();
    const lastTypes = () =>
      posts()
        .at(-1)
        .body.input.slice(2)
        .map(({ type }) => type);
    expect((await judge.rank(ask(), { depth: 2, before: ["a.x"] })).scores).toEqual([0, 2, 0, 1]);
    expect(lastTypes()).toEqual(["reasoning", "function_call", "function_call_output"]);
    const { call } = await judge.calls.move(ask(), { mayStop: false });
    for (const echo of [call.echo, undefined]) {
      const exchanges = [{ name: call.name, arguments: call.arguments, result: "Sunny", echo }];
      expect((await judge.calls.move({ ...ask(), exchanges }, { mayStop: true })).call.name).toBe("b");
      expect(lastTypes().includes("reasoning")).toBe(echo !== undefined);
    }
  });

  it("may answer in words", async () => {
    const { judge } = await open(() => "Hello");
    expect((await judge.rank(ask([...TOOLS, NONE_TOOL]), { depth: 2, mayStop: true })).scores).toEqual([0, 0, 0, 0, 1]);
  });

  it("is not marked down for arguments that its thoughts left no room for", async () => {
    const args = { city: "Llanfair".repeat(9) };
    const { judge } = await open(() => ({ name: "b", args }));
    expect((await judge.calls.move(ask(), { mayStop: false })).call.arguments).toEqual(args);
  });

  it("gets a user's fields under the names that they have there", async () => {
    const requestFields = { reasoning_effort: "low", max_completion_tokens: 900, verbosity: "low", tool_choice: null };
    const { judge, posts } = await open(inTurn, { requestFields });
    expect((await judge.rank(ask(), FIRST)).scores).toEqual([1, 0, 0, 0]);
    const { body } = posts().at(-1);
    expect(body).toMatchObject({ reasoning: { effort: "low" }, max_output_tokens: 900, text: { verbosity: "low" } });
    expect(body).not.toHaveProperty("tool_choice");
  });

  it.each([{ reasoning_effort: "none" }, { seed: 1 }, { temperature: 0 }])(
    "stops for a user's %j",
    async (requestFields) => {
      const { judge } = await open(inTurn, { requestFields });
      await expect(judge.rank(ask(), FIRST)).rejects.toThrow(
        `remove the request field "${Object.keys(requestFields)}"`,
      );
    },
  );

  it("stops the run behind a gateway that lacks /responses", async () => {
    const lacking = ({ url }) => (url === "/v1/responses" ? { status: 404, body: { detail: "Not Found" } } : undefined);
    const { judge } = await open(inTurn, {}, lacking);
    await expect(judge.rank(ask(), FIRST)).rejects.toMatchObject({
      name: "UserError",
      message: expect.stringMatching(/asked for \/responses.*use another model/),
    });
  });

  const words = (part) => [{ type: "message", content: [part] }];
  it.each([
    [{ status: "completed", output: words({ type: "refusal", refusal: "No" }) }, /withheld/],
    [{ status: "incomplete", incomplete_details: { reason: "content_filter" }, output: [] }, /withheld/],
    [{ status: "incomplete", incomplete_details: { reason: "max_output_tokens" }, output: [] }, /still thinking/],
    [{ status: "failed", output: words({ type: "output_text", text: "I will" }) }, /reported an error/],
    [{ status: "completed", output: [] }, /empty answer/],
  ])("fails the trial for what is no answer: %#", async (body, said) => {
    const { judge } = await open(inTurn, {}, ({ url }) =>
      url === "/v1/responses" ? { status: 200, body } : undefined,
    );
    await expect(judge.rank(ask(), FIRST)).rejects.toMatchObject({
      name: "Error",
      message: expect.stringMatching(said),
    });
  });
});

describe("a writer that always reasons", () => {
  const error = {
    message: "This model is only supported in v1/responses and not in v1/chat/completions.",
    param: "model",
  };
  const noChat = ({ url }) => (url === "/v1/chat/completions" ? { status: 404, body: { error } } : undefined);

  it.each([
    ["/v1/chat/completions", 500, undefined],
    ["/v1/chat/completions", 9000, undefined],
    ["/v1/responses", 500, noChat],
  ])("at %s gets room for %i tokens beside its thoughts, at once from then on", async (url, maxTokens, replace) => {
    const text = "w".repeat(maxTokens);
    const { judge, posts } = await open(() => text, {}, replace);
    expect(await judge.writing.write("Go", { maxTokens, seed: 0 })).toEqual({ text, cut: false });
    const before = posts().length;
    await judge.writing.write("Again", { maxTokens, seed: 0 });
    expect(posts().slice(before)).toMatchObject([{ url }]);
  });
});
