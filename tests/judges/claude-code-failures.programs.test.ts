import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { call, claudeCode, ending, fail, say } from "../support/claude-code.js";
import { CASES, project, reader, recalls, summaryOf, TRACK } from "../support/claude-code-shop.js";

describe("a run that cannot go on", () => {
  // The host takes a limit that has already reset for a rate limit.
  const resets = new Date(Date.now() + 3_600_000);
  const usageLimit = {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-reset": String(Math.floor(resets.getTime() / 1000)),
  };
  const onAPlan = { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: "made-up" };

  it.each([
    [
      "a wrong key",
      fail(401, "authentication_error", "invalid x-api-key"),
      {},
      /not logged in, or its key was refused/,
    ],
    ["a rate limit", fail(429, "rate_limit_error", "Slow down"), {}, /met a rate limit.*lower --concurrency/],
    [
      "a usage limit",
      fail(429, "rate_limit_error", "Limit", usageLimit),
      onAPlan,
      new RegExp(`usage limit.*after ${resets.toISOString().slice(0, 16).replace("T", " ")} UTC`),
    ],
    ["no credit", fail(400, "invalid_request_error", "Your credit balance is too low"), {}, /cannot pay/],
  ])("names %s, scores nothing, and goes on from the cache", async (_, failure, env, message) => {
    let isBroken = true;
    const host = await claudeCode(project(CASES), ({ prompt }) =>
      isBroken && prompt === "parcel" ? failure : call(TRACK),
    );
    const stopped = await host.tooltrial(["bench", "--concurrency", "1"], env);
    expect(stopped).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
    expect(stopped.stderr).toMatch(/used 2 requests.*finished 1 of 2 trials/s);
    isBroken = false;
    // With the same login, since a plan and a key have different default models.
    const resumed = await host.tooltrial(["bench", "--json"], env);
    expect(resumed.code, resumed.stderr).toBe(0);
    expect(JSON.parse(resumed.stdout).cost).toMatchObject({ cachedTrials: 1, usage: [{ requests: 1 }] });
  });

  it.each([
    ["no login", { ANTHROPIC_API_KEY: undefined }, "", /not logged in.*Not logged in/],
    ["an API that is down", { ANTHROPIC_BASE_URL: "http://127.0.0.1:8472" }, "", /cannot reach its API server/],
    [
      "a dead MCP server",
      {},
      'edit("--mcp-config", (c) => JSON.parse(JSON.stringify(c).replace("stand-in.js", "gone.js")))',
      /could not connect to the MCP server.*failed/,
    ],
    ["no program", { TOOLTRIAL_CLAUDE: "/missing/claude" }, "", /was not found\. Install Claude Code/],
  ])("names %s", async (_, env, wrapper, message) => {
    const host = await claudeCode(project(CASES), reader, { wrapper });
    expect(await host.tooltrial(["bench"], env)).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringMatching(message),
    });
  });

  it("counts a server error or a silence as a failed trial, and not as a wrong one", async () => {
    const cases = [...CASES, { prompt: "silent", expected: "track" }];
    const replies = {
      refund: fail(529, "overloaded_error", "Overloaded"),
      parcel: call(TRACK),
      silent: new Promise(() => {}),
    };
    const host = await claudeCode(project(cases), ({ prompt }) => replies[prompt]);
    expect((await summaryOf(host, "--request-timeout", "8")).arms[0]).toMatchObject({
      errors: 2,
      metrics: { "recall@1": { value: 1 } },
    });
    expect(readFileSync(join(host.cwd, "out/trials.csv"), "utf8")).toMatch(/met a server error.*silent for 8 s/s);
  });

  const trialsOf = (host) => readFileSync(join(host.cwd, "out/trials.csv"), "utf8");
  const SEARCHING = call("ToolSearch", { query: `select:${TRACK}` });

  it.each([
    ["an empty reply", [ending("end_turn")], /empty answer/],
    ["an empty reply after a search", [SEARCHING, ending("end_turn")], /empty answer/],
    ["words that reach the output limit", [ending("max_tokens", say("First I"))], /cut short \(max_tokens/],
    ["a refusal beside a call", [ending("refusal", call(TRACK))], /cut short \(refusal/],
    ["a server error beside a call", [ending("error", call(TRACK))], /met a server error/],
  ])("fails the trial for %s, and sends no request that it does not count", async (_, replies, said) => {
    let asked = 0;
    const host = await claudeCode(project(CASES.toReversed()), ({ prompt }) =>
      prompt === "refund" ? say("No") : replies[Math.min(asked++, replies.length - 1)],
    );
    const requests = replies.length + 1;
    const { arms, cost } = await summaryOf(host, "--max-requests", String(requests));
    expect(arms[0].errors).toBe(1);
    expect(trialsOf(host)).toMatch(said);
    expect(host.requests).toHaveLength(requests);
    expect(cost.usage).toMatchObject([{ requests, inputTokens: 1000 * requests }]);
  });

  it("keeps the tool of a call that reaches the output limit, and blames no parameter", async () => {
    const cases = ["broken", "whole"].map((prompt) => ({ prompt, expected: "track", match: { id: "present" } }));
    const host = await claudeCode(project(cases), ({ prompt }) =>
      ending("max_tokens", call(TRACK, prompt === "broken" ? '{"id":"A' : {})),
    );
    const { arms, findings } = await summaryOf(host);
    expect(arms[0]).toMatchObject({ errors: 0, metrics: { "recall@1": { value: 1 }, arguments: { value: 0 } } });
    expect(findings).toEqual([]);
  });

  it("spends nothing in a dry run, and no more than --max-requests", async () => {
    const host = await claudeCode(project(CASES, { sets: ["clear"], orders: 2 }), reader);
    const { stdout } = await host.tooltrial(["bench", "--dry-run", "--json"], { ANTHROPIC_API_KEY: undefined });
    expect(JSON.parse(stdout).models).toMatchObject([{ paid: true, trials: 4, requests: 8 }]);
    expect([host.requests.length, existsSync(join(host.cwd, "reports"))]).toEqual([0, false]);

    const stopped = await host.tooltrial(["bench", "--max-requests", "5"]);
    expect(stopped).toMatchObject({ code: 2, stderr: expect.stringMatching(/--max-requests 5.*finished 2 of 4/s) });
    expect(host.requests).toHaveLength(5);
    expect(recalls(await summaryOf(host, "--max-requests", "4"))).toEqual([1]);
  });

  it("refuses what it cannot judge before it spends anything", async () => {
    const host = await claudeCode(project(CASES, { metric: "mrr" }), reader);
    expect((await host.tooltrial(["bench"])).stderr).toMatch(/only its first choice, so mrr cannot decide/);
    expect((await host.tooltrial(["bench", "--model", "claude-code:--bare"])).stderr).toMatch(/no name of a model/);
    expect(host.requests).toEqual([]);
  });

  it("ends with Ctrl-C, and leaves no folder", async () => {
    const host = await claudeCode(project(CASES), () => new Promise(() => {}));
    const { child, ended, temporary } = host.start(["bench"]);
    await vi.waitFor(() => expect(host.requests).toHaveLength(2), 60_000);
    child.kill("SIGINT");
    expect((await ended).code).toBe(130);
    expect(readdirSync(temporary).filter((name) => name.startsWith("tooltrial-"))).toEqual([]);
  });
});
