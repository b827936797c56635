import { afterEach, beforeEach, expect, it, vi } from "vitest";
import type { Question } from "../../../src/judges/judge.js";
import { openJudge } from "../../../src/judges/references.js";
import { calling, onlyVariables } from "../../support/endpoint.js";
import { sendJson, standIn } from "../../support/stand-in.js";

// A wait only moves the clock.
vi.mock("node:timers/promises", async (original) => {
  const timers = await original<typeof import("node:timers/promises")>();
  async function setTimeout(ms) {
    const end = Date.now() + ms;
    await timers.setTimeout(20);
    vi.setSystemTime(Math.max(end, Date.now()));
  }
  return { ...timers, setTimeout };
});
beforeEach(() => {
  onlyVariables();
  vi.useFakeTimers({ toFake: ["Date"], now: 0 });
});
afterEach(() => void vi.useRealTimers().unstubAllEnvs());

const tools = ["a", "b"].map((name) => ({ name, description: name, inputSchema: { type: "object" } }));
const QUESTION: Question = { offer: { view: "full", tools }, messages: [{ role: "user", content: "Go" }] };

function geminiLimit(retryDelay, quotaId = "GenerateRequestsPerMinutePerProjectPerModel-FreeTier") {
  const details = [
    { "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations: [{ quotaId }] },
    { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay },
  ];
  return [[{ error: { code: 429, message: "You exceeded your current quota", details } }], 429];
}
const limit = (error, status = 429, headers = {}) => [{ error: { message: "Slow down", ...error } }, status, headers];

/** `refuse()` gives a body, a status and headers, or nothing to let the request through. */
async function open(refuse, options = {}) {
  const server = await standIn(({ body }, response) => {
    const [value, status, headers] = (body && refuse()) || [body ? calling("b") : {}];
    sendJson(response, value, status, headers);
  });
  const judge = await openJudge("openai:m", { baseUrl: server.url, ...options });
  const times = () => server.requests.flatMap(({ body, at }) => (body ? at : []));
  return { rank: () => judge.rank(QUESTION, { depth: 1 }), times };
}

it.each([
  ["30s", 31_000],
  ["0s", 1000],
  ["2.5s", 2500],
])("waits out Gemini's retryDelay of %s, which is rounded down", async (delay, waited) => {
  const faults = [geminiLimit(delay)];
  const { rank, times } = await open(() => faults.shift());
  await rank();
  expect(times()).toEqual([0, waited]);
});

it("holds back a request that was not told to wait itself", async () => {
  const faults = [geminiLimit("30s")];
  const { rank, times } = await open(() => faults.shift());
  const stopped = vi.spyOn(await import("node:timers/promises"), "setTimeout");
  // The first request sleeps until the second has been answered, and so cannot move the clock for it.
  stopped.mockImplementationOnce(async () => void (await rank()));
  await rank();
  stopped.mockRestore();
  expect(times()).toEqual([0, 31_000, 31_000]);
});

it("loses no request to a limit that lets one through at a time", async () => {
  let free = 0;
  const { rank, times } = await open(
    () => {
      if (Date.now() < free) return geminiLimit(`${Math.floor((free - Date.now()) / 1000)}s`);
      free = Date.now() + 30_000;
      return undefined;
    },
    { concurrency: 8 },
  );
  const rankings = await Promise.all(Array.from({ length: 8 }, rank));
  expect(rankings.map(({ scores }) => scores)).toEqual(Array(8).fill([0, 1]));
  expect(times().at(-1)).toBeGreaterThanOrEqual(7 * 30_000);
});

it.each([limit({}), limit({ code: 429 }, 200), limit({ code: "rate_limit_exceeded" }, 200)])(
  "outlasts a limit by the minute that names no wait: %j",
  async (...fault) => {
    const { rank, times } = await open(() => Date.now() < 60_000 && fault);
    await rank();
    expect(times()).toEqual([0, 4000, 12_000, 28_000, 60_000]);
  },
);

it.each([
  [geminiLimit("30s"), 5, /keeps refusing at its rate limit.*Run again later/],
  [limit({}), 5, /keeps refusing at its rate limit/],
  [geminiLimit("30s", "GenerateRequestsPerDayPerProjectPerModel-FreeTier"), 1, /day's quota is spent/],
  [limit({}, 429, { "retry-after": "3600" }), 1, /wait 3600 s.*Run again later/],
  [limit({}, 503, { "retry-after": "3600" }), 1, /wait 3600 s.*Run again later/],
  [limit({ code: "project_spend_limit_exceeded" }), 1, /Add credit/],
  [limit({ message: "Your project has exceeded its monthly spending cap." }), 1, /Add credit/],
  [limit({ message: "Request too large for m on tokens per min (TPM): Limit 300" }), 1, /offer fewer tools/],
])("stops the run, and fails no trial, at a limit that lasts: %#", async (fault, requests, said) => {
  const { rank, times } = await open(() => fault);
  await expect(rank()).rejects.toMatchObject({ name: "UserError", message: expect.stringMatching(said) });
  expect(times()).toHaveLength(requests);
});

it("fails only the trial when a server that is down ends with one 429", async () => {
  const faults = [503, 503, 503, 503, 429].map((status) => limit({}, status));
  const { rank } = await open(() => faults.shift());
  await expect(rank()).rejects.toMatchObject({ name: "Error", message: expect.stringMatching(/did not answer/) });
});
